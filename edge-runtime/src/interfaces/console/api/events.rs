//! The event stream.

use std::sync::Arc;

use axum::{
    extract::State,
    response::{IntoResponse, Sse, sse, sse::KeepAlive},
};
use futures_util::{Stream, StreamExt, stream};
use serde_json::json;
use tokio::sync::broadcast::{Receiver, error::RecvError};

use super::super::Shared;
use crate::firmware::Event;

pub async fn follow(State(console): Shared) -> impl IntoResponse {
    let events = messages(console.events.subscribe()).map(|json| json.map(|json| sse::Event::default().data(json)));
    // Some clients report the stream as open only once it has said something.
    let greeting = stream::iter([Ok(sse::Event::default().comment("listening"))]);
    Sse::new(greeting.chain(events).take_until(console.access.revocation())).keep_alive(KeepAlive::default())
}

fn messages(events: Receiver<Arc<Event>>) -> impl Stream<Item = serde_json::Result<String>> {
    stream::unfold(events, async |mut events| {
        let message = match events.recv().await {
            Ok(event) => serde_json::to_string(&*event),
            Err(RecvError::Lagged(missed)) => Ok(json!({ "event": "gap", "missed": missed }).to_string()),
            Err(RecvError::Closed) => return None,
        };
        Some((message, events))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::firmware::Teaching;

    #[tokio::test]
    async fn a_viewer_that_fell_behind_is_told_how_far_and_gets_the_rest() {
        let (station, viewer) = tokio::sync::broadcast::channel(2);
        for event in
            [Event::Library, Event::Library, Event::Library, Event::Library, Event::Teaching(Teaching::Waiting)]
        {
            station.send(Arc::new(event)).unwrap();
        }
        drop(station);
        assert_eq!(
            messages(viewer).map(Result::unwrap).collect::<Vec<_>>().await,
            [r#"{"event":"gap","missed":3}"#, r#"{"event":"library"}"#, r#"{"event":"teaching","outcome":"waiting"}"#]
        );
    }
}
