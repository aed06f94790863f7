//! One view, and then the line's own parts.

use std::fs;

use crate::{
    Scratch,
    plates::{GOOD, Plate},
};

/// One view lets it pass.
const FLAWED: Plate = Plate { spot: Some((4.0, 97.0)), ..GOOD };

impl Scratch {
    /// Runs the plates past, and gives how many passed and what the station said.
    fn send(&self, plates: &[Plate], first: u32) -> (usize, String) {
        fs::remove_dir_all(self.path("belt")).ok();
        self.belt_of("belt", plates, first);
        let outcome = self.run("run --data data --source belt --json").ok();
        assert_eq!(outcome.json().len(), plates.len());
        (outcome.column("passed").iter().filter(|passed| *passed == "true").count(), outcome.stderr)
    }

    fn limits(&self) -> String {
        self.run("limits --data data").ok().stdout
    }
}

#[test]
fn a_class_settles_across_a_restart_leaves_its_odd_parts_for_review_and_is_undone() {
    let scratch = Scratch::with_plate(1);
    let line = Vec::from_iter((0..30).map(|number| if number % 10 == 4 { FLAWED } else { GOOD }));
    assert_eq!(scratch.send(&line[..18], 1).0, 18);
    assert!(scratch.limits().contains("not settled, with 18 of 30 parts"));
    assert!(scratch.run("sign-off --data data").ok().stdout.contains("plate has not settled"));

    let (passed, said) = scratch.send(&line[18..], 19);
    assert!(passed == 12 && said.contains("plate has settled on 30 parts; Review has 3"), "{passed}, {said}");
    let records = scratch.run("history --data data --json").json();
    let odd = records
        .iter()
        .rev()
        .enumerate()
        .filter(|(_, record)| record["has_picture"] == true && record["explanation"].is_string());
    assert_eq!(Vec::from_iter(odd.map(|(place, _)| place)), [4, 14, 24]);
    assert_eq!([scratch.send(&[GOOD; 6], 40).0, scratch.send(&[FLAWED; 6], 50).0], [6, 0]);
    assert!(!scratch.run("sign-off --data data").ok().stdout.contains("not settled"));

    scratch.run("backup --data data saved").ok();
    fs::remove_dir_all(scratch.path("data/patterns")).unwrap();
    assert_eq!(scratch.judge(FLAWED, "cause"), "difference");
    scratch.run("remove --data data plate").ok();
    scratch.undo_last();
    assert_eq!(scratch.judge(FLAWED, "cause"), "difference");

    let changes = scratch.run("changes --data data --json").json();
    let settling = changes.iter().find(|change| change["action"] == "settle").unwrap();
    scratch.run(&format!("undo --data data {}", settling["id"])).ok();
    assert!(scratch.limits().contains("with 0 of 30 parts") && scratch.judge(FLAWED, "verdict") == "known");
    scratch.run("restore --data data saved").ok();
    assert_eq!(scratch.judge(FLAWED, "cause"), "difference");
}

#[test]
fn a_view_that_is_odd_among_the_lines_parts_is_asked_about_until_one_of_those_is_taught() {
    let scratch = Scratch::new();
    scratch.run(&format!("enroll --data data --name plate {}", scratch.plates("odd", FLAWED, 0, 1))).ok();
    let (passed, said) = scratch.send(&[GOOD; 32], 1);
    assert!(passed == 32 && said.contains("view-odd") && !said.contains("has settled"), "{passed}, {said}");
    assert!(scratch.limits().contains("its views are unlike the line's parts"));

    scratch.run(&format!("enroll --data data --name plate {}", scratch.plates("good", GOOD, 0, 1))).ok();
    let (_, said) = scratch.send(&[GOOD; 2], 40);
    assert!(!said.contains("view-odd") && said.contains("has settled"), "{said}");
}

#[test]
fn nothing_settles_while_teaching_is_locked_or_on_a_class_that_was_taught_enough() {
    let scratch = Scratch::with_plate(1);
    assert!(scratch.run("lock --data data").ok().stderr.contains("plate has not settled"));
    assert_eq!(scratch.send(&[GOOD; 3], 1).0, 3);
    scratch.run("unlock --data data").ok();
    scratch.write("locked.toml", "[teaching]\nlocked = true");
    scratch.run("run --data data --source belt --config locked.toml").ok();
    assert!(scratch.limits().contains("with 0 of 30 parts"));

    scratch.run(&format!("enroll --data data --name plate --run {}", scratch.plates("run", GOOD, 1, 20))).ok();
    assert_eq!(scratch.send(&[GOOD; 3], 30).0, 3);
    let samples = "SELECT count(part_id) FROM samples";
    let library = rusqlite::Connection::open(scratch.path("data/library.sqlite3")).unwrap();
    assert_eq!(library.query_row(samples, [], |row| row.get(0)), Ok(0));
    assert_eq!(scratch.run("lock --data data").ok().stderr, "");
}

#[test]
fn settled_limits_follow_a_rescale() {
    let scratch = Scratch::with_plate(1);
    scratch.send(&[GOOD; 30], 1);
    let nearer = Plate { scale: 1.3, ..GOOD };
    scratch.run(&format!("rescale --data data --name plate {}", scratch.plates("near", nearer, 0, 1))).ok();
    assert_eq!([scratch.judge(nearer, "verdict"), scratch.judge(GOOD, "cause")], ["known", "outline"]);
    assert_eq!(scratch.judge(Plate { scale: 1.4, ..GOOD }, "cause"), "outline");
}
