use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use edge_runtime::{
    Verdict,
    firmware::Rejection,
    picture::Picture,
    settings::{PinSetting, Settings, TriggerMode},
};
use image::imageops::{crop_imm, replace};

use super::rig::{Condition, Rig, wait_until};
use crate::{Scratch, belt::frames};

impl Rig {
    /// Waits for this many pass and reject pulses in all, and for their end.
    #[track_caller]
    pub fn await_pulses(&self, expected: [usize; 2]) {
        let wires = [&self.wires.pass, &self.wires.reject];
        let count = || wires.map(|wire| wire.rises());
        wait_until("the pulses", || {
            count().iter().sum::<usize>() >= expected.iter().sum() && wires.iter().all(|wire| !wire.is_high())
        });
        assert_eq!(count(), expected);
    }
}

#[test]
fn only_an_accepted_part_in_time_pulses_pass_and_exit_drops_every_output() {
    let scratch = Scratch::taught();
    let mut rig = Rig::start(&scratch, |_| {});
    let inspect = |part, reason, pulses| {
        rig.pass_by(part);
        assert_eq!(rig.verdict().reason, reason, "{part}");
        rig.await_pulses(pulses);
    };
    inspect("gear", None, [1, 0]);
    inspect("stranger", Some(Rejection::Verdict), [1, 1]);

    scratch.run("program set --data data bolts --accept bolt --exposure 40").ok();
    scratch.run("program switch --data data bolts").ok();
    wait_until("the program's exposure", || {
        rig.camera.lock().unwrap().opened_with.last().unwrap().exposure == Some(40)
    });
    inspect("gear", Some(Rejection::Program), [1, 2]);

    rig.camera.lock().unwrap().latency = Duration::from_secs(5);
    inspect("bolt", Some(Rejection::Late), [1, 3]);

    rig.stop();
    assert!(!rig.wires.ready.is_high() && !rig.wires.heartbeat.is_high() && rig.wires.heartbeat.rises() > 2);
    assert_eq!(scratch.run("history --data data --json").column("reason"), ["late", "program", "verdict", "null"]);
}

#[test]
fn a_stopped_belt_holds_a_pulse_back() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |settings| settings.outputs.delay_ms = 50);
    rig.wires.belt_running.set(false);
    rig.stop_in_view("gear");
    assert!(rig.verdict().passed, "the delay is far shorter than judging takes, but does not run");
    rig.play(Vec::new());
    rig.await_pulses([0, 0]);
    rig.wires.belt_running.set(true);
    rig.await_pulses([1, 0]);
}

/// A gear on the left, and on the right `other`.
fn side_by_side(other: &str) -> Picture {
    let mut picture = frames(&["gear"]).swap_remove(11);
    replace(&mut picture, &*crop_imm(&frames(&[other])[21], 240, 0, 240, 270), 240, 0);
    picture
}

#[test]
fn a_trigger_passes_only_a_view_of_good_parts_and_is_answered_even_without_a_camera() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |settings| {
        settings.trigger.mode = TriggerMode::Gpio;
        settings.pins.trigger = Some(toml::from_str::<PinSetting>("line = 'trigger'").unwrap());
    });
    let mut number = 0;
    let mut trigger = |verdict, parts| {
        number += 1;
        // The pin and a demand by turns.
        if number % 2 == 0 {
            rig.wires.trigger.press(1)
        } else {
            assert_eq!(rig.station.trigger().unwrap(), number)
        }
        let inspection = rig.verdict();
        let found =
            (inspection.trigger, inspection.answer.main.verdict, inspection.answer.parts.len(), inspection.passed);
        assert_eq!(found, (Some(number), verdict, parts, verdict == Verdict::Known));
    };
    trigger(Verdict::Empty, 0);
    rig.play(vec![side_by_side("gear")]);
    let assert_boxes = |passed| {
        let shown = || Vec::from_iter(rig.station.live().unwrap().parts.iter().map(|part| part.passed));
        rig.play(Vec::new());
        assert_eq!(shown(), [Some(passed); 2], "each part's box shows what its trigger did");
    };
    trigger(Verdict::Known, 2);
    assert_boxes(true);
    rig.play(vec![side_by_side("stranger")]);
    trigger(Verdict::Unfamiliar, 2);
    assert_boxes(false);
    rig.set_condition(Condition::Unplugged);
    wait_until("the fault", || !rig.wires.ready.is_high());
    trigger(Verdict::Error, 0);
    trigger(Verdict::Error, 0);
    assert_eq!(rig.station.status().last.unwrap().number, 5, "parts get no verdicts of their own");
}

