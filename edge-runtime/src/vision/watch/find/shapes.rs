//! From the edges that the belt does not account for to one outline for each part.

use imageproc::point::Point;

use super::{faint, neighbours, view::View};
use crate::vision::locate::Outline;

/// Edge pixels this many steps apart belong together, as in a still.
const LINK: i32 = 3;
/// Anything smaller is dust, in pixels.
const MIN_DIAMETER: f32 = 8.0;
/// Colours this close are both the belt's: in levels, and as a share of its brightness.
const SAME_COLOUR: (f32, f32) = (8.0, 0.08);

pub(super) struct Shapes<'a> {
    pub view: &'a View,
    /// The strength of the edges that are left.
    pub strength: &'a [u8],
    /// All false between calls.
    pub marks: &'a mut [bool],
}

impl Shapes<'_> {
    /// The outlines among `pixels`, without the holes and markings of others.
    pub fn outlines(&mut self, pixels: &[usize], links: &[usize]) -> Vec<Outline> {
        let mut outlines = Vec::new();
        let counts =
            |pixel: &&usize| f32::from(self.strength[**pixel]) > self.view.weak || faint::is_step(self.view, **pixel);
        let pixels: Vec<usize> = pixels.iter().filter(counts).chain(links).copied().collect();
        let groups = self.view.grid.groups(&pixels, LINK, self.marks);
        for group in groups.into_iter().filter(|group| group.len() > MIN_DIAMETER as usize) {
            outlines.extend(self.outlines_in(&group, links));
        }
        outlines.retain(|outline| outline.circle().1 >= MIN_DIAMETER);
        outlines.sort_by(|a, b| b.area().total_cmp(&a.area()));
        let is_part: Vec<bool> =
            (0..outlines.len()).map(|at| self.stands_alone(&outlines[at], &outlines[..at])).collect();
        outlines.into_iter().zip(is_part).filter_map(|(outline, is_part)| is_part.then_some(outline)).collect()
    }

    /// The outlines that a still would show in a group of faint edges, unless the faint ones close a larger outline.
    fn outlines_in(&mut self, group: &[usize], links: &[usize]) -> Vec<Outline> {
        let (view, grid) = (self.view, self.view.grid);
        let Some(all) = self.outline(group, view.faint, view.faint) else { return Vec::new() };
        let is_link = |pixel: &usize| links.binary_search(pixel).is_ok();
        let is_clear = |pixel: &usize| f32::from(self.strength[*pixel]) > view.weak || is_link(pixel);
        let clear: Vec<usize> = group.iter().copied().filter(is_clear).collect();
        let mut pieces = Vec::new();
        for piece in grid.groups(&clear, LINK, self.marks) {
            let Some(outline) = self.outline(&piece, view.weak, view.strong) else { continue };
            let shares = neighbours::split(view, &outline, &piece, self.marks).unwrap_or_default();
            let parts: Vec<_> = shares.iter().filter_map(|share| self.outline(share, view.weak, view.strong)).collect();
            pieces.extend(if parts.len() > 1 { parts } else { vec![outline] });
        }
        if faint::closes(view, group, &all, &pieces) { vec![all] } else { pieces }
    }

    fn outline(&self, pixels: &[usize], weak: f32, strong: f32) -> Option<Outline> {
        let edges = pixels.iter().map(|&pixel| (self.view.grid.place(pixel), f32::from(self.strength[pixel])));
        let edges =
            edges.filter(|edge| edge.1 > weak).map(|(place, strength)| (Point::new(place.x, place.y), strength));
        Outline::of(&edges.collect::<Vec<_>>(), strong)
    }

    /// Whether `inner` is a part of its own, rather than a hole or a marking in one of the `larger` outlines.
    fn stands_alone(&self, inner: &Outline, larger: &[Outline]) -> bool {
        let grid = self.view.grid;
        let owners: Vec<&Outline> = larger.iter().filter(|outer| outer.encloses(inner)).collect();
        let (Some(outermost), Some(innermost)) = (owners.first(), owners.last()) else { return true };
        let around = |outline: &Outline| self.view.median_colour(grid.beside(outline, 2));
        let tolerance = SAME_COLOUR.0.max(SAME_COLOUR.1 * self.view.brightness);
        let is_on_belt = |outline: &Outline| (around(outline) - around(outermost)).abs().max_element() <= tolerance;
        let shut_in = self.view.enclosed(outermost);
        let (shut, open): (Vec<usize>, Vec<usize>) =
            (grid.beside(inner, 2).filter(|&pixel| self.view.strength(pixel) <= self.view.faint))
                .partition(|pixel| shut_in.binary_search(pixel).is_ok());
        let is_in_crook = open.len() > shut.len();
        let is_in_hole = owners.len() > 1 && !is_on_belt(innermost);
        // Walls enclose parts without owning them.
        outermost.sides_touched(grid.dimensions()) >= 3 || (is_on_belt(inner) && (is_in_crook || is_in_hole))
    }
}
