//! From a part's frames to its verdict, and from there to the outputs, the history and the listeners.

use std::{
    borrow::Cow,
    iter, mem,
    sync::{Arc, atomic::Ordering},
    time::Instant,
};

use glam::{UVec2, Vec2};

use super::{
    Event, Inspection, Rejection, following,
    latest::Surroundings,
    live::Scene,
    recorder, settling,
    shared::{Shared, lock},
    sorting,
    state::{Offer, State},
};
use crate::{
    base::{Answer, Error, Fault, PartAnswer, Result, Verdict},
    device::panel::{Pass, Scheduled, Sighting},
    recognise::{
        matcher::Matcher,
        recogniser::{PartPixels, Recognised, Recognition},
    },
    store::{
        history::{Entry, Note},
        library::{SettlingState, View},
    },
    vision::{
        Frame, Pixels,
        locate::Region,
        watch::{InView, Mark, PartInFrame, Passage},
    },
};

/// A pass that reaches this share of some limit is a near miss, and its picture is kept.
const NEAR_MISS: f32 = 0.9;
const KEPT_HEAT_MAPS: usize = 8;

/// [`Matcher::recognise`], or [`Matcher::glance`].
type Recogniser = fn(&Matcher, &[Vec<PartPixels>]) -> Result<Recognition>;

/// A verdict that has not been acted on.
pub(super) struct PendingVerdict {
    source: String,
    /// What the pulses are timed from.
    seen: Sighting,
    /// The camera's whole frame, if the settings keep those of rejects.
    frame: Option<Pixels>,
    pub answer: Answer,
    /// Those of the answer's parts, in their order.
    pub tracks: Vec<u64>,
    /// The id of a part whose pass this takes back, and that pass.
    pub overrules: Option<(u64, Pass)>,
    /// Whether the program accepts every part of the answer.
    pub is_accepted: bool,
    /// A long bolt that is cut off looks like a short one.
    is_any_whole: bool,
    /// Whether a trigger has found another number of parts than the program demands.
    pub is_miscounted: bool,
    /// The id of the program that judged it.
    program: i64,
    class_mark: Option<i64>,
    /// The main part, if its picture is worth keeping.
    pub view: Option<View>,
    /// The same part, if its class wants it to settle on.
    sample: Option<View>,
    /// The same again, if somebody may ask for it.
    surroundings: Option<Surroundings>,
    pub belt_mark: Option<Mark>,
    /// The name of a class that some part is like.
    pub like_class: Option<String>,
}

impl PendingVerdict {
    fn new(source: String, seen: Sighting, answer: Answer, program: i64) -> Self {
        Self {
            source,
            seen,
            answer,
            program,
            frame: None,
            tracks: Vec::new(),
            overrules: None,
            is_accepted: false,
            is_any_whole: false,
            is_miscounted: false,
            class_mark: None,
            view: None,
            sample: None,
            surroundings: None,
            belt_mark: None,
            like_class: None,
        }
    }

    pub fn failed(shared: &Shared, source: String, captured: Instant, error: &Error) -> Self {
        Self::new(source, captured.into(), Answer::failed(error), shared.matcher.snapshot().switches().program.id)
    }

    /// One part, from its best frames.
    pub fn passage(shared: &Shared, scene: &Scene, passage: &Passage, seen: Sighting) -> Self {
        let Passage { track, best, others, mark, .. } = passage;
        let shots = iter::once(best).chain(others).take(shared.settings.trigger.frames_per_part as usize);
        let mut shots = Vec::from_iter(shots.cloned());
        if shared.tuning().whole == Some(true) {
            shots.iter_mut().for_each(|shot| (shot.part, shot.parts_in_frame) = (shot.frame.whole(), 1));
        }
        let verdict = Self::of(shared, scene, &best.frame, vec![*track], &[shots], Matcher::recognise);
        Self { seen, belt_mark: Some(mark.clone()), ..verdict }
    }

    /// Every part in one frame, with one that rejects, if any does, in front.
    pub fn frame(shared: &Shared, scene: &Scene, frame: &Arc<Frame>, parts: &[InView]) -> Self {
        Self::in_frame(shared, scene, frame, parts, Matcher::recognise)
    }

    /// One thing in a frame, looked at only enough to say whether it is like a class.
    pub fn glance(shared: &Shared, scene: &Scene, frame: &Arc<Frame>, seen: InView) -> Self {
        Self::in_frame(shared, scene, frame, &[seen], Matcher::glance)
    }

    fn in_frame(shared: &Shared, scene: &Scene, frame: &Arc<Frame>, parts: &[InView], how: Recogniser) -> Self {
        let shot =
            |seen: &InView| vec![PartInFrame { frame: frame.clone(), part: seen.part, parts_in_frame: parts.len() }];
        let tracks = parts.iter().map(|seen| seen.track).collect();
        Self::of(shared, scene, frame, tracks, &Vec::from_iter(parts.iter().map(shot)), how)
    }

