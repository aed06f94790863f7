//! Calibrating the threshold, correcting the views' sizes, the scale and a robot's frame.

use std::collections::BTreeSet;

use super::{media::Svg, prelude::*};
use crate::{
    base::{Error, RobotPoint},
    firmware::Handle,
    recognise::{CalibrateOptions, CalibrationReport, RescaleOptions, Rescaling},
    store::library::{Robot, calibrations, captures, robot, scale},
    vision::chessboard::Chessboard,
};

pub async fn calibrate(
    State(console): Shared,
    Json(options): Json<CalibrateOptions>,
) -> Reply<Json<CalibrationReport>> {
    console.ask(move |station| station.calibrate(options)).await.map(Json)
}

pub async fn undo_calibration(State(console): Shared) -> Reply<StatusCode> {
    console.order(|station| station.edit(calibrations::undo)).await
}

#[derive(Deserialize, JsonSchema)]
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
    let live = console.frames.find(part.frame)?;
    let options = RescaleOptions { dry_run: part.dry_run, keep: part.keep, all: part.all };
    console.ask(move |station| station.rescale(&live, part.track, part.class_id, &options)).await.map(Json)
}

pub async fn undo_rescale(State(console): Shared) -> Reply<StatusCode> {
    console.order(|station| station.edit(captures::undo_rescale)).await
}

pub async fn dismiss_sizes(State(console): Shared) -> Reply<StatusCode> {
    console.switch(Handle::dismiss_sizes).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scale {
    #[serde(deserialize_with = "Option::deserialize")]
    mm_per_pixel: Option<f64>,
}

pub async fn set_scale(State(console): Shared, Json(new): Json<Scale>) -> Reply<impl Answer> {
    edit_quietly(&console, move |library| scale::set_mm_per_pixel(library, new.mm_per_pixel)).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Squares {
    square_mm: f64,
}

pub async fn chessboard(Query(Squares { square_mm }): Query<Squares>) -> Reply<impl Answer> {
    Ok(Svg(Chessboard::svg(square_mm)?))
}

#[derive(Serialize, JsonSchema)]
struct Fit {
    mm_per_pixel: f64,
    corners: usize,
    worst_mm: f64,
}

/// From the latest frame.
pub async fn read_chessboard(State(console): Shared, Json(Squares { square_mm }): Json<Squares>) -> Reply<impl Answer> {
    let live = console.station.live().ok_or_else(|| Error::Refused("the camera gives no picture".to_owned()))?;
    let Chessboard { scale, corners, worst_mm } =
        console.ask(move |_| Chessboard::find(&live.frame.to_picture(), square_mm)).await?;
    let answer = Json(Fit { mm_per_pixel: scale.mm_per_pixel, corners, worst_mm });
    edit(&console, move |library| scale::set(library, Some(scale)).map(|()| answer)).await
}

pub async fn robot(State(console): Shared) -> Reply<Json<Robot>> {
    read(&console, robot::read).await
}

pub async fn set_robot_points(State(console): Shared, Json(points): Json<Vec<RobotPoint>>) -> Reply<impl Answer> {
    edit(&console, move |library| robot::set_points(library, &points).and_then(|()| robot::read(library)).map(Json))
        .await
}
