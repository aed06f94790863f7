//! The classes and their views.

use axum::{
    Json,
    extract::{Path, State},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::description::Answer;
use super::{
    super::{Shared, frames, in_turn},
    Reply, edit, edit_quietly,
    media::Jpeg,
};
use crate::{
    firmware::LookAlike,
    store::library::{Change, Class, CloseLook, Library, Settling, ViewInfo},
};

const VIEW_QUALITY: u8 = 90;

pub async fn list(State(console): Shared) -> Reply<Json<Vec<Class>>> {
    console.ask(|station| station.read(Library::classes)).await.map(Json)
}

pub async fn unsettled(State(console): Shared) -> Reply<Json<Vec<Class>>> {
    console.ask(|station| station.read(Library::unsettled_classes)).await.map(Json)
}

pub async fn deleted(State(console): Shared) -> Reply<Json<Vec<Change>>> {
    console.ask(|station| station.read(Library::deleted_classes)).await.map(Json)
}

#[derive(Serialize, JsonSchema)]
pub struct Detail {
    #[serde(flatten)]
    class: Class,
    look_alike: Option<LookAlike>,
    close_look: CloseLook,
    threshold: Option<f64>,
    settling: Settling,
}

pub async fn show(State(console): Shared, Path(id): Path<i64>) -> Reply<Json<Detail>> {
    let detail = console.ask(move |station| {
        let (class, close_look, threshold) =
            station.read(|library| Ok((library.class(id)?, library.close_look(id)?, library.class_threshold(id)?)))?;
        let settling = station.read(|library| library.settling(id))?;
        Ok(Detail { class, look_alike: station.look_alike(id), close_look, threshold, settling })
    });
    detail.await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Renaming {
    name: String,
}

pub async fn rename(State(console): Shared, Path(id): Path<i64>, Json(new): Json<Renaming>) -> Reply<impl Answer> {
    let rename = move |library: &mut Library| {
        library.rename(&library.class(id)?.name, &new.name)?;
        library.class(id).map(Json)
    };
    edit(&console, rename).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Threshold {
    #[serde(deserialize_with = "Option::deserialize")]
    threshold: Option<f64>,
}

pub async fn set_threshold(
    State(console): Shared,
    Path(id): Path<i64>,
    Json(new): Json<Threshold>,
) -> Reply<impl Answer> {
    edit_quietly(&console, move |library| library.set_class_threshold(id, new.threshold)).await
}

pub async fn remove(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    edit_quietly(&console, move |library| library.remove(&library.class(id)?.name)).await
}

pub async fn views(State(console): Shared, Path(id): Path<i64>) -> Reply<Json<Vec<ViewInfo>>> {
    console.ask(move |station| station.read(|library| library.views(library.class(id)?.id))).await.map(Json)
}

pub async fn view_picture(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    let station = console.station.clone();
    let encode = move || frames::jpeg(&station.read(|library| library.view_picture(id))?, VIEW_QUALITY);
    in_turn(&console.disk_jobs, encode).await.map(Jpeg)
}

pub async fn remove_view(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    edit_quietly(&console, move |library| library.remove_view(id)).await
}
