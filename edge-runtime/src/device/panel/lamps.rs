//! What the three lamps show.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

const STEADY_MS: u128 = 2000;
const BLINK_MS: u128 = 500;
/// A blink code is shown twice, with this many blinks' worth of darkness after each.
const PAUSE: u128 = 3;

/// Which lamps are lit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Lamps {
    /// Green.
    pub taught: bool,
    /// Amber.
    pub known: bool,
    /// Red.
    pub refused: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Signal {
    Waiting,
    Taught,
    /// Green again after a moment's darkness, so that each view of a hold can be seen.
    ViewAdded,
    /// Taught, though it is like another class.
    LookAlike,
    Known,
    Undone,
    Refused {
        blinks: u8,
    },
}

impl Signal {
    /// The lamps this long after the signal began, or `None` once it is over.
    pub fn lamps(self, age: Duration) -> Option<Lamps> {
        let (ms, off) = (age.as_millis(), Lamps::default());
        let (is_steady, is_blink) = (ms < STEADY_MS, ms % BLINK_MS < BLINK_MS / 2);
        match self {
            Self::Waiting => Some(Lamps { known: is_blink, ..off }),
            Self::Taught => is_steady.then_some(Lamps { taught: true, ..off }),
            Self::ViewAdded => is_steady.then_some(Lamps { taught: ms >= BLINK_MS / 3, ..off }),
            Self::LookAlike => (ms < 2 * STEADY_MS).then_some(Lamps { taught: true, known: is_blink, ..off }),
            Self::Known => is_steady.then_some(Lamps { known: true, ..off }),
            Self::Undone => is_steady.then_some(Lamps { taught: true, known: true, refused: true }),
            Self::Refused { blinks } => {
                let (beat, round) = (ms / BLINK_MS, u128::from(blinks) + PAUSE);
                (beat < 2 * round).then_some(Lamps { refused: is_blink && beat % round < blinks.into(), ..off })
            }
        }
    }
}

impl Lamps {
    /// With no signal to show, steady red means that the station is not inspecting. Green blinks through a
    /// teaching run, which has lasted for `run_time`. Green and amber flash together for each part that a class takes
    /// before it has settled, the last of which came `settling_time` ago.
    pub(crate) fn idle(is_ready: bool, run_time: Option<Duration>, settling_time: Option<Duration>) -> Self {
        let taught = run_time.is_some_and(|time| time.as_millis() % BLINK_MS < BLINK_MS / 2);
        let is_settling = settling_time.is_some_and(|time| time.as_millis() < BLINK_MS / 2);
        Self { refused: !is_ready, taught: taught || is_settling, known: is_settling }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blink_code_can_be_counted_twice() {
        let lit = (0..).map_while(|step| Signal::Refused { blinks: 3 }.lamps(Duration::from_millis(250 * step)));
        let shown: String = lit.map(|lamps| if lamps.refused { '#' } else { '.' }).collect();
        assert_eq!(shown, "#.#.#.......#.#.#.......");
    }
}
