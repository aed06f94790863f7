//! Teaching from pictures and clips.

use std::{collections::BTreeSet, fmt::Display, path::PathBuf};

use anyhow::Result;
use edge_runtime::{
    ClipOutcome, Enrolment, Error, Fault, Station,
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

use crate::args::{Enroll, naming};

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
    let region = arguments.region.of(&station)?;
    for (name, path) in classes.iter().flat_map(|(name, paths)| paths.iter().map(move |path| (name, path))) {
        let outcome = source::frames_of_file(path).and_then(|frames| {
            if let Some(frames) = frames {
                return enroll_clip(&mut station, name, frames, region, &mut tally);
            }
            let picture = arguments.depth.load(path)?;
            let enrolment = match region {
                Some(region) => station.enroll_in_region(name, &picture, region)?,
                None => station.enroll(name, &picture)?,
            };
            tally.taught(path.display(), enrolment);
            Ok(())
        });
        match outcome.map_err(|error| naming(path, error)) {
            Ok(()) => {}
            Err(
                error @ (Error::Picture { .. } | Error::File { .. } | Error::Source { .. } | Error::BadName { .. }),
            ) => tally.failed(&error),
            Err(error) => return Err(error.into()),
        }
    }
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
    tally: &mut Tally,
) -> edge_runtime::Result<()> {
    let views_before = tally.views;
    station.enroll_clip(name, frames, region, |outcome| match outcome {
        ClipOutcome::Taught { frame, enrolment } => tally.taught(frame, enrolment),
        ClipOutcome::CutOff { frame } => {
            warn!("{frame}: a part is cut off by the edge in every frame, and is left out")
        }
        ClipOutcome::Unread(error) => tally.failed(&error),
    })?;
    if tally.views == views_before {
        return Err(Error::Refused("the clip shows no whole part, so nothing was taught".to_owned()));
    }
    Ok(())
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
        warnings.iter().for_each(|warning| warn!("{source}: {warning}"));
        // The view is stored; a closed output must not keep the rest from being taught.
        say(format_args!("enrolled {source} as {} (view {})", class.name, class.views)).ok();
        self.classes.insert(class.id);
        self.views += 1;
    }

    fn failed(&mut self, error: &Error) {
        // A camera's URL is no clip, but may be tried as one.
        error!("{}", hide_passwords(&error.to_string()));
        self.errors += 1;
    }
}
