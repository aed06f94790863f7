//! From a part in a picture to the tower's input.

use glam::{IVec4, Mat4, Vec3, Vec4, vec4};
use image::Rgb;

pub(crate) use super::pixels::resample;
use crate::{
    base::{quantile, simd::to_byte},
    vision::{locate::Region, picture::Picture},
};

/// The side of the tower's window, in diameters of the part.
pub(crate) const WINDOW: f32 = 1.1;
/// The side of a part's surroundings, in its diameters. It leaves a later model room for a wider window.
const CONTEXT: f32 = 1.5;

/// The x, y, width and height of a part's surroundings, in a picture of this size.
pub(crate) fn surroundings(part: &Region, size: (u32, u32)) -> [u32; 4] {
    let reach = part.diameter * CONTEXT / 2.0 + 2.0;
    let span = |centre: f32, length: u32| {
        let from = ((centre - reach) as u32).min(length - 1);
        (from, ((centre + reach).ceil() as u32).clamp(from + 1, length) - from)
    };
    let ((x, width), (y, height)) = (span(part.centre[0], size.0), span(part.centre[1], size.1));
    [x, y, width, height]
}

/// The box of this x, y, width and height, which lies in the picture. image's own copies pixel by pixel.
pub(crate) fn cut(picture: &Picture, [x, y, width, height]: [u32; 4]) -> Picture {
    let rows = picture.chunks(3 * picture.width() as usize).skip(y as usize);
    let mut cut = Picture::new(width, height);
    for (to, row) in cut.chunks_mut(3 * width as usize).zip(rows) {
        to.copy_from_slice(&row[3 * x as usize..][..to.len()]);
    }
    cut
}

/// A square around the part, `side` pixels wide. Beyond the picture its edge is repeated.
pub(crate) fn square(picture: &Picture, region: &Region, side: u32) -> Picture {
    let span = f64::from((region.diameter * WINDOW).max(1.0));
    let step = span / f64::from(side);
    // Per axis: the output pixels that lie on the picture, and the stretch of picture under them.
    let axis = |centre: f32, length: u32| {
        let (origin, length) = (f64::from(centre) - span / 2.0, f64::from(length));
        let first = ((-origin / step).round() as u32).min(side - 1);
        let end = (((length - origin) / step).round() as u32).clamp(first + 1, side);
        let from = (origin + f64::from(first) * step).clamp(0.0, length - 0.01);
        let to = (origin + f64::from(end) * step).clamp(from + 0.005, length);
        (first, end - first, from, to - from)
    };
    let (left, width, x, source_width) = axis(region.centre[0], picture.width());
    let (top, height, y, source_height) = axis(region.centre[1], picture.height());
    let inside = resample(picture, [x, y, source_width, source_height], width, height);
    if inside.dimensions() == (side, side) {
        return inside;
    }
    let (mut square, [left, width]) = (Picture::new(side, side), [left, width].map(|length| length as usize));
    for (y, row) in (0_u32..).zip(square.as_chunks_mut::<3>().0.chunks_mut(side as usize)) {
        let shown = &inside.as_chunks().0[y.saturating_sub(top).min(height - 1) as usize * width..][..width];
        row[..left].fill(shown[0]);
        row[left..left + width].copy_from_slice(shown);
        row[left + width..].fill(shown[width - 1]);
    }
    square
}

/// Fades the corners into the background's colour, which hides neighbours and makes every rotation look alike.
pub(crate) fn round_off(square: &mut Picture) {
    let (side, radius) = (square.width() as usize, square.width() as f32 / 2.0);
    let squares = Vec::from_iter((0..side).map(|at| (at as f32 + 0.5 - radius).powi(2)));
    let mut distances = Vec::with_capacity(side * side);
    squares.iter().for_each(|down| distances.extend(squares.iter().map(|across| (across + down).sqrt() / radius)));
    let pixels = square.as_chunks_mut::<3>().0;
    let rim = pixels.iter().zip(&distances).filter(|&(_, distance)| (0.92..1.08).contains(distance));
    let rim = Vec::from_iter(rim.map(|(&pixel, _)| pixel));
    if rim.is_empty() {
        return;
    }
    let background = usual_colour(&rim);
    for (pixel, distance) in pixels.iter_mut().zip(distances).filter(|&(_, distance)| distance > 0.94) {
        let fade = ((distance - 0.94) / 0.12).min(1.0);
        for (level, background) in pixel.iter_mut().zip(background) {
            *level = (f32::from(*level) * (1.0 - fade) + f32::from(background) * fade + 0.5) as u8;
        }
    }
}

