//! Trying all that a station needs, with a remedy for each thing that is wrong.

mod camera;
mod clock;
#[cfg(target_os = "linux")]
mod disk;
mod network;
mod pins;
mod storage;

use std::{
    fmt::Display,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use clap::Args;
use edge_runtime::{
    interfaces::output::{count, say},
    model::Model,
    picture::Picture,
    settings::Settings,
};

use crate::args::Installation;

const STOP_THE_STATION: &str = "Stop the station first: sudo systemctl stop twinsight";

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    installation: Installation,
    /// How long to wait for a press of the button; 0 does not try it
    #[arg(long, value_name = "SECONDS", default_value_t = 15)]
    wait: u16,
}

pub fn examine(Doctor { installation, wait }: &Doctor) -> Result<()> {
    let report = &mut Report::default();
    let settings = installation.settings().inspect(|_| match &installation.config {
        Some(file) => report.ok("settings", file.display()),
        None => report.ok("settings", "the defaults, since there is no --config"),
    });
    let data = &installation.station.data.data;
    let tuning = storage::check(report, data);
    clock::check(report, data);
    match settings {
        Ok(settings) => {
            let model = check_model(report, installation, &settings);
            network::check(report, data, &settings);
            camera::check(report, installation, &settings, tuning, model);
            pins::check(report, &settings, Duration::from_secs((*wait).into()));
        }
        Err(error) => {
            let remedy = "Correct the file. The model, the network, the camera and the pins are tried after that.";
            report.fail("settings", error, remedy);
        }
    }
    ensure!(report.failures == 0, "{} failed", count(report.failures, "check"));
    say(format_args!("Nothing failed; {}.", count(report.warnings, "warning")))
}

fn check_model(report: &mut Report, installation: &Installation, settings: &Settings) -> Option<Model> {
    let trial = installation.station.model.load_or(settings.model.as_deref()).and_then(|model| {
        let (side, start) = (model.metadata().input.size, Instant::now());
        model.embed(&Picture::new(side, side))?;
        let (checksum, milliseconds) = (model.checksum(), start.elapsed().as_millis());
        report.ok("model", format_args!("{checksum:.12}; one run of the tower took {milliseconds} ms"));
        Ok(model)
    });
    let remedy = "Copy the model to the board again, or leave it out for the built-in one.";
    trial.map_err(|error| report.fail("model", error, remedy)).ok()
}

/// Prints each finding at once, since some ask for a look at the lamps or a hand on the button.
#[derive(Default)]
struct Report {
    failures: usize,
    warnings: usize,
}

impl Report {
    fn ok(&mut self, subject: &str, finding: impl Display) {
        self.print("ok", subject, finding);
    }

    /// Something that only a person can do or judge.
    fn ask(&mut self, subject: &str, request: impl Display) {
        self.print("", subject, request);
    }

    fn warn(&mut self, subject: &str, finding: impl Display, remedy: impl Display) {
        self.warnings += 1;
        self.print("warn", subject, format_args!("{finding}\nremedy: {remedy}"));
    }

    fn fail(&mut self, subject: &str, finding: impl Display, remedy: impl Display) {
        self.failures += 1;
        self.print("FAIL", subject, format_args!("{finding}\nremedy: {remedy}"));
    }

    fn print(&self, grade: &str, subject: &str, text: impl Display) {
        say(format_args!("{grade:4}  {subject}: {}", text.to_string().replace('\n', "\n      "))).ok();
    }
}
