//! Noticing that parts creep towards their limits, and finding the likely cause.
//!
//! The first parts of a class after it has been taught are its baseline. Later ones are averaged, and compared with that.

use std::{collections::BTreeMap, mem};

use serde::{Deserialize, Serialize};

use super::{matcher::Matcher, recogniser::Recognised};
use crate::{
    base::threads::lock,
    vision::{quality::Optics, shape::Pictured},
};

const BASELINE_PARTS: u32 = 100;
/// What each part counts for in the average. With the baseline's own error, that scatters by 0.16 of a part's spread.
const WEIGHT: f32 = 1.0 / 32.0;
/// Five times that scatter.
const SIGNIFICANT: f32 = 0.8;
/// A check's average may use this share of its way to the limit.
const HEADROOM_SHARE: f32 = 0.25;
/// The optics may change by the first share. From the second, they explain a drift.
const OPTICS_SHARES: [f32; 2] = [0.15, 0.02];
/// A warning ends once its class has not run for so many parts of others.
const STALE_PARTS: u64 = 500;
const BRIGHTNESS: &str = "brightness";
const CONTRAST: &str = "contrast";
const SHARPNESS: &str = "sharpness";

/// What a class's parts were like after it was taught.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Baseline {
    /// Of the limits that it was taken under.
    stamp: u64,
    parts: u32,
    /// For each check, and for the optics, the mean and the sum of the squares about it.
    measures: BTreeMap<String, [f32; 2]>,
}

#[derive(Default)]
pub(crate) struct Drift {
    /// By the classes' marks.
    classes: BTreeMap<i64, Followed>,
    /// With the count of parts when each was last true.
    warnings: BTreeMap<i64, (String, u64)>,
    parts: u64,
    has_new_baseline: bool,
    /// While somebody sends parts that are not the line's usual ones.
    pub is_paused: bool,
}

#[derive(Default)]
struct Followed {
    baseline: Baseline,
    averages: BTreeMap<&'static str, f32>,
}

impl Followed {
    fn add(&mut self, measures: impl Iterator<Item = (&'static str, f32)>) {
        let Baseline { parts, measures: usual, .. } = &mut self.baseline;
        let is_learning = *parts < BASELINE_PARTS;
        *parts += u32::from(is_learning);
        for (name, value) in measures.filter(|measure| measure.1.is_finite()) {
            if is_learning {
                let [mean, squares] = usual.entry(name.to_owned()).or_insert([value, 0.0]);
                let gap = value - *mean;
                *mean += gap / *parts as f32;
                *squares += gap * (value - *mean);
            } else if let Some([mean, _]) = usual.get(name) {
                let average = self.averages.entry(name).or_insert(*mean);
                *average += WEIGHT * (value - *average);
            }
        }
    }

    /// A measure's usual and present value, if the two differ by more than chance. `ease` is below 1 for a warning that stands.
    fn change(&self, name: &str, ease: f32) -> Option<[f32; 2]> {
        let (&[usual, squares], &now) = (self.baseline.measures.get(name)?, self.averages.get(name)?);
        ((now - usual).abs() > ease * SIGNIFICANT * (squares / BASELINE_PARTS as f32).sqrt()).then_some([usual, now])
    }

    fn warning(&self, ease: f32) -> Option<String> {
        let checks = self.averages.keys().filter(|name| ![BRIGHTNESS, CONTRAST, SHARPNESS].contains(name));
        let used = |name: &&'static str| {
            let [usual, now] = self.change(name, ease)?;
            Some(((now - usual) / (1.0 - usual), *name, usual, now))
        };
        let worst = checks.filter_map(used).max_by(|a, b| a.0.total_cmp(&b.0));
        let creep = worst.filter(|worst| worst.0 > ease * HEADROOM_SHARE).map(|(_, check, usual, now)| {
            let (now, usual) = (100.0 * now, 100.0 * usual);
            format!("they reach {now:.0}% of the limit of the check {check:?}, and it was {usual:.0}%")
        });
        let share = |name: &str| self.change(name, ease).map_or(0.0, |[usual, now]| now / usual - 1.0);
        let (brighter, duller) = (share(BRIGHTNESS), -share(CONTRAST));
        // Sharpness is measured against the contrast, so a darker batch lowers it too. Its edges are no softer.
        let blurrier = -share(SHARPNESS) + duller.min(0.0);
        if creep.is_none() && brighter.abs().max(blurrier).max(duller) < ease * OPTICS_SHARES[0] {
            return None;
        }
        let is_belt_as_it_was = brighter.abs().max(blurrier) < OPTICS_SHARES[1];
        let cause = if is_belt_as_it_was && duller >= OPTICS_SHARES[1] {
            format!("they have {:.0}% less contrast, so clean the lens, or else the batch has changed", 100.0 * duller)
        } else if is_belt_as_it_was {
            "the belt and the focus are as they were, so the batch has probably changed".to_owned()
        } else if blurrier > brighter.abs() {
            format!("they are {:.0}% less sharp, so check the focus and clean the lens", 100.0 * blurrier)
        } else {
            let way = if brighter > 0.0 { "brighter" } else { "darker" };
            format!("the belt is {:.0}% {way}, so clean the lens and check the light", 100.0 * brighter.abs())
        };
        Some(Vec::from_iter(creep.into_iter().chain([cause])).join("; "))
    }
}

