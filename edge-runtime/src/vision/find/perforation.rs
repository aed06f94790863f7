//! A belt with holes. They differ from it as plainly as any part, so there the outliner looks all over the view.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::{
    belt::Planes,
    grid::{Grid, area},
    pieces::MIN_PIXELS,
};
use crate::{
    base::median,
    vision::{
        Frame,
        locate::Region,
        outline::{AGREEING, Canvas, Circle, Outline, Search},
        runs::{self, Run},
    },
};

/// A hole has less than this share of the belt's level.
const DARK: f32 = 0.6;
/// So many alike things may be a pattern.
const MIN_HOLES: usize = 16;
/// Sizes are alike within this ratio.
const ALIKE: f32 = 1.4;
/// Through a window for this many diameters of a hole, the outliner sees that holes repeat.
const WIDE: f32 = 4.5;

/// Such windows lie this share of that apart.
const PITCH: f32 = 0.5;

/// A part counts from the first credit, and has at most the second.
const TRUSTED: u32 = 3;
const MAX_CREDIT: u32 = 12;

/// In the frame's pixels.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Holes {
    diameter: f32,
    thickness: f32,
}

impl Holes {
    /// If the first frame shows many alike dark spots, and the outliner takes them for no parts. `belt` is without them.
    pub fn of(frame: &Frame, grid: Grid, seen: &Planes, belt: &Planes) -> Option<Self> {
        let (size, scale) = (frame.size(), frame.size() / grid.end().as_vec2());
        let is_dark = Vec::from_iter(seen[1].iter().zip(&belt[1]).map(|(seen, belt)| *seen < DARK * belt));
        let spots = runs::groups(&runs::of(&is_dark, grid.width, |is_dark| is_dark), 1);
        let measure =
            |spot: &Vec<Run>| (Region::around(spot, scale, size).circle(), area(spot) as f32 * scale.element_product());
        let mut spots = Vec::from_iter(spots.iter().filter(|spot| area(spot) >= MIN_PIXELS).map(measure));
        let diameter = median(spots.iter().map(|spot| spot.0.diameter).collect())?;
        let all = spots.len();
        spots.retain(|spot| (ALIKE.recip()..ALIKE).contains(&(spot.0.diameter / diameter)));
        // The joints of a modular belt are thin.
        spots.retain(|(circle, area)| 3.0 * area > circle.diameter.powi(2));
        let is_part = |&&(spot, _): &&(Circle, f32)| {
            let mut search = Search::rough(frame);
            search.explore(Circle { diameter: WIDE * diameter, ..spot }, &|part| spot.holds(part.circle.centre));
            !search.found.is_empty()
        };
        let tried = spots
            .iter()
            .step_by(Some(spots.len() / MIN_HOLES).filter(|&step| step > 0 && 2 * spots.len() > all)?)
            .take(MIN_HOLES);
        let thickness = median(spots.iter().map(|spot| spot.1).collect())? / diameter;
        (4 * tried.filter(is_part).count() < MIN_HOLES).then_some(Self { diameter, thickness })
    }

    /// Whether something is too thick to be a row of holes. That is thicker than one of them, if they are square.
    pub fn are_thinner_than(self, thickness: f32) -> bool {
        thickness > self.diameter
    }

    /// Looks through windows all over the view, which shift with each frame. `last` has the last frame's parts, each
    /// with how many more frames have shown it than not.
    pub fn sweep(self, search: &mut Search, last: &mut Vec<(Outline, u32)>, size: Vec2, frames: u32) {
        let diameter = WIDE * self.diameter;
        let counts = (size / (PITCH * diameter)).ceil();
        let shift = (frames as f32 * Vec2::new(0.755, 0.57)).fract();
        let places =
            (0..counts.y as u32).flat_map(|y| (0..counts.x as u32).map(move |x| Vec2::new(x as f32, y as f32)));
        let circles = places.map(|place| Circle { centre: (place + shift) * size / counts, diameter });
        search.poll(circles, &Vec::from_iter(last.iter().map(|(part, _)| part.circle)), &|part| {
            part.thickness() > ALIKE * self.thickness
        });

        // A part that no window shows moves on with the others for a while.
        let again = |old: &Outline| search.found.iter().find(|new| new.circle.is_like(old.circle, 2.0 * AGREEING));
        let ways = Vec::from_iter(
            last.iter()
                .filter(|old| old.1 > 0)
                .filter_map(|(old, _)| Some(again(old)?.circle.centre - old.circle.centre)),
        );
        let way = Vec2::from([0, 1].map(|axis| median(ways.iter().map(|way| way[axis]).collect()).unwrap_or_default()));
        let credit = |new: &Outline| {
            let before = last.iter().filter(|(old, _)| new.circle.is_like(old.circle, 2.0 * AGREEING)).map(|old| old.1);
            (before.max().unwrap_or(0) + 1).min(MAX_CREDIT)
        };
        let mut parts = Vec::from_iter(search.found.iter().map(|new| (new.clone(), credit(new))));
        for (old, credit) in last.iter().filter(|(old, credit)| *credit > 1 && again(old).is_none()) {
            let moved = old.clone().moved(way);
            if moved.inset(size) > 0.0 {
                parts.retain(|(new, own)| own >= credit || !new.overlaps(&moved));
                if parts.iter().all(|(new, _)| !new.overlaps(&moved)) {
                    parts.push((moved, credit - 1));
                }
            }
        }
        search.found = parts.iter().filter(|part| part.1 >= TRUSTED).map(|part| part.0.clone()).collect();
        *last = parts;
    }
}
