//! The recogniser's second half: from a part's measurements, through every check, to its decision.

use super::{ANY_TURN, Gallery, Rule};
use crate::{
    base::{Check, Decision, Verdict},
    model::{Features, Size},
};

/// The tower forgives a turn, so a part loses this many times what a forbidden turn would have gained it.
const TURN_PENALTY: f32 = 4.0;

impl Gallery {
    /// Decides one part from one or more frames of it.
    pub fn decide(&self, frames: &[Features], rule: Rule) -> Decision {
        let mut ranked = self.nearest(frames, rule, 2);
        let Some(mut at_any_turn) = ranked.first().map(|nearest| nearest.logit) else {
            return Decision::unmatched(Verdict::Unfamiliar);
        };
        if rule.max_turn < ANY_TURN
            && let Some(free) = self.nearest(frames, Rule { max_turn: ANY_TURN, ..rule }, 1).first()
        {
            let penalty = TURN_PENALTY * (free.logit - ranked[0].logit).max(0.0);
            ranked.iter_mut().for_each(|class| class.logit -= penalty);
            at_any_turn = at_any_turn.max(free.logit);
        }
        let (nearest, second) = (ranked[0], ranked.get(1));
        let view = self.views_of(nearest.class_id).find(|view| view.0 == nearest.view_id).map(|view| view.1);
        let by_score = rule.scale.verdict(nearest.logit, second.map(|other| other.logit));
        let checks = [
            (Check::Look, rule.scale.verdict(at_any_turn, None) == Verdict::Known),
            (Check::Turn, by_score != Verdict::Unfamiliar),
            (Check::Size, view.is_some_and(|view| has_size_of(view, frames, rule))),
            (Check::Rival, by_score != Verdict::Ambiguous),
        ];
        let failed = checks.into_iter().find_map(|(check, is_met)| (!is_met).then_some(check));
        let verdict = match failed {
            None => Verdict::Known,
            Some(Check::Rival) => Verdict::Ambiguous,
            Some(Check::Look | Check::Turn | Check::Size) => Verdict::Unfamiliar,
        };
        Decision {
            verdict,
            class: (verdict == Verdict::Known).then(|| nearest.class.to_owned()),
            nearest: Some(nearest.class.to_owned()),
            score: Some(rule.scale.score(nearest.logit)),
            rival: second.filter(|_| verdict == Verdict::Ambiguous).map(|other| other.class.to_owned()),
            part_id: None,
            nearest_id: Some(nearest.class_id),
            nearest_view: Some(nearest.view_id),
            turn: view.map(|view| rule.best_turn(&frames[0], view).1),
            failed,
        }
    }
}

/// Whether the part's mean size is within the rule's tolerance of the view's.
fn has_size_of(view: &Features, frames: &[Features], rule: Rule) -> bool {
    let size = frames.iter().map(|frame| frame.size).sum::<f32>() / frames.len() as f32;
    let tolerance = rule.size_tolerance.filter(|_| rule.size == Size::Compared);
    tolerance.is_none_or(|percent| 100.0 * (size - view.size).abs() <= percent * view.size)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Head, Scale};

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
        gallery.decide(frames, Rule { head: &head, size: Size::Compared, scale, max_turn, size_tolerance })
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
