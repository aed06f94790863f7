//! Files as each format version stored them. They are never made again: a new version adds a folder.

use std::fs;

use edge_runtime::{
    History,
    settings::{Level, PixelFormat, Pull, Settings, TriggerMode, WordOrder},
};
use rusqlite::Connection;
use serde_json::json;

use crate::Scratch;

const LIBRARY_1: &[u8] = include_bytes!("../formats/1/library.sqlite3");
const HISTORY_1: &[u8] = include_bytes!("../formats/1/history.sqlite3");

pub fn version_1() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("data/library.sqlite3", LIBRARY_1);
    scratch.write("data/history.sqlite3", HISTORY_1);
    scratch.write("station.toml", include_bytes!("../formats/1/station.toml"));
    scratch.write("model.onnx", include_bytes!("../formats/1/model.onnx"));
    scratch.write("cross.png", include_bytes!("../formats/1/cross.png"));
    scratch
}

#[test]
fn a_version_1_library_opens_whole_with_its_own_model_and_with_the_built_in_one() {
    let scratch = version_1();
    assert_eq!(scratch.run("list --data data").ok().stdout, "ring (2 views)\nKreuz Ø8 (1 view)\n");
    for model in ["--model model.onnx", "", "--model model.onnx"] {
        let outcome = scratch.run(&format!("identify --data data {model} --json cross.png")).ok();
        assert_eq!(outcome.column("class"), ["Kreuz Ø8"], "{model}");
    }
    let library = Connection::open(scratch.path("data/library.sqlite3")).unwrap();
    let cached =
        library.query_row("SELECT count(DISTINCT model) FROM embeddings WHERE model LIKE '%+outlined'", [], |row| {
            row.get(0)
        });
    assert_eq!(cached, Ok(2), "one model must not evict the other");
}

#[test]
fn a_version_1_data_folder_keeps_its_tuning_and_its_history_and_runs_with_its_settings() {
    let scratch = version_1();
    scratch.run("check --data data").ok();
    assert_eq!(scratch.run("program list --data data --json").ok().json()[1]["tuning"]["max_turn"], 90.0);
    assert_eq!(scratch.run("history --data data --json").ok().column("nearest"), ["Kreuz Ø8", "ring"]);
    assert!(History::open(&scratch.path("data")).unwrap().picture(2).unwrap().starts_with(&[0xff, 0xd8]));

    scratch.write("belt/0.png", scratch.read("cross.png"));
    let run = scratch.run("run --data data --model model.onnx --config station.toml --source belt").ok();
    assert!(run.stderr.contains("the picture is 96×80, and the library has 320×160 (views: 3)"), "{run:?}");
    assert!(scratch.run("rescale --data data --undo").ok().stdout.contains("1.252"));
    assert!(scratch.run("calibrate --data data --undo").ok().stdout.contains("0.8912"));
}

#[test]
fn a_version_1_backup_restores_whole() {
    let scratch = version_1();
    scratch.write("saved", LIBRARY_1);
    assert_eq!(scratch.run("restore --data new saved").ok().stdout, "restored 3 views of 2 classes\n");
    assert_eq!(scratch.read("saved"), LIBRARY_1, "a backup is never migrated in place");
    assert_eq!(scratch.run("identify --data new --model model.onnx --json cross.png").column("class"), ["Kreuz Ø8"]);
    let tuning = "exposure 150, gain 4, max turn 90.0, region [0,0,320,160], threshold 0.9, white balance 4500";
    let programs = format!("* 0 all: passes every class\n  1 rings: passes ring; {tuning}\n");
    assert_eq!(scratch.run("program list --data new").stdout, programs);
    assert!(scratch.run("rescale --data new --undo").ok().stdout.contains("1.252"));
    assert!(scratch.run("calibrate --data new --undo").ok().stdout.contains("0.8912"));
}

fn version(scratch: &Scratch, file: &str) -> i64 {
    Connection::open(scratch.path(file)).unwrap().pragma_query_value(None, "user_version", |row| row.get(0)).unwrap()
}

/// Every value that `file` has in the tables and columns of the file `like`, but for a migration's entry in the log.
fn rows(scratch: &Scratch, file: &str, like: &str) -> Vec<(String, Option<String>)> {
    let [file, like] = [file, like].map(|name| Connection::open(scratch.path(name)).unwrap());
    let sql = "SELECT 'SELECT group_concat(quote(' || info.name || ')) FROM ' || list.name
                      || iif(list.name = 'changes', ' WHERE origin != ''upgrade''', '')
               FROM sqlite_schema AS list, pragma_table_info(list.name) AS info WHERE list.type = 'table'";
    let mut queries = like.prepare(sql).unwrap();
    let queries = queries.query_map([], |row| row.get::<_, String>(0)).unwrap().map(Result::unwrap);
    queries.map(|query| (query.clone(), file.query_row(&query, [], |row| row.get(0)).unwrap())).collect()
}

