//! Network cameras.
#![cfg(target_os = "linux")]

mod cameras;
mod timing;
mod trust;

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
};

use cameras::{Camera, Http, LOGIN, Rtsp, State};
use edge_runtime::settings::Settings;
use rustix::process::Signal;

use crate::{PROGRAM, Scratch, common::Outcome, line::wait_until, pipes::Running};

const SECRET: &str = "geheim";
/// A busy machine drops frames, and a drawn belt has little noise.
const LENIENT: &str = "camera = { max_gap_ms = 600_000, frozen_ms = 0 }\nconsole.listen = '127.0.0.1:0'";

/// The command lines of the station that runs in this folder, and of all that it has started.
fn commands_in(scratch: &Scratch) -> Vec<String> {
    let folder = scratch.path("").canonicalize().ok();
    let own =
        fs::read_dir("/proc").unwrap().flatten().filter(|entry| fs::read_link(entry.path().join("cwd")).ok() == folder);
    let commands = own.filter_map(|entry| fs::read_to_string(entry.path().join("cmdline")).ok());
    commands.filter(|command| !command.is_empty() && !command.contains("rtsp_camera.py")).collect()
}

fn get(console: &str, route: &str) -> String {
    let (mut stream, mut answer) = (TcpStream::connect(console).unwrap(), String::new());
    write!(stream, "GET /api/v1/{route} HTTP/1.0\r\nHost: {console}\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

fn recovers(scratch: &Scratch, camera: &mut impl Camera) {
    let url = camera.url();
    let mut station = Running::start_under("env", scratch, LENIENT, &format!("--verbose --source {url}"));
    let console = station.expect("console at").split('/').nth(2).unwrap().to_owned();
    let mut shown = String::new();
    for (mishap, fault) in [(State::Cut, "fault: camera-failed"), (State::Silent, "fault: camera-stalled")] {
        assert!(station.expect("PASS").contains("known: gear"));
        camera.set(mishap);
        station.expect(fault);
        shown += &get(&console, "status");
        camera.set(State::Filming);
        station.expect("ready");
    }
    assert!(station.expect("PASS").contains("known: gear"));
    shown += &["status", "history", "history.csv"].map(|route| get(&console, route)).concat();
    assert!(shown.contains("admin:***@127.0.0.1") && !shown.contains(SECRET), "{shown}");
    assert!(station.heard.contains("admin:***@127.0.0.1") && !station.heard.contains(SECRET), "{}", station.heard);

    let commands = commands_in(scratch).concat();
    assert!(commands.contains("admin:***@") && !commands.contains(SECRET), "{commands}");

    // The worst way to end: ffmpeg has nothing to write, so no broken pipe tells it.
    camera.set(State::Silent);
    get(&console, "live");
    station.signal(Signal::KILL);
    wait_until("ffmpeg ends", || commands_in(scratch).is_empty());
}

#[test]
fn an_http_camera_that_is_cut_or_falls_silent_is_a_fault_that_clears() {
    recovers(&Scratch::taught(), &mut Http::start());
}

#[test]
fn an_rtsp_camera_that_is_cut_or_falls_silent_is_a_fault_that_clears() {
    let scratch = Scratch::taught();
    recovers(&scratch, &mut Rtsp::start(&scratch));
}

#[test]
fn the_doctor_tries_a_network_camera_and_names_a_wrong_password_or_a_missing_ffmpeg() {
    let (scratch, camera) = (Scratch::taught(), Http::start());
    scratch.write("station.toml", "camera = { max_gap_ms = 600_000, stall_ms = 600_000, frozen_ms = 0 }");
    let doctor = |url: &str| {
        scratch.command(PROGRAM, &format!("doctor -v --data data --wait 0 --config station.toml --source {url}"))
    };
    let rtsp = Rtsp::start(&scratch);
    let (right, wrong) = (camera.url(), camera.url().replace(LOGIN, "admin:geheim2"));
    for (outcome, words) in [
        (Outcome::of(&mut doctor(&right)), ["/belt?token=***&rate=15 gives ", "camera's own settings"]),
        (Outcome::of(&mut doctor(&wrong)).fails_with(&[]), ["401", "user name and the password"]),
        (
            Outcome::of(&mut doctor(&rtsp.url().replace(LOGIN, "admin:geheim2"))).fails_with(&[]),
            ["401", "user name and the password"],
        ),
        (
            Outcome::of(doctor(&rtsp.url()).env("PATH", "")).fails_with(&[]),
            ["needs the ffmpeg program", "remedy: Install ffmpeg"],
        ),
    ] {
        assert!(words.iter().all(|word| outcome.stdout.contains(word)), "{outcome:#?}");
        assert!(!format!("{outcome:?}").contains(SECRET), "{outcome:#?}");
    }
    assert_eq!(commands_in(&scratch), [""; 0]);
}

#[test]
fn a_mistake_in_or_beside_a_url_is_named_without_its_password() {
    let scratch = Scratch::new();
    for (settings, reason) in [
        ("source = 'ftp://admin:geheim@127.0.0.1/'", "begins with rtsp://"),
        ("source = 'rtsp://admin:1/geheim@127.0.0.1/'", "%2F"),
        ("source = 'rtsp://admin:ganz geheim@127.0.0.1/'", "%20"),
        ("source = 'rtsp://admin:geheim@/'", "no host"),
        ("source = ' rtsp://admin:geheim@127.0.0.1/'", "No such file"),
        ("source = rtsp://admin:geheim@127.0.0.1/", "line 1"),
        ("sorce = 'http://127.0.0.1/?password=geheim'", "unknown field"),
    ] {
        scratch.write("etc/station.toml", settings);
        let outcome = scratch.run("run --data data --config etc/station.toml").fails_with(&[reason]);
        assert!(!outcome.stderr.contains(SECRET), "{outcome:?}");
    }
    let usage = scratch.run("run --data data rtsp://admin:geheim@127.0.0.1/");
    assert!(
        usage.code == 2 && usage.stderr.contains("rtsp://admin:***@") && !usage.stderr.contains(SECRET),
        "{usage:?}"
    );

    let url = "rtsp://admin:geheim@127.0.0.1/";
    scratch.run(&format!("enroll --data data --name gear {url}")).fails_with(&["rtsp://admin:***@"]);
    scratch.write("etc/station.toml", format!("source = '{url}'"));
    let settings = Settings::read(&scratch.path("etc/station.toml")).unwrap();
    assert_eq!(settings.source.as_ref().unwrap().as_os_str(), url);
    assert!(format!("{settings:?}").contains("rtsp://admin:***@127.0.0.1/"));
}
