//! The console's API, as a script uses it. `tests/browser` drives its pages.

mod access;
mod api;
mod client;
mod demo;
mod files;
mod replay;
mod reports;
mod review;
mod viewers;

use std::{
    io::{BufRead, BufReader, Read, Write},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use client::Client;
use edge_runtime::{
    picture::Picture,
    simulation::{Belt, Studio},
};
use serde_json::Value;

use crate::{LENGTH, PROGRAM, Scratch, common::encode, design};

const PATIENCE: Duration = Duration::from_secs(180);
/// A camera that waits for the test.
const SETTINGS: &str = "camera = { stall_ms = 600_000, frozen_ms = 0, latency_ms = 1 }\n";

/// A running station, and a client of its console.
struct Served {
    process: Child,
    client: Client,
}

impl std::ops::Deref for Served {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Served {
    fn start(mut command: Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut notes = BufReader::new(process.stderr.take().unwrap()).lines().map(Result::unwrap);
        let announcement =
            notes.by_ref().inspect(|note| eprintln!("{note}")).find(|note| note.starts_with("console at"));
        thread::spawn(|| notes.count());
        Self { process, client: Client::new(announcement.expect("an address").split('/').nth(2).unwrap()) }
    }

    /// With the library in `data`, and frames from [`Self::show`].
    fn run(scratch: &Scratch, more_settings: &str) -> Self {
        scratch.write("station.toml", format!("{SETTINGS}{more_settings}"));
        Self::start(scratch.command(PROGRAM, "run --data data --config station.toml --source - --listen 127.0.0.1:0"))
    }

    /// Returns once the frames have been inspected.
    fn show(&self, frames: &[Vec<u8>]) {
        let seen = self.get("status").json()["frames"].as_u64().unwrap();
        self.process.stdin.as_ref().unwrap().write_all(&frames.concat()).unwrap();
        wait_for(|| self.get("live").json()["frame"] == seen + frames.len() as u64);
    }

    fn await_status(&self, is_reached: impl Fn(&Value) -> bool) {
        wait_for(|| is_reached(&self.get("status").json()));
    }

    fn class_names(&self) -> Vec<String> {
        let classes = self.get("classes").ok().json();
        classes.as_array().unwrap().iter().map(|class| class["name"].as_str().unwrap().to_owned()).collect()
    }

    /// Ends it as a service manager does, and returns what it printed.
    fn stop(mut self) -> String {
        assert!(Command::new("sh").arg("-c").arg(format!("kill {}", self.process.id())).status().unwrap().success());
        let mut printed = String::new();
        self.process.stdout.take().unwrap().read_to_string(&mut printed).unwrap();
        assert!(self.process.wait().unwrap().success());
        printed
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

#[track_caller]
fn wait_for(mut is_reached: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !is_reached() {
        assert!(Instant::now() < deadline, "it did not happen in time");
        thread::sleep(Duration::from_millis(30));
    }
}

/// The JPEG frames of a belt with these parts.
fn belt(load: &[&str]) -> Vec<Vec<u8>> {
    let designs: Vec<_> = load.iter().map(|name| design(name)).collect();
    let parts: Vec<_> = designs.iter().map(|design| (design, LENGTH)).collect();
    Belt::new(&Studio::tidy(), &parts, 5).map(|frame| jpeg(frame.to_picture())).collect()
}

fn jpeg(picture: Picture) -> Vec<u8> {
    encode(picture, image::ImageFormat::Jpeg)
}
