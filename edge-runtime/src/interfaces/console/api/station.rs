//! The station as a whole.

use std::time::Instant;

use axum::{
    Extension, Json,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    super::{Shared, access, server::Ends},
    Reply,
    history::page_length,
};
use crate::{
    base::now,
    firmware::{Replay, Status},
    store::library::Change,
};

pub async fn about(State(console): Shared, local: Option<Extension<access::Local>>) -> Json<Value> {
    Json(json!({
        "version": env!("CARGO_PKG_VERSION"),
        "host": access::host_name(),
        "has_button": console.station.settings().pins.button.is_some(),
        "needs_login": local.is_none(),
        "demo": console.demo.as_deref(),
    }))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Login {
    password: String,
}

pub async fn log_in(
    State(console): Shared,
    Extension(ends): Extension<Ends>,
    Json(login): Json<Login>,
) -> Reply<Response> {
    Ok(set_cookie(access::log_in(&console, ends, login.password).await?))
}

pub async fn log_out(State(console): Shared, Extension(ends): Extension<Ends>, headers: HeaderMap) -> Response {
    set_cookie(console.access.log_out(ends, &headers))
}

fn set_cookie(cookie: String) -> Response {
    (StatusCode::NO_CONTENT, [(header::SET_COOKIE, cookie)]).into_response()
}

#[derive(Serialize)]
pub struct FullStatus {
    #[serde(flatten)]
    status: Status,
    parts_per_minute: f64,
    replay: Option<Replay>,
    /// By the board's clock.
    time: i64,
}

pub async fn status(State(console): Shared) -> Json<FullStatus> {
    let parts_per_minute = console.tally.parts_per_minute(Instant::now());
    Json(FullStatus {
        status: console.station.status(),
        parts_per_minute,
        replay: console.station.replay(),
        time: now(),
    })
}

pub async fn scores(State(console): Shared) -> Json<Vec<f64>> {
    Json(console.tally.scores())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Switch {
    locked: bool,
}

pub async fn set_lock(State(console): Shared, Json(switch): Json<Switch>) -> Reply<StatusCode> {
    console.switch(move |station| station.set_locked(switch.locked)).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Latest {
    limit: Option<u32>,
}

pub async fn changes(State(console): Shared, Query(latest): Query<Latest>) -> Reply<Json<Vec<Change>>> {
    let limit = page_length(latest.limit)?;
    console.ask(move |station| station.read(|library| library.changes(limit))).await.map(Json)
}

pub async fn undo(State(console): Shared, Path(id): Path<i64>) -> Reply<StatusCode> {
    console.ask(move |station| station.undo(id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
