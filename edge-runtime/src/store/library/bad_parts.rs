//! Pictures of parts that a person has called bad, which a class's limit must refuse.

use rusqlite::OptionalExtension;

use super::{Library, Logged, Shelf, Undoing, View, ViewInfo, classes, discard::Rows, samples};
use crate::{
    base::{Error, Result},
    store::database::Abort,
    vision::picture::Picture,
};

const ROWS: Rows = &[("bad_parts", "id = ?1")];
/// Each costs a close look whenever its class changes.
const MAX_BAD_PARTS: usize = 100;

impl Library {
    /// A class's bad parts, oldest first. Their ids are not those of views.
    pub fn bad_parts(&self, class_id: i64) -> Result<Vec<ViewInfo>> {
        let sql = "SELECT id, 1000 * marked_at FROM bad_parts WHERE class_id = ? ORDER BY id";
        self.database.rows(sql, [class_id], |row| Ok(ViewInfo { id: row.get(0)?, time: row.get(1)? }))
    }

    /// A bad part's close-up.
    pub fn bad_part_picture(&self, id: i64) -> Result<Picture> {
        Ok(self.kept_picture(Shelf::BadParts, id)?.ok_or(no_bad_part(id))?.close_up)
    }

    /// Forgets a bad part, so that it no longer tightens its class's limit.
    pub fn remove_bad_part(&mut self, id: i64) -> Result<()> {
        self.edit(|change| remove(change, id))
    }

    /// Returns its id.
    pub(crate) fn add_bad_part(&mut self, class_id: i64, view: &View) -> Result<i64> {
        let (pictures, count) = (self.encode(view)?, self.bad_parts(class_id)?.len());
        self.edit(|change| {
            let class = classes::by_id(change, class_id)?.ok_or(Error::NoSuchId { noun: "class", id: class_id })?;
            if count >= MAX_BAD_PARTS {
                let reason = format!("{:?} has {MAX_BAD_PARTS} bad parts, which is the most; remove one", class.name);
                return Err(Error::Refused(reason).into());
            }
            let last_rescale = samples::last_rescale(change)?;
            let id = view.insert(
                change,
                "bad_parts",
                pictures,
                &[("class_id", &class_id), ("last_rescale", &last_rescale)],
            )?;
            change.log_undoable("add-bad-part", &class.name, "", &Undoing::BadPart { part: id })?;
            Ok(id)
        })
    }
}

fn no_bad_part(id: i64) -> Error {
    Error::NoSuchId { noun: "bad part", id }
}

pub(super) fn remove(change: &Logged, id: i64) -> Result<(), Abort> {
    let sql = "SELECT classes.id, name FROM bad_parts JOIN classes ON classes.id = class_id WHERE bad_parts.id = ?";
    let (class, name): (i64, String) =
        change.query_row(sql, [id], |row| row.try_into()).optional()?.ok_or(no_bad_part(id))?;
    let logged = change.log_undoable("remove-bad-part", &name, "", &Undoing::BadPartRemoval { class })?;
    Ok(change.discard(logged, ROWS, id)?)
}

pub(super) fn bring_back(change: &Logged, removal: i64, class_id: i64) -> Result<(), Abort> {
    let gone = || Error::Refused("the bad part's class has been deleted; bring that back first".to_owned());
    let class = classes::by_id(change, class_id)?.ok_or_else(gone)?;
    change.put_back(removal, ROWS)?;
    Ok(change.log("bring-back-bad-part", &class.name, "")?)
}