impl Drift {
    fn note(&mut self, (mark, stamp): (i64, u64), class: &str, measures: impl Iterator<Item = (&'static str, f32)>) {
        let followed = self.classes.entry(mark).or_default();
        if followed.baseline.stamp != stamp {
            *followed = Followed { baseline: Baseline { stamp, ..Baseline::default() }, ..Followed::default() };
        }
        self.has_new_baseline |= followed.baseline.parts + 1 == BASELINE_PARTS;
        followed.add(measures);
        self.parts += 1;
        // A warning that stands needs less, so that it does not come and go.
        let ease = if self.warnings.remove(&mark).is_some() { 0.5 } else { 1.0 };
        self.warnings
            .extend(followed.warning(ease).map(|words| (mark, (format!("parts of {class:?}: {words}"), self.parts))));
        self.warnings.retain(|_, (_, since)| self.parts - *since < STALE_PARTS);
    }

    /// That of the class which has run last.
    pub fn warning(&self) -> Option<String> {
        self.warnings.values().max_by_key(|(_, since)| since).map(|(words, _)| words.clone())
    }

    /// All that are complete, if one has become so since the last call.
    pub fn take_baselines(&mut self) -> Option<BTreeMap<i64, Baseline>> {
        let complete = self.classes.iter().filter(|(_, each)| each.baseline.parts == BASELINE_PARTS);
        mem::take(&mut self.has_new_baseline)
            .then(|| complete.map(|(&mark, each)| (mark, each.baseline.clone())).collect())
    }

    pub fn resume(&mut self, baselines: BTreeMap<i64, Baseline>) {
        let followed = |(mark, baseline)| (mark, Followed { baseline, ..Followed::default() });
        self.classes = baselines.into_iter().map(followed).collect();
    }
}

impl Matcher {
    /// A reject that is like the class counts as being at the limit. Without it the average would lag as the yield falls,
    /// and with its own numbers a few bad parts would sway it.
    pub(super) fn note_drift(&self, found: &Recognised, Pictured { picture, part }: Pictured) {
        let is_counted = found.is_of_a_class() && !lock(&self.drift).is_paused;
        let (Some(class), Some(mark), true) = (&found.decision.nearest, found.class_mark, is_counted) else { return };
        let Optics { brightness, contrast, sharpness } = Optics::of(picture, &part);
        let checks = found.decision.checks.iter().map(|(&name, &ratio)| (name, ratio.min(1.0)));
        let measures = checks.chain([(BRIGHTNESS, brightness), (CONTRAST, contrast), (SHARPNESS, sharpness)]);
        lock(&self.drift).note((mark, found.stamp), class, measures);
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    use super::*;

    /// The first warning and its part's number, where `moved` gives what is added to a check, the brightness and the sharpness.
    fn first_warning(
        drift: &mut Drift,
        stamp: u64,
        parts: u32,
        moved: impl Fn(f32) -> [f32; 3],
    ) -> Option<(u32, String)> {
        let mut random = ChaCha8Rng::seed_from_u64(stamp);
        (0..parts).find_map(|part| {
            let mut noise = |reach: f32| reach * (random.random::<f32>() + random.random::<f32>() - 1.0);
            let [check, brightness, sharpness] = moved(part as f32);
            let measures = [
                ("colour", 0.4 + check + noise(0.4)),
                (BRIGHTNESS, 200.0 + brightness + noise(9.0)),
                (SHARPNESS, 0.5 + sharpness + noise(0.05)),
            ];
            drift.note((7, stamp), "nut", measures.into_iter());
            drift.warning().map(|words| (part, words))
        })
    }

    #[test]
    fn steady_parts_raise_nothing_and_each_drift_is_named_before_a_part_fails() {
        assert_eq!(first_warning(&mut Drift::default(), 1, 50_000, |_| [0.0; 3]), None);
        for (rates, cause) in
            [([1e-4, 0.0, 0.0], "batch"), ([1e-4, -0.01, 0.0], "darker"), ([0.0, 0.0, -1e-4], "focus and clean")]
        {
            let (part, words) =
                first_warning(&mut Drift::default(), 1, 9000, |part| rates.map(|rate| rate * part)).unwrap();
            assert!(words.contains(cause) && part < 2000, "{part}: {words}");
        }
    }

    #[test]
    fn a_baseline_outlasts_a_restart_but_not_a_teaching() {
        let (mut before, mut after) = (Drift::default(), Drift::default());
        first_warning(&mut before, 1, 100, |_| [0.0; 3]);
        after.resume(before.take_baselines().unwrap());
        assert_eq!(before.take_baselines(), None);
        assert!(first_warning(&mut after, 1, 60, |_| [0.3, 0.0, 0.0]).is_some());
        assert_eq!(first_warning(&mut after, 2, 1000, |_| [0.3, 0.0, 0.0]), None);
    }
}
