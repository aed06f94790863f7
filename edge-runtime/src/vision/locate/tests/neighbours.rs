//! Parts that lie close are told apart, and one part stays one.

use super::*;

#[test]
fn a_narrow_gap_parts_two_neighbours() {
    let (mut picture, boxes) = (vignetted(640, 480), [[150, 150, 160, 50], [280, 206, 50, 140]]);
    boxes.iter().for_each(|&bounds| draw_box(&mut picture, bounds, DARK));
    assert_parts(&picture, &boxes);
}

#[test]
fn a_soft_shadow_does_not_join_two_parts() {
    let (mut picture, boxes) = (vignetted(640, 480), [[100, 200, 150, 50], [280, 170, 50, 150], [500, 80, 60, 60]]);
    shade(&mut picture, 0.3, |x, y| (35.0 - (x - 260.0).hypot(y - 225.0)) / 20.0);
    boxes.iter().for_each(|&bounds| draw_box(&mut picture, bounds, DARK));
    let mut found: Vec<_> = find_parts(&picture).iter().map(|part| part.bounds).collect();
    found.sort();
    assert_eq!(found.len(), 3, "{found:?}");
    assert!(found[0][0] + found[0][2] < 280 && found[1][0] > 250, "{found:?}");
}

#[test]
fn parts_that_touch_are_told_apart_and_do_not_swallow_the_one_between_them() {
    let mut picture = vignetted(640, 480);
    let [upright, between, flat, far] =
        [[100, 60, 40, 240], [180, 220, 44, 44], [136, 296, 260, 40], [520, 60, 60, 60]];
    [upright, between, flat, far].iter().for_each(|&bounds| draw_box(&mut picture, bounds, DARK));
    assert_parts(&picture, &[upright, flat, between, far]);
}

#[test]
fn two_touching_washers_among_other_parts_are_two() {
    let mut picture = vignetted(640, 480);
    for centre in [(200, 240), (300, 240), (500, 100)] {
        draw_filled_circle_mut(&mut picture, centre, 50, DARK);
        draw_filled_circle_mut(&mut picture, centre, 20, Rgb([210; 3]));
    }
    assert_parts(&picture, &[[150, 190, 101, 101], [250, 190, 101, 101], [450, 50, 101, 101]]);
}

#[test]
fn a_neighbour_that_reaches_into_a_crop_is_left_out() {
    let mut picture = vignetted(120, 120);
    draw_filled_circle_mut(&mut picture, (60, 60), 44, DARK);
    draw_filled_circle_mut(&mut picture, (112, 112), 29, DARK);
    assert_parts(&picture, &[[16, 16, 89, 89]]);
    let part = find_parts(&picture)[0];
    assert!(part.distance_to([60.5; 2]) < 2.0 && (part.diameter - 89.0).abs() < 4.0, "{part:?}");
}

#[test]
fn a_dumb_bell_and_a_string_of_beads_are_one_part_each() {
    for (step, rod) in [(240, 12), (80, 12), (80, 5)] {
        let mut picture = vignetted(640, 480);
        draw_box(&mut picture, [200, 240 - rod / 2, 240, rod], DARK);
        (200..=440).step_by(step).for_each(|x| draw_filled_circle_mut(&mut picture, (x, 240), 34, DARK));
        assert_parts(&picture, &[[166, 206, 309, 69]]);
    }
}

#[test]
fn a_pale_plate_whose_outline_is_broken_is_one_part() {
    let mut picture = Picture::from_pixel(640, 480, Rgb([250; 3]));
    for stretch in [[200, 150, 200, 3], [200, 150, 3, 125], [200, 300, 203, 3], [400, 180, 3, 120]] {
        draw_box(&mut picture, stretch, Rgb([170; 3]));
    }
    let parts = find_parts(&picture);
    assert_eq!(parts.len(), 1, "{parts:?}");
    assert!((parts[0].diameter - 254.0).abs() < 12.0, "{parts:?}");
}

#[test]
fn two_plates_that_meet_at_a_corner_are_two() {
    let (mut picture, boxes) = (vignetted(640, 480), [[190, 150, 130, 90], [316, 236, 130, 90]]);
    boxes.iter().for_each(|&bounds| draw_box(&mut picture, bounds, DARK));
    assert_parts(&picture, &boxes);
}
