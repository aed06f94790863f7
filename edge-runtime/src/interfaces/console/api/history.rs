//! The verdicts so far, and their review.

use std::io;

use axum::{
    Json,
    body::Body,
    extract::{Path, Query, State},
    http::StatusCode,
    response::IntoResponse,
};
use futures_util::{StreamExt, stream};
use serde::Deserialize;

use super::{
    super::{Console, Failure, Shared, transfer},
    Reply, jpeg,
    live::Shows,
};
use crate::{
    interfaces::output::timestamp,
    recognise::Enrolment,
    store::history::{Record, Selection},
};

pub const MAX_PAGE: u32 = 1000;
const DEFAULT_PAGE: u32 = 100;
/// The mark at its start makes Excel read UTF-8.
const CSV_HEAD: &str =
    "\u{feff}id,time,program,verdict,passed,reason,nearest,nearest_id,score,error,review,part_id\r\n";
const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Page {
    /// Only records with a picture, and of those either kind.
    reviewed: Option<bool>,
    before: Option<i64>,
    limit: Option<u32>,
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

/// With the ids that the PLC was told at the time.
async fn as_recorded(console: &Console, before: Option<i64>) -> Reply<Vec<Record>> {
    console.ask(move |station| station.history(|history| history.records(Selection::All, before, MAX_PAGE))).await
}

pub async fn picture(State(console): Shared, Path(id): Path<i64>) -> Reply<impl IntoResponse> {
    console.ask(move |station| station.history(|history| history.picture(id))).await.map(jpeg)
}

pub async fn review(
    State(console): Shared,
    Path(id): Path<i64>,
    Json(shows): Json<Shows>,
) -> Reply<Json<Option<Enrolment>>> {
    console.ask(move |station| station.review(id, shows.into())).await.map(Json)
}

/// A page is read only when the last has been sent, so any length of history takes little memory.
pub async fn csv(State(console): Shared) -> Reply<impl IntoResponse> {
    let first = as_recorded(&console, None).await?;
    let pages = stream::try_unfold((console, first), async |(console, page)| {
        let Some(last) = page.last() else { return Ok(None) };
        let next = as_recorded(&console, Some(last.id)).await;
        io::Result::Ok(Some((
            rows(&page)?,
            (console, next.map_err(|_| io::Error::other("the history is unreadable"))?),
        )))
    });
    let body = Body::from_stream(stream::iter([Ok(CSV_HEAD.into())]).chain(pages));
    Ok((transfer::attachment("history.csv", "text/csv; charset=utf-8"), body))
}

fn rows(records: &[Record]) -> io::Result<Vec<u8>> {
    let mut rows = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    let text = |text: &Option<String>| text.as_deref().map(inert);
    for record @ Record { id, program, verdict, passed, reason, nearest_id, score, review, part_id, .. } in records {
        let (time, nearest, error) = (timestamp(record.time), text(&record.nearest), text(&record.error));
        rows.serialize((
            id, time, program, verdict, passed, reason, nearest, nearest_id, score, error, review, part_id,
        ))?;
    }
    rows.into_inner().map_err(csv::IntoInnerError::into_error)
}

/// Text that no spreadsheet takes for a formula, even one that starts a new cell at each semicolon.
fn inert(text: &str) -> String {
    let is_formula = |cell: &str| cell.trim_start_matches([' ', '"', '\t', '\r', '\n']).starts_with(FORMULA_SIGNS);
    let guard = |cell: &str| if is_formula(cell) { format!("'{cell}") } else { cell.to_owned() };
    text.split_inclusive([';', '\t', '\r', '\n']).map(guard).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn formulas_become_text_and_other_names_stay() {
        for (name, cell) in
            [("=1+1", "'=1+1"), ("@A1", "'@A1"), ("a; -2", "a;' -2"), ("M8-1.25; zinc", "M8-1.25; zinc")]
        {
            assert_eq!(super::inert(name), cell);
        }
    }
}
