use edge_runtime::simulation::{Design, Family, Studio};
use image::ImageFormat;
use serde_json::{Value, json};

use super::number;
use crate::{LENGTH, Scratch, common::encode, design, photograph};

/// `labelled` has new pictures of the bolt and the gear, and as a stranger the very same gear: a twin that no model tells apart.
fn with_a_twin() -> Scratch {
    let scratch = Scratch::taught();
    for pose in 1..=4 {
        scratch.save(format!("labelled/bolt/{pose}.png"), &photograph("bolt", pose));
        let twin = Studio::tidy().photograph(&design("gear"), LENGTH, pose as f32, 10 + pose);
        scratch.save(format!("labelled/twin/{pose}.png"), &twin);
    }
    // So near to the view that it outscores the twin.
    scratch.save("labelled/gear/1.png", &photograph("gear", 0));
    scratch.run("enroll --data data --name bolt labelled/bolt/1.png labelled/bolt/2.png").ok();
    scratch
}

fn twins_passed(scratch: &Scratch, flags: &str) -> (usize, String) {
    let pictures: String = (1..=4).map(|pose| format!(" labelled/twin/{pose}.png")).collect();
    let outcome = scratch.run(&format!("identify --data data --json {flags}{pictures}")).ok();
    (outcome.column("verdict").iter().filter(|verdict| *verdict == "known").count(), outcome.stderr)
}

fn counts(share: &Value) -> [&Value; 2] {
    [&share["count"], &share["pictures"]]
}

#[test]
fn the_threshold_stops_the_strangers_that_identify_passed_until_it_is_undone() {
    let scratch = with_a_twin();
    let (passed, _) = twins_passed(&scratch, "");
    assert!(passed > 0);
    let dry = scratch.report("calibrate --from labelled --force --dry-run");
    assert_eq!(counts(&dry["before"]["strangers_passed"]), [passed, 9]);
    assert_eq!(counts(&dry["found"]["strangers_passed"]), [0, 9]);
    assert_eq!(
        [&dry["applied"], &dry["supported"], &dry["untaught"]],
        [&json!(false), &json!(false), &json!(["twin"])]
    );
    assert_eq!([&dry["closest_strangers"][0]["stranger"], &dry["closest_strangers"][0]["nearest"]], ["twin", "gear"]);
    assert!(number(&dry["found"]["strangers_passed"]["interval"][1]) > 0.3, "three kinds prove little");
    assert_eq!(twins_passed(&scratch, "").0, passed);

    let applied = scratch.run("calibrate --data data --from labelled --force").ok();
    assert!(
        applied.stderr.contains("too little data to support 1%") && applied.stdout.contains("Applied"),
        "{applied:?}"
    );
    assert_eq!(twins_passed(&scratch, ""), (0, String::new()));
    scratch.run("backup --data data saved").ok();

    assert_eq!(scratch.report("calibrate --undo")["undone"], dry["found"]["threshold"]);
    assert_eq!(twins_passed(&scratch, "").0, passed);
    scratch.run("calibrate --data data --undo").fails_with(&["no calibration to undo"]);
    assert_eq!(scratch.run("changes --data data --json --limit 2").column("action"), ["undo-calibrate", "calibrate"]);
    scratch.run("restore --data data saved").ok();
    assert_eq!(twins_passed(&scratch, "").0, 0);
}

#[test]
fn a_threshold_applies_only_to_its_own_model_and_treatment_of_size() {
    let scratch = with_a_twin();
    scratch.write("tiny.onnx", include_bytes!("../../formats/1/model.onnx"));
    let others = [("--ignore-size", "found with size compared"), ("--model tiny.onnx", "found with another model")];
    let before = others.map(|(flags, _)| twins_passed(&scratch, flags).0);
    assert!(before[0] > 0);
    scratch.report("calibrate --from labelled --force");
    for ((flags, reason), before) in others.into_iter().zip(before) {
        let (passed, warnings) = twins_passed(&scratch, flags);
        assert_eq!((passed, warnings.matches(reason).count()), (before, 1), "{warnings}");
    }
    scratch.report("calibrate --from labelled --force --ignore-size");
    for flags in ["", "--ignore-size"] {
        assert_eq!(twins_passed(&scratch, flags), (0, String::new()));
    }
}

