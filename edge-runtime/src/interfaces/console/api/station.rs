//! The station as a whole.

use std::{sync::Arc, time::Instant};

use axum::{
    Extension,
    http::{HeaderMap, header},
};

use super::{
    super::{access, server::Ends},
    DemoBelt,
    history::{Latest, page_length},
    prelude::*,
};
use crate::{
    base::now,
    firmware::{Replay, Status},
    store::library::Change,
};

#[derive(Serialize, JsonSchema)]
pub struct About {
    version: &'static str,
    host: Option<String>,
    has_button: bool,
    needs_login: bool,
    demo: Option<Arc<DemoBelt>>,
}

pub async fn about(State(console): Shared, local: Option<Extension<access::Local>>) -> Json<About> {
    Json(About {
        version: env!("CARGO_PKG_VERSION"),
        host: access::host_name(),
        has_button: console.station.settings().pins.button.is_some(),
        needs_login: local.is_none(),
        demo: console.demo.clone(),
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Login {
    password: String,
}

pub async fn log_in(
    State(console): Shared,
    Extension(ends): Extension<Ends>,
    Json(login): Json<Login>,
) -> Reply<impl Answer> {
    Ok(set_cookie(access::log_in(&console, ends, login.password).await?))
}

pub async fn log_out(State(console): Shared, Extension(ends): Extension<Ends>, headers: HeaderMap) -> impl Answer {
    set_cookie(console.access.log_out(ends, &headers))
}

fn set_cookie(cookie: String) -> impl Answer {
    ([(header::SET_COOKIE, cookie)], StatusCode::NO_CONTENT)
}

#[derive(Serialize, JsonSchema)]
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
    let (status, replay) = (console.station.status(), console.station.replay());
    Json(FullStatus { status, parts_per_minute, replay, time: now() })
}

pub async fn scores(State(console): Shared) -> Json<Vec<f64>> {
    Json(console.tally.scores())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Switch {
    locked: bool,
}

pub async fn set_lock(State(console): Shared, Json(switch): Json<Switch>) -> Reply<StatusCode> {
    console.switch(move |station| station.set_locked(switch.locked)).await
}

pub async fn changes(State(console): Shared, Query(latest): Query<Latest>) -> Reply<Json<Vec<Change>>> {
    let limit = page_length(latest.limit)?;
    read(&console, move |library| library.changes(limit)).await
}

pub async fn undo(State(console): Shared, Path(id): Path<i64>) -> Reply<StatusCode> {
    console.order(move |station| station.undo(id)).await
}
