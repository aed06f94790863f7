use std::{collections::BTreeSet, path::PathBuf};

use anyhow::Result;
use edge_runtime::{
    Error, Fault,
    interfaces::logging::log_fault,
    interfaces::output::{Outcome, count, say},
    picture,
    picture::ClassFolder,
};
use tracing::{error, info, warn};

use crate::args::Enroll;

pub fn enroll(arguments: &Enroll) -> Result<Outcome> {
    let mut errors = 0;
    let mut report = |error: &Error| {
        error!("{error}");
        errors += 1;
    };
    let (classes, skipped): (Vec<(String, Vec<PathBuf>)>, _) = match &arguments.from {
        Some(root) => {
            let folder = ClassFolder::scan(root)?;
            folder.errors.iter().for_each(&mut report);
            (folder.classes.into_iter().map(|class| (class.name, class.pictures)).collect(), folder.skipped)
        }
        None => (vec![(arguments.name.clone().unwrap_or_default(), arguments.pictures.clone())], Vec::new()),
    };
    skipped.iter().for_each(|path| info!("skipped {}", path.display()));

    let mut station = arguments.station.open()?;
    let (mut views, mut taught) = (0, BTreeSet::new());
    for (name, path) in classes.iter().flat_map(|(name, paths)| paths.iter().map(move |path| (name, path))) {
        match picture::load(path).and_then(|picture| station.enroll(name, &picture)) {
            Ok(enrolment) => {
                let (path, class) = (path.display(), enrolment.class);
                enrolment.warnings.iter().for_each(|warning| warn!("{path}: {warning}"));
                // The view is stored; a closed output must not keep the rest from being taught.
                say(format_args!("enrolled {path} as {} (view {})", class.name, class.views)).ok();
                taught.insert(class.id);
                views += 1;
            }
            Err(error @ (Error::Picture { .. } | Error::BadName { .. })) => report(&error),
            Err(error) => return Err(error.into()),
        }
    }
    // Only now, since it takes several crops to tell them from a camera's pictures.
    station.warnings().iter().filter(|raised| raised.fault == Fault::CameraChanged).for_each(log_fault);
    if arguments.from.is_some() {
        let (views, classes) = (count(views, "view"), count(taught.len(), "class"));
        let (skipped, errors) = (count(skipped.len(), "stray file"), count(errors, "error"));
        say(format_args!("enrolled {views} of {classes}; skipped {skipped}; {errors}"))?;
    }
    Ok(if errors == 0 { Outcome::AllRead } else { Outcome::SomeUnread })
}
