//! The recogniser's second half: from a part's measurements, through every check, to its decision.

use super::{ANY_TURN, Gallery, Likeness, Rule};
use crate::{
    base::{Check, Decision, Verdict},
    model::{Features, Scale, Size},
};

/// The tower forgives a turn, so a part loses this many times what a forbidden turn would have gained it.
const TURN_PENALTY: f32 = 4.0;
/// Scores level off near their top, so a class also leads if its distance is at most this share of the next one's.
const CLEAR_LEAD: f32 = 0.5;
/// A low score is put down to the outline if some measure is this far off, as a logarithm.
const PLAIN_GAP: f32 = 0.1;

impl Gallery {
    /// Decides one part from one or more frames of it.
    pub fn decide(&self, frames: &[Features], rule: Rule) -> Decision {
        self.decide_among(frames, rule, 2).0
    }

    /// Also decides it as if its nearest class were the only one, and so for each other of the `count` nearest that
    /// would then pass it.
    pub fn decide_among(&self, frames: &[Features], rule: Rule, count: usize) -> (Decision, Vec<Decision>) {
        let mut ranked = self.nearest(frames, rule, count);
        let Some(mut at_any_turn) = ranked.first().map(|nearest| nearest.logit) else {
            return (Decision::unmatched(Verdict::Unfamiliar), Vec::new());
        };
        if rule.max_turn < ANY_TURN
            && let Some(free) = self.nearest(frames, Rule { max_turn: ANY_TURN, ..rule }, 1).first()
        {
            let penalty = TURN_PENALTY * (free.logit - ranked[0].logit).max(0.0);
            ranked.iter_mut().for_each(|class| class.logit -= penalty);
            at_any_turn = at_any_turn.max(free.logit);
        }
        let mut each = Vec::from_iter(ranked.iter().map(|class| self.decide_alone(class, at_any_turn, frames, rule)));
        if rule.uses_outline && each[0].failed == Some(Check::Size) {
            let fitting = each.iter().position(|alone| alone.failed.is_none()).unwrap_or(0);
            ranked.drain(..fitting);
            each.drain(..fitting);
        }
        let mut decision = each[0].clone();
        let distance = |class: Likeness| rule.head.bias() - class.logit;
        if let [nearest, second, ..] = ranked[..]
            && decision.failed.is_none()
            && matches!(each[1].failed, None | Some(Check::Size))
            && rule.scale.slope * f64::from(nearest.logit - second.logit) <= rule.scale.margin
            && !(rule.uses_outline
                && (each[1].failed.is_some() || is_clear_lead(distance(nearest), distance(second), rule)))
        {
            decision.tie_with(second.class.to_owned());
        }
        each.retain(|alone| alone.failed.is_none() || alone.nearest_id == decision.nearest_id);
        (decision, each)
    }

    fn decide_alone(&self, class: &Likeness, at_any_turn: f32, frames: &[Features], rule: Rule) -> Decision {
        let view = self.views_of(class.class_id).find(|view| view.0 == class.view_id).map(|view| view.1);
        let threshold = self.thresholds.get(&class.class_id).copied().unwrap_or(rule.scale.threshold);
        let (score, scale) = (rule.scale.score(class.logit), Scale { threshold, ..rule.scale });
        let mut decision = Decision {
            class: Some(class.class.to_owned()),
            nearest: Some(class.class.to_owned()),
            score: Some(score),
            nearest_id: Some(class.class_id),
            nearest_view: Some(class.view_id),
            turn: view.map(|view| rule.best_turn(&frames[0], view).1),
            ..Decision::unmatched(Verdict::Known)
        };
        let size = frames.iter().map(|frame| frame.size).sum::<f32>() / frames.len() as f32;
        let tolerance = rule.size_tolerance.filter(|_| rule.size == Size::Compared);
        if scale.verdict(if rule.max_turn < ANY_TURN { at_any_turn } else { class.logit }, None) != Verdict::Known {
            let low = format!("its score is below the threshold of {threshold:.3}");
            match view.and_then(|view| outline_to_blame(&frames[0], view, Rule { scale, ..rule })) {
                Some(measure) => decision.fail(Check::Outline, format!("{measure}, so {low}")),
                None => decision.fail(Check::Look, low),
            }
        } else if scale.verdict(class.logit, None) != Verdict::Known {
            decision.fail(Check::Turn, format!("it is turned by more than {} degrees", rule.max_turn));
        } else if let Some((percent, view)) = tolerance.zip(view)
            && 100.0 * (size - view.size).abs() > percent * view.size
        {
            let ratio = size / view.size;
            decision.fail(Check::Size, format!("its size is {ratio:.2} times its view's, and {percent}% is allowed"));
        }
        decision
    }
}

/// A margin that somebody has widened asks for a greater lead here too. Two copies of one picture have none.
fn is_clear_lead(nearest: f32, second: f32, rule: Rule) -> bool {
    let widening = (rule.scale.margin / 1.5_f64.ln()) as f32;
    nearest.max(0.0) + 0.01 < CLEAR_LEAD.powf(widening) * second
}

