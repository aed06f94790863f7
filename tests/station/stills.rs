use edge_runtime::{picture::Picture, simulation::Studio};
use image::{GenericImage, Rgb, imageops};
use serde_json::json;

use crate::{LENGTH, Scratch, design, photograph};

#[test]
fn turned_parts_are_named_a_stranger_is_not_and_a_blank_is_empty() {
    let scratch = Scratch::taught();
    scratch.save("blank.png", &Picture::from_pixel(200, 150, Rgb([180; 3])));
    let outcome = scratch.run("identify --data data --json gear.png bolt.png stranger.png blank.png").ok();
    assert_eq!(outcome.column("source"), ["gear.png", "bolt.png", "stranger.png", "blank.png"]);
    assert_eq!(outcome.column("verdict"), ["known", "known", "unfamiliar", "empty"]);
    assert_eq!(outcome.column("class"), ["gear", "bolt", "null", "null"]);
    let lines = outcome.json();
    assert!(lines[2]["nearest"].is_string() && lines[2]["score"].as_f64() < lines[1]["score"].as_f64());
    assert_eq!((&lines[3]["parts"], &lines[3]["score"]), (&json!([]), &json!(null)));
    assert!(scratch.run("identify --data data bolt.png").ok().stdout.starts_with("bolt.png: known: bolt (score "));
}

#[test]
fn every_part_of_a_scene_is_listed_with_its_box() {
    let scratch = Scratch::taught();
    // Mirrored, so that the two backgrounds meet without a seam.
    let (left, right) = (photograph("gear", 2), imageops::flip_horizontal(&photograph("bolt", 2)));
    let mut scene = Picture::new(2 * left.width(), left.height());
    scene.copy_from(&left, 0, 0).and_then(|()| scene.copy_from(&right, left.width(), 0)).unwrap();
    scratch.save("scene.png", &scene);
    let line = scratch.run("identify --data data --json scene.png").ok().json().remove(0);
    let side = |part: &serde_json::Value| part["box"][0].as_u64().unwrap() / u64::from(left.width());
    let mut parts: Vec<_> =
        line["parts"].as_array().unwrap().iter().map(|part| (side(part), part["class"].clone())).collect();
    parts.sort_by_key(|part| part.0);
    assert_eq!(parts, [(0, json!("gear")), (1, json!("bolt"))]);
    assert_eq!(line["score"], line["parts"][0]["score"]);
}

#[test]
fn a_crumb_below_the_smallest_part_is_ignored_and_a_taught_part_is_not() {
    let (scratch, mut scene) = (Scratch::taught(), photograph("gear", 2));
    imageops::replace(&mut scene, &Picture::from_pixel(14, 14, Rgb([10; 3])), 12, 12);
    scratch.save("scene.png", &scene);
    let answer = || {
        let line = scratch.run("identify --data data --json scene.png").ok().json().remove(0);
        (line["parts"].as_array().unwrap().len(), line["passed"].clone())
    };
    assert_eq!(answer(), (2, json!(false)));
    scratch.run("program set --data data all --smallest-part 500").ok();
    assert_eq!(answer(), (1, json!(true)));
}

#[test]
fn the_same_shape_at_another_size_is_a_stranger_unless_size_is_ignored() {
    let scratch = Scratch::taught();
    scratch.save("large.png", &Studio::tidy().photograph(&design("gear"), 2.0 * LENGTH, 0.0, 3));
    assert_eq!(scratch.run("identify --data data --json large.png").ok().column("verdict"), ["unfamiliar"]);
    assert_eq!(scratch.run("identify --data data --json --ignore-size large.png").ok().column("class"), ["gear"]);
}

#[test]
fn a_look_alike_is_enrolled_with_a_warning_and_then_neither_passes() {
    let scratch = Scratch::taught();
    let enrolled = scratch.run("enroll --data data --name twin taught/bolt/0.png").ok();
    assert!(enrolled.stderr.contains("looks like the class \"bolt\""), "{enrolled:?}");
    let outcome = scratch.run("identify --data data --json bolt.png").ok();
    assert_eq!(
        [outcome.column("verdict"), outcome.column("class"), outcome.column("rival")],
        [["ambiguous"], ["null"], ["twin"]]
    );
}

#[test]
fn small_and_blurred_pictures_are_enrolled_with_a_warning_and_a_good_one_without() {
    let scratch = Scratch::new();
    scratch.save("small.png", &Studio::tidy().photograph(&design("gear"), 22.0, 0.0, 0));
    scratch.save("blurred.png", &imageops::blur(&photograph("gear", 0), 4.0));
    scratch.save("good.png", &photograph("gear", 0));
    let enroll = |name: &str| scratch.run(&format!("enroll --data data --name gear {name}.png")).ok().stderr;
    assert!(enroll("small").contains("the part is small"));
    assert!(enroll("blurred").contains("the picture is blurred"));
    assert_eq!(enroll("good"), "");
    assert_eq!(scratch.run("list --data data --json").column("views"), ["3"]);
}

#[test]
fn compare_is_symmetric_and_tells_same_from_different() {
    let scratch = Scratch::taught();
    let probability =
        |pair: &str| scratch.run(&format!("compare --json {pair}")).ok().json()[0]["probability"].as_f64().unwrap();
    assert!(probability("bolt.png taught/bolt/0.png") > 0.9);
    assert!(probability("bolt.png gear.png") < 0.1);
    assert_eq!(probability("bolt.png gear.png"), probability("gear.png bolt.png"));
    scratch.save("blank.png", &Picture::new(64, 64));
    scratch.run("compare bolt.png blank.png").fails_with(&["blank.png: no part found"]);
    scratch.run("compare a.png b.png").fails_with(&["a.png: no such file", "b.png: no such file"]);
}

#[test]
fn a_damaged_or_foreign_model_is_refused_with_the_reason() {
    let scratch = Scratch::taught();
    let model = include_bytes!("../../models/parts.onnx");
    let mut flipped = model.to_vec();
    flipped[model.len() / 2] ^= 1;
    // An ONNX file with an empty graph, and no more.
    let foreign = [0x08, 0x07, 0x3a, 0x00];
    let cases: [(&[u8], _); 5] = [
        (&flipped, "checksum"),
        (&model[..model.len() / 2], "cut off"),
        (&foreign, "without Twinsight's head"),
        (&scratch.read("bolt.png"), "not an ONNX file"),
        (&[], "empty"),
    ];
    for (bytes, reason) in cases {
        scratch.write("m.onnx", bytes);
        let outcome =
            scratch.run("identify --data data --model m.onnx --json bolt.png").fails_with(&["m.onnx", reason]);
        assert_eq!(outcome.stdout, "");
    }
    scratch.run("identify --data data --model taught bolt.png").fails_with(&["not a regular file"]);
}

#[test]
fn usage_errors_exit_with_2() {
    let scratch = Scratch::new();
    let wrong = [
        "",
        "identify --data d",
        "enroll --data d a.png",
        "enroll --data d --name a",
        "enroll --data d --from f a.png",
    ];
    for words in wrong.into_iter().chain(["run --data d --listen nowhere"]) {
        assert_eq!(scratch.run(words).code, 2, "{words}");
    }
    assert!(scratch.run("--version").ok().stdout.starts_with("edge-runtime 0."));
}
