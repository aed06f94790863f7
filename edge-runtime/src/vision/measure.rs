//! What gauges take from a picture: a width, a patch, its holes and its colour.

use glam::{Affine2, UVec2, Vec2, Vec3, Vec3A};
use image::{GrayImage, Luma, Rgb};
use imageproc::{
    contrast::otsu_level,
    region_labelling::{Connectivity, connected_components},
};
use palette::{FromColor, Lab, Srgb};

use super::{
    crop,
    outline::Canvas,
    picture::Picture,
    profile::{self, colour_at},
};
use crate::base::{median, simd::to_byte};

/// A width's edges are looked for up to this share of its line beyond each end, and at least so many pixels.
const BEYOND: [f32; 2] = [0.25, 6.0];
/// It is the mean of so many lines, a pixel apart.
const LINES: u32 = 5;
/// A hole differs from the material around it by at least so many levels.
const HOLE_CONTRAST: u8 = 20;
/// It has at least so many pixels, and this share of the area.
const SMALLEST_HOLE: [f32; 2] = [6.0, 0.001];

/// The edge that lies nearest to each end of a line, if those are two.
pub(crate) fn edges_at(picture: &Picture, [from, to]: [Vec2; 2]) -> Option<[Vec2; 2]> {
    let (middle, way, half) = (from.midpoint(to), (to - from).try_normalize()?, from.distance(to) / 2.0);
    let edges = profile::edges(picture, middle, way, half + (2.0 * half * BEYOND[0]).max(BEYOND[1]), LINES);
    let [first, last] = [-half, half].map(|end| profile::nearest(edges.iter().copied(), end).map(|edge| edge.at));
    (first? < last?).then_some([middle + way * first?, middle + way * last?])
}

/// A picture of `size`, whose pixels `to_picture` maps into another's.
pub(crate) fn patch(picture: &Picture, to_picture: Affine2, size: UVec2) -> Picture {
    let corners =
        [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|corner| to_picture.transform_point2(corner * size.as_vec2()));
    let step = to_picture.matrix2.determinant().abs().sqrt();
    let low =
        (corners.into_iter().fold(Vec2::MAX, Vec2::min) - 2.0 * step).floor().clamp(Vec2::ZERO, picture.size() - 1.0);
    let span =
        (corners.into_iter().fold(Vec2::MIN, Vec2::max) + 2.0 * step).ceil().clamp(low + 1.0, picture.size()) - low;
    // Reduced first, so that no pixel is passed over.
    let reduced = (span / step.max(1.0)).ceil();
    let near =
        crop::resample(picture, [low.x, low.y, span.x, span.y].map(f64::from), reduced.x as u32, reduced.y as u32);
    Picture::from_fn(size.x, size.y, |x, y| {
        let place = to_picture.transform_point2(UVec2::new(x, y).as_vec2() + 0.5);
        Rgb(colour_at(&near, (place - low) * reduced / span).to_array().map(|level| to_byte(level) as u8))
    })
}

/// The spots that plainly differ from the material, and lie wholly within it. `is_on_part` takes a pixel's middle.
pub(crate) fn holes(patch: &Picture, is_on_part: impl Fn(Vec2) -> bool) -> usize {
    let (width, height) = patch.dimensions();
    let is_inside = |x: u32, y: u32| x < width && y < height && is_on_part(UVec2::new(x, y).as_vec2() + 0.5);
    let inside = Vec::from_iter(patch.enumerate_pixels().map(|(x, y, _)| is_inside(x, y)));
    let has = |x: u32, y: u32| x < width && y < height && inside[(y * width + x) as usize];
    let is_rim = |x: u32, y: u32| {
        has(x, y) && !(has(x.wrapping_sub(1), y) && has(x + 1, y) && has(x, y.wrapping_sub(1)) && has(x, y + 1))
    };
    let rim = Vec::from_iter(patch.enumerate_pixels().filter(|&(x, y, _)| is_rim(x, y)));
    let level = |channel: usize| median(rim.iter().map(|pixel| pixel.2[channel].into()).collect()).unwrap_or(0.0);
    let material = Vec3A::from([0, 1, 2].map(level));
    let gap = |x, y| (Vec3A::from(patch[(x, y)].0.map(f32::from)) - material).abs().max_element() as u8;
    let mut gaps = GrayImage::from_fn(width, height, |x, y| Luma([if has(x, y) { gap(x, y) } else { 0 }]));
    let least = otsu_level(&gaps).max(HOLE_CONTRAST);
    gaps.iter_mut().for_each(|gap| *gap = u8::from(*gap > least));
    let spots = connected_components(&gaps, Connectivity::Eight, Luma([0]));
    let mut areas = vec![0.0; spots.iter().max().map_or(0, |&last| last as usize) + 1];
    spots.iter().for_each(|&spot| areas[spot as usize] += 1.0);
    rim.iter().for_each(|&(x, y, _)| areas[spots[(x, y)][0] as usize] = 0.0);
    let smallest = SMALLEST_HOLE[0].max(SMALLEST_HOLE[1] * (width * height) as f32);
    areas[1..].iter().filter(|&&area| area >= smallest).count()
}

/// Its mean colour, as CIE L*, a* and b*.
pub(crate) fn colour(patch: &Picture) -> Vec3 {
    let sum = patch.pixels().map(|pixel| Vec3::from(pixel.0.map(f32::from))).sum::<Vec3>();
    let Vec3 { x: red, y: green, z: blue } = sum / (255 * patch.pixels().len()) as f32;
    let Lab { l, a, b, .. }: Lab = Lab::from_color(Srgb::new(red, green, blue));
    Vec3::new(l, a, b)
}
