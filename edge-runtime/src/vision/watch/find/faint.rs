//! Telling the outline of a part that is nearly the belt's colour from shading, scuffs and noise, which are as faint.

use std::collections::BTreeMap;

use glam::IVec2;

use super::{grid::quantile, view::View};
use crate::vision::locate::Outline;

/// In pixels.
const MIN_DIAMETER: f32 = 14.0;
/// A step's slope has died away at this distance, in pixels. That of shading has not.
const STEP_REACH: f32 = 3.0;
/// Seen from outside, this share of an outline must be a step this many times the faintest.
const MIN_RIM: (f32, f32) = (0.8, 1.25);
/// The step must also be this many times the edges just outside the outline.
const ABOVE_SURROUND: f32 = 3.5;
/// An outline must shut in this many plain pixels, and this share of its hull.
const MIN_ENCLOSED: (usize, f32) = (6, 0.08);

/// Whether the slope at `pixel` stands out from the slopes to either side.
pub(super) fn is_step(view: &View, pixel: usize) -> bool {
    let (place, slope) = (view.grid.place(pixel).as_vec2(), view.edges.slopes[pixel]);
    let normal = slope.normalize_or_zero();
    let beside = |side: f32| view.grid.nearest(place + side * normal).map_or(slope, |at| view.edges.slopes[at]);
    (slope - (beside(-STEP_REACH) + beside(STEP_REACH)) / 2.0).dot(normal) > 0.7 * view.faint
}

/// Whether the edges in `group`, whose hull is `all`, close round something more than the clear `pieces` among them.
pub(super) fn closes(view: &View, group: &[usize], all: &Outline, pieces: &[Outline]) -> bool {
    let is_scrap_at_edge = pieces.is_empty() && all.sides_touched(view.grid.dimensions()) > 0;
    if is_scrap_at_edge || all.circle().1 < MIN_DIAMETER || pieces.iter().any(|piece| piece.area() > 0.85 * all.area())
    {
        return false;
    }
    // A rough patch of belt is rough all over, and fades out.
    let mut around: Vec<f32> = view.grid.beside(all, 3).map(|pixel| view.strength(pixel)).collect();
    let clear = (MIN_RIM.1 * view.faint).max(ABOVE_SURROUND * quantile(&mut around, 0.5));
    if rim_share(view, group, clear) < MIN_RIM.0 {
        return false;
    }
    let is_unclaimed = |&pixel: &usize| {
        let IVec2 { x, y } = view.grid.place(pixel);
        let holds = |piece: &Outline| piece.row(y, 1).is_some_and(|(first, last)| (first..=last).contains(&x));
        !pieces.iter().any(holds)
    };
    let enclosed = view.enclosed(all);
    let is_deep = |&pixel: &usize| view.grid.around(pixel, 1).all(|near| enclosed.binary_search(&near).is_ok());
    let count = enclosed.iter().copied().filter(is_unclaimed).filter(is_deep).count();
    count >= MIN_ENCLOSED.0 && count as f32 >= MIN_ENCLOSED.1 * all.area()
}

/// The share of a group's rows and columns that begin and end in a step stronger than `clear`.
fn rim_share(view: &View, group: &[usize], clear: f32) -> f32 {
    let mut ends: BTreeMap<(bool, i32), [usize; 2]> = BTreeMap::new();
    for &pixel in group {
        let IVec2 { x, y } = view.grid.place(pixel);
        for line in [(false, x), (true, y)] {
            ends.entry(line).or_insert([pixel; 2])[1] = pixel;
        }
    }
    let is_clear = |near: usize| view.strength(near) > clear && is_step(view, near);
    let steps = ends.values().flatten().filter(|&&end| view.grid.around(end, 2).any(is_clear)).count();
    steps as f32 / (2 * ends.len()) as f32
}
