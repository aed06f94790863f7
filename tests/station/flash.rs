//! Backups, programs, the history, and disks that fail.

use std::{fs, sync::Barrier, thread};

use edge_runtime::{Library, Station, library::backup, model::Model};

use crate::{
    Scratch,
    belt::{frames, save_frames},
    photograph,
};

const LIBRARY: &str = "data/library.sqlite3";

#[cfg(unix)]
impl Scratch {
    pub fn run_without_writes(&self, words: &str) -> crate::Outcome {
        let script = format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {words}");
        crate::Outcome::of(self.command("sh", "-c").args([&script, crate::PROGRAM]))
    }

    /// Whether a signal ends the command, which it does at the first write beyond so many 512-byte blocks of a file.
    pub fn is_killed_at(&self, blocks: u32, words: &str) -> bool {
        let script = format!("ulimit -c 0; ulimit -f {blocks}; exec \"$0\" {words}");
        self.command("sh", "-c").args([&script, crate::PROGRAM]).output().unwrap().status.code().is_none()
    }
}

fn state(scratch: &Scratch, data: &str) -> String {
    ["list --json", "program list --json", "identify --json bolt.png gear.png stranger.png"]
        .map(|command| scratch.run(&format!("{command} --data {data}")).ok().stdout)
        .concat()
}

fn backed_up() -> Scratch {
    let scratch = Scratch::taught();
    scratch.run("program set --data data bolts --accept bolt --threshold 0.9 --region 0,0,400,270").ok();
    scratch.run("program switch --data data bolts").ok();
    scratch.run("backup --data data saved").ok();
    scratch
}

/// The library's file, with one bit of a view's picture changed.
fn with_a_bit_flipped(scratch: &Scratch) -> Vec<u8> {
    let library = rusqlite::Connection::open(scratch.path(LIBRARY)).unwrap();
    let stretch: Vec<u8> =
        library.query_row("SELECT substr(close_up, 20000, 16) FROM views", [], |row| row.get(0)).unwrap();
    let mut bytes = scratch.read(LIBRARY);
    let at = bytes.windows(16).position(|window| window == stretch).unwrap();
    bytes[at] ^= 1;
    bytes
}

#[test]
fn a_backup_copies_a_station_and_a_restore_can_be_taken_back() {
    let scratch = backed_up();
    let saved = state(&scratch, "data");
    scratch.run("restore --data other saved").ok();
    assert_eq!(state(&scratch, "other"), saved);

    scratch.run("enroll --data data --name bracket stranger.png").ok();
    let later = state(&scratch, "data");
    for (file, expected) in
        [("saved", &saved), ("data/before-restore.backup", &later), ("data/before-restore.backup", &saved)]
    {
        scratch.run(&format!("restore --data data {file}")).ok();
        assert_eq!(&state(&scratch, "data"), expected);
    }
    scratch.run("enroll --data data --name another stranger.png").ok();
    assert_eq!(scratch.run("list --data data --json").column("id"), ["1", "2", "4"]);
    let actions = scratch.run("changes --data data --json --limit 6").column("action");
    assert_eq!(actions, ["teach", "restore", "restore", "restore", "teach", "switch-program"]);
}

