//! The embedded views in memory, and the search for the nearest classes.

mod axes;
mod decide;
mod index;
mod load;
#[cfg(test)]
mod tests;
mod trial;

use std::{
    collections::{BTreeMap, BTreeSet},
    slice,
    sync::Arc,
};

use index::Index;
pub(crate) use load::{load, refresh};
use schemars::JsonSchema;
use serde::Serialize;
pub use trial::TrialLibrary;

use crate::{
    model::{Features, Head, Reach, Scale, Size},
    store::library::{Fingerprint, fingerprint},
    vision::quality::is_look_alike,
};

/// The [`Rule::max_turn`] that lets a part lie any way round.
pub(crate) const ANY_TURN: f32 = 180.0;
/// For each frame, the head judges at least this many views, and this many classes more than are asked for.
const SHORTLIST_VIEWS: usize = 128;
const SPARE_CLASSES: usize = 16;
/// A class counts as at most this many views, or a large one would crowd its rivals out.
const MAX_COUNTED_VIEWS: usize = 4;

#[derive(Default)]
pub(crate) struct Gallery {
    classes: Vec<Class>,
    /// Each class's place, by its id.
    places: BTreeMap<i64, usize>,
    views: Vec<Embedded>,
    /// Of all the views, once they are many.
    index: Option<Index>,
    /// The ids of the classes whose close look is off.
    pub unchecked: BTreeSet<i64>,
    /// The ids of a class, and of a view of it that has no outline.
    pub unoutlined: Option<(i64, i64)>,
    /// Of the classes that have their own, by id.
    pub thresholds: BTreeMap<i64, f64>,
}

struct Class {
    id: i64,
    name: String,
    /// Their places.
    views: Vec<usize>,
}

#[derive(Clone)]
pub(super) struct Embedded {
    pub id: i64,
    /// Its class's place.
    class: usize,
    /// Those of its features as the library caches them.
    pub fingerprint: Fingerprint,
    pub captured_size: f32,
    /// Shared with the gallery that the next change of the library brings.
    pub features: Arc<Features>,
}

impl Embedded {
    fn new(id: i64, fingerprint: Fingerprint, features: Features) -> Self {
        Self { id, class: 0, fingerprint, captured_size: features.size, features: Arc::new(features) }
    }

    fn scaled(mut self, scale: f32) -> Self {
        if self.features.size != self.captured_size * scale {
            Arc::make_mut(&mut self.features).size = self.captured_size * scale;
        }
        self
    }
}

/// How alike a part and a class are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Likeness<'a> {
    pub class_id: i64,
    pub class: &'a str,
    /// The best view for the part's first frame.
    pub view_id: i64,
    /// That of the best view, averaged over the part's frames.
    pub distance: f32,
}

/// The other class that is most like a class, or like a part.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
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

/// How parts are compared, and how alike is alike enough.
#[derive(Clone, Copy)]
pub(crate) struct Rule<'a> {
    pub head: &'a Head,
    pub size: Size,
    /// The model's own, and the threshold and the margin that are in force.
    pub scale: Scale,
    pub threshold: f64,
    pub margin: f64,
    pub reach: Reach,
    pub can_look_closely: bool,
    /// In degrees either way. A view's rotations beyond it are not matched.
    pub max_turn: f32,
    /// In percent of the nearest view's size. A part beyond it is unfamiliar, whatever its score.
    pub size_tolerance: Option<f32>,
    /// For a trial: the ids of a class and of views that count as not taught.
    pub without_class: Option<i64>,
    pub without_views: &'a [i64],
}

impl<'a> Rule<'a> {
    /// With no limit on a part's turn or size, and no close look.
    pub fn unlimited(head: &'a Head, size: Size, scale: Scale, reach: Reach) -> Self {
        let (threshold, margin) = (scale.threshold, scale.margin.exp());
        Self {
            head,
            size,
            scale,
            threshold,
            margin,
            reach,
            can_look_closely: false,
            max_turn: ANY_TURN,
            size_tolerance: None,
            without_class: None,
            without_views: &[],
        }
    }

