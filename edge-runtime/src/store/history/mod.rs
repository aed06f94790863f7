//! Every verdict, and pictures of rejects and near misses, within a size cap.

mod downtime;
mod reviews;
mod schema;
mod scope;
mod write;

use std::{collections::BTreeMap, path::Path};

pub(crate) use downtime::Transition;
pub use downtime::{ClockStep, Downtime, FaultTime};
pub(crate) use reviews::Reviewed;
use rusqlite::{Params, params, types::FromSql};
pub(crate) use schema::FILE_NAME;
use schemars::JsonSchema;
pub use scope::{Reading, Scope};
use serde::Serialize;
pub(crate) use write::{Batch, Entry, Note};

use crate::{
    base::{Error, GaugeReading, Measures, Result, Unit},
    store::{
        database::Database,
        library::{Addition, Captures},
    },
};

pub(crate) const TAUGHT: &str = "taught";
pub(crate) const NAMED: &str = "named";
pub(crate) const CONFIRMED: &str = "confirmed";
pub(crate) const BAD: &str = "bad";
pub(crate) const NOT_A_PART: &str = "not-a-part";

/// One verdict as the history keeps it.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Record {
    /// Gives the order, which the time may not.
    pub id: i64,
    /// Milliseconds since 1970 by the board's clock.
    pub time: i64,
    /// The id of the program that was running.
    pub program: i64,
    /// The name of a [`Verdict`](crate::base::Verdict).
    pub verdict: String,
    /// Whether the part passed, and was not overruled.
    pub passed: bool,
    /// If not, the name of a [`Rejection`](crate::base::Rejection).
    pub reason: Option<String>,
    /// The most alike class, by the name that it had then.
    pub nearest: Option<String>,
    /// That class's id.
    pub nearest_id: Option<i64>,
    /// The id of its most alike view.
    pub nearest_view: Option<i64>,
    /// Its score.
    pub score: Option<f64>,
    /// Why the verdict is `error`.
    pub error: Option<String>,
    /// Whether a picture of the part is kept.
    pub has_picture: bool,
    /// `taught` once the picture was made a view, `confirmed` once the verdict was found right, `not-a-part` or `bad`.
    /// `named` is `taught` for a picture that made no view, since another of its group served for it.
    pub review: Option<String>,
    /// The id of the class that it was taught as.
    pub review_class: Option<i64>,
    /// The part's id, as the other outputs gave it.
    pub part_id: Option<u64>,
    /// Whether a review can call it no part. That takes a picture, and what the finder would know it by.
    pub can_be_marked: bool,
    /// The verdict's count since the station's start. Version 1 kept none, nor the next four.
    pub number: Option<i64>,
    /// The other class, when the verdict is `ambiguous`.
    pub rival: Option<String>,
    /// The program, by the name that it had then.
    pub program_name: Option<String>,
    /// The lot that was set.
    pub lot: Option<String>,
    /// If it passed and its pulse was then withheld or cut short, the name of a [`Withheld`](crate::base::Withheld).
    pub overruled: Option<String>,
    /// Whether the picture's edge cuts the part off, so that it cannot be taught.
    pub cut_off: bool,
    /// Whether the view that its review taught has left the library. Only a running station can tell.
    pub withdrawn: bool,
    /// The close look's result, if it was run. 1 is the class's limit.
    pub difference: Option<f64>,
    /// The name of the [`Cause`](crate::base::Cause) that kept it from being known.
    pub cause: Option<String>,
    /// That cause in words.
    pub explanation: Option<String>,
    /// Whether it was a mirror image of the nearest class.
    pub mirrored: bool,
    /// Whether a heat map is kept with its picture.
    pub has_heat_map: bool,
    /// The names of the checks that it failed. Before version 3, none were kept.
    pub failed: Vec<String>,
    /// The gauges of the nearest class, by their names.
    pub gauges: BTreeMap<String, GaugeReading>,
    /// Its place and size, in millimetres if a scale was set.
    pub measures: Option<Measures>,
    /// What those are in.
    pub unit: Option<Unit>,
    /// The chute that it was sent to.
    pub chute: Option<u8>,
    /// Whether the camera's whole frame is kept.
    pub has_frame: bool,
    /// The rival's id. Only a running station can tell.
    pub rival_id: Option<i64>,
    /// The same for all records that were reviewed together.
    pub answer: Option<i64>,
    /// The id of the library's change, if a run has taught it.
    #[serde(skip)]
    pub(crate) review_run: Option<i64>,
    #[serde(skip)]
    review_addition: Option<i64>,
    /// The marks of the nearest class, of the one that it was taught as, and of the rival.
    #[serde(skip)]
    marks: [Option<i64>; 3],
}

