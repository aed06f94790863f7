//! What a technician has said is no part: sizes, places, and marks on the belt.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::vision::find::{Find, Seam, Thumbnail};

/// A mark comes round again within this ratio of its size, and this many diameters of its course.
const SAME_SIZE: f32 = 1.15;
const SAME_COURSE: f32 = 0.3;
/// A thumbnail is kept in steps of this size.
const STEP: f32 = 0.01;
/// Something this many times as long as it is thick is a line, and no heap of parts.
const SLENDER: f32 = 6.0;

/// Lengths and boxes are in the camera's pixels.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Rules {
    /// Whatever is whole and less across than this is ignored.
    pub smallest: Option<u32>,
    /// A line that is longer is ignored. Anything else that is longer is judged, since it may be parts that touch.
    pub largest: Option<u32>,
    /// Nothing is looked for in these boxes: x, y, width and height. A part that touches one is cut off.
    pub masks: Vec<[u32; 4]>,
    pub marks: Vec<Mark>,
}

/// Why something is taken for no part.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ignored {
    TooSmall,
    TooLarge,
    /// It is a learnt mark, or a seam too faint to be anything else.
    Mark,
}

impl Rules {
    pub(super) fn ignores(&self, Find { part, thickness, .. }: &Find) -> Option<Ignored> {
        if self.smallest.is_some_and(|smallest| part.diameter < smallest as f32) && !part.cut_off {
            return Some(Ignored::TooSmall);
        }
        let is_too_long = self.largest.is_some_and(|largest| part.diameter > largest as f32);
        (is_too_long && part.diameter > SLENDER * thickness).then_some(Ignored::TooLarge)
    }
}

/// A stain, a print or a seam. It is fixed to the belt, so it comes round at the same angle and on the same course,
/// which a loose part hardly does. Only what matches in all of that is taken for it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mark {
    /// In the camera's pixels.
    centre: [f32; 2],
    diameter: f32,
    /// Of unit length, or zero if it lay still.
    heading: [f32; 2],
    thumbnail: Vec<[i16; 3]>,
    pub(super) seam: Option<Seam>,
}

impl Mark {
    /// `origin` is where the find's frame begins in the camera's picture.
    pub(super) fn of(find: &Find, origin: Vec2, velocity: Vec2) -> Self {
        Self {
            centre: (origin + Vec2::from(find.part.centre)).into(),
            diameter: find.part.diameter,
            heading: velocity.normalize_or_zero().into(),
            thumbnail: find.thumbnail.0.iter().map(|cell| (cell / STEP).round().as_i16vec3().into()).collect(),
            seam: find.line,
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        if let (Some(own), Some(others)) = (&self.seam, &other.seam) {
            return own.is_like(others);
        }
        let offset = Vec2::from(other.centre) - Vec2::from(self.centre);
        let off_course = offset - Vec2::from(self.heading) * offset.dot(self.heading.into());
        self.diameter.max(other.diameter) <= SAME_SIZE * self.diameter.min(other.diameter)
            && off_course.length() <= SAME_COURSE * self.diameter
            && self.look().zip(other.look()).is_some_and(|(own, others)| !own.differs_from(&others))
    }

    fn look(&self) -> Option<Thumbnail> {
        let cells = Vec::from_iter(self.thumbnail.iter().map(|cell| STEP * Vec3::from(cell.map(f32::from))));
        cells.try_into().ok().map(Thumbnail)
    }
}
