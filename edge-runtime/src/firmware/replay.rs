//! Playing a recording at its own speed, with pause, step and loop, so that one can teach and tune on it.

use std::sync::Mutex;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::threads::lock;

/// Where a replay stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Replay {
    /// Whether it waits. It also does so at its end, unless it loops.
    pub paused: bool,
    /// Whether it begins again at its end.
    #[serde(rename = "loop")]
    pub looping: bool,
    /// The frame that is shown, from 1. It is 0 before the first.
    pub frame: usize,
    /// How many frames the recording has.
    pub frames: usize,
}

/// What can be asked of a replay. At the end, playing and stepping go on with the first frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReplayCommand {
    /// Pauses, or plays on.
    Pause(bool),
    /// Chooses whether it begins again at its end.
    Loop(bool),
    /// Pauses, and shows the next frame.
    Step,
    /// Goes back to the first frame.
    Rewind,
}

/// What the front ends and the capture thread share.
pub(super) struct Player(Mutex<Controls>);

#[derive(Default)]
struct Controls {
    replay: Replay,
    /// Frames that are to be shown although it is paused.
    steps: usize,
    is_rewinding: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Turn {
    Show,
    Rewind,
}

impl Player {
    pub fn new(frames: usize) -> Self {
        Self(Mutex::new(Controls { replay: Replay { frames, ..Replay::default() }, ..Controls::default() }))
    }

    pub fn state(&self) -> Replay {
        lock(&self.0).replay
    }

    /// Whether no frame is about to come.
    pub fn is_still(&self) -> bool {
        let controls = lock(&self.0);
        controls.replay.paused && controls.steps == 0
    }

    pub fn obey(&self, command: ReplayCommand) {
        let controls = &mut *lock(&self.0);
        match command {
            ReplayCommand::Pause(paused) => (controls.replay.paused, controls.steps) = (paused, 0),
            ReplayCommand::Loop(looping) => controls.replay.looping = looping,
            ReplayCommand::Step => (controls.replay.paused, controls.steps) = (true, controls.steps + 1),
            ReplayCommand::Rewind => (controls.is_rewinding, controls.steps) = (true, controls.replay.paused.into()),
        }
    }

    /// What to do now with the frame of this index, if anything.
    pub fn turn(&self, index: usize, is_due: bool) -> Option<Turn> {
        let controls = &mut *lock(&self.0);
        if std::mem::take(&mut controls.is_rewinding) && index > 0 {
            return Some(Turn::Rewind);
        }
        match controls.replay.paused {
            true => controls.steps = controls.steps.checked_sub(1)?,
            false if is_due => {}
            false => return None,
        }
        controls.replay.frame = index + 1;
        controls.replay.frames = controls.replay.frames.max(index + 1);
        Some(Turn::Show)
    }

    /// One that showed nothing does not loop, since it would only fail again at once.
    pub fn reach_end(&self, has_shown: bool) {
        let replay = &mut lock(&self.0).replay;
        replay.paused |= !replay.looping || !has_shown;
        // A video may hold frames that it does not show.
        replay.frames = replay.frame;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_waits_for_its_time_or_for_a_step_and_the_end_pauses_unless_it_loops() {
        let player = Player::new(3);
        assert_eq!([player.turn(0, false), player.turn(0, true)], [None, Some(Turn::Show)]);
        player.obey(ReplayCommand::Step);
        assert_eq!([player.turn(1, false), player.turn(2, true)], [Some(Turn::Show), None]);
        player.obey(ReplayCommand::Rewind);
        let turns = [player.turn(2, true), player.turn(0, true), player.turn(1, true)];
        assert_eq!(turns, [Some(Turn::Rewind), Some(Turn::Show), None]);

        for (looping, has_shown, paused) in [(true, true, false), (false, true, true), (true, false, true)] {
            player.obey(ReplayCommand::Pause(false));
            player.obey(ReplayCommand::Loop(looping));
            player.reach_end(has_shown);
            assert_eq!(player.state().paused, paused);
        }
    }
}
