//! The contour, gauges and the chessboard.

use edge_runtime::{Library, Station, drawing, model::Model};
use glam::{Vec2, Vec3};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::{
    Outcome, Scratch,
    forks::{Camera, FORK, Fork, PLAIN, SKEWED},
};

/// In the pixels of the upright fork's picture.
const SLOT: &str = "slot --on 0.png --width 165,130,205,130";
const HOLES: &str = "holes --on 0.png --holes 80,155,85,30";
const PAD: &str = "pad --on 0.png --colour 86,118,24,16";
const SCREW: &str = "screw --on 0.png --look 126,112,28,28";

impl Scratch {
    fn gauge(&self, words: &str) -> Outcome {
        self.run(&format!("gauge set --data data --class fork {words}"))
    }

    #[track_caller]
    fn assert_refuses(&self, fork: Fork, cause: &str, words: &str) {
        for answer in self.ask(fork) {
            assert!(answer["cause"] == cause && answer["explanation"].as_str().unwrap().contains(words), "{answer:#}");
        }
    }

    #[track_caller]
    fn assert_passes(&self, fork: Fork) -> Vec<Value> {
        let answers = self.ask(fork);
        assert!(answers.iter().all(|answer| answer["passed"] == true), "{answers:#?}");
        answers
    }
}

#[test]
fn with_nothing_set_a_wrong_hole_and_a_chip_are_refused_by_name() {
    let scratch = Scratch::with_fork(8);
    scratch.assert_passes(FORK);
    scratch.assert_refuses(Fork { holes: [4.0, 0.0, 4.0], ..FORK }, "outline", "a hole is missing");
    scratch.assert_refuses(Fork { holes: [5.0, 4.0, 4.0], ..FORK }, "outline", "% too wide");
    scratch.assert_refuses(Fork { chip: 2.5, ..FORK }, "outline", " px out here");
}

#[test]
fn a_size_tolerance_holds_for_the_width_by_itself() {
    let (scratch, wide) = (Scratch::with_fork(1), Fork { size: Vec2::new(1.0, 1.06), ..FORK });
    scratch.assert_passes(wide);
    scratch.run("program change --data data all --size-tolerance 2").ok();
    scratch.assert_refuses(wide, "outline", "its width is 1.06");
    scratch.assert_passes(FORK);
}

#[test]
fn each_kind_follows_the_part_and_refuses_a_fault_by_its_name() {
    let scratch = Scratch::with_fork(1);
    let bad = [
        (Fork { slot: 15.5, ..FORK }, "\"slot\" reads 3"),
        (Fork { pad: Vec3::new(170.0, 85.0, 50.0), ..FORK }, "\"pad\""),
        (Fork { has_screw: false, ..FORK }, "\"screw\""),
    ];
    bad[..2].iter().for_each(|bad| drop(scratch.assert_passes(bad.0)));
    for words in [&format!("{SLOT} --min 29.5 --max 30.5"), HOLES, PAD, SCREW] {
        scratch.gauge(words).ok();
    }
    for answer in scratch.assert_passes(FORK) {
        let (slot, holes) = (&answer["gauges"]["slot"], &answer["gauges"]["holes"]);
        assert!((slot["value"].as_f64().unwrap() - 30.0).abs() < 0.1 && slot["unit"] == "px", "{slot}");
        assert_eq!([&holes["value"], &holes["min"], &holes["max"]], [3.0; 3]);
    }
    bad.into_iter().for_each(|(fork, words)| scratch.assert_refuses(fork, "gauge", words));
    scratch.assert_refuses(Fork { holes: [4.0, 0.0, 4.0], ..FORK }, "gauge", "reads 2, and must be exactly 3");
    assert!(scratch.ask(Fork { slot: 0.0, ..FORK }).iter().all(|answer| {
        (&answer["gauges"]["slot"]["value"], &answer["gauges"]["slot"]["passed"]) == (&Value::Null, &json!(false))
    }));
}

