//! Storing and reading views.

use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;

use super::{Class, Library, View, blob, canonical_name, classes, references::cache};
use crate::{
    base::{Error, Result},
    model::Features,
    store::database::Abort,
    vision::picture::Picture,
};

/// A view as the library lists it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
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
    /// `accept` adds it to the active program.
    New {
        name: Option<String>,
        accept: bool,
    },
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
                return Err(Error::Refused(reason).into());
            }
            change.execute("DELETE FROM views WHERE id = ?", [id])?;
            Ok(change.log("remove-view", &class.name, &format!("view {id}"))?)
        })
    }

    /// Takes back the views of one teaching, and their class if it has no others. Returns the class as it was.
    pub(crate) fn undo_views(&mut self, class_id: i64, views: &[i64]) -> Result<Class> {
        self.edit(|change| {
            let class = classes::by_id(change, class_id)?.ok_or(Error::NoSuchId { noun: "class", id: class_id })?;
            // After a restore, the same ids may be another station's views.
            let sql = "SELECT action = 'restore' FROM changes WHERE action = 'restore'
                       OR (action IN ('teach', 'add-view') AND detail = 'view ' || ?) ORDER BY id DESC";
            if change.query_row(sql, [views.first()], |row| row.get(0)).optional()?.unwrap_or(true) {
                return Err(Error::Refused("the library has been restored since the last teaching".to_owned()).into());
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
            Target::Named(name) => self.database.row("SELECT id FROM classes WHERE name = ?", [name], |row| row.get(0)),
            Target::Existing(id) => Ok(Some(*id)),
            Target::New { .. } => Ok(None),
        }
    }

    /// Returns the class, with its new count of views, and the view's id.
    pub(crate) fn add_view(
        &mut self,
        target: &Target,
        view: &View,
        shift: Option<f32>,
        model: &str,
        features: &Features,
    ) -> Result<(Class, i64)> {
        let encode = |picture| blob::from_picture(picture).map_err(|error| self.database.fault(error));
        let pictures = [encode(&view.close_up)?, encode(&view.scene)?];
        self.append(|change| {
            let class = find_or_make(change, target)?;
            let id = view.insert(change, "views", pictures, &[("class_id", &class.id), ("shift", &shift)])?;
            cache(change, id, model, features)?;
            change.log(if class.views == 0 { "teach" } else { "add-view" }, &class.name, &format!("view {id}"))?;
            Ok((Class { views: class.views + 1, ..class }, id))
        })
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

fn owner(connection: &Connection, id: i64) -> Result<Class, Abort> {
    let class_id =
        connection.query_row("SELECT class_id FROM views WHERE id = ?", [id], |row| row.get(0)).optional()?;
    let class = class_id.map(|class_id| classes::by_id(connection, class_id)).transpose()?.flatten();
    Ok(class.ok_or(Error::NoSuchId { noun: "view", id })?)
}

fn find_or_make(connection: &Connection, target: &Target) -> Result<Class, Abort> {
    match target {
        Target::Named(name) => {
            Ok(classes::by_name(connection, name)?.map_or_else(|| classes::insert(connection, Some(name)), Ok)?)
        }
        &Target::Existing(id) => Ok(classes::by_id(connection, id)?.ok_or(Error::NoSuchId { noun: "class", id })?),
        Target::New { name, accept } => {
            let name = name.as_deref().map(canonical_name).transpose()?;
            if let Some(name) = &name
                && classes::by_name(connection, name)?.is_some()
            {
                return Err(Error::NameTaken(name.clone()).into());
            }
            let class = classes::insert(connection, name.as_deref())?;
            let program: i64 = connection.query_row("SELECT program_id FROM station", [], |row| row.get(0))?;
            match (program, accept) {
                (0, false) => {
                    let reason = "the program \"all\" passes every class; switch to one that lists its classes first";
                    return Err(Error::Refused(reason.to_owned()).into());
                }
                (1.., true) => drop(connection.execute("INSERT INTO accepted VALUES (?, ?)", [program, class.id])?),
                _ => {}
            }
            Ok(class)
        }
    }
}
