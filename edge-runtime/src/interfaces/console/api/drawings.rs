//! Gauges, painted areas and pick points.

use serde::Deserializer;

use super::{Undoable, prelude::*};
use crate::{
    base::{Error, Result},
    recognise::{
        Station, drawing,
        drawing::{Canvas, GaugeSurvey, Placed},
    },
    store::library::{Dab, Shape},
};

/// Without a view and a shape, only the limits change. If just one is given, the other stays as it was set.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewGauge {
    name: String,
    view: Option<i64>,
    shape: Option<Shape>,
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    min: Option<Option<f64>>,
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    max: Option<Option<f64>>,
}

/// Tells a null from a field that is left out.
fn given<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Option<f64>>, D::Error> {
    Option::deserialize(field).map(Some)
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
    console.ask(move |station| station.amend(noting)).await
}

pub async fn gauges(State(console): Shared, Path(id): Path<i64>) -> Reply<Json<Vec<GaugeSurvey>>> {
    console.ask(move |station| station.survey(|station| drawing::gauges(station, id))).await.map(Json)
}

pub async fn set_gauge(State(console): Shared, Path(id): Path<i64>, Json(new): Json<NewGauge>) -> Reply<impl Answer> {
    let set = move |station: &mut Station| {
        match (new.view, new.shape) {
            (Some(view), Some(shape)) => drawing::set_gauge(
                station,
                id,
                &new.name,
                Canvas::View(view),
                shape,
                [new.min.flatten(), new.max.flatten()],
            )?,
            (None, None) => drawing::set_gauge_limits(station, id, &new.name, [new.min, new.max])?,
            _ => return Err(Error::Refused("give both a view and a shape, or neither".to_owned())),
        }
        drawing::gauges(station, id).map(Json)
    };
    draw(&console, set).await
}

pub async fn remove_gauge(State(console): Shared, Path((id, number)): Path<(i64, u32)>) -> Reply<impl Answer> {
    let remove = move |station: &mut Station| {
        let gauge = drawing::gauges(station, id)?.into_iter().find(|gauge| gauge.number == number);
        drawing::remove_gauge(station, id, &gauge.ok_or(Error::NoSuchId { noun: "gauge", id: number.into() })?.name)
    };
    draw(&console, move |station| remove(station).map(|()| StatusCode::NO_CONTENT)).await
}

pub async fn set_pick_point(
    State(console): Shared,
    Path(id): Path<i64>,
    Json(new): Json<PickPoint>,
) -> Reply<impl Answer> {
    draw(&console, move |station| {
        drawing::set_pick_point(station, id, Canvas::View(new.view), new.at).map(|()| StatusCode::NO_CONTENT)
    })
    .await
}

pub async fn placed(State(console): Shared, Path(id): Path<i64>) -> Reply<Json<Vec<Placed>>> {
    console.ask(move |station| station.survey(|station| drawing::placed(station, id))).await.map(Json)
}

pub async fn dabs(State(console): Shared, Path(id): Path<i64>) -> Reply<Json<Vec<Dab>>> {
    console.ask(move |station| station.survey(|station| drawing::dabs(station, id))).await.map(Json)
}

pub async fn paint(State(console): Shared, Path(id): Path<i64>, Json(dabs): Json<Vec<Dab>>) -> Reply<impl Answer> {
    draw(&console, move |station| drawing::paint(station, id, &dabs).map(|()| StatusCode::NO_CONTENT)).await
}
