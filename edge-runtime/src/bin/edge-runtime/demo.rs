//! The real pipeline on a simulated belt.

use std::{
    io,
    io::IsTerminal,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    path::Path,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use edge_runtime::{
    Library, Station,
    firmware::Firmware,
    interfaces::{
        Interfaces,
        console::Password,
        journal::Journal,
        output::{action, count, describe, say},
    },
    model::Model,
    panel::Pins,
    settings::Settings,
    simulation::{Belt, Design, Family, Studio},
    source::{Frame, Frames, Source},
};

use crate::{args::DEFAULT_PORT, run::obey_signals};

/// Each part's name, family, seed and length in pixels. Only the first three are taught.
const PARTS: [(&str, Family, u64, f32); 5] = [
    ("bolt", Family::Screw, 8, 150.0),
    ("nut", Family::Ring, 1, 90.0),
    ("gear", Family::Gear, 1, 130.0),
    ("stranger", Family::Plate, 1, 130.0),
    ("stranger", Family::Bracket, 11, 110.0),
];
/// The belt's first load, as indices into `PARTS`.
const FIRST_LOAD: [usize; 7] = [0, 1, 2, 1, 3, 2, 0];
/// Two strangers, so that one is left to be rejected when the other has been taught.
const LATER_LOAD: [usize; 8] = [4, 1, 0, 2, 3, 1, 2, 0];
const SOURCE_NAME: &str = "simulated belt";
/// Slow enough to tap a part.
const FRAME_TIME: Duration = Duration::from_millis(100);
/// Frames are drawn ahead, since a new load takes a moment.
const FRAMES_AHEAD: usize = 30;

pub fn demo(listen: Option<SocketAddr>) -> Result<()> {
    say("The belt is simulated and its parts are generated. The tower, the library and the verdicts are real.\n")?;
    let data = tempfile::tempdir().context("cannot make a temporary data folder")?;
    let mut station = Station::new(Library::open(data.path())?, Model::built_in()?)?;
    for &(name, family, seed, length) in &PARTS[..3] {
        station.enroll(name, &Studio::tidy().photograph(&Design::new(family, seed), length, 0.0, 0))?;
        say(format_args!("taught {name} from one picture"))?;
    }
    if listen.is_some_and(|address| !address.ip().is_loopback()) {
        say(format_args!("\nThe console's password, for this run only: {}", invent_password(data.path())?))?;
    }
    say(format_args!("\nOn the belt: {}\n", FIRST_LOAD.map(|part| PARTS[part].0).join(", ")))?;

    let is_attended = listen.is_none() && io::stdin().is_terminal() && io::stdout().is_terminal();
    let chosen = is_attended.then(free_address).transpose()?;
    let source = match listen.or(chosen) {
        Some(_) => Source::live(SOURCE_NAME, |_| Ok(endless_belt())),
        None => Source::recording(SOURCE_NAME, || Ok(Box::new(belt(1).map(Ok)))),
    };
    let is_live = source.is_live();
    let mut settings = Settings::default();
    // This belt waits while its next frame is drawn, so no gap hides a part.
    settings.camera.max_gap_ms = settings.camera.stall_ms;
    let firmware = Firmware::new(station, settings, source, Pins::default())?;
    let (station, _interfaces) = (firmware.handle("demo"), Interfaces::start(&firmware, listen.or(chosen))?);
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

/// Loads count from 1, and each lies differently.
fn belt(load: u64) -> Belt {
    let designs = PARTS.map(|(_, family, seed, _)| Design::new(family, seed));
    let order = if load == 1 { &FIRST_LOAD[..] } else { &LATER_LOAD[..] };
    Belt::new(&Studio::tidy(), &Vec::from_iter(order.iter().map(|&part| (&designs[part], PARTS[part].3))), load)
}

fn endless_belt() -> Frames {
    let (drawn, frames) = mpsc::sync_channel(FRAMES_AHEAD);
    thread::spawn(move || (1..).flat_map(belt).try_for_each(|frame| drawn.send(frame.to_picture())));
    let mut due = Instant::now();
    Box::new(frames.into_iter().enumerate().map(move |(number, picture)| {
        thread::sleep(due.saturating_duration_since(Instant::now()));
        due = Instant::now() + FRAME_TIME;
        Ok(Frame::new(format!("{SOURCE_NAME}#{number}"), picture))
    }))
}
