//! Finding the parts in a frame: its edges, less those of the empty belt and of its seams.

mod faint;
mod grid;
mod lines;
mod look;
mod neighbours;
mod scenery;
mod seams;
mod shapes;
mod view;
mod walk;

pub(super) use look::{Look, Substance};
use scenery::{LEARNING_RATE, Scenery};
use seams::Span;
use shapes::Shapes;
use view::View;

use crate::vision::{
    Pixels, locate,
    locate::{Outline, Region},
};

/// Nothing is learnt this near to a part, in pixels of the small copy.
const MARGIN: i32 = 3;
/// When the belt gets this many times brighter, the light has come on, and the belt is learnt afresh.
const LIGHTS_ON: f32 = 2.5;
/// A line this far from the middle, as a share of the view's shorter side, may be a wall.
const MIN_WALL_DISTANCE: f32 = 0.25;

/// Something in a frame that is not belt.
#[derive(Debug, Clone, Copy)]
pub(super) struct Find {
    pub part: Region,
    /// Its area divided by its diameter, in pixels.
    pub thickness: f32,
    /// Whether no edge of it is strong, so that a still would not show it.
    pub is_faint: bool,
    pub substance: Substance,
    pub look: Look,
}

/// Finds parts in frames of one size.
pub(super) struct Finder {
    view: View,
    scenery: Scenery,
    /// The strength of the latest frame's edges, less the belt's.
    strength: Vec<u8>,
    marks: Vec<bool>,
    /// Pixels that lie beyond a wall, and so say nothing of the belt's texture.
    is_outside: Vec<bool>,
    outlines: Vec<Outline>,
}

impl Finder {
    /// A finder for frames of this size, if that is large enough to search.
    pub fn new(size: (u32, u32)) -> Option<Self> {
        let view = View::new(locate::search_size(size)?);
        let pixels = view.grid.count();
        Some(Self {
            view,
            scenery: Scenery::new(pixels),
            strength: vec![0; pixels],
            marks: vec![false; pixels],
            is_outside: vec![false; pixels],
            outlines: Vec::new(),
        })
    }

    pub fn find(&mut self, frame: &Pixels) -> Vec<Find> {
        let brightness_before = self.view.brightness;
        self.view.take(frame, |pixel| !self.is_outside[pixel] && !self.scenery.is_covered(pixel));
        if self.view.brightness > LIGHTS_ON * brightness_before {
            self.start();
        } else {
            self.outlines = self.search();
            self.cover_parts();
            self.scenery.learn(&self.view);
        }
        let scale = frame.dimensions().0 as f32 / self.view.grid.width as f32;
        let describe = |outline: &Outline| Find {
            part: locate::region_of(outline, self.view.grid.dimensions(), frame.dimensions()),
            thickness: scale * outline.area() / outline.circle().1,
            is_faint: !self.view.grid.within(outline, 0).any(|pixel| self.view.strength(pixel) > self.view.strong),
            substance: Substance::of(outline, &self.view, &self.scenery),
            look: Look::of(outline, &self.view),
        };
        self.outlines.iter().map(describe).collect()
    }

    /// Takes one of the latest frame's finds for a piece of the scenery.
    pub fn adopt(&mut self, find: usize) {
        self.view.grid.within(&self.outlines[find], MARGIN).for_each(|pixel| self.scenery.adopt(&self.view, pixel));
    }

    pub fn is_belt_busy(&self) -> bool {
        self.view.texture > locate::BUSY_BACKGROUND
    }

    fn search(&mut self) -> Vec<Outline> {
        let pixels = self.subtract_scenery();
        let outlines = self.trace(&pixels, &[]);
        if outlines.is_empty() {
            return outlines;
        }
        let (seams, steps): (Vec<Span>, Vec<Span>) = self.spans().into_iter().partition(|span| span.is_seam);
        // A step that stays is a wall, seen by a camera that was knocked. One that moves on is a part.
        steps.iter().for_each(|step| step.teach(&self.view, &mut self.scenery, LEARNING_RATE));
        if seams.is_empty() { outlines } else { self.trace_without(&pixels, &seams) }
    }