    /// From 0 to 1, the room that a class has where the part is this far from another. So that can only tighten a limit.
    fn room_beside(&self, other: f32) -> f32 {
        let Reach { per_other, other_power, least, .. } = self.reach;
        (per_other * (other.max(0.0) / self.scale.reach(self.head)).powf(other_power)).max(least).min(1.0)
    }

    /// `reach` is the distance that scores the model's threshold, in the model's own.
    pub fn score(&self, distance: f32, reach: f32) -> f64 {
        self.scale.score(self.head.bias() - distance / reach)
    }

    /// Whether a view's rotation number `turn`, of `turns` evenly spaced ones, is matched.
    fn allows(&self, turn: usize, turns: usize) -> bool {
        turn == 0 || 360.0 * turn.min(turns - turn) as f32 <= self.max_turn * turns as f32
    }

    /// The head's, with terms for size and for the outline.
    pub fn distance(&self, query: &Features, view: &Features) -> f32 {
        let turns = view.embeddings.chunks_exact(self.head.dimensions().max(1));
        let count = turns.len();
        let allowed = turns.enumerate().filter(|&(turn, _)| self.allows(turn, count));
        let look = allowed.map(|(_, view)| self.head.distance(&query.embeddings, view)).fold(f32::INFINITY, f32::min);
        let outline = query.outline.zip(view.outline).map_or(0.0, |(own, other)| {
            let size = if self.size == Size::Compared { (query.size / view.size).ln() } else { other[3] - own[3] };
            let gaps = [0, 1, 2].map(|kind| (own[kind] - other[kind] + size).abs().min(self.reach.outline_gap));
            self.reach.outline_weight * self.scale.reach(self.head) * gaps.iter().sum::<f32>() / 3.0
        });
        look + self.head.size_penalty(query.diameter(), view.diameter(), self.size) + outline
    }
}

impl Gallery {
    pub fn add(&mut self, class_id: i64, class: &str, view_id: i64, view: Features) {
        self.insert(class_id, class, Embedded::new(view_id, fingerprint(&view), view), None);
    }

    /// `source` is an index on the same axes that has the view already, and its place there.
    fn insert(&mut self, class_id: i64, name: &str, view: Embedded, source: Option<(&Index, usize)>) {
        let class = *self.places.entry(class_id).or_insert_with(|| {
            self.classes.push(Class { id: class_id, name: name.to_owned(), views: Vec::new() });
            self.classes.len() - 1
        });
        self.unoutlined = self.unoutlined.or(view.features.outline.is_none().then_some((class_id, view.id)));
        self.classes[class].views.push(self.views.len());
        let view = Embedded { class, ..view };
        if let Some(index) = &mut self.index {
            index.push(&view, source);
        }
        self.views.push(view);
    }

    pub fn name(&self, class_id: i64) -> Option<&str> {
        Some(&self.classes[*self.places.get(&class_id)?].name)
    }

    pub fn class_count(&self) -> usize {
        self.classes.len()
    }

    pub fn view_count(&self) -> usize {
        self.views.len()
    }

