//! Teaching by running and look-alikes, on the command line.

use crate::{
    Scratch,
    plates::{GOOD, Plate},
};

#[test]
fn a_run_learns_from_every_part_sets_odd_ones_aside_and_is_undone_at_once() {
    let scratch = Scratch::new();
    let odd = [
        ("spot", Plate::spotted(8.0)),
        ("mirror", Plate { is_mirrored: true, ..GOOD }),
        ("big", Plate { scale: 1.2, ..GOOD }),
    ];
    let files = odd.map(|(name, plate)| scratch.plates(name, plate, 7, 1)).join(" ");
    let said = scratch
        .run(&format!("enroll --data data --run --name plate {files} {}", scratch.plates("run", GOOD, 0, 22)))
        .ok();
    assert!(
        said.stdout.contains("Learnt plate from 22 of 25 parts, kept 20 as views, and set 3 aside as odd"),
        "{said:?}"
    );
    assert!(said.stdout.contains("Of the last 10, 10 would have passed. That is enough."), "{said:?}");
    assert!(scratch.run("limits --data data").stdout.contains("taught from 22 parts"));
    assert_eq!(scratch.judge(GOOD, "class"), "plate");
    for (name, plate) in odd {
        assert!(said.stderr.contains(&format!("{name}/7.png: it is unlike the others")), "{said:?}");
        assert_eq!(scratch.judge(plate, "verdict"), "unfamiliar");
    }
    scratch.undo_last();
    assert_eq!(scratch.run("list --data data").ok().stdout, "");
}

#[test]
fn three_parts_with_the_same_flaw_do_not_vouch_for_each_other_unless_they_are_forced() {
    let (scratch, flawed) = (Scratch::new(), Plate::spotted(4.0));
    let parts = (0..30).map(|number| scratch.plates("run", if number % 10 == 4 { flawed } else { GOOD }, number, 1));
    let enroll = format!("enroll --data data --run --name plate {}", Vec::from_iter(parts).join(" "));
    let said = scratch.run(&enroll).ok();
    assert_eq!(said.stderr.matches("4.png: it is unlike the others").count(), 3, "{said:?}");
    assert!(said.stdout.contains("set 3 aside") && scratch.judge(flawed, "cause") == "difference", "{said:?}");
    // The class passes these already, so they are not odd the second time either.
    assert!(scratch.run(&enroll).ok().stdout.contains("from 27 of 30 parts, kept 0 as views, and set 3 aside"));
    scratch.undo_last();
    assert!(scratch.run("limits --data data").stdout.contains("taught from 27 parts"));
    scratch.run(&format!("{enroll} --force")).ok();
    assert_eq!(
        scratch.run("identify --data data --json run/4.png run/14.png run/24.png").column("class"),
        ["plate"; 3]
    );
}

#[cfg(unix)]
#[test]
fn a_run_that_is_killed_at_any_write_teaches_all_or_nothing() {
    let scratch = Scratch::new();
    scratch
        .run(&format!("enroll --data data --name bar {}", scratch.plates("bar", Plate { notch: 0.0, ..GOOD }, 0, 1)))
        .ok();
    let enroll = format!("enroll --data data --run --name plate {}", scratch.plates("run", GOOD, 0, 8));
    let kills = (1..).take_while(|step| {
        scratch.is_killed_at(150 * step, &enroll) && scratch.run("list --data data").ok().stdout == "bar (1 view)\n"
    });
    assert!(kills.count() > 3);
    assert_eq!(scratch.run("list --data data").ok().stdout, "bar (1 view)\nplate (8 views)\n");
    scratch.run("check --data data").ok();
}

#[cfg(unix)]
#[test]
fn a_video_of_five_parts_is_taught_by_running_and_its_samples_keep_the_sources_resolution() {
    let (scratch, mut plates) = (Scratch::new(), [GOOD; 23]);
    plates[3] = Plate::spotted(8.0);
    scratch.belt_of("frames", &plates, 0);
    let mut film = scratch.command(
        "ffmpeg",
        "-v error -i frames/%d.bmp -vf scale=900:900 -c:v libx264 -preset ultrafast -crf 10 line.mp4",
    );
    crate::Outcome::of(&mut film).ok();
    let said = scratch.run("enroll --data data --name plate line.mp4").ok();
    assert!(said.stdout.contains("from 22 of 23 parts, kept 20 as views, and set 1 aside"), "{said:?}");
    let library = rusqlite::Connection::open(scratch.path("data/library.sqlite3")).unwrap();
    let sql = "SELECT diameter, source_diameter, close_up FROM samples";
    let (diameter, source, jpeg): (f32, f32, Vec<u8>) = library.query_row(sql, [], |row| row.try_into()).unwrap();
    let side = image::load_from_memory(&jpeg).unwrap().width() as f32;
    assert!(diameter == source && diameter > 400.0 && side > 1.45 * diameter, "{diameter} of {source} in {side}");
}

