use std::process::Stdio;

use edge_runtime::{Library, Station, Verdict, model::Model};
use rusqlite::Connection;

use crate::{PROGRAM, Scratch, common::Outcome, photograph};

const FILE: &str = "data/library.sqlite3";

fn tamper(scratch: &Scratch, sql: &str) {
    Connection::open(scratch.path(FILE)).unwrap().execute_batch(sql).unwrap();
}

#[test]
fn renaming_keeps_the_id_and_the_views_and_removing_forgets_the_part() {
    let scratch = Scratch::taught();
    scratch.run("enroll --data data --name bolt bolt.png").ok();
    scratch.run("rename --data data bolt M8/\"long\"").ok();
    let listed = scratch.run("list --data data --json").ok();
    assert_eq!(
        [listed.column("id"), listed.column("name"), listed.column("views")],
        [["1", "2"], ["M8/\"long\"", "gear"], ["2", "1"]]
    );

    scratch.run("remove --data data gear").ok();
    assert_eq!(scratch.run("identify --data data --json bolt.png gear.png").column("class"), ["M8/\"long\"", "null"]);
    scratch.run("enroll --data data --name gear gear.png").ok();
    assert_eq!(scratch.run("list --data data --json").column("id"), ["1", "3"]);
}

#[test]
fn a_refused_change_names_its_cause_and_changes_nothing() {
    let scratch = Scratch::taught();
    scratch.run("rename --data data bolt gear").fails_with(&["already a class named \"gear\""]);
    scratch.run("rename --data data nut washer").fails_with(&["no class named \"nut\""]);
    scratch.run("remove --data data nut").fails_with(&["no class named \"nut\""]);
    for (name, reason) in [(" ", "it is empty"), ("a\nb", "control character")] {
        Outcome::of(scratch.command(PROGRAM, "enroll --data data bolt.png --name").arg(name)).fails_with(&[reason]);
    }
    assert_eq!(scratch.run("list --data data").ok().stdout, "bolt (1 view)\ngear (1 view)\n");
    scratch.run("list --data bolt.png").fails_with(&["bolt.png"]);
}

#[test]
fn both_spellings_of_an_accent_name_one_class() {
    let scratch = Scratch::taught();
    scratch.run("rename --data data gear e\u{301}crou").ok();
    scratch.run("enroll --data data --name \u{e9}crou gear.png").ok();
    assert_eq!(scratch.run("list --data data").stdout, "bolt (1 view)\n\u{e9}crou (2 views)\n");
}

#[test]
fn a_damaged_library_is_reported_and_left_as_it_is() {
    let scratch = Scratch::taught();
    let whole = scratch.read(FILE);
    for (bytes, reason) in [(&[][..], "emptied"), (&[7; 5000], "damaged"), (&whole[..whole.len() / 2], "damaged")] {
        scratch.write(FILE, bytes);
        for command in ["list --data data", "identify --data data bolt.png", "enroll --data data --name a bolt.png"] {
            scratch.run(command).fails_with(&["library.sqlite3", reason]);
        }
        assert_eq!(scratch.read(FILE), bytes);
    }
    scratch.write(FILE, whole);
    tamper(&scratch, "PRAGMA user_version = 999");
    scratch.run("list --data data").fails_with(&["version is 999"]);
}

#[test]
fn lost_or_damaged_embeddings_are_made_again_from_the_pictures() {
    let scratch = Scratch::taught();
    let answers = || scratch.run("identify --data data --json bolt.png gear.png");
    let before = answers().ok().stdout;
    for damage in ["DELETE FROM embeddings", "UPDATE embeddings SET features = zeroblob(length(features))"] {
        tamper(&scratch, damage);
        assert_eq!(answers().ok().stdout, before, "{damage}");
    }
    for (damage, reason) in [("diameter = 9e999", "outside"), ("close_up = substr(close_up, 1, 99)", "cut off")] {
        tamper(&scratch, &format!("DELETE FROM embeddings; UPDATE views SET {damage} WHERE id = 2"));
        answers().fails_with(&["a view of \"gear\" is damaged", reason]);
    }
    scratch.run("remove --data data gear").ok();
    assert_eq!(answers().ok().column("class"), ["bolt", "null"]);
}

#[test]
fn programs_that_make_and_fill_one_library_at_once_lose_nothing() {
    let scratch = Scratch::new();
    scratch.save("bolt.png", &photograph("bolt", 0));
    let start =
        |_| scratch.command(PROGRAM, "enroll --data a/b --name bolt bolt.png").stdout(Stdio::null()).spawn().unwrap();
    for mut child in [(); 4].map(start) {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(scratch.run("list --data a/b").stdout, "bolt (4 views)\n");
}

#[test]
fn an_open_station_follows_what_another_program_teaches_removes_and_restores() {
    let scratch = Scratch::taught();
    let mut station = Station::new(Library::open(&scratch.path("data")).unwrap(), Model::built_in().unwrap()).unwrap();
    let mut verdict = || station.identify(&photograph("stranger", 1)).unwrap().main.verdict;
    assert_eq!(verdict(), Verdict::Unfamiliar);
    scratch.run("enroll --data data --name bracket stranger.png").ok();
    assert_eq!(verdict(), Verdict::Known);
    scratch.run("remove --data data bracket").ok();
    assert_eq!(verdict(), Verdict::Unfamiliar);

    scratch.run("enroll --data copy --name bracket stranger.png").ok();
    std::fs::rename(scratch.path("copy/library.sqlite3"), scratch.path(FILE)).unwrap();
    assert_eq!(verdict(), Verdict::Known);
}

#[test]
fn a_restore_while_views_are_embedded_gives_no_class_another_ones_features() {
    let scratch = Scratch::taught();
    scratch.run("enroll --data other --name bracket stranger.png").ok();
    scratch.run("backup --data other saved").ok();
    tamper(&scratch, "DELETE FROM embeddings");
    // By then the bolt is embedded, and the bracket is about to get its id.
    let restore = |done: usize, _: usize| {
        if done == 1 {
            scratch.run("restore --data data saved").ok();
        }
    };
    let library = Library::open(&scratch.path("data")).unwrap();
    let mut station = Station::with_progress(library, Model::built_in().unwrap(), restore).unwrap();
    let classes = ["bolt", "stranger"].map(|name| station.identify(&photograph(name, 1)).unwrap().main.class);
    assert_eq!(classes, [None, Some("bracket".to_owned())]);
    assert_eq!(scratch.run("identify --data data --json bolt.png stranger.png").column("class"), ["null", "bracket"]);
}
