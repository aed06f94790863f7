//! The one way from a part's pixels to its decision.
//!
//! [`Matcher::recognise`] measures the pixels, [`Gallery::decide`] checks the measurements, and
//! [`Matcher::scrutinise`] then looks closely at the pixels again. Those that keep only measurements, such as calibration
//! and the trainer, use the second step alone. Every check has its name in [`Check`].

use std::{borrow::Cow, slice};

use super::{
    close_look::Strictness,
    gallery::{Gallery, Rule},
    matcher::Matcher,
    scrutiny::Candidate,
};
use crate::{
    base::{Check, Decision, Result, threads},
    model::{Features, Head, Model, Scale, Size},
    store::library::View,
    vision::{
        locate::Region,
        picture::Picture,
        quality,
        shape::{Isolated, OrientedBox, Pictured, Silhouette},
    },
};

/// A part is looked at closely against so many classes at most.
const MAX_CANDIDATES: usize = 3;

/// A picture that holds a part, and where the part lies in it.
pub(crate) type PartPixels<'a> = (Cow<'a, Picture>, Region);
type Frames = Vec<Features>;

/// The decisions on some parts, and the rules that made them, all as they stood at one moment.
pub(crate) struct Recognition {
    pub parts: Vec<Recognised>,
    /// The id of the program.
    pub program: i64,
    pub threshold: f64,
    pub mm_per_pixel: Option<f64>,
}

pub(crate) struct Recognised {
    pub decision: Decision,
    /// Whether it is known, and the program passes its class.
    pub is_accepted: bool,
    /// Whether it has the nearest class's look, or nearly. Such a thing is never ignored.
    pub is_like_a_class: bool,
    /// That of the nearest class.
    pub class_mark: Option<i64>,
    /// Its box, if laying it over that class has given one.
    pub bounds: Option<OrientedBox>,
}

impl Recognised {
    /// Whether it is known by so wide a margin that it is no look-alike: halfway from the threshold to certainty.
    pub fn is_plainly_known(&self, threshold: f64) -> bool {
        self.decision.failed.is_none() && self.decision.score.is_some_and(|score| 2.0 * score >= 1.0 + threshold)
    }
}

/// A model that does not locate parts gives no silhouette.
pub(crate) fn measure(model: &Model, picture: &Picture, part: &Region) -> Result<(Features, Option<Silhouette>)> {
    let input = &model.metadata().input;
    let silhouette = input.locate.then(|| Silhouette::of(&Pictured { picture, part: *part }));
    let (embeddings, outline) =
        (model.embed(&input.crop(picture, part))?, silhouette.as_ref().map(Silhouette::proportions));
    Ok((Features { embeddings, size: part.diameter, outline }, silhouette))
}

impl Matcher {
    /// Decides each part from one or more pictures of it, the best first. Only the best is looked at closely, and
    /// gives the measures, which are from its region's centre.
    pub fn recognise(&self, parts: &[Vec<PartPixels>]) -> Result<Recognition> {
        let (measured, silhouettes) = self.measure_all(parts)?;
        let (mut recognition, candidates) = self.decide_among(&measured);
        for (pictures, (frames, part)) in parts.iter().zip(measured.iter().zip(&recognition.parts)) {
            if pictures.first().is_some_and(|(_, part)| !part.cut_off) {
                self.note_size(frames, &part.decision);
            }
        }
        let scrutinise =
            |((first, candidates), (pictures, silhouette)): (_, (&Vec<PartPixels>, Option<Silhouette>))| {
                let (picture, part) = &pictures[0];
                let pictured = Pictured { picture, part: *part };
                let isolate =
                    || silhouette.as_ref().map_or_else(|| Isolated::of(pictured), |own| Isolated::with(pictured, own));
                let mut found = self.scrutinise(first, candidates, isolate, part.diameter)?;
                found.decision.measures =
                    silhouette.map(|own| found.bounds.unwrap_or(own.bounds).measures(part.diameter));
                Ok(found)
            };
        let each = recognition.parts.into_iter().zip(candidates).zip(parts.iter().zip(silhouettes));
        recognition.parts = each.map(scrutinise).collect::<Result<_>>()?;
        Ok(recognition)
    }

    /// The same for a view's part, without measures. It also gives the threshold.
    pub fn recognise_view(&self, view: &View, features: Features) -> Result<(Recognised, f64)> {
        let (Recognition { mut parts, threshold, .. }, mut candidates) = self.decide_among(&[vec![features]]);
        let isolate = || Isolated::of(view.pictured());
        Ok((self.scrutinise(parts.remove(0), candidates.remove(0), isolate, view.source_diameter)?, threshold))
    }

    /// Without the close look, which is enough to say whether a thing is like a class.
    pub fn glance(&self, parts: &[Vec<PartPixels>]) -> Result<Recognition> {
        Ok(self.decide(&self.measure_all(parts)?.0))
    }

    /// Each part's features in each picture, and its silhouette in the first.
    fn measure_all(&self, parts: &[Vec<PartPixels>]) -> Result<(Vec<Frames>, Vec<Option<Silhouette>>)> {
        let measure_part = |pictures: &Vec<PartPixels>| {
            let each = threads::INSPECTION.map(pictures, |(picture, part)| measure(&self.model, picture, part))?;
            let (frames, silhouettes): (Frames, Vec<_>) = each.into_iter().unzip();
            Ok((frames, silhouettes.into_iter().next().flatten()))
        };
        parts.iter().map(measure_part).collect()
    }

    pub fn measure(&self, picture: &Picture, part: &Region) -> Result<Features> {
        Ok(measure(&self.model, picture, part)?.0)
    }

    /// By the measurements alone.
    pub fn decide(&self, parts: &[Vec<Features>]) -> Recognition {
        self.decide_among(parts).0
    }

    /// Holds the snapshot throughout, so that no switch of program comes between a decision and its acceptance.
    fn decide_among(&self, parts: &[Vec<Features>]) -> (Recognition, Vec<Vec<Candidate>>) {
        let snapshot = self.snapshot();
        let rule = self.rule(&snapshot);
        let recognised = |decision: Decision| Recognised {
            is_accepted: decision.class_id().is_some_and(|id| snapshot.program.passes(id)),
            is_like_a_class: decision.score.is_some_and(|score| {
                !matches!(decision.failed, Some(Check::Look | Check::Outline))
                    || quality::is_look_alike(score, rule.scale.threshold)
            }),
            class_mark: decision.nearest_id.and_then(|id| snapshot.class_marks.get(&id).copied()),
            bounds: None,
            decision,
        };
        let candidate = |decision: Decision| Candidate {
            close_look: decision.nearest_id.and_then(|id| self.close_look_of(&snapshot, id)).map(
                |(recipe, strictness)| {
                    // Slack rests on the tower's being sure, so a part that needs a lowered threshold gets none.
                    let is_sure = decision.score >= Some(self.models_rule(self.size).scale.threshold);
                    (recipe, if is_sure { strictness } else { Strictness { slack: 0.0, ..strictness } })
                },
            ),
            alone: recognised(decision),
        };
        let decide = |frames: &Vec<Features>| {
            let (decision, each) = snapshot.gallery.decide_among(frames, rule, MAX_CANDIDATES);
            (recognised(decision), each.into_iter().map(candidate).collect())
        };
        let (parts, candidates) = parts.iter().map(decide).unzip();
        (
            Recognition {
                parts,
                program: snapshot.program.id,
                threshold: rule.scale.threshold,
                mm_per_pixel: snapshot.mm_per_pixel,
            },
            candidates,
        )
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
