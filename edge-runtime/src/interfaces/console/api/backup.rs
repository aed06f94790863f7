//! The station's set-up as one file, and chosen classes as one.

use axum::body::Body;

use super::{super::transfer, media::Sqlite, prelude::*};
use crate::store::library::{Class, Library, Program, Setup, backup, fleet, programs};

pub async fn backup(State(console): Shared) -> Reply<impl Answer> {
    let station = console.station.clone();
    let file = console.transfers.send(move |file| Ok(station.backup(file)?)).await?;
    Ok(Sqlite(transfer::download("library.backup", file)))
}

#[derive(Deserialize, JsonSchema)]
pub struct Wanted {
    /// Whether to say more than the classes.
    #[serde(default)]
    details: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Restored {
    Classes(Vec<Class>),
    Details {
        classes: Vec<Class>,
        program: Box<Program>,
        /// The program that ran before, if it was another.
        switched_from: Option<String>,
        not_brought: Vec<String>,
        /// The station's own calibration that is gone.
        replaced: Vec<&'static str>,
    },
}

/// It never installs the settings: they can name a program to run, which is not for the network to choose.
pub async fn restore(State(console): Shared, Query(wanted): Query<Wanted>, body: Body) -> Reply<impl Answer> {
    let upload = console.transfers.receive(body).await?;
    let restored = console.ask(move |station| {
        let (before, present, file) = (station.status().program, station.setup(), upload.file());
        let replaced = station.read(|library| backup::calibration_replaced_by(library, &file)).unwrap_or_default();
        let (not_brought, change) = station.edit(|library| {
            let not_brought = Setup::in_backup(&file)?.not_brought(&present);
            // A damaged file cannot be mended in place, and damage is what a backup is for.
            if Library::open(library.folder()).and_then(|library| library.check()).is_ok() {
                backup::restore(library, &file).map(|()| (not_brought, library.last_undoable()))
            } else {
                backup::recover(library.folder(), &file, None).map(|()| (not_brought, None))
            }
        })?;
        let (classes, program) = station.read(|library| Ok((library.classes()?, programs::active(library)?)))?;
        let switched_from = ((before.id, &before.name) != (program.id, &program.name)).then_some(before.name);
        let answer = match wanted.details {
            true => Restored::Details { classes, program: Box::new(program), switched_from, not_brought, replaced },
            false => Restored::Classes(classes),
        };
        Ok((undoable(change), Json(answer)))
    });
    restored.await
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(!transparent, with = "ChosenClasses")]
pub struct Chosen(Vec<(String, String)>);

#[derive(JsonSchema)]
#[expect(dead_code, reason = "a query with a repeated key can be read only as pairs")]
struct ChosenClasses {
    /// A class to carry, by name. Without any, all are.
    #[serde(default)]
    class: Vec<String>,
}

fn names(Chosen(query): Chosen) -> Reply<Vec<String>> {
    let name = |(key, name): (String, String)| match &key[..] {
        "class" => Ok(name),
        _ => Err(Failure::new(StatusCode::BAD_REQUEST, format!("there is no parameter {key:?}; expected `class`"))),
    };
    query.into_iter().map(name).collect()
}

pub async fn export(State(console): Shared, Query(query): Query<Chosen>) -> Reply<impl Answer> {
    let (station, names) = (console.station.clone(), names(query)?);
    let file = console
        .transfers
        .send(move |file| Ok(station.read(|library| fleet::export(library, &names, file).map(drop))?))
        .await?;
    Ok(Sqlite(transfer::download("export.classes", file)))
}

pub async fn import(State(console): Shared, Query(query): Query<Chosen>, body: Body) -> Reply<impl Answer> {
    let (names, upload) = (names(query)?, console.transfers.receive(body).await?);
    edit(&console, move |library| fleet::import(library, &upload.file(), &names).map(Json)).await
}
