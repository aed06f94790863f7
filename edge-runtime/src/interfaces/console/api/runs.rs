//! Runs of parts, and the sign-off that they lead to.

use super::{media::Html, prelude::*};
use crate::{
    firmware::{Purpose, RunResult},
    interfaces::{
        report,
        report::{SignOffSheet, Style},
    },
    recognise::SignOff,
};

pub async fn begin(State(console): Shared, Json(purpose): Json<Purpose>) -> Reply<StatusCode> {
    console.order(move |station| station.begin_run(purpose)).await
}

pub async fn cancel(State(console): Shared) -> Reply<StatusCode> {
    let cancelled = console.switch(|station| {
        station.cancel_run();
        Ok(())
    });
    cancelled.await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Finishing {
    #[serde(default)]
    force: bool,
}

pub async fn finish(State(console): Shared, Json(how): Json<Finishing>) -> Reply<impl Answer> {
    let result = console.ask(move |station| station.finish_run(how.force)).await?;
    let change = if let RunResult::Taught(outcome) = &result { Some(outcome.change) } else { None };
    Ok((undoable(change), Json(result)))
}

pub async fn sign_off(State(console): Shared) -> Reply<Json<SignOff>> {
    console.ask(|station| station.survey(SignOff::of)).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wording {
    zone: Option<String>,
}

pub async fn sign_off_page(State(console): Shared, Query(wording): Query<Wording>) -> Reply<Html<String>> {
    let sheet = console.ask(move |station| {
        let zone = report::time_zone(wording.zone.as_deref())?;
        Ok(SignOffSheet(station.survey(SignOff::of)?, zone))
    });
    Ok(Html(sheet.await?.html(Style::Served)))
}
