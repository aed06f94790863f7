//! What teaching may and may not do to a class's limits, on drawn plates of random kinds.

use std::collections::BTreeMap;

use edge_runtime::{Decision, Error, Library, Station, model::Model};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::{
    Scratch,
    plates::{GOOD, Plate},
};

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    }
}

fn open(scratch: &Scratch) -> Station {
    Station::new(Library::open(&scratch.path("data")).unwrap(), Model::built_in().unwrap()).unwrap()
}

fn teach(station: &mut Station, name: &str, plate: Plate, turns: &[f32]) {
    turns.iter().for_each(|&turn| drop(station.enroll(name, &plate.draw(turn)).unwrap()));
}

fn judge(station: &mut Station, (plate, turn): (Plate, f32)) -> Decision {
    station.identify(&plate.draw(turn)).unwrap().main
}

fn turns(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<f32>> {
    prop::collection::vec(0_f32..360.0, count)
}

/// From good to plainly damaged.
fn like_a_plate() -> impl Strategy<Value = (Plate, f32)> {
    let spot = prop::option::of((2_f32..9.0, 20_f32..100.0));
    (spot, 0.92_f32..1.1, 66_f32..90.0, 0_f32..360.0)
        .prop_map(|(spot, scale, notch, turn)| (Plate { spot, scale, notch, ..GOOD }, turn))
}

fn any_part() -> impl Strategy<Value = Plate> {
    (0_f32..100.0, 0.5_f32..1.3, 20_f32..150.0, any::<bool>()).prop_map(|(notch, scale, level, is_mirrored)| Plate {
        notch,
        scale,
        level,
        is_mirrored,
        spot: None,
    })
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn another_class_only_tightens_a_class(
        views in turns(1..5), other in any_part(), its_views in turns(1..4), asked in prop::collection::vec(like_a_plate(), 8),
    ) {
        let scratch = Scratch::new();
        let mut station = open(&scratch);
        teach(&mut station, "plate", GOOD, &views);
        let before = Vec::from_iter(asked.iter().map(|&part| judge(&mut station, part)));
        teach(&mut station, "other", other, &its_views);
        for (part, before) in asked.into_iter().zip(before) {
            let after = judge(&mut station, part);
            prop_assert!(after.class.as_deref() != Some("plate") || before.class.is_some(), "{part:?}");
            for (check, ratio) in after.checks.iter().filter(|_| after.nearest == before.nearest) {
                prop_assert!(*ratio >= before.checks[check], "{check} of {part:?}");
            }
        }
    }

    #[test]
    fn a_new_pose_changes_no_limit_of_another_and_borrows_how_its_class_varies(
        views in turns(4..7), notch in 0_f32..30.0, level in 15_f32..35.0, its_views in turns(1..4),
        asked in prop::collection::vec(like_a_plate(), 6),
    ) {
        let (scratch, alone) = (Scratch::new(), Scratch::new());
        let (mut station, mut alone, back) = (open(&scratch), open(&alone), Plate { notch, level, ..GOOD });
        teach(&mut station, "plate", GOOD, &views);
        let checks = |station: &mut Station| Vec::from_iter(asked.iter().map(|&part| judge(station, part).checks));
        let before: Vec<BTreeMap<_, _>> = checks(&mut station);
        teach(&mut station, "plate", back, &its_views);
        prop_assert_eq!(checks(&mut station), before);

        teach(&mut alone, "plate", back, &its_views);
        let damaged = (Plate { spot: Some((8.0, 190.0)), ..back }, 10.0);
        prop_assert!(judge(&mut station, damaged).difference > judge(&mut alone, damaged).difference);
        prop_assert_eq!(judge(&mut station, (back, its_views[0])).class, Some("plate".to_owned()));
    }

    #[test]
    fn one_more_good_part_never_lets_a_plainly_damaged_one_pass(views in turns(8..9), radius in 6_f32..9.0, turn in 0_f32..360.0) {
        let scratch = Scratch::new();
        let (mut station, mut last) = (open(&scratch), None);
        for view in views {
            teach(&mut station, "plate", GOOD, &[view]);
            let difference = judge(&mut station, (Plate::spotted(radius), turn)).difference.unwrap();
            prop_assert!(last.is_none_or(|last| (0.75..2.2).contains(&(difference / last))), "{difference} after {last:?}");
            last = Some(difference);
        }
        prop_assert!(last > Some(2.0));
    }

    #[test]
    fn a_bad_part_stays_refused_or_the_teaching_says_so_first(
        bad in prop::collection::vec(like_a_plate(), 4), taught in prop::collection::vec(like_a_plate(), 4),
    ) {
        let scratch = Scratch::new();
        let mut station = open(&scratch);
        teach(&mut station, "plate", GOOD, &[0.0]);
        for (plate, turn) in &bad {
let mut bad = edge_runtime::Run::default();
bad.add_picture(&station, "", &plate.draw(*turn), None).unwrap();
            bad.keep_as_bad(&mut station, 1, 0).unwrap();
        }
        let refused = Vec::from_iter(bad.into_iter().filter(|&part| judge(&mut station, part).class.is_none()));
        prop_assert!(!refused.is_empty());
        for (plate, turn) in taught {
            let outcome = station.enroll("plate", &plate.draw(turn));
            prop_assert!(matches!(outcome, Ok(_) | Err(Error::Doubted(_))), "{outcome:?}");
            prop_assert!(refused.iter().all(|&part| judge(&mut station, part).class.is_none()));
        }
    }
}

proptest! {
    #![proptest_config(seeded(2))]

    #[test]
    fn without_a_persons_act_limits_only_tighten(
        line in prop::collection::vec((1_f32..2.5, 0.98_f32..1.02), 110), asked in prop::collection::vec(like_a_plate(), 8),
    ) {
        let scratch = Scratch::with_plate(1);
        let checks = || {
            let mut station = open(&scratch);
            Vec::from_iter(asked.iter().map(|&part| judge(&mut station, part).checks))
        };
        let mut before = checks();
        // The parts vary more and more, which must widen nothing.
        for (stage, parts) in line.chunks(37).enumerate() {
            let vary = |&(radius, scale): &(f32, f32)| Plate { spot: Some((radius, 100.0 - 8.0 * stage as f32)), scale, ..GOOD };
            scratch.belt_of("belt", &Vec::from_iter(parts.iter().map(vary)), 40 * stage as u32);
            scratch.run("run --data data --source belt").ok();
            let after = checks();
            prop_assert!(stage > 0 || after != before);
            for (after, before) in after.iter().zip(&before) {
                prop_assert!(after.iter().all(|(check, ratio)| *ratio >= before[check]), "{after:?} after {before:?}");
            }
            before = after;
        }
        let limits = scratch.run("limits --data data").stdout;
        prop_assert!(limits.contains("settled on 60") || limits.contains("settled on 100"), "{limits}");
    }
}

#[test]
fn teaching_a_bad_part_itself_takes_force() {
    let scratch = Scratch::with_plate(3);
    let bad = scratch.plates("bad", Plate::spotted(6.0), 50, 1);
    scratch.run(&format!("bad --data data --name plate {bad}")).ok();
    let run = format!("--run {bad} {}", scratch.plates("like", Plate::spotted(6.0), 60, 5));
    for pictures in [&bad, &run] {
        scratch
            .run(&format!("enroll --data data --name plate {pictures}"))
            .fails_with(&["1 of the class's bad parts", "--force"]);
    }
    assert_eq!(scratch.run("list --data data").stdout, "plate (3 views)\n");
    scratch.run(&format!("enroll --data data --name plate --force {bad}")).ok();
    assert_eq!(scratch.run(&format!("identify --data data --json {bad}")).column("class"), ["plate"]);
}

#[test]
fn repeats_of_one_picture_count_as_one_part_and_very_even_parts_do_not() {
    let difference = |views: &str| {
        let scratch = Scratch::new();
        scratch.plates("views", GOOD, 0, 6);
        image::open(scratch.path("views/0.png")).unwrap().save(scratch.path("again.jpg")).unwrap();
        scratch.run(&format!("enroll --data data --name plate {views}")).ok();
        let asked = scratch.plates("asked", Plate::spotted(5.0), 50, 1);
        scratch.run(&format!("identify --data data --json {asked}")).json()[0]["difference"].as_f64().unwrap()
    };
    let once = difference("views/0.png");
    assert_eq!(difference(&"views/0.png ".repeat(6)), once);
    assert_eq!(difference(&format!("--run {}", "views/0.png ".repeat(6))), once);
    assert!((difference("views/0.png again.jpg views/0.png") / once - 1.0).abs() < 0.1);
    assert!(difference(&String::from_iter((0..6).map(|number| format!("views/{number}.png ")))) > 4.2 && once < 2.0);
}

#[test]
fn a_large_part_is_judged_as_coarsely_as_its_view_is_kept() {
    let scratch = Scratch::new();
    scratch.save(
        "large.png",
        &image::imageops::resize(&GOOD.draw(20.0), 1200, 1200, image::imageops::FilterType::Nearest),
    );
    scratch.run("enroll --data data --name plate large.png").ok();
    let answer = &scratch.run("identify --data data --json large.png").ok().json()[0];
    assert!(answer["difference"].as_f64() < Some(0.005), "{answer}");
}

#[test]
fn identify_passes_a_picture_only_if_every_whole_part_in_it_is_accepted() {
    let (scratch, nothing) = (Scratch::new(), Plate { scale: 1e-3, ..GOOD });
    let beside = |name: &str, plates: [Plate; 2], angle: f32| {
        let mut both = image::RgbImage::new(600, 300);
        image::imageops::replace(&mut both, &plates[0].draw(angle), 0, 0);
        image::imageops::replace(&mut both, &plates[1].draw(0.0), 300, 0);
        scratch.save(name, &both);
    };
    [0.0, 47.0, 94.0].into_iter().for_each(|angle| beside(&format!("{angle}.png"), [GOOD, nothing], angle));
    scratch.run("enroll --data data --name plate 0.png 47.png 94.png").ok();
    let stranger = Plate { notch: 0.0, scale: 0.6, ..GOOD };
    beside("two.png", [GOOD; 2], 30.0);
    beside("hidden.png", [GOOD, stranger], 30.0);
    beside("empty.png", [nothing; 2], 0.0);
    beside("other.png", [stranger, nothing], 0.0);
    let identify = || scratch.run("identify --data data --json two.png hidden.png empty.png typo.png");
    assert_eq!(identify().column("verdict"), ["known", "known", "empty", "error"]);
    assert_eq!(identify().column("passed"), ["true", "false", "false", "false"]);
    scratch.save("narrow.png", &GOOD.draw(30.0));
    let answer = scratch.run("identify --data data --json narrow.png").ok();
    assert_eq!([answer.column("verdict"), answer.column("passed")], [["known"], ["false"]], "another resolution");
    scratch.run("enroll --data data --name other other.png").ok();
    scratch.run("program set --data data others --accept other").ok();
    scratch.run("program switch --data data others").ok();
    assert_eq!(identify().column("passed")[0], "false");
}
