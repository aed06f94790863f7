//! The `calibrate` command.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use edge_runtime::{
    CalibrateOptions, CalibrationReport, Figures, Objection, Share, folder,
    interfaces::output::{Outcome, count, say},
    library::calibrations,
    picture::ClassFolder,
};
use tracing::{error, info, warn};

use crate::args::{DepthChoice, SizeChoice, StationChoice};

#[derive(Args)]
pub struct Calibrate {
    #[command(flatten)]
    station: StationChoice,
    /// One sub-folder of pictures per class; one that names no taught class holds strangers [default: the views]
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
    /// The share of strangers that may pass, such as 2% or 0.02. At 0%, none of the given ones does
    #[arg(long, value_name = "RATE", default_value = "1%", value_parser = rate)]
    strangers_passed: f64,
    #[command(flatten)]
    size: SizeChoice,
    #[command(flatten)]
    depth: DepthChoice,
    /// Report, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Apply the threshold even if it loosens on too little data, or accepts no good part
    #[arg(long)]
    force: bool,
    /// Take back the last calibration
    #[arg(long, conflicts_with_all = ["from", "strangers_passed", "dry_run", "force"])]
    undo: bool,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

impl Calibrate {
    pub fn execute(&self) -> Result<Outcome> {
        if !self.dry_run {
            folder::require_unlocked(&self.station.data.data)?;
        }
        if self.undo {
            let threshold = calibrations::undo(&mut self.station.data.library()?)?;
            let words = format!("took back the calibrated threshold {threshold:.4}");
            say(if self.json { serde_json::json!({ "undone": threshold }).to_string() } else { words })?;
            return Ok(Outcome::AllRead);
        }
        let mut folder = self.from.as_deref().map(ClassFolder::scan).transpose()?;
        folder.iter_mut().for_each(|folder| folder.bit_depth = self.depth.bit_depth);
        folder.iter().flat_map(|folder| &folder.skipped).for_each(|path| info!("skipped {}", path.display()));
        let mut station = self.station.open_existing()?;
        station.set_size(self.size.size());
        let options =
            CalibrateOptions { strangers_passed: self.strangers_passed, dry_run: self.dry_run, force: self.force };
        let report = options.calibrate(&mut station, folder.as_ref())?;

        report.unread.iter().for_each(|error| error!("{error}"));
        report.warnings.iter().for_each(|warning| warn!("{warning}"));
        say(if self.json { serde_json::to_string(&report)? } else { self.describe(&report).join("\n") })?;
        Ok(if report.unread.is_empty() { Outcome::AllRead } else { Outcome::SomeUnread })
    }

    fn describe(&self, report: &CalibrationReport) -> Vec<String> {
        let mut lines = vec![format!("{:6}  {:9}  {:34}  good parts accepted", "", "threshold", "strangers passed")];
        for (label, Figures { threshold, strangers_passed, good_accepted, .. }) in
            [("before", report.before), ("found", report.found)]
        {
            let good = good_accepted.map_or_else(|| "unknown".to_owned(), describe_share);
            lines.push(format!("{label:6}  {threshold:<9.4}  {:34}  {good}", describe_share(strangers_passed)));
        }
        lines.push("The ranges are 95% intervals, widened because pictures of one class are alike.".to_owned());
        if !report.untaught.is_empty() {
            lines.push(format!("Not taught, so taken as strangers: {}.", report.untaught.join(", ")));
        }
        if let taught @ 1.. = report.already_taught {
            lines.push(format!("Already taught, so judged without their own views: {}.", count(taught, "picture")));
        }
        lines.extend(report.closest_strangers.iter().map(|close| {
            format!("As a stranger, {} comes nearest to {} (score {:.4}).", close.stranger, close.nearest, close.score)
        }));
        let objection = report.objection.map(|objection| match objection {
            Objection::ThinEvidence => "it would loosen the threshold on too little data",
            Objection::NoGoodParts => "it would accept none of the good parts; teach more views first",
        });
        lines.push(match objection {
            _ if report.applied => format!("Applied {:.4}; `calibrate --undo` takes it back.", report.found.threshold),
            Some(objection) if !self.force => format!("Not applied: {objection}. --force applies it all the same."),
            _ => "Not applied: this is a dry run.".to_owned(),
        });
        lines
    }
}

fn describe_share(Share { count, pictures, rate, interval, .. }: Share) -> String {
    let [low, high] = interval.map(|share| 100.0 * share);
    format!("{:.1}% ({low:.1}-{high:.1}), {count} of {pictures}", 100.0 * rate)
}

fn rate(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |percent| (percent, 100.0));
    let rate = number.trim().parse::<f64>().ok().map(|number| number / whole);
    rate.filter(|rate| (0.0..0.5).contains(rate)).ok_or("expected a rate from 0% to below 50%, such as 2% or 0.02")
}
