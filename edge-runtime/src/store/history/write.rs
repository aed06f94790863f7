//! Adding to the history, and keeping it within its cap.

use std::{fs, path::Path};

use rusqlite::{Connection, params};
use serde_json::json;

use super::{FILE_NAME, History, Transition, downtime, schema};
use crate::{
    base::{Cause, Error, Inspection, Measures, Overruling, Result, Unit},
    store::{database::Database, library::View},
    vision::{Pixels, picture::jpeg, watch::Mark},
};

/// High, since review may make the picture a view.
const JPEG_QUALITY: u8 = 92;
const HEAT_MAP_QUALITY: u8 = 75;
/// Verdicts give way to pictures until they fill no more than this share of the cap.
const VERDICTS_SHARE: f64 = 0.5;
/// The history leaves this much of the disk free, for teaching and for its own journal.
const RESERVE: u64 = 48 << 20;
const MIN_CAP: u64 = 1 << 20;
const PRUNED_VERDICTS: i64 = 200;
/// One transition is kept for so many bytes of the cap, which leaves them an eighth of it at most.
const CAP_PER_TRANSITION: u64 = 2048;

/// A verdict on its way to the disk.
pub(crate) struct Entry {
    pub inspection: Inspection,
    pub program_name: Option<String>,
    /// The nearest class's.
    pub class_mark: Option<i64>,
    pub rival_mark: Option<i64>,
    pub view: Option<View>,
    /// It is kept with the view.
    pub belt_mark: Option<Mark>,
    pub frame: Option<Pixels>,
}

/// Anything else on its way there.
pub(crate) enum Note {
    /// It comes after its verdict.
    Overruled(Overruling),
    /// With its time.
    Transition(i64, Transition),
}

/// What is written at once.
#[derive(Default)]
pub(crate) struct Batch {
    pub entries: Vec<Entry>,
    pub notes: Vec<Note>,
    /// By how many milliseconds the clock has been stepped since the last batch. This one's times are right.
    pub step: i64,
    /// Replaces what a station takes up again after a restart.
    pub memory: Option<String>,
}

impl Batch {
    /// Every time since the start was read from a clock that was wrong by this much.
    pub fn step_clock(&mut self, step: i64, now: i64) {
        self.move_by(step);
        self.notes.push(Note::Transition(now, Transition::Clock(step)));
    }

    pub fn move_by(&mut self, step: i64) {
        self.entries.iter_mut().for_each(|entry| entry.inspection.time += step);
        for note in &mut self.notes {
            if let Note::Transition(time, _) = note {
                *time += step;
            }
        }
        self.step += step;
    }
}

impl History {
    /// Stores the batch in one transaction, making the file if there is none, and drops the oldest beyond `cap` bytes.
    pub(crate) fn append(&mut self, folder: &Path, batch: &Batch, cap: u64) -> Result<()> {
        let Batch { entries, notes, step, memory } = batch;
        let database = match self.database.take().filter(|database| database.path.exists()) {
            Some(database) => database,
            None => Database::open_or_create(&folder.join(FILE_NAME), &schema::FORMAT)?,
        };
        let database = self.database.insert(database);
        database.follow_replacement()?;
        database.regain_writing()?;
        let cap = cap.min(room(&database.path).unwrap_or(cap).max(MIN_CAP));
        database.keep_journal()?;
        database.write(|| {
            let has_start = notes.iter().any(|note| matches!(note, Note::Transition(_, Transition::Start)));
            if *step != 0 && !has_start {
                downtime::move_since_start(database, *step)?;
            }
            for note in notes {
                if let Note::Transition(time, transition) = note {
                    transition.insert(database, *time)?;
                }
            }
            for entry in entries {
                database.run(|connection| insert(connection, entry))?;
                // As it goes, since a file keeps the largest size that it has had.
                if entry.view.is_some() || entry.frame.is_some() || entry.inspection.number % 64 == 0 {
                    prune(database, cap)?;
                }
            }
            for note in notes {
                if let Note::Overruled(Overruling { number, part_id, cause, .. }) = note {
                    let sql = "UPDATE verdicts SET overruled = ? WHERE id =
                               (SELECT id FROM verdicts WHERE number = ? AND part_id IS ? ORDER BY id DESC LIMIT 1)";
                    database.execute(sql, params![cause.name(), *number as i64, part_id.map(|id| id as i64)])?;
                }
            }
            if let Some(state) = memory {
                database.execute("INSERT OR REPLACE INTO memory VALUES (1, ?)", [state])?;
            }
            let sql = "DELETE FROM transitions WHERE id <= (SELECT max(id) FROM transitions) - ?";
            database.execute(sql, [(cap / CAP_PER_TRANSITION) as i64])?;
            prune(database, cap)
        })
    }

