//! One run of the outliner, through a square window on a picture.

use glam::{UVec2, Vec2};

use super::{
    Circle, Mask,
    network::{BUILT_IN, Odds, SIDE, SPAN, planes},
    parting::{parted, possible_contact},
};
use crate::vision::{Frame, crop, locate::Region, picture::Picture};

/// In the picture's pixels.
const MIN_SIDE: f32 = 12.0;
/// The odds of a rim reach this along this share of a part's edge.
const RIMMED: (f32, f32) = (-0.5, 0.6);

/// What windows are cut from.
pub(crate) trait Canvas {
    fn size(&self) -> Vec2;
    /// As [`crop::square`].
    fn square(&self, around: &Region, side: u32) -> Picture;
}

impl Canvas for Picture {
    fn size(&self) -> Vec2 {
        UVec2::from(self.dimensions()).as_vec2()
    }

    fn square(&self, around: &Region, side: u32) -> Picture {
        crop::square(self, around, side)
    }
}

impl Canvas for Frame {
    fn size(&self) -> Vec2 {
        UVec2::from(self.dimensions()).as_vec2()
    }

    fn square(&self, around: &Region, side: u32) -> Picture {
        let (near, around) = self.around(around);
        crop::square(&near, &around, side)
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Window {
    pub origin: Vec2,
    /// The picture's pixels in one of its own.
    pub step: f32,
}

impl Window {
    pub fn outward(self, place: Vec2) -> Vec2 {
        self.origin + self.step * place
    }

    pub fn inward(self, place: Vec2) -> Vec2 {
        (place - self.origin) / self.step
    }
}

pub(super) struct Look {
    pub window: Window,
    pub odds: Odds,
    /// Each part that it shows, the largest first.
    pub parts: Vec<Mask>,
    /// All that may be a part.
    pub all: Mask,
    /// Where parts lie on each other.
    pub heap: Mask,
    /// Where two may meet.
    pub contact: Mask,
    /// The usual colour of what is no part.
    pub belt: Option<[u8; 3]>,
    /// The window's border, where the picture goes on beyond it.
    pub border: Mask,
}

impl Look {
    /// One that `is_polled` with others needs no guard against a wrong cut.
    pub fn at(canvas: &dyn Canvas, circle: Circle, is_polled: bool) -> Self {
        let (side, centre) = ((SPAN * circle.diameter).max(MIN_SIDE), circle.centre.clamp(Vec2::ZERO, canvas.size()));
        let window = Window { origin: centre - side / 2.0, step: side / SIDE as f32 };
        let around = Region { centre: centre.into(), diameter: side / crop::WINDOW, ..Region::filling((1, 1)) };
        let picture = canvas.square(&around, SIDE as u32);
        let [low, high] = [Vec2::ZERO, canvas.size()].map(|corner| window.inward(corner));
        let spans = |low: Vec2, high: Vec2| {
            [0, 1].map(|axis| (low[axis].round() as usize).min(SIDE)..(high[axis].round() as usize).min(SIDE))
        };
        let odds = BUILT_IN.run(&planes(&picture, &spans(low, high))).expect("integers give finite odds");
        let shown = Mask::within(spans(low, high));
        let all = Mask::above(&odds.part, 0.0).and(&shown);
        let bare =
            Vec::from_iter(shown.without(&all.grown()).places().step_by(11).map(|at| picture[at.as_uvec2().into()].0));
        let belt = (!bare.is_empty()).then(|| crop::usual_colour(&bare));
        let border = Mask::within(spans(low + 1.0, high - 1.0)).without(&Mask::within([1..SIDE - 1, 1..SIDE - 1]));
        let inner = Mask::within(spans(low + 2.0, high - 2.0)).and(&Mask::within([2..SIDE - 2, 2..SIDE - 2]));
        let rim = Mask::above(&odds.rim, RIMMED.0).grown();
        // Uneven light can look like a part from within, but has no rim.
        let is_rimmed = |part: &Mask| {
            let edge = shown.without(part).grown().and(part).and(&inner);
            edge.and(&rim).count() as f32 > RIMMED.1 * edge.count() as f32
        };
        let contact = possible_contact(&odds);
        let mut parts = parted(all, &odds, &contact, &border, !is_polled);
        parts.retain(is_rimmed);
        parts.sort_by_cached_key(|part| u32::MAX - part.count());
        Self { window, parts, all, heap: Mask::above(&odds.overlap, 0.0), contact, odds, belt, border }
    }
}
