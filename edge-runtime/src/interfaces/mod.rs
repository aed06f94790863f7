//! The front ends: the console, Modbus, OPC UA, MQTT and the terminal. Each commands the station through a handle, and none
//! can hold it up. It may use every folder but `simulation` and `bench`.

pub mod console;
pub mod journal;
pub mod logging;
mod modbus;
pub mod mqtt;
mod notes;
#[cfg(feature = "opcua")]
mod opcua;
pub mod output;
mod pem;
mod plc;
pub mod report;

use std::{net::SocketAddr, sync::Arc};

use anyhow::Result;
use tokio::{
    net::TcpListener,
    runtime::{Builder, Runtime},
};

use crate::firmware::Firmware;

/// They are served for as long as this lives.
pub struct Interfaces {
    runtime: Option<Runtime>,
    mqtt: Option<mqtt::Client>,
}

impl Interfaces {
    /// Starts those that are configured. An address that cannot be listened on is an error.
    pub fn start(
        firmware: &Firmware,
        listen: Option<SocketAddr>,
        demo: Option<Arc<console::DemoBelt>>,
    ) -> Result<Self> {
        // An OPC UA client's login takes RSA a while, which the others must not wait for.
        let has_opcua = firmware.handle("opcua").settings().opcua.is_some();
        anyhow::ensure!(
            cfg!(feature = "opcua") || !has_opcua,
            "the settings have [opcua], but this build lacks it; use the package, or build with `--features opcua`"
        );
        let runtime = Builder::new_multi_thread()
            .worker_threads(1 + usize::from(has_opcua))
            .thread_name("interfaces")
            .enable_all()
            .build()?;
        let context = runtime.enter();
        console::start(firmware.handle("console"), listen, demo)?;
        let overflows = plc::Overflows::default();
        #[cfg(feature = "opcua")]
        opcua::start(firmware.handle("opcua"), overflows.clone())?;
        modbus::start(firmware.handle("modbus"), overflows)?;
        let mqtt = mqtt::Client::start(firmware.handle("mqtt"))?;
        drop(context);
        Ok(Self { runtime: Some(runtime), mqtt })
    }
}

impl Drop for Interfaces {
    fn drop(&mut self) {
        if let Some(mqtt) = self.mqtt.take() {
            mqtt.finish();
        }
        // A stalled viewer must not keep the program from ending.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

fn bind(address: SocketAddr) -> std::io::Result<TcpListener> {
    let listener = std::net::TcpListener::bind(address)?;
    listener.set_nonblocking(true)?;
    TcpListener::from_std(listener)
}
