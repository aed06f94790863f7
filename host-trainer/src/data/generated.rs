//! Generated parts, photographed at simulated stations.

use edge_runtime::{
    model::Input,
    simulation::{Design, Family, RandomStation},
};
use indicatif::ProgressBar;
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rayon::prelude::*;

use super::{Group, MIN_GROUP, Sample};
use crate::Random;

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

pub(crate) fn generate_stations(count: usize, input: &Input, seed: u64) -> Vec<Group> {
    let progress = ProgressBar::new(count as u64);
    let station = |index: usize| {
        let mut random = Random::seed_from_u64(seed);
        random.set_stream(index as u64 + 1);
        let classes = generate_station(input, &mut random);
        progress.inc(1);
        Group { name: format!("generated station {index}"), is_generated: true, classes }
    };
    let stations = (0..count).into_par_iter().map(station).collect();
    progress.finish_and_clear();
    stations
}

fn generate_station(input: &Input, random: &mut Random) -> Vec<Vec<Sample>> {
    let (station, parts) = (RandomStation::new(random.random()), choose_parts(random));
    // The place on the belt changes a part's size in pixels.
    let size_jitter = random.random_range(0.02..0.25);
    let neighbour_chance = if random.random_bool(CROWDED.0) { CROWDED.1 } else { 0.0 };
    let mut photograph = |class: usize| {
        let (design, diameter) = &parts[class];
        let diameter = diameter * (size_jitter * random.random_range(-1.0_f32..1.0)).exp();
        let neighbour = |_| parts.choose(random).filter(|_| random.random_bool(neighbour_chance));
        let neighbours: Vec<&Design> = (0..2).filter_map(neighbour).map(|part| &part.0).collect();
        let picture = station.photograph(design, diameter, &neighbours, random.random());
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

/// Each class's design and diameter. A line runs a few kinds of part, which is what makes them hard to tell apart.
fn choose_parts(random: &mut Random) -> Vec<(Design, f32)> {
    let kinds = random.random_range(1..=6);
    let families: Vec<Family> = [Family::ALL, COMMON_FAMILIES].concat().sample(random, kinds).copied().collect();
    let (usual, spread) = (random.random_range(60.0_f32..110.0), random.random_range(0.2..0.8));
    let mut parts = Vec::new();
    for class in 0..CLASSES_PER_STATION - TWINS_PER_STATION {
        let diameter = usual * (spread * random.random_range(-1.0_f32..1.0)).exp();
        parts.push((Design::new(families[class % kinds], random.random()), diameter.min(MAX_DIAMETER)));
    }
    for original in 0..TWINS_PER_STATION {
        parts.push((parts[original].0.twin(random.random()), parts[original].1));
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recipe::tests::recipe;

    #[test]
    fn only_generated_stations_lose_their_twins() {
        let mut groups = generate_stations(2, &recipe("").input, 0);
        groups[1].is_generated = false;
        let kept = without_twins(&groups, &groups);
        assert_eq!([kept[0].classes.len(), kept[1].classes.len()], [10, 12]);
        assert!(kept[0].items().all(|sample| sample.class != TWIN_CLASS));
    }
}
