//! The questions that a calibration asks: each picture as a stranger, and as a good part if its class is taught.

use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    slice,
};

use crate::{
    base::{Decision, Error, Result, threads},
    model::Features,
    recognise::{
        Station,
        copies::Thumbnails,
        gallery::{ANY_TURN, Gallery, Likeness, Rule},
    },
    store::library::{View, canonical_name},
    vision::{picture, picture::ClassFolder},
};

/// Of a larger library, an even choice of views is tried, each against all.
const MAX_TRIED_VIEWS: usize = 1000;

pub(super) struct Sample {
    /// Its index in [`Trials::groups`].
    pub group: usize,
    features: Features,
    /// The views that are this very picture.
    copies: Vec<i64>,
}

/// The pictures of one class or one kind of stranger.
pub(super) struct Group {
    pub name: String,
    /// `None` if it is not taught.
    pub class_id: Option<i64>,
}

pub(super) struct Trials<'a> {
    pub station: &'a Station,
    /// A copy, since a long read of the station's own could hold up inspection.
    gallery: Gallery,
    /// Of the last group's views only, since a large library's would fill a board's memory.
    thumbnails: BTreeMap<i64, Option<Thumbnails>>,
    pub groups: Vec<Group>,
    /// Group by group.
    samples: Vec<Sample>,
    pub unread: Vec<String>,
}

impl<'a> Trials<'a> {
    /// Without a folder, the views themselves are the pictures.
    pub fn new(station: &'a Station, folder: Option<&ClassFolder>) -> Result<Self> {
        let ids = station.library.classes()?.into_iter().map(|class| class.id);
        let mut gallery = station.matcher.snapshot().gallery.subset(ids, |_| true);
        if let Some(index) = gallery.better_index(&station.matcher.model.metadata().head) {
            gallery.adopt(index);
        }
        let (groups, samples, unread) = Default::default();
        let mut trials = Self { station, gallery, thumbnails: BTreeMap::new(), groups, samples, unread };
        match folder {
            Some(folder) => trials.add_pictures(folder)?,
            None => trials.add_views()?,
        }
        Ok(trials)
    }

    fn add_views(&mut self) -> Result<()> {
        let classes = self.station.library.classes()?;
        let tried = tried_views(&self.gallery, classes.iter().map(|class| class.id));
        for class in classes {
            let own = self.gallery.views_of(class.id).filter(|view| tried.contains(&view.0));
            let head = &self.station.matcher.model.metadata().head;
            let own: Vec<_> = own.map(|(id, view)| (id, view.upright(head))).collect();
            self.add_group(Group { name: class.name, class_id: Some(class.id) });
            for (id, features) in own {
                let Some(thumbnails) = self.thumbnails(id)?.cloned() else { continue };
                self.add_sample(features, &thumbnails)?;
            }
        }
        Ok(())
    }

    fn add_pictures(&mut self, folder: &ClassFolder) -> Result<()> {
        let (matcher, classes) = (&self.station.matcher, self.station.library.classes()?);
        let input = &matcher.model.metadata().input;
        self.unread.extend(folder.errors.iter().map(Error::to_string));
        for pictures in &folder.classes {
            let name = canonical_name(&pictures.name).unwrap_or_else(|_| pictures.name.clone());
            let class_id = classes.iter().find(|class| class.name == name).map(|class| class.id);
            self.add_group(Group { name, class_id });
            for path in &pictures.pictures {
                let found = picture::load_with_depth(path, folder.bit_depth).and_then(|picture| {
                    let part = input.parts(&picture).first().copied();
                    Ok((part.ok_or_else(|| Error::file(path, "no part found"))?, picture))
                });
                match found {
                    Ok((part, picture)) => {
                        let thumbnails = Thumbnails::of(&View::cut(&picture, &part, input), &picture);
                        self.add_sample(matcher.measure(&picture, &part)?, &thumbnails)?;
                    }
                    Err(error) => self.unread.push(error.to_string()),
                }
            }
        }
        Ok(())
    }

    fn add_group(&mut self, group: Group) {
        self.groups.push(group);
        self.thumbnails.clear();
    }