    /// The `count` classes that are most like a part, the nearest first. Of equals, the older comes first.
    /// In a large library an index picks the classes that the head then judges, so a distance is always the head's own.
    pub fn nearest(&self, frames: &[Features], rule: Rule, count: usize) -> Vec<Likeness<'_>> {
        let Some(index) = &self.index else { return self.nearest_of_all(frames, rule, count) };
        let least = count.saturating_add(SPARE_CLASSES);
        let mut shortlist = Vec::new();
        for frame in frames {
            let mut views = 0;
            let likely = index.likely_classes(frame, rule, self.class_count(), least.max(SHORTLIST_VIEWS));
            let is_wanted = |&(rank, class): &(usize, usize)| {
                views += self.classes[class].views.len().min(MAX_COUNTED_VIEWS);
                rank < least || views <= SHORTLIST_VIEWS
            };
            shortlist.extend(likely.into_iter().enumerate().take_while(is_wanted).map(|(_, class)| class));
        }
        shortlist.sort_unstable();
        shortlist.dedup();
        self.rank(shortlist, frames, rule, count)
    }

    /// The same without the index.
    pub fn nearest_of_all(&self, frames: &[Features], rule: Rule, count: usize) -> Vec<Likeness<'_>> {
        self.rank(0..self.class_count(), frames, rule, count)
    }

    fn rank(
        &self,
        classes: impl IntoIterator<Item = usize>,
        frames: &[Features],
        rule: Rule,
        count: usize,
    ) -> Vec<Likeness<'_>> {
        let mut ranked: Vec<_> = classes.into_iter().filter_map(|class| self.likeness(class, frames, rule)).collect();
        ranked.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance).then(a.class_id.cmp(&b.class_id)));
        ranked.truncate(count);
        ranked
    }

    fn likeness(&self, class: usize, frames: &[Features], rule: Rule) -> Option<Likeness<'_>> {
        let Class { id, name, views } =
            Some(&self.classes[class]).filter(|class| Some(class.id) != rule.without_class)?;
        let mut best_views = frames.iter().filter_map(|query| {
            let views =
                views.iter().map(|&view| &self.views[view]).filter(|view| !rule.without_views.contains(&view.id));
            views.map(|view| (view.id, rule.distance(query, &view.features))).min_by(|a, b| a.1.total_cmp(&b.1))
        });
        let (view_id, first) = best_views.next()?;
        let distance = (first + best_views.map(|view| view.1).sum::<f32>()) / frames.len() as f32;
        Some(Likeness { class_id: *id, class: name, view_id, distance })
    }

    /// A class's views, oldest first.
    pub(super) fn embedded(&self, class_id: i64) -> impl Iterator<Item = &Embedded> {
        let places = self.places.get(&class_id).into_iter().flat_map(|&class| &self.classes[class].views);
        places.map(|&view| &self.views[view])
    }

    /// The same, as their ids and features.
    pub fn views_of(&self, class_id: i64) -> impl Iterator<Item = (i64, &Features)> {
        self.embedded(class_id).map(|view| (view.id, &*view.features))
    }

    pub fn view(&self, class_id: i64, view_id: i64) -> Option<&Features> {
        self.views_of(class_id).find(|view| view.0 == view_id).map(|view| view.1)
    }

    /// The views of these classes that `keep` wants, by their ids. They are shared, and have neither an index nor thresholds of their own.
    pub fn subset(&self, class_ids: impl IntoIterator<Item = i64>, keep: impl Fn(i64) -> bool) -> Self {
        let mut subset = Self::default();
        for id in class_ids {
            subset.unchecked.extend(self.unchecked.get(&id));
            self.embedded(id)
                .filter(|view| keep(view.id))
                .for_each(|view| subset.insert(id, &self.classes[view.class].name, view.clone(), None));
        }
        subset
    }

    /// The most alike class other than `own`.
    pub fn nearest_other(&self, query: &Features, own: Option<i64>, rule: Rule) -> Option<LookAlike> {
        let ranked = self.nearest(slice::from_ref(query), rule, 2);
        let &Likeness { class_id, class, distance, .. } = ranked.iter().find(|class| Some(class.class_id) != own)?;
        let score = rule.score(distance, rule.reach.widest);
        Some(LookAlike { id: class_id, name: class.to_owned(), score, close: is_look_alike(score, rule.threshold) })
    }

    /// The other class that is most like any view of this one.
    pub fn look_alike(&self, class_id: i64, rule: Rule) -> Option<LookAlike> {
        let views = self.views_of(class_id);
        let nearest = views.filter_map(|(_, view)| self.nearest_other(&view.upright(rule.head), Some(class_id), rule));
        nearest.max_by(|a, b| a.score.total_cmp(&b.score))
    }

    /// A new index, if the gallery has grown to need one.
    pub fn better_index(&self, head: &Head) -> Option<Index> {
        let is_due = match &self.index {
            Some(index) => index.is_outgrown(),
            None => self.view_count() > 2 * SHORTLIST_VIEWS,
        };
        is_due.then(|| Index::of(&self.views, head)).flatten()
    }

    /// Takes an index that was made of these very views.
    pub fn adopt(&mut self, index: Index) {
        if index.view_count() == self.view_count() {
            self.index = Some(index);
        }
    }
}