/// The measure that is furthest off, in words, if the part would pass by the tower alone.
fn outline_to_blame(part: &Features, view: &Features, rule: Rule) -> Option<String> {
    let [length, width, root] = rule.outline_gaps(part, view);
    let measures = [("length", length, length), ("width", width, width), ("area", root, 2.0 * root)];
    let (name, gap, ratio) = measures.into_iter().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
    let by_tower = Rule { uses_outline: false, size: Size::Ignored, ..rule }.logit(part, view);
    let is_to_blame = gap.abs() >= PLAIN_GAP && rule.scale.verdict(by_tower, None) == Verdict::Known;
    is_to_blame.then(|| format!("its {name} is {:.2} times its view's", ratio.exp()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Head;

    /// Parts on a line: the logit is 3 less their distance, and a distance up to 1 passes.
    fn decide(views: &[(&str, f32)], query: f32) -> Decision {
        decide_frames(views, &[query])
    }

    fn decide_frames(views: &[(&str, f32)], frames: &[f32]) -> Decision {
        let views = views.iter().map(|&(class, at)| (class, vec![at]));
        let frames: Vec<_> = frames.iter().map(|&at| Features::new(vec![at], 1.0)).collect();
        decide_under(views.collect(), &frames, ANY_TURN, None)
    }

    fn decide_under(
        views: Vec<(&str, Vec<f32>)>,
        frames: &[Features],
        max_turn: f32,
        size_tolerance: Option<f32>,
    ) -> Decision {
        let head = Head::WeightedL1 { weights: vec![1.0], bias: 3.0, size_weight: 0.0 };
        let mut gallery = Gallery::default();
        for (id, (class, turns)) in (0..).zip(views) {
            gallery.add(class.as_bytes()[0].into(), class, id, Features::new(turns, 1.0));
        }
        let scale = Scale::new(1.0, 0.0, 0.88);
        gallery.decide(frames, Rule { max_turn, size_tolerance, ..Rule::unlimited(&head, Size::Compared, scale) })
    }

    #[test]
    fn a_part_that_lies_backwards_is_rejected_though_the_tower_forgives_the_turn() {
        let verdict = |at: f32, max_turn| {
            decide_under(vec![("a", vec![0.0, 0.5])], &[Features::new(vec![at], 1.0)], max_turn, None).verdict
        };
        assert_eq!([verdict(0.5, ANY_TURN), verdict(0.2, 0.0), verdict(0.27, 0.0)], [Verdict::Known; 3]);
        assert_eq!(verdict(0.5, 0.0), Verdict::Unfamiliar);
    }

    #[test]
    fn a_size_tolerance_rejects_the_next_size_of_the_same_shape() {
        let verdicts = |tolerance| {
            let decide =
                |size| decide_under(vec![("a", vec![0.0])], &[Features::new(vec![0.0], size)], ANY_TURN, tolerance);
            [0.89, 0.91, 1.09, 1.11].map(|size| decide(size).verdict == Verdict::Known)
        };
        assert_eq!((verdicts(None), verdicts(Some(10.0))), ([true; 4], [false, true, true, false]));
    }

    #[test]
    fn a_decision_names_its_turn_and_the_check_that_failed() {
        let evidence = |at: f32, size: f32, max_turn| {
            let views = vec![("a", vec![0.0, 5.0, 10.0, 15.0]), ("b", vec![16.0])];
            let decision = decide_under(views, &[Features::new(vec![at], size)], max_turn, Some(10.0));
            (decision.turn.unwrap(), decision.failed)
        };
        assert_eq!(evidence(5.1, 1.0, ANY_TURN), (90.0, None));
        assert_eq!(evidence(8.0, 1.0, ANY_TURN), (180.0, Some(Check::Look)));
        assert_eq!(evidence(5.1, 1.0, 45.0), (0.0, Some(Check::Turn)));
        assert_eq!(evidence(5.1, 1.2, ANY_TURN), (90.0, Some(Check::Size)));
        assert_eq!(evidence(15.45, 1.0, ANY_TURN), (270.0, Some(Check::Rival)));
    }

    #[test]
    fn a_class_is_as_near_as_its_nearest_view() {
        let decision = decide(&[("a", 0.0), ("a", 10.0), ("a", 10.1), ("b", 8.0)], 9.9);
        assert_eq!((decision.verdict, decision.class.as_deref()), (Verdict::Known, Some("a")));
        assert_eq!(decision.nearest_view, Some(1));
    }

    #[test]
    fn one_lucky_frame_does_not_pass_a_stranger_nor_one_poor_frame_reject_a_good_part() {
        assert_eq!(decide_frames(&[("a", 0.0)], &[0.9, 1.5, 1.5]).verdict, Verdict::Unfamiliar);
        assert_eq!(decide_frames(&[("a", 0.0)], &[1.2, 0.3, 0.3]).verdict, Verdict::Known);
    }

    #[test]
    fn a_stranger_has_a_nearest_class_but_no_class() {
        let decision = decide(&[("a", 0.0), ("b", 8.0)], 5.0);
        assert_eq!((decision.verdict, decision.class, decision.score), (Verdict::Unfamiliar, None, Some(0.5)));
        assert_eq!(decision.nearest.as_deref(), Some("b"));
    }

    #[test]
    fn two_close_classes_are_ambiguous_in_either_order() {
        for (query, nearest, rival) in [(0.45, "a", "b"), (0.55, "b", "a")] {
            let decision = decide(&[("a", 0.0), ("b", 1.0), ("c", 9.0)], query);
            assert_eq!((decision.verdict, decision.class), (Verdict::Ambiguous, None));
            assert_eq!((decision.nearest.unwrap(), decision.rival.unwrap()), (nearest.into(), rival.into()));
        }
        assert_eq!(decide(&[("a", 0.0), ("b", 1.0)], 0.1).verdict, Verdict::Known);
    }

    #[test]
    fn an_empty_library_knows_nothing() {
        assert_eq!(decide(&[], 0.0), Decision::unmatched(Verdict::Unfamiliar));
    }
}
