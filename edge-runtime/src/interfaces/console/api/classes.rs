//! The classes and their views.

use super::{picture, prelude::*};
use crate::{
    firmware::LookAlike,
    store::library::{Change, Class, CloseLook, Library, Settling, ViewInfo, close_looks, settling},
};

pub async fn list(State(console): Shared) -> Reply<Json<Vec<Class>>> {
    read(&console, Library::classes).await
}

pub async fn unsettled(State(console): Shared) -> Reply<Json<Vec<Class>>> {
    read(&console, settling::unsettled_classes).await
}

pub async fn deleted(State(console): Shared) -> Reply<Json<Vec<Change>>> {
    read(&console, Library::deleted_classes).await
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
        let (class, close_look) =
            station.read(|library| Ok((library.class(id)?, close_looks::of_class(library, id)?)))?;
        let (threshold, settling) =
            station.read(|library| Ok((close_looks::threshold(library, id)?, settling::of_class(library, id)?)))?;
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
    edit_quietly(&console, move |library| close_looks::set_threshold(library, id, new.threshold)).await
}

pub async fn remove(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    edit_quietly(&console, move |library| library.remove(&library.class(id)?.name)).await
}

pub async fn views(State(console): Shared, Path(id): Path<i64>) -> Reply<Json<Vec<ViewInfo>>> {
    read(&console, move |library| library.views(library.class(id)?.id)).await
}

pub async fn view_picture(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    picture(&console, move |station| station.read(|library| library.view_picture(id))).await
}

pub async fn remove_view(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    edit_quietly(&console, move |library| library.remove_view(id)).await
}
