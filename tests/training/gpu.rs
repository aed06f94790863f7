//! From pictures to a station's verdicts on wgpu. `make test-gpu` runs this; software Vulkan will do.

use edge_runtime::simulation::{Design, Family, RandomStation};

use crate::{Scratch, TRAINER, common::Outcome};

/// At 16 pixels, no backend tells the test's two long steel parts apart.
const RECIPE: &str = "
    input = { size = 32, colour = 'rgb', locate = true, rotations = 8 }
    tower = { kind = 'plain', channels = [12, 24, 48], embedding = 32 }
    objective = { kind = 'open-set' }
    augment = { rotation = 20.0 }
    data = { generated_stations = 30 }
    [training]
    batches = 160
    classes_per_batch = 12
    optimizer = 'muon'
    learning_rate = 0.02
    validate_every = 40
    hard_negatives = 0.0
";

#[test]
#[ignore = "needs a Vulkan driver"]
fn wgpu_learns_resumes_and_exports_a_model_that_names_parts() {
    let scratch = Scratch::new();
    scratch.write("recipe.toml", RECIPE);
    let train = || scratch.command(TRAINER, "train --recipe recipe.toml --device gpu --out out");
    scratch.kill_at_checkpoint(train(), "out");
    assert!(Outcome::of(&mut train()).ok().stderr.contains("resuming after batch"));
    let report = scratch.report("out");
    assert!(report["device"].as_str().unwrap().contains("burn-wgpu"));
    let figure = |validation: usize, name: &str| report["history"][validation][name].as_f64().unwrap();
    let ([before, after], [first, last]) =
        ([0, 4].map(|at| figure(at, "accuracy")), [1, 4].map(|at| figure(at, "loss")));
    println!("on {}: accuracy from {before:.1} to {after:.1}, loss from {first:.3} to {last:.3}", report["device"]);
    assert!(after > before + 10.0 && last < 0.9 * first);

    let (station, mut questions) = (RandomStation::new(3), String::new());
    for (class, picture) in (0..4).flat_map(|class| (0..8).map(move |picture| (class, picture))) {
        let path = format!("{}/{class}/{picture}.png", if picture < 3 { "taught" } else { "asked" });
        let design = Design::new(Family::ALL[class as usize], class);
        scratch.save(&path, &station.photograph(&design, 90.0, &[], picture));
        questions.extend((picture >= 3).then(|| format!(" {path}")));
    }
    scratch.runtime("enroll --data data --model out/model.onnx --from taught").ok();
    let named = scratch.runtime(&format!("identify --data data --model out/model.onnx --json{questions}")).ok();
    let right = (0..).zip(named.column("nearest")).filter(|(at, nearest)| *nearest == (at / 5).to_string()).count();
    println!("{right} of 20 parts named rightly");
    assert!(right >= 17);
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn wgpu_refuses_a_tensor_that_no_buffer_holds() {
    let scratch = Scratch::new();
    // 2 TiB of maps, and more once they are laid out for a gradient.
    let recipe = "
        input = { size = 256, colour = 'grey', locate = true, rotations = 1 }
        tower = { kind = 'plain', channels = [1024, 2], embedding = 2 }
        data = { generated_stations = 5 }
        training = { classes_per_batch = 256, pictures_per_class = 32 }";
    scratch.write("recipe.toml", recipe);
    let outcome = scratch.trainer("train --recipe recipe.toml --device gpu --out out");
    print!("{}", outcome.fails_with(&["maps of a batch take 4718592 MiB", "training.classes_per_batch"]).stderr);
}
