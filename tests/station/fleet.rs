//! Carrying classes to a station whose camera is nearer.

use glam::Vec2;

use crate::{
    Scratch,
    forks::{Camera, FORK, Fork, PLAIN},
};

const NEARER: Camera = Camera { mm_per_pixel: 0.4, size: [360, 360], ..PLAIN };

impl Scratch {
    fn fingerprints(&self, data: &str) -> Vec<String> {
        self.run(&format!("list --data {data} --json")).ok().column("fingerprint")
    }

    /// Gives `data` a class of its own, and a scale from a chessboard.
    fn set_up_nearer(&self) {
        self.save("other.png", &NEARER.shoot(Fork { size: Vec2::new(0.5, 1.2), ..FORK }, Vec2::ZERO, 0.0));
        self.run("enroll --data data --name other other.png").ok();
        self.save("board.png", &NEARER.chessboard(10.0));
        self.run("scale --data data --square-mm 10 board.png").ok();
    }
}

/// A station that has a scale, and a fork with a gauge in millimetres.
fn exported() -> Scratch {
    let scratch = Scratch::new();
    scratch.run(&format!("enroll --data first --run --name fork {}", scratch.forks(PLAIN, FORK, 0, 20))).ok();
    scratch.run("scale --data first --length-mm 80 0.png").ok();
    scratch
        .run("gauge set --data first --class fork slot --on 0.png --width 170,130,200,130 --min 14.5 --max 15.5")
        .ok();
    scratch.run("export --data first --class fork fork.classes").ok();
    scratch
}

#[test]
fn a_nearer_camera_accepts_the_good_parts_and_refuses_the_next_size() {
    let scratch = exported();
    scratch.set_up_nearer();
    let scale = scratch.run("scale --data data").ok().stdout;
    assert!(scratch.run("import --data data fork.classes").ok().stdout.contains("added fork"));
    assert_eq!(scratch.run("scale --data data").ok().stdout, scale);
    assert!(scratch.fingerprints("data").contains(&scratch.fingerprints("first")[0]));

    let passes = |fork, count| {
        let answers = scratch.run(&format!("identify --data data --json {}", scratch.forks(NEARER, fork, 100, count)));
        answers.ok().json().iter().filter(|answer| answer["passed"] == true && answer["class"] == "fork").count()
    };
    let good = passes(FORK, 40);
    println!("{good} of 40");
    assert!(good >= 38, "{good}");
    // Their slots are right, so only their size tells.
    for size in [0.8, 1.25] {
        assert_eq!(passes(Fork { size: Vec2::splat(size), slot: FORK.slot / size, ..FORK }, 5), 0);
    }
    assert_eq!(passes(Fork { slot: 16.0, ..FORK }, 5), 0);
}

#[test]
fn an_import_replaces_its_namesake_is_undone_whole_and_a_wrong_file_changes_nothing() {
    let scratch = exported();
    scratch.run("enroll --data data --name fork 3.png").ok();
    scratch.run("import --data data fork.classes").fails_with(&["millimetres", "scale"]);
    scratch.run("scale --data data --length-mm 80 3.png").ok();
    let before = scratch.fingerprints("data");
    scratch.run("import --data data 3.png").fails_with(&["3.png cannot be imported"]);
    scratch.run("import --data new missing.classes").fails_with(&["missing.classes cannot be read"]);
    assert!(!scratch.path("new").exists());
    scratch.run("import --data data --class spoon fork.classes").fails_with(&["spoon"]);
    scratch.run("restore --data data fork.classes").fails_with(&["import"]);
    assert_eq!(scratch.fingerprints("data"), before);

    assert!(scratch.run("import --data data fork.classes").ok().stdout.contains("replaced fork"));
    assert_eq!(scratch.fingerprints("data"), scratch.fingerprints("first"));
    assert_eq!(scratch.run("list --data data --json").column("id"), ["1"]);
    scratch.undo_last();
    assert_eq!(scratch.fingerprints("data"), before);
    assert_ne!(before, scratch.fingerprints("first"));
    scratch.run("check --data data").ok();
}

#[test]
fn a_restore_says_that_it_replaces_the_stations_own_scale() {
    let scratch = exported();
    scratch.set_up_nearer();
    scratch.run("backup --data first first.backup").ok();
    let said = scratch.run("restore --data data first.backup").ok().stderr;
    assert!(said.contains("scale") && said.contains("import"), "{said}");
}
