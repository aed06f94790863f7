//! What some good parts of one pose show of how it may vary, and the readings of another part by that.

use std::array;

use serde::{Deserialize, Serialize};

use super::{Laid, Strictness, heat::Variation, laid::Sighting};
use crate::{
    base::threads::TEACHING,
    model::Model,
    recognise::{
        checks::{CHECKS, LOOK, Numbers},
        limit::{self, Reading},
    },
    store::library::STAGES,
    vision::shape::Layout,
};

/// A good part on its pose.
pub(super) struct Member {
    pub sighting: Sighting,
    /// Its lesson's place.
    pub lesson: usize,
    /// The same for all pictures of one part.
    pub part: usize,
    /// With how many parts from the line it comes into force.
    pub stage: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Standard {
    /// How many of the pose's views it compares with, from the first.
    pub views: usize,
    /// What each cell's heat is multiplied by. 0 leaves it out.
    pub weights: Vec<f32>,
    pub samples: Vec<Measured>,
    /// With their ids.
    pub bad_parts: Vec<(i64, Numbers)>,
}

/// A sample's numbers against the views of other parts.
#[derive(Serialize, Deserialize)]
pub(super) struct Measured {
    pub lesson: usize,
    pub stage: u32,
    pub numbers: Numbers,
}

/// A pose, as far as learning from its members needs it.
#[derive(Clone, Copy)]
pub(super) struct Ground<'a> {
    pub model: &'a Model,
    pub layout: &'a Layout,
    /// 1 for the cells that count, and 0 for the others.
    pub mask: &'a [f32],
}

impl Standard {
    /// The first `views` of the members are compared with. Where they may vary is learnt from those up to `stage`.
    pub fn learn(Ground { model, layout, mask }: Ground, members: &[&Member], views: usize, stage: u32) -> Self {
        let mut trials = Vec::new();
        for (place, member) in members.iter().enumerate() {
            let others = members[..views].iter().filter(|view| view.part != member.part);
            let others = Vec::from_iter(others.map(|view| &view.sighting.laid));
            if !others.is_empty() && members[..place].iter().all(|earlier| earlier.part != member.part) {
                trials.push((member, others));
            }
        }
        let heats = TEACHING.each(&trials, |(member, others)| member.sighting.heat(model, others).0);
        let trials =
            Vec::from_iter(trials.into_iter().zip(heats).map(|((member, others), heat)| (member, others, heat)));
        // Two parts differ in the same places from either side, and would excuse each other there.
        let taught = trials.iter().filter(|trial| trial.0.stage <= stage && trials.len() > 2);
        let variation = Variation::of(taught.map(|trial| &trial.2[..]).collect(), mask, layout.grid.x as usize);
        let measure = |(member, others, heat): &(&&Member, Vec<&Laid>, Vec<f32>)| {
            let numbers =
                member.sighting.compare(model, layout, others, heat, &variation.weights(Some(heat))).numbers();
            Measured { lesson: member.lesson, stage: member.stage, numbers }
        };
        Self {
            views,
            weights: variation.weights(None),
            samples: TEACHING.each(&trials, measure),
            bad_parts: Vec::new(),
        }
    }

    pub fn measure(&self, model: &Model, layout: &Layout, part: &Sighting, views: &[&Laid]) -> Numbers {
        part.compare(model, layout, views, &part.heat(model, views).0, &self.weights).numbers()
    }

    /// Each check's limit, or NaN where it does not apply. `earlier` are those of the class's earlier poses.
    /// Each stage can only tighten a limit, and so can each bad part.
    pub fn limits(&self, model: &Model, earlier: &[&Self], strictness: Strictness) -> Numbers {
        let all = &model.metadata().limits;
        let (learning, mut priors) = (&all.learning, CHECKS.each_ref().map(|check| all.prior(check.name)));
        CHECKS
            .iter()
            .zip(&mut priors)
            .filter(|(check, _)| check.name == LOOK.name)
            .for_each(|(_, look)| look.prior *= strictness.room);
        let column = |standards: &[&Self], check: usize, stage: u32| {
            let samples = standards.iter().flat_map(|each| &each.samples).filter(|sample| sample.stage <= stage);
            Vec::from_iter(samples.map(|sample| sample.numbers[check].abs()).filter(|number| !number.is_nan()))
        };
        let samples = || [self].into_iter().chain(earlier.iter().copied()).flat_map(|each| &each.samples);
        let mut stages = Vec::from_iter(samples().map(|sample| sample.stage.max(STAGES[0])));
        stages.sort_unstable();
        stages.dedup();
        let learnt: Numbers = array::from_fn(|check| {
            let at = |&stage: &u32| {
                limit::limit(&column(&[self], check, stage), &column(earlier, check, stage), priors[check], learning)
            };
            match CHECKS[check].only_with.is_none_or(|size| size == strictness.size) {
                true => stages.iter().map(at).reduce(f32::min).unwrap_or(priors[check].prior),
                false => f32::NAN,
            }
        });
        let mut limits = learnt.map(|limit| limit * strictness.leniency);
        for (_, bad) in &self.bad_parts {
            let below = |check: usize| {
                let taught = column(&[self], check, STAGES[0]);
                limit::below(bad[check].abs(), &taught, priors[check], learning).filter(|_| !learnt[check].is_nan())
            };
            // The check in which it stands out most costs the fewest good parts.
            let each = (0..CHECKS.len()).filter_map(|check| Some((check, below(check)?)));
            if let Some((check, below)) = each.max_by(|a, b| (a.1 / learnt[a.0]).total_cmp(&(b.1 / learnt[b.0]))) {
                limits[check] = limits[check].min(below);
            }
        }
        limits
    }
}

/// Of the checks that could be made.
pub(super) fn readings(numbers: &Numbers, limits: &Numbers) -> Vec<Reading> {
    let each = CHECKS.iter().zip(numbers).zip(limits);
    let readings = each.map(|((check, &number), &limit)| Reading { check: check.name, number, limit });
    readings.filter(|reading| !reading.ratio().is_nan()).collect()
}

/// Above 1, some check fails.
pub(super) fn worst(numbers: &Numbers, limits: &Numbers) -> f32 {
    readings(numbers, limits).iter().map(Reading::ratio).fold(0.0, f32::max)
}
