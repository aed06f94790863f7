//! Scenery is no part, and no part is taken for scenery.

use super::*;

const PART: [u32; 4] = [260, 200, 120, 60];

fn with_part(scenery: impl Fn(&mut Picture)) -> Picture {
    let mut picture = vignetted(640, 480);
    scenery(&mut picture);
    draw_box(&mut picture, PART, DARK);
    picture
}

#[test]
fn table_edges_and_rails_are_no_parts() {
    assert_parts(&with_part(|picture| shade(picture, 0.9, |x, y| 40.0 - y - 0.04 * x)), &[PART]);
    assert_parts(&with_part(|picture| shade(picture, 0.9, |x, y| 0.1 * (x - 520.0) - y)), &[PART]);
    for x in [500.0, 525.0] {
        let rails = |picture: &mut Picture| {
            shade(picture, 0.6, |across, y| 5.0 - (across - x - 0.1 * y).abs());
            shade(picture, 0.8, |across, y| 8.0 - (across - 550.0 - 0.1 * y).abs());
        };
        assert_parts(&with_part(rails), &[PART]);
    }
}

#[test]
fn a_part_that_lies_against_a_rail_is_found_without_it() {
    let mut picture = vignetted(640, 480);
    shade(&mut picture, 0.5, |_, y| y - 400.0);
    draw_filled_circle_mut(&mut picture, (320, 350), 50, DARK);
    assert_parts(&picture, &[[270, 300, 101, 101]]);
}

#[test]
fn a_seam_neither_joins_parts_nor_lengthens_them() {
    for end in [400.0, 500.0] {
        let seam = |x: f32, y: f32| (1.5 - (x - 300.0 - 0.05 * y).abs()).min(end - y);
        let (mut picture, other) = (with_part(|picture| shade(picture, 0.4, seam)), [280, 80, 50, 50]);
        draw_box(&mut picture, other, DARK);
        assert_parts(&picture, &[PART, other]);
    }
}

#[test]
fn a_stain_is_no_part_but_a_pale_part_is() {
    assert_parts(
        &with_part(|picture| shade(picture, 0.25, |x, y| (40.0 - (x - 500.0).hypot(y - 300.0)) / 20.0)),
        &[PART],
    );
    let pale = [450, 280, 70, 50];
    assert_parts(&with_part(|picture| draw_box(picture, pale, Rgb([185; 3]))), &[PART, pale]);
}

#[test]
fn a_part_that_the_border_cuts_off_is_reported() {
    for cut in [[0, 60, 300, 24], [0, 0, 150, 100], [0, 300, 30, 90], [100, 440, 300, 40]] {
        assert_parts(&with_part(|picture| draw_box(picture, cut, DARK)), &[cut, PART]);
    }
}

#[test]
fn a_bar_across_an_otherwise_empty_picture_is_a_part() {
    let mut picture = vignetted(640, 480);
    draw_box(&mut picture, [0, 230, 640, 16], DARK);
    assert_parts(&picture, &[[0, 230, 640, 16]]);
}

#[test]
fn a_pale_belt_between_dark_walls_is_not_taken_for_the_part_on_it() {
    for [x, y] in [[243, 100], [290, 150], [310, 185]] {
        let is_belt = |x: u32, y: u32| y >= 25 && (230 - y * 5 / 18..430 + y / 4).contains(&x);
        let mut picture = Picture::from_fn(640, 360, |x, y| Rgb([if is_belt(x, y) { 190 } else { 37 }; 3]));
        draw_box(&mut picture, [x, y, 54, 41], Rgb([84; 3]));
        let [part] = find_parts(&picture)[..] else { panic!("{x}") };
        assert_near(part.bounds, [x, y, 54, 41]);
    }
}

#[test]
fn dust_beside_a_part_is_no_part_but_a_small_part_is() {
    let (part, small, dust) = ([500, 250, 300, 200], [1000, 500, 48, 48], [200, 150, 9, 9]);
    let showing = |boxes: &[[u32; 4]]| {
        let mut picture = vignetted(1280, 720);
        boxes.iter().for_each(|&each| draw_box(&mut picture, each, Rgb([10; 3])));
        find_parts(&picture).len()
    };
    assert_eq!([showing(&[dust]), showing(&[part, dust]), showing(&[part, small, dust])], [1, 1, 2]);
}
