//! Answering for the pictures that wait, and taking answers back.

use super::{
    history::{Latest, page_length},
    live::{Shows, with_heat_map},
    prelude::*,
};
use crate::{
    firmware::{Backlog, Forecast},
    recognise::Enrolment,
    store::history::Record,
};

pub async fn backlog(State(console): Shared) -> Reply<Json<Backlog>> {
    console.ask(|station| station.backlog()).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Candidate {
    class_id: Option<i64>,
}

pub async fn forecast(
    State(console): Shared,
    Path(id): Path<i64>,
    Query(class): Query<Candidate>,
) -> Reply<Json<Forecast>> {
    with_heat_map(&console, console.ask(move |station| station.forecast_review(id, class.class_id)).await?).await
}

pub async fn answers(State(console): Shared, Query(latest): Query<Latest>) -> Reply<Json<Vec<Vec<Record>>>> {
    let limit = page_length(latest.limit)?;
    console.ask(move |station| station.answers(limit)).await.map(Json)
}

pub async fn answer_one(State(console): Shared, Path(id): Path<i64>, Json(shows): Json<Shows>) -> Reply<impl Answer> {
    let taught = console.ask(move |station| station.review(id, shows.into())).await?;
    Ok((undoable(taught.as_ref().map(|taught| taught.change)), Json(taught)))
}

#[derive(Deserialize, JsonSchema)]
pub struct Answering {
    records: Vec<i64>,
    #[serde(flatten)]
    shows: Shows,
}

pub async fn answer(State(console): Shared, Json(answer): Json<Answering>) -> Reply<Json<Vec<Enrolment>>> {
    console.ask(move |station| station.review_all(&answer.records, answer.shows.into())).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Answered {
    records: Vec<i64>,
}

pub async fn undo(State(console): Shared, Json(answered): Json<Answered>) -> Reply<StatusCode> {
    console.order(move |station| station.undo_reviews(&answered.records)).await
}