#[test]
fn a_picture_that_has_just_frozen_serves_no_trigger() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |settings| {
        (settings.trigger.mode, settings.trigger.timeout_ms, settings.camera.frozen_ms) =
            (TriggerMode::Demand, 300, 600_000);
    });
    rig.stop_in_view("gear");
    rig.station.trigger().unwrap();
    assert!(rig.verdict().answer.error.unwrap().contains("no new frame"));
}

#[test]
fn of_two_triggers_before_one_frame_only_the_later_is_judged() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |settings| settings.trigger.mode = TriggerMode::Demand);
    rig.stop_in_view("gear");
    // No frame is new enough until both have come.
    rig.camera.lock().unwrap().latency = Duration::from_secs(30);
    assert_eq!([(); 2].map(|()| rig.station.trigger().unwrap()), [1, 2]);
    rig.camera.lock().unwrap().latency = Duration::ZERO;
    assert_eq!([(); 2].map(|()| rig.verdict().answer.main.verdict), [Verdict::Error, Verdict::Known]);
}

#[test]
fn a_demand_takes_no_frame_from_before_its_delay_and_the_cameras_latency_are_over() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |settings| {
        (settings.trigger.mode, settings.trigger.delay_ms, settings.camera.latency_ms) = (TriggerMode::Demand, 400, 700)
    });
    rig.stop_in_view("gear");
    let asked = std::time::Instant::now();
    rig.station.trigger().unwrap();
    assert!(rig.verdict().passed);
    assert!(asked.elapsed() >= Duration::from_millis(1100), "it was judged after {:?}", asked.elapsed());
}

#[test]
fn with_no_latency_set_a_trigger_waits_for_the_part_that_a_usual_camera_has_yet_to_deliver() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |settings| {
        (settings.trigger.mode, settings.camera.latency_ms) =
            (TriggerMode::Demand, Settings::default().camera.latency_ms)
    });
    rig.stop_in_view("gear");
    let asked = std::time::Instant::now();
    rig.station.trigger().unwrap();
    assert!(rig.verdict().passed);
    assert!(asked.elapsed() >= Duration::from_millis(250), "it was judged after {:?}", asked.elapsed());
}

#[test]
fn a_part_that_is_never_whole_does_not_pass_however_alike() {
    let scratch = Scratch::taught();
    scratch.run("program set --data data all --threshold 0.000001 --region 0,135,480,135").ok();
    scratch.run("limits --data data --close-look off").ok();
    scratch.run("remove --data data bolt").ok();
    let rig = Rig::start(&scratch, |_| {});
    rig.pass_by("gear");
    assert_eq!(rig.verdict().reason, Some(Rejection::CutOff));
}

#[test]
fn a_trigger_waits_for_a_frame_newer_than_itself_and_a_flood_is_answered_whole() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |settings| {
        (settings.trigger.mode, settings.trigger.timeout_ms) = (TriggerMode::Demand, 300)
    });
    rig.stop_in_view("gear");
    rig.camera.lock().unwrap().latency = Duration::from_secs(30);
    rig.play(Vec::new());
    assert!((1..=300).all(|number| rig.station.trigger().unwrap() == number));
    let mut answered: Vec<_> = (0..300)
        .map(|_| rig.verdict())
        .map(|verdict| (verdict.trigger.unwrap(), verdict.answer.main.verdict))
        .collect();
    answered.sort();
    assert_eq!(answered, Vec::from_iter((1..=300).map(|number| (number, Verdict::Error))));
}

#[test]
fn a_verdict_names_the_program_that_judged_it_however_a_switch_falls() {
    let scratch = Scratch::taught();
    scratch.run("program set --data data bolts --accept bolt").ok();
    let rig = Rig::start(&scratch, |settings| settings.trigger.mode = TriggerMode::Demand);
    rig.play(vec![side_by_side("gear")]);
    let (station, is_done) = (rig.station.clone(), Arc::new(AtomicBool::new(false)));
    let switcher = thread::spawn({
        let is_done = is_done.clone();
        move || {
            let programs = (0..2).cycle().take_while(|_| !is_done.load(Ordering::SeqCst));
            programs.for_each(|program| station.request_program(program).carry_out().unwrap());
        }
    });
    let mut counts = [0; 2];
    while counts.iter().any(|&count| count < 25) {
        rig.station.trigger().unwrap();
        let verdict = rig.verdict();
        assert_eq!(verdict.reason == Some(Rejection::Program), verdict.program == 1, "{verdict:?}");
        counts[verdict.program as usize] += 1;
    }
    is_done.store(true, Ordering::SeqCst);
    switcher.join().unwrap();
}
