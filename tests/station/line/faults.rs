use std::{fs, iter, thread, time::Duration};

use edge_runtime::{
    Fault, Library, Station, Tuning,
    firmware::{Firmware, Rejection},
    library::programs,
    model::Model,
    panel::Pins,
    picture::Picture,
    settings::{Masks, Settings},
    source::Source,
};

use super::rig::{Condition, Rig, wait_until};
use crate::{Scratch, belt::frames};

impl Rig {
    #[track_caller]
    fn assert_recovered(&self) {
        self.await_faults(&[]);
        self.pass_by("gear");
        assert!(self.station.status().last.unwrap().answer.main.class.is_some_and(|class| class == "gear"));
    }
}

#[test]
fn a_failing_camera_drops_ready_but_not_the_heartbeat_and_is_taken_back() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |settings| settings.camera.stall_ms = 3000);
    for (condition, fault) in [
        (Condition::Unplugged, Fault::CameraMissing),
        (Condition::Silent, Fault::CameraStalled),
        (Condition::Corrupt, Fault::CorruptFrames),
    ] {
        rig.set_condition(condition);
        rig.await_faults(&[fault]);
        let beats = rig.wires.heartbeat.rises();
        wait_until("the heartbeat", || rig.wires.heartbeat.rises() > beats + 1);
        rig.set_condition(Condition::Working);
        rig.assert_recovered();
    }
    assert_eq!(rig.station.status().counters.verdicts.values().sum::<u64>(), 3);
}

#[test]
fn a_covered_lens_a_frozen_picture_and_a_region_outside_it_are_named() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |_| {});
    rig.play(vec![Picture::from_pixel(480, 270, image::Rgb([20; 3]))]);
    rig.await_faults(&[Fault::LensCovered]);
    rig.play(frames(&[]));
    rig.assert_recovered();
    for (region, faults) in [("--region 400,0,100,100", &[Fault::RegionOutside][..]), ("", &[])] {
        scratch.run(&format!("program set --data data all {region}")).ok();
        rig.await_faults(faults);
    }
    rig.assert_recovered();
    drop(rig);

    let rig = Rig::start(&scratch, |settings| settings.camera.frozen_ms = 3000);
    rig.await_faults(&[Fault::PictureFrozen]);
    rig.camera.lock().unwrap().pictures.extend(frames(&["gear"]));
    assert!(rig.verdict().passed);
}

#[test]
fn a_long_wait_before_the_run_is_no_stall() {
    let scratch = Scratch::new();
    let station = Station::new(Library::open(&scratch.path("data")).unwrap(), Model::built_in().unwrap()).unwrap();
    let source = Source::live("empty", |_| Ok(Box::new(iter::empty())));
    let firmware = Firmware::new(station, Settings::default(), source, Pins::default()).unwrap();
    let station = firmware.handle("test");
    thread::sleep(Duration::from_millis(5100));
    let running = thread::spawn(|| firmware.run().unwrap());
    wait_until("the camera's fault", || station.status().counters.fault_counts.contains_key(&Fault::CameraStalled));
    station.stop();
    running.join().unwrap();
    assert_eq!(station.status().counters.fault_counts, [(Fault::CameraStalled, 1)].into());
}

#[test]
fn a_vanished_library_rejects_even_known_parts_until_it_is_restored() {
    let scratch = Scratch::taught();
    scratch.run("backup --data data saved").ok();
    let rig = Rig::start(&scratch, |_| {});
    fs::remove_file(scratch.path("data/library.sqlite3")).unwrap();
    rig.await_faults(&[Fault::LibraryUnreadable]);
    rig.pass_by("gear");
    assert_eq!(rig.verdict().reason, Some(Rejection::Fault));
    scratch.run("restore --data data saved").ok();
    rig.await_faults(&[]);
    rig.pass_by("gear");
    assert!(rig.verdict().passed);
}

#[test]
fn a_locked_history_delays_no_verdict_and_loses_none() {
    let scratch = Scratch::taught();
    let mut rig = Rig::start(&scratch, |_| {});
    rig.pass_by("gear");
    rig.station.history(|_| Ok(())).unwrap();
    let files = || {
        ["library", "history"]
            .map(|name| fs::metadata(scratch.path(format!("data/{name}.sqlite3"))).unwrap().modified().unwrap())
    };
    let written = files();
    rig.play(frames(&[]));
    rig.station.history(|_| Ok(())).unwrap();
    assert_eq!(files(), written, "idling writes nothing");

    let holder = rusqlite::Connection::open(scratch.path("data/history.sqlite3")).unwrap();
    holder.execute_batch("BEGIN EXCLUSIVE").unwrap();
    rig.pass_by("gear");
    let station = rig.station.clone();
    let writer = thread::spawn(move || station.history(|_| Ok(())));
    rig.pass_by("stranger");
    assert_eq!([(); 3].map(|()| rig.verdict().passed), [true, true, false]);
    drop(holder);
    writer.join().unwrap().ok();
    rig.stop();
    assert_eq!(scratch.run("history --data data --json").column("verdict"), ["unfamiliar", "known", "known"]);
}

#[test]
fn a_bright_cover_is_a_fault_that_answers_a_trigger_at_once() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |settings| settings.trigger.mode = edge_runtime::settings::TriggerMode::Demand);
    rig.play(vec![Picture::from_pixel(480, 270, image::Rgb([255; 3]))]);
    rig.await_faults(&[Fault::LensCovered]);
    rig.station.trigger().unwrap();
    assert!(rig.verdict().answer.error.unwrap().contains("lens-covered"));
    rig.stop_in_view("gear");
    rig.await_faults(&[]);
    rig.station.trigger().unwrap();
    assert!(rig.verdict().passed);
}

#[test]
fn a_mask_across_the_belt_passes_no_part_twice_and_one_over_all_of_it_is_no_readiness() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |_| {});
    let mask = |masks: &[[u32; 4]]| {
        let mut tuning = Tuning::default();
        tuning.masks = Some(Masks::new(masks).unwrap());
        rig.station.edit(|library| programs::save(library, Some(0), "all", &[].into(), &[].into(), tuning)).unwrap();
    };
    mask(&[[220, 0, 40, 270]]);
    rig.pass_by("gear");
    rig.await_faults(&[Fault::Masked]);
    assert_eq!(rig.station.status().counters.passed, 0);
    mask(&[[0, 0, 480, 20]]);
    rig.assert_recovered();
    mask(&[[0, 0, 480, 270]]);
    rig.await_faults(&[Fault::Masked]);
}
