//! What teaching a part would lead to.

use serde::Serialize;

use super::{
    gallery::{ANY_TURN, Rule},
    matcher::Matcher,
};
use crate::{
    base::Result,
    store::library::View,
    vision::{quality, quality::Warning},
};

/// The other class that is most like a class, or like a part.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LookAlike {
    /// Its id.
    pub id: i64,
    /// Its name.
    pub name: String,
    /// The best score of any view against it.
    pub score: f64,
    /// Whether that reaches the threshold, or nearly.
    pub close: bool,
}

impl LookAlike {
    pub(crate) fn new((id, name, score): (i64, String, f64), threshold: f64) -> Self {
        Self { id, name, score, close: quality::is_look_alike(score, threshold) }
    }
}

/// How a part stands to the library, before it is taught as some class.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Forecast {
    /// Its score against that class, however it is turned. `None` for a new class.
    pub score: Option<f64>,
    /// The most alike of the other classes. Once that reaches the threshold, the two would be rivals.
    pub other: Option<LookAlike>,
    /// The threshold in force.
    pub threshold: f64,
    /// Doubts about the picture.
    pub warnings: Vec<Warning>,
}

impl Matcher {
    pub fn forecast(&self, view: &View, class_id: Option<i64>) -> Result<Forecast> {
        let (part, warnings) = (self.measure_view(view)?, Vec::from_iter(quality::check(&view.close_up, &view.part())));
        let snapshot = self.snapshot();
        let (gallery, rule) = (&snapshot.gallery, self.rule(&snapshot));
        let views = class_id.into_iter().flat_map(|id| gallery.views_of(id));
        let distance =
            views.map(|(_, view)| Rule { max_turn: ANY_TURN, ..rule }.distance(&part, view)).reduce(f32::min);
        let other = gallery.nearest_other(&part, class_id, rule).map(|other| LookAlike::new(other, rule.threshold));
        Ok(Forecast {
            score: distance.map(|distance| rule.score(distance, 1.0)),
            other,
            threshold: rule.threshold,
            warnings,
        })
    }
}
