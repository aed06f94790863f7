//! The `sign-off` command.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use edge_runtime::{
    Error, Run, Station, TrialTally, Warning,
    interfaces::{
        output::{Outcome, say},
        report::{self, SignOffSheet, Style},
    },
    source,
};
use tracing::{error, warn};

use crate::{
    args::{DepthChoice, RegionChoice, SizeChoice, StationChoice, WholeChoice, naming},
    report::write_page,
};

#[derive(Args)]
pub struct SignOff {
    #[command(flatten)]
    station: StationChoice,
    /// Try pictures or clips of good parts that have not been taught
    #[arg(long, value_name = "PICTURE", num_args = 1.., requires = "name")]
    good: Vec<PathBuf>,
    /// The class of those good parts
    #[arg(long, requires = "good")]
    name: Option<String>,
    /// Challenge the station with pictures or clips of bad parts
    #[arg(long, value_name = "PICTURE", num_args = 1..)]
    bad: Vec<PathBuf>,
    #[command(flatten)]
    size: SizeChoice,
    #[command(flatten)]
    depth: DepthChoice,
    #[command(flatten)]
    region: RegionChoice,
    #[command(flatten)]
    whole: WholeChoice,
    /// Write it as a page that prints
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    html: Option<PathBuf>,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

impl SignOff {
    pub fn execute(&self) -> Result<Outcome> {
        let mut station = self.station.open_existing()?;
        station.set_size(self.size.size());
        self.whole.apply(&mut station);
        let region = self.region.of(&station)?;
        let class_id =
            self.name.as_ref().map(|name| station.library().class_named(name)).transpose()?.map(|class| class.id);
        let (mut tally, mut errors) = (TrialTally::default(), Vec::new());
        let paths = self.good.iter().map(|path| (path, class_id)).chain(self.bad.iter().map(|path| (path, None)));
        for (path, class_id) in paths {
            let tried = self.read(&station, path, region, &mut errors).and_then(|run| {
                for (source, has_passed) in run.sources().iter().zip(station.tally(&mut tally, &run, class_id)?) {
                    match (class_id, has_passed) {
                        (Some(_), false) => warn!("{source}: this good part was rejected"),
                        (None, true) => warn!("{source}: this bad part passed"),
                        _ => {}
                    }
                }
                Ok(())
            });
            // A sheet without these parts would show an earlier trial's figures, ready to be signed.
            tried.map_err(|error| naming(path, error)).context("no sign-off was made")?;
        }
        errors.iter().for_each(|error| error!("{error}"));
        station.keep_trials(&tally)?;
        let sheet = SignOffSheet(station.sign_off()?, report::time_zone(None)?);
        match &self.html {
            Some(file) => write_page(file, &sheet.html(Style::Inline)),
            None => say(if self.json { serde_json::to_string(&sheet.0)? } else { sheet.to_string() }),
        }?;
        Ok(if errors.is_empty() { Outcome::AllRead } else { Outcome::SomeUnread })
    }

    /// The main part of a picture, or the whole parts of a clip.
    fn read(
        &self,
        station: &Station,
        path: &Path,
        region: Option<[u32; 4]>,
        errors: &mut Vec<Error>,
    ) -> edge_runtime::Result<Run> {
        let mut run = Run::default();
        let is_blank = match source::frames_of_file(path)? {
            Some(frames) => {
                errors.extend(station.add_clip_to_run(&mut run, frames, region)?.unread);
                if run.left_out() > 0 {
                    return Err(Error::Refused(format!("a clip may have {} parts at most", Run::MAX_PARTS)));
                }
                run.sources().is_empty()
            }
            None => station
                .add_to_run(&mut run, &path.display().to_string(), &self.depth.load(path)?, region)?
                .contains(&Warning::NoPart),
        };
        if is_blank { Err(Error::Refused("it shows no whole part".to_owned())) } else { Ok(run) }
    }
}