#[test]
fn a_run_that_is_short_or_seems_to_be_of_another_class_teaches_nothing_without_force() {
    let scratch = Scratch::with_plate(1);
    let run = |flags: &str, plate: Plate, count: u32| {
        scratch.run(&format!("enroll --data data --run {flags} {}", scratch.plates("run", plate, 20, count)))
    };
    run("--name plate", GOOD, 4).fails_with(&["has 4 whole parts, and needs at least 5"]);
    run("--name twin", GOOD, 5).fails_with(&["known as \"plate\"", "--force"]);
    run("--name plate", Plate { notch: 0.0, scale: 0.5, ..GOOD }, 5).fails_with(&["unlike \"plate\""]);
    assert_eq!(scratch.run("list --data data").stdout, "plate (1 view)\n");
    let forced = run("--name twin --force", GOOD, 5).ok();
    assert!(
        forced.stdout.contains("More parts would help") && forced.stderr.contains("looks like the class"),
        "{forced:?}"
    );
}

#[test]
fn look_alikes_that_are_both_taught_are_told_apart_and_one_part_under_two_names_is_not() {
    for other in [Plate::spotted(5.0), Plate { is_mirrored: true, ..GOOD }, Plate { scale: 1.15, ..GOOD }] {
        let scratch = Scratch::with_plate(5);
        let files = scratch.plates("other", other, 10, 5);
        scratch.run(&format!("enroll --data data --name other {files}")).ok();
        assert_eq!([scratch.judge(GOOD, "class"), scratch.judge(other, "class")], ["plate", "other"]);
        assert_eq!(scratch.run(&format!("identify --data data --json {files}")).column("class"), ["other"; 5]);
    }
    let scratch = Scratch::with_plate(1);
    scratch.run("enroll --data data --name again views/0.png").ok();
    assert_eq!(scratch.judge(GOOD, "cause"), "rival");
}

#[test]
fn the_margin_and_a_classs_own_threshold_can_be_set() {
    let scratch = Scratch::with_plate(1);
    scratch
        .run(&format!(
            "enroll --data data --name spotted {}",
            scratch.plates("other", Plate { spot: Some((2.0, 90.0)), ..GOOD }, 0, 1)
        ))
        .ok();
    scratch.run("limits --data data --close-look off").ok();
    let verdict_at = |margin: &str| {
        scratch.run(&format!("program set --data data all --margin {margin}")).ok();
        scratch.judge(GOOD, "verdict")
    };
    assert_eq!([verdict_at("100"), verdict_at("1")], ["ambiguous", "known"]);
    scratch.run("program set --data data all --margin 0.9").fails_with(&["margin is 0.9"]);

    scratch.run("remove --data data spotted").ok();
    scratch.run("limits --data data --threshold 1.5 plate").fails_with(&["threshold is 1.5"]);
    scratch.run("limits --data data --threshold 0.999 plate").ok();
    assert_eq!(scratch.judge(GOOD, "cause"), "look");
    assert!(
        scratch.run("identify --data data views/0.png").stdout.contains("its score is below the threshold of 0.999")
    );
    scratch.undo_last();
    assert_eq!(scratch.judge(GOOD, "class"), "plate");
}

#[test]
fn calibrating_for_no_stranger_lets_none_of_the_given_ones_pass() {
    let scratch = Scratch::with_plate(3);
    scratch.run("limits --data data --close-look off").ok();
    scratch.plates("given/plate", GOOD, 20, 3);
    let strangers = scratch.plates("given/spotted", Plate::spotted(9.0), 20, 6);
    let passed =
        || scratch.run(&format!("identify --data data --json {strangers}")).column("verdict").contains(&"known".into());
    assert!(passed());
    scratch.run("calibrate --data data --from given --strangers-passed 0%").ok();
    assert!(!passed());
}

#[test]
fn a_run_of_several_kinds_is_refused_if_they_are_known_and_named_if_they_are_not() {
    let kinds = [("plate", GOOD), ("bar", Plate { notch: 0.0, ..GOOD }), ("small", Plate { scale: 0.5, ..GOOD })];
    let scratch = Scratch::new();
    let mixed = kinds.map(|(name, plate)| scratch.plates(name, plate, 1, 4)).join(" ");
    let said = scratch.run(&format!("enroll --data new --run --name all {mixed}")).ok();
    assert!(said.stderr.contains("different things"), "{said:?}");
    for (name, plate) in kinds {
        scratch.run(&format!("enroll --data data --name {name} {}", scratch.plates(name, plate, 0, 1))).ok();
    }
    scratch.run(&format!("enroll --data data --run --name all {mixed}")).fails_with(&["several kinds", "4 as \"bar\""]);
}

#[test]
fn a_name_that_differs_only_in_case_makes_no_twin() {
    let scratch = Scratch::with_plate(1);
    scratch.run("enroll --data data --name PLATE views/0.png").fails_with(&["only in case", "\"plate\""]);
    scratch.run("enroll --data data --name Ösen views/0.png").ok();
    scratch.run("rename --data data plate öSEN").fails_with(&["only in case"]);
    scratch.run("rename --data data plate Plate").ok();
}
