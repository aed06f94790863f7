//! Which of some parts that are said to be good differ from the rest.

use std::array;

use super::{
    Strictness,
    heat::MAX_SEARCHED,
    standard::{Ground, Measured, Member, Standard, worst},
};
use crate::{base::threads::TEACHING, recognise::checks::Numbers};

/// Each part is held against so many groups of the others, and the second worst result counts. So a few parts with the
/// same flaw cannot vouch for each other.
const GROUPS: usize = 5;

/// For each of `new`, how many times the limits it is from the good ones among them and from `known`.
/// Those beyond `bar` taught nothing of that.
pub(super) fn excesses(
    ground: Ground,
    known: &[&Member],
    new: &[&Member],
    strictness: Strictness,
    bar: f32,
) -> Vec<f32> {
    let mut is_good = vec![true; new.len()];
    suspects(ground, known, new, strictness).into_iter().take(new.len() / 3).for_each(|place| is_good[place] = false);
    loop {
        let good = new.iter().zip(&is_good).filter(|(_, is_good)| **is_good).map(|(member, _)| *member);
        let members = Vec::from_iter(known.iter().copied().chain(good));
        let excesses = against(ground, &members, members.len().min(known.len() + MAX_SEARCHED), new, strictness);
        let before = is_good.clone();
        is_good.iter_mut().zip(&excesses).for_each(|(is_good, &excess)| *is_good |= excess <= bar);
        if is_good == before {
            return excesses;
        }
    }
}

/// For each of `asked`, its worst reading by the standard of `members`, of which the first so many are views.
pub(super) fn against(
    ground: Ground,
    members: &[&Member],
    views: usize,
    asked: &[&Member],
    strictness: Strictness,
) -> Vec<f32> {
    let standard = Standard::learn(ground, members, views, u32::MAX);
    let limits = standard.limits(ground.model, &[], strictness);
    let excess = |part: &&Member| match standard.samples.iter().find(|sample| sample.lesson == part.lesson) {
        Some(sample) => worst(&sample.numbers, &limits),
        None => {
            let views = Vec::from_iter(members[..views].iter().map(|view| &view.sighting.laid));
            worst(&standard.measure(ground.model, ground.layout, &part.sighting, &views), &limits)
        }
    };
    TEACHING.each(asked, excess)
}

/// The places among `new`, the most unlike the others first.
fn suspects(ground: Ground, known: &[&Member], new: &[&Member], strictness: Strictness) -> Vec<usize> {
    let all = [known, new].concat();
    let mut standard = Standard::learn(ground, &all, all.len().min(MAX_SEARCHED), u32::MAX);
    let measure = |part: &&Member| {
        let others = all.iter().step_by(all.len().div_ceil(MAX_SEARCHED)).filter(|other| other.part != part.part);
        let group = |group: usize| {
            let views = Vec::from_iter(others.clone().skip(group).step_by(GROUPS).map(|view| &view.sighting.laid));
            (!views.is_empty()).then(|| standard.measure(ground.model, ground.layout, &part.sighting, &views))
        };
        let results = Vec::from_iter((0..GROUPS).filter_map(group));
        let numbers: Numbers = array::from_fn(|check| {
            let mut column = Vec::from_iter(results.iter().map(|numbers| numbers[check].abs()));
            column.sort_unstable_by(f32::total_cmp);
            column.get(column.len().saturating_sub(2)).copied().unwrap_or(f32::NAN)
        });
        Measured { lesson: part.lesson, stage: 0, numbers }
    };
    standard.samples = TEACHING.each(new, measure);
    let limits = standard.limits(ground.model, &[], strictness);
    let excesses = Vec::from_iter(standard.samples.iter().map(|sample| worst(&sample.numbers, &limits)));
    let mut places = Vec::from_iter(0..new.len());
    places.sort_by(|&a, &b| excesses[b].total_cmp(&excesses[a]));
    places
}