    /// Each part's best shot comes first, and is of `frame`.
    fn of(
        shared: &Shared,
        scene: &Scene,
        frame: &Frame,
        tracks: Vec<u64>,
        parts: &[Vec<PartInFrame>],
        how: Recogniser,
    ) -> Self {
        let Recognition { parts: recognised, program, .. } = match recognise(shared, scene, parts, how) {
            Ok(recognition) => recognition,
            Err(error) => return Self { tracks, ..Self::failed(shared, frame.name.clone(), frame.captured, &error) },
        };
        let mut parts: Vec<_> = parts.iter().map(|shots| shots[0].part).zip(recognised).zip(tracks).collect();
        parts.sort_by_key(|((region, part), _)| (part.decision.is_accepted, region.cut_off));
        let (parts, tracks): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let main = parts.first();
        let cut = |region: &Region| scene.cut_in_full(&frame.to_picture(), region, &shared.matcher);
        let is_in_run = shared.state().run().is_some_and(|run| run.wants_pictures(shared.player.is_some()));
        let notable = main.filter(|(_, main)| !main.decision.is_accepted || main.decision.worst_check() > NEAR_MISS);
        let view = if is_in_run {
            main.map(|(region, _)| cut(region))
        } else {
            notable.map(|(region, _)| cut(region).reduced())
        };
        let wanted = main.filter(|(region, main)| main.is_wanted && !region.cut_off && settling::is_allowed(shared));
        let seen = main.map_or(frame.captured.into(), |(region, _)| sorting::sighting(shared, scene, frame, region));
        let alike = parts.iter().find(|(_, part)| part.is_like_a_class);
        let answer = |(region, part): &(Region, Recognised)| {
            PartAnswer::new(region.bounds, region.cut_off, scene.origin(), part.decision.clone())
        };
        Self {
            tracks,
            like_class: alike.and_then(|(_, part)| part.decision.nearest.clone()),
            frame: shared.settings.history.keep_frames.then(|| frame.pixels.uncut()),
            is_accepted: main.is_some_and(|(_, main)| main.decision.is_accepted),
            is_any_whole: parts.iter().any(|(region, _)| !region.cut_off),
            class_mark: main.and_then(|(_, main)| main.class_mark),
            view,
            sample: wanted.map(|(region, _)| cut(region)),
            surroundings: main.filter(|_| shared.latest.is_wanted.load(Ordering::Relaxed)).map(|(region, _)| {
                let is_cropped = shared.matcher.model.metadata().input.locate;
                let (picture, part) = if is_cropped { frame.around(region) } else { (frame.to_picture(), *region) };
                (picture, part, scene.within(region, &part))
            }),
            ..Self::new(frame.name.clone(), seen, Answer::of(parts.iter().map(answer).collect()), program)
        }
    }
}

fn recognise(shared: &Shared, scene: &Scene, parts: &[Vec<PartInFrame>], how: Recogniser) -> Result<Recognition> {
    shared.note_heard(Instant::now());
    // A recording is judged by the library as it is at each verdict, and loses no history.
    if !shared.may_be_camera {
        settling::work(shared);
        following::follow(shared, &mut lock(&shared.station));
        recorder::keep_pace(shared);
    }
    let is_in_run = shared.state().run().is_some();
    lock(&shared.matcher.drift).is_paused = is_in_run;
    let pixels = |PartInFrame { frame, part, parts_in_frame }: &PartInFrame| -> Result<PartPixels> {
        let centre = Vec2::from(part.centre) + UVec2::from(scene.origin()).as_vec2();
        let (picture, part) = match (shared.matcher.model.metadata().input.locate, parts_in_frame) {
            (true, _) => frame.around(part),
            (false, 1) => {
                let picture = frame.to_picture();
                let whole = Region::whole(&picture);
                (picture, whole)
            }
            (false, parts) => {
                let reason = format!("{parts} parts are in view, and this model judges only whole pictures");
                return Err(Error::Frame { frame: frame.name.clone(), reason });
            }
        };
        Ok((Cow::Owned(picture), part, centre))
    };
    let parts: Result<Vec<_>> = parts.iter().map(|shots| shots.iter().map(pixels).collect()).collect();
    how(&shared.matcher, &parts?)
}