/// Opens both files, and finds them migrated with every value kept, beside a copy of the old library and nothing else.
#[track_caller]
fn assert_migrates_whole(scratch: &Scratch) {
    scratch.run("check --data data").ok();
    scratch.run("history --data data").ok();
    let files = [
        ("library.sqlite3", LIBRARY_1, 3),
        ("history.sqlite3", HISTORY_1, 3),
        ("library.version-1.backup", LIBRARY_1, 1),
    ];
    for (name, original, expected_version) in files {
        let file = format!("data/{name}");
        scratch.write("original", original);
        assert_eq!(version(scratch, &file), expected_version, "{name}");
        assert!(rows(scratch, &file, "original") == rows(scratch, "original", "original"), "{name}");
    }
    assert_eq!(fs::read_dir(scratch.path("data")).unwrap().count(), files.len());
}

#[test]
fn version_1_files_are_migrated_whole_and_a_table_of_the_users_own_is_no_damage() {
    let scratch = version_1();
    let library = Connection::open(scratch.path("data/library.sqlite3")).unwrap();
    library.execute_batch("CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')").unwrap();
    assert_migrates_whole(&scratch);
    assert_eq!(library.query_row("SELECT text FROM notes", [], |row| row.get(0)), Ok("kept".to_owned()));
    scratch.run("backup --data data saved").ok();
    assert_eq!(scratch.run("restore --data new saved").ok().stdout, "restored 3 views of 2 classes\n");
}

#[test]
fn a_restore_takes_columns_by_their_names() {
    let scratch = version_1();
    scratch.write("saved", LIBRARY_1);
    let reorder = "ALTER TABLE views ADD COLUMN note TEXT; ALTER TABLE views ADD COLUMN moved REAL;
                   UPDATE views SET moved = centre_x; ALTER TABLE views DROP COLUMN centre_x;
                   ALTER TABLE views RENAME COLUMN moved TO centre_x;";
    Connection::open(scratch.path("saved")).unwrap().execute_batch(reorder).unwrap();
    scratch.run("restore --data new saved").ok();
    let views = |file| {
        Vec::from_iter(
            rows(&scratch, file, "data/library.sqlite3").into_iter().filter(|column| column.0.ends_with(" views")),
        )
    };
    assert!(views("new/library.sqlite3") == views("data/library.sqlite3"));
}

#[cfg(unix)]
#[test]
fn a_migration_that_is_killed_at_any_write_loses_nothing() {
    let (mut kills, mut half_written) = (0, 0);
    // The program is killed when it first writes beyond so many blocks of any file.
    for blocks in (0..).step_by(7) {
        let scratch = version_1();
        let is_killed =
            ["check", "history"].map(|command| scratch.is_killed_at(blocks, &format!("{command} --data data")));
        if is_killed == [false; 2] {
            break;
        }
        kills += 1;
        half_written += usize::from(scratch.read("data/library.sqlite3") != LIBRARY_1 && is_killed[0]);
        assert_migrates_whole(&scratch);
    }
    assert!(kills > 10 && half_written > 0, "{kills} kills, {half_written} of them in the library's commit");
}

#[cfg(unix)]
#[test]
fn version_1_files_on_a_disk_that_takes_no_writes_still_inspect() {
    let scratch = version_1();
    scratch.write("belt/0.png", scratch.read("cross.png"));
    let run = |words: &str| scratch.run_without_writes(&format!("{words} --data data"));
    assert_eq!(run("identify --model model.onnx --json cross.png").ok().column("class"), ["Kreuz Ø8"]);
    assert!(!run("run --model model.onnx --source belt").ok().stderr.contains("library-"));
    assert_eq!(run("history --json").ok().column("nearest"), ["Kreuz Ø8", "ring"]);
    run("check").ok();
    run("rename ring washer").fails_with(&["library.sqlite3", "nothing was changed"]);
    assert!(scratch.read("data/library.sqlite3") == LIBRARY_1 && scratch.read("data/history.sqlite3") == HISTORY_1);
    assert_migrates_whole(&scratch);
}

#[test]
fn a_version_1_choice_of_arithmetic_is_read_and_a_newer_one_is_named() {
    let scratch = version_1();
    let warns = |file: &str| {
        scratch.write("data/bench.toml", file);
        let notes = scratch.run("identify --data data --model model.onnx cross.png").ok().stderr;
        ["bench.toml", "version is 999"].map(|words| notes.contains(words))
    };
    assert_eq!(warns(include_str!("../formats/1/bench.toml")), [false, false]);
    assert_eq!(warns("version = 999"), [true, true]);
}

