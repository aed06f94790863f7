//! The faults and warnings that the frames raise.

use std::iter::repeat_n;

use super::*;
use crate::base::Fault;

/// The faults that are present after these pictures, and how many parts were due.
fn after(watcher: &mut Watcher, pictures: impl IntoIterator<Item = Picture>) -> (Vec<Fault>, usize) {
    let due = pictures.into_iter().map(|picture| watcher.observe(&frame(0, picture)).len()).sum();
    (watcher.troubles(true).into_iter().filter_map(|(fault, detail)| detail.map(|_| fault)).collect(), due)
}

fn three_plates() -> impl Iterator<Item = Picture> {
    (0..3).flat_map(|_| running(12, |x| blocks(&[[x, 50, 40, 30, 40]])))
}

fn lit(mut picture: Picture, light: impl Fn(u32) -> f32) -> Picture {
    picture
        .enumerate_pixels_mut()
        .for_each(|(_, y, pixel)| pixel.0 = pixel.0.map(|level| (f32::from(level) * light(y)) as u8));
    picture
}

#[test]
fn flicker_and_blur_are_named_and_each_part_is_still_due_once() {
    assert_eq!(after(&mut Watcher::new(), three_plates()), (vec![], 3));
    let bands =
        three_plates().zip(0..).map(|(picture, n)| lit(picture, |y| if (y + 7 * n) % 20 < 10 { 0.7 } else { 1.0 }));
    assert_eq!(after(&mut Watcher::new(), bands), (vec![Fault::Flicker], 3));
    let swinging = three_plates().zip(0..).map(|(picture, n)| lit(picture, |_| 1.0 - 0.15 * (n % 2) as f32));
    assert_eq!(after(&mut Watcher::new(), swinging), (vec![Fault::Flicker], 3));
    let smear = |picture: Picture| {
        let mean =
            |x: u32, y: u32| (0..9).map(|back| u32::from(picture[(x.saturating_sub(back), y)][0])).sum::<u32>() / 9;
        Picture::from_fn(240, 144, |x, y| Rgb([mean(x, y) as u8; 3]))
    };
    assert_eq!(after(&mut Watcher::new(), three_plates().map(smear)), (vec![Fault::MotionBlur], 3));
    let diamond = |along: i32| {
        let is_inside = |x: u32, y: u32| (x as i32 - along).abs() + (y as i32 - 72).abs() < 30;
        Picture::from_fn(240, 144, |x, y| Rgb([if is_inside(x, y) { 40 } else { BELT }; 3]))
    };
    let diamonds = || (0..3).flat_map(|_| running(12, diamond));
    assert_eq!(after(&mut Watcher::new(), diamonds()), (vec![], 3));
    assert_eq!(after(&mut Watcher::new(), diamonds().map(smear)), (vec![Fault::MotionBlur], 3));
}

#[test]
fn a_bright_cover_is_a_fault_for_as_long_as_it_stays_and_more_light_is_none() {
    for (belt, cover) in [(blocks(&[]), 252), (walled(&[]), 190)] {
        let watcher = &mut Watcher::new();
        let covered = repeat_n(belt.clone(), 10).chain(repeat_n(Picture::from_pixel(240, 144, Rgb([cover; 3])), 200));
        assert_eq!(after(watcher, covered), (vec![Fault::LensCovered], 0));
        assert_eq!(after(watcher, repeat_n(belt.clone(), 2).chain(repeat_n(lit(belt, |_| 1.4), 20))), (vec![], 0));
    }
}

#[test]
fn a_pattern_that_hides_parts_stays_a_fault_whether_the_belt_runs_or_stands() {
    let weave = |shift: u32| {
        Picture::from_fn(240, 144, |x, y| Rgb([if ((x + shift) / 4 + y / 4).is_multiple_of(2) { 60 } else { 190 }; 3]))
    };
    let watcher = &mut Watcher::new();
    after(watcher, repeat_n(weave(0), 3));
    for shift in repeat_n(0, 200).chain((0..600).step_by(3)).chain(repeat_n(0, 200)) {
        assert_eq!(after(watcher, [weave(shift)]).0, [Fault::BeltPatterned], "{shift}");
    }
    assert_eq!(after(watcher, three_plates().chain(three_plates())).0, []);
}
