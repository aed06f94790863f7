use std::{sync::Arc, time::Instant};

use super::Pixels;
use crate::vision::{crop, locate::Region, picture::Picture};

/// One picture of a belt.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Frame {
    /// A file's path, or the source's name and the frame's number, as in `belt.gif#12`.
    pub name: String,
    pub(crate) pixels: Pixels,
    /// When the camera took it or, failing that, when it was read. Pulses are timed from this.
    pub captured: Instant,
    /// How many frames the camera's driver dropped just before it.
    pub dropped_before: u32,
    /// The camera's make, if it tells one. Views remember it.
    pub camera: Option<Arc<str>>,
}

impl Frame {
    /// A frame that is captured now.
    pub fn new(name: String, picture: Picture) -> Self {
        Self::of(name, picture.into())
    }

    pub(crate) fn of(name: String, pixels: Pixels) -> Self {
        Self { name, pixels, captured: Instant::now(), dropped_before: 0, camera: None }
    }

    /// Its width and height.
    pub fn dimensions(&self) -> (u32, u32) {
        self.pixels.dimensions()
    }

    /// A copy of all of it. A frame keeps the camera's own format, so this may have to convert it.
    pub fn to_picture(&self) -> Picture {
        self.pixels.to_picture()
    }

    /// All of it, as one part.
    pub(crate) fn whole(&self) -> Region {
        Region::filling(self.dimensions())
    }

    /// The part's surroundings, and where the part lies in them.
    pub(crate) fn around(&self, part: &Region) -> (Picture, Region) {
        let [x, y, width, height] = crop::surroundings(part, self.dimensions());
        let [left, top, across, down] = part.bounds;
        let bounds = [left.saturating_sub(x), top.saturating_sub(y), across.min(width), down.min(height)];
        let centre = [part.centre[0] - x as f32, part.centre[1] - y as f32];
        (self.pixels.cut([x, y, width, height]).to_picture(), Region { bounds, centre, ..*part })
    }
}

#[cfg(test)]
mod tests {
    use image::Rgb;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(64))]
        #[test]
        fn a_part_is_cropped_from_its_surroundings_as_from_the_whole_frame(
            x in 0_f32..=200.0, y in 0_f32..=120.0, diameter in 1_f32..250.0, side in 16_u32..64,
        ) {
            let picture = Picture::from_fn(200, 120, |x, y| Rgb([x * y, 37 * x, 91 * y].map(|level| level as u8)));
            let part = Region { centre: [x, y], diameter, ..Region::whole(&picture) };
            let (near, place) = Frame::new(String::new(), picture.clone()).around(&part);
            prop_assert_eq!(crop::square(&near, &place, side), crop::square(&picture, &part, side));
        }
    }
}
