//! Each objective, tower and optimiser, from the recipe to the board.

use std::path::Path;

use edge_runtime::model::Model;
use serde_json::Value;

use crate::{Scratch, TINY, glyphs};

impl Scratch {
    /// Trains, checks that the tower gained `points` of accuracy and that the board runs it, and returns its head.
    fn learns(&self, recipe: &str, points: f64) -> Value {
        self.train(recipe, "out").ok();
        let report = self.report("out");
        let [before, after] = [&report["history"][0]["accuracy"], &report["validation"]["accuracy"]["percent"]]
            .map(|accuracy| accuracy.as_f64().unwrap());
        assert!(after > before + points, "from {before} to {after} with {recipe}");
        let named = self.runtime("enroll --data data --model out/model.onnx --name one seen/1/0.png").ok();
        assert!(named.stdout.contains("one"));
        let answer =
            self.runtime("identify --data data --model out/model.onnx --json seen/1/0.png seen/2/0.png").ok().json();
        assert!(answer[0]["score"].as_f64().unwrap() > answer[1]["score"].as_f64().unwrap(), "{answer:?}");
        serde_json::to_value(&Model::load(&self.path("out/model.onnx")).unwrap().metadata().head).unwrap()
    }
}

#[test]
fn each_objective_learns_and_the_board_compares_by_its_measure() {
    let scratch = Scratch::new();
    glyphs::write_shaded(&scratch, "seen", 0..60, 8);
    for (objective, kind, squared) in [
        ("'weighted-l1', ranking = 1, cosface = 0.2", "weighted-l1", None),
        ("'contrastive'", "euclidean", Some(false)),
        ("'prototypical'", "euclidean", Some(true)),
        ("'arcface'", "cosine", None),
        ("'cosface'", "cosine", None),
        ("'relation', hidden = 16", "relation", None),
    ] {
        let head = scratch.learns(&format!("objective = {{ kind = {objective} }}{TINY}batches = 60"), 10.0);
        assert_eq!((head["kind"].as_str(), head["squared"].as_bool()), (Some(kind), squared));
    }
}

#[test]
fn the_compact_tower_learns_with_muon_and_with_sgd() {
    let scratch = Scratch::new();
    glyphs::write_shaded(&scratch, "seen", 0..60, 8);
    let compact = TINY.replace("'plain'", "'compact', blocks = [0, 0, 1]");
    scratch.learns(&format!("{compact}batches = 40\noptimizer = 'muon'\nhard_positives = 0.3"), 10.0);
    scratch.learns(&format!("{}batches = 60\noptimizer = 'sgd'", compact.replace("0.005", "0.05")), 10.0);
}

#[test]
fn a_narrow_koch_tower_and_its_variant_are_exported() {
    let scratch = Scratch::with_glyphs(6);
    for (size, options) in [(65, ""), (73, ", normalised = true, fourth_pooling = true, hidden = 48")] {
        let recipe = format!(
            "input = {{ size = {size}, colour = 'grey', locate = false, rotations = 1 }}
             tower = {{ kind = 'koch', width = 0.125, embedding = 40{options} }}
             training = {{ batches = 3, optimizer = 'sgd', learning_rate = 0.0001 }}"
        );
        scratch.train(&recipe, "out").ok();
        let model = Model::load(&scratch.path("out/model.onnx")).unwrap();
        let embedding = model.embed(&image::RgbImage::new(size, size)).unwrap();
        // Sigmoids, and not a vector of unit length.
        assert!(embedding.len() == 40 && embedding.iter().all(|value| (0.0..=1.0).contains(value)), "{embedding:?}");
        assert!(embedding.iter().sum::<f32>() > 0.3 * 40.0, "{embedding:?}");
    }
}

#[test]
fn the_shipped_character_tower_names_characters_that_it_never_saw() {
    let scratch = Scratch::new();
    glyphs::write(&scratch, "unseen", 0..30, 4);
    let models = Path::new(env!("CARGO_MANIFEST_DIR")).join("../models");
    scratch.write("omniglot.onnx", std::fs::read(models.join("omniglot.onnx")).unwrap());
    let figures = &scratch.trainer("eval --model omniglot.onnx --data unseen --json").ok().json()[0];
    assert!(figures["ways"] == 20.0 && figures["accuracy"]["percent"].as_f64().unwrap() > 85.0, "{figures}");

    let recipe: toml::Table = toml::from_str(&std::fs::read_to_string(models.join("omniglot.toml")).unwrap()).unwrap();
    let model = Model::load(&scratch.path("omniglot.onnx")).unwrap();
    assert_eq!(model.metadata().input, recipe["input"].clone().try_into().unwrap());
}
