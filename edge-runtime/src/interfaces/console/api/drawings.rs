//! Gauges, painted areas and pick points.

use axum::{
    Json,
    extract::{Path, State},
    http::StatusCode,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::description::Answer;
use super::{
    super::{Console, Shared},
    Reply, Undoable, undoable,
};
use crate::{
    base::{Error, Result},
    recognise::{Canvas, GaugeSurvey, Placed, Station},
    store::library::{Dab, Shape},
};

/// Without a view and a shape, only the limits change.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewGauge {
    name: String,
    view: Option<i64>,
    shape: Option<Shape>,
    min: Option<f64>,
    max: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PickPoint {
    view: i64,
    #[serde(deserialize_with = "Option::deserialize")]
    at: Option<[f32; 2]>,
}

async fn draw<T: Send + 'static>(
    console: &Console,
    draw: impl FnOnce(&mut Station) -> Result<T> + Send + 'static,
) -> Reply<(Undoable, T)> {
    let noting =
        |station: &mut Station| draw(station).map(|answer| (undoable(station.library().last_undoable()), answer));
    console.ask(move |station| station.draw(noting)).await
}

pub async fn gauges(State(console): Shared, Path(id): Path<i64>) -> Reply<Json<Vec<GaugeSurvey>>> {
    console.ask(move |station| station.survey(|station| station.gauges(id))).await.map(Json)
}

pub async fn set_gauge(State(console): Shared, Path(id): Path<i64>, Json(new): Json<NewGauge>) -> Reply<impl Answer> {
    let set = move |station: &mut Station| {
        match (new.view, new.shape) {
            (Some(view), Some(shape)) => {
                station.set_gauge(id, &new.name, Canvas::View(view), shape, [new.min, new.max])?
            }
            (None, None) => station.set_gauge_limits(id, &new.name, [new.min, new.max])?,
            _ => return Err(Error::Refused("give both a view and a shape, or neither".to_owned())),
        }
        station.gauges(id).map(Json)
    };
    draw(&console, set).await
}

pub async fn remove_gauge(State(console): Shared, Path((id, number)): Path<(i64, u32)>) -> Reply<impl Answer> {
    let remove = move |station: &mut Station| {
        let gauge = station.gauges(id)?.into_iter().find(|gauge| gauge.number == number);
        station.remove_gauge(id, &gauge.ok_or(Error::NoSuchId { noun: "gauge", id: number.into() })?.name)
    };
    draw(&console, move |station| remove(station).map(|()| StatusCode::NO_CONTENT)).await
}

pub async fn set_pick_point(
    State(console): Shared,
    Path(id): Path<i64>,
    Json(new): Json<PickPoint>,
) -> Reply<impl Answer> {
    draw(&console, move |station| {
        station.set_pick_point(id, Canvas::View(new.view), new.at).map(|()| StatusCode::NO_CONTENT)
    })
    .await
}

pub async fn placed(State(console): Shared, Path(id): Path<i64>) -> Reply<Json<Vec<Placed>>> {
    console.ask(move |station| station.survey(|station| station.placed(id))).await.map(Json)
}

pub async fn dabs(State(console): Shared, Path(id): Path<i64>) -> Reply<Json<Vec<Dab>>> {
    console.ask(move |station| station.survey(|station| station.dabs(id))).await.map(Json)
}

pub async fn paint(State(console): Shared, Path(id): Path<i64>, Json(dabs): Json<Vec<Dab>>) -> Reply<impl Answer> {
    draw(&console, move |station| station.paint(id, &dabs).map(|()| StatusCode::NO_CONTENT)).await
}
