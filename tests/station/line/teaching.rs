use edge_runtime::{
    Error, Library, Selection,
    firmware::{Event, Lock, Review, Teaching},
    picture::Picture,
};

use super::rig::{Rig, wait_until};
use crate::{Scratch, belt::frames};

#[test]
fn a_press_teaches_a_part_for_good_and_a_second_press_nothing() {
    let scratch = Scratch::new();
    let rig = Rig::start(&scratch, |_| {});
    rig.stop_in_view("gear");
    assert!(!rig.verdict().passed);
    rig.wires.button.press(1);
    assert_eq!(rig.teaching(), "taught part-1 1");
    wait_until("the green lamp", || rig.wires.green.rises() == 1);
    rig.wires.button.press(1);
    assert_eq!(rig.teaching(), "known part-1");
    drop(rig);

    let rig = Rig::start(&scratch, |_| {});
    ["gear", "stranger"].iter().for_each(|part| rig.pass_by(part));
    assert_eq!([rig.verdict().class_id, rig.verdict().class_id], [Some(1), None]);
    let changes = scratch.run("changes --data data --json").ok();
    assert_eq!([changes.column("origin"), changes.column("action")], [["button"], ["teach"]]);
}

#[test]
fn a_press_on_an_empty_belt_teaches_the_next_part_into_the_program_and_three_undo_just_that() {
    let scratch = Scratch::taught();
    scratch.run("program set --data data gears --accept gear").ok();
    scratch.run("program switch --data data gears").ok();
    let rig = Rig::start(&scratch, |_| {});
    rig.wires.button.press(1);
    rig.next(|event| (event == Event::Teaching(Teaching::Waiting)).then_some(()));
    rig.pass_by("stranger");
    assert_eq!(rig.teaching(), "taught part-3 1");
    rig.pass_by("stranger");
    assert!(rig.station.status().last.unwrap().passed);

    for outcome in ["undone part-3", "Nothing"] {
        rig.wires.button.press(3);
        assert_eq!(rig.teaching(), outcome);
    }
    rig.pass_by("stranger");
    assert!(!rig.verdict().passed);
    assert_eq!(scratch.run("list --data data --json").column("name"), ["bolt", "gear"]);
}

#[test]
fn a_hold_adds_views_that_differ_and_undo_takes_back_the_whole_hold() {
    let scratch = Scratch::new();
    let rig = Rig::start(&scratch, |_| {});
    rig.stop_in_view("gear");
    rig.wires.button.press(0);
    rig.wires.button.set(true);
    assert_eq!(rig.teaching(), "taught part-1 1");
    // Its other face is painted.
    let front = frames(&["gear"]).swap_remove(16);
    let [x, y, width, height] = rig.station.live().unwrap().parts[0].bounds;
    let is_painted = |at: u32, from: u32, length: u32| (from + length / 4..from + 3 * length / 4).contains(&at);
    let paint = |u, v| {
        if is_painted(u, x, width) && is_painted(v, y, height) { image::Rgb([200, 20, 20]) } else { front[(u, v)] }
    };
    rig.play(vec![Picture::from_fn(front.width(), front.height(), paint)]);
    assert_eq!(rig.teaching(), "taught part-1 2");
    rig.move_on("gear");
    rig.stop_in_view("stranger");
    rig.wires.button.set(false);
    rig.wires.button.press(3);
    assert_eq!(rig.teaching(), "undone part-1");
    assert_eq!(rig.station.read(Library::classes).unwrap(), []);
}

#[test]
fn undo_leaves_a_restored_library_alone() {
    let scratch = Scratch::new();
    scratch.save("bolt.png", &crate::photograph("bolt", 0));
    scratch.run("enroll --data other --name bolt bolt.png").ok();
    scratch.run("backup --data other saved").ok();
    let rig = Rig::start(&scratch, |_| {});
    rig.stop_in_view("gear");
    rig.wires.button.press(1);
    assert_eq!(rig.teaching(), "taught part-1 1");
    scratch.write("data/library.sqlite3", "");
    scratch.run("restore --data data saved").ok();
    scratch.run("enroll --data data --name later bolt.png").ok();
    rig.wires.button.press(3);
    assert_eq!(rig.teaching(), "Nothing");
    assert_eq!(scratch.run("list --data data").stdout, "bolt (1 view)\nlater (1 view)\n");
}

#[test]
fn each_lock_stops_teaching_and_editing_but_not_a_changeover() {
    let scratch = Scratch::taught();
    scratch.run("program set --data data gears --accept gear").ok();
    for lock in [Lock::Setting, Lock::Key, Lock::Switch] {
        let rig = Rig::start(&scratch, |settings| settings.teaching.locked = lock == Lock::Setting);
        rig.wires.key.set(lock == Lock::Key);
        if lock == Lock::Switch {
            scratch.run("lock --data data").ok();
        }
        wait_until("the lock", || rig.station.status().lock == Some(lock));
        rig.stop_in_view("stranger");
        for presses in [1, 3] {
            rig.wires.button.press(presses);
            assert_eq!(rig.teaching(), "Locked");
        }
        assert!(matches!(rig.station.edit(|library| library.remove("gear")), Err(Error::Locked(by)) if by == lock));
        rig.station.request_program(1).carry_out().unwrap();
    }
    assert_eq!(scratch.run("list --data data --json").column("name"), ["bolt", "gear"]);
}

#[test]
fn a_reviewed_reject_becomes_a_view_once() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |settings| settings.region = Some([40, 20, 400, 230]));
    rig.pass_by("stranger");
    let [x, y, width, height] = rig.verdict().answer.parts[0].bounds;
    assert!((x + width / 2).abs_diff(240) < 20 && (y + height / 2).abs_diff(135) < 20, "boxes are in the whole frame");
    let unreviewed = || rig.station.history(|history| history.records(Selection::Unreviewed, None, 9)).unwrap();
    let [record] = &unreviewed()[..] else { panic!("{:?}", unreviewed()) };
    let shows = || Review::NewClass { name: Some("bracket".to_owned()), accept: true };
    assert_eq!(rig.station.review(record.id, shows()).unwrap().unwrap().class.id, 3);
    assert!(rig.station.review(record.id, Review::Class(1)).unwrap_err().to_string().contains("taught already"));
    assert_eq!(unreviewed(), []);
    rig.pass_by("stranger");
    assert_eq!(rig.verdict().class_id, Some(3));
}

#[test]
fn review_teaches_no_part_that_was_cut_off() {
    let scratch = Scratch::new();
    let rig = Rig::start(&scratch, |settings| settings.region = Some([0, 0, 480, 140]));
    rig.pass_by("gear");
    assert!(!rig.verdict().passed);
    let taught = rig.station.review(1, Review::NewClass { name: None, accept: true });
    assert!(matches!(&taught, Err(Error::Refused(reason)) if reason.contains("cut off")), "{taught:?}");
    assert_eq!(rig.station.review(1, Review::Confirmed).unwrap(), None);
}
