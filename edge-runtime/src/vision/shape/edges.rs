//! What a part covers: all that its sharp edges enclose. A shadow's edges are soft, and are left out.

use glam::Vec2;

use super::{
    Pictured, SPAN, from_part,
    plane::{Plane, sharpened},
};

/// A row of the mask is one number.
const SIDE: usize = u128::BITS as usize;
type Mask = [u128; SIDE];

/// Gaps in the edges of up to twice this many pixels are closed.
const CLOSING: usize = 2;
/// An edge that is still as steep this many pixels away is a shadow's.
const SOFT_RADIUS: usize = 3;
/// The rim is placed to this share of a pixel.
const SUBPIXELS: f32 = 8.0;

/// Places on its rim, the middle of its area, and that area, in the frame that it was found in.
pub(super) fn enclosed(part: &Pictured) -> (Vec<Vec2>, Vec2, f32) {
    let edges = Plane::of(&part.square(SIDE as u32)).blurred().edges();
    let disc = mask_of(|place| place.length() < 0.56);
    let (least, sharp) = (least_edge(&edges, &disc), sharpened(&edges, SIDE, SOFT_RADIUS));
    let least_sharp = least_edge(&sharp, &disc).min(least);
    let mut mask = mask_of_pixels(|at| (edges[at] > least) & (sharp[at] > least_sharp));
    mask.iter_mut().zip(disc).for_each(|(row, disc)| *row &= disc);
    let grown = (0..CLOSING).fold(mask, |mask, _| grow(&mask));
    let mut border = [1 | 1 << (SIDE - 1); SIDE];
    (border[0], border[SIDE - 1]) = (u128::MAX, u128::MAX);
    let outside = flood(border, &grown.map(|row| !row));
    let mut mask = largest_piece((0..CLOSING).fold(outside, |mask, _| grow(&mask)).map(|row| !row));
    peel_to_ridges(&mut mask, &edges);
    // With no edges to go by, the circle that was found must do.
    if count(&mask) < 16 {
        mask = mask_of(|place| place.length() < 0.5);
    }
    let (to_part, covered) = (from_part(SIDE).inverse(), count(&mask).max(1) as f32);
    let rim = pixels(&rim_and_inside(&mask).0)
        .map(|at| to_part.transform_point2((SUBPIXELS * ridge_near(at, &edges)).round() / SUBPIXELS))
        .collect();
    let weight = to_part.transform_point2(pixels(&mask).map(pixel_place).sum::<Vec2>() / covered);
    (rim, weight, covered * (SPAN / SIDE as f32).powi(2))
}

/// The slope that an edge must have: a share of the part's steepest, and well above the belt's.
fn least_edge(edges: &[f32], disc: &Mask) -> f32 {
    let quantile = |mask: &Mask, share: f32| {
        let mut values: Vec<f32> = pixels(mask).step_by(3).map(|at| edges[at]).collect();
        let rank = (share * values.len() as f32) as usize;
        *values.select_nth_unstable_by(rank, f32::total_cmp).1
    };
    (0.2 * quantile(disc, 0.99)).max(2.5 * quantile(&disc.map(|row| !row), 0.5)).max(2.0)
}

fn mask_of_pixels(is_set: impl Fn(usize) -> bool) -> Mask {
    std::array::from_fn(|y| (0..SIDE).fold(0, |row, x| row | u128::from(is_set(y * SIDE + x)) << x))
}

fn mask_of(is_set: impl Fn(Vec2) -> bool) -> Mask {
    let to_part = from_part(SIDE).inverse();
    mask_of_pixels(|at| is_set(to_part.transform_point2(Vec2::new((at % SIDE) as f32, (at / SIDE) as f32))))
}

