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

use std::sync::Arc;

use axum::{Router, http::StatusCode};
pub use demo::DemoBelt;
pub use live::Button;

use super::{Console, Failure};
use crate::store::library::Library;

pub const SESSION: &str = "/api/v1/session";
/// Their bodies are files.
pub const UPLOADS: [&str; 2] = ["/api/v1/restore", "/api/v1/import"];
const HEAT_MAP_QUALITY: u8 = 90;

type Reply<T> = Result<T, Failure>;
/// The header that names a change which can be undone.
type Undoable = Option<[(&'static str, i64); 1]>;

pub fn router() -> Router<Arc<Console>> {
    routes::all().into_iter().fold(Router::new(), |router, route| router.route(route.path, route.handler))
}

fn undoable(change: Option<i64>) -> Undoable {
    change.map(|id| [("twinsight-change", id)])
}

/// Changes the library, and names the change beside the answer.
async fn edit<T: Send + 'static>(
    console: &Console,
    edit: impl FnOnce(&mut Library) -> crate::base::Result<T> + Send + 'static,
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
    change: impl FnOnce(&mut Library) -> crate::base::Result<()> + Send + 'static,
) -> Reply<(Undoable, StatusCode)> {
    edit(console, |library| change(library).map(|()| StatusCode::NO_CONTENT)).await
}
