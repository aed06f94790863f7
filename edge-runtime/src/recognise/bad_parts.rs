//! "This one is bad": keeping a part's picture, so that its class refuses the like of it.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Run, Station,
    matcher::Matcher,
    pattern::{Lesson, Pattern, Role},
};
use crate::{
    base::{Error, Result},
    store::library::{View, bad_parts},
};

/// A bad part that is safely in the library.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BadPartEffect {
    /// Some check refused it already.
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
            Self::AlreadyRefused => "The class refuses it already. It is kept, so that it stays refused.",
            Self::Tightened => "The limit is tighter now, and refuses it. No good view is lost.",
            Self::TooLikeGoodParts => {
                "It is kept, but would still pass: good views differ as much. Draw a look gauge on the faulty place, \
                 or light it better."
            }
            Self::CloseLookOff => "It is kept, but changes nothing while this class is not looked at closely.",
        }
    }
}

impl Run {
    /// Keeps the part at this place as a bad one of the class with this id.
    pub fn keep_as_bad(&self, station: &mut Station, class_id: i64, place: usize) -> Result<BadPart> {
        station.follow_library()?;
        keep(station, class_id, self.views().nth(place).ok_or(Error::NoSuchId { noun: "part", id: place as i64 })?)
    }
}

pub(crate) fn keep(station: &mut Station, class_id: i64, view: &View) -> Result<BadPart> {
    let was_refused = refuses(&station.matcher, class_id, view)?;
    let id = bad_parts::add(&mut station.library, class_id, view)?;
    let change = station.library.last_undoable().unwrap_or_default();
    station.follow_library()?;
    let effect = match (was_refused, refuses(&station.matcher, class_id, view)?) {
        (_, None) => BadPartEffect::CloseLookOff,
        (Some(true), _) => BadPartEffect::AlreadyRefused,
        (_, Some(true)) => BadPartEffect::Tightened,
        (_, Some(false)) => BadPartEffect::TooLikeGoodParts,
    };
    Ok(BadPart { id, effect, summary: effect.summary(), change })
}

/// Doubts a teaching that would let a bad part of the class pass which is refused now.
pub(super) fn keep_refused(station: &Station, class_id: Option<i64>, new: &[Lesson]) -> Result<()> {
    let (matcher, model) = (&station.matcher, &station.matcher.model);
    let close_look = class_id.and_then(|id| matcher.close_look_of(&matcher.snapshot(), id));
    let Some((recipe, strictness)) = close_look.filter(|(recipe, _)| recipe.has_bad_parts()) else { return Ok(()) };
    let mut lessons = [&recipe.lessons(station.library.folder(), model, |_| true)?, new].concat();
    lessons.sort_by_key(|lesson| match lesson.role {
        Role::View { .. } => 0,
        Role::Sample { stage, .. } => 1 + stage,
        Role::Drawing { .. } | Role::Bad { .. } => u32::MAX,
    });
    let before = matcher.patterns.get(&recipe, model)?.bad_part_ratios(model, &recipe.drawings, strictness);
    let after = Pattern::learn(model, &lessons, recipe.size)?.bad_part_ratios(model, &recipe.drawings, strictness);
    // Another picture of the same part measures a little otherwise, so one that is near the limit may pass.
    let near = model.metadata().limits.learning.under_bad.sqrt();
    let is_revived =
        |&(id, &now): &(&i64, &f32)| now * near < 1.0 && before.get(id).is_some_and(|&was| was > near.max(now));
    match after.iter().filter(is_revived).count() {
        0 => Ok(()),
        count => Err(Error::Doubted(format!(
            "that would let {count} of the class's bad parts pass again; if they are good after all, remove them under Limits"
        ))),
    }
}

/// Whether the class's checks refuse the view's part, if it is looked at closely.
fn refuses(matcher: &Matcher, class_id: i64, view: &View) -> Result<Option<bool>> {
    Ok(matcher.check_against(class_id, view, &matcher.measure_view(view)?)?.map(|decision| decision.cause.is_some()))
}
