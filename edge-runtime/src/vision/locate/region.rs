use crate::vision::{crop::WINDOW, picture::Picture};

/// Where a part is, in the pixels of its picture.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Region {
    /// The upright box: x, y, width and height.
    pub bounds: [u32; 4],
    /// The centre of the smallest circle around the part.
    pub centre: [f32; 2],
    /// That circle's diameter. Unlike the box, it stays the same when the part turns.
    pub diameter: f32,
    /// Whether the part touches the picture's edge.
    pub cut_off: bool,
}

impl Region {
    /// All of a picture.
    pub fn whole(picture: &Picture) -> Self {
        Self::filling(picture.dimensions())
    }

    pub(crate) fn filling((width, height): (u32, u32)) -> Self {
        Self {
            bounds: [0, 0, width, height],
            centre: [width as f32 / 2.0, height as f32 / 2.0],
            diameter: width.max(height) as f32 / WINDOW,
            cut_off: false,
        }
    }

    pub(crate) fn distance_to(&self, [x, y]: [f32; 2]) -> f32 {
        (self.centre[0] - x).hypot(self.centre[1] - y)
    }
}