    /// To the last group.
    fn add_sample(&mut self, features: Features, thumbnails: &Thumbnails) -> Result<()> {
        let group = self.groups.len() - 1;
        let own = self.groups[group].class_id.into_iter().flat_map(|class| self.gallery.views_of(class));
        let mut copies = Vec::new();
        for id in Vec::from_iter(own.map(|view| view.0)) {
            copies.extend(self.thumbnails(id)?.is_some_and(|view| thumbnails.is_copy_of(view)).then_some(id));
        }
        self.samples.push(Sample { group, features, copies });
        Ok(())
    }

    /// `None` when another process has just removed the view.
    fn thumbnails(&mut self, view_id: i64) -> Result<Option<&Thumbnails>> {
        let slot = match self.thumbnails.entry(view_id) {
            Entry::Occupied(slot) => slot.into_mut(),
            Entry::Vacant(slot) => {
                slot.insert(self.station.library.view(view_id)?.map(|view| Thumbnails::of(&view, &view.close_up)))
            }
        };
        Ok(slot.as_ref())
    }

    /// How many of the pictures are views.
    pub fn already_taught(&self) -> usize {
        self.samples.iter().filter(|sample| !sample.copies.is_empty()).count()
    }

    /// Every picture against the library without its class. Any turn and size are allowed, so that the threshold
    /// holds in every program.
    pub fn strangers<'b>(&'b self, rule: Rule<'b>) -> Vec<Question<'b>> {
        let rule = Rule { max_turn: ANY_TURN, size_tolerance: None, ..rule };
        let mut questions = self.ask(|sample| Some(Rule { without_class: self.groups[sample.group].class_id, ..rule }));
        // Against an empty library, a stranger tells nothing.
        questions.retain(|question| !question.contenders.is_empty());
        questions
    }

    /// The pictures of taught classes against the library without their own copies, unless that leaves no view.
    pub fn good_parts<'b>(&'b self, rule: Rule<'b>) -> Vec<Question<'b>> {
        self.ask(|sample| {
            let class_id = self.groups[sample.group].class_id?;
            self.gallery.views_of(class_id).find(|view| !sample.copies.contains(&view.0))?;
            Some(Rule { without_views: &sample.copies, ..rule })
        })
    }

    /// Of each picture that has a rule.
    fn ask<'b>(&'b self, rule_of: impl Fn(&'b Sample) -> Option<Rule<'b>>) -> Vec<Question<'b>> {
        let asked = Vec::from_iter(self.samples.iter().filter_map(|sample| Some((sample, rule_of(sample)?))));
        let gallery = &self.gallery;
        threads::TRYING.each(&asked, |&(sample, rule)| Question {
            sample,
            gallery,
            rule,
            contenders: gallery.contenders(slice::from_ref(&sample.features), rule),
        })
    }
}

/// A picture against the library, to be answered at any threshold.
pub(super) struct Question<'a> {
    sample: &'a Sample,
    gallery: &'a Gallery,
    rule: Rule<'a>,
    contenders: Vec<Likeness<'a>>,
}

impl<'a> Question<'a> {
    pub fn answer(&self, threshold: f64) -> (&'a Sample, Decision) {
        let (frames, rule) = (slice::from_ref(&self.sample.features), Rule { threshold, ..self.rule });
        (self.sample, self.gallery.decide_among(&self.contenders, frames, rule))
    }
}

/// The steps run on from class to class, or a library of many small classes would be tried whole.
fn tried_views(gallery: &Gallery, class_ids: impl Iterator<Item = i64>) -> BTreeSet<i64> {
    let step = gallery.view_count().div_ceil(MAX_TRIED_VIEWS).max(1);
    class_ids.flat_map(|class| gallery.views_of(class)).step_by(step).map(|view| view.0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_library_is_tried_in_part_however_small_its_classes() {
        for (classes, views_each, tried) in [(10, 3, 30), (1000, 1, 1000), (3000, 1, 1000), (3, 1000, 1000)] {
            let mut gallery = Gallery::default();
            for id in 0..classes * views_each {
                gallery.add(id % classes, "", id, Features::new(vec![0.0], 1.0));
            }
            assert_eq!(tried_views(&gallery, 0..classes).len(), tried, "{classes} classes");
        }
    }
}
