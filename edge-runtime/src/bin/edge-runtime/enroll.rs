//! Teaching from pictures and clips.

use std::{collections::BTreeSet, fmt::Display, path::PathBuf};

use anyhow::Result;
use edge_runtime::{
    ClipOutcome, Enrolment, Error, Fault, Run, Station, Warning,
    interfaces::{
        logging::log_fault,
        output::{Outcome, count, say},
    },
    picture::ClassFolder,
    settings::hide_passwords,
    source,
    source::Frames,
};
use tracing::{error, info, warn};

use crate::{
    args::{Enroll, naming},
    manage::tell_undo,
};

pub fn enroll(arguments: &Enroll) -> Result<Outcome> {
    let mut tally = Tally::default();
    let (classes, skipped): (Vec<(String, Vec<PathBuf>)>, _) = match &arguments.from {
        Some(root) => {
            let folder = ClassFolder::scan(root)?;
            folder.errors.iter().for_each(|error| tally.failed(error));
            (folder.classes.into_iter().map(|class| (class.name, class.pictures)).collect(), folder.skipped)
        }
        None => (vec![(arguments.name.clone().unwrap_or_default(), arguments.pictures.clone())], Vec::new()),
    };
    skipped.iter().for_each(|path| info!("skipped {}", path.display()));

    let mut station = arguments.station.open()?;
    arguments.whole.apply(&mut station);
    let region = arguments.region.of(&station)?;
    for (name, paths) in &classes {
        let mut run = arguments.run.then(Run::default);
        for path in paths {
            let outcome = source::frames_of_file(path).and_then(|frames| {
                if let Some(frames) = frames {
                    return enroll_clip(&mut station, name, frames, region, run.as_mut(), &mut tally);
                }
                let (picture, source) = (arguments.depth.load(path)?, path.display().to_string());
                match (&mut run, region) {
                    (Some(run), _) => warn_of(&source, &station.add_to_run(run, &source, &picture, region)?),
                    (None, Some(region)) => tally.taught(source, station.enroll_in_region(name, &picture, region)?),
                    (None, None) => tally.taught(source, station.enroll(name, &picture)?),
                }
                Ok(())
            });
            tally.settle(outcome.map_err(|error| naming(path, error)))?;
        }
        // Where no file could be read, that has been said already.
        if let Some(run) = run.filter(|run| !run.sources().is_empty()) {
            let outcome = finish_run(&mut station, name, &run, arguments.force, &mut tally);
            tally.settle(outcome.map_err(|error| naming(name.as_ref(), error)))?;
        }
    }
    station.prepare();
    // Only now, since it takes several crops to tell them from a camera's pictures.
    station.warnings().iter().filter(|active| active.fault == Fault::CameraChanged).for_each(log_fault);
    if arguments.from.is_some() {
        let (views, classes) = (count(tally.views, "view"), count(tally.classes.len(), "class"));
        let (skipped, errors) = (count(skipped.len(), "stray file"), count(tally.errors, "error"));
        say(format_args!("enrolled {views} of {classes}; skipped {skipped}; {errors}"))?;
    }
    Ok(if tally.errors == 0 { Outcome::AllRead } else { Outcome::SomeUnread })
}

fn enroll_clip(
    station: &mut Station,
    name: &str,
    frames: Frames,
    region: Option<[u32; 4]>,
    mut run: Option<&mut Run>,
    tally: &mut Tally,
) -> edge_runtime::Result<()> {
    let found = |tally: &Tally, run: Option<&Run>| tally.views + run.map_or(0, |run| run.sources().len());
    let before = found(tally, run.as_deref());
    station.enroll_clip(name, frames, region, run.as_deref_mut(), |outcome| match outcome {
        ClipOutcome::Taught { frame, enrolment } => tally.taught(frame, enrolment),
        ClipOutcome::CutOff { frame } => {
            warn!("{frame}: a part is cut off by the edge in every frame, and is left out")
        }
        ClipOutcome::Unread(error) => tally.failed(&error),
    })?;
    if found(tally, run.as_deref()) == before {
        return Err(Error::Refused("the clip shows no whole part, so nothing was taught".to_owned()));
    }
    Ok(())
}

fn finish_run(
    station: &mut Station,
    name: &str,
    run: &Run,
    force: bool,
    tally: &mut Tally,
) -> edge_runtime::Result<()> {
    let outcome = station.enroll_run(name, run, force).map_err(|error| match error {
        Error::Doubted(doubt) => {
            Error::Refused(format!("nothing was taught: {doubt}; --force teaches them all the same"))
        }
        other => other,
    })?;
    warn_of(name, &outcome.warnings);
    for source in outcome.odd.iter().map(|&place| &run.sources()[place]) {
        warn!("{source}: it is unlike the others, and was set aside; if it is good, enroll it, or repeat with --force");
    }
    say(&outcome.summary).ok();
    outcome.change.inspect(|_| tell_undo(station.library(), "takes it all back"));
    tally.classes.insert(outcome.class.id);
    tally.views += outcome.views.len();
    Ok(())
}

fn warn_of(source: impl Display, warnings: &[Warning]) {
    warnings.iter().for_each(|warning| warn!("{source}: {warning}"));
}

/// Tells of each view and each error, and counts them.
#[derive(Default)]
struct Tally {
    views: usize,
    classes: BTreeSet<i64>,
    errors: usize,
}

impl Tally {
    fn taught(&mut self, source: impl Display, Enrolment { class, warnings, .. }: Enrolment) {
        warn_of(&source, &warnings);
        // The view is stored; a closed output must not keep the rest from being taught.
        say(format_args!("enrolled {source} as {} (view {})", class.name, class.views)).ok();
        self.classes.insert(class.id);
        self.views += 1;
    }

    /// Passes on only an error that the next picture would meet too.
    fn settle(&mut self, outcome: edge_runtime::Result<()>) -> edge_runtime::Result<()> {
        match outcome {
            Err(
                error @ (Error::Picture { .. } | Error::File { .. } | Error::Source { .. } | Error::BadName { .. }),
            ) => {
                self.failed(&error);
                Ok(())
            }
            other => other,
        }
    }

    fn failed(&mut self, error: &Error) {
        // A camera's URL is no clip, but may be tried as one.
        error!("{}", hide_passwords(&error.to_string()));
        self.errors += 1;
    }
}
