//! Lots, the counters, the report and the CSV.

use std::io;

use axum::body::Body;
use futures_util::{StreamExt, stream};

use super::{
    super::transfer,
    media::{Csv, Html},
    prelude::*,
};
use crate::{
    base::Result,
    firmware::Handle,
    interfaces::{
        report,
        report::{Report, Style, spreadsheet},
    },
    store::history::{Reading, Record, Scope},
};

const LISTED_LOTS: u32 = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lot {
    /// It must be given, so that a body without it ends no lot.
    #[serde(deserialize_with = "Option::deserialize")]
    lot: Option<String>,
    #[serde(default)]
    reset_counts: bool,
}

pub async fn set_lot(State(console): Shared, Json(new): Json<Lot>) -> Reply<StatusCode> {
    let set = if new.reset_counts { Handle::set_lot_and_reset_counts } else { Handle::set_lot };
    console.switch(move |station| set(station, new.lot.as_deref())).await
}

pub async fn lots(State(console): Shared) -> Reply<Json<Vec<String>>> {
    console.ask(|station| station.history(|history| history.lots(LISTED_LOTS))).await.map(Json)
}

pub async fn reset_counts(State(console): Shared) -> Reply<StatusCode> {
    let reset = console.switch(|station| {
        station.reset_counts();
        Ok(())
    });
    reset.await
}

/// The CSV has always passed over parameters that it does not know.
#[derive(Deserialize, JsonSchema)]
pub struct Span {
    /// Only verdicts from this time on, in milliseconds since 1970.
    from: Option<i64>,
    /// Only those before this time.
    to: Option<i64>,
    lot: Option<String>,
    /// A time zone such as Europe/Berlin, in place of the board's.
    zone: Option<String>,
}

impl Span {
    fn scope(&self) -> Result<Scope> {
        report::scope(self.from, self.to, self.lot.as_deref())
    }

    async fn report(self, console: &Console) -> Reply<Report> {
        let report = console.ask(move |station| {
            // This writes the verdicts that wait. The report has a connection of its own, and holds up no recording.
            station.history(|_| Ok(()))?;
            Report::of(station.folder(), &self.scope()?, report::time_zone(self.zone.as_deref())?)
        });
        report.await
    }
}

pub async fn figures(State(console): Shared, Query(span): Query<Span>) -> Reply<Json<Report>> {
    span.report(&console).await.map(Json)
}

pub async fn page(State(console): Shared, Query(span): Query<Span>) -> Reply<Html<String>> {
    Ok(Html(span.report(&console).await?.html(Style::Served)))
}

/// A page is read only when the last has been sent, so any length of history takes little memory.
pub async fn csv(State(console): Shared, Query(span): Query<Span>) -> Reply<impl Answer> {
    let scope = span.scope()?;
    let reading = console.ask(move |station| station.history(|history| history.begin_reading(&scope))).await?;
    let first = next_page(&console, reading).await?;
    let pages = stream::try_unfold((console, first), async |(console, (page, reading))| {
        if page.is_empty() {
            return Ok(None);
        }
        let next = next_page(&console, reading).await.map_err(|_| io::Error::other("the history is unreadable"))?;
        io::Result::Ok(Some((spreadsheet::rows(&page)?, (console, next))))
    });
    let body = Body::from_stream(stream::iter([Ok(spreadsheet::HEAD.into())]).chain(pages));
    Ok(Csv((transfer::attachment("history.csv"), body)))
}

async fn next_page(console: &Console, mut reading: Reading) -> Reply<(Vec<Record>, Reading)> {
    console.ask(move |station| Ok((station.history(|history| history.next_page(&mut reading))?, reading))).await
}
