//! From a part's frames to its verdict, and from there to the outputs, the history and the listeners.

use std::{iter, sync::Arc, time::Instant};

use super::{
    Event, Inspection, Rejection, library_tasks,
    live::Scene,
    shared::{Shared, lock},
};
use crate::{
    base::{Answer, Decision, Error, PartAnswer, Result, Verdict, threads},
    device::panel::Scheduled,
    store::{history::Entry, library::View},
    vision::{
        Frame,
        locate::Region,
        watch::{Glimpse, Passage},
    },
};

/// A pass whose odds are less than this many times the threshold's is a near miss, and its picture is kept.
const NEAR_MISS_ODDS: f64 = 1.5;

/// A verdict that has not been acted on.
pub(super) struct PendingVerdict {
    source: String,
    /// What the pulse is timed from.
    pub captured: Instant,
    pub answer: Answer,
    /// Whether the program accepts every part of the answer.
    is_accepted: bool,
    /// A long bolt that is cut off looks like a short one.
    is_any_whole: bool,
    /// The main part, if its picture is worth keeping.
    view: Option<View>,
}

impl PendingVerdict {
    pub fn failed(source: String, captured: Instant, error: &Error) -> Self {
        Self { source, captured, answer: Answer::failed(error), is_accepted: false, is_any_whole: false, view: None }
    }

    /// One part, from its best frames.
    pub fn passage(shared: &Shared, scene: &Scene, Passage { best, others, .. }: &Passage) -> Self {
        let glimpses = iter::once(best).chain(others).take(shared.settings.trigger.frames_per_part as usize);
        let judged = judge_part(shared, scene, &Vec::from_iter(glimpses));
        Self::of(shared, scene, &best.frame, judged.map(|part| vec![part]))
    }

    /// Every part in one frame, with one that rejects, if any does, in front. Also each part's decision, in order.
    pub fn frame(shared: &Shared, scene: &Scene, frame: &Arc<Frame>, parts: &[Region]) -> (Self, Vec<Decision>) {
        let glimpse = |&part| Glimpse { frame: frame.clone(), part, parts_in_frame: parts.len() };
        let judged: Result<Vec<_>> = parts.iter().map(|part| judge_part(shared, scene, &[&glimpse(part)])).collect();
        let each = judged.iter().flatten().map(|part| part.answer.decision.clone()).collect();
        (Self::of(shared, scene, frame, judged), each)
    }

    fn of(shared: &Shared, scene: &Scene, frame: &Frame, parts: Result<Vec<JudgedPart>>) -> Self {
        let mut parts = match parts {
            Ok(parts) => parts,
            Err(error) => return Self::failed(frame.name.clone(), frame.captured, &error),
        };
        parts.sort_by_key(|part| (part.is_accepted, part.region.cut_off));
        let odds = |score: f64| score / (1.0 - score);
        let is_near_miss = |score: f64| odds(score) < NEAR_MISS_ODDS * odds(shared.matcher.threshold());
        let is_notable = |main: &&JudgedPart| !main.is_accepted || main.answer.decision.score.is_some_and(is_near_miss);
        Self {
            source: frame.name.clone(),
            captured: frame.captured,
            is_accepted: parts.first().is_some_and(|main| main.is_accepted),
            is_any_whole: parts.iter().any(|part| !part.region.cut_off),
            view: parts
                .first()
                .filter(is_notable)
                .map(|main| scene.cut_view(&frame.to_picture(), &main.region, &shared.matcher)),
            answer: Answer::of(parts.into_iter().map(|part| part.answer).collect()),
        }
    }
}

struct JudgedPart {
    region: Region,
    answer: PartAnswer,
    is_accepted: bool,
}

/// `glimpses` starts with the best.
fn judge_part(shared: &Shared, scene: &Scene, glimpses: &[&Glimpse]) -> Result<JudgedPart> {
    shared.state().heard = Instant::now();
    // A recording is judged by the library as it is at each verdict, and loses no history.
    if !shared.may_be_camera {
        library_tasks::follow(shared, &mut lock(&shared.station));
        shared.recorder.keep_pace(shared);
    }
    let matcher = &shared.matcher;
    let features = |Glimpse { frame, part, parts_in_frame }: &Glimpse| match (
        matcher.model.metadata().input.locate,
        parts_in_frame,
    ) {
        (true, _) => {
            let (near, part) = frame.around(part);
            matcher.features(&near, &part)
        }
        (false, 1) => {
            let picture = frame.to_picture();
            matcher.features(&picture, &Region::whole(&picture))
        }
        (false, parts) => {
            let reason = format!("{parts} parts are in view, and this model judges only whole pictures");
            Err(Error::Frame { frame: frame.name.clone(), reason })
        }
    };
    let frames: Vec<_> =
        threads::map_across_cores(glimpses, |glimpse| features(glimpse)).into_iter().collect::<Result<_>>()?;
    let (region, (decision, is_accepted)) = (glimpses[0].part, matcher.decide(&frames));
    if !region.cut_off {
        matcher.note_size(&frames, &decision);
    }
    Ok(JudgedPart { region, answer: PartAnswer { bounds: scene.bounds(&region), decision }, is_accepted })
}

/// Acts on a verdict, and says whether it passed.
pub(super) fn issue(shared: &Shared, judged: PendingVerdict, trigger: Option<u64>) -> bool {
    let PendingVerdict { source, captured, answer, is_accepted, is_any_whole, view } = judged;
    // Held to the end, so that listeners and the history get verdicts in order.
    let _turn = lock(&shared.verdict_turn);
    let mut reason = match (is_accepted, answer.main.verdict) {
        (true, _) if !is_any_whole => Some(Rejection::CutOff),
        (true, _) => (!shared.state().is_ready()).then_some(Rejection::Fault),
        (false, Verdict::Known) => Some(Rejection::Program),
        (false, _) => Some(Rejection::Verdict),
    };
    let scheduled =
        shared.pulses.as_ref().map(|pulses| lock(pulses).schedule(Instant::now(), captured, reason.is_none()));
    match scheduled {
        Some(Scheduled::Late) => reason = reason.or(Some(Rejection::Late)),
        Some(Scheduled::Overflow) => reason = reason.or(Some(Rejection::Fault)),
        Some(Scheduled::InTime) | None => {}
    }
    let snapshot = shared.matcher.snapshot();
    let (program, mark) =
        (snapshot.program.id, answer.main.nearest_id.and_then(|id| snapshot.class_marks.get(&id).copied()));
    drop(snapshot);

    let mut state = shared.state();
    let counters = &mut state.counters;
    *counters.verdicts.entry(answer.main.verdict).or_default() += 1;
    match reason {
        Some(reason) => {
            counters.rejected += 1;
            *counters.rejections.entry(reason).or_default() += 1;
        }
        None => counters.passed += 1,
    }
    let inspection = Inspection::of(counters.passed + counters.rejected, source, answer, reason, program, trigger);
    state.last = Some(inspection.clone());
    drop(state);

    shared.recorder.record(shared, Entry { inspection: inspection.clone(), mark, view });
    shared.announce(&Event::Verdict(Box::new(inspection)));
    reason.is_none()
}
