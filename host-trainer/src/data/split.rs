use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use rand::seq::SliceRandom;

use super::{Group, MIN_GROUP, Sample};
use crate::{Random, recipe::DataRecipe};

/// With this many groups, whole groups are held out, as the paper holds out whole alphabets.
const MANY_GROUPS: usize = 5;
/// The share of the classes that a comparison of two towers takes.
const COMPARED_SHARE: f64 = 0.3;
/// With fewer classes left than this, training needs them more than validation does, if generated ones can stand in.
const MIN_CLASSES_TO_SHARE: usize = 10;
/// More pictures of a class than this make validation slower and no surer.
const MAX_VALIDATION_PICTURES: usize = 24;

/// Classes to learn from, and other classes to be judged on.
pub(crate) struct Split<T = Sample> {
    pub training: Vec<Group<T>>,
    pub validation: Vec<Group<T>>,
    /// Classes that neither teach the tower nor choose its weights or its threshold.
    pub compared: Vec<Group<T>>,
}

impl<T> Split<T> {
    /// `held_out` are groups that were given for validation. Where there are any, no share of the real ones joins them.
    pub fn by_class(
        groups: Vec<Group<T>>,
        held_out: Vec<Group<T>>,
        recipe: &DataRecipe,
        random: &mut Random,
    ) -> Result<Self> {
        let classes: usize = groups.iter().chain(&held_out).map(|group| group.classes.len()).sum();
        for name in &recipe.validation_groups {
            let is_there = groups.iter().any(|group| group.name == *name);
            ensure!(
                is_there,
                "data.validation_groups names {name:?}, and there is no such folder of six or more classes"
            );
        }
        let (validation, groups): (_, Vec<_>) =
            groups.into_iter().partition(|group| recipe.validation_groups.contains(&group.name));
        let mut split = Self { training: Vec::new(), validation, compared: Vec::new() };
        let usable = groups.into_iter().filter(|group| group.classes.len() >= 2);
        let (generated, real): (Vec<_>, Vec<_>) = usable.partition(|group| group.is_generated);
        match held_out.is_empty() && recipe.validation_share > 0.0 {
            true => split.add(real, recipe.validation_share, random),
            false => split.training = real,
        }
        split.validation.extend(held_out);
        split.add(generated, recipe.validation_share, random);
        ensure!(
            recipe.validation_share > 0.0 || !split.validation.is_empty(),
            "data.validation_share is 0, so data.validation_groups or data.validation_folder must give the validation classes"
        );
        split.validation.retain(|group| group.classes.len() >= MIN_GROUP);
        ensure!(
            !split.training.is_empty() && !split.validation.is_empty(),
            "training needs at least {} classes of two or more pictures ({MIN_GROUP} are kept for validation), and there are {classes}",
            MIN_GROUP + 2
        );
        Ok(split)
    }

    /// Sets some of the real classes aside for a comparison, and splits the others as [`Self::by_class`] does.
    pub fn with_comparison(
        groups: Vec<Group<T>>,
        held_out: Vec<Group<T>>,
        recipe: &DataRecipe,
        random: &mut Random,
    ) -> Result<Self> {
        let is_spoken_for = |group: &Group<T>| group.is_generated || recipe.validation_groups.contains(&group.name);
        let (mut others, free): (Vec<_>, Vec<_>) = groups.into_iter().partition(is_spoken_for);
        let mut first = Self { training: Vec::new(), validation: Vec::new(), compared: Vec::new() };
        first.add(free, COMPARED_SHARE, random);
        let Self { training: mut left, validation: mut compared, .. } = first;
        compared.retain(|group| group.classes.len() >= MIN_GROUP);
        ensure!(!compared.is_empty(), "a before and after needs at least {} classes in one group", MIN_GROUP + 2);
        let classes: usize = left.iter().map(|group| group.classes.len()).sum();
        if classes >= MIN_CLASSES_TO_SHARE || recipe.generated_stations < 2 {
            others.append(&mut left);
        }
        let mut split = Self::by_class(others, held_out, recipe, random)
            .context("too few classes are left beside those for the before and after")?;
        split.training.append(&mut left);
        Ok(Self { compared, ..split })
    }

