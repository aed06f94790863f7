//! `doctor` with a camera that is a program, and the board profiles. `tests/board` tries a device and pins.
#![cfg(target_os = "linux")]

use std::{fs, net::TcpListener, path::Path};

use edge_runtime::{picture::Picture, settings::Settings};

use crate::{
    Scratch,
    belt::{frames, mjpeg},
};

/// It repeats one picture, and however busy the machine is, it is not taken for a broken one.
const CAMERA: &str = "[camera]\nfrozen_ms = 0\nstall_ms = 60000\nmax_gap_ms = 60000
command = ['sh', '-c', 'while cat frame.jpg; do sleep 0.05; done']";

fn examine(scratch: &Scratch, settings: &str, frame: Picture) -> (i32, String) {
    scratch.write("frame.jpg", mjpeg(vec![frame]));
    scratch.write("station.toml", settings);
    let outcome = scratch.run("doctor --data data --config station.toml");
    (outcome.code, outcome.stdout)
}

/// The subjects that have this grade. Each must be given a remedy.
fn subjects<'a>(report: &'a str, grade: &str) -> Vec<&'a str> {
    let graded = report.lines().filter(|line| line.starts_with("FAIL") || line.starts_with("warn"));
    assert_eq!(graded.count(), report.matches("\n      remedy: ").count(), "{report}");
    report.lines().filter_map(|line| line.strip_prefix(grade)?.trim().split(':').next()).collect()
}

#[test]
fn a_sound_station_passes_and_is_left_as_it_was() {
    let scratch = Scratch::taught();
    let files = || fs::read_dir(scratch.path("data")).unwrap().count();
    let (library, files_before) = (scratch.read("data/library.sqlite3"), files());
    let (code, report) = examine(&scratch, CAMERA, frames(&["gear"]).swap_remove(16));
    assert_eq!((code, subjects(&report, "FAIL")), (0, vec![]), "{report}");
    ["2 views of 2 classes", "sh gives 480x270", "ok    exposure: the median", "ok    model"]
        .iter()
        .for_each(|words| assert!(report.contains(words), "{report}"));
    assert!(scratch.read("data/library.sqlite3") == library);
    assert_eq!(files(), files_before);
}

