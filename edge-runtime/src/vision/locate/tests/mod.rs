use image::Rgb;
use imageproc::{
    drawing::{draw_filled_circle_mut, draw_filled_rect_mut},
    rect::Rect,
};
use proptest::prelude::*;

use super::*;

mod neighbours;
mod scenery;

fn vignetted(width: u32, height: u32) -> Picture {
    Picture::from_fn(width, height, |x, y| {
        let off_centre = (x as f32 / width as f32 - 0.5).hypot(y as f32 / height as f32 - 0.5);
        Rgb([(220.0 - 200.0 * off_centre * off_centre) as u8; 3])
    })
}

#[track_caller]
fn assert_near(found: [u32; 4], expected: [u32; 4]) {
    assert!(found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 6), "{found:?} is not {expected:?}");
}

const DARK: Rgb<u8> = Rgb([40; 3]);

fn draw_box(picture: &mut Picture, [x, y, width, height]: [u32; 4], colour: Rgb<u8>) {
    draw_filled_rect_mut(picture, Rect::at(x as i32, y as i32).of_size(width, height), colour);
}

/// Darkens by `share` where `depth` is 1 or more, and less down to where it is 0.
fn shade(picture: &mut Picture, share: f32, depth: impl Fn(f32, f32) -> f32) {
    for (x, y, pixel) in picture.enumerate_pixels_mut() {
        let kept = 1.0 - share * depth(x as f32, y as f32).clamp(0.0, 1.0);
        pixel.0 = pixel.0.map(|level| (f32::from(level) * kept) as u8);
    }
}

/// `expected` goes from left to right.
#[track_caller]
fn assert_parts(picture: &Picture, expected: &[[u32; 4]]) {
    let mut found: Vec<_> = find_parts(picture).iter().map(|part| part.bounds).collect();
    found.sort();
    assert_eq!(found.len(), expected.len(), "{found:?}");
    found.into_iter().zip(expected).for_each(|(found, &expected)| assert_near(found, expected));
}

#[test]
fn a_vignetted_background_is_empty() {
    assert_eq!(find_parts(&vignetted(640, 480)), []);
}

#[test]
fn a_washer_and_its_neighbour_are_two_parts_and_the_central_one_leads() {
    let mut picture = vignetted(640, 480);
    draw_filled_circle_mut(&mut picture, (320, 240), 60, Rgb([90; 3]));
    draw_filled_circle_mut(&mut picture, (320, 240), 25, Rgb([220; 3]));
    draw_filled_rect_mut(&mut picture, Rect::at(0, 40).of_size(150, 100), Rgb([40; 3]));
    let parts = find_parts(&picture);
    assert_eq!(parts.iter().map(|part| part.cut_off).collect::<Vec<_>>(), [false, true]);
    assert_near(parts[0].bounds, [260, 180, 121, 121]);
    assert_near(parts[1].bounds, [0, 40, 150, 100]);
    assert!((parts[0].diameter - 121.0).abs() < 7.0, "{}", parts[0].diameter);
}

#[test]
fn a_part_of_the_belts_brightness_is_found_by_its_colour() {
    let mut picture = Picture::from_pixel(300, 200, Rgb([60, 140, 60]));
    draw_filled_rect_mut(&mut picture, Rect::at(100, 60).of_size(80, 50), Rgb([170, 85, 60]));
    assert_near(find_parts(&picture)[0].bounds, [100, 60, 80, 50]);
}

#[test]
fn a_tight_crop_is_one_part() {
    let mut picture = vignetted(120, 120);
    draw_filled_rect_mut(&mut picture, Rect::at(10, 50).of_size(100, 20), Rgb([40; 3]));
    draw_filled_circle_mut(&mut picture, (100, 15), 8, Rgb([40; 3]));
    assert_eq!((find_parts(&picture).len(), search(&Survey::of(&picture).unwrap()).len()), (1, 2));
}

#[test]
fn a_long_part_in_a_scene_does_not_hide_its_neighbour() {
    let mut picture = vignetted(640, 480);
    draw_filled_rect_mut(&mut picture, Rect::at(90, 200).of_size(460, 50), Rgb([40; 3]));
    draw_filled_circle_mut(&mut picture, (320, 380), 40, Rgb([40; 3]));
    assert_eq!(find_parts(&picture).len(), 2);
}

#[test]
fn a_picture_full_of_clutter_is_one_part() {
    let patch = |x: u32, y: u32| Rgb([x / 9 * 67 + y / 7 * 29, x / 9 * 41, y / 7 * 83].map(|level| level as u8));
    let picture = Picture::from_fn(200, 150, patch);
    assert_eq!(find_parts(&picture), [Region::whole(&picture)]);
}

#[test]
fn a_picture_too_small_to_search_is_one_part() {
    for (width, height) in [(1, 1), (3, 5000), (5000, 1)] {
        assert_eq!(find_parts(&Picture::new(width, height))[0].bounds, [0, 0, width, height]);
    }
}

proptest! {
    #![proptest_config(crate::seeded(200))]
    #[test]
    fn whatever_a_picture_shows_its_parts_lie_inside_it(
        width in 1_u32..420, height in 1_u32..420, is_square: bool,
        boxes in prop::collection::vec(([0_u32..400, 0_u32..400, 1_u32..200, 1_u32..60], any::<(bool, u8)>()), 0..24),
    ) {
        let height = if is_square { width } else { height };
        let mut picture = vignetted(width, height);
        for ([x, y, long, short], (is_upright, level)) in boxes {
            let [across, down] = if is_upright { [short, long] } else { [long, short] };
            draw_box(&mut picture, [x % width, y % height, across, down], Rgb([level; 3]));
        }
        for Region { bounds: [x, y, across, down], diameter, .. } in find_parts(&picture) {
            prop_assert!(across > 0 && down > 0 && x + across <= width && y + down <= height && diameter > 0.0);
        }
    }
}

#[test]
fn a_pale_part_is_found_on_a_grainy_belt_and_the_grain_is_no_part() {
    use rand::{RngExt, SeedableRng};
    let random = &mut rand::rngs::ChaCha8Rng::seed_from_u64(1);
    let mut picture = Picture::from_fn(200, 180, |_, _| Rgb([random.random_range(185..235); 3]));
    assert_parts(&picture, &[]);
    draw_box(&mut picture, [60, 50, 80, 60], Rgb([182; 3]));
    assert_parts(&picture, &[[60, 50, 80, 60]]);
}
