//! Placing a camera's times on the station's clock.
//!
//! No frame arrives before it was taken, so the frame that has come soonest after its time ties the two clocks together.

use std::time::{Duration, Instant};

/// A camera's clock may be slow by this share. It covers 29.97 frames a second that are stamped as 30.
const DRIFT: f64 = 0.002;

#[derive(Default)]
pub(super) struct Clock {
    /// The last frame's time in seconds, and its moment.
    last: Option<(f64, Instant)>,
}

impl Clock {
    /// When the frame with this time would have arrived, had nothing held it up.
    pub fn moment_of(&mut self, seconds: f64, arrival: Instant) -> Instant {
        let due = self.last.and_then(|(time, moment)| {
            let step = Duration::try_from_secs_f64((seconds - time).max(0.0) * (1.0 + DRIFT)).ok()?;
            moment.checked_add(step)
        });
        let moment = due.map_or(arrival, |due| due.min(arrival));
        self.last = Some((seconds, moment));
        moment
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The greatest lag in milliseconds, in a minute of 25 frames a second that arrive at these seconds.
    fn lag(arrival_of: impl Fn(f64) -> f64) -> u128 {
        let (mut clock, start) = (Clock::default(), Instant::now());
        let lag_of = |seconds: f64| {
            let arrival = start + Duration::from_secs_f64(arrival_of(seconds));
            (arrival - clock.moment_of(seconds - 7.0, arrival)).as_millis()
        };
        (0..1500).map(|frame| f64::from(frame) / 25.0).map(lag_of).max().unwrap()
    }

    #[test]
    fn a_stall_and_slow_decoding_are_lag_and_a_first_burst_and_a_slow_clock_are_not() {
        assert!((1690..=1700).contains(&lag(|time| if (10.0..11.7).contains(&time) { 11.7 } else { time })));
        assert!(lag(|time| 1.02 * time) > 1000);
        assert_eq!([lag(|time| time.max(2.0)), lag(|time| 1.001 * time)], [0, 0]);
    }
}
