//! Learning the empty belt, and the marks on it that are no parts.

use axum::{
    Json,
    extract::{Path, State},
    http::StatusCode,
};

use super::description::Answer;
use super::{super::Shared, Reply, edit_quietly, media::Jpeg, undoable};
use crate::{
    firmware::Handle,
    store::library::{Library, MarkInfo},
};

pub async fn start_learning(State(console): Shared) -> Reply<StatusCode> {
    console.ask(Handle::start_learning_belt).await.map(|()| StatusCode::NO_CONTENT)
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
    console.ask(Handle::cancel_learning_belt).await.map(|()| StatusCode::NO_CONTENT)
}

pub async fn forget(State(console): Shared, Path(program): Path<i64>) -> Reply<impl Answer> {
    edit_quietly(&console, move |library| library.forget_belt(program)).await
}

pub async fn marks(State(console): Shared) -> Reply<Json<Vec<MarkInfo>>> {
    console.ask(|station| station.read(Library::marks)).await.map(Json)
}

pub async fn mark_picture(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    console.ask(move |station| station.read(|library| library.mark_picture(id))).await.map(Jpeg)
}

pub async fn remove_mark(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    edit_quietly(&console, move |library| library.remove_mark(id)).await
}
