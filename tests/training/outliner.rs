//! The outliner's training.

use crate::{Scratch, TRAINER};

const SMALL: &str = "
    seed = 1
    channels = [8, 8, 12, 12]
    parts = 48
    windows_per_batch = 4
    learning_rate = 0.01
    weight_decay = 0.03
    decay_share = 0.4
    validate_every = 20
";

fn overlap(report: &str) -> f32 {
    report.split_once("in f32, [").unwrap().1.split_once(',').unwrap().0.parse().unwrap()
}

#[test]
fn a_small_outliner_learns_and_a_killed_run_ends_as_an_unbroken_one() {
    let scratch = Scratch::new();
    let words = |out: &str| format!("outliner --recipe recipe.toml --device cpu --out {out}");
    scratch.write("recipe.toml", format!("{SMALL}batches = 0"));
    let before = overlap(&scratch.trainer(&words("untrained")).ok().stdout);
    scratch.write("recipe.toml", format!("{SMALL}batches = 300"));
    let after = overlap(&scratch.trainer(&words("whole")).ok().stdout);
    assert!(after > before + 0.2, "from {before} to {after}");

    scratch.kill_at_checkpoint(scratch.command(TRAINER, &words("killed")), "killed");
    scratch.write("recipe.toml", format!("{}batches = 300", SMALL.replace("seed = 1", "seed = 2")));
    scratch.trainer(&words("killed")).fails_with(&["another recipe"]);
    scratch.write("recipe.toml", format!("{SMALL}batches = 300"));
    assert!(scratch.trainer(&words("killed")).ok().stderr.contains("resuming after batch"));
    assert_eq!(scratch.read("killed/model.onnx"), scratch.read("whole/model.onnx"));
}

#[test]
fn a_wrong_recipe_or_weights_of_another_network_are_named() {
    let scratch = Scratch::new();
    for (recipe, reason) in [
        (SMALL.to_owned(), "batches"),
        (format!("{SMALL}batches = 1\nside = 64"), "side"),
        (format!("{}batches = 1", SMALL.replace("8, 8,", "8, 0,")), "channels is 0"),
        (format!("{}batches = 1", SMALL.replace("0.01", "nan")), "learning_rate is NaN"),
    ] {
        scratch.write("recipe.toml", recipe);
        scratch.trainer("outliner --recipe recipe.toml --device cpu --out out").fails_with(&[reason]);
    }
    scratch.write("recipe.toml", format!("{SMALL}batches = 1"));
    scratch.write("other.safetensors", include_bytes!("../../models/outliner.safetensors"));
    let words = "outliner --recipe recipe.toml --device cpu --out out --start-from other.safetensors";
    scratch.trainer(words).fails_with(&["other.safetensors"]);
}
