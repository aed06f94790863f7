use edge_runtime::{Library, RescaleOptions, Station, model::Model, picture::Picture, simulation::Studio};
use image::{imageops, imageops::FilterType};
use serde_json::Value;

use super::{nearer, number};
use crate::{Scratch, belt::frames, design};

const PARTS: [&str; 3] = ["bolt", "gear", "stranger"];

/// A library of a bolt and a gear from whole frames, and each part as `new-NAME.png` after a change.
fn changed(change: impl Fn(&Picture) -> Picture) -> Scratch {
    let scratch = Scratch::new();
    for name in PARTS {
        let frames = frames(&[name]);
        scratch.save(format!("old-{name}.png"), &frames[15]);
        scratch.save(format!("new-{name}.png"), &change(&frames[16]));
    }
    PARTS[..2].iter().for_each(|name| assert_eq!(enroll(&scratch, name, "old"), ""));
    scratch
}

fn enroll(scratch: &Scratch, name: &str, age: &str) -> String {
    scratch.run(&format!("enroll --data data --name {name} {age}-{name}.png")).ok().stderr
}

fn rescaled(report: &Value) -> Vec<u64> {
    report["classes"].as_array().unwrap().iter().map(|class| class["rescaled"].as_u64().unwrap()).collect()
}

#[track_caller]
fn assert_all_fit(scratch: &Scratch) {
    for name in PARTS {
        let again = scratch.report(&format!("rescale --name {name} new-{name}.png"));
        assert!(again["factor"] == 1.0 && again["applied"] == false, "{again}");
    }
    let outcome = scratch.run("identify --data data --json new-bolt.png new-gear.png new-stranger.png").ok();
    assert_eq!((outcome.column("class"), outcome.stderr.as_str()), (PARTS.map(String::from).to_vec(), ""));
}

#[test]
fn another_resolution_warns_once_and_only_the_older_views_are_rescaled() {
    let scratch = changed(|frame| imageops::resize(frame, 960, 540, FilterType::Triangle));
    let identify = || scratch.run("identify --data data --json new-bolt.png new-gear.png").ok();
    let before = identify();
    assert_eq!(before.column("verdict"), ["unfamiliar"; 2]);
    assert_eq!(before.stderr.matches("the picture is 960×540, and the library has 480×270 (views: 2)").count(), 1);
    assert!(enroll(&scratch, "stranger", "new").contains("camera-changed"));

    let from_a_newer_class = scratch.run("rescale --data data --name stranger new-stranger.png").ok();
    assert!(
        from_a_newer_class.stdout.contains("Nothing was changed")
            && from_a_newer_class.stderr.contains("from \"bolt\"")
    );
    scratch.run("rescale --data data --name bolt new-gear.png").fails_with(&["looks like no view of \"bolt\""]);
    scratch.run("lock --data data").ok();
    scratch.run("rescale --data data --name bolt new-bolt.png").fails_with(&["locked"]);
    assert_eq!(scratch.report("rescale --dry-run --name bolt new-bolt.png")["applied"], false);
    scratch.run("unlock --data data").ok();
    assert_eq!(identify().column("verdict"), ["unfamiliar"; 2]);

    let report = scratch.report("rescale --name bolt new-bolt.png");
    assert!(report["factor"] == 2.0 && rescaled(&report) == [1, 1, 0], "{report}");
    assert_all_fit(&scratch);
    scratch.run("backup --data data saved").ok();
    scratch.report("rescale --undo");
    assert_eq!(identify().column("verdict"), ["unfamiliar"; 2]);
    scratch.run("rescale --data data --undo").fails_with(&["no rescale to undo"]);
    assert_eq!(scratch.run("changes --data data --json --limit 2").column("action"), ["undo-rescale", "rescale"]);

    scratch.run("restore --data data saved").ok();
    // Views that are embedded again keep their corrected sizes.
    rusqlite::Connection::open(scratch.path("data/library.sqlite3"))
        .unwrap()
        .execute("DELETE FROM embeddings", [])
        .unwrap();
    assert_eq!(identify().column("class"), PARTS[..2]);
    assert_all_fit(&scratch);
}

