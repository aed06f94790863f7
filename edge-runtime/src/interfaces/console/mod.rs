//! The web console, and the API that it is built on.

mod access;
mod api;
mod certificate;
mod failure;
mod frames;
mod page;
mod server;
mod tally;
mod transfer;

use std::{net::SocketAddr, sync::Arc, time::Duration};

pub use access::{Password, every_name, host_name, urls};
use anyhow::{Result, ensure};
pub use api::DemoBelt;
use axum::{extract::State, http::StatusCode, middleware};
pub use certificate::{CERTIFICATE_FILE, ensure_certificate, named_identity};
use failure::Failure;
use tokio::sync::{Semaphore, broadcast};
use tracing::info;

use crate::{
    base::threads::lock,
    firmware::{Event, Handle},
};

/// Requests that may wait for the disk at once. The others wait their turn without a thread.
const DISK_JOBS: usize = 2;
/// Events that a viewer may fall behind by. All viewers share the one queue.
const EVENT_QUEUE: usize = 256;
const TIDY_INTERVAL: Duration = Duration::from_secs(1);

/// What the routes share.
struct Console {
    station: Handle,
    access: access::Access,
    is_encrypted: bool,
    frames: frames::Frames,
    tally: Arc<tally::Tally>,
    events: broadcast::Sender<Arc<Event>>,
    button: api::Button,
    transfers: transfer::Transfers,
    disk_jobs: Arc<Semaphore>,
    /// A trigger that waited behind the disk would judge a later part.
    trigger_turn: Arc<Semaphore>,
    /// Nor may a changeover wait behind a calibration.
    switch_turn: Arc<Semaphore>,
    /// A part's picture is soon gone.
    thumbnail_turn: Arc<Semaphore>,
    demo: Option<Arc<DemoBelt>>,
}

type Shared = State<Arc<Console>>;

/// Serves on `listen`, or else where the settings say, or else not at all.
pub fn start(station: Handle, listen: Option<SocketAddr>, demo: Option<Arc<DemoBelt>>) -> Result<()> {
    let Some(address) = listen.or(station.settings().console.listen) else { return Ok(()) };
    let folder = station.folder().to_owned();
    let password = Password::read(&folder)?;
    ensure!(
        password.is_some() || !station.settings().console.needs_password_on(address),
        "the console needs a password to listen on {address}: run `edge-runtime setup --data {}`",
        folder.display()
    );
    let settings = &station.settings().console;
    let tls = settings.is_encrypted_on(address).then(|| certificate::acceptor(settings, &folder)).transpose()?;
    let listener = super::bind(address).map_err(|error| anyhow::anyhow!("cannot listen on {address}: {error}"))?;
    let address = listener.local_addr()?;

    let console = Arc::new(Console {
        access: access::Access::new(folder.clone(), password, &station.settings().console.names),
        is_encrypted: tls.is_some(),
        frames: frames::Frames::default(),
        tally: Arc::new(tally::Tally::new()),
        events: broadcast::Sender::new(EVENT_QUEUE),
        button: api::Button::start(station.clone()),
        transfers: transfer::Transfers::new(folder),
        disk_jobs: Arc::new(Semaphore::new(DISK_JOBS)),
        trigger_turn: Arc::new(Semaphore::new(1)),
        switch_turn: Arc::new(Semaphore::new(1)),
        thumbnail_turn: Arc::new(Semaphore::new(1)),
        demo,
        station,
    });
    console.station.keep_latest_parts();
    let (tally, events) = (console.tally.clone(), console.events.clone());
    console.station.listen(move |event| {
        tally.count(event);
        if events.receiver_count() > 0 {
            events.send(Arc::new(event.clone())).ok();
        }
    });
    let routes = api::router().merge(page::router());
    let routes =
        routes.layer(middleware::from_fn_with_state(console.clone(), access::guard)).with_state(console.clone());
    tokio::spawn(server::serve(listener, tls.clone(), routes));
    tokio::spawn(tidy(console));
    urls(address, tls.is_some()).iter().for_each(|url| info!("console at {url}"));
    Ok(())
}

async fn tidy(console: Arc<Console>) {
    loop {
        tokio::time::sleep(TIDY_INTERVAL).await;
        console.frames.forget_old();
        let console = console.clone();
        tokio::task::spawn_blocking(move || console.access.follow_password()).await.ok();
    }
}

impl Console {
    /// Runs a command that may wait for the disk.
    async fn ask<T: Send + 'static>(
        &self,
        command: impl FnOnce(&Handle) -> crate::base::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let station = self.station.clone();
        in_turn(&self.disk_jobs, move || Ok(command(&station)?)).await
    }

    /// The same for one that has nothing to say.
    async fn order<T>(
        &self,
        command: impl FnOnce(&Handle) -> crate::base::Result<T> + Send + 'static,
    ) -> Result<StatusCode, Failure> {
        self.ask(|station| command(station).map(|_| StatusCode::NO_CONTENT)).await
    }

    /// The same for one of the line's switches, which is quick and has nothing to say.
    async fn switch(
        &self,
        command: impl FnOnce(&Handle) -> crate::base::Result<()> + Send + 'static,
    ) -> Result<StatusCode, Failure> {
        let station = self.station.clone();
        in_turn(&self.switch_turn, move || Ok(command(&station).map(|()| StatusCode::NO_CONTENT)?)).await
    }
}

/// Runs blocking work off the server's thread. It keeps its turn to the end, even if its client has left.
async fn in_turn<T: Send + 'static>(
    turns: &Arc<Semaphore>,
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let turn = turns.clone().acquire_owned().await.map_err(Failure::internal)?;
    tokio::task::spawn_blocking(move || (work(), drop(turn)).0).await.map_err(Failure::internal)?
}
