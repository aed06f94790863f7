//! Where a part differs from its class.

use std::fmt;

use image::{
    ImageBuffer, Luma, Rgb, RgbImage,
    imageops::{FilterType, interpolate_bilinear, replace, resize},
};

/// The close look's pictures are small, and are shown this many times as large.
const ZOOM: u32 = 2;
const GAP: u32 = 6;
/// A place is tinted from this share of the limit on. It is yellow there, and red at the limit.
const FIRST_TINT: f32 = 0.7;
const DEEPEST_TINT: f32 = 0.65;
/// The part's own colour is faded, or the tint would not show on a red one.
const KEPT_COLOUR: f32 = 0.25;

/// A part laid over its nearest view, and how much they differ in each place.
#[derive(Clone, PartialEq)]
pub struct HeatMap {
    pub(crate) part: RgbImage,
    /// A JPEG of the same size.
    pub(crate) view: Vec<u8>,
    /// For each cell. 1 is the class's limit.
    pub(crate) heat: ImageBuffer<Luma<f32>, Vec<f32>>,
}

impl HeatMap {
    /// The nearest view, and then the part with its differences tinted. The view is on the left, or on top if the
    /// part is slender.
    pub fn picture(&self) -> RgbImage {
        let (width, height) = (ZOOM * self.part.width(), ZOOM * self.part.height());
        let enlarge = |picture: &RgbImage| resize(picture, width, height, FilterType::Triangle);
        let mut part = enlarge(&self.part);
        let cell = width as f32 / self.heat.width() as f32;
        let among = |at: u32, cells: u32| ((at as f32 + 0.5) / cell - 0.5).clamp(0.0, cells as f32 - 1.0);
        for (x, y, pixel) in part.enumerate_pixels_mut() {
            let heat = interpolate_bilinear(&self.heat, among(x, self.heat.width()), among(y, self.heat.height()));
            let depth = ((heat.map_or(0.0, |heat| heat[0]) - FIRST_TINT) / (1.0 - FIRST_TINT)).clamp(0.0, 1.0);
            let grey = pixel.0.map(f32::from).iter().sum::<f32>() / 3.0;
            for (level, ink) in pixel.0.iter_mut().zip([255.0, 220.0 * (1.0 - depth), 0.0]) {
                let faded = grey + KEPT_COLOUR * (f32::from(*level) - grey);
                *level = (faded + DEEPEST_TINT * depth * (ink - faded)) as u8;
            }
        }
        let [x, y] = if 2 * width > 3 * height { [0, height + GAP] } else { [width + GAP, 0] };
        let mut both = RgbImage::from_pixel(x + width, y + height, Rgb([16, 21, 28]));
        if let Ok(view) = image::load_from_memory(&self.view) {
            replace(&mut both, &enlarge(&view.into_rgb8()), 0, 0);
        }
        replace(&mut both, &part, x.into(), y.into());
        both
    }

    pub(crate) fn bytes(&self) -> usize {
        self.part.len() + self.view.len()
    }
}

impl fmt::Debug for HeatMap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("HeatMap").field("cells", &self.heat.dimensions()).finish_non_exhaustive()
    }
}
