use std::{thread, time::Duration};

use serde_json::{Value, json};

use super::{Served, belt};
use crate::Scratch;

/// The frame of a one-part belt that has it in the middle.
const MIDDLE: usize = 16;

#[test]
fn a_part_is_taught_from_a_held_frame_long_after_it_has_left() {
    let scratch = Scratch::new();
    let (station, frames) = (Served::run(&scratch, ""), belt(&["gear"]));
    station.get("live").refused(503, "no picture");
    station.show(&frames[..=MIDDLE]);
    let live = station.get("live").json();
    assert_eq!(image::load_from_memory(&station.get("live/picture").ok().body).unwrap().width(), live["width"]);
    station.send("POST", "live/hold", json!({ "frame": live["frame"] })).ok();
    station.show(&frames[MIDDLE + 1..]);
    assert_eq!(station.get("status").json()["last"]["verdict"], "unfamiliar");
    let empty = &frames[frames.len() - 1..];
    let unheld = station.get("live").json()["frame"].clone();
    (0..25).for_each(|_| station.show(empty));
    station.send("POST", "live/hold", json!({ "frame": unheld })).refused(410, "no longer kept");

    let lesson = |track: &Value| json!({ "frame": live["frame"], "track": track, "shows": "new-class", "name": "cog" });
    station.send("POST", "teach", lesson(&json!(999))).refused(409, "not in the picture");
    let taught = station.send("POST", "teach", lesson(&live["parts"][0]["track"])).ok().json();
    assert_eq!(taught, json!({ "class": { "id": 1, "name": "cog", "views": 1 }, "view_id": 1, "warnings": [] }));
    assert_eq!(station.send("POST", "teach", lesson(&live["parts"][0]["track"])).ok().json(), taught, "a repeat");
    let mut other = lesson(&live["parts"][0]["track"]);
    other["name"] = " cog".into();
    station.send("POST", "teach", other).refused(409, "already a class");
    station.show(&frames);
    let status = station.get("status").json();
    assert_eq!(
        [&status["last"]["class"], &status["passed"], &status["rejected"]],
        [&json!("cog"), &json!(1), &json!(1)]
    );
    assert_eq!(station.get("scores").json(), json!([status["last"]["score"]]));
    assert_eq!(station.get("changes?limit=1").json()[0]["origin"], "console");
}

#[test]
fn a_press_that_is_not_repeated_lets_go() {
    let scratch = Scratch::new();
    let (station, frames) = (Served::run(&scratch, "teaching.timeout_s = 600"), belt(&["gear"]));
    station.show(&frames[..=MIDDLE]);
    let is_told = || {
        station.show(&frames[MIDDLE..=MIDDLE]);
        !station.class_names().is_empty()
    };
    // The station ignores a button that is down as it starts, so it may take a second press.
    super::wait_for(|| {
        station.send("PUT", "button", json!({ "pressed": true })).ok();
        (0..50).any(|_| is_told())
    });
    // A button that was still down could not be pressed again.
    let mut events = station.events();
    let is_known = thread::spawn(move || events.any(|event| event["outcome"] == "known"));
    super::wait_for(|| {
        station.send("PUT", "button", json!({ "pressed": true })).ok();
        (0..70).any(|_| is_told() && is_known.is_finished())
    });
    assert!(is_known.join().unwrap());
    assert_eq!(station.class_names(), ["part-1"]);
}

#[test]
fn a_program_is_changed_one_value_at_a_time_and_the_lock_spares_only_switching() {
    let scratch = Scratch::taught();
    let station = Served::run(&scratch, "threshold = 0.8");
    let program = json!({ "name": "bolts", "accepts": [1], "tuning": { "region": [0, 10, 400, 250] } });
    assert_eq!(station.send("POST", "programs", program).ok().json()["id"], 1);
    let tune = |tuning: Value| station.send("PATCH", "programs/1", json!({ "tuning": tuning }));
    tune(json!({ "threshold": 0.7 })).ok();
    tune(json!({ "threshold": 0 })).refused(409, "above 0");
    tune(json!({ "treshold": 0.5 })).refused(409, "treshold");

    station.send("PUT", "lock", json!({ "locked": true })).ok();
    tune(json!({ "threshold": 0.1 })).refused(423, "locked");
    station.upload("DELETE", "classes/1", &[]).refused(423, "locked");
    station.upload("POST", "restore", &station.get("backup").ok().body).refused(423, "locked");
    station.upload("POST", "programs/1/switch", &[]).ok();
    station.show(&belt(&["gear"]));
    let status = station.get("status").json();
    assert_eq!(
        json!([status["threshold"], status["region"], status["lock"], status["last"]["reason"]]),
        json!([0.7, [0, 10, 400, 250], "switch", "program"])
    );

    station.send("PUT", "lock", json!({ "locked": false })).ok();
    assert_eq!(tune(json!({ "threshold": null })).ok().json()["accepts"], json!([1]));
    assert_eq!(station.get("status").json()["threshold"], 0.8);
    station.upload("DELETE", "programs/1", &[]).refused(409, "is running");
}

