//! The recogniser's last step: the close look at the nearest class, and at its runner-up where that could change the verdict.

use super::{
    close_look::{Finding, Recipe, Strictness},
    matcher::{LibrarySnapshot, Matcher},
    recogniser::Recognised,
};
use crate::{
    base::{Cause, Check, Result, Verdict},
    model::Size,
    vision::shape::Isolated,
};

/// Of two classes that both pass a part, one wins if its distance is at most this share of the other's.
const CLEAR_LEAD: f32 = 0.75;

/// A class that a part may be, with all that is needed to look closely once the snapshot has been let go.
pub(super) struct Candidate {
    /// As if it were the only class.
    pub alone: Recognised,
    pub close_look: Option<(Recipe, Strictness)>,
}

impl Matcher {
    pub(super) fn close_look_of(&self, snapshot: &LibrarySnapshot, class_id: i64) -> Option<(Recipe, Strictness)> {
        let leniency = snapshot.guidance.close_looks.get(&class_id)?.leniency();
        // A size tolerance that somebody has set takes the place of the learnt one.
        let size = if self.tuning(snapshot).size_tolerance.is_some() { Size::Ignored } else { self.size };
        let slack = if snapshot.scoring.uses_outline { snapshot.gallery.slack(self.size) } else { 0.0 };
        Some((Recipe::of(snapshot, &self.model, class_id)?, Strictness { leniency, slack, size }))
    }

    /// `first` is the decision by look alone. The candidates are its nearest class, and any other that passes by look.
    pub(super) fn scrutinise<'a>(
        &self,
        first: Recognised,
        candidates: Vec<Candidate>,
        isolate: impl FnOnce() -> Isolated<'a>,
        size: f32,
    ) -> Result<Recognised> {
        if !first.is_like_a_class || candidates.first().is_none_or(|nearest| nearest.close_look.is_none()) {
            return Ok(first);
        }
        let (part, is_tied) = (&isolate(), first.decision.verdict == Verdict::Ambiguous);
        let (mut passed, mut refused) = (Vec::<(Recognised, Option<f32>)>::new(), None);
        for Candidate { mut alone, close_look } in candidates {
            // A class that is not looked at closely may tie with another, but not inherit its rejects.
            let is_wanted = if passed.is_empty() { close_look.is_some() } else { is_tied || refused.is_some() };
            if !is_wanted {
                continue;
            }
            let examine = |(recipe, strictness)| {
                self.patterns.get(&recipe, &self.model)?.examine(&self.model, part, size, strictness)
            };
            let finding = close_look.map(examine).transpose()?;
            let (distance, fits) =
                (finding.as_ref().map(|found| found.distance), finding.as_ref().is_some_and(|found| found.fits));
            finding.into_iter().for_each(|finding| alone.take_in(finding));
            // A class with wider limits must not pass what a nearer one has refused, unless it is the better match.
            let is_heir = |(leader, its_distance): &(Recognised, Option<f32>)| {
                fits && (leader.decision.cause == Some(Cause::Outline) || distance <= *its_distance)
            };
            match alone.decision.verdict {
                Verdict::Known if passed.is_empty() && !refused.as_ref().is_none_or(is_heir) => {}
                Verdict::Known => passed.push((alone, distance)),
                _ => drop(refused.get_or_insert((alone, distance))),
            }
        }
        passed.sort_by(|a, b| a.1.unwrap_or(f32::MAX).total_cmp(&b.1.unwrap_or(f32::MAX)));
        let mut passed = passed.into_iter();
        let Some((mut best, distance)) = passed.next() else { return Ok(refused.map_or(first, |(leader, _)| leader)) };
        let leads = |other: Option<f32>| {
            distance.zip(other).is_some_and(|(own, other)| own <= CLEAR_LEAD * other && other > 0.0)
        };
        if let Some((rival, _)) = passed.find(|rival| !leads(rival.1)) {
            best.decision.tie_with(rival.decision.nearest.unwrap_or_default());
            best.is_accepted = false;
        }
        Ok(best)
    }

    /// A pattern that is not made beforehand is made for its first part, which may then be late.
    pub fn prepare(&self, recipe: &Recipe) {
        self.patterns.prepare(recipe, &self.model);
    }

    /// The classes that still need that. Those that the program passes come last.
    pub fn unprepared_classes(&self) -> Vec<Recipe> {
        let snapshot = self.snapshot();
        let classes = snapshot.guidance.close_looks.keys();
        let mut recipes = Vec::from_iter(classes.filter_map(|&id| Recipe::of(&snapshot, &self.model, id)));
        recipes.sort_by_key(|recipe| snapshot.program.passes(recipe.class_id));
        drop(snapshot);
        if self.model.can_look_closely() {
            self.patterns.keep_only(&recipes);
        }
        recipes.retain(|recipe| !self.patterns.is_prepared(recipe));
        recipes
    }
}

impl Recognised {
    fn take_in(&mut self, Finding { difference, is_mirrored, bounds, failure, heat_map, .. }: Finding) {
        self.bounds = bounds;
        let decision = &mut self.decision;
        (decision.difference, decision.mirrored, decision.heat_map) =
            (Some(difference.into()), is_mirrored, Some(heat_map));
        // A mirror image is called one, even if its look has failed already.
        let is_news = |check: Check| decision.failed.is_none() || (is_mirrored && check == Check::Difference);
        if let Some((check, explanation)) = failure.filter(|failure| is_news(failure.0)) {
            decision.fail(check, explanation);
            self.is_accepted = false;
        }
    }
}
