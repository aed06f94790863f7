//! Cameras that are other programs, and the signals that a station obeys.
#![cfg(unix)]

use std::{
    fs::File,
    io::{BufRead, BufReader, Write},
    process::Child,
    sync::{mpsc, mpsc::Receiver},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use crate::{
    PROGRAM, Scratch,
    belt::{frames, mjpeg},
    line::wait_until,
};

const PATIENCE: Duration = Duration::from_secs(120);

/// `run`, with its standard output and error as one stream.
pub struct Running {
    child: Child,
    lines: Receiver<String>,
    /// Every line that has been looked at.
    pub heard: String,
}

impl Running {
    fn start(scratch: &Scratch, settings: &str) -> Self {
        Self::start_under("env", scratch, settings, "")
    }

    /// `launcher` is a program that becomes the station.
    pub fn start_under(launcher: &str, scratch: &Scratch, settings: &str, flags: &str) -> Self {
        scratch.write("station.toml", settings);
        let ((reader, writer), (printed, lines)) = (std::io::pipe().unwrap(), mpsc::channel());
        let mut command = scratch.command("env", launcher);
        command.arg(PROGRAM).args(format!("run --data data --config station.toml {flags}").split_whitespace());
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        thread::spawn(move || BufReader::new(reader).lines().try_for_each(|line| printed.send(line.unwrap())));
        Self { child, lines, heard: String::new() }
    }

    #[track_caller]
    pub fn expect(&mut self, start: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        while let Some(line) =
            deadline.checked_duration_since(Instant::now()).and_then(|left| self.lines.recv_timeout(left).ok())
        {
            self.heard += &format!("{line}\n");
            if line.starts_with(start) {
                return line;
            }
        }
        panic!("no {start:?} after\n{}", self.heard)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[test]
fn a_command_is_restarted_when_it_fails_or_stalls_and_ends_with_the_station() {
    let scratch = Scratch::taught();
    scratch.write("gear.mjpeg", mjpeg(vec![frames(&["gear"]).swap_remove(16)]));
    let script = "
        if mkdir first; then echo no sensor found >&2; exit 3; fi
        if mkdir second; then cat gear.mjpeg; exec sleep 600; fi
        sleep 600 & echo $! $1 > helper
        while cat gear.mjpeg; do sleep 0.05; done";
    scratch.write("camera.sh", script);
    let settings = "trigger = { mode = 'demand', timeout_ms = 60000 }\n[camera]\ncommand = ['sh', 'camera.sh', '{width}']\nfrozen_ms = 0\nmax_gap_ms = 60000";
    let mut station = Running::start(&scratch, settings);
    let failure = station.expect("fault: camera-failed");
    assert!(failure.contains("exit status: 3") && failure.contains("no sensor found"), "{failure}");
    station.expect("fault: camera-stalled");
    station.expect("ready");
    station.signal(Signal::USR1);
    assert!(station.expect("PASS").contains("known: gear"));

    station.signal(Signal::TERM);
    assert!(station.child.wait().unwrap().success());
    let helper = String::from_utf8(scratch.read("helper")).unwrap();
    let pid = helper.strip_suffix(" 1280\n").unwrap();
    // An orphan may stay a zombie where nothing reaps it.
    let is_zombie = || std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z"));
    wait_until("the command's helper ends", || {
        is_zombie() || test_kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap()).is_err()
    });
    assert_eq!(scratch.run("history --data data --json").column("nearest"), ["gear"]);
}

#[test]
fn frames_that_a_command_drops_raise_a_fault() {
    let scratch = Scratch::taught();
    scratch.write("belt.jpg", mjpeg(vec![frames(&[]).swap_remove(0)]));
    scratch.write("camera.sh", "while :; do for _ in $(seq 20); do cat belt.jpg; sleep 0.03; done; sleep 1.5; done");
    let settings = "camera = { command = ['sh', 'camera.sh'], frozen_ms = 0, stall_ms = 60000 }";
    assert!(Running::start(&scratch, settings).expect("fault: overloaded").contains("no frame was inspected for"));
}

/// It releases its camera only on SIGINT, as `gst-launch-1.0` does, and has more to write before that.
const CAREFUL_CAMERA: &str = "
    trap 'head -c 1000000 /dev/zero && touch released; exit' INT
    while :; do cat gear.mjpeg; sleep 0.05; done";
const CAREFUL_SETTINGS: &str = "trigger = { mode = 'demand', timeout_ms = 60000 }
    camera = { command = ['sh', 'camera.sh'], frozen_ms = 0, max_gap_ms = 60000, stall_ms = 60000 }";

#[cfg(target_os = "linux")]
#[test]
fn a_hang_up_ends_the_station_in_order_and_its_command_gets_to_release_the_camera() {
    let scratch = Scratch::taught();
    scratch.write("gear.mjpeg", mjpeg(vec![frames(&["gear"]).swap_remove(16)]));
    scratch.write("camera.sh", CAREFUL_CAMERA);
    // The tests themselves may run under nohup.
    let mut station = Running::start_under("env --default-signal=HUP", &scratch, CAREFUL_SETTINGS, "");
    station.expect("ready");
    station.signal(Signal::USR1);
    station.expect("PASS");
    station.signal(Signal::HUP);
    assert!(station.child.wait().unwrap().success());
    assert!(scratch.path("released").exists());
    assert_eq!(scratch.run("history --data data --json").column("nearest"), ["gear"]);

    let mut station = Running::start_under("nohup", &scratch, CAREFUL_SETTINGS, "");
    station.expect("ready");
    station.signal(Signal::HUP);
    for _ in 0..3 {
        station.signal(Signal::USR1);
        station.expect("PASS");
    }
}

#[test]
fn a_recording_whose_reader_has_stalled_still_ends_when_it_is_told_to() {
    let scratch = Scratch::taught();
    // Each of these frames is broken, which gives more lines than a pipe and the station's queue hold.
    scratch.write("broken", [0xff, 0xd8, 0xff, 0].repeat(100_000));
    let (reader, writer) = std::io::pipe().unwrap();
    let mut command = scratch.command(PROGRAM, "run --data data --source -");
    let child = command.stdin(File::open(scratch.path("broken")).unwrap()).stderr(writer).spawn().unwrap();
    let mut station = Running { child, lines: mpsc::channel().1, heard: String::new() };
    wait_until("the pipe is nearly full", || rustix::io::ioctl_fionread(&reader).unwrap() > 60_000);
    thread::sleep(Duration::from_millis(500));
    station.signal(Signal::TERM);
    wait_until("the station ends", || station.child.try_wait().unwrap().is_some());
    assert_eq!(station.child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_named_pipe_takes_one_writer_after_another() {
    let scratch = Scratch::taught();
    assert!(scratch.command("mkfifo", "pipe").status().unwrap().success());
    let mut station = Running::start(&scratch, "source = 'pipe'");
    for _ in 0..2 {
        File::create(scratch.path("pipe")).unwrap().write_all(&mjpeg(frames(&[]).split_off(18))).unwrap();
        station.expect("ready");
        assert!(station.expect("fault: camera-stalled").contains("it has ended"));
    }
}

#[test]
fn a_wrong_pin_or_value_is_named() {
    let scratch = Scratch::taught();
    for (settings, words) in [
        ("pins.pas = { line = 'A' }", &["pas", "expected one of"][..]),
        ("pins.pass = 17", &["pass = 17", "a table such as"]),
        ("pins.pass = { line = 'A', active = 'hi' }", &["`hi`", "`high`"]),
        ("pins.pass = { line = 'A', pull = 'up' }", &["pins.pass is an output"]),
        ("pins.pass.line = 'A'\npins.ready.line = 'A'", &["pins.pass and pins.ready"]),
        ("pins.pass.line = 'no such line'", &["pins.pass: "]),
        ("trigger.mode = 'gpio'", &["pins.trigger is not set"]),
        ("outputs.width_ms = 0", &["outputs.width_ms is 0"]),
        ("outputs.delay_ms = -5", &["delay_ms = -5"]),
        ("region = [0, 0, 10]", &["region"]),
        ("region = [0, 0, 64, 64, 5, 5]", &["region is [0, 0, 64, 64, 5, 5]; it is x, y, width and height"]),
        (&"#".repeat(2 << 20), &["limit of 1 MiB"]),
        ("camera.fps = 0", &["camera.fps is 0"]),
        ("console.cert_file = 'a.pem'", &["console.cert_file and console.key_file"]),
        ("source = 'a'\ncamera.command = ['b']", &["both set"]),
    ] {
        scratch.write("station.toml", settings);
        scratch.run("run --data data --config station.toml --source -").fails_with(&[&["error: "], words].concat());
    }
}

#[test]
fn a_second_station_on_one_folder_is_refused_until_the_first_has_ended() {
    let scratch = Scratch::taught();
    scratch.write("gear.mjpeg", mjpeg(vec![frames(&["gear"]).swap_remove(16)]));
    scratch.write("camera.sh", CAREFUL_CAMERA);
    let mut station = Running::start(&scratch, CAREFUL_SETTINGS);
    station.expect("ready");
    scratch.run("run --data ./data/ --source gear.mjpeg").fails_with(&["another station runs in this folder"]);
    scratch.run("list --data data").ok();
    drop(station);
    scratch.run("run --data data --source gear.mjpeg").ok();
}

#[test]
fn a_mistyped_folder_is_refused_or_named() {
    let scratch = Scratch::taught();
    for command in ["list", "changes", "history", "program list", "rename a b", "remove a"] {
        scratch.run(&format!("{command} --data dta")).fails_with(&["dta"]);
        assert!(!scratch.path("dta").exists(), "{command}");
    }
    scratch.write("belt/0.png", scratch.read("gear.png"));
    assert!(scratch.run("run --data dta --source belt").ok().stderr.contains("there was no folder dta"));
}

#[test]
fn an_unreadable_password_for_the_broker_is_a_warning_and_is_read_again() {
    let (scratch, broker) = (Scratch::taught(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    scratch.write("gear.mjpeg", mjpeg(vec![frames(&["gear"]).swap_remove(16)]));
    scratch.write("camera.sh", CAREFUL_CAMERA);
    let port = broker.local_addr().unwrap().port();
    let mqtt = format!(
        "mqtt = {{ host = '127.0.0.1', port = {port}, tls = false, username = 'a', password_file = 'secret' }}"
    );
    let mut station = Running::start(&scratch, &format!("{CAREFUL_SETTINGS}\n{mqtt}"));
    station.expect("ready");
    station.signal(Signal::USR1);
    station.expect("PASS");
    assert!(
        station.heard.contains("warning: broker-away") && station.heard.contains("mqtt.password_file"),
        "{}",
        station.heard
    );
    scratch.write("secret", "geheim");
    let mut hello = [0; 2000];
    let length = std::io::Read::read(&mut broker.accept().unwrap().0, &mut hello).unwrap();
    assert!(hello[..length].ends_with(b"geheim"));
}
