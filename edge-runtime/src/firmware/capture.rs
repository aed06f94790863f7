//! Reading frames, and opening the camera again until it works.

use std::{
    mem,
    sync::mpsc::{SyncSender, TrySendError},
    thread,
    thread::JoinHandle,
    time::{Duration, Instant},
};

use super::{
    health::{FrameStats, Health},
    replay::{Player, Turn},
    shared::Shared,
};
use crate::{
    base::{Error, Fault, Result},
    device::source::{Frames, Source, USUAL_FRAME_TIME},
    settings::CameraSettings,
    vision::Frame,
};

const RETRY_TIME: Duration = Duration::from_millis(500);
const REPLAY_TICK: Duration = Duration::from_millis(10);
const MAX_BAD_FRAMES_IN_A_ROW: u32 = 10;
/// A frozen camera is opened again this often.
const THAW_TIME: Duration = Duration::from_secs(5);
/// How long an ending station waits for its camera, so that a command is not left running.
const CLOSING_TIME: Duration = Duration::from_secs(3);

pub(super) enum Captured {
    Frame {
        frame: Frame,
        brightness: u8,
        /// The camera gave the same pixels as before, as one does that has just frozen.
        is_repeat: bool,
        fault: Option<Fault>,
    },
    Lost(String),
    Failed(Fault, String),
    /// The camera is about to give a picture that differs in its settings.
    Retuned,
    /// A replay has ended or jumped back, so the next frame does not follow from the last.
    Ended,
}

/// Why a source's frames are no longer read.
enum Ending {
    Failed(Fault, String),
    Exhausted,
    Retuned,
    Frozen,
    Stopping,
}

pub(super) fn run(shared: &Shared, mut source: Source, output: &SyncSender<Captured>) {
    if let Some(player) = &shared.player {
        replay(shared, player, source, output);
        return;
    }
    let mut reader = Reader { shared, output, health: Health::default(), dropped: 0 };
    while !shared.is_stopping() {
        let camera = wanted(shared);
        tracing::debug!("opening the source {}", source.name);
        let ending = source.connect(&camera).map_or_else(failure, |frames| reader.read(frames, &camera));
        let (fault, detail) = match ending {
            Ending::Failed(fault, detail) => (fault, detail),
            Ending::Exhausted if source.is_live => {
                (Fault::CameraStalled, format!("source {}: it has ended", source.name))
            }
            Ending::Retuned => {
                reader.health = Health::default();
                output.send(Captured::Retuned).ok();
                continue;
            }
            Ending::Frozen => continue,
            Ending::Exhausted | Ending::Stopping => return,
        };
        tracing::debug!("{detail}");
        if output.send(Captured::Failed(fault, detail)).is_err() || !source.is_live {
            return;
        }
        thread::sleep(RETRY_TIME);
    }
}

/// A capture thread that died looks like the end of a recording, and must not pass for one.
pub(super) fn await_end(shared: &Shared, capture: JoinHandle<()>) -> Result<()> {
    let deadline = Instant::now() + if shared.is_live { CLOSING_TIME } else { CLOSING_TIME / 10 };
    while !capture.is_finished() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(2));
    }
    if capture.is_finished() && capture.join().is_err() {
        let reason = "reading it failed unexpectedly".to_owned();
        return Err(Error::Source { name: shared.source_name.clone(), fault: Fault::CameraFailed, reason });
    }
    Ok(())
}

fn wanted(shared: &Shared) -> CameraSettings {
    let (tuning, camera) = (shared.tuning(), shared.settings.camera.clone());
    CameraSettings { exposure: tuning.exposure, gain: tuning.gain, white_balance: tuning.white_balance, ..camera }
}

fn failure(error: Error) -> Ending {
    match error {
        Error::Source { fault, .. } => Ending::Failed(fault, error.to_string()),
        _ => Ending::Failed(Fault::CameraFailed, error.to_string()),
    }
}

struct Reader<'a> {
    shared: &'a Shared,
    output: &'a SyncSender<Captured>,
    health: Health,
    /// Frames dropped since the last one that inspection took.
    dropped: u32,
}

