//! Taking changes back. A change stores its [`Undoing`] in its own transaction, and undoing it is a change too.

use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::{
    CloseLook, Library, Logged, bad_parts, belts, classes, close_looks, definitions, definitions::Definition, drawings,
    fleet, robot, runs, scale, settling, staged::Replaced, views,
};
use crate::{
    base::{Error, Result},
    store::database::Abort,
};

/// So many of the latest teachings can be undone, and so many of each other kind of change.
const KEPT_TEACHINGS: i64 = 1000;
const KEPT_OTHERS: i64 = 100;

/// What it takes to undo a change. The rows that the change removed are [discarded](Logged::discard) beside it.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(super) enum Undoing {
    Teaching {
        view: i64,
        acceptance: Option<Acceptance>,
    },
    Run {
        views: Vec<i64>,
        #[serde(default)]
        samples: Vec<i64>,
    },
    /// With the first sample that the class took from the line.
    Settling {
        class: i64,
        first: i64,
    },
    Threshold {
        class: i64,
        old: Option<f64>,
        new: Option<f64>,
    },
    Renaming {
        class: i64,
        old: String,
        new: String,
    },
    Saving {
        program: i64,
        old: Option<Box<Definition>>,
        new: Box<Definition>,
    },
    Marking {
        mark: i64,
    },
    /// `checksum` is that of the belt which the change left, if it left one.
    Belt {
        program: i64,
        checksum: Option<Vec<u8>>,
    },
    CloseLook {
        class: i64,
        old: CloseLook,
        new: CloseLook,
    },
    Robot {
        old: robot::Stored,
        new: robot::Stored,
    },
    Scale {
        old: scale::Stored,
        new: scale::Stored,
    },
    Drawing {
        class: i64,
        added: Option<i64>,
    },
    BadPart {
        part: i64,
    },
    BadPartRemoval {
        class: i64,
    },
    ClassRemoval {
        name: String,
    },
    ViewRemoval {
        class: i64,
    },
    ProgramRemoval {
        name: String,
    },
    MarkRemoval {
        program: i64,
    },
    Import {
        classes: Vec<fleet::Arrival>,
    },
    Restore {
        #[serde(default)]
        settings: Option<Replaced>,
    },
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
    pub fn log_undoable(&self, action: &str, subject: &str, detail: &str, undoing: &Undoing) -> rusqlite::Result<i64> {
        self.log(action, subject, detail)?;
        let id = self.last_insert_rowid();
        let step =
            serde_json::to_string(undoing).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
        self.prepare_cached("INSERT INTO undoings VALUES (?1, ?2 ->> 'kind', ?2)")?.execute(params![id, step])?;
        let sql = "DELETE FROM undoings WHERE change_id IN (SELECT change_id FROM undoings WHERE kind = ? ->> 'kind'
                                                            ORDER BY change_id DESC LIMIT -1 OFFSET ?)";
        let kept = if matches!(undoing, Undoing::Teaching { .. }) { KEPT_TEACHINGS } else { KEPT_OTHERS };
        self.prepare_cached(sql)?.execute(params![step, kept])?;
        self.undoable.set(Some(id));
        Ok(id)
    }

    fn undoing(&self, change: i64) -> Result<Option<Undoing>, Abort> {
        let sql = "SELECT step FROM undoings WHERE change_id = ?";
        let step: Option<String> = self.query_row(sql, [change], |row| row.get(0)).optional()?;
        let unreadable = |error| Error::Refused(format!("change {change} cannot be undone: {error}"));
        Ok(step.map(|step| serde_json::from_str(&step).map_err(unreadable)).transpose()?)
    }
}

impl Library {
    /// The id of the latest change that was made through this value and can be [undone](Self::undo).
    pub fn last_undoable(&self) -> Option<i64> {
        self.undoable.get()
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
            return self.undo_restore(id, settings).map(|()| None);
        }
        self.edit(|change| {
            let last: i64 = change.query_row("SELECT max(id) FROM changes", [], |row| row.get(0))?;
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
            if self.database.row(sql, [id, class_mark], |_| Ok(()))?.is_none() {
                return self.edit(|change| Ok(views::forget_discarded(change, id, class_mark)?));
            }
        }
        let sql = "SELECT change_id FROM undoings WHERE kind = ? AND step ->> ? = ?";
        match self.database.row(sql, params![kind, key, id], |row| row.get(0))? {
            Some(change) if self.change(change)?.can_undo => self.undo(change),
            _ if !matches!(addition, Addition::View { .. }) => Ok(()),
            _ => self.edit(|change| views::unteach(change, id, None).map(drop)),
        }
    }
}

fn apply(change: &Logged, id: i64, undoing: Undoing) -> Result<Option<Addition>, Abort> {
    match undoing {
        Undoing::Teaching { view, acceptance } => return views::unteach(change, view, acceptance).map(Some),
        Undoing::Marking { mark } => return belts::remove_mark(change, mark).map(|()| Some(Addition::Mark(mark))),
        Undoing::BadPart { part } => return bad_parts::remove(change, part).map(|()| Some(Addition::BadPart(part))),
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
        Undoing::Restore { .. } => Err(changed_since("the library").into()),
    }
    .map(|()| None)
}

pub(super) fn changed_since(name: &str) -> Error {
    Error::Refused(format!("that cannot be undone, because {name} has been changed again since"))
}
