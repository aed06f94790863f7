//! What a part covers: all that its sharp edges enclose. A shadow's edges are soft, and are left out.

use std::sync::LazyLock;

use glam::Vec2;

use super::{
    Pictured, SPAN, from_part,
    plane::{Plane, sharpened},
};

const SIDE: usize = 128;
type Mask = crate::vision::mask::Mask<SIDE>;

/// Gaps in the edges of up to twice this many pixels are closed.
const CLOSING: usize = 2;
/// An edge that is still as steep this many pixels away is a shadow's.
const SOFT_RADIUS: usize = 3;
/// The rim is placed to this share of a pixel.
const SUBPIXELS: f32 = 8.0;

/// Where a part may lie, and where only a neighbour reaches.
static DISC: LazyLock<Mask> = LazyLock::new(|| mask_of(|place| place.length() < 0.56));
static RIM: LazyLock<Mask> = LazyLock::new(|| mask_of(|place| place.length() > 0.55));
/// Every third pixel of the disc, and of the belt around it.
static SAMPLED: LazyLock<[Vec<usize>; 2]> =
    LazyLock::new(|| [*DISC, DISC.inverse()].map(|mask| mask.pixels().step_by(3).collect()));

/// Places on its rim, the middle of its area, and that area, in the frame that it was found in.
pub(super) fn enclosed(part: &Pictured) -> (Vec<Vec2>, Vec2, f32) {
    let edges = Plane::of(&part.square(SIDE as u32)).blurred().edges();
    let (least, sharp) = (least_edge(&edges), sharpened(&edges, SIDE, SOFT_RADIUS));
    let least_sharp = least_edge(&sharp).min(least);
    let sharp_edges = Mask::above(&edges, least).and(&Mask::above(&sharp, least_sharp)).and(&DISC);
    let mut mask = largest_piece(sharp_edges.grown_by(CLOSING).filled().shrunk_by(CLOSING));
    peel_to_ridges(&mut mask, &edges);
    // With no edges to go by, the circle that was found must do.
    if mask.count() < 16 {
        mask = mask_of(|place| place.length() < 0.5);
    }
    let (to_part, covered) = (from_part(SIDE).inverse(), mask.count().max(1) as f32);
    let rim = mask
        .without(&mask.shrunk_by(1))
        .pixels()
        .map(|at| to_part.transform_point2((SUBPIXELS * ridge_near(at, &edges)).round() / SUBPIXELS))
        .collect();
    let weight = to_part.transform_point2(mask.pixels().map(pixel_place).sum::<Vec2>() / covered);
    (rim, weight, covered * (SPAN / SIDE as f32).powi(2))
}

/// The slope that an edge must have: a share of the part's steepest, and well above the belt's.
fn least_edge(edges: &[f32]) -> f32 {
    let quantile = |pixels: &[usize], share: f32| {
        // Positive floats sort as their bits do.
        let mut values = Vec::from_iter(pixels.iter().map(|&at| edges[at].to_bits()));
        f32::from_bits(*values.select_nth_unstable((share * pixels.len() as f32) as usize).1)
    };
    (0.2 * quantile(&SAMPLED[0], 0.99)).max(2.5 * quantile(&SAMPLED[1], 0.5)).max(2.0)
}

fn mask_of(is_set: impl Fn(Vec2) -> bool) -> Mask {
    let to_part = from_part(SIDE).inverse();
    Mask::of(|at| is_set(to_part.transform_point2(pixel_place(at))))
}

/// The largest piece, and those of at least a fifth of its area: a shiny part's edges break up.
fn largest_piece(mask: Mask) -> Mask {
    let pieces = mask.pieces();
    let largest = pieces.first().copied().unwrap_or(Mask::EMPTY);
    pieces.iter().filter(|piece| 5 * piece.count() >= largest.count() && !piece.meets(&RIM)).fold(largest, Mask::or)
}

fn pixel_place(at: usize) -> Vec2 {
    Vec2::new((at % SIDE) as f32, (at / SIDE) as f32)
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
        let inner = mask.shrunk_by(1);
        for at in mask.without(&inner).pixels().filter(|at| (SIDE + 1..SIDE * (SIDE - 1) - 1).contains(at)) {
            let is_steeper = |near: usize| inner.has(pixel_place(near)) && edges[near] > 1.1 * edges[at];
            if [at - 1, at + 1, at - SIDE, at + SIDE].into_iter().any(is_steeper) {
                mask.remove(at);
            }
        }
    }
}
