//! What waits for the broker. Adding to it never waits.

use std::{collections::VecDeque, mem, sync::Mutex};

use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::{Notify, watch};

use crate::base::threads::lock;

/// How many verdicts are sent before waiting for the broker. As many may be repeated after a broken connection.
pub const BATCH: usize = 32;

/// The last level of its topic, and its payload.
pub type Message = (&'static str, Vec<u8>);

pub struct Outbox {
    capacity: usize,
    state: Mutex<State>,
    news: Notify,
    is_closed: watch::Sender<bool>,
}

#[derive(Default)]
struct State {
    /// Oldest first.
    queued: VecDeque<Message>,
    /// Sent, and not confirmed yet.
    sent: VecDeque<Message>,
    lost: u64,
    has_status_changed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Tally {
    pub waiting: usize,
    pub lost: u64,
}

impl Outbox {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, state: Mutex::default(), news: Notify::new(), is_closed: watch::Sender::new(false) }
    }

    /// When it is full, the oldest verdict is lost.
    pub fn push(&self, verdict: Message) {
        let mut state = lock(&self.state);
        state.queued.push_back(verdict);
        self.trim(&mut state);
        self.news.notify_one();
    }

    pub fn mark_status(&self) {
        lock(&self.state).has_status_changed = true;
        self.news.notify_one();
    }

    pub fn take_status_mark(&self) -> bool {
        mem::take(&mut lock(&self.state).has_status_changed)
    }

    /// The next verdicts to send. Each is kept until [`Self::confirm`] or [`Self::take_back`].
    pub fn next_batch(&self) -> VecDeque<Message> {
        let mut state = lock(&self.state);
        let count = state.queued.len().min(BATCH);
        state.sent = state.queued.drain(..count).collect();
        state.sent.clone()
    }

    pub fn confirm(&self) {
        lock(&self.state).sent.clear();
    }

    /// Queues the unconfirmed verdicts again, in front.
    pub fn take_back(&self) {
        let mut state = lock(&self.state);
        while let Some(verdict) = state.sent.pop_back() {
            state.queued.push_front(verdict);
        }
        self.trim(&mut state);
    }

    pub fn tally(&self) -> Tally {
        let state = lock(&self.state);
        Tally { waiting: state.queued.len() + state.sent.len(), lost: state.lost }
    }

    /// Says that nothing more will come.
    pub fn close(&self) {
        self.is_closed.send_replace(true);
        self.news.notify_one();
    }

    pub fn is_closed(&self) -> bool {
        *self.is_closed.borrow()
    }

    pub async fn closed(&self) {
        self.is_closed.subscribe().wait_for(|&is_closed| is_closed).await.ok();
    }

    /// Returns once anything may have changed since it last did.
    pub async fn news(&self) {
        self.news.notified().await;
    }

    fn trim(&self, state: &mut State) {
        let surplus = state.queued.len().saturating_sub(self.capacity);
        state.queued.drain(..surplus);
        state.lost += surplus as u64;
        state.has_status_changed |= surplus > 0;
    }
}