/// Acts on a verdict, and returns it if it passed.
pub(super) fn issue(shared: &Shared, judged: PendingVerdict, trigger: Option<u64>) -> Option<Pass> {
    let PendingVerdict { source, seen, answer, overrules, is_any_whole, program, class_mark, view, belt_mark, .. } =
        judged;
    // Held to the end, so that listeners and the history get verdicts in order.
    let turn = lock(&shared.verdict_turn);
    // This very part may have shown that the sizes have changed.
    let is_misfit = following::warn_of_misfits(shared);
    let mut reason = match (judged.is_accepted, answer.main.verdict) {
        (true, _) if !is_any_whole => Some(Rejection::CutOff),
        (true, _) if judged.is_miscounted => Some(Rejection::Count),
        (true, _) if is_misfit || !shared.state().is_ready() => Some(Rejection::Fault),
        (true, _) => following::is_changing_from(shared, program).then_some(Rejection::Changeover),
        (false, Verdict::Known) => Some(Rejection::Program),
        (false, _) => Some(Rejection::Verdict),
    };
    let snapshot = shared.matcher.snapshot();
    let switches = snapshot.switches();
    let (lot, program_name) =
        (switches.lot.clone(), (switches.program.id == program).then(|| switches.program.name.clone()));
    let is_rival = |id: i64| snapshot.gallery.name(id) == answer.main.rival.as_deref();
    let rival_mark =
        answer.main.rival.as_ref().and_then(|_| Some(*snapshot.class_marks.iter().find(|class| is_rival(*class.0))?.1));
    // A trigger's parts share one pulse, so they go to a chute only if it is the same for all.
    let chute_of = |part: &PartAnswer| switches.program.chutes.get(&part.decision.class_id()?).copied();
    let chute = answer.parts.iter().map(chute_of).reduce(|first, other| first.filter(|_| first == other)).flatten();
    drop(snapshot);
    let state = shared.state();
    let number = state.counters.passed + state.counters.rejected + 1;
    drop(state);
    let inspection = Inspection { chute, ..Inspection::of(number, source, answer, reason, program, trigger) };
    let (mut pulses, now) = (lock(&shared.pulses), Instant::now());
    let scheduled = match overrules {
        Some((_, first)) => pulses.overrule(now, first, seen),
        None => pulses.schedule(now, seen, Pass::of(&inspection)),
    };
    let encoder = pulses.count_at(seen.captured);
    drop(pulses);
    match scheduled {
        Scheduled::Late => reason = reason.or(Some(Rejection::Late)),
        Scheduled::Overflow => reason = reason.or(Some(Rejection::Fault)),
        Scheduled::InTime => {}
    }
    let passed = reason.is_none();
    let inspection = Inspection {
        passed,
        reason,
        overrules: overrules.map(|(id, _)| id),
        lot,
        encoder,
        captured: inspection.time - (now - seen.captured).as_millis() as i64,
        chute: chute.filter(|_| passed),
        history_id: Some(shared.last_record.fetch_add(1, Ordering::SeqCst) + 1),
        ..inspection
    };
    let pass = Pass::of(&inspection);

    // A class that the program rejects must know its own parts too, to keep them from the others.
    let sample =
        judged.sample.filter(|_| matches!(reason, None | Some(Rejection::Program)) && shared.state().is_ready());
    let offer = sample.and_then(|view| {
        let class = inspection.class_id.zip(class_mark)?;
        Some(Offer { class, part_id: inspection.answer.main.part_id? as i64, view })
    });
    let is_unsettled = |id: &i64| {
        shared.matcher.snapshot().guidance.settling(*id).is_some_and(|each| each.state == SettlingState::Settling)
    };
    let unsettled = offer.as_ref().map(|offer| offer.class.0).filter(is_unsettled);
    offer.into_iter().for_each(|offer| settling::offer(shared, offer));

    let mut state = shared.state();
    state.count(reason);
    let State { counters, last, heat_maps, run, settling, .. } = &mut *state;
    if inspection.class_id.is_some() {
        *settling = unsettled.map(|id| (id, Instant::now()));
    }
    *counters.verdicts.entry(inspection.answer.main.verdict).or_default() += 1;

    heat_maps.extend(inspection.answer.main.heat_map.clone().filter(|_| !passed).map(|map| (number, map)));
    if heat_maps.len() > KEPT_HEAT_MAPS {
        heat_maps.pop_first();
    }
    run.iter_mut().for_each(|run| run.parts += usize::from(is_any_whole));
    *last = Some(inspection.clone());
    // A fault has its own words, a run's parts are expected to fail, and without a class every part does.
    let counts = inspection.answer.main.nearest.is_some() && state.is_ready() && state.run().is_none();
    let low_yield = counts.then(|| state.rejects.note(passed, shared.settings.warnings));
    drop(state);
    low_yield.into_iter().for_each(|detail| shared.set_fault(Fault::LowYield, detail));
    judged.surroundings.into_iter().for_each(|surroundings| shared.latest.keep(&inspection, surroundings));

    let frame = judged.frame.filter(|_| !passed);
    let entry = Entry { inspection: inspection.clone(), program_name, class_mark, rival_mark, view, belt_mark, frame };
    recorder::record(shared, entry);
    shared.announce(&Event::Verdict(Box::new(inspection)));
    drop(turn);
    tell_overruled(shared);
    pass
}

/// Counts, records and announces the passes that the outputs have withheld since the last call.
pub(super) fn tell_overruled(shared: &Shared) {
    let mut pulses = lock(&shared.pulses);
    let (overruled, completed) = (mem::take(&mut pulses.overruled), pulses.completed);
    drop(pulses);
    let mut state = shared.state();
    state.counters.let_through = completed.max(state.counters.let_through);
    drop(state);
    for overruling in overruled {
        // Its verdict may still be on its way out.
        let _turn = lock(&shared.verdict_turn);
        shared.state().count_overruled(overruling.number);
        shared.unwritten().note(Note::Overruled(overruling));
        shared.announce(&Event::Overruled(overruling));
    }
}