    fn add(&mut self, mut groups: Vec<Group<T>>, share: f64, random: &mut Random) {
        let held_out = |count: usize| (count as f64 * share).round() as usize;
        if groups.len() >= MANY_GROUPS {
            groups.shuffle(random);
            self.validation.extend(groups.drain(..held_out(groups.len()).max(1)));
        } else {
            for group in groups.iter_mut().filter(|group| group.classes.len() >= MIN_GROUP + 2) {
                group.classes.shuffle(random);
                let classes = group.classes.drain(..held_out(group.classes.len()).max(MIN_GROUP)).collect();
                self.validation.push(Group { name: group.name.clone(), is_generated: group.is_generated, classes });
            }
        }
        self.training.extend(groups);
    }
}

/// Leaves each class as many pictures as are worth measuring on.
pub(crate) fn thin(groups: &mut [Group], random: &mut Random) {
    for class in groups.iter_mut().flat_map(|group| &mut group.classes) {
        class.shuffle(random);
        class.truncate(MAX_VALIDATION_PICTURES);
    }
}

impl Split {
    /// Validation would flatter a tower that has learned one of its classes or pictures.
    pub fn check_apart(&self) -> Result<()> {
        let [training, validation, compared] = [&self.training, &self.validation, &self.compared]
            .map(|side| side.iter().filter(|group| !group.is_generated).flat_map(Group::items));
        let classes: HashSet<_> = training.clone().map(|sample| &sample.class).collect();
        let pictures: HashMap<_, _> = training.map(|sample| (sample.fingerprint, &sample.origin)).collect();
        for Sample { class, origin, fingerprint, .. } in validation.chain(compared) {
            ensure!(
                !classes.contains(class),
                "the class {class:?} is in both training and validation; remove one of the two"
            );
            if let Some(twin) = pictures.get(fingerprint) {
                bail!("one picture is in both training ({twin}) and validation ({origin}); remove one of the two");
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::SeedableRng;

    use super::*;

    fn split(groups: usize, classes: usize, named: &[&str]) -> Result<[BTreeSet<(usize, usize)>; 2]> {
        let group = |g| Group {
            name: format!("g{g}"),
            is_generated: false,
            classes: (0..classes).map(|c| vec![(g, c); 3]).collect(),
        };
        let recipe =
            DataRecipe { validation_groups: named.iter().map(ToString::to_string).collect(), ..DataRecipe::default() };
        let split =
            Split::by_class((0..groups).map(group).collect(), Vec::new(), &recipe, &mut Random::seed_from_u64(0))?;
        Ok([split.training, split.validation].map(|side| side.iter().flat_map(Group::items).copied().collect()))
    }

    #[test]
    fn no_class_is_on_both_sides_and_none_is_dropped() {
        for (groups, classes, held_out) in [(1, 5, 3), (2, 20, 8), (10, 7, 14)] {
            let [training, validation] = split(groups, classes, &[]).unwrap();
            assert!(training.is_disjoint(&validation));
            assert_eq!((validation.len(), training.len()), (held_out, groups * classes - held_out));
        }
    }

    #[test]
    fn compared_classes_neither_train_nor_validate() {
        let group = |is_generated, classes: std::ops::Range<usize>| Group {
            name: String::new(),
            is_generated,
            classes: classes.map(|class| vec![class]).collect(),
        };
        let recipe = DataRecipe { generated_stations: 2, ..DataRecipe::default() };
        for (classes, expected) in [(5, [2, 0, 3]), (13, [9, 0, 4]), (14, [7, 3, 4])] {
            let groups = vec![group(false, 0..classes), group(true, 100..112), group(true, 200..212)];
            let split = Split::with_comparison(groups, Vec::new(), &recipe, &mut Random::seed_from_u64(0)).unwrap();
            let sides = [split.training, split.validation, split.compared]
                .map(|side| Vec::from_iter(side.iter().flat_map(Group::items).copied().filter(|&class| class < 100)));
            assert_eq!(sides.each_ref().map(Vec::len), expected);
            assert_eq!(BTreeSet::from_iter(sides.concat()).len(), classes);
        }
    }

    #[test]
    fn a_named_group_is_held_out_whole() {
        let [training, validation] = split(2, 10, &["g1"]).unwrap();
        assert_eq!((training.iter().filter(|class| class.0 == 1).count(), validation.len()), (0, 13));
        assert!(split(2, 10, &["g7"]).unwrap_err().to_string().contains("\"g7\""));
    }

    #[test]
    fn too_few_classes_are_an_error_that_counts_them() {
        assert!(split(1, 4, &[]).unwrap_err().to_string().ends_with("there are 4"));
    }
}
