//! What the station has been told of its belt: how it looks when empty, and which marks on it are no parts.

use std::sync::Arc;

use rusqlite::{OptionalExtension, params};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Fingerprint, Library, programs::name_of};
use crate::{
    base::{Error, Result},
    vision::watch::{LearntBelt, Mark},
};

/// Everything that crosses the view is compared with each. A belt with more should be learnt.
const MAX_MARKS: i64 = 100;

/// An empty belt that has been learnt, as the library lists it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BeltInfo {
    /// The id of its program. That of program 0 serves every program that has none of its own.
    pub program: i64,
    /// When it was learnt, in milliseconds since 1970 by the board's clock.
    pub time: i64,
}

/// A thing on the belt that a person has said is no part, as the library lists it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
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

impl Library {
    /// The learnt belts, by program.
    pub fn learnt_belts(&self) -> Result<Vec<BeltInfo>> {
        let sql = "SELECT program_id, 1000 * learnt_at FROM learnt_belts ORDER BY program_id";
        self.database.rows(sql, [], |row| Ok(BeltInfo { program: row.get(0)?, time: row.get(1)? }))
    }

    /// Forgets the belt that was learnt in a program.
    pub fn forget_belt(&mut self, program: i64) -> Result<()> {
        self.edit(|change| {
            let name = name_of(change, program)?;
            if change.execute("DELETE FROM learnt_belts WHERE program_id = ?", [program])? == 0 {
                return Err(Error::Refused(format!("no belt has been learnt in the program {name:?}")).into());
            }
            Ok(change.log("forget-belt", &name, "")?)
        })
    }

    /// The marks of every program, oldest first.
    pub fn marks(&self) -> Result<Vec<MarkInfo>> {
        let sql = "SELECT id, program_id, 1000 * marked_at FROM belt_marks ORDER BY id";
        self.database.rows(sql, [], |row| Ok(MarkInfo { id: row.get(0)?, program: row.get(1)?, time: row.get(2)? }))
    }

    /// A mark's close-up, as JPEG.
    pub fn mark_picture(&self, id: i64) -> Result<Vec<u8>> {
        let picture = self.database.row("SELECT close_up FROM belt_marks WHERE id = ?", [id], |row| row.get(0))?;
        picture.ok_or(Error::NoSuchId { noun: "mark", id })
    }

    /// Has things like this mark judged again.
    pub fn remove_mark(&mut self, id: i64) -> Result<()> {
        self.edit(|change| {
            let sql = "DELETE FROM belt_marks WHERE id = ? RETURNING program_id";
            let program = change.query_row(sql, [id], |row| row.get(0)).optional()?;
            let name = name_of(change, program.ok_or(Error::NoSuchId { noun: "mark", id })?)?;
            Ok(change.log("remove-mark", &name, &format!("mark {id}"))?)
        })
    }

    pub(crate) fn add_mark(&mut self, program: i64, mark: &Mark, close_up: &[u8]) -> Result<()> {
        let json = serde_json::to_string(mark).map_err(|error| self.database.fault(error))?;
        self.edit(|change| {
            let name = name_of(change, program)?;
            let sql = "SELECT count(*) FROM belt_marks WHERE program_id = ?";
            if change.query_row(sql, [program], |row| row.get::<_, i64>(0))? >= MAX_MARKS {
                let reason = format!("a program may have {MAX_MARKS} marks; remove some, or learn the empty belt");
                return Err(Error::Refused(reason).into());
            }
            let sql = "INSERT INTO belt_marks (program_id, mark, close_up) VALUES (?, ?, ?)";
            let id = change.prepare(sql)?.insert(params![program, json, close_up])?;
            Ok(change.log("not-a-part", &name, &format!("mark {id}"))?)
        })
    }

    pub(crate) fn save_belt(&mut self, program: i64, belt: &LearntBelt) -> Result<BeltInfo> {
        let bytes = belt.to_bytes();
        self.edit(|change| {
            change.log("learn-belt", &name_of(change, program)?, "")?;
            let sql = "INSERT OR REPLACE INTO learnt_belts (program_id, checksum, belt) VALUES (?, ?, ?)
                       RETURNING 1000 * learnt_at";
            let time = change.query_row(sql, params![program, &Sha256::digest(&bytes)[..], bytes], |row| row.get(0))?;
            Ok(BeltInfo { program, time })
        })
    }

    pub(crate) fn known_belt(&self, program: i64) -> Result<KnownBelt> {
        let mut known = KnownBelt::default();
        let sql = "SELECT program_id, 1000 * learnt_at, checksum, belt FROM learnt_belts WHERE program_id IN (0, ?)
                   ORDER BY program_id DESC LIMIT 1";
        let stored: Option<(i64, i64, Vec<u8>, Vec<u8>)> = self.database.row(sql, [program], |row| row.try_into())?;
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
        for (id, json) in self.database.rows(sql, [program], |row| <(i64, String)>::try_from(row))? {
            match serde_json::from_str(&json) {
                Ok(mark) => known.marks.push(mark),
                Err(error) => known.damage = Some(format!("mark {id} cannot be read: {error}")),
            }
        }
        Ok(known)
    }
}