#[test]
fn a_picture_that_is_a_view_does_not_vouch_for_itself_even_when_saved_again_or_taught_twice() {
    let scratch = Scratch::taught();
    let odd_one = photograph("stranger", 0);
    scratch.save("odd.png", &odd_one);
    scratch.run("enroll --data data --name bolt odd.png odd.png").ok();
    scratch.write("labelled/bolt/odd.jpg", encode(odd_one, ImageFormat::Jpeg));
    scratch.save("labelled/bolt/new.png", &photograph("bolt", 1));
    scratch.save("labelled/gear/only-view.png", &photograph("gear", 0));
    let report = scratch.report("calibrate --from labelled --dry-run");
    assert_eq!(report["already_taught"], 2);
    assert_eq!(counts(&report["before"]["good_accepted"]), [1, 2]);

    let report = scratch.report("calibrate --dry-run");
    assert_eq!(counts(&report["before"]["good_accepted"]), [0, 3]);
    assert_eq!(counts(&report["before"]["strangers_passed"]), [0, 4]);
}

#[test]
fn it_loosens_on_enough_strangers_or_by_force_and_never_to_accept_nothing() {
    let scratch = with_a_twin();
    std::fs::remove_dir_all(scratch.path("labelled/bolt")).unwrap();
    // The twin outscores the one good part, which is partly hidden.
    let mut hidden = photograph("gear", 1);
    (60..120).for_each(|x| (60..90).for_each(|y| hidden.put_pixel(x, y, image::Rgb([200, 20, 20]))));
    scratch.save("labelled/gear/1.png", &hidden);
    let report = scratch.report("calibrate --from labelled");
    assert_eq!([&report["objection"], &report["applied"]], [&json!("no-good-parts"), &json!(false)]);
    let strict = scratch.report("calibrate --from labelled --force")["found"]["threshold"].clone();

    // The twin's pictures are now good parts, which that threshold rejects.
    std::fs::create_dir(scratch.path("easy")).unwrap();
    std::fs::rename(scratch.path("labelled/twin"), scratch.path("easy/gear")).unwrap();
    let kept = scratch.run("calibrate --data data --from easy --strangers-passed 30%").ok();
    assert!(kept.stdout.contains("Not applied: it would loosen the threshold on too little data"), "{kept:?}");
    for seed in 0..10 {
        let design = Design::new([Family::Plate, Family::Block][seed as usize % 2], seed);
        scratch.save(format!("easy/kind{seed}/0.png"), &Studio::tidy().photograph(&design, LENGTH, 0.0, seed));
        scratch.save(format!("easy/other{seed}/0.png"), &Studio::tidy().photograph(&design, 70.0, 1.0, seed));
    }
    let report = scratch.report("calibrate --from easy --strangers-passed 0.3");
    assert_eq!(
        [&report["before"]["threshold"], &report["supported"], &report["applied"]],
        [&strict, &json!(true), &json!(true)]
    );
    assert_eq!([&report["before"], &report["found"]].map(|figures| &figures["good_accepted"]["count"]), [0, 4]);
}

#[test]
fn a_lock_a_bad_rate_and_too_small_a_library_are_refused_and_a_bad_picture_is_named() {
    let scratch = Scratch::taught();
    scratch.run("calibrate --data typo").fails_with(&["no library"]);
    for wrong in ["-1", "2", "50%", "nan", "few"] {
        assert_eq!(scratch.run(&format!("calibrate --data data --strangers-passed {wrong}")).code, 2, "{wrong}");
    }
    scratch.write("taught/bolt/broken.png", "");
    scratch.run("program set --data data all --threshold 0.9").ok();
    let outcome = scratch.run("calibrate --data data --from taught --json");
    let outcome = outcome.fails_with(&["broken.png", "cost in good parts is unknown", "has its own threshold, 0.9"]);
    assert_eq!(outcome.json()[0]["found"]["good_accepted"], Value::Null);

    scratch.run("lock --data data").ok();
    for flags in ["", "--force", "--undo"] {
        scratch.run(&format!("calibrate --data data {flags}")).fails_with(&["locked"]);
    }
    assert_eq!(scratch.report("calibrate --dry-run")["applied"], false);
    scratch.run("remove --data data gear").ok();
    scratch.run("calibrate --data data --dry-run").fails_with(&["no stranger"]);
}
