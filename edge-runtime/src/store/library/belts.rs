//! What the station has been told of its belt: how it looks when empty, and which marks on it are no parts.

use std::sync::Arc;

use rusqlite::params;
use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Fingerprint, Library, Logged, Undoing, discard::Rows, programs::name_of, undo::changed_since};
use crate::{
    base::{Error, Result},
    settings::Tuning,
    vision::watch::{LearntBelt, Mark, Rules},
};

/// Everything that crosses the view is compared with each. A belt with more should be learnt.
const MAX_MARKS: i64 = 100;
const BELT: Rows = &[("learnt_belts", "program_id = ?1")];
const MARK: Rows = &[("belt_marks", "id = ?1")];

/// An empty belt that has been learnt, as the library lists it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct BeltInfo {
    /// The id of its program. That of program 0 serves every program that has none of its own.
    pub program: i64,
    /// When it was learnt, in milliseconds since 1970 by the board's clock.
    pub time: i64,
}

/// A thing on the belt that a person has said is no part, as the library lists it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct MarkInfo {
    /// Its id.
    pub id: i64,
    /// The id of its program. Those of program 0 hold in every program.
    pub program: i64,
    /// When it was marked, in milliseconds since 1970 by the board's clock.
    pub time: i64,
}

/// All of that which holds in one program.
#[derive(Default)]
pub(crate) struct KnownBelt {
    pub info: Option<BeltInfo>,
    pub learnt: Option<(Fingerprint, Arc<LearntBelt>)>,
    pub marks: Vec<Mark>,
    /// What could not be read. Going on without it only rejects more.
    pub damage: Option<String>,
}

impl KnownBelt {
    pub fn rules(&self, tuning: &Tuning) -> Rules {
        Rules {
            smallest: tuning.smallest_part,
            largest: tuning.largest_part,
            masks: tuning.masks.unwrap_or_default().to_vec(),
            marks: self.marks.clone(),
        }
    }
}

/// The learnt belts, by program.
pub fn learnt(library: &Library) -> Result<Vec<BeltInfo>> {
    let sql = "SELECT program_id, 1000 * learnt_at FROM learnt_belts ORDER BY program_id";
    library.database.rows(sql, [], |row| Ok(BeltInfo { program: row.get(0)?, time: row.get(1)? }))
}

/// Forgets the belt that was learnt in a program.
pub fn forget(library: &mut Library, program: i64) -> Result<()> {
    library.edit(|change| {
        let name = name_of(change, program)?;
        if checksum_of(change, program)?.is_none() {
            return Err(Error::Refused(format!("no belt has been learnt in the program {name:?}")));
        }
        discard_belt(change, "forget-belt", program, None)
    })
}

/// The marks of every program, oldest first.
pub fn marks(library: &Library) -> Result<Vec<MarkInfo>> {
    let sql = "SELECT id, program_id, 1000 * marked_at FROM belt_marks ORDER BY id";
    library.database.rows(sql, [], |row| Ok(MarkInfo { id: row.get(0)?, program: row.get(1)?, time: row.get(2)? }))
}

/// A mark's close-up, as JPEG.
pub fn mark_picture(library: &Library, id: i64) -> Result<Vec<u8>> {
    let picture = library.database.value("SELECT close_up FROM belt_marks WHERE id = ?", [id])?;
    picture.ok_or(Error::NoSuchId { noun: "mark", id })
}

/// Has things like this mark judged again.
pub fn remove_mark(library: &mut Library, id: i64) -> Result<()> {
    library.edit(|change| discard_mark(change, id))
}

/// Returns the mark's id.
pub(crate) fn add_mark(library: &mut Library, program: i64, mark: &Mark, close_up: &[u8]) -> Result<i64> {
    let json = serde_json::to_string(mark).map_err(|error| library.database.fault(error))?;
    library.edit(|change| {
        let name = name_with_room(change, program)?;
        let sql = "INSERT INTO belt_marks (program_id, mark, close_up) VALUES (?, ?, ?)";
        let id = change.insert(sql, params![program, json, close_up])?;
        change.log_undoable("not-a-part", &name, &format!("mark {id}"), &Undoing::Marking { mark: id })?;
        Ok(id)
    })
}

