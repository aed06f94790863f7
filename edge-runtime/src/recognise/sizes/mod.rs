//! Noticing that parts no longer have the sizes in pixels that they were taught at. Only a person corrects that.

mod rescale;
mod view_groups;

use std::{collections::VecDeque, slice};

pub use rescale::{RescaleOptions, RescaledClass, Rescaling};

use crate::{
    base::{Decision, Verdict, median},
    model::{Features, Size},
    recognise::{
        gallery::Gallery,
        matcher::{LibrarySnapshot, Matcher},
    },
    store::library::Geometry,
    vision::quality::Warning,
};

/// Sizes further apart than this ratio have changed. It is half the step from an M5 to an M6.
const CHANGED: f32 = 1.1;
/// One part alone may differ by nearly this much, from how and where it lies.
const PLAINLY_CHANGED: f32 = 1.25;
/// Measurements of one change lie within this ratio of it.
const AGREEING: f32 = 1.06;
/// Parts have changed once two thirds of this many recent ones agree on it, and at least so many.
const RECENT_PARTS: usize = 9;
const MIN_AGREEING: usize = 4;
/// A part that a person has named is measured against a view that it resembles by even odds or better.
const MIN_NAMED_SCORE: f64 = 0.5;

/// How the sizes of the latest parts compare with their views'.
#[derive(Default)]
pub(crate) struct SizeDrift {
    /// That of the last picture that was no crop.
    pub geometry: Option<Geometry>,
    /// Each part's size over its view's, oldest first.
    ratios: VecDeque<f32>,
    /// The change that they have agreed on. The next size up or down then looks right, so no later part ends this.
    doubted: Option<f32>,
    /// The last rescale and the last answer to a doubt, which the ratios were measured after.
    since: (i64, i64),
}

impl SizeDrift {
    fn add(&mut self, ratio: f32, since: (i64, i64)) {
        if self.since != since {
            (self.since, self.ratios, self.doubted) = (since, VecDeque::new(), None);
        }
        self.ratios.push_back(ratio);
        self.ratios.drain(..self.ratios.len().saturating_sub(RECENT_PARTS));
        self.doubted = self.doubted.or(self.shift(since));
    }

    /// How many times their taught size the recent parts are, if they agree on a change.
    fn shift(&self, since: (i64, i64)) -> Option<f32> {
        let shift = median(self.ratios.iter().copied().collect()).filter(|_| self.since == since)?;
        let agreeing = self.ratios.iter().filter(|&&ratio| are_within(ratio, shift, AGREEING)).count();
        let is_agreed = agreeing >= MIN_AGREEING && 3 * agreeing >= 2 * self.ratios.len();
        (is_agreed && !are_within(shift, 1.0, CHANGED)).then_some(shift)
    }

    /// In words, a change that has been seen here and that nobody has answered.
    pub fn doubt(&self, snapshot: &LibrarySnapshot) -> Option<String> {
        let shift = self.doubted.filter(|_| self.since == since(snapshot))?;
        Some(format!("parts were {shift:.2} times their taught size"))
    }

    /// In words, the views and the scale that were taken with another geometry than the present one.
    pub fn misfits(&self, LibrarySnapshot { captures, scale, .. }: &LibrarySnapshot) -> Option<String> {
        let now = self.geometry.as_ref()?;
        let views = captures.geometries().map(|(geometry, views)| (geometry.clone(), format!("views: {views}")));
        let lens =
            scale.and_then(|scale| scale.lens).map(|lens| (Geometry::new(lens.picture, None), "the scale".into()));
        let others = views.chain(lens).filter(|(geometry, _)| !geometry.fits(now));
        let others = Vec::from_iter(others.map(|(geometry, what)| format!("{geometry} ({what})")));
        (!others.is_empty()).then(|| format!("the picture is {now}, and the library has {}", others.join(" and ")))
    }
}

