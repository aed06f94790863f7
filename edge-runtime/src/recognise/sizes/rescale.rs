//! Correcting the sizes of the views that were taught before a change, from one part that a person names.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::{AGREEING, CHANGED, are_within, view_groups::ViewGroups};
use crate::{
    base::{Error, Result},
    model::{Features, require_pixels},
    recognise::{Station, matcher::Matcher},
    store::library::{Class, Correction, Geometry, captures, is_crop},
    vision::picture::Picture,
};

/// A factor this near to 1 is the scatter of measuring.
const UNCHANGED: f32 = 1.03;

/// How to rescale.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RescaleOptions {
    /// Measures, and changes nothing.
    pub dry_run: bool,
    /// The ids of classes that were taught since the change, where the station could not tell.
    pub keep: BTreeSet<i64>,
    /// Also takes the views that seem to have been taught since a change of height.
    pub all: bool,
}

/// What a rescale did or, in a dry run, would do.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Rescaling {
    /// The part's size over its taught size.
    pub factor: f32,
    /// How many views that corrects.
    pub rescaled: usize,
    /// Whether the library was changed.
    pub applied: bool,
    /// Every class, oldest first.
    pub classes: Vec<RescaledClass>,
    /// What the person should check, in words.
    pub warnings: Vec<String>,
}

/// One class in a [`Rescaling`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct RescaledClass {
    /// The class.
    #[serde(flatten)]
    pub class: Class,
    /// How many of its views are corrected.
    pub rescaled: usize,
}

impl RescaleOptions {
    /// Corrects the size of every view that was taught before the camera, its resolution or its height changed.
    /// The `pictures` are from the camera as it is now, and show a part of a `class` that was taught before.
    pub fn rescale(&self, station: &mut Station, class: &str, pictures: &[Picture]) -> Result<Rescaling> {
        if pictures.is_empty() {
            return Err(Error::Refused("there is no picture to measure".to_owned()));
        }
        let (mut parts, mut geometry) = (Vec::new(), None);
        for (number, picture) in (1..).zip(pictures) {
            require_pixels(picture)?;
            let refuse = |reason: &str| Error::Refused(format!("picture {number} cannot be measured: {reason}"));
            let found = station.matcher.model.metadata().input.parts(picture);
            let part = found.first().ok_or_else(|| refuse("no part stands out"))?;
            if !is_crop(picture, part) {
                let own = Geometry::new(picture.dimensions(), None);
                if part.cut_off {
                    return Err(refuse("the part is cut off by the edge"));
                } else if *geometry.get_or_insert(own.clone()) != own {
                    return Err(refuse("its resolution is not that of the pictures before it"));
                }
            }
            parts.push(station.matcher.measure(picture, part)?);
        }
        self.rescale_from(station, station.library.class_named(class)?.id, &parts, geometry.as_ref())
    }

