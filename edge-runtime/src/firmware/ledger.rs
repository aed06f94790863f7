//! Which parts in view have had their result, so that none gets a second.

use std::{
    collections::BTreeMap,
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use super::{shared::Shared, verdicts, verdicts::PendingVerdict};
use crate::{base::Decision, device::panel::Pass, store::history::History, vision::watch::Ignored};

/// A start leaves out this many ids after the history's last. It is far more than a power cut leaves unrecorded.
const SKIPPED_IDS: u64 = 1_000_000;

/// A part's result.
pub(super) struct Answered {
    pub decision: Decision,
    /// `None` if it was rejected.
    pub pass: Option<Pass>,
}

pub(super) struct Ledger {
    next_id: u64,
    /// By track.
    answered: BTreeMap<u64, Answered>,
    /// The tracks that have been counted as ignored, and the cause.
    ignored: BTreeMap<u64, &'static str>,
}

/// What a second look at a part's place calls for.
#[derive(Debug, PartialEq, Eq)]
enum SecondLook {
    NoNews,
    /// It is plainly of another class, and gets a result of its own.
    AnotherPart,
    /// What passed may have been exchanged for this, or joined by it.
    Rejects,
}

impl Ignored {
    #[cfg(feature = "program")]
    pub const ALL: &[Self] = &[Self::TooSmall, Self::TooLarge, Self::Mark];

    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::TooSmall => "too-small",
            Self::TooLarge => "too-large",
            Self::Mark => "mark",
        }
    }
}

impl Answered {
    fn second_look(&self, found: &Decision) -> SecondLook {
        match (self.decision.class_id(), found.class_id()) {
            (Some(first), Some(second)) if first != second => SecondLook::AnotherPart,
            (_, None) if self.pass.is_some() => SecondLook::Rejects,
            _ => SecondLook::NoNews,
        }
    }
}

impl Ledger {
    /// Ids begin at the clock's milliseconds, which outrun any line. The history covers a clock that has gone back.
    /// So they need no write to the disk.
    pub fn new(folder: &Path) -> Self {
        let clock = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64);
        let recorded = History::open(folder).and_then(|history| history.last_part_id()).ok().flatten();
        let next_id = clock.max(recorded.unwrap_or(0) + SKIPPED_IDS);
        Self { next_id, answered: BTreeMap::new(), ignored: BTreeMap::new() }
    }

    pub fn get(&self, track: u64) -> Option<&Answered> {
        self.answered.get(&track)
    }

    pub fn retain(&mut self, is_followed: impl Fn(u64) -> bool) {
        self.answered.retain(|&track, _| is_followed(track));
        self.ignored.retain(|&track, _| is_followed(track));
    }

    pub fn ignored(&self, track: u64) -> Option<&'static str> {
        self.ignored.get(&track).copied().filter(|_| self.get(track).is_none())
    }

    /// Counts a thing that the rules ignore and that is like no class, and says whether it is one.
    /// What has passed is never ignored later, or a stranger could take its place unseen.
    pub fn ignores(&mut self, shared: &Shared, track: u64, cause: Ignored, verdict: &PendingVerdict) -> bool {
        let has_passed = self.get(track).is_some_and(|result| result.pass.is_some());
        let is_ignored = verdict.like_class.is_none() && verdict.answer.error.is_none() && !has_passed;
        if is_ignored && self.ignored.insert(track, cause.name()).is_none() {
            *shared.state().counters.ignored.entry(cause.name()).or_default() += 1;
        }
        is_ignored
    }

    /// Issues the verdict on a part that crosses the view, unless it has had one.
    pub fn settle_passage(&mut self, shared: &Shared, track: u64, mut verdict: PendingVerdict) {
        if let Some(first) = self.answered.remove(&track) {
            match first.second_look(&verdict.answer.main) {
                SecondLook::NoNews => return drop(self.answered.insert(track, first)),
                SecondLook::AnotherPart if verdict.is_accepted || first.pass.is_none() => {}
                SecondLook::AnotherPart | SecondLook::Rejects => {
                    verdict.overrules = first.decision.part_id.zip(first.pass);
                }
            }
        }
        self.issue(shared, verdict, None);
    }

    /// Names the verdict's parts, and issues it. A part that another trigger has found the same keeps its id.
    pub fn issue(&mut self, shared: &Shared, mut verdict: PendingVerdict, trigger: Option<u64>) {
        let PendingVerdict { answer, tracks, .. } = &mut verdict;
        let mut decided = Vec::new();
        for (place, &track) in tracks.iter().enumerate() {
            // A verdict of `error` has no decision for each part.
            let decision = answer.parts.get_mut(place).map_or(&mut answer.main, |part| &mut part.decision);
            let earlier =
                self.answered.get(&track).filter(|earlier| earlier.decision.class_id() == decision.class_id());
            decision.part_id = earlier.and_then(|earlier| earlier.decision.part_id).or_else(|| {
                self.next_id += 1;
                Some(self.next_id)
            });
            decided.push((track, decision.clone()));
        }
        answer.main.part_id = decided.first().and_then(|(_, main)| main.part_id);
        let pass = verdicts::issue(shared, verdict, trigger);
        self.answered.extend(decided.into_iter().map(|(track, decision)| (track, Answered { decision, pass })));
    }
}
