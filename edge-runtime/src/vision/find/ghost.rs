//! Telling where something has gone from where something has come.
//!
//! A part that was learnt as belt leaves a difference behind when it moves on. There the frame goes on smoothly from
//! the belt around, and the learnt belt does not.

use super::{
    Search,
    belt::colour,
    grid::{area, keep},
    pieces::rim,
};
use crate::vision::runs::Run;

/// Of a pixel's difference, the frame may change by this share from the belt beside it. The learnt belt must by that.
const SMOOTH: (f32, f32) = (0.35, 0.6);
/// A ghost is at least this many pixels, and this share of what differs.
const LEAST: (usize, usize) = (12, 8);

/// The ghost among some pixels, and the rest of them, if there is one.
pub(super) fn split(runs: &[Run], search: &Search) -> Option<[Vec<Run>; 2]> {
    let (grid, expected) = (search.grid, &search.belt.expected);
    let is_gone = |pixel: usize, outside: usize| {
        let (shown, learnt) = (colour(search.seen, pixel), colour(expected, pixel));
        let difference = (shown - learnt).abs().max_element();
        (shown - colour(search.seen, outside)).abs().max_element() < SMOOTH.0 * difference
            && (learnt - colour(expected, outside)).abs().max_element() > SMOOTH.1 * difference
            // Or it is the part's front, which goes on as smoothly from what the learnt part still hides.
            && search.belt.strangeness(shown) < search.belt.strangeness(learnt)
    };
    let entries =
        rim(runs).filter_map(|(place, outward)| Some((grid.clamped(place), grid.pixel(place + 3 * outward)?)));
    let mut frontier =
        Vec::from_iter(entries.filter(|&(pixel, outside)| search.marks[outside] == 0 && is_gone(pixel, outside)));
    if frontier.len() < LEAST.0 / 2 {
        return None;
    }
    let mut is_ghost = vec![false; grid.count()];
    while let Some((pixel, outside)) = frontier.pop() {
        if search.marks[pixel] != 0 && !is_ghost[pixel] && is_gone(pixel, outside) {
            is_ghost[pixel] = true;
            frontier.extend(grid.beside(pixel).map(|near| (near, outside)));
        }
    }
    let [ghost, rest] = [true, false].map(|wanted| keep(runs, |place| is_ghost[grid.clamped(place)] == wanted));
    (area(&ghost) >= LEAST.0.max(area(runs) / LEAST.1)).then_some([ghost, rest])
}
