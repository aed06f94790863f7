//! The shortlist: the nearest classes, each with its score, and with the limits that a person has set.

use super::{ANY_TURN, Gallery, Likeness, Rule};
use crate::{
    base::{Cause, Decision, Verdict},
    model::{Features, Size},
    recognise::{limit::Reading, rivals, rivals::Candidate},
    vision::quality,
};

const MAX_CANDIDATES: usize = 3;
/// The tower forgives a turn, so a part loses this many times what a forbidden turn would have gained it.
const TURN_PENALTY: f32 = 4.0;

impl Gallery {
    /// Decides one part from one or more frames of it, with no close look.
    pub fn decide(&self, frames: &[Features], rule: Rule) -> Decision {
        self.decide_among(&self.contenders(frames, rule), frames, rule)
    }

    /// The same from the part's [contenders](Self::contenders).
    pub fn decide_among(&self, ranked: &[Likeness], frames: &[Features], rule: Rule) -> Decision {
        rivals::choose(&self.shortlist_among(ranked, frames, rule), rule.margin as f32).1
    }

    /// Finding them is most of the work, and they are the same at any threshold.
    pub fn contenders(&self, frames: &[Features], rule: Rule) -> Vec<Likeness<'_>> {
        self.nearest(frames, rule, MAX_CANDIDATES)
    }

    /// The nearest first.
    pub fn shortlist(&self, frames: &[Features], rule: Rule) -> Vec<Candidate> {
        self.shortlist_among(&self.contenders(frames, rule), frames, rule)
    }

    fn shortlist_among(&self, ranked: &[Likeness], frames: &[Features], rule: Rule) -> Vec<Candidate> {
        let room =
            |place: usize| ranked.get(usize::from(place == 0)).map_or(1.0, |other| rule.room_beside(other.distance));
        let lead = rule.reach.shortlist * rule.scale.reach(rule.head);
        let is_near = |&(place, class): &(usize, &Likeness)| place == 0 || class.distance <= ranked[0].distance + lead;
        let near = ranked.iter().enumerate().filter(is_near);
        near.map(|(place, class)| self.admit(class, room(place), frames, rule)).collect()
    }

    fn admit(&self, class: &Likeness, room: f32, frames: &[Features], rule: Rule) -> Candidate {
        let &Likeness { class_id, view_id, .. } = class;
        let free = (rule.max_turn < ANY_TURN)
            .then(|| self.likeness(self.places[&class_id], frames, Rule { max_turn: ANY_TURN, ..rule }));
        let at_any_turn = free.flatten().map_or(class.distance, |free| free.distance);
        let distance = class.distance + TURN_PENALTY * (class.distance - at_any_turn);
        let is_checked = rule.can_look_closely && !self.unchecked.contains(&class_id);
        let reach = if is_checked { rule.reach.widest } else { (rule.reach.unchecked * room).min(1.0) };
        let (score, threshold) =
            (rule.score(distance, reach), *self.thresholds.get(&class_id).unwrap_or(&rule.threshold));
        let mut decision = Decision {
            class: Some(class.class.to_owned()),
            nearest: Some(class.class.to_owned()),
            score: Some(score),
            nearest_id: Some(class_id),
            nearest_view: Some(view_id),
            ..Decision::unmatched(Verdict::Known)
        };
        let limit = reach * (rule.head.bias() - rule.scale.logit(threshold)).max(f32::EPSILON);
        let mut readings = vec![Reading { check: "score", number: distance.max(0.0), limit }];
        let is_alike = decision.score >= Some(threshold)
            || quality::is_look_alike(rule.score(at_any_turn, 1.0), rule.scale.threshold);
        // The close look holds length and width to the tolerance, each by itself.
        let view = self.view(class_id, view_id).filter(|_| rule.size == Size::Compared && !is_checked);
        if let Some((percent, view)) = rule.size_tolerance.zip(view) {
            let ratio = frames.iter().map(Features::diameter).sum::<f32>() / frames.len() as f32 / view.diameter();
            readings.push(Reading { check: "size", number: ratio - 1.0, limit: percent / 100.0 });
            if readings[1].ratio() > 1.0 {
                let why = format!("its size is {ratio:.2} times its view's, and {percent}% is allowed");
                decision.fail(Cause::Outline, why);
            }
        }
        let passes = |score: f64| score >= threshold;
        if !passes(score) && (decision.cause.is_none() || !is_alike) {
            let explanation = match passes(rule.score(at_any_turn, reach)) {
                true => format!("it is turned by more than {} degrees", rule.max_turn),
                false => format!("its score is below the threshold of {threshold:.3}"),
            };
            decision.fail(Cause::Look, explanation);
        }
        decision.checks = readings.iter().map(|reading| (reading.check, reading.ratio())).collect();
        Candidate { decision, readings, is_alike, room }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Head, Limits, Reach, Scale};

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
        // No class is tightened by another.
        let reach = Reach { least: 1.0, unchecked: 1.0, ..Limits::default().reach };
        gallery
            .decide(frames, Rule { max_turn, size_tolerance, ..Rule::unlimited(&head, Size::Compared, scale, reach) })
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
    fn a_decision_names_the_check_that_failed() {
        let explanation = |at: f32, size: f32, max_turn| {
            let views = vec![("a", vec![0.0, 5.0, 10.0, 15.0]), ("b", vec![16.0])];
            decide_under(views, &[Features::new(vec![at], size)], max_turn, Some(10.0)).explanation.unwrap_or_default()
        };
        assert_eq!(explanation(5.1, 1.0, ANY_TURN), "");
        assert!(explanation(8.0, 1.0, ANY_TURN).contains("below the threshold"));
        assert!(explanation(5.1, 1.0, 45.0).contains("turned by more than 45"));
        assert!(explanation(5.1, 1.2, ANY_TURN).contains("its size is 1.20 times"));
        assert!(explanation(15.48, 1.0, ANY_TURN).contains("both fit it"));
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
        for (query, nearest, rival) in [(0.46, "a", "b"), (0.54, "b", "a")] {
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