#[test]
fn every_key_of_the_version_1_settings_is_read() {
    let scratch = Scratch::new();
    scratch.write("station.toml", include_bytes!("../formats/1/every-key.toml"));
    let Settings { model, size_tolerance, camera, trigger, console, pins, modbus, mqtt, .. } =
        Settings::read(&scratch.path("station.toml")).unwrap();
    assert_eq!((model, size_tolerance), (Some(scratch.path("model.onnx")), Some(10.0)));
    assert_eq!((camera.format, trigger.mode), (Some(PixelFormat::Yuyv), TriggerMode::Gpio));
    assert_eq!(console.names, ["press-4.plant.example"]);
    assert_eq!(pins.button.map(|pin| (pin.active, pin.pull)), Some((Level::Low, Some(Pull::Up))));
    assert_eq!(modbus.map(|modbus| (modbus.word_order, modbus.hold_ms)), Some((WordOrder::LowFirst, Some(200))));
    assert_eq!(mqtt.and_then(|mqtt| mqtt.password_file), Some(scratch.path("mqtt-password")));
}

pub fn version_2() -> Scratch {
    let scratch = Scratch::new();
    for name in ["library.sqlite3", "history.sqlite3", "setup.backup"] {
        let stored = format!("{}/../tests/formats/2/{name}", env!("CARGO_MANIFEST_DIR"));
        scratch.write(format!("data/{name}"), fs::read(stored).unwrap());
    }
    scratch
}

#[test]
fn a_version_2_data_folder_keeps_its_lot_its_downtime_and_its_undoings_and_a_backup_its_settings() {
    let scratch = version_2();
    let report = &scratch.run("report --data data --json").ok().json()[0];
    assert_eq!(report["lots"], json!({ "4711": { "passed": 0, "rejected": 1, "overruled": 0 } }));
    assert!(report["downtime"]["off_ms"].as_i64() > Some(0), "{report}");
    assert_eq!(scratch.run("lot --data data").ok().stdout, "the lot is 4711\n");

    let changes = scratch.run("changes --data data --json").ok().json();
    let undoable = Vec::from_iter(changes.iter().filter(|change| change["can_undo"] == true));
    assert_eq!(Vec::from_iter(undoable.iter().map(|change| &change["action"])), ["remove", "save-program", "rename"]);
    undoable.iter().for_each(|change| drop(scratch.run(&format!("undo --data data {}", change["id"])).ok()));
    assert_eq!(scratch.run("list --data data").ok().stdout, "ring (2 views)\nKreuz Ø8 (1 view)\n");
    scratch.run("check --data data").ok();

    let notes = scratch.run("restore --data new --config new.toml data/setup.backup").ok().stderr;
    assert!(notes.contains("the password in source"), "{notes}");
    let Settings { region, model, .. } = Settings::read(&scratch.path("new.toml")).unwrap();
    assert!(
        region == Some([0, 0, 160, 120])
            && fs::read(model.unwrap()).unwrap() == include_bytes!("../formats/1/model.onnx")
    );
}

#[test]
fn a_version_2_data_folder_keeps_its_belt_its_marks_its_masks_and_its_part_ids() {
    let scratch = version_2();
    scratch.run("restore --data new data/library.sqlite3").ok();
    for data in ["data", "new"] {
        // This reads the belt and the mark too.
        scratch.run(&format!("check --data {data}")).ok();
        assert_eq!(scratch.run(&format!("belt list --data {data} --json")).ok().column("kind"), ["belt", "mark"]);
        let tuning = &scratch.run(&format!("program list --data {data} --json")).ok().json()[0]["tuning"];
        assert_eq!((&tuning["masks"], &tuning["smallest_part"]), (&json!([[0, 0, 160, 4]]), &json!(8)));
    }
    let record = &scratch.run("history --data data --json").ok().json().pop().unwrap();
    assert_eq!((&record["review"], &record["can_be_marked"]), (&json!("not-a-part"), &json!(true)));
    assert!(record["part_id"].as_u64() > Some(1 << 40), "{record}");
}

#[test]
fn a_version_3_library_keeps_its_samples_and_what_it_has_settled_on_and_a_version_2_model_reads_it() {
    let scratch = Scratch::new();
    for name in ["library.sqlite3", "model.onnx", "good.png", "bad.png"] {
        scratch.write(name, fs::read(format!("{}/../tests/formats/3/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap());
    }
    scratch.write("data/library.sqlite3", scratch.read("library.sqlite3"));
    scratch.run("restore --data new library.sqlite3").ok();
    for data in ["data", "new"] {
        let run = |words: &str| scratch.run(&format!("{words} --data {data}")).ok();
        run("check");
        assert_eq!(run("limits").stdout, "step: close look on, sensitivity 50, 1 bad part, settled on 30 parts\n");
        assert_eq!(run("identify --json good.png bad.png").column("passed"), ["true", "false"]);
        assert_eq!(run("identify --json --model model.onnx good.png").column("class"), ["step"]);
    }
}
