//! Taking changes back on the command line, and what the commands say of a program.

use edge_runtime::library::programs;

use crate::Scratch;

impl Scratch {
    fn last_change(&self) -> String {
        self.run("changes --data data --json --limit 1").ok().column("id").remove(0)
    }

    fn undo(&self, change: &str) -> crate::Outcome {
        self.run(&format!("undo --data data {change}"))
    }

    fn programs(&self) -> String {
        self.run("program list --data data").ok().stdout
    }
}

#[test]
fn a_deleted_class_comes_back_with_its_id_its_views_and_its_programs() {
    let scratch = Scratch::taught();
    scratch.run("program set --data data bolts --accept bolt").ok();
    let state = || {
        let ask = |command| scratch.run(&format!("{command} --data data")).ok();
        ["list --json", "program list", "identify --json bolt.png"].map(ask).map(|said| said.stdout + &said.stderr)
    };
    let before = state();
    let notes = scratch.run("remove --data data bolt").ok().stderr;
    let removal = scratch.last_change();
    assert!(notes.contains("only class of the program bolts") && notes.contains(&format!("undo {removal}")), "{notes}");

    scratch.run("rename --data data gear bolt").ok();
    scratch.undo(&removal).fails_with(&["another class is named \"bolt\""]);
    scratch.undo(&scratch.last_change()).ok();
    assert_eq!(scratch.undo(&removal).ok().stdout, "undone: Deleted the class bolt (views: 1)\n");
    assert_eq!(state(), before);
    scratch.undo(&removal).fails_with(&["undone already"]);
    scratch.undo("999").fails_with(&["no change with the id 999"]);
    scratch.run("check --data data").ok();
}

#[test]
fn what_is_deleted_stays_out_of_a_backup_and_only_the_latest_deletions_are_kept() {
    let scratch = Scratch::taught();
    scratch.run("remove --data data bolt").ok();
    scratch.run("backup --data data saved").ok();
    let discarded = |file: &str| -> i64 {
        let library = rusqlite::Connection::open(scratch.path(file)).unwrap();
        library.query_row("SELECT count(DISTINCT change_id) FROM discarded", [], |row| row.get(0)).unwrap()
    };
    assert_eq!([discarded("data/library.sqlite3"), discarded("saved")], [1, 0]);

    let mut library = edge_runtime::Library::open(&scratch.path("data")).unwrap();
    for _ in 0..102 {
        let id = programs::save(&mut library, None, "trial", &[].into(), &[].into(), Default::default()).unwrap();
        programs::remove(&mut library, id).unwrap();
    }
    assert_eq!(discarded("data/library.sqlite3"), 1 + 100);
    assert_eq!(library.deleted_classes().unwrap()[0].subject, "bolt", "other kinds do not push a class out");
}

#[test]
fn a_teaching_and_a_restore_are_undone_and_nothing_from_before_a_restore_is() {
    let scratch = Scratch::taught();
    let names = || scratch.run("list --data data --json").ok().column("name");
    scratch.run("backup --data data saved").ok();
    scratch.run("enroll --data data --name bracket stranger.png").ok();
    scratch.undo(&scratch.last_change()).ok();
    assert_eq!(names(), ["bolt", "gear"]);
    scratch.undo(&scratch.last_change()).ok();
    scratch.run("remove --data data gear").ok();
    let removal = scratch.last_change();
    scratch.run("restore --data data saved").ok();
    scratch.undo(&removal).fails_with(&["cannot be undone"]);
    scratch.undo(&scratch.last_change()).ok();
    assert_eq!(names(), ["bolt", "bracket"]);
}

#[test]
fn a_program_says_what_is_cleared_changes_one_value_and_takes_back_only_that() {
    let scratch = Scratch::taught();
    let program = |words: &str| scratch.run(&format!("program {words} --data data"));
    program("set p --accept bolt --accept gear --threshold 0.9 --max-turn 12.3").ok();
    assert!(scratch.programs().ends_with("p: passes bolt, gear; max turn 12.3, threshold 0.9\n"));

    let changed = program("change p --threshold 0.95 --reject gear").ok().stdout;
    assert!(changed.ends_with("no longer passes gear; threshold from 0.9 to 0.95\n"), "{changed}");
    let first = scratch.last_change();
    program("change p --clear max-turn --gain 3").ok();
    scratch.undo(&first).ok();
    assert!(scratch.programs().ends_with("p: passes bolt, gear; gain 3, threshold 0.9\n"));
    let revert = scratch.last_change();
    program("change p --threshold 0.8").ok();
    scratch.undo(&revert).fails_with(&["has been changed again"]);

    let notes = program("set p --accept bolt --gain 3").ok().stderr;
    assert!(notes.contains("cleared, since it was not given: threshold 0.8, the class gear;"), "{notes}");
    assert!(program("change p --reject bolt").ok().stderr.contains("rejects every part"));
    assert!(program("set empty").ok().stderr.contains("rejects every part"));
    for (words, reason) in [
        ("change p", "say what to change"),
        ("change p --threshold nan", "not a finite number"),
        ("change p --threshold 95", "threshold is 95"),
        ("change p --gain 1 --clear gain", "both given and cleared"),
        ("change all --reject bolt", "passes every class"),
        ("change q --gain 1", "no program named"),
    ] {
        program(words).fails_with(&[reason]);
    }
    assert_eq!(program("change p --clear colour").code, 2);
}

#[test]
fn a_mistyped_folder_gets_no_library() {
    let scratch = Scratch::new();
    for command in ["lock", "unlock", "lot 7", "undo 1", "report", "program change all --gain 1"] {
        scratch.run(&format!("{command} --data dtaa")).fails_with(&["dtaa", "no library"]);
    }
    assert!(!scratch.path("dtaa").exists());
}
