//! A coarse first pass over every rotation of every view, which reads a sixteenth of the embeddings' bytes.

use std::{ops::Range, sync::Arc};

use super::{
    Embedded, Rule,
    axes::{Axes, Code, Geometry},
};
use crate::{
    base::simd::wide,
    model::{Features, Head},
};

/// The axes are fitted to this many embeddings, and again when the views have grown this many times.
const SAMPLE: usize = 1024;
const GROWTH: usize = 8;
/// Distances between codes are gauged against the head's on this many pairs of neighbours.
const GAUGE_PAIRS: usize = 64;

struct Entry {
    class: usize,
    size: f32,
    /// One for each rotation.
    codes: Range<usize>,
}

pub(crate) struct Index {
    axes: Arc<Axes>,
    /// The head's distance for a unit of [`Self::spread`].
    gauge: f32,
    fitted_views: usize,
    /// In the order of the gallery's views.
    entries: Vec<Entry>,
    codes: Vec<Code>,
}

impl Index {
    /// `None` for a head that only a full scan serves.
    pub(super) fn of(views: &[Embedded], head: &Head) -> Option<Self> {
        let geometry = Geometry::of(head)?;
        let count = SAMPLE.min(4 * views.len());
        let pick = |number: usize| {
            let mut turns = views[number * views.len() / count].features.embeddings.chunks_exact(head.dimensions());
            turns.nth(3 * number % turns.len().max(1))
        };
        let sample: Vec<&[f32]> = (0..count).filter_map(pick).collect();
        sample.first()?;
        let axes = Arc::new(Axes::fit(geometry, &sample));
        let mut index = Self { axes, gauge: 1.0, fitted_views: views.len(), entries: Vec::new(), codes: Vec::new() };
        index.gauge = index.gauge_on(&sample, head)?;
        views.iter().for_each(|view| index.push(view, None));
        Some(index)
    }

    /// An index of no views, on the same axes.
    pub(super) fn emptied(&self) -> Self {
        Self { axes: self.axes.clone(), entries: Vec::new(), codes: Vec::new(), ..*self }
    }

    pub(super) fn view_count(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn is_outgrown(&self) -> bool {
        self.view_count() >= GROWTH * self.fitted_views
    }

    pub(super) fn push(&mut self, view: &Embedded, source: Option<(&Self, usize)>) {
        let (first, features @ Features { embeddings, .. }) = (self.codes.len(), &*view.features);
        match source {
            Some((source, place)) => self.codes.extend(&source.codes[source.entries[place].codes.clone()]),
            None => self.codes.extend(embeddings.chunks_exact(self.axes.dimensions()).map(|turn| self.axes.code(turn))),
        }
        self.entries.push(Entry { class: view.class, size: features.diameter(), codes: first..self.codes.len() });
    }

    /// The places of the `count` classes that seem nearest, in order, of `classes` in all.
    pub(super) fn likely_classes(&self, query: &Features, rule: Rule, classes: usize, count: usize) -> Vec<usize> {
        let code = self.axes.code(&query.embeddings).map(i16::from);
        let diameter = query.diameter();
        let mut costs: Vec<(f32, usize)> = (0..classes).map(|class| (f32::INFINITY, class)).collect();
        let mut allowed = Vec::new();
        wide(
            #[inline(always)]
            || {
                for Entry { class, size, codes } in &self.entries {
                    if allowed.len() != codes.len() {
                        allowed = (0..codes.len()).map(|turn| rule.allows(turn, codes.len())).collect();
                    }
                    let mut least = i32::MAX;
                    for (other, _) in self.codes[codes.clone()].iter().zip(&allowed).filter(|turn| *turn.1) {
                        least = least.min(square_distance(&code, other));
                    }
                    let cost = self.gauge * self.spread(least) + rule.head.size_penalty(diameter, *size, rule.size);
                    costs[*class].0 = costs[*class].0.min(cost);
                }
            },
        );
        let order = |a: &(f32, usize), b: &(f32, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        if count < classes {
            costs.select_nth_unstable_by(count, order);
            costs.truncate(count);
        }
        costs.sort_unstable_by(order);
        costs.into_iter().map(|(_, class)| class).collect()
    }

    /// What the head's distance is proportional to, from the square of that between two codes.
    #[inline(always)]
    fn spread(&self, square: i32) -> f32 {
        if self.axes.geometry.is_squared { square as f32 } else { (square as f32).sqrt() }
    }

    fn gauge_on(&self, sample: &[&[f32]], head: &Head) -> Option<f32> {
        let codes: Vec<Code> = sample.iter().map(|embedding| self.axes.code(embedding)).collect();
        let ratio = |own: usize| {
            let code = codes[own].map(i16::from);
            let others = codes.iter().map(|other| square_distance(&code, other)).zip(sample);
            let (square, nearest) = others.filter(|other| other.0 > 0).min_by_key(|other| other.0)?;
            Some(head.distance(sample[own], nearest) / self.spread(square))
        };
        let mut ratios: Vec<f32> =
            (0..sample.len()).step_by(sample.len().div_ceil(GAUGE_PAIRS)).filter_map(ratio).collect();
        ratios.sort_unstable_by(f32::total_cmp);
        ratios.get(ratios.len() / 2).copied()
    }
}

#[inline(always)]
fn square_distance(a: &[i16; size_of::<Code>()], b: &Code) -> i32 {
    let mut sum = 0_i32;
    for (&a, &b) in a.iter().zip(b) {
        let gap = i32::from(a.wrapping_sub(b.into()));
        sum = sum.wrapping_add(gap.wrapping_mul(gap));
    }
    sum
}
