//! The routes' handlers, and what they share.

mod backup;
mod belt;
mod classes;
mod close_look;
mod demo;
mod description;
mod drawings;
mod events;
mod export;
mod history;
mod live;
mod media;
mod metrics;
mod parts;
mod programs;
mod quality;
mod replay;
mod review;
mod routes;
mod runs;
mod station;
mod tuning;

/// What nearly every handler needs.
mod prelude {
    pub(super) use axum::{
        Json,
        extract::{Path, Query, State},
        http::StatusCode,
    };
    pub(super) use schemars::JsonSchema;
    pub(super) use serde::{Deserialize, Serialize};

    pub(super) use super::{
        super::{Console, Failure, Shared},
        Reply,
        description::Answer,
        edit, edit_quietly,
        media::Jpeg,
        read, undoable,
    };
}

use std::sync::Arc;

use axum::{Json, Router, http::StatusCode};
pub use demo::DemoBelt;
pub use live::Button;
use media::Jpeg;

use super::{Console, Failure, frames, in_turn};
use crate::{base::Result, firmware::Handle, store::library::Library, vision::picture::Picture};

pub const SESSION: &str = "/api/v1/session";
/// Their bodies are files.
pub const UPLOADS: [&str; 2] = ["/api/v1/restore", "/api/v1/import"];
/// Of close-ups and heat maps.
const QUALITY: u8 = 90;

type Reply<T> = Result<T, Failure>;
/// The header that names a change which can be undone.
type Undoable = Option<[(&'static str, i64); 1]>;

pub fn router() -> Router<Arc<Console>> {
    routes::all().into_iter().fold(Router::new(), |router, route| router.route(route.path, route.handler))
}

fn undoable(change: Option<i64>) -> Undoable {
    change.map(|id| [("twinsight-change", id)])
}

async fn read<T: Send + 'static>(
    console: &Console,
    read: impl FnOnce(&Library) -> Result<T> + Send + 'static,
) -> Reply<Json<T>> {
    console.ask(|station| station.read(read)).await.map(Json)
}

/// Fetches a picture, and encodes it.
async fn picture(
    console: &Console,
    fetch: impl FnOnce(&Handle) -> Result<Picture> + Send + 'static,
) -> Reply<Jpeg<Vec<u8>>> {
    let station = console.station.clone();
    in_turn(&console.disk_jobs, move || frames::jpeg(&fetch(&station)?, QUALITY)).await.map(Jpeg)
}

/// Changes the library, and names the change beside the answer.
async fn edit<T: Send + 'static>(
    console: &Console,
    edit: impl FnOnce(&mut Library) -> Result<T> + Send + 'static,
) -> Reply<(Undoable, T)> {
    let noting = |library: &mut Library| {
        let (before, answer) = (library.last_undoable(), edit(library)?);
        Ok((undoable(library.last_undoable().filter(|&id| Some(id) != before)), answer))
    };
    console.ask(move |station| station.edit(noting)).await
}

/// The same for a change that has nothing to say.
async fn edit_quietly(
    console: &Console,
    change: impl FnOnce(&mut Library) -> Result<()> + Send + 'static,
) -> Reply<(Undoable, StatusCode)> {
    edit(console, |library| change(library).map(|()| StatusCode::NO_CONTENT)).await
}
