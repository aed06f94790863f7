//! A library of features that are already measured, which ranks and decides as a station does. It is for the trainer.

use std::slice;

use super::{Gallery, Rule};
use crate::{
    base::Decision,
    model::{Features, Head, Limits, Scale, Size},
};

/// It has no pictures to look at closely.
pub struct TrialLibrary<'a> {
    gallery: Gallery,
    rule: Rule<'a>,
}

impl<'a> TrialLibrary<'a> {
    /// Each view comes with its class's id and its own.
    pub fn new(head: &'a Head, size: Size, views: impl IntoIterator<Item = (i64, i64, &'a Features)>) -> Self {
        let mut gallery = Gallery::default();
        views.into_iter().for_each(|(class, view, features)| gallery.add(class, "", view, features.clone()));
        Self { gallery, rule: Rule::unlimited(head, size, Scale::new(1.0, 0.0, 0.5), Limits::default().reach) }
    }

    /// Every class's id, with its nearest view's id and their logit, the nearest first.
    pub fn rank(&self, part: &Features) -> Vec<(i64, i64, f32)> {
        let ranked = self.gallery.nearest(slice::from_ref(part), self.rule, usize::MAX);
        ranked.iter().map(|class| (class.class_id, class.view_id, self.rule.head.bias() - class.distance)).collect()
    }

    /// The decision of a station whose model has this scale.
    pub fn decide(&self, part: &Features, scale: Scale) -> Decision {
        self.gallery
            .decide(slice::from_ref(part), Rule::unlimited(self.rule.head, self.rule.size, scale, self.rule.reach))
    }
}
