//! One frame, reduced to a small picture and its edges.

use std::array;

use glam::{IVec2, Vec3};

use super::grid::{Grid, median};
use crate::vision::{
    Pixels, Shrinker, locate,
    locate::{Edges, Outline},
    picture::Picture,
};

/// The weakest edge that counts at all: a floor, and a multiple of the belt's own edge strength.
const FAINT_EDGE: (f32, f32) = (5.0, 2.5);
/// Added to the brightness, so that ratios stay sane on a black belt.
const BLACK: f32 = 8.0;
/// The belt's texture and brightness are read from every so many pixels.
const SAMPLE_STEP: usize = 7;

/// Holds its memory from frame to frame.
#[derive(Default)]
pub(super) struct View {
    pub grid: Grid,
    pub edges: Edges,
    /// The belt's typical edge strength and level.
    pub texture: f32,
    pub brightness: f32,
    /// Edge strengths that can close an outline, that continue one, and that start one.
    pub faint: f32,
    pub weak: f32,
    pub strong: f32,
    small: Picture,
    shrinker: Shrinker,
}

impl View {
    pub fn new((width, height): (u32, u32)) -> Self {
        let grid = Grid { width: width as i32, height: height as i32 };
        Self { grid, small: Picture::new(width, height), ..Self::default() }
    }

    /// Takes a frame. `is_belt` tells the pixels that probably show bare belt.
    pub fn take(&mut self, frame: &Pixels, is_belt: impl Fn(usize) -> bool) {
        self.shrinker.shrink(frame, &mut self.small);
        self.edges.measure(&self.small);
        self.set_levels(is_belt);
    }

    pub fn set_levels(&mut self, is_belt: impl Fn(usize) -> bool) {
        // Of strength and of level: on the belt, and elsewhere.
        let mut counts = [[[0_u32; 256]; 2]; 2];
        let pixels = self.edges.strength.iter().zip(self.small.as_chunks::<3>().0).enumerate();
        for (pixel, (&strength, &[red, green, blue])) in pixels.step_by(SAMPLE_STEP) {
            let place = usize::from(!is_belt(pixel));
            counts[0][place][usize::from(strength)] += 1;
            counts[1][place][usize::from(red.max(green).max(blue))] += 1;
        }
        let [on_belt, elsewhere] = counts[0].map(|counts| counts.iter().sum::<u32>());
        let is_mostly_hidden = 8 * on_belt < on_belt + elsewhere;
        let middle = |[on_belt, elsewhere]: [[u32; 256]; 2]| {
            let counts: [u32; 256] =
                array::from_fn(|level| on_belt[level] + u32::from(is_mostly_hidden) * elsewhere[level]);
            let (half, mut below) = (counts.iter().sum::<u32>() / 2, 0);
            let is_past_half = |count: &u32| {
                below += count;
                below > half
            };
            counts.iter().position(is_past_half).unwrap_or(0) as f32
        };
        let (texture, brightness) = (middle(counts[0]), middle(counts[1]) + BLACK);
        (self.texture, self.brightness) = (texture, brightness);
        self.faint = FAINT_EDGE.0.max(FAINT_EDGE.1 * texture);
        [self.weak, self.strong] = locate::edge_levels(texture);
    }

    /// The pixels whose edge is more than faint.
    pub fn edge_pixels(&self) -> Vec<usize> {
        const RUN: usize = 32;
        let (faint, mut pixels) = (self.faint as u8, Vec::new());
        for (first, run) in (0..).step_by(RUN).zip(self.edges.strength.chunks(RUN)) {
            if run.iter().fold(0, |most, &strength| strength.max(most)) > faint {
                pixels.extend((first..).zip(run).filter(|&(_, &strength)| strength > faint).map(|(pixel, _)| pixel));
            }
        }
        pixels
    }

    pub fn strength(&self, pixel: usize) -> f32 {
        self.edges.strength[pixel].into()
    }

    pub fn colour(&self, pixel: usize) -> Vec3 {
        Vec3::from(self.small.as_raw().as_chunks::<3>().0[pixel].map(f32::from))
    }

    pub fn median_colour(&self, pixels: impl Iterator<Item = usize>) -> Vec3 {
        let colours: Vec<Vec3> = pixels.map(|pixel| self.colour(pixel)).collect();
        Vec3::from([0, 1, 2].map(|channel| median(colours.iter().map(|colour| colour[channel]))))
    }

    /// Whether the edge at `pixel` is stronger there than on either side.
    pub fn is_crest(&self, pixel: usize) -> bool {
        let (place, slope) = (self.grid.place(pixel).as_vec2(), self.edges.slopes[pixel]);
        let step = slope.normalize_or_zero();
        let is_lower = |side: usize| self.edges.slopes[side].dot(step) <= slope.dot(step);
        [place - step, place + step].into_iter().filter_map(|side| self.grid.nearest(side)).all(is_lower)
    }

    /// The plain pixels of a hull that cannot be reached from outside it without crossing an edge, row by row.
    pub fn enclosed(&self, outline: &Outline) -> Vec<usize> {
        let (grid, [(left, right), (top, bottom)]) = (self.grid, outline.extent());
        let (corner, window) =
            (IVec2::new(left - 3, top - 3), Grid { width: right - left + 7, height: bottom - top + 7 });
        let is_edge = |pixel: usize| self.strength(pixel) > self.faint;
        // The view's edge closes an outline too. Edges are thickened, which closes small gaps.
        let is_open =
            |at: usize| grid.pixel(window.place(at) + corner).is_some_and(|pixel| !grid.around(pixel, 1).any(is_edge));
        let mut unvisited: Vec<bool> = (0..window.count()).map(is_open).collect();
        let is_rim = |place: IVec2| place.min(IVec2::new(window.width, window.height) - 1 - place).min_element() == 0;
        let mut frontier: Vec<usize> =
            (0..window.count()).filter(|&at| unvisited[at] && is_rim(window.place(at))).collect();
        let mut is_reached = vec![false; window.count()];
        while let Some(at) = frontier.pop() {
            window.around(at, 1).for_each(|near| {
                is_reached[near] = true;
                if std::mem::take(&mut unvisited[near]) {
                    frontier.push(near);
                }
            });
        }
        let is_shut_in = |&pixel: &usize| window.pixel(grid.place(pixel) - corner).is_some_and(|at| !is_reached[at]);
        grid.within(outline, 0).filter(|&pixel| !is_edge(pixel)).filter(is_shut_in).collect()
    }
}
