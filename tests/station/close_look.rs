//! The close look, on drawn plates and a simulated wheel.

use std::fs;

use edge_runtime::{
    Library, Station, drawing,
    library::{Dab, Paint},
    model::Model,
    picture,
    simulation::{Design, Family, FixedStation, Specimen},
};
use image::imageops::crop_imm;

use crate::{
    Scratch,
    plates::{GOOD, Plate, SPOT},
};

#[test]
fn one_view_refuses_another_shape_a_mirror_image_the_next_size_and_black_for_steel() {
    let scratch = Scratch::with_plate(1);
    assert_eq!(scratch.judge(GOOD, "class"), "plate");
    assert_eq!(scratch.judge(Plate { notch: 0.0, ..GOOD }, "verdict"), "unfamiliar");
    assert_eq!(scratch.judge(Plate { is_mirrored: true, ..GOOD }, "explanation"), "it is a mirror image");
    for wrong in [Plate { scale: 1.2, ..GOOD }, Plate { scale: 0.83, ..GOOD }, Plate { level: 30.0, ..GOOD }] {
        assert_eq!(scratch.judge(wrong, "cause"), "outline");
    }
    let said =
        scratch.run(&format!("identify --data data {}", scratch.plates("big", Plate { scale: 1.2, ..GOOD }, 9, 1)));
    assert!(said.stdout.contains("its length is 1.2") || said.stdout.contains("its length is 1.19"), "{said:?}");
}

#[test]
fn five_views_refuse_a_spot_and_the_heat_map_shows_it_there_alone() {
    let scratch = Scratch::with_plate(5);
    assert_eq!([scratch.judge(GOOD, "cause"), scratch.judge(Plate::spotted(6.0), "cause")], ["null", "difference"]);
    let (good, bad) = (scratch.plates("good", GOOD, 50, 1), scratch.plates("bad", Plate::spotted(6.0), 50, 1));
    let answers = scratch.run(&format!("identify --data data --json --explain maps {good} {bad}")).ok().json();
    assert!(answers[0]["difference"].as_f64() < Some(1.0) && answers[1]["difference"].as_f64() > Some(1.0));
    let red_share = |file: &str| {
        let map = picture::load(&scratch.path(file)).unwrap();
        map.pixels().filter(|pixel| pixel[0] > pixel[1].saturating_add(100)).count() as f32 / map.pixels().len() as f32
    };
    assert_eq!(red_share("maps/1-50.png"), 0.0);
    assert!((0.001..0.08).contains(&red_share("maps/2-50.png")), "{}", red_share("maps/2-50.png"));
}

#[test]
fn the_sensitivity_scales_the_limit_and_a_class_can_be_turned_off() {
    let scratch = Scratch::with_plate(5);
    let file = scratch.plates("bad", Plate::spotted(6.0), 50, 1);
    let difference = |flags: &str| {
        scratch.run(&format!("limits --data data {flags} plate")).ok();
        scratch.run(&format!("identify --data data --json {file}")).ok().json()[0]["difference"].as_f64()
    };
    let usual = difference("").unwrap();
    assert!((difference("--sensitivity 100").unwrap() / usual - 2.0).abs() < 0.01);
    assert_eq!(difference("--close-look off"), None);
    assert_eq!(scratch.judge(Plate::spotted(6.0), "verdict"), "known");
    assert_eq!(scratch.run("limits --data data").stdout, "plate: close look off, sensitivity 100, 0 bad parts\n");
    assert_eq!(scratch.run("limits --data data --sensitivity 101").code, 2);
}

#[test]
fn a_bad_part_tightens_the_limit_unless_that_costs_a_view_and_it_travels_in_a_backup() {
    let scratch = Scratch::with_plate(1);
    let faint = Plate { spot: Some((3.0, 85.0)), ..GOOD };
    let keep =
        |plate: Plate| scratch.run(&format!("bad --data data --name plate {}", scratch.plates("bad", plate, 100, 1)));
    let verdict =
        |data: &str| scratch.run(&format!("identify --data {data} --json bad/100.png")).ok().column("verdict");
    let own = scratch.run("bad --data data --name plate views/0.png").ok();
    assert!(own.stdout.contains("would still pass"), "{own:?}");
    scratch.plates("bad", faint, 100, 1);
    assert_eq!(verdict("data"), ["known"]);
    assert!(keep(faint).ok().stdout.contains("The limit is tighter now"));
    assert_eq!(scratch.judge(GOOD, "class"), "plate");
    scratch.run("backup --data data saved").ok();
    scratch.run("restore --data new saved").ok();
    assert_eq!([verdict("data"), verdict("new")], [["unfamiliar"]; 2]);
    scratch.undo_last();
    assert_eq!(verdict("data"), ["known"]);
}

