//! One part has one id, one result and one pulse, whatever happens while it is in view.

use edge_runtime::{
    Fault, Verdict,
    firmware::{Inspection, Rejection},
    picture::Picture,
};

use super::rig::{Condition, MIDDLE, Rig, wait_until};
use crate::{Scratch, belt::frames};

fn lying(part: &str) -> Vec<Picture> {
    vec![frames(&[part]).swap_remove(MIDDLE); 12]
}

impl Rig {
    /// The camera is gone for a while, and then shows these pictures.
    fn lose_the_camera(&self, then: Vec<Picture>) {
        self.set_condition(Condition::Unplugged);
        self.await_faults(&[Fault::CameraMissing]);
        self.camera.lock().unwrap().pictures = then.into();
        self.set_condition(Condition::Working);
        self.await_faults(&[]);
        self.play(Vec::new());
    }

    /// Lets a bolt follow, whose verdict must be the next, and counts the pulses with its own.
    #[track_caller]
    fn assert_no_more_results(&self, last: &Inspection, pulses: [usize; 2]) {
        self.await_pulses([pulses[0] - 1, pulses[1]]);
        self.pass_by("bolt");
        let next = self.verdict();
        assert_eq!((next.answer.main.class.as_deref(), next.number), (Some("bolt"), last.number + 1), "{next:?}");
        assert_eq!(next.answer.main.part_id, last.answer.main.part_id.map(|id| id + 1));
        self.await_pulses(pulses);
    }
}

#[test]
fn a_fault_a_change_of_region_and_a_switch_of_program_give_a_passed_part_no_second_result() {
    let scratch = Scratch::taught();
    scratch.run("program set --data data bolts --accept bolt --exposure 40").ok();
    let rig = Rig::start(&scratch, |_| {});
    rig.stop_in_view("gear");
    let first = rig.verdict();
    let assert_same_part = || {
        rig.play(lying("gear"));
        let parts = rig.station.live().unwrap().parts.clone();
        let shown =
            Vec::from_iter(parts.into_iter().map(|part| (part.decision.and_then(|found| found.part_id), part.passed)));
        assert_eq!(shown, [(first.answer.main.part_id, Some(true))]);
    };
    rig.lose_the_camera(lying("gear"));
    assert_same_part();
    scratch.run("program set --data data all --region 60,10,400,250").ok();
    wait_until("the region", || rig.station.status().region.is_some());
    assert_same_part();
    rig.station.request_program(1).carry_out().unwrap();
    wait_until("the exposure", || rig.camera.lock().unwrap().opened_with.last().unwrap().exposure == Some(40));
    assert_same_part();
    rig.move_on("gear");
    rig.assert_no_more_results(&first, [2, 0]);
}

#[test]
fn a_rejected_part_that_a_second_look_finds_good_stays_rejected() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |_| {});
    rig.stop_in_view("stranger");
    let first = rig.verdict();
    assert!(!first.passed);
    rig.lose_the_camera(lying("gear"));
    rig.move_on("gear");
    rig.assert_no_more_results(&first, [1, 1]);
}

#[test]
fn a_passed_part_that_is_exchanged_unseen_for_a_stranger_rejects_once() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |_| {});
    rig.stop_in_view("gear");
    let first = rig.verdict();
    rig.await_pulses([1, 0]);
    rig.lose_the_camera(lying("stranger"));
    let second = rig.verdict();
    assert_eq!((second.reason, second.overrules), (Some(Rejection::Verdict), first.answer.main.part_id));
    rig.lose_the_camera(lying("gear"));
    rig.lose_the_camera(lying("stranger"));
    rig.move_on("stranger");
    rig.assert_no_more_results(&second, [2, 1]);
}

/// A gear passes, and `change` puts something else in its place before its pulse is due.
fn assert_one_reject_and_no_pass(change: impl FnOnce(&Rig)) {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |settings| settings.size_tolerance = Some(10.0));
    rig.wires.belt_running.set(false);
    rig.stop_in_view("gear");
    assert!(rig.verdict().passed);
    change(&rig);
    let second = rig.verdict();
    assert_eq!(second.answer.main.verdict, Verdict::Unfamiliar);
    rig.play(frames(&[]));
    rig.wires.belt_running.set(true);
    rig.assert_no_more_results(&second, [1, 1]);
    assert_eq!(rig.station.status().counters.overruled, 1);
}

/// The gear where it lay, with a stranger against it.
fn joined() -> Vec<Picture> {
    let (mut gear, stranger) = (lying("gear").remove(0), lying("stranger").remove(0));
    for (x, y, pixel) in stranger.enumerate_pixels().filter(|(x, _, pixel)| *x < 400 && pixel[1] < 120) {
        gear.put_pixel(x + 65, y, *pixel);
    }
    vec![gear; 12]
}

#[test]
fn a_pass_on_its_way_becomes_one_reject_when_a_stranger_takes_its_place() {
    assert_one_reject_and_no_pass(|rig| rig.lose_the_camera(lying("stranger")));
}

#[test]
fn a_pass_on_its_way_becomes_one_reject_when_a_stranger_joins_it() {
    assert_one_reject_and_no_pass(|rig| rig.play(joined()));
    assert_one_reject_and_no_pass(|rig| rig.lose_the_camera(joined()));
}

#[test]
fn part_ids_reach_the_history_and_are_new_after_a_restart_even_if_the_clock_has_gone_back() {
    let scratch = Scratch::taught();
    crate::belt::save_frames(&scratch, &frames(&["gear", "stranger"]));
    let numbers = |ids: Vec<String>| Vec::from_iter(ids.iter().map(|id| id.parse::<u64>().unwrap()));
    let run = || numbers(scratch.run("run --data data --source belt --json").ok().column("part_id"));
    let first = run();
    assert_eq!(numbers(scratch.run("history --data data --json").column("part_id")), [first[0] + 1, first[0]]);
    let history = rusqlite::Connection::open(scratch.path("data/history.sqlite3")).unwrap();
    history.execute_batch("UPDATE verdicts SET part_id = 2 * part_id").unwrap();
    assert!(run()[0] > 2 * first[1]);
    let text = scratch.run("run --data data --source belt").ok().stdout;
    let last = scratch.run("history --data data --json --limit 1").column("part_id").remove(0);
    assert!(text.ends_with(&format!("[part {last}]\n")), "{text}");
}
