//! Claiming every pin, blinking each lamp and echoing the inputs. The line's outputs stay inactive.

use std::{
    collections::BTreeMap,
    thread,
    time::{Duration, Instant},
};

use edge_runtime::{
    panel::{Input, Output, Pins},
    settings::{PinSetting, PinSettings, Settings},
};

use super::{Report, STOP_THE_STATION};

const BLINKS: usize = 3;
const HALF_BLINK: Duration = Duration::from_millis(250);
/// Longer than a contact bounces.
const SAMPLE_TIME: Duration = Duration::from_millis(20);
const SAMPLES_A_SECOND: usize = 50;
const CHECK_THE_WIRING: &str =
    "Check its wiring, `active` and `pull`. A Jetson needs a pull-up resistor, and its pinmux set.";

pub fn check(report: &mut Report, settings: &Settings, wait: Duration) {
    let mut pins = match Pins::open(settings) {
        Ok(pins) if pins.is_empty() => return report.ok("pins", "none is set"),
        Ok(pins) => pins,
        Err(error) => {
            let remedy = match error.to_string() {
                text if text.contains("in use by twinsight") => STOP_THE_STATION,
                text if text.contains("gpio group") => "sudo usermod -aG gpio USER, and log in again.",
                _ => "Start from this board's profile, and use free lines that `gpioinfo` lists.",
            };
            return report.fail("pins", error, remedy);
        }
    };
    report.ok("pins", "every line was found and claimed");
    blink_lamps(report, &mut pins, &settings.pins);
    echo_inputs(report, &mut pins, &settings.pins, wait);
    if let Some(encoder) = &settings.encoder {
        // Those that have piled up meanwhile.
        pins.counts().ok();
        let each = || {
            thread::sleep(SAMPLE_TIME);
            pins.counts().unwrap_or_default()
        };
        let counts = std::iter::repeat_with(each).take(SAMPLES_A_SECOND).flatten();
        let travel: f64 = counts
            .map(|count| if count.is_forward { 1.0 } else { -1.0 } * encoder.mm_per_count)
            .fold(0.0, |sum, step| sum + step);
        let advice = "if the belt ran forward and that is negative, exchange a and b";
        report.ask("encoder", format_args!("it gave {travel:.0} mm in a second; {advice}"));
    }
    if let Some(failure) = pins.take_failure() {
        report.fail("pins", failure, "Check the GPIO chip.");
    }
}

fn blink_lamps(report: &mut Report, pins: &mut Pins, settings: &PinSettings) {
    let lamps = [
        ("lamp_taught", "green", Output::LampTaught, &settings.lamp_taught),
        ("lamp_known", "amber", Output::LampKnown, &settings.lamp_known),
        ("lamp_refused", "red", Output::LampRefused, &settings.lamp_refused),
    ];
    for (key, colour, lamp, setting) in lamps {
        let Some(PinSetting { line, .. }) = setting else { continue };
        report.ask(
            key,
            format_args!("the {colour} lamp on {line} should blink {BLINKS} times; if not, check its wiring"),
        );
        for is_lit in [true, false].repeat(BLINKS) {
            pins.write(lamp, is_lit);
            thread::sleep(HALF_BLINK);
        }
    }
}

/// Prints each input's state and changes, until the button has been pressed and let go. The green lamp follows it.
fn echo_inputs(report: &mut Report, pins: &mut Pins, settings: &PinSettings, wait: Duration) {
    let inputs = [
        ("lock", Input::Lock),
        ("trigger", Input::Trigger),
        ("belt_running", Input::BeltRunning),
        ("button", Input::Button),
    ];
    let (mut states, mut has_gone_down, start) = (BTreeMap::new(), false, Instant::now());
    if settings.button.is_some() && !wait.is_zero() {
        report.ask("button", format_args!("press it within {} s, after trying any other input", wait.as_secs()));
    }
    loop {
        for (key, input) in inputs {
            let Some(is_active) = pins.read(input) else { continue };
            let before = states.insert(input, is_active);
            if before != Some(is_active) {
                report.ask(key, if is_active { "active" } else { "inactive" });
            }
            has_gone_down |= input == Input::Button && before == Some(false) && is_active;
        }
        let is_pressed = states.get(&Input::Button).copied();
        pins.write(Output::LampTaught, is_pressed == Some(true));
        match is_pressed {
            Some(false) if has_gone_down => return report.ok("button", "it was pressed and let go"),
            _ if start.elapsed() < wait && !states.is_empty() => thread::sleep(SAMPLE_TIME),
            Some(true) => return report.fail("button", "it reads as pressed", CHECK_THE_WIRING),
            Some(false) if !wait.is_zero() => return report.fail("button", "no press was seen", CHECK_THE_WIRING),
            _ => return,
        }
    }
}
