//! The payloads, as `docs/plc.md` promises them.

use serde::Serialize;
use serde_json::json;

use super::outbox::Tally;
use crate::firmware::Status;

const PAYLOAD_VERSION: u32 = 1;

/// What every payload begins with.
#[derive(Clone, Copy, Serialize)]
pub struct Messages {
    version: u32,
    /// Milliseconds since 1970. With a verdict's number, which restarts from 1, it tells a repeat.
    started: i64,
}

impl Messages {
    pub fn new() -> Self {
        Self { version: PAYLOAD_VERSION, started: jiff::Timestamp::now().as_millisecond() }
    }

    /// The broker publishes this when the connection breaks.
    pub fn last_will(self) -> Vec<u8> {
        self.with(json!({ "state": "disconnected", "ready": false }))
    }

    pub fn status(self, state: &str, status: &Status, buffer: Tally) -> Vec<u8> {
        self.with(json!({
            "state": state,
            "time": jiff::Timestamp::now().as_millisecond(),
            "ready": status.ready,
            "faults": status.faults,
            "program": { "id": status.program.id, "name": status.program.name },
            "lock": status.lock,
            "passed": status.counters.passed,
            "rejected": status.counters.rejected,
            "overruled": status.counters.overruled,
            "lot": status.lot,
            "counts": status.counts,
            "buffer": buffer,
        }))
    }

    pub fn with(self, body: impl Serialize) -> Vec<u8> {
        #[derive(Serialize)]
        struct Payload<T> {
            #[serde(flatten)]
            head: Messages,
            #[serde(flatten)]
            body: T,
        }
        // Only a map whose keys are not text could fail, and there is none.
        serde_json::to_vec(&Payload { head: self, body }).unwrap_or_default()
    }
}
