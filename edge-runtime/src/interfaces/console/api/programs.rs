//! The programs, with their tuning.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use super::prelude::*;
use crate::{
    base::Error,
    settings::Tuning,
    store::library::{Library, Program, programs},
};

pub async fn list(State(console): Shared) -> Reply<Json<Vec<Program>>> {
    read(&console, programs::all).await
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
        let id = programs::save(library, None, &new.name, &new.accepts, &new.chutes, new.tuning)?;
        programs::with_id(library, id).map(Json)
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
        let old = programs::with_id(library, id)?;
        let tuning = old.tuning.with(changes.tuning).map_err(Error::Refused)?;
        let accepts = changes.accepts.or(old.accepts).unwrap_or_default();
        let (name, chutes) = (changes.name.unwrap_or(old.name), changes.chutes.unwrap_or(old.chutes));
        programs::save(library, Some(id), &name, &accepts, &chutes, tuning)?;
        programs::with_id(library, id).map(Json)
    };
    edit(&console, change).await
}

pub async fn remove(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    edit_quietly(&console, move |library| programs::remove(library, id)).await
}

pub async fn switch(State(console): Shared, Path(id): Path<i64>) -> Reply<StatusCode> {
    let changeover = console.station.request_program(id);
    console.switch(|_| changeover.carry_out()).await
}
