//! The MQTT client. `docs/plc.md` has its topics and payloads.

mod broker;
mod message;
mod outbox;
mod session;

use std::{
    sync::{Arc, mpsc},
    time::Duration,
};

use anyhow::Result;
pub use broker::Broker;
use message::Messages;
use outbox::Outbox;
use tracing::{info, warn};

use crate::{
    firmware::{Event, Handle},
    interfaces::output::count,
};

/// How long an ending station waits for its broker.
const FAREWELL_TIME: Duration = Duration::from_secs(3);

pub struct Client {
    outbox: Arc<Outbox>,
    /// Nothing is sent on it: it closes when the session ends.
    ended: mpsc::Receiver<()>,
}

impl Client {
    /// Starts the client, if the settings have one. Neither an absent broker nor a file that cannot be used is an error.
    pub fn start(station: Handle) -> Result<Option<Self>> {
        let Some(settings) = &station.settings().mqtt else { return Ok(None) };
        let broker = Broker::new(settings, &station.read(|library| Ok(library.folder().to_owned()))?);
        info!("MQTT to {}, under {}", broker.address(), broker.topic);
        let (outbox, messages) = (Arc::new(Outbox::new(settings.buffer)), Messages::new());
        station.listen({
            let outbox = outbox.clone();
            move |event| match event {
                Event::Verdict(inspection) => outbox.push(("verdict", messages.with(inspection))),
                Event::Overruled(pass) => outbox.push(("overruled", messages.with(pass))),
                Event::Fault(_) | Event::Cleared { .. } | Event::Ready { .. } | Event::Library => outbox.mark_status(),
                Event::Teaching(_) | Event::FrameLost { .. } | Event::Review { .. } => {}
            }
        });
        let (ending, ended) = mpsc::channel();
        let session = session::Session { station, broker, messages, outbox: outbox.clone() };
        tokio::spawn(async move {
            session.run().await;
            drop(ending);
        });
        Ok(Some(Self { outbox, ended }))
    }

    /// Delivers what is left and says that the station has stopped, if that can be done soon.
    pub fn finish(self) {
        self.outbox.close();
        self.ended.recv_timeout(FAREWELL_TIME).ok();
        let tally = self.outbox.tally();
        if let missing @ 1.. = tally.lost as usize + tally.waiting {
            warn!("the MQTT broker has not confirmed {}", count(missing, "verdict"));
        }
    }
}