    pub(crate) fn rescale_from(
        &self,
        station: &mut Station,
        class_id: i64,
        parts: &[Features],
        geometry: Option<&Geometry>,
    ) -> Result<Rescaling> {
        if !station.matcher.model.metadata().input.locate {
            return Err(Error::Refused("this model does not locate parts, so it measures no sizes".to_owned()));
        }
        let as_of = station.library.last_change()?;
        station.follow_library()?;
        let name = station.library.class(class_id)?.name;
        self.keep.iter().try_for_each(|&id| station.library.class(id).map(drop))?;
        let groups = ViewGroups::of(&station.matcher.snapshot().captures, geometry);
        let (factor, mut views) = measure(&station.matcher, class_id, parts, &groups, self.all).ok_or_else(|| {
            Error::Refused(format!("the part looks like no view of {name:?}; lay it as it was taught, or try another"))
        })?;
        let is_by_height = views.first().is_some_and(|id| groups.present.contains(id));
        let newer = if is_by_height { groups.present.len() - views.len() } else { 0 };

        let all_classes = station.library.classes()?;
        let snapshot = station.matcher.snapshot();
        // The resolutions give the factor exactly, where the part bears them out.
        let old = views.first().and_then(|&id| snapshot.captures.geometry(snapshot.captures.get(id)?));
        let exact = old.zip(geometry).and_then(|(old, now)| old.ratio_to(now));
        let exact = exact.filter(|&exact| !is_by_height && are_within(exact, factor, AGREEING));
        let factor = exact.unwrap_or(factor);
        let class_of = |id: &i64| snapshot.captures.get(*id).map(|view| view.class_id);
        let own = views.iter().filter_map(|&id| snapshot.captures.get(id)).filter(|view| view.class_id == class_id);
        let (least, most) =
            own.fold((f32::MAX, 0_f32), |(least, most), view| (least.min(view.size), most.max(view.size)));
        views.retain(|id| class_of(id).is_some_and(|class| !self.keep.contains(&class)));
        let mut counts = BTreeMap::<i64, usize>::new();
        views.iter().filter_map(class_of).for_each(|class| *counts.entry(class).or_default() += 1);
        let count = |class: Class| RescaledClass { rescaled: counts.get(&class.id).copied().unwrap_or(0), class };
        let classes: Vec<_> = all_classes.into_iter().map(count).collect();

        let mut warnings = Vec::new();
        let named = snapshot.gallery.decide(&parts[..1], station.matcher.rule(&snapshot)).class;
        if let Some(other) = named.filter(|other| *other != name && !views.is_empty()) {
            warnings.push(format!("at the old sizes this part is named {other:?}; make sure that it is {name:?}"));
        }
        if exact.is_none() && most > CHANGED * least {
            let spread = 100.0 * (most / least - 1.0);
            warnings.push(format!("the views of {name:?} differ by {spread:.0}% in size, so the factor is unsure; a flat part measures better"));
        }
        if newer > 0 {
            warnings.push(format!(
                "the newest views ({newer}) seem to have been taught since the change, and stay as they are"
            ));
        }
        if is_by_height {
            warnings.push("if one of these classes was first taught since the change, it must be kept as it is".into());
        }
        let left = groups.past.iter().flatten().filter(|id| !views.contains(id)).filter_map(class_of);
        let left: BTreeSet<_> = left.filter(|class| !self.keep.contains(class)).collect();
        if let Some(RescaledClass { class, .. }) = classes.iter().find(|each| left.contains(&each.class.id)) {
            warnings.push(format!("views from another camera or resolution remain; rescale from {:?}", class.name));
        }
        for (is_set, what) in [(snapshot.scale.is_some(), "the scale"), (snapshot.robot.is_some(), "the robot's frame")]
        {
            warnings.extend((is_set && !views.is_empty()).then(|| format!("a rescale ends {what}, so set that again")));
        }
        drop(snapshot);

        let applied = !self.dry_run && !views.is_empty();
        if applied {
            let correction = Correction { class: &name, factor, geometry, views: &views, as_of };
            captures::rescale(&mut station.library, &correction)?;
        }
        Ok(Rescaling { factor, rescaled: views.len(), applied, classes, warnings })
    }
}

/// The factor, and the views that it is for.
fn measure(
    matcher: &Matcher,
    class_id: i64,
    parts: &[Features],
    groups: &ViewGroups,
    all: bool,
) -> Option<(f32, Vec<i64>)> {
    let snapshot = matcher.snapshot();
    let among = |views: Vec<i64>| {
        let own = snapshot.gallery.subset([class_id], |view| views.contains(&view));
        let factor = matcher.size_ratio(parts, &own)?;
        Some((if are_within(factor, 1.0, UNCHANGED) { 1.0 } else { factor }, views))
    };
    // The first view that was taught at about the new size marks the moment of a change of height.
    let before_shift = |&(first, shift): &(i64, f32)| {
        let older = groups.present.iter().copied().take_while(|&id| id < first).collect();
        among(older).filter(|&(factor, _)| {
            !all && are_within(factor, shift, AGREEING) && groups.is_borne_out(&snapshot.captures, first, factor)
        })
    };
    groups.past.iter().cloned().find_map(among).or_else(|| {
        let (factor, views) = groups.shifted.iter().find_map(before_shift).or_else(|| among(groups.present.clone()))?;
        Some((factor, if factor == 1.0 { Vec::new() } else { views }))
    })
}