/// Each channel's median.
pub(crate) fn usual_colour<'a>(pixels: impl IntoIterator<Item = &'a [u8; 3]> + Clone) -> [u8; 3] {
    [0, 1, 2].map(|channel| quantile(pixels.clone().into_iter().map(|pixel| pixel[channel]), 0.5))
}

/// Turns a square about its centre. imageproc's bicubic warp does the same, but takes as long as the tower.
pub(crate) fn rotate(square: &Picture, radians: f32) -> Picture {
    let (sin, cos) = radians.sin_cos();
    let middle = (square.width() as f32 - 1.0) / 2.0;
    let (side, last) = (square.width() as usize, square.width().saturating_sub(1) as i32);
    let pixels: Vec<Vec4> = square.pixels().map(|pixel| Vec3::from(pixel.0.map(f32::from)).extend(0.0)).collect();
    // The four pixels around a place, with Catmull and Rom's weights.
    let around = |place: f32| {
        // Casting rounds toward zero, so the place is moved to where that is down.
        let before = (place + side as f32) as i32 - side as i32;
        let t = place - before as f32;
        let weights =
            ((vec4(-0.5, 1.5, -1.5, 0.5) * t + vec4(1.0, -2.5, 2.0, -0.5)) * t + vec4(-0.5, 0.0, 0.5, 0.0)) * t;
        ((IVec4::new(-1, 0, 1, 2) + before).clamp(IVec4::ZERO, IVec4::splat(last)), weights + Vec4::Y)
    };
    Picture::from_fn(square.width(), square.height(), |x, y| {
        let (x, y) = (x as f32 - middle, y as f32 - middle);
        let ((columns, across), (rows, down)) =
            (around(middle + cos * x + sin * y), around(middle - sin * x + cos * y));
        let row = |y: i32| {
            let at = |x: i32| pixels[y as usize * side + x as usize];
            Mat4::from_cols(at(columns.x), at(columns.y), at(columns.z), at(columns.w)) * across
        };
        let colour = Mat4::from_cols(row(rows.x), row(rows.y), row(rows.z), row(rows.w)) * down;
        Rgb([to_byte(colour.x) as u8, to_byte(colour.y) as u8, to_byte(colour.z) as u8])
    })
}

