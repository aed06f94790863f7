//! Teaching from pictures and clips.

use std::{collections::BTreeSet, fmt::Display, path::PathBuf};

use anyhow::Result;
use clap::Args;
use edge_runtime::{
    Enrolment, Error, Fault, Library, Run, Station, Warning,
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
    args::{Looking, StationChoice, naming},
    startup::open_station,
    words::tell_undo,
};

#[derive(Args)]
pub struct Enroll {
    #[command(flatten)]
    station: StationChoice,
    /// The class that the pictures show
    #[arg(long, requires = "pictures", required_unless_present = "from")]
    name: Option<String>,
    /// A folder with one sub-folder of pictures per class
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["name", "pictures"])]
    from: Option<PathBuf>,
    #[command(flatten)]
    looking: Looking,
    /// Teach by running: give 20 to 50 good parts of a class. It learns its limits from them, and sets odd ones aside
    #[arg(long)]
    run: bool,
    /// Teach every part: a run's odd ones, those that seem to be of another class, and those that let a bad part pass again
    #[arg(long)]
    force: bool,
    /// JPEG, PNG, BMP, TIFF, WebP, PGM or PPM; or a video or an animated GIF, which is a run if it has five parts or more
    #[arg(value_name = "PICTURE")]
    pictures: Vec<PathBuf>,
}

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

    let mut station = open_station(arguments.station.model.load()?, Library::open(&arguments.station.data.data)?)?;
    if arguments.force {
        station.force_teaching();
    }
    let region = arguments.looking.apply(&mut station)?;
    for (name, paths) in &classes {
        let mut run = arguments.run.then(Run::default);
        for path in paths {
            let outcome = source::frames_of_file(path).and_then(|frames| {
                if let Some(frames) = frames {
                    return enroll_clip(&mut station, name, frames, region, run.as_mut(), &mut tally);
                }
                let (picture, source) = (arguments.looking.depth.load(path)?, path.display().to_string());
                match &mut run {
                    Some(run) => warn_of(&source, &run.add_picture(&station, &source, &picture, region)?),
                    None => tally.taught(source, station.enroll_in(name, &picture, region)?),
                }
                Ok(())
            });
            tally.settle(outcome.map_err(|error| naming(path, offering_force(error))))?;
        }
        // Where no file could be read, that has been said already.
        if let Some(run) = run.filter(|run| !run.sources().is_empty()) {
            let outcome = finish_run(&mut station, name, &run, &mut tally);
            tally.settle(outcome.map_err(|error| naming(name.as_ref(), offering_force(error))))?;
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

/// Its parts join `run`. Without one, they are a run of their own if they are enough, and otherwise views.
fn enroll_clip(
    station: &mut Station,
    name: &str,
    frames: Frames,
    region: Option<[u32; 4]>,
    run: Option<&mut Run>,
    tally: &mut Tally,
) -> edge_runtime::Result<()> {
    let (is_alone, mut own) = (run.is_none(), Run::default());
    let run = run.unwrap_or(&mut own);
    let found = |run: &Run| run.sources().len() + run.left_out();
    let (before, clip) = (found(run), run.add_clip(station, frames, region)?);
    clip.unread.iter().for_each(|error| tally.failed(error));
    for frame in clip.cut_off {
        warn!("{frame}: a part is cut off by the edge in every frame, and is left out");
    }
    if found(run) == before {
        Err(Error::Refused("the clip shows no whole part, so nothing was taught".to_owned()))
    } else if !is_alone {
        Ok(())
    } else if found(run) >= Run::MIN_PARTS {
        finish_run(station, name, run, tally)
    } else {
        let mut parts = run.sources().iter().enumerate();
        parts.try_for_each(|(place, frame)| run.enroll_part(station, name, place).map(|view| tally.taught(frame, view)))
    }
}

fn offering_force(error: Error) -> Error {
    match error {
        Error::Doubted(doubt) => {
            Error::Refused(format!("nothing was taught: {doubt}; --force teaches it all the same"))
        }
        other => other,
    }
}

fn finish_run(station: &mut Station, name: &str, run: &Run, tally: &mut Tally) -> edge_runtime::Result<()> {
    let outcome = run.enroll(station, name)?;
    if run.left_out() > 0 {
        warn!("{name}: a run uses its first {} parts, so the last {} were left out", Run::MAX_PARTS, run.left_out());
    }
    warn_of(name, &outcome.warnings);
    for source in outcome.odd.iter().map(|&place| &run.sources()[place]) {
        warn!("{source}: it is unlike the others, and was set aside; if it is good, enroll it, or repeat with --force");
    }
    say(&outcome.summary).ok();
    tell_undo(station.library(), "takes it all back");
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
