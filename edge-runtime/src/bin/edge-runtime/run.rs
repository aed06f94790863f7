//! Running a station until it is stopped or its recording ends.

use anyhow::Result;
use edge_runtime::{
    firmware::Firmware,
    interfaces::{
        Interfaces,
        journal::Journal,
        output::{Outcome, action, print_answer, say},
    },
    panel::Pins,
};
use tracing::{error, warn};

use crate::{args::Run, startup::open_station};

pub fn run(arguments: &Run) -> Result<Outcome> {
    ignore_early_triggers()?;
    let settings = arguments.installation.settings()?;
    // First, since a killed station may have left an output active, and the library can take long to load.
    let pins = Pins::open(&settings.pins)?;
    let source = arguments.installation.source(&settings)?;
    let choice = &arguments.installation.station;
    let model = choice.model.load_or(settings.model.as_deref())?;
    let station = open_station(model, choice.data.open()?)?;
    if station.library().classes()?.is_empty() {
        warn!("the library is empty, so every part will be unfamiliar");
    }
    let (is_live, json) = (source.is_live(), arguments.json);
    let firmware = Firmware::new(station, settings, source, pins)?;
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
    let interfaces = Interfaces::start(&firmware, arguments.listen)?;
    obey_signals(&firmware)?;
    #[cfg(target_os = "linux")]
    crate::service::attend(firmware.handle("service"))?;
    firmware.run()?;
    drop(interfaces);
    journal.finish()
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
pub fn obey_signals(firmware: &Firmware) -> Result<()> {
    use signal_hook::{
        consts::{SIGINT, SIGTERM, SIGUSR1},
        iterator::Signals,
    };

    let (mut signals, station) = (Signals::new([SIGINT, SIGTERM, SIGUSR1])?, firmware.handle("signal"));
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
                }
            }
        }
    })?;
    Ok(())
}

#[cfg(not(unix))]
pub fn obey_signals(_: &Firmware) -> Result<()> {
    Ok(())
}
