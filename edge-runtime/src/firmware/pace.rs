//! The gaps between the frames that are inspected.

use std::time::{Duration, Instant};

/// No track outlasts this many missed frames.
const MAX_MISSED: f32 = 64.0;
/// How much of each gap goes into the usual one.
const ADAPTATION: f32 = 0.2;

/// What dropped frames, or a camera that has paused, have left unseen.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Gap {
    pub length: Duration,
    /// In frames at the usual pace. A board that steadily takes every other frame misses none.
    pub missed: u32,
}

#[derive(Default)]
pub(super) struct Pace {
    last: Option<Instant>,
    /// In seconds.
    usual: Option<f32>,
}

impl Pace {
    pub fn gap_before(&mut self, captured: Instant, dropped: u32) -> Gap {
        let Some(length) = self.last.replace(captured).map(|last| captured - last) else { return Gap::default() };
        let usual = self.usual.get_or_insert(length.as_secs_f32());
        let missed = ((length.as_secs_f32() / *usual).round() - 1.0).clamp(0.0, MAX_MISSED) as u32;
        // One long gap is no new pace.
        *usual += ADAPTATION * (length.as_secs_f32().min(2.0 * *usual + 0.001) - *usual);
        if dropped == 0 && missed < 2 { Gap::default() } else { Gap { length, missed: missed.min(dropped) } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The frames missed before each of a camera's frames with these numbers.
    fn missed(numbers: &[u32]) -> Vec<u32> {
        let (mut pace, start) = (Pace::default(), Instant::now());
        let dropped = [0].into_iter().chain(numbers.windows(2).map(|pair| pair[1] - pair[0] - 1));
        let gap = |(&number, dropped)| pace.gap_before(start + Duration::from_millis(30) * number, dropped).missed;
        numbers.iter().zip(dropped).map(gap).collect()
    }

    #[test]
    fn a_hiccup_misses_frames_and_a_steadily_slow_board_does_not() {
        assert_eq!(missed(&[0, 1, 2, 8, 9]), [0, 0, 0, 5, 0]);
        assert_eq!(missed(&[0, 3, 6, 9, 18, 21]), [0, 0, 0, 0, 2, 0]);
    }
}
