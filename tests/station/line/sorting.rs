//! Chutes, an encoder that fails, and what a verdict tells of its frame.

use std::time::Instant;

use edge_runtime::{Fault, panel::Count, settings::Settings};

use super::rig::{Rig, wait_until};
use crate::Scratch;

fn with_chutes(settings: &mut Settings, head: &str, key: &str) {
    let chute = |number: u32| format!("[[chutes]]\npin.line = 'chute {number}'\n{key} = {}\n", 4000 + 500 * number);
    let read: Settings = toml::from_str(&[head, &chute(1), &chute(2)].concat()).unwrap();
    (settings.chutes, settings.encoder, settings.outputs.distance_mm) =
        (read.chutes, read.encoder, read.outputs.distance_mm);
}

#[test]
fn each_class_goes_to_its_chute_and_a_rejects_frame_is_kept() {
    let scratch = Scratch::taught();
    scratch.run("program change --data data all --chute bolt=9").fails_with(&["8"]);
    scratch.run("program change --data data all --chute bolt=2 --chute gear=3").ok();
    let mut rig = Rig::launch(&scratch, |settings| {
        with_chutes(settings, "", "delay_ms");
        settings.history.keep_frames = true;
    });
    rig.await_faults(&[Fault::SortingUnset]);
    scratch.run("program change --data data all --chute gear=1").ok();
    rig.await_faults(&[]);
    let rises = || rig.wires.chutes.each_ref().map(|wire| wire.rises());
    for (id, part, chute, pulses, chutes) in [
        (1, "bolt", Some(2), [1, 0], [0, 1]),
        (2, "stranger", None, [1, 1], [0, 1]),
        (3, "gear", Some(1), [2, 1], [1, 1]),
    ] {
        rig.pass_by(part);
        let verdict = rig.verdict();
        assert_eq!((verdict.chute, verdict.history_id, verdict.encoder), (chute, Some(id), None));
        assert!(verdict.captured < verdict.time);
        rig.await_pulses(pulses);
        wait_until("the chute", || rises() == chutes && !rig.wires.chutes.iter().any(|wire| wire.is_high()));
    }
    let frame = rig.station.history(|history| history.frame(2)).unwrap();
    assert_eq!(image::load_from_memory(&frame).unwrap().width(), 480);
    rig.stop();
    let history = scratch.run("history --data data --json");
    assert_eq!(
        [history.column("chute"), history.column("has_frame")],
        [["1", "null", "2"], ["false", "true", "false"]]
    );
}

#[test]
fn an_encoder_needs_a_scale_and_fails_if_it_stands_still_or_races() {
    let scratch = Scratch::taught();
    let head = "outputs.distance_mm = 300\n[encoder]\na.line = 'a'\nmm_per_count = 1\nruns = 'right'\n";
    let rig = Rig::launch(&scratch, |settings| with_chutes(settings, head, "distance_mm"));
    rig.await_faults(&[Fault::SortingUnset]);
    scratch.run("scale --data data --length-mm 60 bolt.png").ok();
    rig.await_faults(&[]);
    let count =
        |counts| rig.wires.counts.lock().unwrap().extend(vec![Count { at: Instant::now(), is_forward: true }; counts]);

    rig.pass_by("bolt");
    rig.await_faults(&[Fault::EncoderFailed]);
    count(1);
    rig.await_faults(&[]);

    count(1000);
    rig.next(|event| serde_json::to_string(&event).unwrap().contains("a second").then_some(()));
    rig.await_faults(&[]);
    assert_eq!([&rig.wires.pass, &rig.wires.chutes[0], &rig.wires.chutes[1]].map(|wire| wire.rises()), [0; 3]);
}