#[test]
fn every_failure_is_named_in_one_run_with_its_remedy() {
    let (scratch, taken) = (Scratch::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    scratch.write("data/library.sqlite3", "not a library");
    scratch.write("cut.onnx", &include_bytes!("../formats/1/model.onnx")[..500]);
    let settings = format!(
        "model = 'cut.onnx'\nconsole.listen = '192.0.2.1:8080'\nmodbus.listen = '{}'\n\
         mqtt = {{ host = 'localhost', ca_file = 'gone.pem' }}\npins.pass.line = 'no such line'\n\
         camera.command = ['./no-such-camera']",
        taken.local_addr().unwrap()
    );
    let (code, report) = examine(&scratch, &settings, Picture::new(64, 64));
    let failed = vec!["library", "model", "console", "modbus", "mqtt", "camera", "pins"];
    assert_eq!((code, subjects(&report, "FAIL")), (1, failed), "{report}");
    assert_eq!(scratch.read("data/library.sqlite3"), b"not a library");

    let (code, report) = examine(&Scratch::new(), "treshold = 0.9", Picture::new(64, 64));
    assert_eq!((code, subjects(&report, "FAIL")), (1, vec!["settings"]), "{report}");
}

#[test]
fn a_brokers_file_that_can_be_read_but_would_stop_the_station_fails() {
    let scratch = Scratch::new();
    scratch.write("ca.pem", "no certificate");
    scratch.save("frames/0.png", &Picture::new(64, 64));
    let settings = "source = 'frames'\nmqtt = { host = 'localhost', ca_file = 'ca.pem' }";
    let (code, report) = examine(&scratch, settings, Picture::new(64, 64));
    assert_eq!((code, subjects(&report, "FAIL")), (1, vec!["mqtt"]), "{report}");
    assert!(report.contains("no PEM certificate"), "{report}");
}

#[test]
fn a_covered_lens_fails_and_a_washed_out_picture_is_warned_of() {
    let (code, report) = examine(&Scratch::new(), CAMERA, Picture::new(64, 64));
    assert!(code == 1 && report.contains("FAIL  camera: lens-covered"), "{report}");
    let (code, report) = examine(&Scratch::new(), CAMERA, Picture::from_pixel(64, 64, [255; 3].into()));
    assert!(code == 0 && report.contains("warn  exposure: the median level is 255 of 255, and 100%"), "{report}");
}

#[test]
fn the_settings_file_names_a_model_beside_itself_and_the_flag_overrides_it() {
    let scratch = Scratch::new();
    scratch.write("etc/station.toml", "model = 'mine.onnx'");
    scratch.write("good.onnx", include_bytes!("../formats/1/model.onnx"));
    scratch.save("frames/0.png", &Picture::new(64, 64));
    let run = "run --data data --config etc/station.toml --source frames";
    scratch.run(run).fails_with(&["model etc/mine.onnx"]);
    scratch.run(&format!("{run} --model good.onnx")).ok();
}

#[test]
fn every_profile_is_valid_with_all_its_options_and_its_lines_are_in_the_manual() {
    let (scratch, boards) = (Scratch::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../boards"));
    for board in ["raspberry-pi-4", "raspberry-pi-5", "jetson-nano", "jetson-orin-nano"] {
        let path = boards.join(format!("{board}.toml"));
        let settings = Settings::read(&path).unwrap();
        assert!(settings.camera.command.is_empty() && settings.console.listen.unwrap().ip().is_loopback());

        let text = fs::read_to_string(path).unwrap();
        let lines =
            text.lines().map(|line| line.strip_prefix("# ").filter(|rest| rest.contains(" = ")).unwrap_or(line));
        scratch.write("all.toml", Vec::from_iter(lines).join("\n"));
        let Settings { camera, pins, .. } = Settings::read(&scratch.path("all.toml")).unwrap();
        assert!(!camera.command.is_empty());
        for (key, pin) in [
            ("button", pins.button),
            ("lock", pins.lock),
            ("trigger", pins.trigger),
            ("belt_running", pins.belt_running),
            ("pass", pins.pass),
            ("reject", pins.reject),
            ("ready", pins.ready),
            ("heartbeat", pins.heartbeat),
            ("lamp_taught", pins.lamp_taught),
            ("lamp_known", pins.lamp_known),
            ("lamp_refused", pins.lamp_refused),
        ] {
            let row = include_str!("../../docs/boards.md").lines().find(|row| row.starts_with(&format!("| `{key}` |")));
            assert!(row.unwrap().contains(&format!("`{}`", pin.unwrap().line)), "{board}: {key}");
        }
    }
}

#[test]
fn a_clock_that_is_behind_the_library_and_a_pi_camera_that_is_half_locked_are_named() {
    let scratch = Scratch::taught();
    let library = rusqlite::Connection::open(scratch.path("data/library.sqlite3")).unwrap();
    library.execute_batch("UPDATE changes SET made_at = made_at + 14 * 3600").unwrap();
    scratch.write("belt.jpg", crate::belt::mjpeg(vec![crate::photograph("gear", 0)]));
    scratch.write("rpicam-vid", "while cat belt.jpg; do sleep 0.05; done");
    let camera =
        "command = ['sh', 'rpicam-vid', '--shutter', '4000'], frozen_ms = 0, max_gap_ms = 60000, stall_ms = 60000";
    scratch.write("station.toml", format!("camera = {{ {camera} }}"));
    // The machine's own clock may well be confirmed.
    scratch.write("bin/timedatectl", "#!/bin/sh\necho no");
    scratch.command("chmod", "+x bin/timedatectl").status().unwrap();
    let mut doctor = scratch.command(crate::PROGRAM, "doctor --data data --wait 0 --config station.toml");
    let path = format!("{}:{}", scratch.path("bin").display(), std::env::var("PATH").unwrap());
    let said = crate::Outcome::of(doctor.env("PATH", path)).stdout;
    for finding in ["warn  clock: ", "but the library was changed at", "Add --gain and --awbgains to camera.command"] {
        assert!(said.contains(finding), "{said}");
    }
}
