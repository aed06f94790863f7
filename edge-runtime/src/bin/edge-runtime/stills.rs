//! Questions about still pictures.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use clap::Args;
use edge_runtime::{
    Answer,
    interfaces::{
        logging::log_fault,
        output::{Outcome, print_answer, say},
    },
};
use serde::Serialize;
use tracing::error;

use crate::args::{DepthChoice, Looking, ModelChoice, SizeChoice, StationChoice, degrees, naming};

#[derive(Args)]
pub struct Identify {
    #[command(flatten)]
    station: StationChoice,
    #[command(flatten)]
    size: SizeChoice,
    /// Match a part only where it is turned from a view by at most this much [default: as the program says, or 180]
    #[arg(long, value_name = "DEGREES", value_parser = degrees)]
    max_turn: Option<f32>,
    /// Print one JSON object for each picture
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    looking: Looking,
    /// Save a heat map of each part that is looked at closely, beside its nearest view, in this folder
    #[arg(long, value_name = "FOLDER")]
    explain: Option<PathBuf>,
    /// JPEG, PNG, BMP, TIFF, WebP, PGM or PPM
    #[arg(value_name = "PICTURE", required = true)]
    pictures: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Compare {
    #[command(flatten)]
    model: ModelChoice,
    #[command(flatten)]
    size: SizeChoice,
    #[command(flatten)]
    depth: DepthChoice,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
    /// One picture
    first: PathBuf,
    /// The other
    second: PathBuf,
}

#[derive(Serialize)]
struct Report {
    source: String,
    #[serde(flatten)]
    answer: Answer,
    passed: bool,
}

pub fn identify(arguments: &Identify) -> Result<Outcome> {
    arguments.station.data.create_if_missing()?;
    let mut station = arguments.station.open()?;
    station.set_size(arguments.size.size());
    arguments.max_turn.map(|degrees| station.set_max_turn(degrees)).transpose()?;
    if let Some(folder) = &arguments.explain {
        fs::create_dir_all(folder).with_context(|| format!("the folder {} cannot be made", folder.display()))?;
    }
    let region = arguments.looking.apply(&mut station)?;
    let (mut outcome, mut told) = (Outcome::AllRead, BTreeSet::new());
    for (number, path) in (1..).zip(&arguments.pictures) {
        let answer = arguments.looking.depth.load(path).and_then(|picture| match region {
            Some(_) => station.identify_in(&picture, region).map_err(|error| naming(path, error)),
            None => station.identify(&picture),
        });
        let answer = answer.unwrap_or_else(|error| {
            outcome = Outcome::SomeUnread;
            error!("{error}");
            Answer::failed(&error)
        });
        let warnings = station.warnings();
        let passed = answer.passed() && !warnings.iter().any(|misfit| misfit.stops_inspection);
        warnings.iter().filter(|new| told.insert(new.fault)).for_each(log_fault);
        arguments.explain.iter().try_for_each(|folder| explain(folder, number, path, &answer))?;
        let source = path.display().to_string();
        if arguments.json {
            say(serde_json::to_string(&Report { source, passed, answer })?)?;
        } else {
            print_answer(&source, &answer)?;
        }
    }
    Ok(outcome)
}

/// The picture's number keeps apart two pictures of one name.
fn explain(folder: &Path, number: u32, source: &Path, answer: &Answer) -> Result<()> {
    for (place, part) in (1..).zip(&answer.parts) {
        let Some(heat_map) = &part.decision.heat_map else { continue };
        let stem = source.file_stem().unwrap_or_default().to_string_lossy();
        let ending = if place == 1 { String::new() } else { format!("-part-{place}") };
        let file = folder.join(format!("{number}-{stem:.50}{ending}.png"));
        heat_map.picture().save(&file).with_context(|| format!("{} cannot be written", file.display()))?;
    }
    Ok(())
}

pub fn compare(arguments: &Compare) -> Result<()> {
    let (model, size) = (arguments.model.load()?, arguments.size.size());
    let paths = [&arguments.first, &arguments.second];
    let pictures = match paths.map(|path| arguments.depth.load(path)) {
        [Ok(first), Ok(second)] => [first, second],
        [Err(first), Err(second)] => bail!("{first}\nerror: {second}"),
        [Err(error), _] | [_, Err(error)] => return Err(error.into()),
    };
    let Some(probability) = model.compare(pictures.each_ref(), size)? else {
        let blank = usize::from(!model.metadata().input.parts(&pictures[0]).is_empty());
        bail!("{}: no part found", paths[blank].display());
    };
    let threshold = model.metadata().calibration.scale(size).threshold;
    if arguments.json {
        let sources = paths.map(|path| path.display().to_string());
        say(serde_json::json!({ "sources": sources, "probability": probability, "threshold": threshold }))
    } else {
        say(format_args!(
            "{probability:.4} probability of the same thing (a station needs {threshold:.4} to name a part)"
        ))
    }
}
