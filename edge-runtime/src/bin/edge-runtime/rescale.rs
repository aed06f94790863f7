//! The `rescale` command.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use edge_runtime::{
    RescaleOptions, RescaledClass, Rescaling, folder,
    interfaces::output::{count, say},
    library::captures,
};
use tracing::warn;

use crate::args::{DepthChoice, StationChoice};

#[derive(Args)]
pub struct Rescale {
    #[command(flatten)]
    station: StationChoice,
    /// The part's class, which was taught before the change
    #[arg(long, requires = "pictures", required_unless_present_any = ["undo", "wrong_parts"])]
    name: Option<String>,
    /// A class that was first taught since the change, and stays as it is; repeat for more
    #[arg(long, value_name = "CLASS")]
    keep: Vec<String>,
    /// Also correct the views that seem to have been taught since a change of height
    #[arg(long)]
    all: bool,
    /// Report, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take back the last rescale
    #[arg(long, conflicts_with_all = ["name", "keep", "all", "dry_run", "pictures"])]
    undo: bool,
    /// Say that the camera has not moved and the parts of another size were wrong, which ends the fault sizes-changed
    #[arg(long, conflicts_with_all = ["name", "keep", "all", "dry_run", "pictures", "undo", "json"])]
    wrong_parts: bool,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    depth: DepthChoice,
    /// The part under the camera as it is now. Several pictures measure it better
    #[arg(value_name = "PICTURE")]
    pictures: Vec<PathBuf>,
}

impl Rescale {
    pub fn execute(&self) -> Result<()> {
        if self.wrong_parts {
            captures::dismiss_sizes(&mut self.station.data.library()?)?;
            return say("the sizes stay as they were taught, and the station passes parts again");
        } else if !self.dry_run {
            folder::require_unlocked(&self.station.data.data)?;
        }
        let Some(name) = &self.name else {
            let factor = captures::undo_rescale(&mut self.station.data.library()?)?;
            let words = format!("took back the rescale by {factor:.3}");
            return say(if self.json { serde_json::json!({ "undone": factor }).to_string() } else { words });
        };
        let pictures = self.pictures.iter().map(|path| self.depth.load(path)).collect::<Result<Vec<_>, _>>()?;
        let mut station = self.station.open_existing()?;
        let keep = self.keep.iter().map(|class| Ok(station.library().class_named(class)?.id)).collect::<Result<_>>()?;
        let options = RescaleOptions { dry_run: self.dry_run, keep, all: self.all };
        let rescaling = options.rescale(&mut station, name, &pictures)?;
        rescaling.warnings.iter().for_each(|warning| warn!("{warning}"));
        say(if self.json { serde_json::to_string(&rescaling)? } else { describe(name, &rescaling) })
    }
}

fn describe(name: &str, Rescaling { factor, rescaled, applied, classes, .. }: &Rescaling) -> String {
    let measured = format!("The part is {factor:.3} times the size that {name} was taught at.");
    if *rescaled == 0 {
        return format!("{measured} Nothing was changed.");
    }
    let line = |RescaledClass { class, rescaled, .. }: &RescaledClass| {
        format!("  {}: {rescaled} of {}", class.name, count(class.views as usize, "view"))
    };
    let (lines, views) = (Vec::from_iter(classes.iter().map(line)).join("\n"), count(*rescaled, "view"));
    match applied {
        true => format!("{measured}\n{lines}\nRescaled {views}; `rescale --undo` takes it back."),
        false => format!("{measured}\n{lines}\nThis is a dry run; it would rescale {views}."),
    }
}
