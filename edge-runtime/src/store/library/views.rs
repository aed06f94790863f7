//! Storing and reading views.

use rusqlite::ToSql;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Addition, Class, Library, Logged, Undoing, View, blob, canonical_name, classes, definitions, discard::Rows,
    drawings, references::cache, undo::Acceptance,
};
use crate::{
    base::{Error, Result},
    model::Features,
    vision::picture::Picture,
};

const ROWS: Rows = &[
    ("views", "id = ?1"),
    ("embeddings", "view_id = ?1"),
    ("rescaled", "view_id = ?1"),
    ("paintings", "view_id = ?1"),
];

/// A view as the library lists it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ViewInfo {
    /// This library never gives it to another view.
    pub id: i64,
    /// When it was taught, in milliseconds since 1970 by the board's clock.
    pub time: i64,
}

/// The class that a view is for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Target {
    /// By its canonical name. Made if it is new.
    Named(String),
    Existing(i64),
    /// `accept` says whether the active program is to pass it from now on.
    InProgram {
        id: i64,
        accept: bool,
    },
    /// `accept` adds it to the active program.
    New {
        name: Option<String>,
        accept: bool,
    },
}

/// A view that is to be taught.
pub(crate) struct NewView<'a> {
    pub view: &'a View,
    pub features: &'a Features,
    /// How many times their taught size parts seem, if they seem to have changed.
    pub shift: Option<f32>,
    /// The id of an earlier view of the very same part.
    pub repeats: Option<i64>,
}

impl NewView<'_> {
    pub(super) fn insert(&self, change: &Logged, class_id: i64, pictures: [Vec<u8>; 2], model: &str) -> Result<i64> {
        let others: [(_, &dyn ToSql); _] =
            [("class_id", &class_id), ("shift", &self.shift), ("repeats", &self.repeats)];
        let id = change.run(|connection| self.view.insert(connection, "views", pictures, &others))?;
        cache(change, id, model, self.features)?;
        Ok(id)
    }
}

impl Library {
    /// A class's views, oldest first.
    pub fn views(&self, class_id: i64) -> Result<Vec<ViewInfo>> {
        let sql = "SELECT id, 1000 * taught_at FROM views WHERE class_id = ? ORDER BY id";
        self.database.rows(sql, [class_id], |row| Ok(ViewInfo { id: row.get(0)?, time: row.get(1)? }))
    }

    /// A view's close-up of its part.
    pub fn view_picture(&self, id: i64) -> Result<Picture> {
        Ok(self.view(id)?.ok_or(Error::NoSuchId { noun: "view", id })?.close_up)
    }

    /// Removes a view, unless it is its class's last.
    pub fn remove_view(&mut self, id: i64) -> Result<()> {
        self.edit(|change| {
            let class = owner(change, id)?;
            if class.views == 1 {
                let reason = format!("that is the only view of {:?}; remove the class instead", class.name);
                return Err(Error::Refused(reason));
            }
            remove(change, &class, id, "remove-view")
        })
    }

    /// Takes back the views of one teaching, and their class if it has no others. Returns the class as it was.
    pub(crate) fn undo_views(&mut self, class_id: i64, views: &[i64]) -> Result<Class> {
        self.edit(|change| {
            let class = change.library.class(class_id)?;
            // After a restore, the same ids may be another station's views.
            let sql = "SELECT action = 'restore' FROM changes WHERE action = 'restore'
                       OR (action IN ('teach', 'add-view') AND detail = 'view ' || ?) ORDER BY id DESC";
            if change.value(sql, [views.first()])?.unwrap_or(true) {
                return Err(Error::Refused("the library has been restored since the last teaching".to_owned()));
            }
            let mut removed = 0;
            for id in views {
                removed += change.execute("DELETE FROM views WHERE id = ? AND class_id = ?", [*id, class.id])?;
            }
            let sql = "DELETE FROM classes WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM views WHERE class_id = ?1)";
            change.execute(sql, [class.id])?;
            change.log("undo", &class.name, &format!("views: {removed} of {}", class.views))?;
            Ok(class)
        })
    }

    /// The id of the class that a view is for, unless that is new.
    pub(crate) fn existing_class(&self, target: &Target) -> Result<Option<i64>> {
        match target {
            Target::Named(name) => self.database.value("SELECT id FROM classes WHERE name = ?", [name]),
            Target::Existing(id) | Target::InProgram { id, .. } => Ok(Some(*id)),
            Target::New { .. } => Ok(None),
        }
    }

    /// Returns the class, with its new count of views, and the view's id.
    pub(crate) fn add_view(&mut self, target: &Target, view: &NewView, model: &str) -> Result<(Class, i64)> {
        let pictures = encode(self, view.view)?;
        let (taught, acceptance) = self.append(|change| {
            let (class, acceptance) = find_or_make(change, target)?;
            let id = view.insert(change, class.id, pictures, model)?;
            let action = if class.views == 0 { "teach" } else { "add-view" };
            let undoing = Undoing::Teaching { view: id, acceptance };
            change.log_undoable(action, &class.name, &format!("view {id}"), &undoing)?;
            Ok(((Class { views: class.views + 1, ..class }, id), acceptance))
        })?;
        self.edits += u64::from(acceptance.is_some());
        Ok(taught)
    }

