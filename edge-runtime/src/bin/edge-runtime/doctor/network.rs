//! The console's password, the addresses to listen on, and the broker's files. Nothing is sent.

use std::{
    io::ErrorKind,
    net::{SocketAddr, TcpListener},
    path::Path,
};

use edge_runtime::{
    interfaces::{
        console::{Password, named_identity},
        mqtt::Broker,
    },
    settings::Settings,
};

use super::{Report, STOP_THE_STATION};

pub fn check(report: &mut Report, data: &Path, settings: &Settings) {
    if let Some(address) = settings.console.listen {
        let remedy = format!("sudo edge-runtime setup --data {}", data.display());
        match Password::read(data) {
            Err(error) => report.fail("console", format_args!("{error:#}"), remedy),
            Ok(None) if settings.console.needs_password_on(address) => {
                report.fail("console", format_args!("it needs a password to listen on {address}"), remedy)
            }
            Ok(_) => try_listening(report, "console", address),
        }
        if let Err(error) = named_identity(&settings.console) {
            let remedy = "Give the certificate and its key as PEM files that this user may read.";
            report.fail("console", format_args!("{error:#}"), remedy);
        }
    }
    if let Some(opcua) = &settings.opcua {
        try_listening(report, "opcua", opcua.listen);
    }
    if let Some(modbus) = &settings.modbus {
        try_listening(report, "modbus", modbus.listen);
    }
    match settings.mqtt.as_ref().map(|mqtt| Broker::new(mqtt, data)).map(|broker| broker.options().map(|_| broker)) {
        Some(Ok(broker)) => report.ok("mqtt", format_args!("the settings for {} can be used", broker.address())),
        Some(Err(error)) => {
            let remedy = "Check the file's path and contents, and let the station's user read it.";
            report.fail("mqtt", format_args!("{error:#}"), remedy);
        }
        None => {}
    }
}

fn try_listening(report: &mut Report, subject: &str, address: SocketAddr) {
    let Err(error) = TcpListener::bind(address) else { return report.ok(subject, format_args!("{address} is free")) };
    let finding = format!("cannot listen on {address}: {error}");
    match error.kind() {
        ErrorKind::PermissionDenied => {
            report.warn(subject, finding, "None for the packaged service, which may. Otherwise use a port above 1023.")
        }
        ErrorKind::AddrInUse => report.fail(subject, finding, format_args!("{STOP_THE_STATION}; or use another port.")),
        _ => report.fail(subject, finding, "Use an address that this board has, or 0.0.0.0 for all of them."),
    }
}
