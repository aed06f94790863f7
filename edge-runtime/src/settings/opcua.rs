use std::{net::SocketAddr, path::PathBuf};

use serde::Deserialize;

use super::modbus::{Queueing, address_and_port};

/// The `[opcua]` table.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct OpcUaSettings {
    /// The server's address and port.
    #[serde(default = "usual_address", deserialize_with = "address_and_port")]
    pub listen: SocketAddr,
    /// Whom a client logs in as.
    pub username: String,
    /// It holds the password on one line.
    pub password_file: PathBuf,
    /// For a client that only watches: nothing can be written, and the latest result is shown until the next.
    #[serde(default)]
    pub read_only: bool,
    queue: Option<usize>,
    stale_ms: Option<u32>,
}

fn usual_address() -> SocketAddr {
    ([0; 4], 4840).into()
}

impl OpcUaSettings {
    pub(crate) fn queueing(&self) -> Queueing {
        let usual = Queueing::default();
        let (queue, stale_ms) = (self.queue.unwrap_or(usual.queue), self.stale_ms.unwrap_or(usual.stale_ms));
        Queueing { table: "opcua", queue, stale_ms, keeps_latest_only: self.read_only, ..usual }
    }

    pub(super) fn check(&self) -> Result<(), String> {
        if self.username.trim().is_empty() {
            return Err("opcua.username is empty".to_owned());
        }
        self.queueing().check()
    }
}