fn pixels(mask: &Mask) -> impl Iterator<Item = usize> {
    mask.iter().enumerate().flat_map(|(y, &row)| {
        let rests = std::iter::successors(Some(row), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(move |rest| y * SIDE + rest.trailing_zeros() as usize)
    })
}

fn count(mask: &Mask) -> u32 {
    mask.iter().map(|row| row.count_ones()).sum()
}

/// By one pixel, to all eight sides.
fn grow(mask: &Mask) -> Mask {
    std::array::from_fn(|y| {
        let row = mask[y.saturating_sub(1)] | mask[y] | mask[(y + 1).min(SIDE - 1)];
        row | row << 1 | row >> 1
    })
}

/// All of `open` that can be reached from `from`.
fn flood(mut from: Mask, open: &Mask) -> Mask {
    loop {
        let (before, mut last) = (from, 0);
        for y in (0..SIDE).chain((0..SIDE).rev()) {
            // Adding carries a seed along its run, to the run's upper end.
            let upward = |seeds: u128, open: u128| (open.wrapping_add(seeds) ^ open) & open | seeds;
            let row = upward((from[y] | last) & open[y], open[y]);
            from[y] = upward(row.reverse_bits(), open[y].reverse_bits()).reverse_bits();
            last = from[y];
        }
        if from == before {
            return from;
        }
    }
}

/// The largest piece, and those of at least a fifth of its area: a shiny part's edges break up.
fn largest_piece(mut left: Mask) -> Mask {
    let mut pieces = Vec::new();
    while let Some(at) = { pixels(&left).next() } {
        let mut seed = [0; SIDE];
        seed[at / SIDE] = 1 << (at % SIDE);
        let piece = flood(seed, &left);
        left.iter_mut().zip(piece).for_each(|(row, taken)| *row &= !taken);
        pieces.push(piece);
    }
    let (largest, rim) = (pieces.iter().map(count).max().unwrap_or(0), mask_of(|place| place.length() > 0.55));
    // What reaches the rim is a neighbour.
    let is_inside = |piece: &Mask| piece.iter().zip(rim).all(|(row, rim)| row & rim == 0);
    let kept =
        pieces.iter().filter(|piece| count(piece) == largest || (5 * count(piece) >= largest && is_inside(piece)));
    kept.fold([0; SIDE], |all, piece| std::array::from_fn(|y| all[y] | piece[y]))
}

fn pixel_place(at: usize) -> Vec2 {
    Vec2::new((at % SIDE) as f32, (at / SIDE) as f32)
}

fn rim_and_inside(mask: &Mask) -> (Mask, Mask) {
    let inside = grow(&mask.map(|row| !row)).map(|row| !row);
    (std::array::from_fn(|y| mask[y] & !inside[y]), inside)
}

/// The steepest place within two pixels, between the pixels by a parabola. Peeling leaves corners standing out.
fn ridge_near(mut at: usize, edges: &[f32]) -> Vec2 {
    if pixel_place(at).min_element() < 3.0 || pixel_place(at).max_element() > (SIDE - 4) as f32 {
        return pixel_place(at);
    }
    for _ in 0..2 {
        let near = [at - SIDE, at, at + SIDE].map(|row| [row - 1, row, row + 1]);
        let steepest = near.as_flattened().iter().copied().max_by(|&a, &b| edges[a].total_cmp(&edges[b]));
        at = steepest.filter(|&near| edges[near] > 1.1 * edges[at]).unwrap_or(at);
    }
    let bend = |step: usize| 2.0 * edges[at] - edges[at - step] - edges[at + step];
    let (step, way) = if bend(1) > bend(SIDE) { (1, Vec2::X) } else { (SIDE, Vec2::Y) };
    pixel_place(at) + way * ((edges[at + step] - edges[at - step]) / (2.0 * bend(step)).max(1e-3)).clamp(-0.5, 0.5)
}

/// An edge is several pixels wide, and the part ends where it is steepest.
fn peel_to_ridges(mask: &mut Mask, edges: &[f32]) {
    for _ in 0..4 {
        let (rim, inner) = rim_and_inside(mask);
        for at in pixels(&rim).filter(|at| (SIDE + 1..SIDE * (SIDE - 1) - 1).contains(at)) {
            let is_steeper =
                |near: usize| inner[near / SIDE] >> (near % SIDE) & 1 == 1 && edges[near] > 1.1 * edges[at];
            if [at - 1, at + 1, at - SIDE, at + SIDE].into_iter().any(is_steeper) {
                mask[at / SIDE] &= !(1 << (at % SIDE));
            }
        }
    }
}
