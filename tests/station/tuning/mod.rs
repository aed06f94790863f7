//! Calibrating, rescaling, turned parts and look-alikes, on the command line.

mod calibrate;
mod sizes;

use edge_runtime::{picture::Picture, simulation::Studio};
use image::imageops::{self, FilterType};
use serde_json::Value;

use crate::{LENGTH, Scratch, design, photograph};

impl Scratch {
    /// The one JSON object that a command prints.
    #[track_caller]
    fn report(&self, words: &str) -> Value {
        self.run(&format!("{words} --data data --json")).ok().json().remove(0)
    }
}

/// A frame from a camera that has come so many times nearer.
pub fn nearer(frame: &Picture, times: f32) -> Picture {
    let (width, height) = frame.dimensions();
    let [w, h] = [width, height].map(|side| (side as f32 / times).round() as u32);
    let middle = imageops::crop_imm(frame, (width - w) / 2, (height - h) / 2, w, h).to_image();
    imageops::resize(&middle, width, height, FilterType::Triangle)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[test]
fn a_turned_part_is_rejected_where_the_flag_or_the_program_says_so() {
    let scratch = Scratch::new();
    let upright = Studio::tidy().photograph(&design("bolt"), LENGTH, 0.0, 0);
    scratch.save("upright.png", &upright);
    scratch.save("quarter.png", &imageops::rotate90(&upright));
    scratch.run("enroll --data data --name bolt upright.png").ok();
    let verdicts = |flags: &str| {
        scratch.run(&format!("identify --data data --json {flags} upright.png quarter.png")).ok().column("verdict")
    };
    assert_eq!(verdicts(""), ["known", "known"]);
    assert_eq!(verdicts("--max-turn 0"), ["known", "unfamiliar"]);
    assert_eq!(verdicts("--max-turn 90"), ["known", "known"]);
    scratch.save("backwards.png", &imageops::rotate180(&upright));
    assert_eq!(scratch.report("identify --max-turn 90 backwards.png")["verdict"], "unfamiliar");

    scratch.run("program set --data data straight --accept bolt --max-turn 10").ok();
    scratch.run("program switch --data data straight").ok();
    assert_eq!(verdicts(""), ["known", "unfamiliar"]);
    assert_eq!(verdicts("--max-turn 180"), ["known", "known"]);
    for wrong in ["181", "nan", "left"] {
        assert_eq!(scratch.run(&format!("identify --data data --max-turn {wrong} upright.png")).code, 2);
    }
}

#[test]
fn a_size_tolerance_stops_the_next_size_of_a_taught_part() {
    let scratch = Scratch::new();
    for (name, times, pose) in [("m6", 1.0, 0), ("again", 1.0, 1), ("m8", 1.3, 1)] {
        let picture = Studio::tidy().photograph(&design("gear"), times * LENGTH, pose as f32, pose);
        scratch.save(format!("{name}.png"), &picture);
    }
    scratch.run("enroll --data data --name m6 m6.png").ok();
    // The close look would refuse the next size by itself.
    scratch.run("limits --data data --close-look off").ok();
    scratch.run("program set --data data all --size-tolerance 0").fails_with(&["size_tolerance is 0"]);
    scratch.run("program set --data data all --threshold 0.5").ok();
    let verdicts = || scratch.run("identify --data data --json again.png m8.png").ok().column("verdict");
    assert_eq!(verdicts(), ["known", "known"]);
    scratch.run("program set --data data all --threshold 0.5 --size-tolerance 10").ok();
    assert_eq!(verdicts(), ["known", "unfamiliar"]);
}

#[test]
fn a_class_that_nearly_reaches_the_threshold_is_named_as_a_look_alike_too() {
    let scratch = Scratch::taught();
    scratch.save("twin.png", &photograph("bolt", 2));
    let score = number(&scratch.report("identify twin.png")["score"]);
    let enroll_at = |times_the_odds: f64| {
        let odds = times_the_odds * score / (1.0 - score);
        scratch.run(&format!("program set --data data all --threshold {}", odds / (1.0 + odds))).ok();
        assert_eq!(scratch.report("identify twin.png")["verdict"], "unfamiliar");
        let warnings = scratch.run("enroll --data data --name twin twin.png").ok().stderr;
        scratch.run("remove --data data twin").ok();
        warnings
    };
    assert!(enroll_at(2.0).contains("looks like the class \"bolt\""));
    assert_eq!(enroll_at(10.0), "");
}