#[test]
fn a_learnt_limit_tightens_with_the_parts_and_setting_shows_them() {
    let near = Fork { slot: 15.4, ..FORK };
    let scratch = Scratch::with_fork(1);
    scratch.gauge(SLOT).ok();
    scratch.assert_passes(near);
    scratch.run(&format!("enroll --data data --name fork {}", scratch.forks(PLAIN, FORK, 1, 9))).ok();
    scratch.assert_refuses(near, "gauge", "must be from 29.");
    scratch.assert_passes(FORK);
    scratch.run(&format!("bad --data data --name fork {}", scratch.forks(PLAIN, near, 50, 1))).ok();
    let said = scratch.gauge("slot --max 30.5").ok().stdout;
    assert!(said.contains("at most 30.5 px; it passes 10 of 10 good parts and 0 of 1 bad part"), "{said}");
    let places = ["#", "30.500 ---- most", "x\n"].map(|words| said.find(words).unwrap());
    assert!(places.is_sorted(), "{said}");
}

#[test]
fn one_on_a_face_that_is_turned_away_does_not_apply() {
    let (scratch, back) = (Scratch::with_fork(3), Fork { is_turned_over: true, ..FORK });
    scratch.run(&format!("enroll --data data --name fork {}", scratch.forks(PLAIN, back, 10, 3))).ok();
    scratch.gauge(PAD).ok();
    assert!(scratch.assert_passes(back).iter().all(|answer| answer["gauges"]["pad"]["applies"] == false));
    assert!(scratch.assert_passes(FORK).iter().all(|answer| answer["gauges"]["pad"]["applies"] == true));
    assert!(scratch.run("identify --data data 10.png").stdout.contains("pad does not apply to this face"));
}

#[test]
fn they_are_changed_removed_undone_and_backed_up_and_outlive_their_view() {
    let (scratch, wide) = (Scratch::with_fork(3), Fork { slot: 15.3, ..FORK });
    let listed = |data: &str| scratch.run(&format!("gauge list --data {data} --json")).ok();
    [PAD, SLOT, "slot --min 29.7 --max 30.3"].into_iter().for_each(|words| drop(scratch.gauge(words).ok()));
    scratch.run("gauge remove --data data --class fork pad").ok();
    assert_eq!([listed("data").column("number"), listed("data").column("max")], [["2"], ["30.3"]]);
    Library::open(&scratch.path("data")).unwrap().remove_view(1).unwrap();
    scratch.assert_refuses(wide, "gauge", "slot");
    scratch.assert_passes(FORK);
    scratch.run("backup --data data saved").ok();
    scratch.run("restore --data new saved").ok();
    assert_eq!(listed("new").stdout, listed("data").stdout);
    scratch.run("limits --data data --close-look off").fails_with(&["need the close look"]);

    let changes = scratch.run("changes --data data --json").ok().json();
    let undo = |place: usize| scratch.run(&format!("undo --data data {}", changes[place]["id"]));
    undo(3).fails_with(&["changed again since"]);
    [1, 2, 3].into_iter().for_each(|place| drop(undo(place).ok()));
    assert_eq!(listed("data").column("name"), ["pad"]);
    scratch.run("remove --data data fork").ok();
    scratch.undo_last();
    assert_eq!(listed("data").column("name"), ["pad"]);
}