    /// Has a part that passed wait for review after all, unless the cap has taken its verdict.
    pub(crate) fn reconsider(&mut self, part_id: i64, view: &View, why: &str) -> Result<()> {
        let (Some(database), Some(pictures)) = (&mut self.database, pictures(view)) else { return Ok(()) };
        database.regain_writing()?;
        database.write(|| {
            let sql = "UPDATE verdicts SET explanation = ?
                       WHERE id = (SELECT id FROM verdicts WHERE part_id = ? ORDER BY id DESC LIMIT 1) AND review IS NULL
                       RETURNING id, id IN (SELECT verdict_id FROM pictures)";
            if let Some((id, false)) = database.tuple::<(i64, bool)>(sql, params![why, part_id])? {
                database.run(|connection| view.insert(connection, "pictures", pictures, &[("verdict_id", &id)]))?;
            }
            Ok(())
        })
    }

    /// Keeps a damaged file under another name, in place of any before it, which makes room for a new one.
    pub(crate) fn set_aside(folder: &Path) -> Result<()> {
        let path = folder.join(FILE_NAME);
        fs::rename(&path, path.with_extension("damaged")).map_err(|error| Error::file(&path, error))
    }
}

/// The size that the file may grow to on its disk.
#[cfg(unix)]
fn room(path: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(path).ok().filter(|disk| disk.f_blocks > 0)?;
    Some(path.metadata().ok()?.len() + disk.f_bavail.saturating_mul(disk.f_frsize).saturating_sub(RESERVE))
}

#[cfg(not(unix))]
fn room(_: &Path) -> Option<u64> {
    Some(u64::MAX - RESERVE)
}

fn insert(connection: &Connection, entry: &Entry) -> rusqlite::Result<()> {
    let Entry { inspection, program_name, class_mark, rival_mark, view, belt_mark, frame } = entry;
    let main = &inspection.answer.main;
    // A history that was exchanged under the station may have used the announced id.
    let sql = "INSERT INTO verdicts (id, chute, time, program, verdict, reason, nearest, nearest_id, nearest_view, score, error,
                                     nearest_mark, part_id, number, rival, program_name, lot, difference, cause,
                                     explanation, is_mirrored, failed, rival_mark, gauges, measures)
               VALUES (iif(?1 <= (SELECT max(id) FROM verdicts), NULL, ?1),
                       ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    let measures = main.measures_mm.map(|own| (own, Unit::Mm)).or(main.measures.map(|own| (own, Unit::Px)));
    let measures = measures.map(|(Measures { centre: [x, y], angle, length, width }, unit)| {
        json!((x, y, angle, length, width, unit)).to_string()
    });
    let id = connection.prepare_cached(sql)?.insert(params![
        inspection.history_id,
        inspection.chute,
        inspection.time,
        inspection.program,
        main.verdict.name(),
        inspection.reason.map(|reason| reason.name()),
        main.nearest,
        main.nearest_id,
        main.nearest_view,
        main.score,
        inspection.answer.error,
        class_mark,
        main.part_id.map(|id| id as i64),
        inspection.number as i64,
        main.rival,
        program_name,
        inspection.lot,
        main.difference,
        main.cause.map(Cause::name),
        main.explanation,
        main.mirrored,
        Some(main.failed().join(" ")).filter(|names| !names.is_empty()),
        rival_mark,
        (!main.gauges.is_empty()).then(|| json!(main.gauges).to_string()),
        measures,
    ])?;
    if let Some(frame) = frame.as_ref().and_then(|frame| jpeg::encode(&frame.to_picture(), JPEG_QUALITY)) {
        connection.prepare_cached("INSERT INTO frames VALUES (?, ?)")?.execute(params![id, frame])?;
    }
    let Some((view, pictures)) = view.as_ref().and_then(|view| Some((view, pictures(view)?))) else { return Ok(()) };
    let belt_mark = belt_mark.as_ref().and_then(|mark| serde_json::to_string(mark).ok());
    view.insert(connection, "pictures", pictures, &[("verdict_id", &id), ("belt_mark", &belt_mark)])?;
    let Some(heat_map) = main.heat_map.as_ref().and_then(|map| jpeg::encode(&map.picture(), HEAT_MAP_QUALITY)) else {
        return Ok(());
    };
    connection.prepare_cached("INSERT INTO heat_maps VALUES (?, ?)")?.execute(params![id, heat_map]).map(drop)
}

