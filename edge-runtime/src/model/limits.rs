//! The numbers that a verdict rests on. `tests/benchmarks/fit_limits.py` fits the priors among them.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::{Deserialize, Serialize};
use serde_json::Value;

static DEFAULTS: LazyLock<Limits> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../models/limits.json")).expect("every test of a verdict reads them")
});

/// How a class's samples become its limits. A model file without them gets those of the built-in one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    pub(crate) reach: Reach,
    pub(crate) learning: Learning,
    pub(crate) cells: CellMatching,
    /// By the checks' names.
    checks: BTreeMap<String, Prior>,
}

/// How far from a view a part may be. Distances count in the one that the model's own calibration lets pass.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Reach {
    /// The distance that scores the threshold, for a class that is looked at closely.
    pub widest: f32,
    /// Another class leaves a share of the prior for the look: `per_other` times this power of the part's distance to
    /// that class, and at least `least`.
    pub per_other: f32,
    pub other_power: f32,
    pub least: f32,
    /// A class that is not looked at closely reaches this many times that share, and at most 1.
    pub unchecked: f32,
    /// A class is shortlisted if it is at most so much further than the nearest.
    pub shortlist: f32,
    /// The distance gains this many times the mean gap between the logarithms of length, width and root of area.
    pub outline_weight: f32,
    /// No gap counts for more, since a part that lies otherwise has quite another outline.
    pub outline_gap: f32,
}

/// What the one rule has for all checks.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Learning {
    /// So many samples take a limit half of the way from its prior.
    pub prior_samples: f32,
    /// The usual spread of a number's logarithm, and how many samples that is worth.
    pub spread: f32,
    pub spread_samples: f32,
    /// No sample counts as more than this many times the median.
    pub outlier: f32,
    /// The samples of a class's earlier poses are worth at most so many of a pose's own.
    pub borrowed_samples: f32,
    /// A view begins a new pose if it is beyond this many times the priors from each that it is tried on.
    pub new_pose: f32,
    /// Up to this misfit, a part lies as its pose does.
    pub fit: f32,
    /// The sizes and tints of a part count for less by 1 and this many times its misfit.
    pub per_misfit: f32,
    /// A part that is said to be good is set aside beyond this many times the limits that the others teach.
    pub odd: f32,
    /// The same for a part from the line, for which nobody has vouched, and for a view among such parts.
    pub odd_on_line: f32,
    /// A bad part brings a limit down to this share of its own number, since no two pictures of it measure alike.
    pub under_bad: f32,
}

/// How a part is cut into cells, and how those are compared. It follows from what the tower's first stages see.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CellMatching {
    /// A square part is cut to about the first number of pixels a side. A slender one gains from more, up to the second.
    pub sides: [f32; 2],
    pub slender_power: f32,
    /// Cells count up to so many of them beyond the part.
    pub counted: f32,
    /// The tower sees about so many cells beyond a cell, so an ignored area is widened by as much.
    pub spill: f32,
    /// What a cell pays for the square of the way to the one that it matches.
    pub toll: f32,
    /// What is there and should not be counts for this share, and what is missing for the rest.
    pub excess_share: f32,
    /// A distance is the mean of so many of the worst fine cells, less this share of the median cell. What differs all over
    /// is more likely the light than a fault.
    pub worst: usize,
    pub bulk_share: f32,
}

/// What the one rule has for one check.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Prior {
    /// The limit where there are no samples.
    pub prior: f32,
    /// It is added to every sample, so that a spread among very small numbers counts for little.
    pub noise: f32,
    /// The least and the most that a limit can be, before the sensitivity.
    pub floor: f32,
    pub cap: f32,
    /// How many spreads above their median the samples put the limit.
    pub spreads: f32,
}

impl Default for Limits {
    fn default() -> Self {
        DEFAULTS.clone()
    }
}

impl Limits {
    /// A check that is newer than the model has its default.
    pub(crate) fn prior(&self, check: &str) -> Prior {
        *self.checks.get(check).unwrap_or_else(|| &DEFAULTS.checks[check])
    }

    pub(super) fn check(&self) -> Result<(), String> {
        fn is_sound(value: &Value) -> bool {
            match value {
                Value::Object(fields) => fields.values().all(is_sound),
                Value::Array(values) => values.iter().all(is_sound),
                value => value.as_f64().is_some_and(|number| (1e-6..=1000.0).contains(&number)),
            }
        }
        let is_ordered = |&Prior { prior, floor, cap, .. }: &Prior| floor <= prior && prior <= cap;
        let are_sound = serde_json::to_value(self).is_ok_and(|all| is_sound(&all))
            && self.checks.values().all(is_ordered)
            && self.learning.outlier >= 1.0
            && self.cells.excess_share <= 1.0;
        are_sound.then_some(()).ok_or_else(|| "the limits are out of range".to_owned())
    }
}
