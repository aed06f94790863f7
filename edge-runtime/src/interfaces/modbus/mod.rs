//! The Modbus TCP server. `docs/plc.md` has its register map and its handshake.

mod map;
mod wire;

use std::{
    net::IpAddr,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use tokio::{
    io::AsyncWriteExt,
    net::{TcpListener, TcpStream},
    task::{self, JoinHandle},
    time,
};
use tracing::info;

use super::{
    bind,
    notes::Notes,
    plc::{Handshake, Overflows},
};
use crate::{base::threads::lock, firmware::Handle, settings::ModbusSettings};

/// A PLC that loses power leaves its connection open, so a newcomer beyond this many replaces the longest silent.
const MAX_CONNECTIONS: usize = 16;
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Starts the server, if the settings have one.
pub fn start(station: Handle, overflows: Overflows) -> Result<()> {
    let Some(settings) = station.settings().modbus.clone() else { return Ok(()) };
    let listener = bind(settings.listen).map_err(|error| match error.kind() {
        std::io::ErrorKind::PermissionDenied => {
            anyhow::Error::new(error).context("a port below 1024 needs CAP_NET_BIND_SERVICE; grant it, or use 5020")
        }
        _ => error.into(),
    });
    let listener = listener.with_context(|| format!("cannot serve Modbus on {}", settings.listen))?;
    info!("Modbus TCP on {}", listener.local_addr()?);
    tokio::spawn(accept(listener, Handshake::start(station, settings.queueing(), overflows), settings));
    Ok(())
}

struct Connection {
    client: IpAddr,
    heard: Arc<Mutex<Instant>>,
    task: JoinHandle<std::io::Result<()>>,
}

async fn accept(listener: TcpListener, handshake: Arc<Handshake>, settings: ModbusSettings) {
    let (mut connections, notes) = (Vec::<Connection>::new(), Notes::start());
    loop {
        let (stream, client) = match listener.accept().await {
            Ok((stream, client)) => (stream, client.ip().to_canonical()),
            Err(error) => {
                notes.warn(format!("a Modbus client could not connect: {error}"));
                time::sleep(ACCEPT_PAUSE).await;
                continue;
            }
        };
        if !settings.allows(client) {
            notes.warn(format!("refused the Modbus client {client}, which is not in modbus.allow"));
            continue;
        }
        connections.retain(|connection| !connection.task.is_finished());
        if connections.len() >= MAX_CONNECTIONS {
            // From the client that has the most, so that one that leaks connections cannot push out the PLC.
            let share = |client| connections.iter().filter(|other| other.client == client).count();
            let surplus =
                |&place: &usize| (share(connections[place].client), lock(&connections[place].heard).elapsed());
            let place = (0..connections.len()).max_by_key(surplus).unwrap_or_default();
            connections.swap_remove(place).task.abort();
        }
        tracing::debug!("the Modbus client {client} has connected");
        let heard = Arc::new(Mutex::new(Instant::now()));
        let task = tokio::spawn(serve(stream, handshake.clone(), heard.clone()));
        connections.push(Connection { client, heard, task });
    }
}

async fn serve(mut stream: TcpStream, handshake: Arc<Handshake>, heard: Arc<Mutex<Instant>>) -> std::io::Result<()> {
    stream.set_nodelay(true)?;
    loop {
        let (frame, handshake) = (wire::Frame::read(&mut stream).await?, handshake.clone());
        *lock(&heard) = Instant::now();
        let answer = task::spawn_blocking(move || frame.answer(&handshake)).await?;
        stream.write_all(&answer).await?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_is_allowed_by_address_or_network_and_without_a_list_only_on_loopback() {
        let clients = ["127.0.0.1", "::1", "10.0.0.5", "::ffff:10.0.0.5", "10.0.0.6", "10.1.0.9", "10.1.1.9"];
        let allowed = |text: &str| {
            let settings: ModbusSettings = toml::from_str(text).unwrap();
            Vec::from_iter(clients.into_iter().filter(|client| settings.allows(client.parse().unwrap())))
        };
        assert_eq!(allowed(""), ["127.0.0.1", "::1"]);
        assert_eq!(allowed("allow = ['10.0.0.5', '10.1.0.0/24']"), ["10.0.0.5", "::ffff:10.0.0.5", "10.1.0.9"]);
    }
}