    /// Learns the belt from one frame: all of it but what looks like a part.
    fn start(&mut self) {
        let grid = self.view.grid;
        self.scenery = Scenery::new(grid.count());
        let mut walls = self.spans();
        walls.iter().for_each(|wall| wall.teach(&self.view, &mut self.scenery, 1.0));
        let seams = self.spans();
        let is_near_edge =
            |wall: &Span| wall.line.across(grid.middle()).abs() > MIN_WALL_DISTANCE * grid.shorter_side();
        walls.retain(is_near_edge);
        for (pixel, is_outside) in self.is_outside.iter_mut().enumerate() {
            let place = grid.place(pixel).as_vec2();
            *is_outside = walls.iter().any(|wall| wall.line.across(place) * wall.line.across(grid.middle()) < 0.0);
        }
        self.view.set_levels(|pixel| !self.is_outside[pixel]);
        let pixels = self.subtract_scenery();
        let mut outlines = self.trace_without(&pixels, &seams);
        outlines.retain(|outline| self.may_be_part(outline));
        self.outlines = outlines;
        self.cover_parts();
        for pixel in 0..grid.count() {
            if !self.scenery.is_covered(pixel) {
                self.scenery.adopt(&self.view, pixel);
            }
        }
    }

    fn may_be_part(&self, outline: &Outline) -> bool {
        let (view, grid) = (&self.view, self.view.grid);
        let (outside, all) = grid
            .within(outline, 0)
            .fold((0, 0), |(outside, all), pixel| (outside + u32::from(self.is_outside[pixel]), all + 1));
        let is_by_line = grid.within(outline, 1).any(|pixel| self.scenery.slope(view, pixel).length() > view.weak);
        let is_sliver = is_by_line && outline.area() < 2.0 * MARGIN as f32 * outline.circle().1;
        let sides = outline.sides_touched(grid.dimensions());
        let is_crooked_wall = sides >= 2 && outline.circle().1 > 0.9 * grid.shorter_side();
        4 * outside < 3 * all
            && !is_sliver
            && !is_crooked_wall
            && Substance::of(outline, view, &self.scenery) != Substance::Glare
    }

    /// Returns the pixels that still have an edge.
    fn subtract_scenery(&mut self) -> Vec<usize> {
        self.strength.fill(0);
        let faint = self.view.faint as u8;
        let mut pixels = self.view.edge_pixels();
        pixels.retain(|&pixel| {
            self.strength[pixel] = self.scenery.unexplained(&self.view, pixel) as u8;
            self.strength[pixel] > faint
        });
        pixels
    }

    fn spans(&self) -> Vec<Span> {
        let lines = lines::straight_edges(&self.view);
        lines.into_iter().filter_map(|line| Span::of(line, &self.view, &self.scenery)).collect()
    }

    fn trace_without(&mut self, pixels: &[usize], seams: &[Span]) -> Vec<Outline> {
        let mut links: Vec<usize> =
            seams.iter().flat_map(|seam| seam.cancel(&self.view, &self.scenery, &mut self.strength)).collect();
        links.sort_unstable();
        let left: Vec<usize> =
            pixels.iter().copied().filter(|&at| f32::from(self.strength[at]) > self.view.faint).collect();
        self.trace(&left, &links)
    }

    fn trace(&mut self, pixels: &[usize], links: &[usize]) -> Vec<Outline> {
        Shapes { view: &self.view, strength: &self.strength, marks: &mut self.marks }.outlines(pixels, links)
    }

    fn cover_parts(&mut self) {
        let pixels = self.outlines.iter().flat_map(|outline| self.view.grid.within(outline, MARGIN));
        pixels.for_each(|pixel| self.scenery.cover(pixel));
    }
}
