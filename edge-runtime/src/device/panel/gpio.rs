//! Linux's GPIO character device. Lines are found by name, since chips change their numbers between kernels.

use std::time::{Duration, Instant};

use linux_embedded_hal::{
    CdevPin, gpio_cdev,
    gpio_cdev::{EventRequestFlags, EventType, Line, LineEventHandle, LineRequestFlags},
};
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    time::{ClockId, clock_gettime},
};

use super::{Input, Pins, encoder::Encoder, pins::Reading};
use crate::{
    base::{Error, Result},
    settings::{Level, PinSetting, Pull, Role, Settings},
};

pub(super) const CONSUMER: &str = "twinsight";
const NAMES_LISTED: usize = 40;

pub(super) fn open(settings: &Settings) -> Result<Pins> {
    let (mut pins, mut phases) = (Pins::default(), Vec::new());
    for (key, role, setting) in settings.roles() {
        let refuse = |reason: String| Error::Pin { key: key.clone(), reason };
        let line = find(&setting.line).map_err(refuse)?;
        pins = claim(pins, role, &line, setting).map_err(|error| {
            refuse(match (in_use(&line, setting), setting.pull) {
                (Some(reason), _) => reason,
                (None, Some(_)) => format!("{error}; a pull needs Linux 5.5, and a board that has one"),
                (None, None) => error.to_string(),
            })
        })?;
        phases.extend(matches!(role, Role::Encoder).then_some((line, setting)));
    }
    if phases.is_empty() {
        return Ok(pins);
    }
    let mut encoder = Encoder::open(&phases).map_err(|reason| Error::Pin {
        key: "encoder".to_owned(),
        reason: phases.iter().find_map(|(line, setting)| in_use(line, setting)).unwrap_or(reason),
    })?;
    Ok(pins.encoder(move || encoder.read()))
}

/// Only for a claim that has failed, since a board may grant a line that it calls used.
fn in_use(line: &Line, setting: &PinSetting) -> Option<String> {
    let info = line.info().ok().filter(|info| info.is_kernel())?;
    Some(format!("the line {:?} is in use by {}", setting.line, info.consumer().unwrap_or("the kernel")))
}

/// Polarity is left to [`Pins`]: with the kernel's own, `CdevPin` mixes logical and wire levels.
fn claim(pins: Pins, role: Role, line: &Line, setting: &PinSetting) -> Result<Pins, gpio_cdev::Error> {
    // The kernel's bias flags, which gpio-cdev does not name.
    let bias = LineRequestFlags::from_bits_retain(match setting.pull {
        Some(Pull::Up) => 1 << 5,
        Some(Pull::Down) => 1 << 6,
        Some(Pull::None) => 1 << 7,
        None => 0,
    });
    let (input, active) = (LineRequestFlags::INPUT | bias, setting.active);
    Ok(match role {
        Role::In(Input::Trigger) => {
            let mut events = line.events(input, EventRequestFlags::BOTH_EDGES, CONSUMER)?;
            pins.timed_input(Input::Trigger, move || next_edge(&mut events).map_err(|error| error.to_string()), active)
        }
        Role::In(role) => pins.input(role, CdevPin::new(line.request(input, 0, CONSUMER)?)?, active),
        // Its lines are claimed together.
        Role::Encoder => pins,
        Role::Out(role) => {
            let inactive = u8::from(active == Level::Low);
            pins.output(role, CdevPin::new(line.request(LineRequestFlags::OUTPUT, inactive, CONSUMER)?)?, active)
        }
    })
}

fn find(name: &str) -> Result<Line, String> {
    let (mut found, mut names, mut refusal) = (Vec::new(), Vec::new(), None);
    for chip in gpio_cdev::chips().map_err(|error| error.to_string())? {
        let Ok(chip) = chip.map_err(|error| refusal = Some(error)) else { continue };
        // A Jetson Nano's lines have no names.
        let number = name.strip_prefix(chip.label()).and_then(|rest| rest.strip_prefix(':')?.parse::<u32>().ok());
        for info in chip.lines().filter_map(|line| line.info().ok()) {
            let is_meant = info.name() == Some(name) || number == Some(info.line().offset());
            // A Pi 5 links its header's chip under a second number.
            if is_meant && !chip.path().is_symlink() {
                found.push(info.line().clone());
            }
            names.extend(info.name().map(str::to_owned));
        }
        names.insert(0, format!("{0}:0 to {0}:{1}", chip.label(), chip.num_lines().saturating_sub(1)));
    }
    match (found.pop(), found.is_empty(), refusal) {
        (Some(line), true, _) => Ok(line),
        (Some(_), false, _) => Err(format!("several lines are named {name:?}")),
        (None, _, Some(error)) => {
            Err(format!("a GPIO chip cannot be opened ({error}); add this user to the gpio group"))
        }
        (None, _, None) if names.is_empty() => Err(format!("there is no line {name:?}: this machine has no GPIO chip")),
        (None, _, None) => {
            names.truncate(NAMES_LISTED);
            Err(format!("there is no line {name:?}; the names include {}", names.join(", ")))
        }
    }
}

/// Plays the kernel's queue of edges back one for each read, so that a pulse between two reads is not missed.
fn next_edge(events: &mut LineEventHandle) -> Result<Reading, gpio_cdev::Error> {
    // Read first: an edge that comes just after would otherwise be told twice.
    let is_high = events.get_value()? == 1;
    if !poll(&mut [PollFd::new(&*events, PollFlags::IN)], Some(&Timespec::default())).is_ok_and(|count| count > 0) {
        return Ok((is_high, None));
    }
    let edge = events.get_event()?;
    Ok((edge.event_type() == EventType::RisingEdge, moment_of(Duration::from_nanos(edge.timestamp()))))
}

/// Linux before 5.7 stamps edges by the calendar, which is ahead of the monotonic clock.
pub(super) fn moment_of(stamp: Duration) -> Option<Instant> {
    let since_stamp = |clock| Duration::try_from(clock_gettime(clock)).ok()?.checked_sub(stamp);
    let age = [ClockId::Monotonic, ClockId::Realtime].into_iter().find_map(since_stamp)?;
    Instant::now().checked_sub(age)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edge_is_as_old_by_either_clock() {
        let second = Duration::from_secs(1);
        for clock in [ClockId::Monotonic, ClockId::Realtime] {
            let age = moment_of(Duration::try_from(clock_gettime(clock)).unwrap() - second).unwrap().elapsed();
            assert!((second..10 * second).contains(&age), "{clock:?}: {age:?}");
        }
    }
}