impl Record {
    /// Drops the ids that a restore has given to other classes and views.
    pub(crate) fn drop_reused_ids(&mut self, class_marks: &BTreeMap<i64, i64>, captures: &Captures) {
        for (id, mark) in [&mut self.nearest_id, &mut self.review_class].into_iter().zip(self.marks) {
            id.take_if(|id| class_marks.get(id).is_some_and(|&present| Some(present) != mark));
        }
        self.rival_id = self.marks[2].and_then(|rival| Some(*class_marks.iter().find(|class| *class.1 == rival)?.0));
        let owner = self.nearest_view.and_then(|id| captures.get(id)).map(|view| view.class_id);
        self.nearest_view.take_if(|_| owner.is_some() && owner != self.nearest_id);
        if let Some(Addition::View { id, .. }) = self.addition() {
            self.withdrawn = captures.get(id).is_none_or(|view| Some(view.class_id) != self.review_class);
        }
    }

    /// What its review rests on.
    pub(crate) fn addition(&self) -> Option<Addition> {
        let id = self.review_addition?;
        if self.review.as_deref() == Some(BAD) {
            return Some(Addition::BadPart(id));
        }
        Some(self.marks[1].map_or(Addition::Mark(id), |class_mark| Addition::View { id, class_mark }))
    }
}

/// Which records to list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    /// Every one.
    All,
    /// Those with a picture that nobody has reviewed.
    Unreviewed,
    /// Those with a picture that somebody has reviewed.
    Reviewed,
}

/// The history in a data folder.
pub struct History {
    /// `None` until there is a verdict to keep.
    database: Option<Database>,
}