#[test]
fn a_view_that_is_taught_during_a_restore_is_in_the_library_or_in_the_safety_copy() {
    let scratch = backed_up();
    let model = Model::from_bytes(include_bytes!("../formats/1/model.onnx"), "tiny").unwrap();
    let open = || Library::open(&scratch.path("data")).unwrap();
    let (mut station, picture, start) = (Station::new(open(), model).unwrap(), photograph("bolt", 0), Barrier::new(2));
    for round in 0..5 {
        let mut taught = Vec::new();
        thread::scope(|scope| {
            let restorer = scope.spawn(|| {
                start.wait();
                backup::restore(&mut open(), &scratch.path("saved")).unwrap();
            });
            start.wait();
            while !restorer.is_finished() && taught.len() < 25 {
                taught.push(station.enroll(&format!("{round}.{}", taught.len()), &picture).unwrap().class.name);
            }
        });
        let has = |file: &str, name: &str| {
            let library = rusqlite::Connection::open(scratch.path(file)).unwrap();
            library.prepare("SELECT 1 FROM classes WHERE name = ?").unwrap().exists([name]).unwrap()
        };
        taught.retain(|name| !has(LIBRARY, name) && !has("data/before-restore.backup", name));
        assert!(taught.is_empty(), "lost: {taught:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_restore_that_is_killed_keeps_the_old_library_and_piles_up_no_files() {
    let scratch = backed_up();
    scratch.run("enroll --data small --name bracket stranger.png").ok();
    let list = |data: &str| scratch.run(&format!("list --data {data}")).ok().stdout;
    let (old, mut kills_in_commit) = (list("small"), 0);
    for blocks in (0..).step_by(23) {
        if !scratch.is_killed_at(blocks, "restore --data small saved") {
            break;
        }
        assert_eq!(list("small"), old);
        kills_in_commit += usize::from(scratch.path("small/before-restore.backup").exists());
        let names = fs::read_dir(scratch.path("small")).unwrap().map(|file| file.unwrap().file_name());
        assert!(names.filter(|name| name.to_string_lossy().starts_with('.')).count() <= 1);
    }
    assert!(kills_in_commit > 0, "the safety copy must have its name before the library changes");
    let mut names = Vec::from_iter(fs::read_dir(scratch.path("small")).unwrap().map(|file| file.unwrap().file_name()));
    names.sort();
    assert_eq!(list("small"), list("data"));
    assert_eq!(names, ["before-restore.backup", "library.sqlite3", "patterns"]);
    scratch.run("restore --data small small/before-restore.backup").ok();
    assert_eq!(list("small"), old);
}

#[test]
fn a_bad_backup_changes_nothing_and_a_backup_replaces_no_other_file() {
    let scratch = backed_up();
    let (before, whole) = (scratch.read(LIBRARY), scratch.read("saved"));
    let flipped = with_a_bit_flipped(&scratch);
    for bytes in [&[][..], &scratch.read("bolt.png"), &whole[..whole.len() / 2], &flipped] {
        scratch.write("bad", bytes);
        scratch.run("restore --data data bad").fails_with(&["no sound backup"]);
    }
    for damage in
        ["DROP TABLE accepted", "UPDATE programs SET tuning = '{\"threshold\": 0}'", "PRAGMA user_version = 9"]
    {
        scratch.write("bad", &whole);
        rusqlite::Connection::open(scratch.path("bad")).unwrap().execute_batch(damage).unwrap();
        scratch.run("restore --data data bad").fails_with(&["no sound backup"]);
    }
    scratch.run("restore --data data data").fails_with(&["not a file"]);
    scratch.run(&format!("restore --data data {LIBRARY}")).fails_with(&["the library itself"]);
    for file in ["bolt.png", LIBRARY] {
        scratch.run(&format!("backup --data data {file}")).fails_with(&["not replaced"]);
    }
    scratch.run("backup --data typo saved").fails_with(&["no library"]);
    assert_eq!((scratch.read(LIBRARY), scratch.read("saved")), (before, whole));
}

#[test]
fn damage_is_found_spoils_no_backup_and_is_mended_by_one() {
    let scratch = backed_up();
    let (saved, sound) = (state(&scratch, "data"), scratch.read("saved"));
    scratch.run("check --data data").ok();
    let flipped = with_a_bit_flipped(&scratch);
    let rename = "ALTER TABLE embeddings RENAME COLUMN features TO featurer";
    rusqlite::Connection::open(scratch.path(LIBRARY)).unwrap().execute_batch(rename).unwrap();
    for (number, damaged) in [(1, flipped), (2, Vec::new()), (3, scratch.read(LIBRARY))] {
        scratch.write(LIBRARY, &damaged);
        scratch.run("check --data data").fails_with(&["damaged"]);
        scratch.run("backup --data data saved").fails_with(&["library.sqlite3", "damaged"]);
        assert_eq!(scratch.read("saved"), sound);
        scratch.run("restore --data data saved").ok();
        assert_eq!(
            (state(&scratch, "data"), scratch.read(&format!("data/library.damaged-{number}"))),
            (saved.clone(), damaged)
        );
    }
}

#[test]
fn programs_refuse_what_would_surprise() {
    let scratch = backed_up();
    for (command, reason) in [
        ("set bolts --threshold 0.5", "repeat its --accept"),
        ("set nuts --accept nut", "no class named \"nut\""),
        ("set nuts --threshold 2", "threshold is 2"),
        ("set nuts --region 0,0,5,5", "region is"),
        ("set all --accept bolt", "passes every class"),
        ("switch nuts", "no program named"),
        ("remove bolts", "is running"),
        ("remove all", "every library"),
    ] {
        scratch.run(&format!("program {command} --data data")).fails_with(&[reason]);
    }
    scratch.run("remove --data data bolt").ok();
    assert_eq!(
        scratch.run("program list --data data").stdout,
        "  0 all: passes every class\n* 1 bolts: passes nothing; region [0,0,400,270], threshold 0.9\n"
    );
}

#[test]
fn the_history_pictures_rejects_survives_its_own_damage_and_guards_the_library() {
    let scratch = Scratch::taught();
    save_frames(&scratch, &frames(&["gear", "stranger"]));
    let run = || scratch.run("run --data data --source belt").ok().stderr;
    let history = |field| scratch.run("history --data data --json").ok().column(field);
    assert!(history("id").is_empty());
    scratch.run("program set --data data all --threshold 0.5").ok();
    run();
    assert_eq!([history("verdict"), history("has_picture")], [["unfamiliar", "known"], ["true", "false"]]);
    let score = history("score").remove(1);
    scratch.run(&format!("program set --data data all --threshold {score}")).ok();
    run();
    assert_eq!((&history("passed")[1][..], &history("has_picture")[1][..]), ("true", "true"), "a near miss");

    scratch.write("data/history.sqlite3", [7; 5000]);
    assert!(run().contains("warning: history-damaged"));
    assert_eq!((history("id").len(), scratch.read("data/history.damaged").len()), (2, 5000));

    fs::remove_file(scratch.path(LIBRARY)).unwrap();
    scratch.run("run --data data --source belt").fails_with(&["library.sqlite3", "it is gone"]);
}

#[cfg(unix)]
#[test]
fn a_disk_that_takes_no_writes_stops_teaching_and_not_inspection() {
    let scratch = Scratch::taught();
    save_frames(&scratch, &frames(&["gear", "stranger"]));
    let limited = |words: &str| scratch.run_without_writes(words);
    limited("enroll --data data --name bracket stranger.png").fails_with(&["library.sqlite3", "nothing was changed"]);
    let outcome = limited("run --data data --source belt --json").ok();
    assert_eq!(outcome.column("passed"), ["true", "false"]);
    assert!(outcome.stderr.contains("warning: history-unwritable"), "{outcome:?}");
    assert_eq!(scratch.run("check --data data").ok().stdout, "the library is sound: 2 views of 2 classes\n");
}
