//! A class that was taught few parts learns its limits from the parts that pass.

use super::{matcher::Matcher, pattern::Recipe};
use crate::{
    base::Result,
    store::library::{Library, Shelf, View, samples, settling},
};

/// What a class's next stage comes to. It is not yet in force.
pub(crate) struct Stage {
    pub parts: u32,
    pub is_view_odd: bool,
    /// The ids on the line, and the pictures, of the parts that a person should look at.
    pub for_review: Vec<(i64, View)>,
}

impl Matcher {
    /// Makes the pattern of a class's next stage, if that is due, so that no part waits for it once it is in force.
    pub fn next_stage(&self, library: &Library, class_id: i64) -> Result<Option<Stage>> {
        let settling = settling::of_class(library, class_id)?;
        let Some(parts) = settling.due() else { return Ok(None) };
        let samples = samples::once_settled(library, class_id, parts)?;
        let recipe = Recipe::of(&self.snapshot(), &self.model, class_id, self.size, Some(&samples));
        let Some(recipe) = recipe.filter(|_| self.snapshot().guidance.settling(class_id).is_some()) else {
            return Ok(None);
        };
        let (pattern, is_first) = (self.patterns.get(&recipe, &self.model)?, settling.settled == 0);
        let is_view_odd = is_first && pattern.is_view_odd;
        let line = samples.iter().filter_map(|sample| Some((sample.id, sample.part_id?)));
        // Of parts that disagree with their view, one stands for all.
        let shown = line.filter(|(id, _)| is_first && pattern.set_aside.contains(id) != is_view_odd);
        let mut for_review = Vec::new();
        for (id, part_id) in shown.take(if is_view_odd { 1 } else { usize::MAX }) {
            let view = Shelf::Samples.picture(library, id)?;
            for_review.extend(view.map(|view| (part_id, View { detail: None, ..view.reduced() })));
        }
        Ok(Some(Stage { parts, is_view_odd, for_review }))
    }
}
