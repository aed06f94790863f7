//! From the button's gestures and the frames that follow them to the views that are to be taught.

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
    time::{Duration, Instant},
};

use super::{Refusal, Teaching};
use crate::{
    device::panel::Gesture,
    vision::{
        Frame,
        locate::Region,
        quality,
        quality::Warning,
        watch::{InView, PartInFrame},
    },
};

/// The exposure has settled when this many frames differ in brightness by no more than this share, or a few levels.
const SETTLED_FRAMES: usize = 6;
const SETTLED_SHARE: f32 = 0.08;
/// A part that is unfit but at rest gets this long to become fit, as when a hand is still withdrawing.
const PATIENCE: Duration = Duration::from_secs(2);
/// A hold offers a view this often.
const VIEW_INTERVAL: Duration = Duration::from_millis(400);
/// Turning a part over changes its diameter by less than this; joining a neighbour or a hand may not.
const MAX_SIZE_RATIO: f32 = 1.6;

/// What the inspection loop is to do for an attempt.
pub(super) enum Step {
    /// The lamps should tell this.
    Tell(Teaching),
    /// The attempt's first view. In a hold, a part that is known already gains views.
    Teach { shot: PartInFrame, is_held: bool },
    /// A further view of a hold.
    AddView(PartInFrame),
    /// The last teaching is to be taken back.
    Undo,
    /// The lamps should stop telling that a part is awaited.
    Abandon,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Intent {
    Unknown,
    Press,
    Hold,
}

enum Stage {
    /// `unfit` is what has been wrong with the parts in view, and since when.
    Looking { arrivals: Option<Arrivals>, unfit: Option<(Teaching, Instant)> },
    /// The gesture is not over, but the part has been seen.
    Seen(Result<(u64, PartInFrame), Teaching>),
    /// Only the very part that was taught may add views, or a stuck button would teach all that follows it.
    Turning { track: u64, taught: Region, last_view: Instant },
}

/// The parts that were in view at the press, and whether any has come since.
struct Arrivals {
    earlier: BTreeSet<u64>,
    has_any: bool,
    /// The first whole parts since the press.
    meant: Option<Vec<u64>>,
}

struct Attempt {
    began: Instant,
    intent: Intent,
    stage: Stage,
}

pub(super) struct ButtonTeaching {
    timeout: Duration,
    attempt: Option<Attempt>,
    /// Whether the present gesture began while an earlier press waited for its part.
    was_waiting: bool,
    brightness: VecDeque<u8>,
}

impl ButtonTeaching {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, attempt: None, was_waiting: false, brightness: VecDeque::new() }
    }

    /// `obstacle` is what forbids teaching at the moment.
    pub fn gesture(&mut self, gesture: Gesture, obstacle: Option<Teaching>) -> Option<Step> {
        let intent = match gesture {
            Gesture::Begin(began) => {
                let stage = Stage::Looking { arrivals: None, unfit: None };
                self.was_waiting = self.attempt.replace(Attempt { began, intent: Intent::Unknown, stage }).is_some();
                return self.was_waiting.then_some(Step::Abandon);
            }
            Gesture::Undo => {
                self.attempt = None;
                // What is to be taken back is then the waiting press, and not the teaching before it.
                return (!self.was_waiting).then_some(Step::Undo);
            }
            Gesture::Cancel | Gesture::Run => return self.attempt.take().map(|_| Step::Abandon),
            Gesture::Release => {
                self.attempt.take_if(|attempt| matches!(attempt.stage, Stage::Turning { .. }));
                self.attempt.as_mut()?.intent = Intent::Press;
                return None;
            }
            Gesture::Press => Intent::Press,
            Gesture::Hold => Intent::Hold,
        };
        self.attempt.as_mut()?.intent = intent;
        if let Some(obstacle) = obstacle {
            self.attempt = None;
            return Some(Step::Tell(obstacle));
        }
        self.act().or(Some(Step::Tell(Teaching::Waiting)))
    }

    pub fn frame(&mut self, frame: &Arc<Frame>, brightness: u8, parts: &[InView]) -> Option<Step> {
        self.brightness.push_back(brightness);
        self.brightness.drain(..self.brightness.len().saturating_sub(SETTLED_FRAMES));
        let is_settled = self.is_settled();
        // A frame from before the press may show something else.
        let attempt = self.attempt.as_mut().filter(|attempt| frame.captured >= attempt.began)?;
        let shot = |part: Region| PartInFrame { frame: frame.clone(), part, parts_in_frame: parts.len() };
        match &mut attempt.stage {
            Stage::Looking { arrivals, unfit } => {
                let tracks = || parts.iter().map(|part| part.track);
                let arrivals = arrivals.get_or_insert_with(|| Arrivals {
                    earlier: tracks().collect(),
                    has_any: false,
                    meant: None,
                });
                arrivals.has_any |= tracks().any(|track| !arrivals.earlier.contains(&track));
                let refusal = match (choose(frame, parts, is_settled), unfit.take()) {
                    // The part that was meant has left unfit, and its follower must not be taught in its place.
                    (Some(Ok(chosen)), Some((fault, _)))
                        if !is_cut_off(&fault)
                            && arrivals.meant.as_ref().is_some_and(|meant| meant[..] != [chosen.track]) =>
                    {
                        Some(fault)
                    }
                    (Some(Ok(chosen)), _) => {
                        attempt.stage = Stage::Seen(Ok((chosen.track, shot(chosen.part))));
                        return self.act();
                    }
                    (Some(Err(fault)), earlier) => {
                        if !is_cut_off(&fault) {
                            arrivals.meant.get_or_insert_with(|| {
                                parts.iter().filter(|part| !part.part.cut_off).map(|part| part.track).collect()
                            });
                        }
                        let (fault, since) = worse(fault, earlier, frame.captured);
                        let is_final = frame.captured - since >= PATIENCE && !is_cut_off(&fault);
                        *unfit = Some((fault.clone(), since));
                        is_final.then_some(fault)
                    }
                    // It has left. One that was already leaving at the press was not the part that was meant.
                    (None, earlier) => {
                        earlier.map(|unfit| unfit.0).filter(|fault| arrivals.has_any || !is_cut_off(fault))
                    }
                };
                attempt.stage = Stage::Seen(Err(refusal?));
                self.act()
            }
            Stage::Turning { track, taught, last_view } => {
                let part = parts.iter().find(|part| part.track == *track)?.part;
                let is_same_size =
                    part.diameter.max(taught.diameter) <= MAX_SIZE_RATIO * part.diameter.min(taught.diameter);
                // Once the belt has carried it off, whatever comes to rest here is another part.
                if is_same_size && !part.cut_off && part.distance_to(taught.centre) > taught.diameter {
                    self.attempt = None;
                    return None;
                }
                let is_fit = || is_same_size && is_settled && !part.cut_off && doubt(frame, &part).is_none();
                (frame.captured - *last_view >= VIEW_INTERVAL && is_fit()).then(|| {
                    *last_view = frame.captured;
                    Step::AddView(shot(part))
                })
            }
            Stage::Seen(_) => None,
        }
    }

    /// Ends an attempt that has waited too long for its part.
    pub fn tick(&mut self, now: Instant) -> Option<Step> {
        let is_over = |attempt: &mut Attempt| {
            matches!(attempt.stage, Stage::Looking { .. }) && now - attempt.began >= self.timeout
        };
        match self.attempt.take_if(is_over)?.stage {
            Stage::Looking { unfit: Some((fault, _)), .. } => Some(Step::Tell(fault)),
            _ => Some(Step::Tell(Teaching::refused(Refusal::Nothing, "no part came in time"))),
        }
    }

    /// The picture is gone or has changed, and with it the part that was meant.
    pub fn lose_sight(&mut self) -> Option<Step> {
        self.brightness.clear();
        let lost = || Teaching::refused(Refusal::Fault, "the picture was lost");
        // The refusal waits for the gesture's end, which may yet be an undo.
        if let Some(Attempt { stage: Stage::Seen(seen @ Ok(_)), .. }) = &mut self.attempt {
            *seen = Err(lost());
        }
        let attempt = self.attempt.take_if(|attempt| attempt.intent != Intent::Unknown)?;
        let is_untold = !matches!(attempt.stage, Stage::Turning { .. });
        is_untold.then(|| Step::Tell(lost()))
    }

    /// Goes on once both the gesture and the part are known.
    fn act(&mut self) -> Option<Step> {
        let is_ripe =
            |attempt: &mut Attempt| attempt.intent != Intent::Unknown && matches!(attempt.stage, Stage::Seen(_));
        let Attempt { began, intent, stage } = self.attempt.take_if(is_ripe)?;
        let (track, shot) = match stage {
            Stage::Seen(Ok(seen)) => seen,
            Stage::Seen(Err(refusal)) => return Some(Step::Tell(refusal)),
            _ => return None,
        };
        let stage = Stage::Turning { track, taught: shot.part, last_view: shot.frame.captured };
        self.attempt = (intent == Intent::Hold).then_some(Attempt { began, intent, stage });
        Some(Step::Teach { shot, is_held: intent == Intent::Hold })
    }

    fn is_settled(&self) -> bool {
        let (low, high) =
            self.brightness.iter().fold((u8::MAX, 0), |(low, high), &level| (low.min(level), high.max(level)));
        self.brightness.len() == SETTLED_FRAMES && f32::from(high - low) <= (SETTLED_SHARE * f32::from(high)).max(3.0)
    }
}

