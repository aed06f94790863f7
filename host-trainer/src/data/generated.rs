//! Generated parts, photographed at simulated stations.

use edge_runtime::{
    model::Input,
    simulation::{Design, Family, RandomStation},
};
use image::imageops::flip_vertical_in_place;
use indicatif::ProgressBar;
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rayon::prelude::*;

use super::{Group, MIN_GROUP, Sample};
use crate::{Random, recipe::Recipe};

const CLASSES_PER_STATION: usize = 12;
const PICTURES_PER_CLASS: usize = 4;
/// The last classes of a station are near twins of its first.
const TWINS_PER_STATION: usize = 2;
const TWIN_CLASS: &str = "a generated near twin";
/// The share of stations whose parts lie close together, and there the chance of each of two neighbours.
const CROWDED: (f64, f64) = (0.35, 0.22);
/// These are drawn more often than the other families, as lines run more of them.
const COMMON_FAMILIES: &[Family] = &[Family::Screw, Family::Screw, Family::Ring, Family::Sheet];
/// In pixels. A larger part would take longer to draw, and show the tower no more.
const MAX_DIAMETER: f32 = 170.0;

/// Of the stations of one material, this share has flat-lying parts of about one span.
const FLAT_SHARE: f64 = 0.6;

/// What a station's parts have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Likeness {
    Nothing,
    Material,
    /// Their material, their family and about their span. They lie flat, so a mirror image is another part.
    Flat,
}

struct Part {
    design: Design,
    diameter: f32,
    is_mirrored: bool,
}

pub(crate) fn generate_stations(Recipe { data, input, seed, .. }: &Recipe) -> Vec<Group> {
    let progress = ProgressBar::new(data.generated_stations as u64);
    let station = |index: usize| {
        let mut random = Random::seed_from_u64(*seed);
        random.set_stream(index as u64 + 1);
        // Multiples of the golden ratio spread the kinds evenly, and leave the other stations' draws as they are.
        let likeness = match (index as f64 * 0.618_034).fract() {
            place if place < FLAT_SHARE * data.alike_share => Likeness::Flat,
            place if place < data.alike_share => Likeness::Material,
            _ => Likeness::Nothing,
        };
        let classes = generate_station(input, likeness, &mut random);
        progress.inc(1);
        Group { name: format!("generated station {index}"), is_generated: true, classes }
    };
    let stations = (0..data.generated_stations).into_par_iter().map(station).collect();
    progress.finish_and_clear();
    stations
}

fn generate_station(input: &Input, likeness: Likeness, random: &mut Random) -> Vec<Vec<Sample>> {
    let (station, parts) = (RandomStation::new(random.random()), choose_parts(likeness, random));
    // The place on the belt changes a part's size in pixels.
    let size_jitter = random.random_range(0.02..0.25);
    let (station, size_jitter) =
        if likeness == Likeness::Flat { (station.flattened(), size_jitter / 4.0) } else { (station, size_jitter) };
    let neighbour_chance = if random.random_bool(CROWDED.0) { CROWDED.1 } else { 0.0 };
    let mut photograph = |class: usize| {
        let Part { design, diameter, is_mirrored } = &parts[class];
        let diameter = diameter * (size_jitter * random.random_range(-1.0_f32..1.0)).exp();
        let neighbour = |_| parts.choose(random).filter(|_| random.random_bool(neighbour_chance));
        let neighbours: Vec<&Design> = (0..2).filter_map(neighbour).map(|part| &part.design).collect();
        let mut picture = station.photograph(design, diameter, &neighbours, random.random());
        if *is_mirrored {
            flip_vertical_in_place(&mut picture);
        }
        let name = if class < CLASSES_PER_STATION - TWINS_PER_STATION { "a generated part" } else { TWIN_CLASS };
        Sample::cut(&picture, input, name, "a simulated station".to_owned())
    };
    let class = |class| (0..PICTURES_PER_CLASS).filter_map(|_| photograph(class)).collect::<Vec<_>>();
    (0..parts.len()).map(class).filter(|samples| samples.len() >= 2).collect()
}

/// `groups` without the near twins, given the `samples` that they were made of. Other classes keep their places.
pub(crate) fn without_twins<T: Clone>(groups: &[Group<T>], samples: &[Group]) -> Vec<Group<T>> {
    let of_group = |(group, samples): (&Group<T>, &Group)| {
        let is_twin = |class: &&Vec<Sample>| samples.is_generated && class[0].class == TWIN_CLASS;
        let (mut group, twins) = (group.clone(), samples.classes.iter().filter(is_twin).count());
        group.classes.truncate((group.classes.len() - twins).max(MIN_GROUP));
        group
    };
    groups.iter().zip(samples).map(of_group).collect()
}

/// A line runs a few kinds of part, which is what makes them hard to tell apart.
fn choose_parts(likeness: Likeness, random: &mut Random) -> Vec<Part> {
    let is_flat = likeness == Likeness::Flat;
    let kinds = random.random_range(1..=if is_flat { 2 } else { 6 });
    let families: Vec<Family> = [Family::ALL, COMMON_FAMILIES].concat().sample(random, kinds).copied().collect();
    let (usual, spread) = (random.random_range(60.0_f32..110.0), random.random_range(0.2..0.8));
    let spread = if is_flat { spread / 4.0 } else { spread };
    let mut parts = Vec::<Part>::new();
    for class in 0..CLASSES_PER_STATION - TWINS_PER_STATION {
        let diameter = usual * (spread * random.random_range(-1.0_f32..1.0)).exp();
        let design = Design::new(families[class % kinds], random.random());
        let design = match parts.first() {
            Some(first) if likeness != Likeness::Nothing => design.made_like(&first.design),
            _ => design,
        };
        parts.push(Part { design, diameter: diameter.min(MAX_DIAMETER), is_mirrored: false });
    }
    for original in 0..TWINS_PER_STATION {
        let Part { design, diameter, .. } = &parts[original];
        let is_mirrored = is_flat && design.is_handed();
        let design = match (is_mirrored, is_flat) {
            (true, _) => design.clone(),
            (_, true) => design.twin_from_above(random.random()),
            _ => design.twin(random.random()),
        };
        parts.push(Part { design, diameter: *diameter, is_mirrored });
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recipe::tests::recipe;

    #[test]
    fn flat_stations_have_one_span_and_mirror_images_as_twins() {
        let mut mirrored = [0; 2];
        for (seed, likeness) in (0..40).zip([Likeness::Nothing, Likeness::Flat].into_iter().cycle()) {
            let (parts, is_flat) =
                (choose_parts(likeness, &mut Random::seed_from_u64(seed)), likeness == Likeness::Flat);
            assert!(!is_flat || parts.iter().all(|part| part.diameter < 1.5 * parts[0].diameter));
            assert!(parts.iter().all(|part| !part.is_mirrored || part.design.is_handed()));
            mirrored[usize::from(is_flat)] += parts.iter().filter(|part| part.is_mirrored).count();
        }
        assert!(mirrored[0] == 0 && mirrored[1] > 0, "{mirrored:?}");
    }

    #[test]
    fn only_generated_stations_lose_their_twins() {
        let mut groups = generate_stations(&recipe("data = { generated_stations = 2 }"));
        groups[1].is_generated = false;
        let kept = without_twins(&groups, &groups);
        assert_eq!([kept[0].classes.len(), kept[1].classes.len()], [10, 12]);
        assert!(kept[0].items().all(|sample| sample.class != TWIN_CLASS));
    }
}
