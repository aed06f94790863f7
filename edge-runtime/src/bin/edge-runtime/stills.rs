//! Questions about still pictures.

use std::{collections::BTreeSet, fs, path::Path};

use anyhow::{Context, Result, bail};
use edge_runtime::{
    Answer,
    interfaces::logging::log_fault,
    interfaces::output::{Outcome, print_answer, say},
};
use serde::Serialize;
use tracing::error;

use crate::args::{Compare, Identify, naming};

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
    arguments.whole.apply(&mut station);
    if let Some(folder) = &arguments.explain {
        fs::create_dir_all(folder).with_context(|| format!("the folder {} cannot be made", folder.display()))?;
    }
    let region = arguments.region.of(&station)?;
    let (mut outcome, mut told) = (Outcome::AllRead, BTreeSet::new());
    for (number, path) in (1..).zip(&arguments.pictures) {
        let answer = arguments.depth.load(path).and_then(|picture| match region {
            Some(region) => station.identify_in_region(&picture, region).map_err(|error| naming(path, error)),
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
