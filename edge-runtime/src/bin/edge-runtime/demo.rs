//! The real pipeline on a simulated belt.

use std::{
    io,
    io::IsTerminal,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    path::Path,
    sync::Arc,
};

use anyhow::{Context, Result};
use edge_runtime::{
    Library, Station,
    firmware::Firmware,
    interfaces::{
        Interfaces,
        console::{DemoBelt, Password},
        journal::Journal,
        output::{action, count, describe, say},
    },
    model::Model,
    panel::Pins,
    settings::Settings,
    simulation::{Design, Studio},
    source::Source,
};

use crate::{
    args::DEFAULT_PORT,
    demo_belt::{FIRST_LOAD, Item, KINDS, SOURCE_NAME, TAUGHT, belt, endless_belt},
    run::obey_signals,
};

pub fn demo(listen: Option<SocketAddr>) -> Result<()> {
    say("The belt is simulated and its parts are generated. The tower, the library and the verdicts are real.\n")?;
    let data = tempfile::tempdir().context("cannot make a temporary data folder")?;
    let mut station = Station::new(Library::open(data.path())?, Model::built_in()?)?;
    for &(name, family, seed, length) in &KINDS[..TAUGHT] {
        station.enroll(name, &Studio::tidy().photograph(&Design::new(family, seed), length, 0.0, 0))?;
        say(format_args!("taught {name} from one picture"))?;
    }
    if listen.is_some_and(|address| !address.ip().is_loopback()) {
        say(format_args!("\nThe console's password, for this run only: {}", invent_password(data.path())?))?;
    }
    say(format_args!("\nOn the belt: {}\n", FIRST_LOAD.map(Item::name).join(", ")))?;

    let is_attended = listen.is_none() && io::stdin().is_terminal() && io::stdout().is_terminal();
    let chosen = is_attended.then(free_address).transpose()?;
    let choice = Arc::new(DemoBelt::new(KINDS.map(|kind| kind.0).to_vec()));
    let source = match listen.or(chosen).map(|_| choice.clone()) {
        Some(choice) => Source::live(SOURCE_NAME, move |_| Ok(endless_belt(choice.clone()))),
        None => Source::recording(SOURCE_NAME, || Ok(Box::new(belt(&FIRST_LOAD, 1).map(Ok)))),
    };
    let is_live = source.is_live();
    let mut settings = Settings::default();
    // This belt waits while its next frame is drawn, so no gap hides a part.
    settings.camera.max_gap_ms = settings.camera.stall_ms;
    // Nearly half of its parts are meant to be rejected.
    settings.warnings.min_yield_percent = 0;
    let firmware = Firmware::new(station, settings, source, Pins::default())?;
    let (station, _interfaces) =
        (firmware.handle("demo"), Interfaces::start(&firmware, listen.or(chosen), Some(choice))?);
    let journal = Journal::start(&firmware, is_live, move |inspection| {
        let (number, verdict) = (inspection.number as usize, describe(&inspection.answer.main));
        // A newcomer's terminal is left with the address in sight.
        if !is_attended || number <= FIRST_LOAD.len() {
            say(format_args!("part {number}  {}  {verdict}", action(inspection)))?;
        }
        chosen.filter(|_| number == FIRST_LOAD.len()).map_or(Ok(()), |address| {
            say(format_args!("\nThe belt keeps running. Watch and teach at http://{address}/ and end with Ctrl-C."))
        })
    })?;
    obey_signals(&firmware, &journal)?;
    firmware.run()?;
    journal.finish()?;
    let counters = station.status().counters;
    say(format_args!("\n{} passed, {} rejected", count(counters.passed as usize, "part"), counters.rejected))?;
    if !is_live {
        say(format_args!("For the console and a belt that keeps running: demo --listen 127.0.0.1:{DEFAULT_PORT}"))?;
    }
    Ok(())
}

fn free_address() -> Result<SocketAddr> {
    let choices = [DEFAULT_PORT, 0].map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
    TcpListener::bind(&choices[..])
        .and_then(|listener| listener.local_addr())
        .context("no port is free for the console")
}

fn invent_password(data: &Path) -> Result<String> {
    let password = format!("{:012x}", getrandom::u64()? >> 16);
    Password::new(&password)?.write(data)?;
    Ok(password)
}
