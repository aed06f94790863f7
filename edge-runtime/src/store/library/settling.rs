//! How far each class has got with taking its samples from the line.

use std::{collections::BTreeMap, fmt};

use rusqlite::{Row, params};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Class, Guidance, Library, Logged, Sample, Undoing, switches::require_unlocked};
use crate::base::{Error, Result};

/// A class settles once it has the first number of parts from the line, and refines its limits at each other.
pub(crate) const STAGES: [u32; 3] = [30, 60, 100];
const SELECT: &str = "
    SELECT id, settled, doubted_view >= (SELECT max(id) FROM views WHERE class_id = classes.id) IS 1,
           (SELECT count(part_id) FROM samples WHERE class_id = classes.id),
           (SELECT count(*) FROM views WHERE class_id = classes.id AND repeats IS NULL)
           + (SELECT count(*) FROM samples WHERE class_id = classes.id AND part_id IS NULL)
    FROM classes";

/// Where a class's limits come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Settling {
    /// How far it has got.
    pub state: SettlingState,
    /// How many good parts it was taught.
    pub taught: u32,
    /// How many it has taken from the line.
    pub taken: u32,
    /// On how many of those it has settled.
    #[serde(skip)]
    pub(crate) settled: u32,
}

/// How far a class has got with settling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SettlingState {
    /// It was taught enough parts.
    Unneeded,
    /// It has only its first limits, and takes the parts that pass.
    Settling,
    /// Its views are odd among the parts that have passed, so it waits for a person.
    Doubted,
    /// A part must also pass the limits that the line's parts have taught.
    Settled,
}

impl Settling {
    /// A class that was taught so many parts does not settle.
    pub(crate) const ENOUGH: u32 = 20;

    fn read(row: &Row) -> rusqlite::Result<(i64, Self)> {
        let (id, settled, is_doubted, taken, taught) = row.try_into()?;
        let state = match (settled, taught) {
            (1.., _) => SettlingState::Settled,
            (_, Self::ENOUGH..) => SettlingState::Unneeded,
            _ if is_doubted => SettlingState::Doubted,
            _ => SettlingState::Settling,
        };
        Ok((id, Self { state, taught, taken, settled }))
    }

    /// Whether it still has only the wide limits of a few parts.
    pub fn is_unsettled(self) -> bool {
        matches!(self.state, SettlingState::Settling | SettlingState::Doubted)
    }

    fn next_stage(self) -> Option<u32> {
        let goes_on = matches!(self.state, SettlingState::Settling | SettlingState::Settled);
        STAGES.into_iter().find(|&stage| goes_on && stage > self.settled)
    }

    pub(crate) fn wants_parts(self) -> bool {
        self.next_stage().is_some()
    }

    /// The number of parts that it can now settle on.
    pub(crate) fn due(self) -> Option<u32> {
        self.next_stage().filter(|&stage| self.taken >= stage)
    }
}

impl fmt::Display for Settling {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.state {
            SettlingState::Unneeded => write!(f, "taught from {} parts", self.taught),
            SettlingState::Settling => write!(f, "not settled, with {} of {} parts", self.taken, STAGES[0]),
            SettlingState::Doubted => write!(f, "not settled, since its views are unlike the line's parts"),
            SettlingState::Settled => write!(f, "settled on {} parts", self.settled),
        }
    }
}

/// Where the limits of the class with this id come from.
pub fn of_class(library: &Library, id: i64) -> Result<Settling> {
    let found = library.database.row(&format!("{SELECT} WHERE id = ?"), [id], Settling::read)?;
    found.map(|(_, settling)| settling).ok_or(Error::NoSuchId { noun: "class", id })
}

/// The classes that are looked at closely, and still let most damage pass.
pub fn unsettled_classes(library: &Library) -> Result<Vec<Class>> {
    let (guidance, mut classes) = (Guidance::read(library)?, library.classes()?);
    classes.retain(|class| guidance.settling(class.id).is_some_and(Settling::is_unsettled));
    Ok(classes)
}

pub(super) fn by_class(library: &Library) -> Result<BTreeMap<i64, Settling>> {
    Ok(library.database.rows(SELECT, [], Settling::read)?.into_iter().collect())
}

/// Keeps a part that has passed, if the class with this id and mark wants it and does not have it.
pub(crate) fn take_sample(
    library: &mut Library,
    (class_id, mark): (i64, i64),
    part_id: i64,
    sample: &Sample,
) -> Result<()> {
    library.append(|change| {
        require_unlocked(change)?;
        let sql = "SELECT 1 FROM classes WHERE id = ?1 AND mark = ?2
                   AND NOT EXISTS (SELECT 1 FROM samples WHERE class_id = ?1 AND part_id = ?3)";
        if change.exists(sql, [class_id, mark, part_id])?
            && of_class(change.library, class_id).map(|each| each.wants_parts() && each.due().is_none())?
        {
            sample.insert(change, class_id, Some(part_id))?;
        }
        Ok(())
    })
}

/// Puts a stage in force, or records that the class's views are odd. It is refused if the library has been changed
/// since the change `as_of`, from which the stage was worked out.
pub(crate) fn settle(library: &mut Library, class_id: i64, stage: u32, is_view_odd: bool, as_of: i64) -> Result<Class> {
    library.edit(|change| {
        require_unlocked(change)?;
        let class = change.library.class(class_id)?;
        if change.has_changed_since(as_of)? {
            return Err(Error::Refused("the library changed meanwhile".to_owned()));
        }
        let sql = "SELECT min(id) FROM samples WHERE class_id = ? AND part_id NOT NULL";
        let (first,) = change.only(sql, [class_id])?;
        let undoing = Undoing::Settling { class: class_id, first };
        if is_view_odd {
            let sql = "UPDATE classes SET doubted_view = (SELECT max(id) FROM views WHERE class_id = ?1) WHERE id = ?1";
            change.execute(sql, [class_id])?;
            let detail = format!("its views are unlike {stage} parts that passed");
            change.log_undoable("doubt", &class.name, &detail, &undoing)?;
        } else {
            change.execute("UPDATE classes SET settled = ? WHERE id = ?", params![stage, class_id])?;
            change.log_undoable("settle", &class.name, &format!("on {stage} parts"), &undoing)?;
        }
        Ok(class)
    })
}

/// Forgets all the parts that a class has taken from the line.
pub(super) fn begin_again(change: &Logged, class_id: i64) -> Result<()> {
    let class = change.library.class(class_id)?;
    change.execute("DELETE FROM samples WHERE class_id = ? AND part_id NOT NULL", [class_id])?;
    change.execute("UPDATE classes SET settled = 0, doubted_view = NULL WHERE id = ?", [class_id])?;
    change.log("undo-settle", &class.name, "")
}
