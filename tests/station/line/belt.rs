//! The ways out on a difficult belt: learning it, marks, masks, and the sizes of parts.

use edge_runtime::{
    Error, Fault, Selection,
    firmware::{Rejection, Review},
    library::belts,
    picture::Picture,
    settings::{Settings, TriggerMode},
};

use super::rig::{Rig, wait_until};
use crate::{
    Scratch,
    belt::{frames, save_frames},
};

/// A belt with a dark seam across it, which looks like a thin rod.
fn seam() -> Vec<Picture> {
    let empty = frames(&[]);
    let frame = |step: usize| {
        let (mut picture, middle) = (empty[step % empty.len()].clone(), 20 * step as i32 - 120);
        let on_seam = picture.enumerate_pixels_mut().filter(|(x, ..)| (*x as i32 - middle).abs() < 7);
        on_seam.for_each(|(.., pixel)| pixel.0 = pixel.0.map(|level| level / 3));
        picture
    };
    (0..40).map(frame).collect()
}

impl Rig {
    /// The counts of verdicts that passed and that rejected, whatever became of them later, and of ignored things.
    fn tally(&self) -> [u64; 3] {
        let counters = self.station.status().counters;
        [counters.passed + counters.overruled, counters.rejected - counters.overruled, counters.ignored.values().sum()]
    }

    /// What these pictures add to the tally.
    fn tally_of(&self, pictures: Vec<Picture>) -> [u64; 3] {
        let before = self.tally();
        self.play(pictures);
        std::array::from_fn(|kind| self.tally()[kind] - before[kind])
    }

    fn learn(&self, pictures: Vec<Picture>) -> Result<i64, Error> {
        self.station.start_learning_belt()?;
        self.await_faults(&[Fault::LearningBelt]);
        self.play(pictures);
        let learnt = self.station.finish_learning_belt();
        self.await_faults(&[]);
        learnt.map(|belt| belt.program)
    }

    fn last_record(&self) -> i64 {
        self.station.records(Selection::All, None, 1).unwrap()[0].id
    }
}

#[test]
fn a_learnt_seam_is_ignored_in_every_program_after_a_restart_and_a_restore_and_hides_no_stranger() {
    let scratch = Scratch::taught();
    scratch.run("program set --data data gears --accept gear").ok();
    let rig = Rig::start(&scratch, |_| {});
    assert_eq!(rig.tally_of(seam()), [0, 1, 0]);
    assert_eq!(rig.learn([seam(), seam()].concat()).unwrap(), 0);
    assert_eq!(rig.tally_of(seam()), [0, 0, 1]);
    drop(rig);
    assert_eq!(scratch.run("changes --data data --json --limit 1").column("action"), ["learn-belt"]);
    scratch.run("backup --data data saved").ok();
    std::fs::remove_dir_all(scratch.path("data")).unwrap();
    scratch.run("restore --data data saved").ok();

    let rig = Rig::start(&scratch, |_| {});
    rig.station.request_program(1).carry_out().unwrap();
    assert_eq!(rig.tally_of([seam(), frames(&["stranger"]), frames(&["gear"])].concat()), [1, 1, 1]);
    assert_eq!(rig.learn([frames(&[]), frames(&[]), frames(&[])].concat()).unwrap(), 1);
    assert_eq!(rig.tally_of(seam()), [0, 1, 0], "the program's own belt comes first");
    for (program, tally) in [(1, [0, 0, 1]), (0, [0, 1, 0])] {
        rig.station.edit(|library| belts::forget(library, program)).unwrap();
        assert_eq!(rig.tally_of(seam()), tally);
    }
}

#[test]
fn nothing_passes_while_the_belt_is_learnt_and_no_real_part_is_learnt() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |_| {});
    let refusal = rig.learn([seam(), frames(&["gear"]), seam()].concat()).unwrap_err().to_string();
    assert!(refusal.contains("like \"gear\""), "{refusal}");
    assert_eq!((rig.tally()[0], rig.station.status().counters.rejections[&Rejection::Fault]), (0, 1));

    rig.stop_in_view("gear");
    let refusal = rig.learn([frames(&["gear"]).split_off(17), seam()].concat()).unwrap_err().to_string();
    assert!(refusal.contains("like \"gear\""), "it had its verdict before: {refusal}");

    rig.station.start_learning_belt().unwrap();
    assert!(rig.station.start_learning_belt().is_err());
    rig.play(seam());
    rig.station.cancel_learning_belt().unwrap();
    assert!(rig.station.finish_learning_belt().is_err());

    rig.station.start_learning_belt().unwrap();
    rig.play([seam(), seam()].concat());
    rig.station.set_locked(true).unwrap();
    assert!(matches!(rig.station.finish_learning_belt(), Err(Error::Locked(_))));
    assert!(matches!(rig.station.start_learning_belt(), Err(Error::Locked(_))));
    rig.await_faults(&[]);
    assert_eq!(rig.station.read(belts::learnt).unwrap(), []);
}

