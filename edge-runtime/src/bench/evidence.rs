//! All the numbers that a station's verdicts rest on, for `tests/benchmarks/fit_limits.py`.

use serde_json::{Value, json};

use crate::{
    base::Result,
    recognise::{Station, checks::CHECKS, pattern::Source, shot::Shot},
    vision::picture::Picture,
};

/// The checks' names, and by class the numbers of each pose's samples.
pub fn samples(station: &Station) -> Result<Value> {
    let (matcher, mut classes) = (&station.matcher, serde_json::Map::new());
    for class in station.library.classes()? {
        let close_look = matcher.close_look_of(&matcher.snapshot(), class.id);
        if let Some((recipe, _)) = close_look {
            classes.insert(class.name, json!(matcher.patterns.get(&recipe, &matcher.model)?.samples()));
        }
    }
    Ok(json!({ "checks": Vec::from_iter(CHECKS.iter().map(|check| check.name)), "classes": classes }))
}

/// The three classes that are nearest to a picture's main part. Each has its distance, and the part's numbers on each
/// pose that it would be tried on.
pub fn evidence(station: &Station, picture: &Picture) -> Result<Value> {
    let (matcher, snapshot, mut classes) = (&station.matcher, station.matcher.snapshot(), Vec::new());
    let Some(&part) = station.parts(picture).first() else { return Ok(json!([])) };
    let (shot, metadata) = (Shot::new(&matcher.model, picture, &part)?, matcher.model.metadata());
    let (frames, part) = ([shot.features.clone()], shot.part(Source::Camera(picture, part, part.centre.into())));
    for class in snapshot.gallery.nearest(&frames, matcher.rule(&snapshot), 3) {
        let distance = class.distance / metadata.unit_distance();
        // No reach that is worth trying is as wide as this.
        let poses = match matcher.close_look_of(&snapshot, class.class_id).filter(|_| distance < 1.8) {
            Some((recipe, _)) => matcher.patterns.get(&recipe, &matcher.model)?.numbers(&matcher.model, &part)?,
            None => Vec::new(),
        };
        classes.push(json!({ "class": class.class, "distance": distance, "poses": poses }));
    }
    Ok(classes.into())
}
