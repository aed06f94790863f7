//! Runs of parts on a line, and what else the line does with the close look.

use std::{thread, time::Duration};

use edge_runtime::{
    Library, Selection,
    firmware::{Purpose, Rejection, Review, RunResult},
    library::settling,
    picture::Picture,
    settings::TriggerMode,
};
use image::Rgb;

use super::rig::{Rig, wait_until};
use crate::{
    Scratch,
    belt::frames,
    plates::{GOOD, Plate},
};

#[test]
fn the_button_teaches_a_run_leaves_its_odd_one_for_review_and_undoes_it_all() {
    let scratch = Scratch::new();
    let rig = Rig::start(&scratch, |_| {});
    let begin = || {
        rig.wires.button.press_for_run();
        wait_until("a run", || rig.station.status().run.is_some());
    };
    begin();
    rig.wires.button.press(3);
    wait_until("its end", || rig.station.status().run.is_none());

    begin();
    rig.play(frames(&["gear", "gear", "gear", "stranger", "gear", "gear", "gear", "gear"]));
    wait_until("eight parts", || rig.station.status().run.unwrap().parts == 8);
    assert_eq!(rig.station.read(Library::classes).unwrap(), [], "nothing is taught before the run is finished");
    rig.wires.button.press(1);
    assert_eq!(rig.teaching(), "taught part-1 7");
    wait_until("its end", || rig.station.status().run.is_none());
    let waiting = rig.station.records(Selection::Unreviewed, None, 9).unwrap();
    assert_eq!(Vec::from_iter(waiting.iter().map(|record| record.number)), [Some(4)]);
    rig.station.review(waiting[0].id, Review::Confirmed).unwrap();
    rig.wires.button.press(3);
    assert_eq!(rig.teaching(), "undone part-1");
    assert_eq!(rig.station.read(Library::classes).unwrap(), []);
}

#[test]
fn a_run_teaches_its_own_parts_alone_whether_or_not_they_were_embedded_as_they_came() {
    let scratch = Scratch::new();
    let rig = Rig::start(&scratch, |_| {});
    let send = |kind: &str, count: usize, total: usize| {
        rig.play(frames(&vec![kind; count]));
        wait_until("its parts", || rig.station.status().run.unwrap().parts == total);
    };
    let leave_time_to_embed = || thread::sleep(Duration::from_secs(2));
    rig.station.begin_run(Purpose::TeachNew { name: None }).unwrap();
    send("stranger", 2, 2);
    leave_time_to_embed();
    rig.station.cancel_run();
    rig.station.begin_run(Purpose::TeachNew { name: None }).unwrap();
    send("gear", 4, 4);
    leave_time_to_embed();
    send("gear", 1, 5);
    let RunResult::Taught(taught) = rig.station.finish_run(false).unwrap() else { panic!("it was no trial") };
    assert_eq!(
        (taught.parts, taught.views.len(), taught.odd),
        (5, 4, vec![]),
        "each film begins with the very same gear"
    );
}

#[test]
fn a_hold_on_a_look_alike_adds_no_view_to_the_class_that_it_only_just_passes_for() {
    let scratch = Scratch::with_plate(1);
    scratch.run("limits --data data --close-look off").ok();
    let twin = Plate { scale: 1.15, ..GOOD };
    scratch.save("twin.png", &twin.draw(0.0));
    let score = scratch.run("identify --data data --json twin.png").ok().json()[0]["score"].as_f64().unwrap();
    scratch.run(&format!("program set --data data all --threshold {}", 1.0 - 1.5 * (1.0 - score))).ok();
    let rig = Rig::launch(&scratch, |_| {});
    rig.play([vec![Picture::from_pixel(300, 300, Rgb([201; 3])); 8], vec![twin.draw(0.0); 20]].concat());
    rig.wires.button.press(0);
    rig.wires.button.set(true);
    assert_eq!(rig.teaching(), "known plate");
    rig.play(vec![twin.draw(0.0); 60]);
    rig.wires.button.set(false);
    assert_eq!(rig.station.read(Library::classes).unwrap()[0].views, 1);
}

#[test]
fn a_trigger_rejects_another_number_of_parts_than_the_program_demands() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |settings| settings.trigger.mode = TriggerMode::Demand);
    rig.stop_in_view("gear");
    for (parts, reason) in [(2, Some(Rejection::Count)), (1, None)] {
        scratch.run(&format!("program set --data data all --parts {parts}")).ok();
        wait_until("the program", || rig.station.status().parts == Some(parts));
        rig.station.trigger().unwrap();
        assert_eq!(rig.verdict().reason, reason);
    }
}

#[test]
fn a_settling_class_is_shown_takes_a_part_once_and_takes_none_in_a_trial() {
    let scratch = Scratch::taught();
    let mut rig = Rig::start(&scratch, |settings| settings.trigger.mode = TriggerMode::Demand);
    let trigger = || {
        rig.station.trigger().unwrap();
        assert!(rig.verdict().passed);
    };
    rig.stop_in_view("gear");
    rig.station.begin_run(Purpose::Challenge { class_id: None }).unwrap();
    trigger();
    rig.station.cancel_run();
    assert!(rig.station.status().settling.is_none());

    (0..3).for_each(|_| trigger());
    wait_until("a sample", || rig.station.status().settling.is_some_and(|class| class.settling.taken > 0));
    assert_eq!(rig.station.status().settling.unwrap().name, "gear");
    rig.stop();
    assert_eq!(rig.station.read(|library| settling::of_class(library, 2)).unwrap().taken, 1);
}

#[test]
fn a_run_goes_on_after_a_restart_is_finished_once_and_says_so_if_it_lapses() {
    let scratch = Scratch::new();
    let history = || rusqlite::Connection::open(scratch.path("data/history.sqlite3")).unwrap();
    let rig = Rig::start(&scratch, |_| {});
    rig.station.begin_run(Purpose::TeachNew { name: Some("gear".to_owned()) }).unwrap();
    rig.play(frames(&["gear"; 4]));
    drop(rig);
    let rig = Rig::start(&scratch, |_| {});
    assert_eq!(rig.station.status().run.unwrap().parts, 4);
    let unfinished: String = history().query_row("SELECT state FROM memory", [], |row| row.get(0)).unwrap();
    rig.play(frames(&["gear"; 2]));
    wait_until("six parts", || rig.station.status().run.unwrap().parts == 6);
    rig.station.finish_run(false).unwrap();
    assert_eq!(rig.station.records(Selection::Reviewed, None, 9).unwrap().len(), 6);
    drop(rig);

    // The power was cut between the library's write and the history's.
    history().execute("UPDATE memory SET state = ?", [unfinished]).unwrap();
    let rig = Rig::start(&scratch, |_| {});
    assert_eq!(rig.station.status().run, None);
    rig.station.begin_run(Purpose::Challenge { class_id: None }).unwrap();
    drop(rig);
    history().execute_batch("UPDATE memory SET state = json_set(state, '$.run.time', 0)").unwrap();
    let rig = Rig::start(&scratch, |_| {});
    assert_eq!(rig.teaching(), "Nothing");
    assert_eq!(scratch.run("changes --data data --json --limit 1").column("action"), ["drop-run"]);
}