#[test]
fn a_mark_from_review_is_ignored_until_it_is_removed_and_a_taught_part_cannot_be_one() {
    let scratch = Scratch::taught();
    scratch.run("program set --data data bolts --accept bolt").ok();
    scratch.run("program switch --data data bolts").ok();
    let rig = Rig::start(&scratch, |_| {});
    let mark = || rig.station.review(rig.last_record(), Review::NotAPart).map_err(|error| error.to_string());
    rig.pass_by("gear");
    assert!(mark().unwrap_err().contains("like \"gear\""));
    rig.play(seam());
    rig.station.set_locked(true).unwrap();
    assert!(mark().unwrap_err().contains("locked"));
    rig.station.set_locked(false).unwrap();
    assert_eq!(mark(), Ok(None));
    assert!(mark().unwrap_err().contains("already"));
    assert_eq!(rig.tally_of([seam(), frames(&["stranger"])].concat()), [0, 1, 1]);

    assert_eq!(scratch.run("belt list --data data --json").ok().column("program"), ["1"]);
    scratch.run("belt remove-mark --data data 1").ok();
    scratch.run("belt remove-mark --data data 1").fails_with(&["no mark"]);
    assert_eq!(rig.station.read(belts::marks).unwrap(), []);
    assert_eq!(rig.tally_of(seam()), [0, 1, 0]);
}

#[test]
fn sizes_ignore_only_what_is_like_no_class_and_a_mask_hides_what_is_under_it() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |settings| settings.smallest_part = Some(200));
    let both = || [frames(&["stranger"]), frames(&["gear"])].concat();
    assert_eq!(rig.tally_of(both()), [1, 0, 1]);
    scratch.run("program set --data data all --largest-part 50").ok();
    wait_until("the program", || rig.station.status().largest_part.is_some());
    assert_eq!(rig.tally_of([both(), seam()].concat()), [1, 1, 1], "only a line is too large");
    assert_eq!(rig.station.status().counters.ignored, [("too-large", 1), ("too-small", 1)].into());

    scratch.run("program set --data data all --smallest-part 10 --mask 0,0,480,25 --mask 0,40,480,190").ok();
    wait_until("the masks", || rig.station.status().masks.len() == 2);
    assert_eq!(rig.tally_of(both())[..2], [0, 0]);
}

#[test]
fn a_trigger_leaves_out_what_is_ignored_and_then_finds_no_part() {
    let scratch = Scratch::taught();
    let rig = Rig::start(&scratch, |settings| {
        (settings.trigger.mode, settings.smallest_part) = (TriggerMode::Demand, Some(200));
    });
    for (part, verdict) in [("stranger", "empty"), ("gear", "known")] {
        rig.stop_in_view(part);
        rig.station.trigger().unwrap();
        assert_eq!(rig.verdict().answer.main.verdict.name(), verdict);
        rig.move_on(part);
    }
    assert_eq!(rig.tally(), [1, 1, 1]);
}

#[test]
fn the_command_line_learns_from_a_recording_and_a_damaged_belt_is_named_and_not_used() {
    let scratch = Scratch::taught();
    let learn = || scratch.run("belt learn --data data --source belt");
    save_frames(&scratch, &[seam(), frames(&["gear"])].concat());
    learn().fails_with(&["like \"gear\""]);
    save_frames(&scratch, &[seam(), seam()].concat());
    learn().ok();
    assert_eq!(scratch.run("history --data data").ok().stdout, "");
    let run = || scratch.run("run --data data --source belt --json").ok();
    assert_eq!(run().stdout, "");

    let library = rusqlite::Connection::open(scratch.path("data/library.sqlite3")).unwrap();
    library.execute_batch("UPDATE learnt_belts SET belt = substr(belt, 2)").unwrap();
    let outcome = run();
    assert!(outcome.stderr.contains("belt-unreadable") && outcome.json().len() == 2, "{outcome:?}");
    scratch.run("check --data data").fails_with(&["learnt belt"]);
    scratch.run("belt forget --data data").ok();
    scratch.run("check --data data").ok();
    scratch.run("lock --data data").ok();
    learn().fails_with(&["locked"]);
}

#[test]
fn bad_masks_and_sizes_are_refused_by_name() {
    let scratch = Scratch::new();
    for (text, reason) in [
        ("masks = [[1, 2, 3, 4, 5]]".to_owned(), "a mask is [1, 2, 3, 4, 5]"),
        ("masks = [[1, 2, 0, 4]]".to_owned(), "sides from 1"),
        (format!("masks = {:?}", [[1, 2, 3, 4]; 9]), "at most 8"),
        ("smallest_part = 0".to_owned(), "smallest_part is 0"),
        ("smallest_part = 90\nlargest_part = 80".to_owned(), "below largest_part"),
    ] {
        scratch.write("station.toml", &text);
        let error = Settings::read(&scratch.path("station.toml")).unwrap_err().to_string();
        assert!(error.contains(reason), "{text}: {error}");
    }
    scratch.run(&format!("program set --data data all {}", "--mask 1,2,3,4 ".repeat(9))).fails_with(&["at most 8"]);
}
