//! Each width gauge's trend, and how capable the process is of its limits.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    base::{Cause, GaugeKind, Tolerance, Unit, thousandths},
    store::history::Record,
};

/// The mean gap between two draws from a normal distribution, in its standard deviations.
const RANGE_OF_TWO: f64 = 1.128;

/// By the class, the gauge and the unit. Records come newest first.
#[derive(Default)]
pub(super) struct Widths(BTreeMap<(String, String, Option<Unit>), Sums>);

#[derive(Default)]
struct Sums {
    tolerance: Tolerance,
    /// The values are summed as gaps from this one, which keeps their precision.
    newest: f64,
    parts: f64,
    gaps: f64,
    squares: f64,
    /// Of the gaps from each value to the next.
    ranges: f64,
    last: f64,
    /// By the steps' places: the count and the sum.
    steps: BTreeMap<usize, [f64; 2]>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Width {
    pub class: String,
    pub gauge: String,
    /// The latest.
    #[serde(flatten)]
    pub tolerance: Tolerance,
    pub parts: u64,
    pub mean: f64,
    pub deviation: Option<f64>,
    /// By the scatter from each part to the next, and by that of all parts.
    pub cpk: Option<f64>,
    pub ppk: Option<f64>,
    /// The mean in each of the report's steps.
    pub trend: Vec<Option<f64>>,
}

impl Widths {
    pub fn add(&mut self, record: &Record, step: usize) {
        // These may be parts of another kind altogether.
        let is_doubtful = [Cause::Look, Cause::Rival, Cause::Overlap]
            .iter()
            .any(|cause| record.cause.as_deref() == Some(cause.name()));
        let Some(class) = record.nearest.as_ref().filter(|_| !is_doubtful) else { return };
        for (name, gauge) in record.gauges.iter().filter(|gauge| gauge.1.kind == GaugeKind::Width) {
            let Some(value) = gauge.value else { continue };
            let first = || Sums { tolerance: gauge.tolerance, newest: value, last: value, ..Sums::default() };
            let sums = self.0.entry((class.clone(), name.clone(), gauge.tolerance.unit)).or_insert_with(first);
            (sums.parts, sums.gaps, sums.squares) =
                (sums.parts + 1.0, sums.gaps + value - sums.newest, sums.squares + (value - sums.newest).powi(2));
            (sums.ranges, sums.last) = (sums.ranges + (value - sums.last).abs(), value);
            let [count, sum] = sums.steps.entry(step).or_default();
            (*count, *sum) = (*count + 1.0, *sum + value);
        }
    }

    pub fn finish(self, steps: usize) -> Vec<Width> {
        let width = |((class, gauge, _), sums): (_, Sums)| {
            let Sums { tolerance, newest, parts, gaps, squares, ranges, .. } = sums;
            let (mean, deviation) = (newest + gaps / parts, ((squares - gaps * gaps / parts) / (parts - 1.0)).sqrt());
            let room = [tolerance.min.map(|min| mean - min), tolerance.max.map(|max| max - mean)]
                .into_iter()
                .flatten()
                .reduce(f64::min);
            let figure = |value: f64| value.is_finite().then(|| thousandths(value));
            let [cpk, ppk] =
                [ranges / (parts - 1.0) / RANGE_OF_TWO, deviation].map(|scatter| figure(room? / (3.0 * scatter)));
            let trend =
                (0..steps).map(|step| sums.steps.get(&step).map(|[count, sum]| thousandths(sum / count))).collect();
            Width {
                class,
                gauge,
                tolerance,
                parts: parts as u64,
                mean: thousandths(mean),
                deviation: figure(deviation),
                cpk,
                ppk,
                trend,
            }
        };
        self.0.into_iter().map(width).collect()
    }
}
