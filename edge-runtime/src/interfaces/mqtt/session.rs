//! Connecting, publishing and connecting again.

use std::{sync::Arc, time::Duration};

use rumqttc::{AsyncClient, ConnectionError, Event, EventLoop, LastWill, MqttOptions, Outgoing, Packet, QoS};
use tokio::{select, sync::Semaphore, task, time, time::Instant};

use super::{
    super::notes::Notes,
    broker::Broker,
    message::Messages,
    outbox::{BATCH, Message, Outbox},
};
use crate::{base::Fault, firmware::Handle};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// The status is sent this often, for its counters, and whenever anything else in it changes.
const STATUS_TIME: Duration = Duration::from_secs(10);
const CONFIRM_TIME: Duration = Duration::from_secs(30);

pub struct Session {
    pub station: Handle,
    pub broker: Broker,
    pub messages: Messages,
    pub outbox: Arc<Outbox>,
}

/// One connection. The outbox alone decides what is sent again, so `rumqttc` keeps nothing from one to the next.
struct Link {
    client: AsyncClient,
    /// A permit for each message that the broker has confirmed.
    confirmed: Semaphore,
}

impl Session {
    /// Returns once the outbox is closed, and either delivered or tried once more.
    pub async fn run(self) {
        let (mut pause, notes, mut last_cause) = (FIRST_PAUSE, Notes::start(), None);
        loop {
            let (is_last_try, began) = (self.outbox.is_closed(), Instant::now());
            let cause = match task::block_in_place(|| self.broker.options()) {
                Ok(options) => match self.connect(options).await {
                    Ok(()) => return,
                    Err(error) => self.broker.explain(&error),
                },
                Err(error) => format!("{error:#}"),
            };
            self.outbox.take_back();
            // A fault is printed as it begins, and a broker that comes back may then refuse for another cause.
            let is_away = self.station.status().faults.iter().any(|raised| raised.fault == Fault::BrokerAway);
            if last_cause.replace(cause.clone()).is_some_and(|last| is_away && last != cause) {
                notes.warn(format!("{}: {cause}", Fault::BrokerAway.name()));
            }
            self.station.set_fault(Fault::BrokerAway, Some(cause));
            if is_last_try {
                return;
            }
            pause = if began.elapsed() > LONGEST_PAUSE { FIRST_PAUSE } else { (2 * pause).min(LONGEST_PAUSE) };
            time::timeout(pause, self.outbox.closed()).await.ok();
        }
    }

    async fn connect(&self, mut options: MqttOptions) -> Result<(), ConnectionError> {
        let topic = format!("{}/status", self.broker.topic);
        options.set_last_will(LastWill::new(topic, self.messages.last_will(), QoS::AtLeastOnce, true));
        let (client, mut network) = AsyncClient::new(options, BATCH);
        network.network_options.set_tcp_nodelay(true);
        // The first event is the broker's consent.
        network.poll().await?;
        self.station.set_fault(Fault::BrokerAway, None);
        let link = Link { client, confirmed: Semaphore::new(0) };
        select! {
            outcome = link.drive(&mut network) => outcome,
            Err(error) = self.publish(&link) => Err(error),
        }
    }

    async fn publish(&self, link: &Link) -> Result<(), ConnectionError> {
        let topic = &self.broker.topic;
        let status = |state| [("status", self.messages.status(state, &self.station.status(), self.outbox.tally()))];
        let mut status_due = Instant::now();
        loop {
            // Read first, so that no verdict can slip in between an empty batch and the end.
            let is_closed = self.outbox.is_closed();
            if self.outbox.take_status_mark() || Instant::now() >= status_due {
                status_due = Instant::now() + STATUS_TIME;
                link.deliver(topic, true, status("online")).await?;
            }
            let batch = self.outbox.next_batch();
            if !batch.is_empty() {
                link.deliver(topic, false, batch).await?;
                self.outbox.confirm();
            } else if is_closed {
                link.deliver(topic, true, status("stopped")).await?;
                return link.client.disconnect().await.map_err(|_| ConnectionError::RequestsDone);
            } else {
                time::timeout_at(status_due, self.outbox.news()).await.ok();
            }
        }
    }
}

impl Link {
    /// Moves the bytes, until the connection breaks or is closed in order.
    async fn drive(&self, network: &mut EventLoop) -> Result<(), ConnectionError> {
        loop {
            match network.poll().await? {
                Event::Incoming(Packet::PubAck(_)) => self.confirmed.add_permits(1),
                Event::Outgoing(Outgoing::Disconnect) => return Ok(()),
                _ => {}
            }
        }
    }

    /// Returns once the broker has confirmed every payload.
    async fn deliver(
        &self,
        topic: &str,
        retain: bool,
        payloads: impl IntoIterator<Item = Message>,
    ) -> Result<(), ConnectionError> {
        let mut count = 0;
        for (leaf, payload) in payloads {
            let queued = self.client.publish(format!("{topic}/{leaf}"), QoS::AtLeastOnce, retain, payload).await;
            queued.map_err(|_| ConnectionError::RequestsDone)?;
            count += 1;
        }
        let permits = time::timeout(CONFIRM_TIME, self.confirmed.acquire_many(count)).await;
        permits.ok().and_then(Result::ok).ok_or(ConnectionError::NetworkTimeout)?.forget();
        Ok(())
    }
}
