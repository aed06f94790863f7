//! Upright boxes, in the pixels of a frame.

use glam::{BVec2, Vec2};

use crate::vision::locate::Region;

#[derive(Debug, Clone, Copy)]
pub(super) struct Area {
    pub low: Vec2,
    pub high: Vec2,
}

impl Area {
    pub fn of(part: &Region) -> Self {
        let [x, y, width, height] = part.bounds.map(|length| length as f32);
        Self { low: Vec2::new(x, y), high: Vec2::new(x + width, y + height) }
    }

    pub fn size(self) -> Vec2 {
        (self.high - self.low).max(Vec2::ZERO)
    }

    pub fn pixels(self) -> f32 {
        self.size().element_product()
    }

    pub fn moved(self, by: Vec2) -> Self {
        Self { low: self.low + by, high: self.high + by }
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Whether most of what a frame of size `view` shows of this box lies in `outer`.
    pub fn is_mostly_in(self, outer: Self, view: Vec2) -> bool {
        let clipped = |low: Vec2, high: Vec2| Self { low: self.low.max(low), high: self.high.min(high) }.pixels();
        clipped(outer.low, outer.high) > 0.6 * clipped(Vec2::ZERO, view)
    }
}

/// How far a part has moved. Where the view cuts it off, only the sides that show tell.
pub(super) fn shift(from: &Region, to: &Region, view: Vec2) -> Vec2 {
    let of_centre = Vec2::from(to.centre) - Vec2::from(from.centre);
    if !from.cut_off && !to.cut_off {
        return of_centre;
    }
    let (from, to) = (Area::of(from), Area::of(to));
    let (low_shows, high_shows) = (from.low.min(to.low).cmpgt(Vec2::ZERO), from.high.max(to.high).cmplt(view));
    let (of_low, of_high) = (to.low - from.low, to.high - from.high);
    let only = |this: BVec2, other: BVec2| this & !other;
    let of_both = (of_low + of_high) / 2.0;
    Vec2::select(only(low_shows, high_shows), of_low, Vec2::select(only(high_shows, low_shows), of_high, of_both))
}
