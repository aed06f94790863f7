//! Knowing a part again after a time without frames, so that it gets no second result.

use glam::Vec2;

use super::motion::{SAME_SIZE, growth, nearest_along};
use crate::vision::find::Find;

/// A part is where it is expected if it is within this many diameters.
const NEAR: f32 = 0.5;

/// A part that had its verdict, and was in view when the frames stopped.
pub(super) struct Remembered {
    pub id: u64,
    pub find: Find,
    /// In pixels a frame.
    pub velocity: Vec2,
}

/// How the view has changed since the frames stopped.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Gap {
    /// How many frames there would have been.
    pub frames: f32,
    /// How far what stood still has moved in the view, because the region has.
    pub shift: Vec2,
}

/// How a find may be a remembered part.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Claim {
    /// It is where the part would be by now.
    OnTime,
    /// It is somewhere on the way there. That is the same part if the belt has stopped, and a later one if not.
    OnTheWay,
}

impl Remembered {
    /// The claim, and how far off the find is.
    pub fn claim(&self, find: &Find, gap: Gap) -> Option<(Claim, f32)> {
        let (before, now) = (&self.find.part, &find.part);
        if !before.cut_off && !now.cut_off && growth(before, now) > SAME_SIZE {
            return None;
        }
        let moved = Vec2::from(now.centre) - Vec2::from(before.centre) - gap.shift;
        let (way, near) = (self.velocity * gap.frames, NEAR * before.diameter.max(now.diameter));
        let (off_time, off_way) = (moved.distance(way), moved.distance(nearest_along(way, 1.0, moved)));
        if off_time <= near + 0.3 * way.length().min(4.0 * near) {
            return Some((Claim::OnTime, off_time));
        }
        (off_way <= near).then_some((Claim::OnTheWay, off_way))
    }
}
