//! A closer look at a blob that could be several parts.

use glam::{IVec2, UVec2};

use super::{
    blob::Blob,
    bodies,
    bodies::Necks,
    shape::{INSIDE, Shape},
    share::share_out,
    survey::{Survey, difference},
};
use crate::base::quantile;
use crate::vision::{crop, strength};

/// A look has at most this many cells across a pixel of the searched copy.
const MAX_ZOOM: f32 = 3.0;
/// Edges and colours count from these multiples of the background's own.
const NOISE: (f32, f32) = (2.5, 4.0);
/// A blob that fills this share of its outline has no neck.
const CONVEX: f32 = 0.96;
/// A neck that shows in the searched copy at this share of the lesser body is worth a look.
const WAIST: f32 = 0.75;
/// Waists are looked for in up to this many cells.
const WAIST_CELLS: i32 = 2_500;

/// What else the picture says about a blob, and so how readily it comes apart.
pub(super) struct Setting {
    /// Whether the blob is presumed to be one part, any pale stretch of it included.
    pub is_alone: bool,
    cells: f32,
    /// The shares of the blob's own edge strength and contrast that count as part. A soft shadow has less.
    edge: f32,
    contrast: f32,
    /// A body is at least this deep, in pixels of the searched copy.
    depth: f32,
    necks: Necks,
    solidity: f32,
}

/// The picture's only object.
pub(super) const ALONE: Setting = Setting {
    is_alone: true,
    cells: 10_000.0,
    edge: 0.12,
    contrast: 0.3,
    depth: 2.5,
    necks: Necks { askew: 0.45, in_line: 0.05 },
    solidity: 0.88,
};
/// Where several parts lie apart, others may well touch.
pub(super) const CROWD: Setting = Setting {
    is_alone: false,
    cells: 36_000.0,
    edge: 0.22,
    contrast: 0.4,
    depth: 1.2,
    necks: Necks { askew: 0.6, in_line: 0.35 },
    solidity: 0.0,
};
/// The caller checks that a part is left in the middle, so this can be the boldest.
pub(super) const CROP: Setting =
    Setting { edge: 0.3, contrast: 0.45, depth: 1.5, necks: Necks { askew: 0.7, in_line: 0.6 }, ..CROWD };

/// The pieces of a blob, unless it is simply one part.
pub(super) fn split(survey: &Survey, blob: &Blob, setting: &Setting) -> Option<Vec<Blob>> {
    let [low, high] = blob.corners();
    let window = [(low - 2).max(IVec2::ZERO), (high + 2).min(survey.end())];
    let rough = blob.filled(window);
    if setting.is_alone && !has_waist(blob, &rough) {
        return None;
    }
    let mut shape = look(survey, window, &rough, setting);
    let zoom = shape.size.x as f32 / rough.size.x as f32;
    let bodies = bodies::divide(&mut shape, setting.depth * zoom + 1.5, setting.necks);
    if bodies.count == 0 || (setting.is_alone && bodies.count == 1) || bodies.solidity < setting.solidity {
        return None;
    }
    let body_at = |place: IVec2| bodies.labels[shape.index((2 * place + 1) * shape.size / (2 * rough.size))];
    share_out(survey, blob, window, (bodies.count, body_at), setting)
}

fn has_waist(blob: &Blob, rough: &Shape) -> bool {
    // The outline runs through the middle of the outermost pixels.
    if rough.area() > CONVEX * (blob.outline.area() + 1.5 * blob.length()) {
        return false;
    }
    let mut shape = Shape { cells: rough.cells.clone(), ..*rough };
    while shape.size.element_product() > WAIST_CELLS {
        shape = shape.halved();
    }
    bodies::divide(&mut shape, 2.0, Necks { askew: WAIST, in_line: WAIST }).count > 1
}

/// The silhouette in a window of the searched copy, from the picture itself and with no blur.
fn look(survey: &Survey, [low, high]: [IVec2; 2], rough: &Shape, setting: &Setting) -> Shape {
    let scale = UVec2::from(survey.picture.dimensions()).as_dvec2() / survey.end().as_dvec2();
    let zoom = (setting.cells / rough.size.element_product() as f32).sqrt().min(MAX_ZOOM).min(scale.x as f32);
    let size = (rough.size.as_vec2() * zoom).round().as_ivec2().max(IVec2::splat(2));
    let (source, scale) = if zoom > 1.0 { (survey.picture, scale) } else { (&survey.small, glam::DVec2::ONE) };
    let (from, span) = (low.as_dvec2() * scale, rough.size.as_dvec2() * scale);
    let close = crop::resample(source, [from.x, from.y, span.x, span.y], size.x as u32, size.y as u32);
    let (strength, colours) = (strength::sharp(&close).into_raw(), close.as_chunks::<3>().0);

    let columns: Vec<usize> = (0..size.x).map(|x| ((2 * x + 1) * rough.size.x / (2 * size.x)) as usize).collect();
    let rough_row = |y: i32| &rough.cells[rough.index(IVec2::new(0, (2 * y + 1) * rough.size.y / (2 * size.y)))..];
    let is_inside = |&(x, y): &(i32, i32)| rough_row(y)[columns[x as usize]] != 0;
    let index = |(x, y): (i32, i32)| (y * size.x + x) as usize;
    let all = (0..size.y).step_by(3).flat_map(|y| (0..size.x).step_by(3).map(move |x| (x, y)));
    let inside: Vec<usize> = all.filter(is_inside).map(index).collect();
    // Only the window's rim tells the background: a part that the border cuts off encloses nothing.
    let rim = (0..size.x).flat_map(|x| [(x, 1), (x, size.y - 2)]);
    let rim = rim.chain((0..size.y).flat_map(|y| [(1, y), (size.x - 2, y)]));
    let outside: Vec<usize> = rim.filter(|cell| !is_inside(cell)).map(index).collect();
    let ground = crop::usual_colour(outside.iter().map(|&at| &colours[at]));
    let threshold = |level: &dyn Fn(usize) -> u8, share: f32, noise: f32| {
        let typical = |cells: &[usize], rank: f32| f32::from(quantile(cells.iter().map(|&at| level(at)), rank));
        (share * typical(&inside, 0.9)).max(noise * typical(&outside, 0.5)) as u8
    };
    let edge = threshold(&|at| strength[at], setting.edge, NOISE.0);
    let contrast = threshold(&|at| difference(colours[at], ground), setting.contrast, NOISE.1);

    let mut shape = Shape::new(size);
    shape.open = [low.x == 0, low.y == 0, high.x == survey.end().x, high.y == survey.end().y];
    for (y, (strength, colours)) in (0..).zip(strength.chunks(columns.len()).zip(colours.chunks(columns.len()))) {
        let (row, start) = (rough_row(y), shape.index(IVec2::new(0, y)));
        let seen = columns.iter().zip(strength).zip(colours);
        for (cell, ((&column, &strength), &colour)) in shape.cells[start..].iter_mut().zip(seen) {
            let is_part = ((row[column] != 0) & (strength > edge)) | (difference(colour, ground) > contrast);
            *cell = if is_part { INSIDE } else { 0 };
        }
    }
    shape.fill_holes();
    shape
}
