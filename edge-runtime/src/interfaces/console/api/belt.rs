//! Learning the empty belt, and the marks on it that are no parts.

use super::prelude::*;
use crate::{
    firmware::Handle,
    store::library::{MarkInfo, belts},
};

pub async fn start_learning(State(console): Shared) -> Reply<StatusCode> {
    console.order(Handle::start_learning_belt).await
}

pub async fn finish_learning(State(console): Shared) -> Reply<impl Answer> {
    let finished = console.ask(|station| {
        let belt = station.finish_learning_belt()?;
        let latest = station.read(|library| library.changes(1)).unwrap_or_default().pop();
        Ok((undoable(latest.filter(|change| change.action == "learn-belt").map(|change| change.id)), Json(belt)))
    });
    finished.await
}

pub async fn cancel_learning(State(console): Shared) -> Reply<StatusCode> {
    console.order(Handle::cancel_learning_belt).await
}

pub async fn forget(State(console): Shared, Path(program): Path<i64>) -> Reply<impl Answer> {
    edit_quietly(&console, move |library| belts::forget(library, program)).await
}

pub async fn marks(State(console): Shared) -> Reply<Json<Vec<MarkInfo>>> {
    read(&console, belts::marks).await
}

pub async fn mark_picture(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    console.ask(move |station| station.read(|library| belts::mark_picture(library, id))).await.map(Jpeg)
}

pub async fn remove_mark(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    edit_quietly(&console, move |library| belts::remove_mark(library, id)).await
}
