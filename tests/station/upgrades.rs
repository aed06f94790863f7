//! What opening a library of an earlier release does to its checks and its settings.

use rusqlite::Connection;

use crate::{
    Scratch,
    formats::{version_1, version_2},
    plates::{GOOD, Plate},
};

/// A library in `data` as the release of this format version would have stored today's views.
fn as_released(version: u32, taught: &Scratch) -> Scratch {
    let scratch = if version == 1 { version_1() } else { version_2() };
    let columns = "id, class_id, source_width, source_height, source_diameter, is_crop, is_cut_off, centre_x, centre_y,
                   diameter, close_up, scene";
    let today = taught.path("data/library.sqlite3");
    let sql = format!(
        "PRAGMA foreign_keys = ON; ATTACH '{}' AS today; DELETE FROM classes; DELETE FROM rescales; DELETE FROM calibrations;
         UPDATE programs SET tuning = '{{}}';
         INSERT INTO classes (id, name, mark) SELECT id, name, mark FROM today.classes;
         INSERT INTO views ({columns}) SELECT {columns} FROM today.views",
        today.display()
    );
    Connection::open(scratch.path("data/library.sqlite3")).unwrap().execute_batch(&sql).unwrap();
    scratch
}

#[test]
fn the_first_releases_library_refuses_a_mirror_image_and_damage_even_on_a_disk_that_takes_no_writes() {
    let scratch = as_released(1, &Scratch::with_plate(5));
    let asked = [("good", GOOD), ("mirror", Plate { is_mirrored: true, ..GOOD }), ("spot", Plate::spotted(6.0))];
    let identify = format!(
        "identify --data data --json {}",
        asked.map(|(name, plate)| scratch.plates(name, plate, 50, 1)).join(" ")
    );
    #[cfg(unix)]
    assert_eq!(scratch.run_without_writes(&identify).ok().column("passed"), ["true", "false", "false"]);
    assert_eq!(scratch.run(&identify).ok().column("passed"), ["true", "false", "false"]);
    assert!(scratch.run("limits --data data").stdout.contains("not settled, with 0 of 30"));
}

#[test]
fn an_upgrade_says_once_which_thresholds_are_kept_and_which_calibrations_no_longer_apply() {
    let scratch = version_1();
    scratch.write("saved", scratch.read("data/library.sqlite3"));
    let told = [scratch.run("list --data data").ok().stderr, scratch.run("restore --data new saved").ok().stderr];
    let logged = ["data", "new"].map(|data| scratch.run(&format!("changes --data {data}")).ok().stdout);
    for words in
        ["the program rings keeps its threshold of 0.9", "the calibrated threshold of 0.8912 no longer applies"]
    {
        assert!(
            told.iter().chain(&logged).all(|text| text.matches(words).count() == 1),
            "{words} in {told:?}, {logged:?}"
        );
    }
    assert_eq!(scratch.run("list --data data").ok().stderr, "");
    assert!(
        scratch.run("identify --data data --model model.onnx cross.png").ok().stderr.contains("calibration-unused")
    );
    assert_eq!(scratch.run("list --data fresh").stderr.matches("newer release").count(), 0);
}

#[test]
fn an_upgrade_turns_on_every_close_look_that_nobody_has_turned_off() {
    let close_looks = |edits: &str| {
        let scratch = as_released(2, &Scratch::with_plate(1));
        let sql = format!(
            "DELETE FROM undoings; UPDATE station SET is_upgraded = 0; UPDATE classes SET threshold = 0.8; {edits}"
        );
        Connection::open(scratch.path("data/library.sqlite3")).unwrap().execute_batch(&sql).unwrap();
        let said = scratch.run("limits --data data").ok();
        assert!(said.stderr.contains("the class plate keeps its threshold of 0.8"), "{said:?}");
        said.stdout.split(", 0 bad").next().unwrap().to_owned()
    };
    let log = |action: &str, subject: &str, detail: &str| {
        format!(
            "INSERT INTO changes (origin, action, subject, detail) VALUES ('console', '{action}', '{subject}', '{detail}');"
        )
    };
    let set = |was_on: bool, sensitivity: u8| {
        let step = serde_json::json!({ "kind": "close-look", "class": 1, "old": { "on": was_on, "sensitivity": 50 },
                                       "new": { "on": false, "sensitivity": sensitivity } });
        let undoing = format!("INSERT INTO undoings VALUES (last_insert_rowid(), 'close-look', '{step}');");
        format!("UPDATE classes SET sensitivity = {sensitivity}; {} {undoing}", log("set-close-look", "plate", "off"))
    };
    let renamed = log("set-close-look", "sheet", "off") + &log("rename", "sheet", "to plate");
    for (edits, expected) in [
        ("", "on, sensitivity 50"),
        (&set(false, 70), "on, sensitivity 70"),
        (&set(true, 70), "off, sensitivity 70"),
        (&set(false, 50), "off, sensitivity 50"),
        (&renamed, "off, sensitivity 50"),
        ("UPDATE station SET is_upgraded = 1", "off, sensitivity 50"),
    ] {
        assert_eq!(close_looks(edits), format!("plate: close look {expected}"), "{edits}");
    }
}

#[test]
fn a_model_file_gives_the_built_in_models_answers_with_its_limits_or_without() {
    let (scratch, model) = (Scratch::taught(), include_bytes!("../../models/parts.onnx"));
    let metadata = edge_runtime::model::Model::built_in().unwrap().metadata().clone();
    assert_eq!(
        metadata.limits,
        edge_runtime::model::Limits::default(),
        "limits.json and parts.onnx have drifted apart"
    );
    scratch.write("parts.onnx", model);
    let identify =
        |flags: &str| scratch.run(&format!("identify --data data {flags} --json bolt.png stranger.png")).ok().stdout;
    assert_eq!(identify("--model parts.onnx"), identify(""));
    let first = edge_runtime::model::Model::from_bytes(include_bytes!("../formats/1/model.onnx"), "tiny").unwrap();
    assert_eq!(first.metadata().limits, metadata.limits);
}