impl Reader<'_> {
    fn read(&mut self, frames: Frames, camera: &CameraSettings) -> Ending {
        let (is_live, opened, mut bad_frames) = (self.shared.is_live, Instant::now(), 0);
        for frame in frames {
            let mut is_frozen = false;
            let captured = match frame {
                Ok(mut frame) => {
                    let stats = FrameStats::of(&frame.pixels);
                    let fault =
                        self.health.fault_in(&stats, frame.captured, camera).filter(|_| self.shared.may_be_camera);
                    (bad_frames, is_frozen) = (0, fault == Some(Fault::PictureFrozen));
                    frame.dropped_before = frame.dropped_before.saturating_add(mem::take(&mut self.dropped));
                    let is_repeat = self.shared.may_be_camera
                        && camera.frozen_ms > 0
                        && self.health.is_still_since_before(frame.captured);
                    Captured::Frame { frame, brightness: stats.brightness, is_repeat, fault }
                }
                Err(error @ Error::Source { .. }) => return failure(error),
                Err(error) if is_live && bad_frames >= MAX_BAD_FRAMES_IN_A_ROW => {
                    return Ending::Failed(Fault::CorruptFrames, error.to_string());
                }
                Err(error) => {
                    bad_frames += 1;
                    Captured::Lost(error.to_string())
                }
            };
            if !self.hand_over(captured) || self.shared.is_stopping() {
                return Ending::Stopping;
            } else if is_live && wanted(self.shared) != *camera {
                return Ending::Retuned;
            } else if is_live && is_frozen && opened.elapsed() >= THAW_TIME {
                return Ending::Frozen;
            }
        }
        Ending::Exhausted
    }

    /// Whether inspection is still there.
    fn hand_over(&mut self, captured: Captured) -> bool {
        if !self.shared.is_live {
            return self.output.send(captured).is_ok();
        }
        match self.output.try_send(captured) {
            Err(TrySendError::Full(Captured::Frame { frame, .. })) => {
                self.dropped = frame.dropped_before.saturating_add(1)
            }
            Err(TrySendError::Full(_)) => self.dropped = self.dropped.saturating_add(1),
            Err(TrySendError::Disconnected(_)) => return false,
            Ok(()) => {}
        }
        true
    }
}

/// The capture thread of a replay. It returns when the station stops.
fn replay(shared: &Shared, player: &Player, mut source: Source, output: &SyncSender<Captured>) -> Option<()> {
    let (times, mut due) = (source.frame_times.take().unwrap_or_default(), Instant::now());
    'passes: loop {
        let frames = source.connect(&shared.settings.camera).unwrap_or_else(|error| Box::new([Err(error)].into_iter()));
        let mut has_shown = false;
        for (index, frame) in frames.enumerate() {
            // Damage at the end is no frame, and takes no turn.
            if let (Err(error @ Error::Source { .. }), 1..) = (&frame, index) {
                output.send(Captured::Lost(error.to_string())).ok()?;
                break;
            }
            if await_turn(shared, player, index, &mut due)? == Turn::Rewind {
                output.send(Captured::Ended).ok()?;
                continue 'passes;
            }
            has_shown |= frame.is_ok();
            output.send(captured(frame)).ok()?;
            // A station that is too slow plays slowly, and does not hurry afterwards.
            due = (due + times.get(index).copied().unwrap_or(USUAL_FRAME_TIME)).max(Instant::now());
        }
        output.send(Captured::Ended).ok()?;
        player.reach_end(has_shown);
    }
}

/// `None` when the station stops.
fn await_turn(shared: &Shared, player: &Player, index: usize, due: &mut Instant) -> Option<Turn> {
    while !shared.is_stopping() {
        let now = Instant::now();
        if player.state().paused {
            *due = now;
        }
        if let Some(turn) = player.turn(index, now >= *due) {
            return Some(turn);
        }
        thread::sleep(if now < *due { REPLAY_TICK.min(*due - now) } else { REPLAY_TICK });
    }
    None
}

fn captured(frame: Result<Frame>) -> Captured {
    match frame {
        Ok(mut frame) => {
            frame.captured = Instant::now();
            let brightness = FrameStats::of(&frame.pixels).brightness;
            Captured::Frame { frame, brightness, is_repeat: false, fault: None }
        }
        Err(error @ Error::Source { .. }) => Captured::Failed(Fault::CameraFailed, error.to_string()),
        Err(error) => Captured::Lost(error.to_string()),
    }
}
