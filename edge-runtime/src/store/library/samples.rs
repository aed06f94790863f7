//! The pictures that limits are learnt from, beside the views. A new model or check measures them again.

use std::{collections::BTreeMap, sync::Arc};

use rusqlite::{ToSql, params};

use super::{
    Library, Logged, View, drawings,
    view::{is_in_full, jpeg},
};
use crate::{base::Result, store::database::Database, vision::picture::Picture};

/// A class's limits come from so many of the newest samples of its runs. It keeps twice as many, so that the last run
/// can be undone.
pub(super) const MAX_USED: usize = 100;

/// A good part that is ready to be stored. It is small even if its picture is large.
#[derive(Clone)]
pub(crate) struct Sample {
    /// Without its pictures.
    place: View,
    pictures: [Arc<[u8]>; 2],
}

/// Where a part's picture is kept.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Shelf {
    Samples,
    BadParts,
    Drawings,
}

/// A sample, a bad part or the picture of a drawing, as the library lists it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Kept {
    pub id: i64,
    /// Its diameter as it was captured, which tells it from another that has its id after a restore.
    pub captured_size: f32,
    /// The same after any rescale. NaN if that is not known.
    pub size: f32,
    /// The library's at the time.
    pub newest_view: i64,
    /// Its id on the line, if its class has taken it from there to settle.
    pub part_id: Option<i64>,
}

impl Sample {
    /// From a view at the source's resolution, which it gives back [with its detail](View::with_detail).
    pub fn of(view: View) -> (Self, View) {
        // One that was read in full has its JPEG already.
        let read = view.detail.clone().filter(|_| is_in_full(&view.close_up));
        let pictures = [read.unwrap_or_else(|| jpeg(&view.close_up).into()), jpeg(&view.scene).into()];
        let (size, camera) = (view.close_up.dimensions(), view.camera.clone());
        let place = View { close_up: Picture::default(), scene: Picture::default(), camera, detail: None, ..view };
        let view = view.reduced();
        let detail = (view.close_up.dimensions() != size).then(|| pictures[0].clone());
        (Self { place, pictures }, View { detail, ..view })
    }

    pub(super) fn insert(&self, change: &Logged, class_id: i64, part_id: Option<i64>) -> Result<i64> {
        let (newest_view,): (i64,) = change.only("SELECT max(id) FROM views", [])?;
        let others: [(_, &dyn ToSql); _] = [
            ("class_id", &class_id),
            ("part_id", &part_id),
            ("newest_view", &newest_view),
            ("last_rescale", &last_rescale(change)?),
        ];
        let pictures = self.pictures.each_ref().map(|jpeg| &jpeg[..]);
        change.run(|connection| self.place.insert(connection, "samples", pictures, &others))
    }
}

impl Shelf {
    fn table(self) -> String {
        match self {
            Self::Samples => "samples".to_owned(),
            Self::BadParts => "bad_parts".to_owned(),
            Self::Drawings => drawings::table(),
        }
    }

    /// `None` when another process has just removed it.
    pub(crate) fn picture(self, library: &Library, id: i64) -> Result<Option<View>> {
        let sql = format!("SELECT {} FROM {} WHERE id = ?", View::COLUMNS, self.table());
        let damage = |fault| {
            library.database.damage(match self {
                Self::Samples => format!("sample {id} is damaged: {fault}; removing its class mends that"),
                Self::BadParts => format!("bad part {id} is damaged: {fault}; removing it mends that"),
                Self::Drawings => format!("drawing {id} is damaged: {fault}; removing its class mends that"),
            })
        };
        library.database.row(&sql, [id], View::read)?.map(|view| view.map_err(damage)).transpose()
    }

    pub(super) fn check(self, library: &Library) -> Result<()> {
        let ids = library.database.values(&format!("SELECT id FROM {}", self.table()), [])?;
        ids.into_iter().try_for_each(|id| self.picture(library, id).map(drop))
    }

    /// Those that are in use, by class id and oldest first. Of the samples from the line, that is as many as the class
    /// has settled on.
    pub(super) fn kept(self, library: &Library) -> Result<BTreeMap<i64, Vec<Kept>>> {
        list(
            library,
            match self {
                Self::Samples => used_samples("(SELECT settled FROM classes WHERE classes.id = class_id)", "1"),
                _ => {
                    format!(
                        "SELECT id, class_id, source_diameter, last_rescale, {}, NULL FROM {}",
                        i64::MAX,
                        self.table()
                    )
                }
            },
        )
    }
}

/// A class's samples as they will be once it has settled on so many.
pub(crate) fn once_settled(library: &Library, class_id: i64, settled: u32) -> Result<Vec<Kept>> {
    let sql = used_samples(&settled.to_string(), &format!("class_id = {class_id}"));
    Ok(list(library, sql)?.remove(&class_id).unwrap_or_default())
}

fn list(library: &Library, sql: String) -> Result<BTreeMap<i64, Vec<Kept>>> {
    let rescaled = "SELECT class_id, rescale_id, factor, min(view_id) FROM rescaled
                    JOIN views ON views.id = view_id JOIN rescales ON rescales.id = rescale_id GROUP BY 1, 2";
    let mut rescales = BTreeMap::<i64, Vec<(i64, f32, i64)>>::new();
    for (class_id, id, factor, first_view) in library.database.tuples(rescaled, [])? {
        rescales.entry(class_id).or_default().push((id, factor, first_view));
    }
    let mut kept = BTreeMap::<i64, Vec<Kept>>::new();
    let rows: Vec<(_, i64, f32, Option<i64>, i64, _)> = library.database.tuples(&format!("{sql} ORDER BY id"), [])?;
    for (id, class_id, captured_size, last_rescale, newest_view, part_id) in rows {
        let since = rescales.get(&class_id).into_iter().flatten().filter(|rescale| rescale.2 <= newest_view);
        let factors =
            since.map(|&(id, factor, _)| last_rescale.map_or(f32::NAN, |last| if id > last { factor } else { 1.0 }));
        let size = captured_size * factors.product::<f32>();
        kept.entry(class_id).or_default().push(Kept { id, captured_size, size, newest_view, part_id });
    }
    Ok(kept)
}

/// `settled` and `condition` are SQL.
fn used_samples(settled: &str, condition: &str) -> String {
    format!(
        "SELECT id, class_id, source_diameter, last_rescale, newest_view, part_id FROM (
             SELECT id, class_id, source_diameter, last_rescale, newest_view, part_id,
                    row_number() OVER (PARTITION BY class_id, part_id IS NULL ORDER BY iif(part_id IS NULL, -id, id)) AS place
             FROM samples WHERE {condition})
         WHERE place <= iif(part_id IS NULL, {MAX_USED}, {settled})"
    )
}

pub(super) fn last_rescale(database: &Database) -> Result<i64> {
    Ok(database.value("SELECT id FROM rescales ORDER BY id DESC LIMIT 1", [])?.unwrap_or(0))
}

pub(super) fn drop_oldest(change: &Logged, class_id: i64) -> Result<()> {
    let sql = "DELETE FROM samples WHERE id IN
               (SELECT id FROM samples WHERE class_id = ? AND part_id IS NULL ORDER BY id DESC LIMIT -1 OFFSET ?)";
    change.execute(sql, params![class_id, 2 * MAX_USED as i64]).map(drop)
}
