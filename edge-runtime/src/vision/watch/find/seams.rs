//! Straight edges that run right across the belt or the view. A part ends somewhere; a seam or a wall does not.

use glam::{Vec2, Vec3};

use super::{
    grid::quantile,
    lines::Line,
    scenery::{Scenery, remainder},
    view::View,
    walk::{END, Sample, crosses, end_to_end},
};

/// An edge is cancelled up to this many pixels from its line.
const HALF_BAND: i32 = 5;
/// A seam has belt on both sides at this distance, which bounds its width.
const FLANK: f32 = 13.0;
/// The two sides of a seam differ by at most this many levels, or this share of the belt's brightness.
const MAX_STEP: (f32, f32) = (16.0, 0.12);

/// The stretch of a line from one end of the belt or view to the other.
pub(super) struct Span {
    pub line: Line,
    /// Each sample with its place along the line.
    samples: Vec<(f32, Sample)>,
    /// The usual strength along the normal, and what to cancel, at each distance from the line.
    profile: Vec<(f32, Vec2)>,
    /// Whether both sides look alike. If not, this is a wall or the edge of a very large part.
    pub is_seam: bool,
}

impl Span {
    pub fn of(line: Line, view: &View, scenery: &Scenery) -> Option<Self> {
        let mut span = Self { line, samples: end_to_end(line, view, scenery)?, profile: Vec::new(), is_seam: false };
        span.profile = (-HALF_BAND..=HALF_BAND).map(|across| span.strength_at(across as f32, view)).collect();
        span.is_seam = span.has_like_sides(view);
        Some(span)
    }

    /// Takes the line out of `strength`. Returns the pixels where a part lies on it, which join that part's halves.
    pub fn cancel(&self, view: &View, scenery: &Scenery, strength: &mut [u8]) -> Vec<usize> {
        for (pixel, index) in self.band(view) {
            let near = &self.profile[index.saturating_sub(1)..(index + 2).min(self.profile.len())];
            let allowed = near.iter().fold(Vec2::ZERO, |most, (_, allowed)| most.max(*allowed));
            if allowed.x > view.faint {
                let learnt = view.grid.around(pixel, 1).map(|near| scenery.slope(view, near));
                // Where the line meets a wall, the edge is like neither.
                let wall =
                    learnt.filter(|&slope| crosses(self.line, slope, view)).map(Vec2::length).fold(0.0, f32::max);
                let left = remainder(
                    view.edges.slopes[pixel],
                    self.line.normal,
                    allowed + if wall > 0.0 { 1.4 * wall + 0.5 * allowed.x } else { 0.0 },
                );
                strength[pixel] = strength[pixel].min(left as u8);
            }
        }
        let hidden = self.samples.iter().filter(|(_, sample)| *sample == Sample::Hidden);
        let across = |&(along, _): &(f32, Sample)| (-3..=3).map(move |across| self.line.at(along, across as f32));
        hidden.flat_map(across).filter_map(|point| view.grid.nearest(point)).collect()
    }

    /// Teaches the scenery this line, even where a part hides it.
    pub fn teach(&self, view: &View, scenery: &mut Scenery, rate: f32) {
        for (pixel, index) in self.band(view).filter(|&(_, index)| self.profile[index].0 > view.faint) {
            scenery.blend(view, pixel, self.profile[index].0 * self.line.normal, rate);
        }
    }

    /// Each pixel near the line, with its index in the profile.
    fn band(&self, view: &View) -> impl Iterator<Item = (usize, usize)> {
        let ends = [self.samples[0].0 - END as f32, self.samples[self.samples.len() - 1].0 + END as f32];
        let steps =
            move |[from, to]: [f32; 2]| (0..=((to - from) / 0.7) as i32).map(move |step| from + 0.7 * step as f32);
        let sides = [-HALF_BAND as f32, HALF_BAND as f32];
        let points = steps(ends).flat_map(|along| steps(sides).map(move |across| self.line.at(along, across)));
        let mut pixels: Vec<usize> = points.filter_map(|point| view.grid.nearest(point)).collect();
        pixels.sort_unstable();
        pixels.dedup();
        let across = |pixel: usize| self.line.across(view.grid.place(pixel).as_vec2()).round() as i32;
        pixels.into_iter().map(move |pixel| (pixel, (across(pixel).clamp(-HALF_BAND, HALF_BAND) + HALF_BAND) as usize))
    }

    fn shown(&self) -> impl Iterator<Item = &(f32, Sample)> {
        self.samples.iter().filter(|(_, sample)| *sample == Sample::Edge)
    }

    fn strength_at(&self, across: f32, view: &View) -> (f32, Vec2) {
        let [(usual, allowed), (_, skew)] = [self.line.normal, self.line.normal.perp()].map(|direction| {
            let pixels = self.shown().filter_map(|&(along, _)| view.grid.nearest(self.line.at(along, across)));
            let slopes = pixels.map(|pixel| view.edges.slopes[pixel].dot(direction).abs());
            let mut slopes: Vec<f32> = slopes.collect();
            let usual = quantile(&mut slopes, 0.5);
            // The median keeps a part beside the line from raising the allowance.
            (usual, (1.35 * quantile(&mut slopes, 0.85)).min(2.5 * usual))
        });
        (usual, Vec2::new(allowed, skew.max(0.1 * allowed)))
    }

    fn has_like_sides(&self, view: &View) -> bool {
        let step = |&(along, _): &(f32, Sample)| {
            let colour = |flanks: f32| view.grid.nearest(self.line.at(along, flanks * FLANK)).map(|at| view.colour(at));
            // A side that is out of view gets the benefit of the doubt: the line is looked at again as it moves on.
            let Some((left, right)) = colour(-1.0).zip(colour(1.0)) else { return 0.0 };
            // Vignetting makes the sides differ too, as it does any two places so far apart.
            let shading = [Some(Vec3::ZERO), colour(-2.0).map(|far| left - far), colour(2.0).map(|far| far - right)];
            let steps = shading.into_iter().flatten().map(|shading| (right - left - 2.0 * shading).abs().max_element());
            steps.fold(f32::MAX, f32::min)
        };
        quantile(&mut self.shown().map(step).collect::<Vec<_>>(), 0.35) <= MAX_STEP.0.max(MAX_STEP.1 * view.brightness)
    }
}
