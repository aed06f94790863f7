//! "This one is bad": keeping a part's picture, so that its class refuses the like of it.

use serde::Serialize;

use super::{Station, matcher::Matcher};
use crate::{
    base::{Error, Result},
    model::require_pixels,
    store::library::View,
    vision::shape::Isolated,
    vision::{locate::Region, picture::Picture},
};

/// A bad part that is safely in the library.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BadPart {
    /// Its id, which is not that of a view.
    pub id: i64,
    /// What it has changed.
    pub effect: BadPartEffect,
    /// That in a sentence.
    pub summary: &'static str,
    /// The id of its entry in the log, for [`Library::undo`](crate::Library::undo).
    #[serde(skip)]
    pub change: i64,
}

/// What a bad part does to its class's limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum BadPartEffect {
    /// The close look refused it already.
    AlreadyRefused,
    /// The limit is tighter now, and refuses it.
    Tightened,
    /// Some good view differs as much, so the limit stays.
    TooLikeGoodParts,
    /// The class is not looked at closely.
    CloseLookOff,
}

impl BadPartEffect {
    fn summary(self) -> &'static str {
        match self {
            Self::AlreadyRefused => "The close look refuses it already. It is kept, so that it stays refused.",
            Self::Tightened => "The limit is tighter now, and refuses it. No good view is lost.",
            Self::TooLikeGoodParts => {
                "It is kept, but would still pass: good views differ as much. Paint the faulty place as one to watch, \
                 or light it better."
            }
            Self::CloseLookOff => "It is kept, but changes nothing while this class is not looked at closely.",
        }
    }
}

impl Station {
    /// Keeps the picture's main part as a bad one of the class with this id.
    pub fn add_bad_part(&mut self, class_id: i64, picture: &Picture) -> Result<BadPart> {
        require_pixels(picture)?;
        self.follow_library()?;
        let part: Region =
            *self.parts(picture).first().ok_or_else(|| Error::Refused("no part was found".to_owned()))?;
        self.keep_bad_part(class_id, &View::cut(picture, &part, &self.matcher.model.metadata().input))
    }

    pub(crate) fn keep_bad_part(&mut self, class_id: i64, view: &View) -> Result<BadPart> {
        let was_refused = self.matcher.refuses(class_id, view)?;
        let id = self.library.add_bad_part(class_id, view)?;
        let change = self.library.last_undoable().unwrap_or_default();
        self.follow_library()?;
        let effect = match (was_refused, self.matcher.refuses(class_id, view)?) {
            (_, None) => BadPartEffect::CloseLookOff,
            (Some(true), _) => BadPartEffect::AlreadyRefused,
            (_, Some(true)) => BadPartEffect::Tightened,
            (_, Some(false)) => BadPartEffect::TooLikeGoodParts,
        };
        Ok(BadPart { id, effect, summary: effect.summary(), change })
    }
}

impl Matcher {
    /// Whether the class's close look refuses the view's part, if it has one.
    pub fn refuses(&self, class_id: i64, view: &View) -> Result<Option<bool>> {
        let close_look = self.close_look_of(&self.snapshot(), class_id);
        let Some((recipe, strictness)) = close_look else { return Ok(None) };
        let pattern = self.patterns.get(&recipe, &self.model)?;
        Ok(Some(
            pattern
                .examine(&self.model, &Isolated::of(view.pictured()), view.source_diameter, strictness)?
                .failure
                .is_some(),
        ))
    }
}
