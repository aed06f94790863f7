//! The programs, with their tuning.

use std::collections::{BTreeMap, BTreeSet};

use axum::{
    Json,
    extract::{Path, State},
    http::StatusCode,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::description::Answer;
use super::{super::Shared, Reply, edit, edit_quietly};
use crate::{
    base::{Error, Result},
    settings::Tuning,
    store::library::{Library, Program},
};

pub async fn list(State(console): Shared) -> Reply<Json<Vec<Program>>> {
    console.ask(|station| station.read(Library::programs)).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewProgram {
    name: String,
    accepts: BTreeSet<i64>,
    #[serde(default)]
    chutes: BTreeMap<i64, u8>,
    #[serde(default)]
    tuning: Tuning,
}

pub async fn create(State(console): Shared, Json(new): Json<NewProgram>) -> Reply<impl Answer> {
    let create = move |library: &mut Library| {
        let id = library.save_program(None, &new.name, &new.accepts, &new.chutes, new.tuning)?;
        find(library, id).map(Json)
    };
    edit(&console, create).await
}

/// What is left out stays as it is.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Changes {
    name: Option<String>,
    accepts: Option<BTreeSet<i64>>,
    chutes: Option<BTreeMap<i64, u8>>,
    /// A null takes a value away.
    #[serde(default)]
    #[schemars(with = "Tuning")]
    tuning: Map<String, Value>,
}

pub async fn change(State(console): Shared, Path(id): Path<i64>, Json(changes): Json<Changes>) -> Reply<impl Answer> {
    let change = move |library: &mut Library| {
        let old = find(library, id)?;
        let tuning = old.tuning.with(changes.tuning).map_err(Error::Refused)?;
        let accepts = changes.accepts.or(old.accepts).unwrap_or_default();
        library.save_program(
            Some(id),
            &changes.name.unwrap_or(old.name),
            &accepts,
            &changes.chutes.unwrap_or(old.chutes),
            tuning,
        )?;
        find(library, id).map(Json)
    };
    edit(&console, change).await
}

pub async fn remove(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    edit_quietly(&console, move |library| library.remove_program(id)).await
}

pub async fn switch(State(console): Shared, Path(id): Path<i64>) -> Reply<StatusCode> {
    let changeover = console.station.request_program(id);
    console.switch(|_| changeover.carry_out()).await
}

fn find(library: &Library, id: i64) -> Result<Program> {
    library.programs()?.into_iter().find(|program| program.id == id).ok_or(Error::NoSuchId { noun: "program", id })
}