fn pictures(view: &View) -> Option<[Vec<u8>; 2]> {
    Some([jpeg::encode(&view.close_up, JPEG_QUALITY)?, jpeg::encode(&view.scene, JPEG_QUALITY)?])
}

/// Drops the oldest pictures while they fill their share, and otherwise the oldest verdicts.
fn prune(database: &Database, cap: u64) -> Result<()> {
    let number = |sql: &str| database.only(sql, []).map(|(number,): (f64,)| number);
    let used = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    // Room for what comes before the next call.
    let limit = cap as f64 - 256.0 * 1024.0;
    // A verdict takes about 116 bytes beside its texts, with its index; the latest stands for all.
    let verdict_bytes = "SELECT coalesce((SELECT (id - (SELECT min(id) FROM verdicts) + 1)
                                                 * (116 + length(concat(nearest, program_name, lot, lot, explanation, failed, gauges, measures)))
                                          FROM verdicts ORDER BY id DESC LIMIT 1), 0)";
    let drop_picture = "DELETE FROM pictures WHERE verdict_id = (SELECT min(verdict_id) FROM pictures)";
    let drop_frame = "DELETE FROM frames WHERE verdict_id = (SELECT min(verdict_id) FROM frames)
                      AND verdict_id <= coalesce((SELECT min(verdict_id) FROM pictures), verdict_id)";
    let drop_verdicts = "DELETE FROM verdicts WHERE id < (SELECT min(id) FROM verdicts) + ?";
    while number(used)? > limit {
        let has_dropped_picture = number(verdict_bytes)? < VERDICTS_SHARE * limit
            && (database.execute(drop_frame, [])? > 0 || database.execute(drop_picture, [])? > 0);
        if !has_dropped_picture && database.execute(drop_verdicts, [PRUNED_VERDICTS])? == 0 {
            break;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    use super::*;
    use crate::{
        base::{Answer, Rejection},
        model::Model,
        store::history::Selection,
        vision::locate::Region,
    };

    #[test]
    fn the_cap_holds_and_old_pictures_go_before_old_verdicts() {
        let (folder, cap) = (tempfile::tempdir().unwrap(), 1 << 20);
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let noise = image::RgbImage::from_fn(100, 100, |_, _| image::Rgb(random.random()));
        let input = Model::built_in().unwrap().metadata().input;
        let entry = |number: u64, is_pictured: bool| Entry {
            inspection: Inspection::of(
                number,
                String::new(),
                Answer::of(Vec::new()),
                Some(Rejection::Verdict),
                0,
                None,
            ),
            program_name: None,
            class_mark: None,
            rival_mark: None,
            belt_mark: None,
            frame: None,
            view: is_pictured.then(|| View::cut(&noise, &Region::whole(&noise), &input)),
        };
        let mut history = History::open(folder.path()).unwrap();
        let mut add = |count: u64, every: u64| {
            let entries = Vec::from_iter((1..=count).map(|n| entry(n, n % every == 0)));
            history.append(folder.path(), &Batch { entries, ..Batch::default() }, cap).unwrap();
            assert!(folder.path().join(FILE_NAME).metadata().unwrap().len() <= cap);
            history.records(Selection::All, None, u32::MAX).unwrap()
        };
        let records = add(100, 1);
        let pictured = records.iter().take_while(|record| record.has_picture).count();
        assert!(records.len() == 100 && (10..50).contains(&pictured), "{pictured}");
        assert!(records[pictured..].iter().all(|record| !record.has_picture));

        let records = add(40_000, 1000);
        assert!((5_000..30_000).contains(&records.len()), "{}", records.len());
        assert_eq!((records[0].id, records[0].has_picture), (40_100, true));
        assert!(records.windows(2).all(|pair| pair[0].id == pair[1].id + 1));
    }
}
