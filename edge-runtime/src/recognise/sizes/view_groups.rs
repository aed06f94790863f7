//! Which views were taught before a change.

use std::collections::BTreeMap;

use super::median;
use crate::store::library::{Captures, Geometry};

/// The views by when they were taught.
pub(super) struct ViewGroups {
    /// For each earlier geometry, its views and the crops that were taught before its last.
    pub past: Vec<Vec<i64>>,
    /// The others. The camera's height may have changed among them.
    pub present: Vec<i64>,
    /// Those of them that were taught while sizes seemed to have changed, and by what ratio.
    pub shifted: Vec<(i64, f32)>,
}

impl ViewGroups {
    pub fn of(captures: &Captures, now: Option<&Geometry>) -> Self {
        let known = || captures.views().filter_map(|(id, view)| Some((id, captures.geometry(view)?)));
        // What the picture does not tell of its camera, the latest view that could share it does.
        let latest = known().map(|view| view.1).rfind(|&geometry| now.is_none_or(|now| now.fits(geometry)));
        let now = now.filter(|now| now.camera().is_some()).or(latest).or(now);
        let mut past: Vec<(&Geometry, Vec<i64>)> = Vec::new();
        for (id, geometry) in known().filter(|(_, geometry)| now.is_some_and(|now| !now.fits(geometry))) {
            match past.iter_mut().find(|group| group.0.fits(geometry)) {
                Some(group) => group.1.push(id),
                None => past.push((geometry, vec![id])),
            }
        }
        let ends: Vec<_> = past.iter().map(|group| group.1.last().copied()).collect();
        let (mut present, mut shifted) = (Vec::new(), Vec::new());
        for (id, view) in captures.views() {
            match (captures.geometry(view), ends.iter().position(|&end| Some(id) < end)) {
                (None, Some(group)) => past[group].1.push(id),
                (Some(geometry), _) if now.is_some_and(|now| !now.fits(geometry)) => {}
                _ => {
                    present.push(id);
                    shifted.extend(view.shift.filter(|_| id > captures.settled_view).map(|shift| (id, shift)));
                }
            }
        }
        Self { past: past.into_iter().map(|group| group.1).collect(), present, shifted }
    }

    /// Whether the views from `first` on are nearer to `factor` times their classes' earlier sizes than to those sizes.
    /// One view that lay oddly must not pass for a change.
    pub fn is_borne_out(&self, captures: &Captures, first: i64, factor: f32) -> bool {
        let views = || self.present.iter().filter_map(|&id| Some((id, captures.get(id)?)));
        let mut earlier = BTreeMap::<i64, Vec<f32>>::new();
        views()
            .filter(|view| view.0 < first)
            .for_each(|(_, view)| earlier.entry(view.class_id).or_default().push(view.size));
        let later = views().filter(|view| view.0 >= first);
        let ratios = later.filter_map(|(_, view)| Some(view.size / median(earlier.get(&view.class_id)?.clone())?));
        median(ratios.collect()).is_none_or(|ratio| (ratio / factor).ln().abs() < ratio.ln().abs())
    }
}
