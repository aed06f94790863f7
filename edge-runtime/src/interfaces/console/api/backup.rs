//! The station's set-up as one file, and chosen classes as one.

use axum::{
    Json,
    body::Body,
    extract::{Query, State},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde::Deserialize;
use serde_json::json;

use super::{
    super::{Failure, Shared, transfer},
    Reply, edit, undoable,
};
use crate::store::library::{Library, Setup};

pub async fn backup(State(console): Shared) -> Reply<Response> {
    let station = console.station.clone();
    let file = console.transfers.send(move |file| Ok(station.backup(file)?)).await?;
    Ok(transfer::download("library.backup", "application/vnd.sqlite3", file))
}

#[derive(Deserialize)]
pub struct Wanted {
    #[serde(default)]
    details: bool,
}

/// It never installs the settings: they can name a program to run, which is not for the network to choose.
pub async fn restore(State(console): Shared, Query(wanted): Query<Wanted>, body: Body) -> Reply<impl IntoResponse> {
    let upload = console.transfers.receive(body).await?;
    let restored = console.ask(move |station| {
        let (before, present, file) = (station.status().program, station.setup(), upload.file());
        let replaced = station.read(|library| library.calibration_replaced_by(&file)).unwrap_or_default();
        let (not_brought, change) = station.edit(|library| {
            let not_brought = Setup::in_backup(&file)?.not_brought(&present);
            // A damaged file cannot be mended in place, and damage is what a backup is for.
            if Library::open(library.folder()).and_then(|library| library.check()).is_ok() {
                library.restore(&file).map(|()| (not_brought, library.last_undoable()))
            } else {
                Library::recover(library.folder(), &file, None).map(|()| (not_brought, None))
            }
        })?;
        let (classes, program) = station.read(|library| Ok((library.classes()?, library.active_program()?)))?;
        let switched_from = ((before.id, &before.name) != (program.id, &program.name)).then_some(before.name);
        let details = json!({
            "classes": classes, "program": program, "switched_from": switched_from, "not_brought": not_brought,
            "replaced": replaced
        });
        let answer = if wanted.details { details } else { json!(classes) };
        Ok((undoable(change), Json(answer)))
    });
    restored.await
}

/// Each `class` names one. Without any, all are meant.
fn names(query: Vec<(String, String)>) -> Reply<Vec<String>> {
    let name = |(key, name): (String, String)| match &key[..] {
        "class" => Ok(name),
        _ => Err(Failure::new(StatusCode::BAD_REQUEST, format!("there is no parameter {key:?}; expected `class`"))),
    };
    query.into_iter().map(name).collect()
}

pub async fn export(State(console): Shared, Query(query): Query<Vec<(String, String)>>) -> Reply<Response> {
    let (station, names) = (console.station.clone(), names(query)?);
    let file =
        console.transfers.send(move |file| Ok(station.read(|library| library.export(&names, file).map(drop))?)).await?;
    Ok(transfer::download("export.classes", "application/vnd.sqlite3", file))
}

pub async fn import(
    State(console): Shared,
    Query(query): Query<Vec<(String, String)>>,
    body: Body,
) -> Reply<impl IntoResponse> {
    let (names, upload) = (names(query)?, console.transfers.receive(body).await?);
    edit(&console, move |library| library.import(&upload.file(), &names).map(Json)).await
}
