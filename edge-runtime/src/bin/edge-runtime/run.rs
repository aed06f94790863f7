//! Running a station until it is stopped or its recording ends.

use std::net::SocketAddr;

use anyhow::{Result, ensure};
use clap::Args;
use edge_runtime::{
    firmware::Firmware,
    folder::Claim,
    interfaces::{
        Interfaces,
        journal::Journal,
        output::{Outcome, action, print_answer, say},
    },
    library::SetupFiles,
    panel::Pins,
    settings::{PinSettings, Settings},
};
use tracing::{error, warn};

use crate::{
    args::{DEFAULT_PORT, Installation, address},
    secret_source,
    startup::{open_station, time_arithmetic_once},
};

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    installation: Installation,
    /// Serve the console on this address, such as 127.0.0.1:8080. An address that other machines can reach needs `setup` first
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<SocketAddr>,
    /// Play a recording at its own speed and stay open, with pause, step and loop in the console
    #[arg(long)]
    replay: bool,
    /// Let a recording drive the pins and the PLC, and a replay the broker too, as a camera does
    #[arg(long)]
    drive_outputs: bool,
    /// Print one JSON object for each part
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Run) -> Result<Outcome> {
    arguments.installation.source.as_deref().map_or(Ok(()), secret_source::conceal)?;
    ignore_early_triggers()?;
    let (mut settings, choice) = (arguments.installation.settings()?, &arguments.installation.station);
    let mut source = arguments.installation.source(&settings)?;
    if arguments.replay {
        source = source.replayed()?;
        let has_console = arguments.listen.or(settings.console.listen).is_some();
        ensure!(has_console, "--replay is worked from the console; add --listen 127.0.0.1:{DEFAULT_PORT}");
    }
    if source.is_recorded() && !arguments.drive_outputs {
        leave_the_line_alone(&mut settings, arguments.replay);
    }
    choice.data.create_if_missing()?;
    let _claim = Claim::new(&choice.data.data)?;
    // Before the library, since that can take long to load, and a killed station may have left an output active.
    let pins = Pins::open(&settings)?;
    let (mut model, library) = (choice.model.load_or(settings.model.as_deref())?, choice.data.open()?);
    time_arithmetic_once(&mut model, library.folder())?;
    let station = open_station(model, library)?;
    if station.library().classes()?.is_empty() {
        warn!("the library is empty, so every part will be unfamiliar");
    }
    let (is_live, json) = (source.is_live(), arguments.json);
    let firmware = Firmware::new(station, settings, source, pins)?;
    firmware
        .set_files(SetupFiles { settings: arguments.installation.config.clone(), model: choice.model.model.clone() });
    let journal = Journal::start(&firmware, is_live, move |inspection| {
        if let Some(error) = &inspection.answer.error {
            error!("{error}");
        }
        if json {
            return say(serde_json::to_string(inspection)?);
        }
        print_answer(&format!("{}  {}", action(inspection), inspection.source), &inspection.answer)
    })?;
    // After the journal, which must hear of a fault that an interface raises at once.
    let interfaces = Interfaces::start(&firmware, arguments.listen, None)?;
    obey_signals(&firmware, &journal)?;
    #[cfg(target_os = "linux")]
    crate::service::attend(firmware.handle("service"))?;
    firmware.run()?;
    drop(interfaces);
    journal.finish()
}

/// A recording's pass would let through whatever part is on the line now.
fn leave_the_line_alone(settings: &mut Settings, is_replay: bool) {
    let PinSettings { pass, reject, ready, heartbeat, .. } = &mut settings.pins;
    let pins = [pass, reject, ready, heartbeat].map(|pin| pin.take().is_some()).contains(&true);
    let pins = pins | !std::mem::take(&mut settings.chutes).is_empty();
    (settings.encoder, settings.outputs.distance_mm) = (None, None);
    let (plc, broker) = (
        settings.modbus.take().is_some() | settings.opcua.take().is_some(),
        settings.mqtt.take_if(|_| is_replay).is_some(),
    );
    let idle = [(pins, "the output pins"), (plc, "the PLC"), (broker, "the broker")];
    let idle = Vec::from_iter(idle.into_iter().filter_map(|(is_set, name)| is_set.then_some(name)));
    if !idle.is_empty() {
        warn!("this is a recording, so nothing goes to {}; --drive-outputs changes that", idle.join(" or "));
    }
}

/// Without a handler, SIGUSR1 would kill a station that is still loading.
fn ignore_early_triggers() -> Result<()> {
    #[cfg(unix)]
    signal_hook::flag::register(
        signal_hook::consts::SIGUSR1,
        std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false)),
    )?;
    Ok(())
}

/// SIGUSR1 is a trigger. The usual ways of ending a program end it in order, with its outputs dropped.
#[cfg(unix)]
pub fn obey_signals(firmware: &Firmware, journal: &Journal) -> Result<()> {
    use signal_hook::{
        consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1},
        iterator::Signals,
    };

    let hang_up = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGUSR1].into_iter().chain(hang_up))?;
    let (station, hurry) = (firmware.handle("signal"), journal.hurry());
    std::thread::Builder::new().name("signals".to_owned()).spawn(move || {
        let mut is_stopping = false;
        for signal in &mut signals {
            match signal {
                SIGUSR1 => drop(station.trigger().map_err(|error| error!("{error}"))),
                // A second Ctrl-C, for a disk or a reader that keeps the station from ending.
                SIGINT if is_stopping => std::process::exit(1),
                _ => {
                    is_stopping = true;
                    station.stop();
                    hurry();
                }
            }
        }
    })?;
    Ok(())
}

/// `nohup` starts a program with SIGHUP ignored, and a handler would undo that. Where it cannot be told, none is set.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_none_or(|mask| (mask >> (signal - 1)) & 1 == 1)
}

#[cfg(not(unix))]
pub fn obey_signals(_: &Firmware, _: &Journal) -> Result<()> {
    Ok(())
}
