//! What kind of place a window shows. It is drawn once, so that a hard kind is not given up for an easy one.

use super::canvas::Dice;
use crate::Random;

#[derive(Clone, Copy)]
pub(super) struct Kind {
    pub is_empty: bool,
    /// The main part's diameter, in that which fits the window.
    pub share: f32,
    /// Eggs and fruit come in heaps, and often on a belt with holes.
    pub is_heap: bool,
    /// Whether most parts lie well apart.
    pub is_strewn: bool,
    pub is_perforated: bool,
    /// Parts in rows are no holes.
    pub is_in_rows: bool,
}

impl Kind {
    pub fn new(dice: &mut Random) -> Self {
        // Most windows fit their part, as the station's last look does.
        let share = match dice.count(0, 29) {
            0..=13 => dice.between(0.8, 1.15),
            14..=19 => dice.between(0.45, 0.8),
            20..=28 => dice.scale(0.16, 0.55),
            _ => dice.scale(1.15, 1.6),
        };
        let (is_empty, is_heap) = (dice.chance(0.1), (0.22..1.15).contains(&share) && dice.chance(0.16));
        let is_perforated = dice.chance(if is_heap {
            0.6
        } else if is_empty {
            0.2
        } else {
            0.06
        });
        let is_in_rows = share < 0.45 && !is_perforated && dice.chance(0.12);
        Self {
            is_empty,
            share,
            is_heap,
            is_strewn: dice.chance(if is_heap { 0.2 } else { 0.5 }),
            is_perforated,
            is_in_rows,
        }
    }

    /// Whether it shows much of a picture, with the fall of the lamp's light.
    pub fn is_wide(self) -> bool {
        self.is_empty || self.share < 0.6
    }
}
