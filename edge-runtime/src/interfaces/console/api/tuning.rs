//! Calibrating the threshold, correcting the views' sizes, and the scale.

use std::collections::BTreeSet;

use axum::{Json, extract::State, http::StatusCode, response::IntoResponse};
use serde::Deserialize;

use super::{super::Shared, Reply, edit_quietly};
use crate::{
    firmware::Handle,
    recognise::{CalibrateOptions, CalibrationReport, RescaleOptions, Rescaling},
    store::library::Library,
};

pub async fn calibrate(
    State(console): Shared,
    Json(options): Json<CalibrateOptions>,
) -> Reply<Json<CalibrationReport>> {
    console.ask(move |station| station.calibrate(options)).await.map(Json)
}

pub async fn undo_calibration(State(console): Shared) -> Reply<StatusCode> {
    console.ask(|station| station.edit(Library::undo_calibration)).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownPart {
    frame: u64,
    track: u64,
    class_id: i64,
    #[serde(default)]
    dry_run: bool,
    #[serde(default)]
    keep: BTreeSet<i64>,
    #[serde(default)]
    all: bool,
}

pub async fn rescale(State(console): Shared, Json(part): Json<KnownPart>) -> Reply<Json<Rescaling>> {
    let (live, mut options) = (console.frames.find(part.frame)?, RescaleOptions::default());
    (options.dry_run, options.keep, options.all) = (part.dry_run, part.keep, part.all);
    console.ask(move |station| station.rescale(&live, part.track, part.class_id, &options)).await.map(Json)
}

pub async fn undo_rescale(State(console): Shared) -> Reply<StatusCode> {
    console.ask(|station| station.edit(Library::undo_rescale)).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn dismiss_sizes(State(console): Shared) -> Reply<StatusCode> {
    console.switch(Handle::dismiss_sizes).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scale {
    #[serde(deserialize_with = "Option::deserialize")]
    mm_per_pixel: Option<f64>,
}

pub async fn set_scale(State(console): Shared, Json(new): Json<Scale>) -> Reply<impl IntoResponse> {
    edit_quietly(&console, move |library| library.set_mm_per_pixel(new.mm_per_pixel)).await
}