#[test]
fn a_size_tolerance_outlasts_other_changes_and_the_status_gives_the_one_in_force() {
    let scratch = Scratch::taught();
    let in_force = |station: &Served| station.get("status").json()["size_tolerance"].as_f64();
    let station = Served::run(&scratch, "size_tolerance = 20");
    assert_eq!(in_force(&station), Some(20.0));
    let program = json!({ "name": "bolts", "accepts": [1], "tuning": { "size_tolerance": 7.5 } });
    station.send("POST", "programs", program).ok();
    station.upload("POST", "programs/1/switch", &[]).ok();
    for change in [json!({ "name": "both", "accepts": [1, 2] }), json!({ "tuning": { "max_turn": 10 } })] {
        station.send("PATCH", "programs/1", change).ok();
        assert_eq!(in_force(&station), Some(7.5));
    }
    drop(station);
    assert_eq!(in_force(&Served::run(&scratch, "ignore_size = true")), None);
}

#[test]
fn a_trigger_does_not_wait_behind_requests_that_wait_for_the_disk() {
    let scratch = Scratch::taught();
    let station = Served::run(&scratch, "trigger.mode = 'demand'");
    let library = rusqlite::Connection::open(scratch.path("data/library.sqlite3")).unwrap();
    library.execute_batch("BEGIN EXCLUSIVE").unwrap();
    thread::scope(|scope| {
        let readers = [(); 4].map(|()| scope.spawn(|| station.get("classes")));
        // For their requests to arrive.
        thread::sleep(Duration::from_secs(1));
        assert_eq!(station.upload("POST", "trigger", &[]).ok().json()["trigger"], 1);
        assert!(readers.iter().all(|reader| !reader.is_finished()));
        drop(library);
    });
}

#[test]
fn a_class_that_is_taught_twice_shows_as_a_look_alike() {
    let scratch = Scratch::taught();
    scratch.run("enroll --data data --name cog gear.png").ok();
    let station = Served::run(&scratch, "");
    let threshold = station.get("status").json()["threshold"].as_f64();
    let [bolt, gear] = [1, 2].map(|id| station.get(&format!("classes/{id}")).ok().json()["look_alike"].clone());
    assert!(gear["name"] == "cog" && gear["score"].as_f64() >= threshold, "{gear}");
    assert!(bolt["score"].as_f64() < threshold, "{bolt}");
}

#[test]
fn a_bad_request_is_told_why() {
    let scratch = Scratch::taught();
    let station = Served::run(&scratch, "");
    assert_eq!(station.get("classes").json()[1], json!({ "id": 2, "name": "gear", "views": 1 }));
    let rename = |body: Value| station.send("PATCH", "classes/1", body);
    rename(json!({ "name": "gear" })).refused(409, "already a class");
    rename(json!({ "name": " " })).refused(422, "empty");
    rename(json!({ "nmae": "x" })).refused(422, "nmae");
    rename(json!({ "name": "x".repeat(270_000) })).refused(413, "256 KiB");
    station.upload("PATCH", "classes/1", b"{").refused(400, "JSON");
    station.with("Content-Type", "text/plain").upload("PUT", "lock", b"{}").refused(415, "application/json");
    let lesson = json!({ "frame": 1, "track": 1, "shows": "new-class", "acept": false });
    station.send("POST", "teach", lesson).refused(422, "acept");
    station.upload("DELETE", "views/1", &[]).refused(409, "only view");
    station.upload("POST", "trigger", &[]).refused(409, "takes no triggers");
    station.get("history?limit=1001").refused(400, "from 1 to 1000");
    station.get("classes/bolt").refused(400, "bolt");
    for route in ["classes/9", "classes/9/views", "views/9/picture", "history/9/picture"] {
        station.get(route).refused(404, "id 9");
    }
    station.get("nothing").refused(404, "Not Found");
    assert_eq!(station.get("restore").refused(405, "Not Allowed").header("allow"), Some("POST"));
    assert_eq!(station.class_names(), ["bolt", "gear"]);
}