impl Matcher {
    /// Notes the size of a whole part that has been decided, if it plainly has a view's shape.
    pub fn note_size(&self, frames: &[Features], decision: &Decision) {
        let Some(part) = frames.first().filter(|_| self.uses_size()) else { return };
        let snapshot = self.snapshot();
        let view = match decision.verdict {
            Verdict::Unfamiliar => {
                let by_shape = snapshot.gallery.decide(&frames[..1], self.rule_for_shape());
                by_shape.nearest_id.zip(by_shape.nearest_view).filter(|_| by_shape.verdict == Verdict::Known)
            }
            _ => decision.nearest_id.zip(decision.nearest_view),
        };
        if let Some(view) = view.and_then(|(class, id)| snapshot.gallery.view(class, id)) {
            self.size_drift().add(part.diameter() / view.diameter(), since(&snapshot));
        }
    }

    pub fn uses_size(&self) -> bool {
        self.size == Size::Compared && self.model.metadata().input.locate
    }

    /// How many times their taught size parts seem to be, as one is about to be taught, and a warning if it is plain.
    /// It is compared with the views of its class up to the id `newest`, if that class exists.
    pub fn shift_of(&self, part: &Features, class_id: Option<i64>, newest: i64) -> (Option<f32>, Option<Warning>) {
        let snapshot = self.snapshot();
        let own = || class_id.into_iter().flat_map(|class| snapshot.gallery.views_of(class));
        let has_size_within = |ratio| own().any(|(_, view)| are_within(view.diameter(), part.diameter(), ratio));
        if !self.uses_size() || has_size_within(CHANGED) {
            return (None, None);
        }
        let older = snapshot.gallery.subset(class_id, |view| view <= newest);
        let ratio = self.size_ratio(slice::from_ref(part), &older);
        let recent = self.size_drift().shift(since(&snapshot));
        (recent.or(ratio), ratio.filter(|_| !has_size_within(PLAINLY_CHANGED)).map(Warning::OtherSize))
    }

    /// The parts' size over that of the view that each is most like in shape, since a part's size depends on how it lies.
    fn size_ratio(&self, parts: &[Features], views: &Gallery) -> Option<f32> {
        let ratios = parts.iter().filter_map(|part| {
            let decision = views.decide(slice::from_ref(part), self.rule_for_shape());
            let id = decision.nearest_view.filter(|_| decision.score >= Some(MIN_NAMED_SCORE))?;
            Some(part.diameter() / views.view(decision.nearest_id?, id)?.diameter())
        });
        median(ratios.collect())
    }
}

fn since(snapshot: &LibrarySnapshot) -> (i64, i64) {
    (snapshot.captures.last_rescale, snapshot.switches().size_doubt.last_answer)
}

fn are_within(a: f32, b: f32, ratio: f32) -> bool {
    a.max(b) <= ratio * a.min(b)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shift(ratios: &[f32]) -> Option<f32> {
        let mut size_drift = SizeDrift::default();
        ratios.iter().for_each(|&ratio| size_drift.add(ratio, (0, 0)));
        size_drift.shift((0, 0))
    }

    #[test]
    fn only_several_parts_that_agree_on_a_real_change_are_a_shift() {
        assert_eq!(shift(&[0.8; 3]), None);
        assert_eq!(shift(&[0.79, 0.8, 0.8, 0.82]), Some(0.8));
        assert_eq!(shift(&[1.05; 9]), None);
        assert_eq!(shift(&[1.2, 1.4, 1.6, 1.8, 2.0, 2.3]), None, "varying distances");
        assert_eq!(shift(&[1.0, 1.33, 1.33, 1.0, 1.33, 1.0, 1.33, 1.0, 1.33]), None, "two sizes on one belt");
        assert_eq!(shift(&[[1.0; 20], [1.25; 20]].concat()[..26]), Some(1.25));
        assert_eq!(shift(&[[1.25; 20], [1.0; 20]].concat()[..24]), None);
    }
}
