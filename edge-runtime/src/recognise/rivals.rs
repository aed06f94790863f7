//! The one rule that decides between classes.

use super::limit::Reading;
use crate::base::Decision;

/// What one class makes of a part, as if it were the only one.
pub(crate) struct Candidate {
    pub decision: Decision,
    pub readings: Vec<Reading>,
    /// Whether the part has its look, or nearly. Such a thing is never ignored.
    pub is_alike: bool,
    /// From 0 to 1, what the other classes leave of its prior for the look.
    pub room: f32,
}

/// Whether the first class fits the part more than `margin` times better than the second. Both are held to the tighter
/// of their limits, or a class that has learnt little would win by its wide ones.
fn leads(first: &Candidate, second: &Candidate, margin: f32) -> bool {
    let (mut own, mut other) = (0.0, 0.0);
    for a in &first.readings {
        if let Some(b) = second.readings.iter().find(|b| b.check == a.check) {
            let limit = a.limit.min(b.limit);
            (own, other) = (own + (a.number / limit).powi(2), other + (b.number / limit).powi(2));
        }
    }
    margin * own < other
}

/// The place of the class that the part is, or is a bad one of, and the decision. The nearest candidate comes first.
/// A part that it refuses goes to another only if that fits better.
pub(super) fn choose(candidates: &[Candidate], margin: f32) -> (usize, Decision) {
    let passing = || (0..candidates.len()).filter(|&place| candidates[place].decision.cause.is_none());
    let leads = |first: usize, second: usize, margin| leads(&candidates[first], &candidates[second], margin);
    let best = passing().fold(0, |best, next| if leads(next, best, 1.0) { next } else { best });
    let mut decision = candidates.get(best).map(|best| best.decision.clone()).unwrap_or_default();
    if let Some(rival) =
        passing().find(|&rival| decision.cause.is_none() && rival != best && !leads(best, rival, margin))
    {
        decision.tie_with(candidates[rival].decision.nearest.clone().unwrap_or_default());
    }
    (best, decision)
}
