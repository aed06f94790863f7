//! Going on from the built-in tower.

use edge_runtime::simulation::{Design, Family, RandomStation};

use crate::Scratch;

pub fn plant(classes: u64) -> Scratch {
    let (scratch, station) = (Scratch::new(), RandomStation::new(3));
    for class in 0..classes {
        let design = Design::new(Family::ALL[class as usize], class);
        for picture in 0..4 {
            scratch.save(format!("plant/{class}/{picture}.png"), &station.photograph(&design, 90.0, &[], picture));
        }
    }
    scratch
}

fn recipe(batches: i64, size: i64) -> String {
    let mut recipe: toml::Table = toml::from_str(include_str!("../../models/fine-tune.toml")).unwrap();
    recipe["training"]["batches"] = batches.into();
    recipe["data"]["generated_stations"] = 6.into();
    recipe["input"]["size"] = size.into();
    recipe.to_string()
}

#[test]
fn fine_tuning_starts_from_the_built_in_tower_and_reports_before_and_after() {
    let scratch = plant(7);
    let fine_tune = |batches, out: &str| {
        scratch.write("recipe.toml", recipe(batches, 96));
        scratch.trainer(&format!("fine-tune --data plant --recipe recipe.toml --device cpu --out {out}")).ok().stdout
    };
    let said = fine_tune(0, "unchanged");
    assert!(said.contains("on 3 of your classes") && said.contains("not clearly better"), "{said}");
    let picture = edge_runtime::picture::load(&scratch.path("plant/0/0.png")).unwrap();
    let embed = |model: edge_runtime::model::Model| {
        let input = model.metadata().input;
        model.embed(&input.crop(&picture, &input.parts(&picture)[0])).unwrap()
    };
    let of_run =
        |out: &str| embed(edge_runtime::model::Model::load(&scratch.path(format!("{out}/model.onnx"))).unwrap());
    let built_in = embed(edge_runtime::model::Model::built_in().unwrap());
    let cosine: f32 = of_run("unchanged").iter().zip(&built_in).map(|(a, b)| a * b).sum();
    assert!(cosine > 0.97, "the shipped float weights are not the built-in tower's: {cosine}");

    fine_tune(3, "tuned");
    assert_ne!(of_run("tuned"), of_run("unchanged"));
    let [unchanged, tuned] = ["unchanged", "tuned"].map(|out| {
        serde_json::from_slice::<serde_json::Value>(&scratch.read(&format!("{out}/comparison.json"))).unwrap()
    });
    assert_eq!(unchanged["before"], tuned["before"]);
    assert!(tuned["after"]["accuracy"]["percent"].as_f64().unwrap() > 60.0, "{tuned}");
}

#[test]
fn too_few_classes_or_another_input_are_refused_before_any_training() {
    let scratch = plant(4);
    scratch.trainer("fine-tune --data plant --device cpu --out out").fails_with(&["at least 5 classes", "there are 4"]);
    scratch.write("recipe.toml", recipe(0, 64));
    scratch.trainer("fine-tune --data plant --recipe recipe.toml --out out").fails_with(&["[input] must be"]);
}
