//! The `sign-off` command.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{ArgGroup, Args};
use edge_runtime::{
    TrialTally, Tried,
    interfaces::{
        output::{Outcome, say},
        report,
        report::{SignOffSheet, Style},
    },
    model::Size,
};
use tracing::{error, warn};

use crate::{
    args::{Looking, SizeChoice, StationChoice, naming},
    parts_of_file,
    report::write_page,
    startup::open_station,
};

#[derive(Args)]
#[command(group = ArgGroup::new("parts").multiple(true).args(["good", "bad"]))]
pub struct SignOff {
    #[command(flatten)]
    station: StationChoice,
    /// The line's settings file, for its model, region and thresholds
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Try pictures or clips of good parts that have not been taught
    #[arg(long, value_name = "PICTURE", num_args = 1.., requires = "name")]
    good: Vec<PathBuf>,
    /// The class that is tried
    #[arg(long, requires = "parts")]
    name: Option<String>,
    /// Challenge the station with pictures or clips of bad parts
    #[arg(long, value_name = "PICTURE", num_args = 1..)]
    bad: Vec<PathBuf>,
    #[command(flatten)]
    size: SizeChoice,
    #[command(flatten)]
    looking: Looking,
    /// Write it as a page that prints
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    html: Option<PathBuf>,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

impl SignOff {
    pub fn execute(&self) -> Result<Outcome> {
        let (settings, library) = (self.station.data.settings(self.config.as_deref())?, self.station.data.library()?);
        let mut station = open_station(self.station.model.load_or(settings.model.as_deref())?, library)?;
        station.use_settings(&settings);
        if self.size.size() == Size::Ignored {
            station.set_size(Size::Ignored);
        }

        let region = self.looking.apply(&mut station)?.or(station.region());
        let class_id =
            self.name.as_ref().map(|name| station.library().class_named(name)).transpose()?.map(|class| class.id);
        let (mut tally, mut errors) = (TrialTally::begin(&mut station)?, Vec::new());
        let good = self.good.iter().filter_map(|path| Some((path, Tried::Good(class_id?))));
        for (path, tried) in good.chain(self.bad.iter().map(|path| (path, Tried::Bad(class_id)))) {
            let tried = parts_of_file::read(&station, path, &self.looking.depth, region, &mut errors).and_then(|run| {
                for (source, has_passed) in run.sources().iter().zip(tally.add_run(&mut station, &run, tried)?) {
                    match (tried, has_passed) {
                        (Tried::Good(_), false) => warn!("{source}: this good part was rejected"),
                        (Tried::Bad(_), true) => warn!("{source}: this bad part passed"),
                        _ => {}
                    }
                }
                Ok(())
            });
            // A sheet without these parts would show an earlier trial's figures, ready to be signed.
            tried.map_err(|error| naming(path, error)).context("no sign-off was made")?;
        }
        errors.iter().for_each(|error| error!("{error}"));
        tally.keep(&mut station)?;
        let sheet = SignOffSheet(edge_runtime::SignOff::of(&mut station)?, report::time_zone(None)?);
        match &self.html {
            Some(file) => write_page(file, &sheet.html(Style::Inline)),
            None => say(if self.json { serde_json::to_string(&sheet.0)? } else { sheet.to_string() }),
        }?;
        Ok(if errors.is_empty() { Outcome::AllRead } else { Outcome::SomeUnread })
    }
}
