//! A recording that stays open, with `--replay`.

use serde_json::json;

use super::{Served, wait_for};
use crate::{
    PROGRAM, Scratch,
    belt::{frames, save_frames},
};

/// Every time limit is as short as it may be, so that a pause would break it.
const IMPATIENT: &str = "camera = { stall_ms = 100, frozen_ms = 1, max_gap_ms = 10 }\n";

fn replay(scratch: &Scratch, settings: &str) -> Served {
    scratch.write("station.toml", format!("source = 'belt'\n{IMPATIENT}{settings}"));
    Served::start(
        scratch.command(PROGRAM, "run --data data --config station.toml --replay --json --listen 127.0.0.1:0"),
    )
}

#[test]
fn it_waits_at_its_end_and_each_loop_gives_the_same_verdicts() {
    let scratch = Scratch::taught();
    // It begins with one part in view and ends with another, at about the same place.
    let [gear, bolt] = ["gear", "bolt"].map(|name| frames(&[name]));
    let film = [&gear[14..], &bolt[..15]].concat();
    save_frames(&scratch, &film);
    let once = scratch.run("run --data data --source belt --json").ok().column("class");
    assert_eq!(once, ["gear", "bolt"]);

    let (station, length) = (replay(&scratch, ""), film.len() as u64);
    let at_end = json!({ "paused": true, "loop": false, "frame": length, "frames": length });
    station.await_status(|status| status["replay"] == at_end && status["passed"] == 2);
    // With no new frame, this waits for longer than any of the limits.
    assert_eq!(station.get(&format!("live?after={length}")).ok().json()["frame"], length);

    station.send("PATCH", "replay", json!({ "loop": true, "paused": false })).ok();
    station.await_status(|status| status["frames"].as_u64() > Some(2 * length));
    station.send("PATCH", "replay", json!({ "loop": false })).ok();
    station.await_status(|status| status["replay"] == at_end && status["frames"].as_u64().unwrap() % length == 0);
    let status = station.get("status").json();
    assert_eq!((&status["ready"], &status["fault_counts"]), (&json!(true), &json!({})));
    let class = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["class"].clone();
    let (printed, passes) = (station.stop(), status["frames"].as_u64().unwrap() / length);
    assert_eq!(Vec::from_iter(printed.lines().map(class)), ["gear", "bolt"].repeat(passes as usize));
}

#[test]
fn a_step_shows_one_frame_and_a_trigger_judges_the_paused_one() {
    let scratch = Scratch::taught();
    save_frames(&scratch, &frames(&["gear"])[..17]);
    let station = replay(&scratch, "trigger = { mode = 'demand', timeout_ms = 600_000 }");
    station.await_status(|status| status["replay"]["paused"] == true && status["frames"] == 17);
    station.send("POST", "trigger", json!({})).ok();
    station.await_status(|status| status["last"]["class"] == "gear");

    for (route, frame, seen) in [("step", 1, 18), ("step", 2, 19), ("rewind", 1, 20)] {
        station.send("POST", &format!("replay/{route}"), json!({})).ok();
        wait_for(|| station.get("live").json()["frame"] == seen);
        let state = json!({ "paused": true, "loop": false, "frame": frame, "frames": 17 });
        assert_eq!(station.get("status").json()["replay"], state);
    }
}

#[test]
fn only_a_recording_with_a_console_is_replayed() {
    let scratch = Scratch::taught();
    save_frames(&scratch, &frames(&["gear"])[..2]);
    scratch.run("run --data data --replay --source belt").fails_with(&["--listen"]);
    scratch.run("run --data data --replay --source - --listen 127.0.0.1:0").fails_with(&["can be replayed"]);
    let station = Served::run(&scratch, "");
    assert_eq!(station.get("status").json()["replay"], json!(null));
    station.send("POST", "replay/step", json!({})).refused(409, "not replaying");
}

#[test]
fn a_recording_drives_no_pin_plc_or_broker_unless_it_is_asked_to() {
    let scratch = Scratch::taught();
    save_frames(&scratch, &frames(&["gear"]));
    // The pin does not exist and the PLC's port is taken, so either would stop the start.
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let (pin, plc) = ("pins.pass.line = 'no such line'".to_owned(), format!("modbus.listen = '{address}'"));
    let broker = format!("mqtt = {{ host = '127.0.0.1', port = {}, tls = false }}", address.port());
    let station = replay(&scratch, &format!("{pin}\n{plc}\n{broker}"));
    station.await_status(|status| status["passed"] == 1);
    station.stop();
    taken.set_nonblocking(true).unwrap();
    assert!(taken.accept().is_err(), "the broker was called");
    for (settings, refusal) in [(pin, "pins.pass"), (plc, "cannot serve Modbus")] {
        scratch.write("station.toml", format!("source = 'belt'\n{settings}"));
        assert!(scratch.run("run --data data --config station.toml").ok().stderr.contains("--drive-outputs"));
        let asked = "run --data data --config station.toml --replay --listen 127.0.0.1:0 --drive-outputs";
        scratch.run(asked).fails_with(&[refusal]);
    }
}