    /// `None` when another process has just removed the view.
    pub(crate) fn view(&self, id: i64) -> Result<Option<View>> {
        let sql = format!(
            "SELECT {}, name FROM views JOIN classes ON classes.id = class_id WHERE views.id = ?",
            View::COLUMNS
        );
        let found = self.database.row(&sql, [id], |row| Ok((View::read(row)?, row.get::<_, String>("name")?)))?;
        let damage = |class: &str, fault: String| {
            self.database.damage(format!("a view of {class:?} is damaged: {fault}; removing the class mends it"))
        };
        found.map(|(view, class)| view.map_err(|fault| damage(&class, fault))).transpose()
    }
}

/// Its close-up and its scene as PNG. That takes long, and is done before the library is locked.
pub(super) fn encode(library: &Library, view: &View) -> Result<[Vec<u8>; 2]> {
    let encode = |picture| blob::from_picture(picture).map_err(|error| library.database.fault(error));
    Ok([encode(&view.close_up)?, encode(&view.scene)?])
}

fn owner(change: &Logged, id: i64) -> Result<Class> {
    let class_id = change.value("SELECT class_id FROM views WHERE id = ?", [id])?;
    let class = class_id.map(|class_id| classes::by_id(change, class_id)).transpose()?.flatten();
    class.ok_or(Error::NoSuchId { noun: "view", id })
}

fn remove(change: &Logged, class: &Class, id: i64, action: &str) -> Result<()> {
    drawings::adopt(change, class.id)?;
    let undoing = Undoing::ViewRemoval { class: class.id };
    change.discard(change.log_undoable(action, &class.name, &format!("view {id}"), &undoing)?, ROWS, id)
}

/// Takes back the teaching of a view, and its class if that has no other.
pub(super) fn unteach(change: &Logged, id: i64, acceptance: Option<Acceptance>) -> Result<Addition> {
    let class = owner(change, id)?;
    let (class_mark,) = change.only("SELECT mark FROM classes WHERE id = ?", [class.id])?;
    if let Some(Acceptance { program, was_accepted }) = acceptance {
        definitions::set_accepted(change, program, &class, was_accepted)?;
    }
    match class.views {
        1 => classes::remove(change, &class, "undo")?,
        _ => remove(change, &class, id, "undo")?,
    }
    Ok(Addition::View { id, class_mark })
}

/// Keeps a view that has been deleted, alone or with its class, from being brought back.
pub(super) fn forget_discarded(change: &Logged, id: i64, class_mark: i64) -> Result<()> {
    let sql = "DELETE FROM discarded WHERE source = 'views' AND line = ?1 AND (
                   EXISTS (SELECT 1 FROM classes WHERE mark = ?2)
                   OR EXISTS (SELECT 1 FROM discarded WHERE source = 'classes' AND field = 'mark' AND value = ?2))";
    change.execute(sql, [id, class_mark])?;
    let sql = "DELETE FROM undoings WHERE kind IN ('class-removal', 'view-removal') AND NOT EXISTS
               (SELECT 1 FROM discarded WHERE discarded.change_id = undoings.change_id AND source = 'views')";
    change.execute(sql, []).map(drop)
}

pub(super) fn bring_back(change: &Logged, removal: i64, class_id: i64) -> Result<()> {
    let class = classes::undeleted(change, class_id, "the view's")?;
    change.put_back(removal, ROWS)?;
    change.log("bring-back-view", &class.name, "")
}

/// Also says if that has changed whether the active program passes a class that it knew.
pub(super) fn find_or_make(change: &Logged, target: &Target) -> Result<(Class, Option<Acceptance>)> {
    match target {
        Target::Named(name) => {
            Ok((classes::by_name(change, name)?.map_or_else(|| classes::insert(change, Some(name)), Ok)?, None))
        }
        &Target::Existing(id) => Ok((change.library.class(id)?, None)),
        &Target::InProgram { id, accept } => {
            let (class, program) = (change.library.class(id)?, active_program(change, accept)?);
            let has_changed = definitions::set_accepted(change, program, &class, accept)?;
            Ok((class, has_changed.then_some(Acceptance { program, was_accepted: !accept })))
        }
        Target::New { name, accept } => {
            let name = name.as_deref().map(canonical_name).transpose()?;
            if let Some(name) = &name
                && classes::by_name(change, name)?.is_some()
            {
                return Err(Error::NameTaken(name.clone()));
            }
            let (class, program) = (classes::insert(change, name.as_deref())?, active_program(change, *accept)?);
            if program != 0 && *accept {
                change.execute("INSERT INTO accepted VALUES (?, ?)", [program, class.id])?;
            }
            Ok((class, None))
        }
    }
}

/// Its id, unless it cannot be made to pass or to reject a class as `accept` asks.
fn active_program(change: &Logged, accept: bool) -> Result<i64> {
    match change.only("SELECT program_id FROM station", [])? {
        (0,) if !accept => {
            let reason = "the program \"all\" passes every class; switch to one that lists its classes first";
            Err(Error::Refused(reason.to_owned()))
        }
        (id,) => Ok(id),
    }
}