#[test]
fn a_wrong_one_is_refused_with_its_cause_and_nothing_is_stored() {
    let scratch = Scratch::with_fork(1);
    scratch.save("other.png", &crate::plates::GOOD.draw(0.0));
    for (words, cause) in [
        ("a --on 0.png --width 90,140,120,140", "does not cross two edges"),
        ("a --on 0.png --look 140,140,-9,9", "at least 4 pixels"),
        ("a --on 0.png --holes 0,0,3000,50", "too far beyond the part"),
        ("a --on other.png --colour 140,140,9,9", "no good part of \"fork\""),
        ("a --min 1", "no gauge named \"a\""),
        (&format!("{SLOT} --min 31 --max 30"), "must not be above"),
        (&format!("{SLOT} --max NaN"), "from 0 to below"),
        (&format!("{SCREW} --max 5"), "must be below 1"),
    ] {
        scratch.gauge(words).fails_with(&[cause]);
    }
    assert_eq!([scratch.gauge("a --width 1,2,3,4").code, scratch.gauge("a --on 0.png --look 1,2,3").code], [2, 2]);
    assert_eq!(scratch.run("changes --data data --json").ok().column("action"), ["teach"]);
    (0..8).for_each(|number| drop(scratch.gauge(&format!("{number}{PAD}")).ok()));
    scratch.gauge(PAD).fails_with(&["8 gauges"]);
    scratch.gauge("0PAD --on 0.png --colour 86,118,24,16").fails_with(&["only in case", "\"0pad\""]);
}

#[test]
fn one_that_has_lost_its_scale_or_its_model_fails_every_part() {
    let scratch = Scratch::with_fork(1);
    scratch.run("scale --data data --length-mm 80 0.png").ok();
    scratch.gauge(&format!("{SLOT} --min 14.7 --max 15.3")).ok();
    scratch.assert_passes(FORK);
    scratch.run("scale --data data --clear").ok();
    scratch.assert_refuses(FORK, "gauge", "no scale is set");
    scratch.undo_last();
    scratch.assert_passes(FORK);
    scratch.write("tiny.onnx", include_bytes!("../formats/1/model.onnx"));
    assert_eq!(scratch.run("identify --data data --model tiny.onnx --json 0.png").column("cause"), ["gauge"]);
}

#[test]
fn a_large_part_is_gauged_at_the_sources_resolution() {
    let (scratch, camera) = (Scratch::new(), Camera { size: [1200, 1200], mm_per_pixel: 0.1, ..PLAIN });
    scratch.run(&format!("enroll --data data --name fork {}", scratch.forks(camera, FORK, 0, 2))).ok();
    scratch.gauge("slot --on 0.png --width 680,500,870,500").ok();
    let stored = scratch.run("gauge list --data data --json").ok().json()[0]["good"].clone();
    let asked = scratch.run(&format!("identify --data data --json {}", scratch.forks(camera, FORK, 2, 1))).ok().json();
    for value in [&stored[0], &stored[1], &asked[0]["gauges"]["slot"]["value"]] {
        assert!((value.as_f64().unwrap() - 150.0).abs() < 0.1, "{value}");
    }
}

#[test]
fn an_area_that_an_earlier_release_watched_is_a_look_gauge_and_what_it_ignored_stays_so() {
    let scratch = Scratch::with_fork(5);
    let side = Library::open(&scratch.path("data")).unwrap().view_picture(1).unwrap().width() as f32;
    let dab = |paint: &str, x: f32, y: f32| json!({ "paint": paint, "x": 0.5 + x / side, "y": 0.5 + y / side, "radius": 10.0 / side });
    let dabs = json!([dab("watch", -12.0, -24.0), dab("ignore", 40.0, 45.0), dab("watch", -8.0, -24.0)]);
    let library = Connection::open(scratch.path("data/library.sqlite3")).unwrap();
    library.execute("INSERT INTO paintings VALUES (1, ?)", [dabs.to_string()]).unwrap();
    let mut station = Station::new(Library::open(&scratch.path("data")).unwrap(), Model::built_in().unwrap()).unwrap();
    for _ in ["as it was stored", "without its view"] {
        scratch.assert_refuses(Fork { has_screw: false, ..FORK }, "gauge", "watched-1");
        scratch.assert_passes(Fork { chip: 2.5, ..FORK });
        assert_eq!(
            (drawing::dabs(&mut station, 2).unwrap().len(), drawing::placed(&mut station, 2).unwrap().len()),
            (1, 1)
        );
        Library::open(&scratch.path("data")).unwrap().remove_view(1).ok();
    }
    assert_eq!(library.query_row("SELECT count(*) FROM drawings", [], |row| row.get(0)), Ok(2));
}

