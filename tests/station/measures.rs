//! A part's place, angle and size.

use crate::{
    Scratch,
    plates::{GOOD, Plate},
};

const ANGLES: [f32; 6] = [0.0, 17.0, 93.0, 150.0, 222.0, 341.0];

/// For each of the angles: x, y, angle, length and width.
fn measure(scratch: &Scratch, plate: Plate, flags: &str, field: &str) -> Vec<[f64; 5]> {
    ANGLES.iter().for_each(|&degrees| scratch.save(format!("{degrees}.png"), &plate.draw(degrees)));
    let files = ANGLES.map(|degrees| format!("{degrees}.png")).join(" ");
    let answers = scratch.run(&format!("identify --data data --json {flags} {files}")).ok().json();
    let keys = ["/centre/0", "/centre/1", "/angle", "/length", "/width"];
    answers.iter().map(|answer| keys.map(|key| answer[field].pointer(key).unwrap().as_f64().unwrap())).collect()
}

#[test]
fn a_known_part_and_a_stranger_are_measured_within_two_degrees_and_two_percent_also_in_a_region() {
    let scratch = Scratch::with_plate(3);
    scratch.run("program set --data data all --region 40,30,240,250").ok();
    // The L points to its heavier end, and a rectangle to either.
    for (plate, flags, period) in
        [(GOOD, "", 360.0), (GOOD, "--in-region", 360.0), (Plate { notch: 0.0, ..GOOD }, "", 180.0)]
    {
        for (found @ [x, y, angle, length, width], degrees) in
            measure(&scratch, plate, flags, "measures").into_iter().zip(ANGLES)
        {
            let turn = (angle - f64::from(degrees) - 180.0 + period / 2.0).rem_euclid(period) - period / 2.0;
            assert!(turn.abs() < 2.0 && (x - 150.0).hypot(y - 150.0) < 2.0, "{found:?} at {degrees}");
            assert!((length / 120.0 - 1.0).abs() < 0.02 && (width / 70.0 - 1.0).abs() < 0.02, "{found:?} at {degrees}");
        }
    }
}

#[test]
fn one_part_of_known_length_sets_the_scale_until_the_camera_moves() {
    let scratch = Scratch::with_plate(3);
    let has_millimetres = || scratch.run("identify --data data --json views/0.png").ok().stdout.contains("measures_mm");
    assert!(!has_millimetres());
    for wrong in ["0", "nan", "inf"] {
        scratch.run(&format!("scale --data data --length-mm {wrong} views/1.png")).fails_with(&["must be"]);
    }
    scratch.run("scale --data data --length-mm 30 views/1.png").ok();
    for found @ [x, _, _, length, _] in measure(&scratch, Plate { scale: 1.2, ..GOOD }, "", "measures_mm") {
        assert!((length / 36.0 - 1.0).abs() < 0.02 && (x / 37.5 - 1.0).abs() < 0.03, "{found:?}");
    }
    scratch.run("rescale --data data --name plate 17.png").ok();
    assert!(!has_millimetres());
    scratch.run("rescale --data data --undo").ok();
    assert!(has_millimetres());
}
