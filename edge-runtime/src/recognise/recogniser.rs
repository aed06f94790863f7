//! The one way from a part's pixels to its decision.
//!
//! [`Matcher::recognise`] measures the pixels, and [`Gallery::decide`] puts the measurements through every check. Those
//! that keep measurements, such as calibration and the trainer, begin at the second. A new check measures in
//! [`Matcher::measure`], decides in [`Gallery::decide`], and has its name in [`Check`].

use std::{borrow::Cow, slice};

use super::{
    gallery::{Gallery, Rule},
    matcher::Matcher,
};
use crate::{
    base::{Check, Decision, Result, threads},
    model::{Features, Head, Scale, Size},
    vision::{locate::Region, picture::Picture, quality},
};

/// A picture that holds a part, and where the part lies in it.
pub(crate) type PartPixels<'a> = (Cow<'a, Picture>, Region);

/// The decisions on some parts, and the rules that made them, all as they stood at one moment.
pub(crate) struct Recognition {
    pub parts: Vec<Recognised>,
    /// The id of the program.
    pub program: i64,
    pub threshold: f64,
}

pub(crate) struct Recognised {
    pub decision: Decision,
    /// Whether it is known, and the program passes its class.
    pub is_accepted: bool,
    /// Whether it has the nearest class's look, or nearly. Such a thing is never ignored.
    pub is_like_a_class: bool,
    /// That of the nearest class.
    pub class_mark: Option<i64>,
}

impl Matcher {
    /// Decides each part from one or more pictures of it, the best first.
    pub fn recognise(&self, parts: &[Vec<PartPixels>]) -> Result<Recognition> {
        let measure = |pictures: &Vec<PartPixels>| {
            threads::INSPECTION.map(pictures, |(picture, part)| self.measure(picture, part))
        };
        let measured = parts.iter().map(measure).collect::<Result<Vec<_>>>()?;
        let recognition = self.decide(&measured);
        for ((pictures, frames), part) in parts.iter().zip(&measured).zip(&recognition.parts) {
            if pictures.first().is_some_and(|(_, part)| !part.cut_off) {
                self.note_size(frames, &part.decision);
            }
        }
        Ok(recognition)
    }

    pub fn measure(&self, picture: &Picture, part: &Region) -> Result<Features> {
        Ok(Features::new(self.model.embed(&self.model.metadata().input.crop(picture, part))?, part.diameter))
    }

    /// Holds the snapshot throughout, so that no switch of program comes between a decision and its acceptance.
    pub fn decide(&self, parts: &[Vec<Features>]) -> Recognition {
        let snapshot = self.snapshot();
        let rule = self.rule(&snapshot);
        let decide = |frames: &Vec<Features>| {
            let decision = snapshot.gallery.decide(frames, rule);
            Recognised {
                is_accepted: decision.class_id().is_some_and(|id| snapshot.program.passes(id)),
                is_like_a_class: decision.score.is_some_and(|score| {
                    decision.failed != Some(Check::Look) || quality::is_look_alike(score, rule.scale.threshold)
                }),
                class_mark: decision.nearest_id.and_then(|id| snapshot.class_marks.get(&id).copied()),
                decision,
            }
        };
        let (program, threshold) = (snapshot.program.id, rule.scale.threshold);
        Recognition { parts: parts.iter().map(decide).collect(), program, threshold }
    }
}

/// A library of features that are already measured, which ranks and decides as a station does. It is for the trainer.
pub struct TrialLibrary<'a> {
    gallery: Gallery,
    rule: Rule<'a>,
}

impl<'a> TrialLibrary<'a> {
    /// Each view comes with its class's id and its own.
    pub fn new(head: &'a Head, size: Size, views: impl IntoIterator<Item = (i64, i64, &'a Features)>) -> Self {
        let mut gallery = Gallery::default();
        views.into_iter().for_each(|(class, view, features)| gallery.add(class, "", view, features.clone()));
        Self { gallery, rule: Rule::unlimited(head, size, Scale::new(1.0, 0.0, 1.0)) }
    }

    /// Every class's id, with its nearest view's id and their logit, the nearest first.
    pub fn rank(&self, part: &Features) -> Vec<(i64, i64, f32)> {
        let ranked = self.gallery.nearest(slice::from_ref(part), self.rule, usize::MAX);
        ranked.iter().map(|class| (class.class_id, class.view_id, class.logit)).collect()
    }

    /// The decision of a station whose scores and threshold are `scale`'s.
    pub fn decide(&self, part: &Features, scale: Scale) -> Decision {
        self.gallery.decide(slice::from_ref(part), Rule { scale, ..self.rule })
    }
}
