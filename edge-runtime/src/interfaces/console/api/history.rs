//! The verdicts so far.

use super::prelude::*;
use crate::store::history::{Record, Selection};

pub const MAX_PAGE: u32 = 1000;
const DEFAULT_PAGE: u32 = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Page {
    /// Only records with a picture, and of those either kind.
    reviewed: Option<bool>,
    before: Option<i64>,
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Latest {
    pub limit: Option<u32>,
}

pub fn page_length(limit: Option<u32>) -> Reply<u32> {
    match limit.unwrap_or(DEFAULT_PAGE) {
        limit @ 1..=MAX_PAGE => Ok(limit),
        limit => {
            Err(Failure::new(StatusCode::BAD_REQUEST, format!("limit is {limit}; it must be from 1 to {MAX_PAGE}")))
        }
    }
}

pub async fn list(State(console): Shared, Query(page): Query<Page>) -> Reply<Json<Vec<Record>>> {
    let selection = match page.reviewed {
        None => Selection::All,
        Some(true) => Selection::Reviewed,
        Some(false) => Selection::Unreviewed,
    };
    let limit = page_length(page.limit)?;
    console.ask(move |station| station.records(selection, page.before, limit)).await.map(Json)
}

pub async fn picture(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    console.ask(move |station| station.history(|history| history.picture(id))).await.map(Jpeg)
}

pub async fn frame(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    console.ask(move |station| station.history(|history| history.frame(id))).await.map(Jpeg)
}
