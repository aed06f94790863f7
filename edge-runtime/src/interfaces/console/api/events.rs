//! The event stream.

use std::sync::Arc;

use axum::response::{IntoResponse, Response, Sse, sse, sse::KeepAlive};
use futures_util::{Stream, StreamExt, stream};
use schemars::SchemaGenerator;
use serde_json::{Value, json};
use tokio::sync::broadcast::{Receiver, error::RecvError};

use super::{description::describe_content, prelude::*};
use crate::firmware::Event;

/// The client has fallen behind.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "event", rename_all = "kebab-case")]
enum Gap {
    Gap { missed: u64 },
}

pub struct Events(Response);

impl IntoResponse for Events {
    fn into_response(self) -> Response {
        self.0
    }
}

impl Answer for Events {
    fn describe(responses: &mut Value, schemas: &mut SchemaGenerator) {
        let either = [schemas.subschema_for::<Event>(), schemas.subschema_for::<Gap>()];
        describe_content(responses, "text/event-stream", json!({ "schema": { "oneOf": either } }));
    }
}

pub async fn follow(State(console): Shared) -> Events {
    let events = messages(console.events.subscribe()).map(|json| json.map(|json| sse::Event::default().data(json)));
    // Some clients report the stream as open only once it has said something.
    let greeting = stream::iter([Ok(sse::Event::default().comment("listening"))]);
    let stream = Sse::new(greeting.chain(events).take_until(console.access.revocation()));
    Events(stream.keep_alive(KeepAlive::default()).into_response())
}

fn messages(events: Receiver<Arc<Event>>) -> impl Stream<Item = serde_json::Result<String>> {
    stream::unfold(events, async |mut events| {
        let message = match events.recv().await {
            Ok(event) => serde_json::to_string(&*event),
            Err(RecvError::Lagged(missed)) => serde_json::to_string(&Gap::Gap { missed }),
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
