//! Counting how known good and known bad parts fare.

use std::collections::{BTreeMap, btree_map::Entry};

use sha2::{Digest, Sha256};

use super::{Run, Station, copies::Exposure};
use crate::{
    base::{Error, Result},
    model::Size,
    store::library::{Circumstances, NewTrial, Shelf, TrialKind, trials},
};

/// What somebody vouches that some parts are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tried {
    /// Good ones of the class with this id. They pass if they are known as that, and the program accepts it.
    Good(i64),
    /// Bad ones, which pass if the program accepts them as any class. Without an id, each counts for the class that it
    /// is like, if there is one.
    Bad(Option<i64>),
}

/// The parts of a trial so far.
pub struct TrialTally {
    /// As they were when it began.
    circumstances: Circumstances,
    counts: BTreeMap<(Option<i64>, TrialKind), Count>,
    /// By class, once they have been read.
    taught: BTreeMap<i64, Vec<Exposure>>,
}

#[derive(Default)]
struct Count {
    parts: u32,
    passed: u32,
    digest: Option<Sha256>,
}

impl TrialTally {
    /// An empty one, for the library, the program and the settings as they are now.
    pub fn begin(station: &mut Station) -> Result<Self> {
        circumstances(station).map(Self::new)
    }

    pub(crate) fn new(circumstances: Circumstances) -> Self {
        Self { circumstances, counts: BTreeMap::new(), taught: BTreeMap::new() }
    }

    /// A part is `like` the class with that id, and `is_accepted` as it. Says whether it has passed the trial.
    pub(crate) fn add(&mut self, tried: Tried, like: Option<i64>, is_accepted: bool, pixels: Option<&[u8]>) -> bool {
        let (key, has_passed) = match tried {
            Tried::Good(id) => ((Some(id), TrialKind::Good), is_accepted && like == Some(id)),
            Tried::Bad(id) => ((id.or(like), TrialKind::Bad), is_accepted),
        };
        let count = self.counts.entry(key).or_default();
        (count.parts, count.passed) = (count.parts + 1, count.passed + u32::from(has_passed));
        pixels.into_iter().for_each(|pixels| count.digest.get_or_insert_default().update(pixels));
        has_passed
    }

    /// Counts a run's parts, and says of each whether it passed.
    pub fn add_run(&mut self, station: &mut Station, run: &Run, tried: Tried) -> Result<Vec<bool>> {
        station.follow_library()?;
        if station.matcher.snapshot().gallery.class_count() == 0 {
            return Err(Error::Refused("no class is taught".to_owned()));
        }
        self.require_fresh(station, run, tried)?;
        let parts = run.views().zip(run.recognise(&station.matcher)?).map(|(view, found)| {
            let like = found.decision.nearest_id.filter(|_| found.is_of_a_class());
            self.add(tried, like, found.decision.is_accepted, Some(&view.close_up))
        });
        Ok(parts.collect())
    }

    /// The pictures that a class was taught from say nothing of how it treats others.
    pub(crate) fn require_fresh(&mut self, station: &Station, run: &Run, tried: Tried) -> Result<()> {
        let Tried::Good(class_id) = tried else { return Ok(()) };
        if let Entry::Vacant(unread) = self.taught.entry(class_id) {
            let samples = station.matcher.snapshot().guidance.samples.get(&class_id).cloned().unwrap_or_default();
            let samples = samples.iter().map(|kept| Shelf::Samples.picture(&station.library, kept.id));
            let views = station.library.views(class_id)?.into_iter().map(|view| station.library.view(view.id));
            let taught = views.chain(samples).filter_map(Result::transpose).map(|view| Ok(Exposure::of(&view?)));
            unread.insert(taught.collect::<Result<_>>()?);
        }
        let is_taught = |own: Exposure| self.taught[&class_id].iter().any(|taught| own.is_same_as(taught));
        if run.views().map(Exposure::of).any(is_taught) {
            let reason = "the class was taught from the very same pictures; a trial needs fresh parts";
            return Err(Error::Refused(reason.to_owned()));
        }
        Ok(())
    }

    /// Stores it beside the earlier ones. Says whether all is still as it was when it began.
    pub fn keep(self, station: &mut Station) -> Result<bool> {
        let trials = Vec::from_iter(self.counts.into_iter().map(|((class_id, kind), count)| {
            let digest = count.digest.map(|digest| digest.finalize().into());
            NewTrial { class_id, kind, parts: count.parts, passed: count.passed, digest }
        }));
        let is_current = circumstances(station)? == self.circumstances;
        trials::keep(&mut station.library, &trials, &self.circumstances).map(|()| is_current)
    }
}

pub(crate) fn circumstances(station: &mut Station) -> Result<Circumstances> {
    let state = trials::state(&station.library)?;
    station.follow_library()?;
    let (matcher, snapshot) = (&station.matcher, station.matcher.snapshot());
    let in_force =
        (&snapshot.key, snapshot.switches().program.id, matcher.size == Size::Compared, matcher.tuning(&snapshot));
    Ok(Circumstances { state, conditions: serde_json::json!(in_force).to_string() })
}
