use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::*;
use crate::{
    model::{Limits, Model},
    recognise::Station,
    simulation::{Design, Family, Studio},
    store::library::Library,
};

const DIMENSIONS: usize = 96;

fn head(fields: &str) -> Head {
    serde_json::from_str(&format!(r#"{{{fields}, "bias": 3, "size_weight": 40}}"#)).unwrap()
}

fn rule(head: &Head, size: Size, max_turn: f32) -> Rule<'_> {
    Rule { max_turn, ..Rule::unlimited(head, size, Scale::new(1.0, 0.0, 0.5), Limits::default().reach) }
}

/// As in a real embedding, the later values vary less.
fn features(turns: usize, random: &mut ChaCha8Rng) -> Features {
    let values =
        (0..turns * DIMENSIONS).map(|at| 0.3 + random.random_range(-1.0..1.0) / (1 + at % DIMENSIONS / 4) as f32);
    Features::new(values.collect(), random.random_range(50.0..200.0))
}

#[test]
fn only_the_rotations_within_the_largest_turn_are_matched() {
    let (head, mut gallery) = (head(r#""kind": "weighted-l1", "weights": [1]"#), Gallery::default());
    gallery.add(1, "a", 1, Features::new((0..8).map(|turn| 10.0 * turn as f32).collect(), 1.0));
    let matched = |max_turn| {
        let distance = |turn| {
            gallery.nearest(&[Features::new(vec![10.0 * turn as f32], 1.0)], rule(&head, Size::Compared, max_turn), 1)
                [0]
            .distance
        };
        (0..8).filter(|&turn| distance(turn) == 0.0).collect::<Vec<_>>()
    };
    assert_eq!(
        [matched(0.0), matched(44.0), matched(45.0), matched(100.0)],
        [vec![0], vec![0], vec![0, 1, 7], vec![0, 1, 2, 6, 7]]
    );
    assert_eq!(matched(ANY_TURN).len(), 8);
}

#[test]
fn the_index_finds_what_a_full_scan_finds_for_every_head() {
    let weights = Vec::from_iter((0..DIMENSIONS).map(|at| 0.5 + (at % 3) as f32));
    let hidden = [vec![0.1; 2 * DIMENSIONS + 1]];
    for (fields, has_index) in [
        (format!(r#""kind": "cosine", "dimensions": {DIMENSIONS}, "weight": 30"#), true),
        (format!(r#""kind": "weighted-l1", "weights": {weights:?}"#), true),
        (format!(r#""kind": "euclidean", "dimensions": {DIMENSIONS}, "squared": false, "weight": 5"#), true),
        (format!(r#""kind": "euclidean", "dimensions": {DIMENSIONS}, "squared": true, "weight": 5"#), true),
        (format!(r#""kind": "relation", "hidden": {hidden:?}, "weights": [1]"#), false),
    ] {
        let (head, mut gallery, random) = (head(&fields), Gallery::default(), &mut ChaCha8Rng::seed_from_u64(1));
        for view in 0..1500 {
            // One class has more views than a shortlist holds, and most views come after the axes are fitted.
            gallery.add(if view % 7 == 0 { 0 } else { view }, "", view, features(4, random));
            if let Some(index) = gallery.better_index(&head) {
                gallery.adopt(index);
            }
        }
        assert_eq!((gallery.index.is_some(), gallery.class_count(), gallery.view_count()), (has_index, 1286, 1500));
        for (size, max_turn, frames) in
            [(Size::Compared, ANY_TURN, 1), (Size::Ignored, 0.0, 1), (Size::Compared, 90.0, 3)]
        {
            for _ in 0..10 {
                let (part, rule) = (features(1, random), rule(&head, size, max_turn));
                let mut frame = || {
                    let values = part.embeddings.iter().map(|value| value + random.random_range(-0.02..0.02));
                    Features::new(values.collect(), part.size)
                };
                let frames: Vec<_> = (0..frames).map(|_| frame()).collect();
                assert_eq!(gallery.nearest(&frames, rule, 3), gallery.nearest_of_all(&frames, rule, 3), "{fields:.30}");
            }
        }
    }
}

#[test]
fn a_gallery_of_identical_views_is_still_searched() {
    let (head, mut gallery) = (head(r#""kind": "cosine", "dimensions": 2, "weight": 1"#), Gallery::default());
    let view = Features::new(vec![0.0, 1.0], 1.0);
    (0..300).rev().for_each(|id| gallery.add(id, "", id, view.clone()));
    assert!(gallery.better_index(&head).is_none());
    assert_eq!(gallery.nearest(&[view], rule(&head, Size::Compared, ANY_TURN), 1)[0].class_id, 0);
}

#[test]
fn an_edit_keeps_the_embeddings_that_are_in_memory() {
    let folder = tempfile::tempdir().unwrap();
    let model = Model::from_bytes(include_bytes!("../../../../tests/formats/1/model.onnx"), "tiny").unwrap();
    let mut station = Station::new(Library::open(folder.path()).unwrap(), model).unwrap();
    let [gone, kept] = [1, 2].map(|seed| {
        let picture = Studio::tidy().photograph(&Design::new(Family::ALL[0], seed), 80.0, 0.0, seed);
        station.enroll(&seed.to_string(), &picture).unwrap().class
    });
    let before = station.matcher.snapshot().gallery.views[1].features.clone();
    station.library.remove(&gone.name).unwrap();
    assert!(station.follow_library().unwrap());
    let gallery = &station.matcher.snapshot().gallery;
    assert_eq!((gallery.view_count(), gallery.classes[0].id), (1, kept.id));
    assert!(Arc::ptr_eq(&before, &gallery.views[0].features));
}

#[test]
fn the_warning_of_an_unclear_view_says_which_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let station = Station::new(Library::open(folder.path()).unwrap(), Model::built_in().unwrap()).unwrap();
    for (id, outline) in [(4, Some([0.0; 4])), (7, None), (9, Some([0.0; 4]))] {
        let view = Features { outline, ..Features::new(vec![0.0], 1.0) };
        station.matcher.snapshot_mut().gallery.add(1, "bolt", id, view);
    }
    let warnings = Vec::from_iter(station.warnings().into_iter().map(|each| (each.fault.name(), each.detail)));
    let detail = "the class is \"bolt\", and it is view 2 of 3, oldest first, with the id 7";
    assert_eq!(warnings, [("view-unclear", detail.to_owned())]);
}