/// The one whole part, or what is wrong with the parts in view, if there are any.
fn choose(frame: &Frame, parts: &[InView], is_settled: bool) -> Option<Result<InView, Teaching>> {
    let whole: Vec<_> = parts.iter().filter(|part| !part.part.cut_off).collect();
    Some(match whole[..] {
        [] if parts.is_empty() => return None,
        [] => Err(Teaching::refused(Refusal::CutOff, "the part is cut off by the edge of the picture")),
        [_, _, ..] => Err(Teaching::refused(Refusal::Crowded, format!("{} parts are in view", whole.len()))),
        [_] if !is_settled => Err(Teaching::refused(Refusal::Unsettled, "the exposure has not settled")),
        [only] => doubt(frame, &only.part).map_or(Ok(*only), |doubt| Err(Teaching::refused(Refusal::Blurred, doubt))),
    })
}

fn doubt(frame: &Frame, part: &Region) -> Option<Warning> {
    let (near, part) = frame.around(part);
    quality::check(&near, &part)
}

/// Every part is cut off as it comes and goes, so any other fault says more.
fn worse(fault: Teaching, earlier: Option<(Teaching, Instant)>, now: Instant) -> (Teaching, Instant) {
    match earlier {
        Some((earlier, since)) if !is_cut_off(&earlier) => (if is_cut_off(&fault) { earlier } else { fault }, since),
        _ => (fault, now),
    }
}

fn is_cut_off(teaching: &Teaching) -> bool {
    matches!(teaching, Teaching::Refused { cause: Refusal::CutOff, .. })
}

#[cfg(test)]
mod tests;