#[test]
fn another_height_shows_in_the_parts_and_views_that_were_taught_since_stay() {
    let scratch = changed(|frame| nearer(frame, 1.3));
    let warnings = |flags: &str, age: &str| {
        let pictures = format!(" {age}-bolt.png {age}-gear.png").repeat(3);
        scratch.run(&format!("identify --data data {flags}{pictures}")).ok().stderr
    };
    assert_eq!(warnings("", "new").matches("sizes-changed").count(), 1);
    assert_eq!([warnings("", "old"), warnings("--ignore-size", "new")], ["", ""]);

    assert!(enroll(&scratch, "gear", "new").contains("times the size of its class's views"));
    assert_eq!(enroll(&scratch, "stranger", "new"), "");
    assert_eq!(rescaled(&scratch.report("rescale --dry-run --all --name bolt new-bolt.png")), [1, 2, 1]);
    let report = scratch.report("rescale --name gear new-gear.png");
    assert!((number(&report["factor"]) - 1.3).abs() < 0.04 && rescaled(&report) == [1, 1, 0], "{report}");
    assert_all_fit(&scratch);

    // When the camera moves again, they are all older.
    scratch.save("newer.png", &nearer(&frames(&["gear"])[16], 1.3 * 1.3));
    assert_eq!(rescaled(&scratch.report("rescale --name gear newer.png")), [1, 2, 1]);
}

#[test]
fn one_odd_view_does_not_pass_for_the_moment_of_the_change() {
    let scratch = changed(|frame| nearer(frame, 1.3));
    ["new", "old", "old"].iter().for_each(|age| drop(enroll(&scratch, "gear", age)));
    // Nor does one that is enrolled along with the others of its class.
    assert_eq!(scratch.run("enroll --data data --name stranger old-stranger.png new-stranger.png").ok().stderr, "");
    assert_eq!(rescaled(&scratch.report("rescale --name bolt new-bolt.png")), [1, 4, 2]);
}

#[test]
fn a_class_that_nothing_shows_to_be_newer_is_kept_by_name() {
    let scratch = changed(|frame| nearer(frame, 1.3));
    enroll(&scratch, "stranger", "new");
    let dry = scratch.run("rescale --data data --dry-run --name bolt new-bolt.png").ok();
    assert!(dry.stdout.contains("stranger: 1 of 1 view") && dry.stderr.contains("first taught since"), "{dry:?}");
    scratch.run("rescale --data data --keep typo --name bolt new-bolt.png").fails_with(&["no class named \"typo\""]);
    assert_eq!(rescaled(&scratch.report("rescale --keep stranger --name bolt new-bolt.png")), [1, 1, 0]);
    assert_all_fit(&scratch);
}

#[test]
fn frames_that_their_parts_nearly_fill_are_no_crops() {
    let scratch = Scratch::new();
    let close = |name: &str| imageops::crop_imm(&frames(&[name])[16], 130, 35, 220, 200).to_image();
    PARTS.iter().for_each(|name| scratch.save(format!("close/{name}/0.png"), &close(name)));
    scratch.save("wide.png", &frames(&["gear"])[16]);
    assert_eq!(scratch.run("enroll --data data --from close").ok().stderr, "");
    assert!(scratch.run("identify --data data wide.png").ok().stderr.contains("220×200 (views: 3)"));
}

#[test]
fn crops_differ_in_resolution_without_a_warning_and_an_m8_stays_an_m8() {
    let scratch = Scratch::new();
    let crop = |name: &str, length: f32, seed: u64| Studio::tidy().photograph(&design(name), length, 0.0, seed);
    for (name, length) in [("bolt", 140.0), ("gear", 70.0), ("stranger", 100.0)] {
        scratch.save(format!("tight/{name}/0.png"), &crop(name, length, 0));
    }
    // With so wide a margin, only their number shows that these are crops.
    for (number, width) in (300..340).step_by(8).enumerate() {
        let frame = imageops::crop_imm(&frames(&["gear"])[16], 80, 0, width, 270).to_image();
        scratch.save(format!("loose/gear/{number}.png"), &frame);
    }
    assert_eq!(scratch.run("enroll --data data --from tight").ok().stderr, "");
    assert_eq!(scratch.run("enroll --data other --from loose").ok().stderr, "");
    assert_eq!(scratch.run("identify --data other loose/gear/0.png loose/gear/1.png").ok().stderr, "");

    scratch.save("good.png", &crop("gear", 72.0, 1));
    scratch.save("large.png", &crop("gear", 140.0, 1));
    assert_eq!(scratch.run("identify --data data good.png large.png").ok().stderr, "");
    let many = scratch.run(&format!("identify --data data --json {}", "large.png ".repeat(12))).ok();
    assert_eq!(many.column("verdict"), ["unfamiliar"; 12]);
    assert_eq!(scratch.run("changes --data data --json").column("action"), ["teach"; 3]);
}

#[test]
fn a_rescale_without_a_picture_says_so() {
    let scratch = Scratch::taught();
    let mut station = Station::new(Library::open(&scratch.path("data")).unwrap(), Model::built_in().unwrap()).unwrap();
    let refusal = RescaleOptions::default().rescale(&mut station, "bolt", &[]).unwrap_err();
    assert_eq!(refusal.to_string(), "there is no picture to measure");
}