#[test]
fn a_chessboard_makes_a_width_true_across_a_distorted_and_slanted_picture() {
    let scratch = Scratch::new();
    let places = [[0, 0], [-1, -1], [1, -1], [-1, 1], [1, 1], [1, 0], [0, 1], [-1, 0], [0, -1]];
    for (number, [x, y]) in places.into_iter().enumerate() {
        let at = Vec2::new(x as f32 * 140.0, y as f32 * 90.0);
        scratch.save(format!("{number}.png"), &SKEWED.shoot(FORK, at, 47.0 * number as f32));
    }
    scratch.run("enroll --data data --name fork 0.png").ok();
    scratch.gauge("length --on 0.png --width 315,337,485,337").ok();
    scratch.gauge("slot --on 0.png --width 415,280,455,280").ok();
    let spread = |name: &str, truth: f64| {
        let answers = scratch
            .run(&format!(
                "identify --data data --json {}",
                String::from_iter((0..9).map(|number| format!("{number}.png ")))
            ))
            .ok()
            .json();
        let errors = Vec::from_iter(
            answers.iter().map(|answer| answer["gauges"][name]["value"].as_f64().unwrap() / truth - 1.0),
        );
        errors.iter().copied().fold(0.0, f64::max) - errors.iter().copied().fold(0.0, f64::min)
    };
    assert!(spread("length", 160.0) > 0.1);
    scratch.save("board.png", &SKEWED.chessboard(20.0));
    scratch.run("scale --data data --square-mm 20 0.png").fails_with(&["0.png", "no chessboard"]);
    assert!(scratch.run("scale --data data --square-mm 20 board.png").ok().stdout.contains("slant are corrected"));
    let spreads = [spread("length", 80.0), spread("slot", 15.0)];
    println!("{spreads:?}");
    assert!(spreads.iter().all(|&spread| spread < 0.003), "{spreads:?}");

    scratch.run("scale --data data --square-mm 10 --write-chessboard board.svg").ok();
    assert!(
        String::from_utf8(scratch.read("board.svg"))
            .unwrap()
            .contains("width='250mm' height='180mm' viewBox='0 0 25 18'")
    );
    scratch.run("scale --data data --square-mm 20 --write-chessboard board.svg").fails_with(&["board.svg", "exists"]);
    scratch.run("scale --data data --square-mm 10 --write-chessboard new.png").fails_with(&["new.png", "end in .svg"]);
}

#[test]
fn a_scale_holds_for_the_resolution_that_it_was_set_at() {
    // A picture that the part nearly fills would be a crop, which tells no resolution.
    let (scratch, finer) = (Scratch::new(), Camera { size: [960, 720], mm_per_pixel: 0.25, ..PLAIN });
    scratch.save("0.png", &Camera { size: [480, 360], ..PLAIN }.shoot(FORK, Vec2::ZERO, 0.0));
    scratch.run("enroll --data data --name fork 0.png").ok();
    scratch.save("board.png", &finer.chessboard(10.0));
    scratch.save("fine.png", &finer.shoot(FORK, Vec2::ZERO, 0.0));
    for (words, cause) in [
        ("scale --data data --square-mm 10 board.png", "one resolution"),
        ("scale --data data --length-mm 80 fine.png", "fine.png: the picture is"),
        ("robot add --data data --at 0,0 fine.png", "fine.png: the picture is"),
    ] {
        scratch.run(words).fails_with(&[cause, "960", "480"]);
    }
    assert_eq!(scratch.run("changes --data data --json").ok().column("action"), ["teach"]);

    scratch.run("scale --data new --square-mm 10 board.png").ok();
    scratch.run("enroll --data new --name fork 0.png").ok();
    let asked = scratch.run("identify --data new --json 0.png");
    assert!(asked.json()[0]["passed"] == false && asked.stderr.contains("(the scale)"), "{}", asked.stderr);
}

