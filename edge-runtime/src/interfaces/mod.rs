//! The front ends: the console, Modbus, MQTT and the terminal. Each commands the station through a handle, and none
//! can hold it up. It may use every folder but `simulation` and `bench`.

pub mod console;
pub mod journal;
pub mod logging;
mod modbus;
pub mod mqtt;
mod notes;
pub mod output;
mod pem;
pub mod report;

use std::{net::SocketAddr, sync::Arc};

use anyhow::Result;
use tokio::runtime::{Builder, Runtime};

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
        let runtime = Builder::new_multi_thread().worker_threads(1).thread_name("interfaces").enable_all().build()?;
        let context = runtime.enter();
        console::start(firmware.handle("console"), listen, demo)?;
        modbus::start(firmware.handle("modbus"))?;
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