impl History {
    /// Opens the history in `folder` for reading. A station that has given no verdict has an empty one.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        Ok(Self { database: path.exists().then(|| Database::open(&path, &schema::FORMAT)).transpose()? })
    }

    /// Up to `limit` records, newest first, from before the id `before`. Their ids are as they were at the time.
    pub fn records(&self, selection: Selection, before: Option<i64>, limit: u32) -> Result<Vec<Record>> {
        let (tables, condition) = match selection {
            Selection::All => ("verdicts LEFT JOIN pictures", "id < ? ORDER BY id"),
            Selection::Unreviewed => {
                ("pictures CROSS JOIN verdicts", "review IS NULL AND verdict_id < ? ORDER BY verdict_id")
            }
            Selection::Reviewed => {
                ("pictures CROSS JOIN verdicts", "review NOT NULL AND verdict_id < ? ORDER BY verdict_id")
            }
        };
        let rest = format!("{tables} ON verdict_id = id WHERE {condition} DESC LIMIT ?");
        self.select(&rest, params![before.unwrap_or(i64::MAX), limit])
    }

    /// The first so many after the one with this id, oldest first.
    pub(crate) fn records_after(&self, id: i64, limit: u32) -> Result<Vec<Record>> {
        self.select(
            "verdicts LEFT JOIN pictures ON verdict_id = id WHERE id > ? ORDER BY id LIMIT ?",
            params![id, limit],
        )
    }

    /// `rest` joins the verdicts with their pictures, and picks from them.
    fn select(&self, rest: &str, parameters: impl Params) -> Result<Vec<Record>> {
        let Some(database) = &self.database else { return Ok(Vec::new()) };
        let sql = format!(
            "SELECT id, time, program, verdict, reason IS NULL AND overruled IS NULL,
                    coalesce(reason, iif(overruled NOT NULL, 'overruled', NULL)), nearest, nearest_id, nearest_view, score, error,
                    verdict_id NOT NULL, review, review_class, nearest_mark, review_mark, part_id, belt_mark NOT NULL,
                    number, rival, program_name, lot, overruled, is_cut_off IS 1, review_addition,
                    difference, cause, explanation, is_mirrored, id IN (SELECT verdict_id FROM heat_maps),
                    coalesce(failed, ''), rival_mark, answer, review_run,
                    coalesce(gauges, ''), coalesce(measures, ''), chute, id IN (SELECT verdict_id FROM frames)
             FROM {rest}"
        );
        database.rows(&sql, parameters, |row| {
            let measures = serde_json::from_str(row.get_ref(35)?.as_str()?).ok();
            let measures = measures.map(|(x, y, angle, length, width, unit): (_, _, _, _, _, Unit)| {
                (Measures { centre: [x, y], angle, length, width }, unit)
            });
            Ok(Record {
                gauges: serde_json::from_str(row.get_ref(34)?.as_str()?).unwrap_or_default(),
                measures: measures.map(|both| both.0),
                unit: measures.map(|both| both.1),
                id: row.get(0)?,
                time: row.get(1)?,
                program: row.get(2)?,
                verdict: row.get(3)?,
                passed: row.get(4)?,
                reason: row.get(5)?,
                nearest: row.get(6)?,
                nearest_id: row.get(7)?,
                nearest_view: row.get(8)?,
                score: row.get(9)?,
                error: row.get(10)?,
                has_picture: row.get(11)?,
                review: row.get(12)?,
                review_class: row.get(13)?,
                part_id: row.get::<_, Option<i64>>(16)?.map(i64::unsigned_abs),
                can_be_marked: row.get(17)?,
                number: row.get(18)?,
                rival: row.get(19)?,
                program_name: row.get(20)?,
                lot: row.get(21)?,
                overruled: row.get(22)?,
                cut_off: row.get(23)?,
                withdrawn: false,
                difference: row.get(25)?,
                cause: row.get(26)?,
                explanation: row.get(27)?,
                mirrored: row.get(28)?,
                has_heat_map: row.get(29)?,
                failed: row.get::<_, String>(30)?.split_whitespace().map(str::to_owned).collect(),
                chute: row.get(36)?,
                has_frame: row.get(37)?,
                rival_id: None,
                answer: row.get(32)?,
                review_run: row.get(33)?,
                review_addition: row.get(24)?,
                marks: [row.get(14)?, row.get(15)?, row.get(31)?],
            })
        })
    }

    /// The highest id that a verdict has had, or 0.
    pub(crate) fn last_id(&self) -> Result<i64> {
        Ok(self.value("SELECT seq FROM sqlite_sequence WHERE name = 'verdicts'", [])?.unwrap_or(0))
    }

    pub(crate) fn last_part_id(&self) -> Result<Option<u64>> {
        let sql = "SELECT part_id FROM verdicts WHERE part_id NOT NULL ORDER BY id DESC LIMIT 1";
        Ok(self.value(sql, [])?.map(i64::unsigned_abs))
    }

    /// What the last [`Batch`] had.
    pub(crate) fn memory(&self) -> Result<Option<String>> {
        self.value("SELECT state FROM memory", [])
    }

    /// A record's close-up of its part, as JPEG.
    pub fn picture(&self, id: i64) -> Result<Vec<u8>> {
        self.value("SELECT close_up FROM pictures WHERE verdict_id = ?", [id])?.ok_or(no_picture(id))
    }

    /// A record's whole frame, as JPEG.
    pub fn frame(&self, id: i64) -> Result<Vec<u8>> {
        let found = self.database(id)?.value("SELECT picture FROM frames WHERE verdict_id = ?", [id])?;
        found.ok_or(Error::NoSuchId { noun: "frame", id })
    }

    /// The picture of a record's [`HeatMap`](crate::base::HeatMap), as JPEG.
    pub fn heat_map(&self, id: i64) -> Result<Vec<u8>> {
        let found = self.database(id)?.value("SELECT picture FROM heat_maps WHERE verdict_id = ?", [id])?;
        found.ok_or(Error::NoSuchId { noun: "heat map", id })
    }

    fn values<T: FromSql>(&self, sql: &str, values: impl Params) -> Result<Vec<T>> {
        self.database.as_ref().map_or(Ok(Vec::new()), |database| database.values(sql, values))
    }

    fn value<T: FromSql>(&self, sql: &str, values: impl Params) -> Result<Option<T>> {
        self.database.as_ref().map_or(Ok(None), |database| database.value(sql, values))
    }

    fn database(&self, id: i64) -> Result<&Database> {
        self.database.as_ref().ok_or(no_picture(id))
    }
}

fn no_picture(id: i64) -> Error {
    Error::NoSuchId { noun: "pictured verdict", id }
}