pub(crate) fn save(library: &mut Library, program: i64, belt: &LearntBelt) -> Result<BeltInfo> {
    let bytes = belt.to_bytes();
    let checksum = Sha256::digest(&bytes).to_vec();
    library.edit(|change| {
        discard_belt(change, "learn-belt", program, Some(checksum.clone()))?;
        let sql = "INSERT INTO learnt_belts (program_id, checksum, belt) VALUES (?, ?, ?) RETURNING 1000 * learnt_at";
        let (time,) = change.only(sql, params![program, checksum, bytes])?;
        Ok(BeltInfo { program, time })
    })
}

pub(crate) fn known(library: &Library, program: i64) -> Result<KnownBelt> {
    let mut known = KnownBelt::default();
    let sql = "SELECT program_id, 1000 * learnt_at, checksum, belt FROM learnt_belts WHERE program_id IN (0, ?)
               ORDER BY program_id DESC LIMIT 1";
    let stored: Option<(i64, i64, Vec<u8>, Vec<u8>)> = library.database.tuple(sql, [program])?;
    if let Some((program, time, checksum, bytes)) = stored {
        let fingerprint: Fingerprint = Sha256::digest(&bytes).into();
        let belt = match fingerprint[..] == checksum {
            true => LearntBelt::from_bytes(&bytes),
            false => Err("its checksum does not match".to_owned()),
        };
        known.info = Some(BeltInfo { program, time });
        match belt {
            Ok(belt) => known.learnt = Some((fingerprint, Arc::new(belt))),
            Err(reason) => {
                known.damage = Some(format!("the learnt belt of program {program} cannot be read: {reason}"))
            }
        }
    }
    let sql = "SELECT id, mark FROM belt_marks WHERE program_id IN (0, ?) ORDER BY id";
    for (id, json) in library.database.tuples::<(i64, String)>(sql, [program])? {
        match serde_json::from_str(&json) {
            Ok(mark) => known.marks.push(mark),
            Err(error) => known.damage = Some(format!("mark {id} cannot be read: {error}")),
        }
    }
    Ok(known)
}

fn checksum_of(change: &Logged, program: i64) -> Result<Option<Vec<u8>>> {
    change.value("SELECT checksum FROM learnt_belts WHERE program_id = ?", [program])
}

/// Makes way for the belt that has this checksum, or for none.
fn discard_belt(change: &Logged, action: &str, program: i64, checksum: Option<Vec<u8>>) -> Result<()> {
    let logged = change.log_undoable(action, &name_of(change, program)?, "", &Undoing::Belt { program, checksum })?;
    change.discard(logged, BELT, program)
}

/// Goes back to the belt from before a change that left one with this checksum, or none.
pub(super) fn revert(change: &Logged, undone: i64, program: i64, left: Option<Vec<u8>>) -> Result<()> {
    if checksum_of(change, program)? != left {
        return Err(changed_since("the learnt belt"));
    }
    let sql = "SELECT value FROM discarded WHERE change_id = ? AND field = 'checksum'";
    let earlier: Option<Vec<u8>> = change.value(sql, [undone])?;
    // Out of the count of those that are kept, or the next line could push it out with its rows.
    change.execute("UPDATE undoings SET kind = '' WHERE change_id = ?", [undone])?;
    discard_belt(change, if earlier.is_some() { "bring-back-belt" } else { "forget-belt" }, program, earlier)?;
    change.put_back(undone, BELT)
}

/// The name of a program that may have another mark.
fn name_with_room(change: &Logged, program: i64) -> Result<String> {
    let sql = "SELECT count(*) FROM belt_marks WHERE program_id = ?";
    if change.value(sql, [program])? >= Some(MAX_MARKS) {
        let reason = format!("a program may have {MAX_MARKS} marks; remove some, or learn the empty belt");
        return Err(Error::Refused(reason));
    }
    name_of(change, program)
}

pub(super) fn discard_mark(change: &Logged, id: i64) -> Result<()> {
    let program = change.value("SELECT program_id FROM belt_marks WHERE id = ?", [id])?;
    let program = program.ok_or(Error::NoSuchId { noun: "mark", id })?;
    let (name, undoing) = (name_of(change, program)?, Undoing::MarkRemoval { program });
    change.discard(change.log_undoable("remove-mark", &name, &format!("mark {id}"), &undoing)?, MARK, id)
}

pub(super) fn bring_back_mark(change: &Logged, removal: i64, program: i64) -> Result<()> {
    let name = name_with_room(change, program)?;
    change.put_back(removal, MARK)?;
    change.log("bring-back-mark", &name, "")
}
