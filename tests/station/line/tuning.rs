use edge_runtime::{
    CalibrateOptions, Error, Fault, RescaleOptions, Tuning, Warning,
    firmware::{Event, Lock, Rejection, Review, Teaching, ThresholdSource},
    library::{captures, programs},
    settings::TriggerMode,
};

use super::rig::{Rig, wait_until};
use crate::{Scratch, belt::frames, tuning::nearer};

fn await_warnings(rig: &Rig, warnings: &[Fault]) {
    wait_until(&format!("{warnings:?}"), || {
        rig.station.status().faults.iter().map(|raised| &raised.fault).eq(warnings)
    });
    assert!(rig.station.status().ready);
}

fn rescale(rig: &Rig, class_id: i64) -> (f32, Vec<usize>) {
    let live = rig.station.live().unwrap();
    let rescaling = rig.station.rescale(&live, live.parts[0].track, class_id, &RescaleOptions::default()).unwrap();
    (rescaling.factor, rescaling.classes.iter().map(|class| class.rescaled).collect())
}

#[test]
fn another_camera_stops_the_line_until_a_known_part_is_measured() {
    let scratch = Scratch::new();
    let rig = Rig::start(&scratch, |_| {});
    rig.camera.lock().unwrap().make = Some("first".into());
    rig.stop_in_view("gear");
    rig.wires.button.press(1);
    assert_eq!(rig.teaching(), "taught part-1 1");
    await_warnings(&rig, &[]);

    rig.camera.lock().unwrap().make = Some("second".into());
    rig.await_faults(&[Fault::CameraChanged]);
    assert!(rig.station.status().faults[0].detail.contains("480×270 from \"first\""));
    assert_eq!(rescale(&rig, 1), (1.0, vec![1]));
    await_warnings(&rig, &[]);
    rig.station.edit(captures::undo_rescale).unwrap();
    rig.await_faults(&[Fault::CameraChanged]);
}

#[test]
fn a_lowered_camera_stops_the_line_and_what_is_taught_meanwhile_is_not_rescaled() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |_| {});
    let near = |part: &str| Vec::from_iter(frames(&[part]).iter().map(|frame| nearer(frame, 1.25)));
    let gear = near("gear");
    (0..4).for_each(|_| rig.play(gear.clone()));
    rig.await_faults(&[Fault::SizesChanged]);
    let bracket = near("stranger");
    rig.play(bracket[..=16].to_vec());
    let live = rig.station.live().unwrap();
    rig.station.teach(&live, live.parts[0].track, Review::NewClass { name: None, accept: true }).unwrap();
    rig.play([&bracket[16..], &gear[..=16]].concat());

    let (factor, rescaled) = rescale(&rig, 2);
    assert!((factor - 1.25).abs() < 0.06 && rescaled == [1, 1, 0], "{factor} {rescaled:?}");
    await_warnings(&rig, &[]);
}

#[test]
fn at_another_resolution_not_even_the_first_part_of_the_taught_size_passes() {
    let scratch = Scratch::new();
    scratch.save("gear.png", &frames(&["gear"])[16]);
    scratch.run("enroll --data data --name gear gear.png").ok();
    let rig = Rig::start(&scratch, |_| {});
    let narrower = |frame| image::imageops::crop_imm(frame, 20, 0, 440, 270).to_image();
    let film = frames(&["gear"]);
    rig.play(film.iter().map(narrower).collect());
    let verdict = rig.verdict();
    assert_eq!((verdict.answer.main.class.as_deref(), verdict.reason), (Some("gear"), Some(Rejection::Fault)));
    rig.await_faults(&[Fault::CameraChanged]);
}

