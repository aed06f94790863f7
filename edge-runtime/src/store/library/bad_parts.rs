//! Pictures of parts that a person has called bad, which a class's limit must refuse.

use rusqlite::ToSql;

use super::{Library, Logged, Shelf, Undoing, View, ViewInfo, classes, discard::Rows, samples, views};
use crate::{
    base::{Error, Result},
    vision::picture::Picture,
};

const ROWS: Rows = &[("bad_parts", "id = ?1")];
/// Each costs a close look whenever its class changes.
const MAX_BAD_PARTS: usize = 100;

/// A class's bad parts, oldest first. Their ids are not those of views.
pub fn of_class(library: &Library, class_id: i64) -> Result<Vec<ViewInfo>> {
    let sql = "SELECT id, 1000 * marked_at FROM bad_parts WHERE class_id = ? ORDER BY id";
    library.database.rows(sql, [class_id], |row| Ok(ViewInfo { id: row.get(0)?, time: row.get(1)? }))
}

/// A bad part's close-up.
pub fn picture(library: &Library, id: i64) -> Result<Picture> {
    Ok(Shelf::BadParts.picture(library, id)?.ok_or(no_bad_part(id))?.close_up)
}

/// Forgets a bad part, so that it no longer tightens its class's limit.
pub fn remove(library: &mut Library, id: i64) -> Result<()> {
    library.edit(|change| discard(change, id))
}

/// Returns its id.
pub(crate) fn add(library: &mut Library, class_id: i64, view: &View) -> Result<i64> {
    let (pictures, count) = (views::encode(library, view)?, of_class(library, class_id)?.len());
    library.edit(|change| {
        let class = change.library.class(class_id)?;
        if count >= MAX_BAD_PARTS {
            let reason = format!("{:?} has {MAX_BAD_PARTS} bad parts, which is the most; remove one", class.name);
            return Err(Error::Refused(reason));
        }
        let last_rescale = samples::last_rescale(change)?;
        let others: [(_, &dyn ToSql); _] = [("class_id", &class_id), ("last_rescale", &last_rescale)];
        let id = change.run(|connection| view.insert(connection, "bad_parts", pictures, &others))?;
        change.log_undoable("add-bad-part", &class.name, "", &Undoing::BadPart { part: id })?;
        Ok(id)
    })
}

fn no_bad_part(id: i64) -> Error {
    Error::NoSuchId { noun: "bad part", id }
}

pub(super) fn discard(change: &Logged, id: i64) -> Result<()> {
    let sql = "SELECT classes.id, name FROM bad_parts JOIN classes ON classes.id = class_id WHERE bad_parts.id = ?";
    let (class, name): (i64, String) = change.tuple(sql, [id])?.ok_or(no_bad_part(id))?;
    let logged = change.log_undoable("remove-bad-part", &name, "", &Undoing::BadPartRemoval { class })?;
    change.discard(logged, ROWS, id)
}

pub(super) fn bring_back(change: &Logged, removal: i64, class_id: i64) -> Result<()> {
    let class = classes::undeleted(change, class_id, "the bad part's")?;
    change.put_back(removal, ROWS)?;
    change.log("bring-back-bad-part", &class.name, "")
}
