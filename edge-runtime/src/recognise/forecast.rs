//! What teaching a part would lead to.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    LookAlike,
    gallery::{ANY_TURN, Rule},
    matcher::Matcher,
};
use crate::{
    base::{HeatMap, Result, Verdict},
    model::Features,
    store::library::View,
    vision::{quality, quality::Warning},
};

/// How a part stands to the library, before it is taught as some class.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Forecast {
    /// Its score against that class, however it is turned. `None` for a new class.
    pub score: Option<f64>,
    /// The most alike of the other classes. Once that reaches the threshold, the two would be rivals.
    pub other: Option<LookAlike>,
    /// The threshold in force.
    pub threshold: f64,
    /// Doubts about the picture.
    pub warnings: Vec<Warning>,
    /// Another class that passes it as things stand.
    pub known_as: Option<String>,
    /// Why that class refuses it or, for a new class, why one does that it is like.
    pub flaw: Option<Flaw>,
}

/// How a part differs from a class.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Flaw {
    /// The class's name.
    pub class: String,
    /// The check that it fails, in words.
    pub explanation: String,
    /// Where it differs.
    #[serde(skip)]
    pub heat_map: Arc<HeatMap>,
    /// The heat map's picture in Base64, once the console has drawn it.
    pub(crate) jpeg: String,
}

impl Matcher {
    pub fn forecast(&self, view: &View, class_id: Option<i64>) -> Result<Forecast> {
        let (part, warnings) = (self.measure_view(view)?, Vec::from_iter(quality::check(&view.close_up, &view.part())));
        let found = self.recognise_measured(view, &part)?;
        let nearest = found.decision.nearest_id;
        let is_known = found.decision.verdict != Verdict::Unfamiliar && nearest != class_id;
        let compared = class_id.or(nearest.filter(|_| found.is_like_a_class));
        let checked = compared.map(|id| self.check_against(id, view, &part)).transpose()?.flatten();
        let score = class_id.and_then(|id| self.score_against(&part, id));
        let snapshot = self.snapshot();
        let (gallery, rule) = (&snapshot.gallery, self.rule(&snapshot));
        let flaw = checked.and_then(|decision| {
            let class = gallery.name(compared?)?.to_owned();
            Some(Flaw { jpeg: String::new(), class, explanation: decision.explanation?, heat_map: decision.heat_map? })
        });
        let other = gallery.nearest_other(&part, class_id, rule);
        let known_as = found.decision.nearest.filter(|_| is_known);
        Ok(Forecast { score, other, threshold: rule.threshold, warnings, known_as, flaw })
    }

    /// However the part is turned.
    pub(super) fn score_against(&self, part: &Features, class_id: i64) -> Option<f64> {
        let snapshot = self.snapshot();
        let rule = Rule { max_turn: ANY_TURN, ..self.rule(&snapshot) };
        let distances = snapshot.gallery.views_of(class_id).map(|(_, view)| rule.distance(part, view));
        distances.reduce(f32::min).map(|distance| rule.score(distance, 1.0))
    }
}