#[test]
fn after_parts_of_another_size_nothing_passes_even_after_a_restart_until_somebody_says_that_they_were_wrong() {
    let scratch = Scratch::taught();
    let near = Vec::from_iter(frames(&["gear"]).iter().map(|frame| nearer(frame, 1.25)));
    let stop = |rig: &Rig| {
        (0..6).for_each(|_| rig.play(near.clone()));
        rig.await_faults(&[Fault::SizesChanged]);
    };
    let reason_for_a_gear = |rig: &Rig| {
        let before = rig.station.status().last.map_or(0, |last| last.number);
        rig.pass_by("gear");
        rig.next(|event| match event {
            Event::Verdict(verdict) if verdict.number > before => Some(verdict.reason),
            _ => None,
        })
    };
    let rig = Rig::start(&scratch, |_| {});
    stop(&rig);
    // After a zoom, the next size down looks just like these.
    assert_eq!([(); 6].map(|()| reason_for_a_gear(&rig)), [Some(Rejection::Fault); 6]);
    drop(rig);

    let rig = Rig::launch(&scratch, |settings| settings.teaching.locked = true);
    rig.await_faults(&[Fault::SizesChanged]);
    assert_eq!(reason_for_a_gear(&rig), Some(Rejection::Fault));
    scratch.run("rescale --data data --wrong-parts").ok();
    rig.await_faults(&[]);
    assert_eq!(reason_for_a_gear(&rig), None);
    stop(&rig);
    rig.wires.button.press(3);
    rig.await_faults(&[]);
}

#[test]
fn what_the_settings_or_the_key_lock_is_not_unlocked_or_forced_by_a_command() {
    let scratch = Scratch::taught();
    let assert_locked = |by: &str| {
        for command in ["calibrate --force", "calibrate --undo", "rescale --name gear gear.png", "unlock"] {
            scratch.run(&format!("{command} --data data")).fails_with(&["locked by", by]);
        }
    };
    let rig = Rig::start(&scratch, |settings| settings.teaching.locked = true);
    assert!(matches!(rig.station.set_locked(false), Err(Error::Locked(Lock::Setting))));
    drop(rig);
    assert_locked("the settings file");

    let rig = Rig::start(&scratch, |_| {});
    let is_refused = || scratch.run("unlock --data data").code != 0;
    wait_until("the settings' lock is gone", || !is_refused());
    rig.wires.key.set(true);
    wait_until("the key", is_refused);
    assert_locked("the key");
    drop(rig);
    drop(Rig::start(&scratch, |_| {}));
    scratch.run("calibrate --data data --force").ok();
}

#[test]
fn the_button_tells_of_a_near_twin() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |settings| settings.trigger.mode = TriggerMode::Demand);
    rig.stop_in_view("gear");
    rig.station.trigger().unwrap();
    let score = rig.verdict().answer.main.score.unwrap();
    let mut tuning = Tuning::default();
    tuning.threshold = Some((1.0 + score) / 2.0);
    rig.station.edit(|library| programs::save(library, Some(0), "all", &[].into(), &[].into(), tuning)).unwrap();
    rig.wires.button.press(1);
    let warnings = rig.next(|event| match event {
        Event::Teaching(Teaching::Taught { warnings, .. }) => Some(warnings),
        _ => None,
    });
    assert!(matches!(&warnings[..], [Warning::LooksLike { class, .. }] if class == "gear"), "{warnings:?}");
    assert!(rig.station.look_alike(3).unwrap().close && !rig.station.look_alike(1).unwrap().close);
}

#[test]
fn a_calibration_yields_to_a_stricter_setting_and_to_the_key() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |settings| (settings.threshold, settings.max_turn) = (Some(0.999_999), Some(45.0)));
    let report = rig.station.calibrate(CalibrateOptions::default()).unwrap();
    assert!(report.applied && report.warnings.iter().any(|warning| warning.contains("is stricter")), "{report:?}");
    let status = rig.station.status();
    assert_eq!(
        (status.threshold, status.threshold_source, status.max_turn),
        (0.999_999, ThresholdSource::Settings, 45.0)
    );
    rig.wires.key.set(true);
    wait_until("the key", || rig.station.status().lock.is_some());
    assert!(matches!(rig.station.calibrate(CalibrateOptions::default()), Err(Error::Locked(_))));
    drop(rig);

    let rig = Rig::start(&scratch, |settings| settings.threshold = Some(0.1));
    assert_eq!(rig.station.status().threshold_source, ThresholdSource::Calibration);
    drop(rig);
    let rig = Rig::start(&scratch, |settings| settings.ignore_size = true);
    await_warnings(&rig, &[Fault::CalibrationUnused]);
    assert_eq!(rig.station.status().threshold_source, ThresholdSource::Model);
}
