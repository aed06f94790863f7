//! How a run goes: repeated, interrupted, stopped, failed and reported.

use std::fs;

use crate::{Scratch, TINY, TRAINER, common::Outcome, glyphs};

#[test]
fn a_seed_repeats_a_run_and_saved_weights_give_the_same_tower() {
    let scratch = Scratch::with_glyphs(12);
    scratch.train(&format!("{TINY}batches = 5"), "first").ok();
    scratch.trainer("train --recipe first/recipe.used.toml --device cpu --out second").ok();
    assert!(scratch.read("first/model.onnx") == scratch.read("second/model.onnx"));
    scratch.train(&format!("seed = 2{TINY}batches = 5"), "third").ok();
    assert!(scratch.read("first/model.onnx") != scratch.read("third/model.onnx"));

    let from_first = "train --recipe recipe.toml --data seen --start-from first/weights.safetensors --out again";
    scratch.write("recipe.toml", format!("{TINY}batches = 0"));
    scratch.trainer(from_first).ok();
    let tensors = |run: &str| scratch.read(&format!("{run}/weights.safetensors"));
    assert!(tensors("first") == tensors("again"));
    scratch.write("recipe.toml", TINY.replace("24, 32]", "24, 48]"));
    scratch.trainer(from_first).fails_with(&["first/weights.safetensors", "shape"]);
}

#[test]
fn a_killed_run_resumes_to_the_very_model_of_an_unbroken_one() {
    let scratch = Scratch::with_glyphs(12);
    let recipe =
        format!("objective = {{ kind = 'cosface' }}{TINY}batches = 40\nvalidate_every = 8\noptimizer = 'muon'");
    scratch.write("recipe.toml", &recipe);
    let command = |out: &str| {
        scratch.command(TRAINER, &format!("train --recipe recipe.toml --data seen --device cpu --out {out}"))
    };
    // The number of cores must not matter either.
    Outcome::of(command("unbroken").env("RAYON_NUM_THREADS", "3")).ok();

    scratch.kill_at_checkpoint(command("broken"), "broken");

    let checkpoint = scratch.path("broken/checkpoint.safetensors");
    let saved = fs::read(&checkpoint).unwrap();
    scratch.train(&recipe.replace("0.005", "0.004"), "broken").fails_with(&["cannot resume", "another recipe"]);
    assert!(fs::read(&checkpoint).unwrap() == saved);
    scratch.write("cut/checkpoint.safetensors", &saved[..saved.len() / 2]);
    scratch.train(&recipe, "cut").fails_with(&["cannot resume", "delete it"]);

    assert!(Outcome::of(command("broken").env("RAYON_NUM_THREADS", "1")).ok().stderr.contains("resuming after batch"));
    assert!(scratch.read("broken/model.onnx") == scratch.read("unbroken/model.onnx"));
    assert_eq!(scratch.report("broken")["history"], scratch.report("unbroken")["history"]);
    assert!(!checkpoint.exists());
}

#[test]
fn a_run_stops_when_validation_no_longer_improves() {
    let scratch = Scratch::with_glyphs(20);
    let outcome = scratch.train(&format!("{TINY}batches = 2000\nvalidate_every = 3\npatience = 2"), "out").ok();
    assert!(outcome.stderr.contains("stopping early"));
    let report = scratch.report("out");
    let history = report["history"].as_array().unwrap();
    let [best, others @ ..] = &history[history.len() - 3..] else { unreachable!() };
    let merit = |at: &serde_json::Value| at["accuracy"].as_f64().unwrap() + at["auroc"].as_f64().unwrap();
    assert!(others.iter().all(|later| merit(later) < merit(best)));
    assert_eq!(report["float_accuracy"]["percent"], best["accuracy"]);
}

#[test]
fn data_that_can_teach_nothing_is_diagnosed_and_makes_no_model() {
    let scratch = Scratch::with_glyphs(4);
    scratch.train(TINY, "out").fails_with(&["at least 5 classes"]);

    let blank = Scratch::new();
    (0..12).for_each(|n| blank.save(format!("seen/{}/{n}.png", n / 2), &image::RgbImage::new(30 + n, 30)));
    blank.train(&format!("{TINY}batches = 2"), "out").fails_with(&["collapsed", "the same embedding"]);

    // Every picture is of another character, whatever its folder says.
    let jumbled = Scratch::new();
    (0..1600).for_each(|n| jumbled.save(format!("seen/{}/{n}.png", n % 40), &glyphs::draw(n, 0)));
    let recipe = format!("{TINY}batches = 80\nvalidate_every = 20\nhead_learning_rate = 0.1");
    jumbled.train(&recipe, "out").fails_with(&["the loss is stuck at 0.", "one kind of thing"]);
    for scratch in [blank, jumbled] {
        assert!(!scratch.path("out/model.onnx").exists() && !scratch.path("out/checkpoint.safetensors").exists());
    }
}

#[test]
fn the_report_is_one_page_with_its_charts_and_pictures() {
    let scratch = Scratch::new();
    glyphs::write(&scratch, "seen/R&D's", 0..30, 6);
    scratch.train(&format!("{TINY}batches = 2"), "out").ok();
    let page = String::from_utf8(scratch.read("out/report.html")).unwrap();
    assert_eq!(page.matches("<svg").count(), 4);
    let pictures = page.matches("src=\"data:image/png;base64,iVBOR").count();
    assert!(pictures >= 3 && pictures == page.matches("src=").count());
    let accuracy = scratch.report("out")["validation"]["accuracy"]["percent"].as_f64().unwrap();
    assert!(page.contains(&format!("<td>{accuracy:.1}% ±")) && page.contains("R&amp;D's/"));
    assert!(["href", "<script", "NaN", "R&D"].iter().all(|text| !page.contains(text)));
}