#[test]
fn moving_one_limit_keeps_the_other() {
    let scratch = Scratch::with_fork(1);
    scratch.gauge(&format!("{SLOT} --min 29.5 --max 30.5")).ok();
    scratch.gauge("slot --max 30.8").ok();
    let listed = scratch.run("gauge list --data data --json").ok();
    assert_eq!([listed.column("min"), listed.column("max")], [["29.5"], ["30.8"]]);
    scratch.assert_refuses(Fork { slot: 14.5, ..FORK }, "gauge", "from 29.5 to 30.8");
}

#[test]
fn a_limit_that_is_not_given_stays_for_every_caller_and_either_spelling_of_the_name() {
    let scratch = Scratch::with_fork(1);
    scratch.gauge("\u{e9}cart --on 0.png --width 165,130,205,130 --min 29.5 --max 30.5").ok();
    let mut station = Station::new(Library::open(&scratch.path("data")).unwrap(), Model::built_in().unwrap()).unwrap();
    let mut set = |limits| {
        drawing::set_gauge_limits(&mut station, 1, "e\u{301}cart", limits).unwrap();
        let gauge = drawing::gauges(&mut station, 1).unwrap().remove(0);
        (!gauge.is_learnt).then_some([gauge.tolerance.min, gauge.tolerance.max])
    };
    assert_eq!(set([None, Some(Some(31.0))]), Some([Some(29.5), Some(31.0)]));
    assert_eq!(set([Some(None), None]), Some([None, Some(31.0)]));
    assert_eq!(set([None, None]), None);
    assert_eq!(set([Some(Some(29.0)), None]), Some([Some(29.0), None]), "a learnt limit is not kept");
}

#[test]
fn values_reach_the_history_the_csv_the_report_and_the_sign_off() {
    let scratch = Scratch::with_fork(3);
    scratch.gauge("=slot --on 0.png --width 165,130,205,130 --min 29 --max 31").ok();
    let (empty, mut number) = (PLAIN.shoot(FORK, Vec2::splat(999.0), 0.0), 0..);
    for slot in [14.9, 15.1, 14.9, 15.1] {
        let frames = (-4..=4).map(|step| PLAIN.shoot(Fork { slot, ..FORK }, Vec2::new(25.0 * step as f32, 0.0), 20.0));
        for frame in [empty.clone(), empty.clone(), empty.clone()].into_iter().chain(frames) {
            scratch.save(format!("belt/{}.png", number.next().unwrap()), &frame);
        }
    }
    let values =
        |outcome: Outcome| Vec::from_iter(outcome.json().iter().map(|part| part["gauges"]["=slot"]["value"].clone()));
    let mut told = values(scratch.run("run --data data --source belt --json").ok());
    told.reverse();
    assert_eq!(values(scratch.run("history --data data --json").ok()), told);
    let csv = scratch.run("history --data data --csv").ok().stdout;
    assert!(csv.contains(&format!(",px,'=slot,{},", told[0])), "{csv}");
    assert!(csv.lines().all(|line| line.split(',').count() == 39), "{csv}");

    // From 29.8 to 30.2 and back, the moving range is 0.4, and so Cpk is 1 / (3 × 0.4 / 1.128).
    let width = &scratch.run("report --data data --json").ok().json()[0]["widths"][0];
    assert!(width["parts"] == 4 && (width["cpk"].as_f64().unwrap() - 0.94).abs() < 0.12, "{width}");
    scratch.run("report --data data --html report.html").ok();
    assert!(String::from_utf8(scratch.read("report.html")).unwrap().contains("=slot over time"));
    assert!(scratch.run("sign-off --data data").ok().stdout.contains("from 29 to 31 px  3 of 3 good"));
}
