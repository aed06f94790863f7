//! What the outliner sees in a still where edges mislead.

use glam::Vec2;

use super::{Region, region_of, survey::Survey};
use crate::vision::outline::{Canvas, Circle, Outline, Search};

/// What the border cuts off may be the belt itself, between its walls, if it spans this share of the picture.
const BELT: f32 = 0.6;
/// Among more places than this, a wide window would join neighbours.
const FEW: usize = 2;

pub(super) fn amended(survey: &Survey, places: Vec<Region>) -> Vec<Region> {
    let (picture, size) = (survey.picture, survey.picture.size());
    let may_be_belt = |place: &Region| place.cut_off && place.diameter > BELT * size.max_element();
    let on_belt = places.first().filter(|main| may_be_belt(main)).map(|main| on_belt(survey, main.circle()));
    if let Some(parts) = on_belt.filter(|parts| !parts.is_empty()) {
        let is_other = |place: &Region| !place.cut_off && !parts.iter().any(|part| part.meets(place.circle()));
        return parts.iter().map(|part| part.region(size)).chain(places.iter().copied().filter(is_other)).collect();
    }
    let (mut parts, mut longer) = (Vec::new(), Vec::<Outline>::new());
    for place in &places {
        if longer.iter().any(|part| part.covers(place.centre.into())) {
            continue;
        }
        let is_apart =
            |other: &Region| other == place || 2.0 * other.distance_to(place.centre) > other.diameter + place.diameter;
        let is_alone = places.len() <= FEW && places.iter().all(is_apart);
        let mut search = Search::rough(picture);
        if !place.cut_off {
            (if is_alone { Search::explore_around } else { Search::explore })(&mut search, place.circle(), &|part| {
                part.meets(place.circle())
            });
        }
        let found = search.amendment(place.circle(), is_alone);
        parts.extend(found.iter().map(|part| part.region(size)).chain(found.is_empty().then_some(*place)));
        longer.extend(Some(found).filter(|found| found.len() == 1).into_iter().flatten());
    }
    parts
}

/// The parts on a place, if it is the belt. That runs out of the picture broadly, and a part in a crop only by its tips.
fn on_belt(survey: &Survey, place: Circle) -> Vec<Outline> {
    let picture = survey.picture;
    let (size, mut wide, mut search) = (picture.size(), Search::rough(picture), Search::rough(picture));
    wide.explore(place, &|part| 2.0 * part.circle.diameter > place.diameter);
    let is_a_part = |whole: &Outline| 3.0 * whole.length_on_border(picture) < whole.circle.diameter;
    if !wide.found.iter().any(is_a_part) {
        let is_on = |part: &Outline| {
            3.0 * part.circle.diameter < place.diameter && place.holds(part.circle.centre) && !part.region(size).cut_off
        };
        // A window that takes in the walls shows a dark part as a hole, so each closed shape gets a close one.
        for blob in survey.blobs(&survey.strength).iter().filter(|blob| !blob.is_speck() && !blob.is_open()) {
            let shape = region_of(&blob.outline, survey.size(), picture.dimensions()).circle();
            if 3.0 * shape.diameter < place.diameter && place.holds(shape.centre) {
                search.explore(shape, &is_on);
            }
        }
        for way in [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] {
            search.explore(
                Circle { centre: place.centre + way * place.diameter / 5.0, diameter: place.diameter / 3.0 },
                &is_on,
            );
        }
    }
    search.found
}
