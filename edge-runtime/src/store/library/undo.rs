//! Taking changes back. A change stores its [`Undoing`] in its own transaction, and undoing it is a change too.

use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{
    CloseLook, Library, Logged, backup, bad_parts, belts, classes, close_looks, definitions, definitions::Definition,
    drawings, fleet, robot, runs, scale, settling, staged::Replaced, views,
};
use crate::base::{Error, Result};

/// So many of the latest teachings can be undone, and so many of each other kind of change.
const KEPT_TEACHINGS: i64 = 1000;
const KEPT_OTHERS: i64 = 100;

/// What it takes to undo a change. The rows that the change removed are [discarded](Logged::discard) beside it.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(super) enum Undoing {
    /// A view was taught.
    Teaching { view: i64, acceptance: Option<Acceptance> },
    /// A run was taught. Version 2 kept no samples.
    Run {
        views: Vec<i64>,
        #[serde(default)]
        samples: Vec<i64>,
    },
    /// With the first sample that the class took from the line.
    Settling { class: i64, first: i64 },
    /// `None` is the station's.
    Threshold { class: i64, old: Option<f64>, new: Option<f64> },
    /// A class was renamed.
    Renaming { class: i64, old: String, new: String },
    /// `old` is `None` for a new program.
    Saving { program: i64, old: Option<Box<Definition>>, new: Box<Definition> },
    /// A thing on the belt was called no part.
    Marking { mark: i64 },
    /// `checksum` is that of the belt which the change left, if it left one.
    Belt { program: i64, checksum: Option<Vec<u8>> },
    /// A class's close look was changed.
    CloseLook { class: i64, old: CloseLook, new: CloseLook },
    /// The robot's points were replaced.
    Robot { old: robot::Stored, new: robot::Stored },
    /// The scale was set or cleared.
    Scale { old: scale::Stored, new: scale::Stored },
    /// `added` is the id of the drawing, if the change made one.
    Drawing { class: i64, added: Option<i64> },
    /// A bad part was kept.
    BadPart { part: i64 },
    /// With the class that it was of.
    BadPartRemoval { class: i64 },
    /// The name must still be free.
    ClassRemoval { name: String },
    /// With the class that it was of.
    ViewRemoval { class: i64 },
    /// The name must still be free.
    ProgramRemoval { name: String },
    /// With the program that it was in.
    MarkRemoval { program: i64 },
    /// With each class that came.
    Import { classes: Vec<fleet::Arrival> },
    /// With the settings file, if that was replaced too.
    Restore { settings: Option<Replaced> },
}

/// How a program stood to a class before a teaching changed that.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Acceptance {
    pub program: i64,
    pub was_accepted: bool,
}

/// What a review can add to the library.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Addition {
    /// With the mark of its class.
    View {
        id: i64,
        class_mark: i64,
    },
    Mark(i64),
    BadPart(i64),
}

impl Logged<'_> {
    /// Logs a change that can be undone, and returns its id.
    pub fn log_undoable(&self, action: &str, subject: &str, detail: &str, undoing: &Undoing) -> Result<i64> {
        self.log(action, subject, detail)?;
        let id = self.connection.last_insert_rowid();
        let step = serde_json::to_string(undoing).map_err(|error| self.fault(error))?;
        self.execute("INSERT INTO undoings VALUES (?1, ?2 ->> 'kind', ?2)", params![id, step])?;
        let sql = "DELETE FROM undoings WHERE change_id IN (SELECT change_id FROM undoings WHERE kind = ? ->> 'kind'
                                                            ORDER BY change_id DESC LIMIT -1 OFFSET ?)";
        let kept = if matches!(undoing, Undoing::Teaching { .. }) { KEPT_TEACHINGS } else { KEPT_OTHERS };
        self.execute(sql, params![step, kept])?;
        self.undoable.set(Some(id));
        Ok(id)
    }

    /// For a change that learns only as it goes what it will take to undo it.
    pub fn amend_undoing(&self, change: i64, undoing: &Undoing) -> Result<()> {
        let step = serde_json::to_string(undoing).map_err(|error| self.fault(error))?;
        self.execute("UPDATE undoings SET step = ? WHERE change_id = ?", params![step, change]).map(drop)
    }

    fn undoing(&self, change: i64) -> Result<Option<Undoing>> {
        let sql = "SELECT step FROM undoings WHERE change_id = ?";
        let step: Option<String> = self.value(sql, [change])?;
        let unreadable = |error| Error::Refused(format!("change {change} cannot be undone: {error}"));
        step.map(|step| serde_json::from_str(&step).map_err(unreadable)).transpose()
    }
}