#[test]
fn an_ignored_area_follows_the_part_as_it_turns() {
    let scratch = Scratch::with_plate(5);
    let mut station = Station::new(Library::open(&scratch.path("data")).unwrap(), Model::built_in().unwrap()).unwrap();
    // The first view lies upright, in the middle of its close-up.
    let side = station.library().view_picture(1).unwrap().width() as f32;
    let [x, y] = SPOT.map(|offset| 0.5 + offset / side);
    let mut judge_with = |dab: Dab| {
        drawing::paint(&mut station, 1, &[dab]).unwrap();
        scratch.judge(Plate::spotted(6.0), "verdict")
    };
    let dab = Dab { paint: Paint::Ignore, x, y, radius: 12.0 / side };
    assert_eq!(judge_with(dab), "known");
    assert_eq!(judge_with(Dab { x: 0.5 - 45.0 / side, y: 0.5 + 20.0 / side, ..dab }), "unfamiliar");
    assert_eq!(judge_with(dab), "known");
    // The second view is turned by 47 degrees, and shows the same place. The paint outlives the first.
    let turned = glam::Vec2::from_angle(47_f32.to_radians()).rotate(SPOT.into());
    Library::open(&scratch.path("data")).unwrap().remove_view(1).unwrap();
    let (shown, side) =
        (drawing::dabs(&mut station, 2).unwrap(), station.library().view_picture(2).unwrap().width() as f32);
    assert!((side * (glam::Vec2::new(shown[0].x, shown[0].y) - 0.5)).distance(turned) < 3.0, "{shown:?}");
    assert_eq!(scratch.judge(Plate::spotted(6.0), "verdict"), "known");
    drawing::paint(&mut station, 2, &[]).unwrap();
    assert_eq!(scratch.judge(Plate::spotted(6.0), "verdict"), "unfamiliar");
    assert!(drawing::paint(&mut station, 2, &[Dab { x: f32::NAN, ..dab }]).is_err());
}

#[test]
fn with_whole_a_picture_is_the_part() {
    let scratch = Scratch::new();
    let save = |name: &str, plate: Plate, number: u32| {
        scratch.save(name, &crop_imm(&plate.draw(number as f32 / 2.0), 98 + number, 120, 100, 60).to_image());
    };
    (0..4).for_each(|number| save(&format!("views/fixture/{number}.png"), GOOD, number));
    save("good.png", GOOD, 4);
    save("bad.png", Plate::spotted(6.0), 4);
    scratch.run("enroll --data data --whole --from views").ok();
    let answers = scratch.run("identify --data data --whole --json good.png bad.png").ok();
    assert_eq!(answers.column("verdict"), ["known", "unfamiliar"]);
    assert_eq!(answers.json()[1]["parts"][0]["box"], serde_json::json!([0, 0, 100, 60]));
}

#[test]
fn a_stored_pattern_that_is_damaged_or_lost_changes_no_answer() {
    let scratch = Scratch::with_plate(3);
    let identify = || scratch.run("identify --data data --json views/0.png asked/100.png").ok().stdout;
    scratch.plates("asked", Plate::spotted(6.0), 100, 1);
    let (before, file) =
        (identify(), fs::read_dir(scratch.path("data/patterns")).unwrap().next().unwrap().unwrap().path());
    let mut bytes = fs::read(&file).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle..middle + 5000].fill(7);
    for damaged in [&bytes[..], &bytes[..40], &[]] {
        fs::write(&file, damaged).unwrap();
        assert_eq!(identify(), before);
    }
}

#[test]
fn a_model_without_feature_maps_skips_it_and_says_so() {
    let scratch = Scratch::with_plate(1);
    scratch.write("tiny.onnx", include_bytes!("../formats/1/model.onnx"));
    let answers = scratch.run("identify --data data --model tiny.onnx --json views/0.png").ok();
    assert!(answers.stderr.contains("no feature maps") && answers.column("difference") == ["null"], "{answers:?}");
}

#[test]
fn views_that_fit_turned_over_show_that_a_brick_has_no_mirror_image() {
    let (scratch, station) = (Scratch::new(), FixedStation::new(105));
    let brick = Design::new(Family::Brick, 105 << 8);
    let save = |serial: u64| {
        scratch.save(format!("{serial}.png"), &station.photograph(&brick, Specimen::good((105 << 16) + serial)));
        format!("{serial}.png ")
    };
    scratch
        .run(&format!("enroll --data data --name brick --run --force {}", String::from_iter((1..31).map(save))))
        .ok();
    let answers = scratch.run(&format!("identify --data data --json {}", String::from_iter((31..56).map(save)))).ok();
    assert_eq!(answers.json().iter().filter(|answer| answer["mirrored"] == true).count(), 0);
}

#[test]
fn a_hard_shadow_makes_no_mirror_image_of_a_wheel_and_no_larger_part() {
    let (scratch, station) = (Scratch::new(), FixedStation::new(14));
    let wheel = Design::new(Family::Wheel, 14 << 8 | 1).made_like(&Design::new(Family::Wheel, 14 << 8));
    let save = |serial: u64| {
        scratch.save(format!("{serial}.png"), &station.photograph(&wheel, Specimen::good(serial)));
        format!("{serial}.png ")
    };
    scratch.run(&format!("enroll --data data --name wheel {}", save(0))).ok();
    let answers = scratch.run(&format!("identify --data data --json {}", String::from_iter((1..13).map(save)))).ok();
    assert_eq!(answers.column("class"), ["wheel"; 12], "{:?}", answers.column("explanation"));
    for answer in answers.json() {
        let measures = &answer["measures"];
        assert!(measures["length"].as_f64().unwrap() < 1.03 * measures["width"].as_f64().unwrap(), "{measures}");
    }
}
