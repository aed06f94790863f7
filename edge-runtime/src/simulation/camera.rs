//! What a badly placed or badly connected camera does to a belt's frames.

use glam::Vec2;
use image::{Rgb, Rgb32FImage, imageops::interpolate_bilinear};

use crate::vision::picture::Picture;

/// How much nearer the right end of the view is than its middle.
const SLANT: f32 = 0.2;
/// One frame in this many is damaged.
const TEAR_INTERVAL: u32 = 9;

/// The view from above, as a camera sees it that looks along it from the right. Beyond it is darkness.
pub(super) fn slanted(above: &Rgb32FImage) -> Rgb32FImage {
    let middle = Vec2::new(above.width() as f32, above.height() as f32) / 2.0;
    Rgb32FImage::from_fn(above.width(), above.height(), |x, y| {
        let offset = Vec2::new(x as f32, y as f32) - middle;
        let place = middle + offset / (1.0 + SLANT * offset.x / middle.x);
        interpolate_bilinear(above, place.x, place.y).unwrap_or(Rgb([0.12; 3]))
    })
}

/// Where [`slanted`] shows a place.
#[cfg(test)]
pub(super) fn shown_at(place: Vec2, middle: Vec2) -> Vec2 {
    middle + (place - middle) / (1.0 - SLANT * (place.x - middle.x) / middle.x)
}

/// Damages the picture if its frame's turn has come.
pub(super) fn tear(picture: &mut Picture, frame: u32) {
    let (row, all) = (3 * picture.width() as usize, picture.len());
    match (frame % TEAR_INTERVAL, frame / TEAR_INTERVAL % 2) {
        (4, 0) => picture.chunks_exact_mut(row).for_each(|row| row.rotate_right(row.len() / 15 * 3)),
        (4, _) => picture.as_mut()[all / row / 2 * row..].fill(128),
        _ => {}
    }
}
