//! Whether the masks leave the parts a way. A part that vanishes behind one and comes out again would count twice.

use glam::{UVec2, Vec2};

/// The view is tried at points this many pixels apart.
const STEP: f32 = 2.0;
/// No part can be judged in less than a square of this side.
const MIN_OPEN_SIDE: f32 = 32.0;
/// The lines that must all be hidden, in diameters to either side of the part's course.
const LANES: [f32; 3] = [-0.2, 0.0, 0.2];

/// The masks as one view has them, in its own pixels.
#[derive(Default)]
pub(super) struct Masks {
    size: Vec2,
    /// Each one's two corners.
    boxes: Vec<[Vec2; 2]>,
    pub hide_everything: bool,
}

impl Masks {
    /// All are given as x, y, width and height in the camera's picture.
    pub fn new(masks: &[[u32; 4]], view: [u32; 4]) -> Self {
        let corners = |[x, y, width, height]: [u32; 4]| {
            [UVec2::new(x, y), UVec2::new(x + width, y + height)].map(|at| at.as_vec2())
        };
        let [origin, end] = corners(view);
        let boxes = masks.iter().map(|&mask| corners(mask).map(|corner| corner - origin)).collect();
        let masks = Self { size: end - origin, boxes, hide_everything: false };
        let points = (masks.size / STEP).as_uvec2();
        let points = (0..points.y).flat_map(|y| (0..points.x).map(move |x| STEP * UVec2::new(x, y).as_vec2()));
        let needed = (MIN_OPEN_SIDE / STEP).powi(2) as usize;
        let hide_everything = !masks.boxes.is_empty() && points.filter(|&at| masks.shows(at)).nth(needed - 1).is_none();
        Self { hide_everything, ..masks }
    }

    /// Each one's corners in shares of the view.
    pub fn shares(&self) -> impl Iterator<Item = [Vec2; 2]> {
        self.boxes.iter().map(|corners| corners.map(|corner| corner / self.size))
    }

    /// Whether a part that goes straight on through `centre` is hidden, and seen both before and after that.
    pub fn interrupt(&self, centre: Vec2, diameter: f32, heading: Vec2) -> bool {
        let is_seen = |at: Vec2| LANES.iter().any(|lane| self.shows(at + lane * diameter * heading.perp()));
        let reach = (self.size.length() / STEP) as i32;
        let mut seen = Vec::from_iter((-reach..=reach).map(|step| is_seen(centre + STEP * step as f32 * heading)));
        seen.dedup();
        !self.boxes.is_empty() && seen.into_iter().filter(|&is_seen| is_seen).count() > 1
    }

    fn shows(&self, at: Vec2) -> bool {
        let is_in = |[low, high]: [Vec2; 2]| at.cmpge(low).all() && at.cmplt(high).all();
        is_in([Vec2::ZERO, self.size]) && !self.boxes.iter().copied().any(is_in)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_masks_that_cut_the_course_in_two_are_in_the_way() {
        let masks = |boxes: &[[u32; 4]]| Masks::new(boxes, [100, 0, 400, 200]);
        let interrupt = |boxes: &[[u32; 4]]| masks(boxes).interrupt(Vec2::new(100.0, 100.0), 80.0, Vec2::X);
        assert!(interrupt(&[[300, 0, 10, 200]]) && interrupt(&[[300, 40, 50, 60], [300, 100, 50, 60]]));
        for harmless in [[0, 0, 150, 200], [400, 0, 100, 200], [100, 0, 400, 50], [300, 95, 10, 10]] {
            assert!(!interrupt(&[harmless]) && !masks(&[harmless]).hide_everything, "{harmless:?}");
        }
        assert!(masks(&[[0, 0, 300, 200], [300, 1, 200, 199]]).hide_everything);
    }
}