impl Library {
    /// The id of the latest change that was made through this value and can be [undone](Self::undo).
    pub fn last_undoable(&self) -> Option<i64> {
        self.undoable
    }

    /// Takes back the change with this id, if its [`can_undo`](super::Change::can_undo) is set. Later changes stay,
    /// and it is refused where one of them is in the way. Only those after a restore go with it, into a copy.
    pub fn undo(&mut self, change: i64) -> Result<()> {
        self.take_back(change).map(drop)
    }

    pub(crate) fn take_back(&mut self, id: i64) -> Result<Option<Addition>> {
        let logged = self.change(id)?;
        let refusal = || Error::Refused(format!("change {id} cannot be undone, or has been undone already"));
        if !logged.can_undo {
            return Err(refusal());
        } else if let Some(Undoing::Restore { settings }) = self.append(|change| change.undoing(id))? {
            return backup::undo_restore(self, id, settings).map(|()| None);
        }
        self.edit(|change| {
            let last = change.library.last_change()?;
            let addition = apply(change, id, change.undoing(id)?.ok_or_else(refusal)?)?;
            change.execute("UPDATE changes SET undoes = ? WHERE id > ?", [id, last])?;
            change.execute("DELETE FROM undoings WHERE change_id = ?", [id])?;
            Ok(addition)
        })
    }

    /// Takes back what a review taught or marked, as far as the library still has it.
    pub(crate) fn withdraw(&mut self, addition: Addition) -> Result<()> {
        let (kind, key, id) = match addition {
            Addition::View { id, .. } => ("teaching", "view", id),
            Addition::Mark(id) => ("marking", "mark", id),
            Addition::BadPart(id) => ("bad-part", "part", id),
        };
        if let Addition::View { class_mark, .. } = addition {
            let sql = "SELECT 1 FROM views JOIN classes ON classes.id = class_id WHERE views.id = ? AND mark = ?";
            if !self.database.exists(sql, [id, class_mark])? {
                return self.edit(|change| views::forget_discarded(change, id, class_mark));
            }
        }
        let sql = "SELECT change_id FROM undoings WHERE kind = ? AND step ->> ? = ?";
        match self.database.value(sql, params![kind, key, id])? {
            Some(change) if self.change(change)?.can_undo => self.undo(change),
            _ if !matches!(addition, Addition::View { .. }) => Ok(()),
            _ => self.edit(|change| views::unteach(change, id, None).map(drop)),
        }
    }
}

fn apply(change: &Logged, id: i64, undoing: Undoing) -> Result<Option<Addition>> {
    match undoing {
        Undoing::Teaching { view, acceptance } => return views::unteach(change, view, acceptance).map(Some),
        Undoing::Marking { mark } => return belts::discard_mark(change, mark).map(|()| Some(Addition::Mark(mark))),
        Undoing::BadPart { part } => return bad_parts::discard(change, part).map(|()| Some(Addition::BadPart(part))),
        Undoing::Run { views, samples } => return runs::unteach(change, &views, &samples),
        Undoing::Settling { class, .. } => settling::begin_again(change, class),
        Undoing::Threshold { class, old, new } => close_looks::replace_threshold(change, class, Some(new), old),
        Undoing::BadPartRemoval { class } => bad_parts::bring_back(change, id, class),
        Undoing::CloseLook { class, old, new } => close_looks::replace(change, class, new, old),
        Undoing::Import { classes } => fleet::revert(change, id, &classes),
        Undoing::Robot { old, new } => robot::revert(change, &old, &new),
        Undoing::Scale { old, new } => scale::revert(change, old, &new),
        Undoing::Drawing { class, added } => drawings::revert(change, id, class, added),
        Undoing::Renaming { class, old, new } => {
            let class = classes::by_id(change, class)?.filter(|class| class.name == new);
            classes::rename(change, &class.ok_or_else(|| changed_since(&new))?, &old)
        }
        Undoing::Saving { program, old: None, .. } => definitions::remove(change, program),
        Undoing::Saving { program, old: Some(old), new } => definitions::revert(change, program, &old, &new),
        Undoing::Belt { program, checksum } => belts::revert(change, id, program, checksum),
        Undoing::ClassRemoval { name } => classes::bring_back(change, id, &name),
        Undoing::ViewRemoval { class } => views::bring_back(change, id, class),
        Undoing::ProgramRemoval { name } => definitions::bring_back(change, id, &name),
        Undoing::MarkRemoval { program } => belts::bring_back_mark(change, id, program),
        Undoing::Restore { .. } => Err(changed_since("the library")),
    }
    .map(|()| None)
}

pub(super) fn changed_since(name: &str) -> Error {
    Error::Refused(format!("that cannot be undone, because {name} has been changed again since"))
}