/// The picture reduced by `scale`, or a copy where `scale` is 1 or more.
pub(crate) fn shrink(picture: &Picture, scale: f32) -> Picture {
    if scale >= 1.0 {
        return picture.clone();
    }
    let (width, height) = picture.dimensions();
    let scaled = |length: u32| ((length as f32 * scale).round() as u32).max(1);
    resample(picture, [0.0, 0.0, width.into(), height.into()], scaled(width), scaled(height))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn around(centre: [f32; 2], diameter: f32) -> Region {
        Region { centre, diameter, ..Region::whole(&Picture::new(1, 1)) }
    }

    #[test]
    fn a_square_is_centred_on_the_part_even_at_the_edge() {
        let dot = |x: u32, y: u32| Rgb([if (4..8).contains(&x) && (20..24).contains(&y) { 255 } else { 0 }; 3]);
        let cropped = square(&Picture::from_fn(100, 60, dot), &around([6.0, 22.0], 40.0 / WINDOW), 40);
        let lit: Vec<_> = cropped.enumerate_pixels().filter(|pixel| pixel.2[0] > 127).map(|(x, y, _)| (x, y)).collect();
        assert_eq!((lit.len(), lit[0], lit[15]), (16, (18, 18), (21, 21)));
    }

    #[test]
    fn enlarging_and_reducing_a_box_are_the_triangle_filter() {
        let picture = Picture::from_fn(60, 50, |x, y| Rgb([x * y, 37 * x, 91 * y].map(|level| level as u8)));
        for (width, height) in [(1, 1), (7, 5), (30, 20), (41, 33), (100, 90)] {
            for (x, y, pixel) in resample(&picture, [0.3, 20.6, 41.0, 29.4], width, height).enumerate_pixels() {
                let weight = |at: u32, new: u32, from: f64, step: f64| {
                    (step.max(1.0) - (f64::from(at) + 0.5 - from - (f64::from(new) + 0.5) * step).abs()).max(0.0)
                };
                let (mut sum, mut total) = (glam::DVec3::ZERO, 0.0);
                for (column, row, source) in picture.enumerate_pixels() {
                    let share = weight(column, x, 0.3, 41.0 / f64::from(width))
                        * weight(row, y, 20.6, 29.4 / f64::from(height));
                    (sum, total) = (sum + share * glam::DVec3::from(source.0.map(f64::from)), total + share);
                }
                assert!((sum / total).abs_diff_eq(pixel.0.map(f64::from).into(), 1.5), "{width}: {x}, {y}");
            }
        }
    }

    #[test]
    fn a_cut_has_the_boxs_own_pixels() {
        let picture = Picture::from_fn(9, 7, |x, y| Rgb([x as u8, y as u8, 5]));
        for bounds @ [x, y, width, height] in [[0, 0, 9, 7], [8, 6, 1, 1], [2, 3, 7, 2]] {
            assert_eq!(cut(&picture, bounds), image::imageops::crop_imm(&picture, x, y, width, height).to_image());
        }
    }

    #[test]
    fn a_quarter_turn_moves_pixels_exactly() {
        let picture = Picture::from_fn(8, 8, |x, y| Rgb([(x * 30) as u8, (y * 30) as u8, 9]));
        let turned = rotate(&picture, std::f32::consts::FRAC_PI_2);
        let expected = image::imageops::rotate90(&picture);
        assert!(turned.iter().zip(expected.iter()).all(|(a, b)| a.abs_diff(*b) <= 1));
    }

    #[test]
    fn any_turn_is_the_bicubic_one() {
        let picture =
            Picture::from_fn(21, 21, |x, y| Rgb([x * y, 37 * x, 91 * y].map(|level| 60 + (level % 130) as u8)));
        let kernel = |gap: f64| match gap.abs() {
            gap @ ..1.0 => 1.5 * gap.powi(3) - 2.5 * gap.powi(2) + 1.0,
            gap @ ..2.0 => -0.5 * gap.powi(3) + 2.5 * gap.powi(2) - 4.0 * gap + 2.0,
            _ => 0.0,
        };
        let (sin, cos) = 2_f64.sin_cos();
        for (x, y, pixel) in rotate(&picture, 2.0).enumerate_pixels() {
            let [x, y] = [x, y].map(|at| f64::from(at) - 10.0);
            let places = (-10..31).flat_map(|row| (-10..31).map(move |column| [column, row]));
            let term = |[column, row]: [i32; 2], channel: usize| {
                let level = picture[(column.clamp(0, 20) as u32, row.clamp(0, 20) as u32)][channel];
                let gaps = [10.0 + cos * x + sin * y - f64::from(column), 10.0 - sin * x + cos * y - f64::from(row)];
                f64::from(level) * kernel(gaps[0]) * kernel(gaps[1])
            };
            for channel in 0..3 {
                let exact: f64 = places.clone().map(|place| term(place, channel)).sum();
                assert!((f64::from(pixel[channel]) - exact).abs() < 0.51, "{x}, {y}: {pixel:?} against {exact}");
            }
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]
        #[test]
        fn any_region_of_a_plain_picture_is_plain(
            width in 1_u32..300, height in 1_u32..300, x in 0_f32..=1.0, y in 0_f32..=1.0, diameter in 0_f32..500.0,
        ) {
            let picture = Picture::from_pixel(width, height, Rgb([10, 100, 200]));
            let mut cropped = square(&picture, &around([x * width as f32, y * height as f32], diameter), 32);
            round_off(&mut cropped);
            prop_assert_eq!(cropped, Picture::from_pixel(32, 32, Rgb([10, 100, 200])));
        }
    }
}
