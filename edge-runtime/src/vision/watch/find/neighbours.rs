//! Telling apart parts that lie so close that their edges run together, by the bare belt between them.

use std::collections::VecDeque;

use super::view::View;
use crate::vision::locate::Outline;

/// Belt differs from the belt around an outline by less than this: in levels, and as a share of its brightness.
const BARE: (f32, f32) = (10.0, 0.14);
/// A body has at least this many pixels, and this many that are not on its rim. A stray arc of an outline has none.
const MIN_BODY: (usize, usize) = (30, 10);

/// The edge pixels of each separate body in `outline`, row by row, if there are several.
pub(super) fn split(view: &View, outline: &Outline, edges: &[usize], marks: &mut [bool]) -> Option<Vec<Vec<usize>>> {
    let grid = view.grid;
    let belt = view.median_colour(grid.beside(outline, 2));
    let tolerance = BARE.0.max(BARE.1 * belt.max_element());
    // A crest counts whatever its colour, since metal mirrors the belt.
    let is_body = |&pixel: &usize| {
        (view.colour(pixel) - belt).abs().max_element() > tolerance
            || (view.strength(pixel) > view.weak && view.is_crest(pixel))
    };
    let body: Vec<usize> = edges.iter().copied().filter(is_body).collect();
    let is_solid = |body: &Vec<usize>| {
        let is_inner = |pixel: usize| grid.around(pixel, 1).all(|near| is_body(&near));
        body.len() >= MIN_BODY.0 && body.iter().filter(|&&pixel| is_inner(pixel)).count() >= MIN_BODY.1
    };
    let mut shares: Vec<Vec<usize>> = grid.groups(&body, 2, marks).into_iter().filter(is_solid).collect();
    if shares.len() < 2 {
        return None;
    }
    // Each of the other edge pixels goes to the nearest body.
    edges.iter().for_each(|&pixel| marks[pixel] = true);
    let owned = shares.iter().enumerate().flat_map(|(owner, body)| body.iter().map(move |&pixel| (owner, pixel)));
    let mut frontier: VecDeque<(usize, usize)> = owned.collect();
    frontier.iter().for_each(|&(_, pixel)| marks[pixel] = false);
    while let Some((owner, pixel)) = frontier.pop_front() {
        for near in grid.around(pixel, 1).filter(|&near| std::mem::take(&mut marks[near])) {
            shares[owner].push(near);
            frontier.push_back((owner, near));
        }
    }
    edges.iter().for_each(|&pixel| marks[pixel] = false);
    shares.iter_mut().for_each(|share| share.sort_unstable());
    Some(shares)
}
