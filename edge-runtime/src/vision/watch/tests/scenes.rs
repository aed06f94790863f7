//! Drawn belts, each with one difficulty.

use std::iter::repeat_n;

use super::*;

#[test]
fn a_part_is_due_once_with_its_three_most_central_frames() {
    let [passage] = &watch(running(20, |x| blocks(&[[x - 15, 57, 30, 30, 40]])))[..] else { panic!() };
    let frames: Vec<_> = [&passage.best].into_iter().chain(&passage.others).map(number).collect();
    assert_eq!((frames, passage.best.parts_in_frame), (vec![12, 11, 13], 1));
}

#[test]
fn any_speed_gives_one_passage_even_of_several_lengths_a_frame() {
    for speed in [1, 7, 45] {
        assert_eq!(sizes(&watch(running(speed, |x| walled(&[[x, 60, 10, 10, 40]])))), [[10, 10]], "{speed}");
    }
}

#[test]
fn a_part_at_start_up_is_in_view_at_once_and_leaves_no_ghost() {
    let (mut watcher, at_wall) = (Watcher::new(), |x: i32| walled(&[[x, 16, 40, 30, 220]]));
    let places = repeat_n(100, 30).chain((120..400).step_by(20)).chain((-100..=100).step_by(20));
    let mut passages = Vec::new();
    for (number, x) in places.enumerate() {
        passages.extend(watcher.observe(&frame(number, at_wall(x))));
        assert_eq!(watcher.in_view().len(), usize::from((-39..240).contains(&x)), "frame {number}");
    }
    passages.extend(watcher.finish());
    assert_eq!(sizes(&passages), [[40, 30]; 2]);
}

#[test]
fn a_part_is_not_forgotten_however_long_it_stands_under_changing_light() {
    for stop in [-10, 100] {
        let places = (-70..stop).step_by(10).chain(repeat_n(stop, 400)).chain((stop..260).step_by(10));
        let lit = |(number, x): (usize, i32)| {
            let mut picture = walled(&[[x, 98, 40, 30, 90]]);
            picture.iter_mut().for_each(|level| *level = (f32::from(*level) * (0.5 + number as f32 / 900.0)) as u8);
            picture
        };
        assert_eq!(sizes(&watch(places.enumerate().map(lit))), [[40, 30]], "{stop}");
    }
}

#[test]
fn scuffs_beyond_its_tip_do_not_make_a_seam_of_a_thin_part_at_a_wall() {
    let scene = |x: i32| walled(&[[x, 16, 3, 80, 40], [x - 20, 90, 2, 38, 143], [x + 20, 90, 2, 38, 143]]);
    assert_eq!(sizes(&watch(running(12, scene))).iter().map(|size| size[1]).collect::<Vec<_>>(), [80]);
}

#[test]
fn a_part_as_wide_as_the_belt_or_never_whole_is_still_due() {
    assert!(!watch(running(12, |x| walled(&[[x, 0, 40, 144, 20]]))).is_empty());
    assert_eq!(sizes(&watch(running(12, |x| blocks(&[[x, -30, 40, 40, 20]])))), [[40, 10]]);
}

#[test]
fn a_fork_that_enters_or_leaves_prongs_first_is_one_part() {
    for back in [0, 50] {
        let fork = |x: i32| blocks(&[[x, 40, 60, 10, 40], [x, 90, 60, 10, 40], [x + back, 40, 10, 60, 40]]);
        assert_eq!(sizes(&watch(running(8, fork))), [[60, 60]], "{back}");
    }
}

#[test]
fn a_part_close_beside_another_or_in_its_crook_or_hole_is_due_and_a_hole_is_not() {
    let beside = |x: i32| blocks(&[[x, 40, 80, 30, 40], [x + 30, 74, 20, 20, 220]]);
    assert_eq!(sizes(&watch(running(12, beside))), [[20, 20], [80, 30]]);
    let crook = |x: i32| blocks(&[[x, 20, 100, 10, 40], [x, 20, 10, 100, 40], [x + 25, 45, 20, 20, 40]]);
    assert_eq!(sizes(&watch(running(12, crook))), [[20, 20], [100, 100]]);
    let ring = |x: i32| with_disc(with_disc(blocks(&[]), (x, 72), 50, 40), (x, 72), 30, BELT);
    assert_eq!(sizes(&watch(running(12, ring))), [[100, 100]]);
    assert_eq!(sizes(&watch(running(12, |x| with_disc(ring(x), (x, 72), 10, 40)))), [[20, 20], [100, 100]]);
}

#[test]
fn parts_that_bump_and_part_again_keep_their_tracks() {
    let gap = |x: i32| ((x - 110).abs() - 30).clamp(0, 20);
    let passages = watch(running(6, |x| blocks(&[[x, 30, 30, 30, 40], [x, 60 + gap(x), 40, 20, 40]])));
    let mut sizes = sizes(&passages);
    // A part that comes out of a huddle is looked at again.
    sizes.dedup();
    assert_eq!((tracks(&passages), sizes), (2, vec![[30, 30], [40, 20]]));
}

#[test]
fn a_stranger_that_runs_into_a_decided_part_is_due() {
    // One is whole before it touches, and the other is only ever whole together with the part.
    for (length, expected) in [(20, [[20, 20], [40, 40]]), (150, [[40, 40], [190, 40]])] {
        let front = |frame: i32| (10 * (frame - 10)).min(100) + 10 * (frame - 30).max(0);
        let scene = |frame: i32| {
            blocks(&[[front(frame).max(100), 50, 40, 40, 40], [front(frame) - length, 60, length, 20, 230]])
        };
        let passages = watch([blocks(&[])].into_iter().chain((0..80).map(scene)));
        assert_eq!((sizes(&passages), number(&passages[0].best)), (expected.to_vec(), 1));
    }
}

#[test]
fn a_mark_that_stays_while_parts_pass_is_learnt() {
    let scene = |x: i32| blocks(&[[150, 60, 12, 12, 40], [x, 50, 30, 30, 230]]);
    assert_eq!(sizes(&watch(running(12, scene).chain(running(12, scene)))), [[10, 10], [30, 30], [30, 30]]);
}

#[test]
fn walls_are_learnt_when_the_light_comes_on_and_after_the_camera_is_knocked() {
    let part = |x: i32, drop: i32| blocks(&[[0, 0, 240, 16 + drop, 60], [x, 16 + drop, 40, 30, 220]]);
    let dark = repeat_n(Picture::new(240, 144), 5);
    assert_eq!(sizes(&watch(dark.chain(running(12, |x| part(x, 0))))), [[40, 30]]);
    let knocked = repeat_n(part(-99, 0), 5).chain(repeat_n(part(-99, 12), 90)).chain(running(12, |x| part(x, 12)));
    let whole: Vec<_> = watch(knocked).into_iter().filter(|passage| !passage.best.part.cut_off).collect();
    assert_eq!(sizes(&whole), [[40, 30]]);
}

#[test]
fn a_shaking_camera_makes_no_parts_of_walls_and_screws() {
    let shaken = |x: i32| {
        let [dx, dy] = [[0, 0], [1, 0], [0, 1], [0, 0], [0, -1]][(x / 12).rem_euclid(5) as usize];
        let walls = blocks(&[[0, 0, 240, 20 + dy, 60], [0, 124 + dy, 240, 40, 230], [x, 50, 30, 30, 40]]);
        with_disc(walls, (80 + dx, 8 + dy), 4, 200)
    };
    assert_eq!(sizes(&watch(running(12, shaken).chain(running(12, shaken)))), [[30, 30]; 2]);
}

#[test]
fn frames_may_be_lost_end_and_resume_at_any_size() {
    let (mut watcher, mut passages) = (Watcher::new(), Vec::new());
    for (number, picture) in running(10, |x| blocks(&[[x, 50, 30, 30, 40]])).enumerate() {
        let is_lost = (20..26).contains(&number);
        passages.extend(if is_lost { watcher.miss_frame() } else { watcher.observe(&frame(number, picture)) });
    }
    assert_eq!((passages.len(), watcher.finish().len()), (1, 0));
    let large = image::imageops::resize(&blocks(&[[90, 50, 30, 30, 40]]), 480, 288, image::imageops::Nearest);
    assert!(watcher.observe(&frame(0, large)).is_empty());
    assert!(watcher.in_view()[0].track > passages[0].track);
    let odd = [(0, 0), (1, 1), (12, 12), (3000, 12), (12, 3000), (5000, 1)];
    let noise = |(width, height)| Picture::from_fn(width, height, |x, y| Rgb([((x / 3 * 97) ^ (y / 3 * 57)) as u8; 3]));
    assert_eq!(sizes(&watcher.observe(&frame(1, noise(odd[0])))), [[60, 60]]);
    odd.into_iter()
        .flat_map(|size| repeat_n(noise(size), 2))
        .for_each(|picture| drop(watcher.observe(&frame(2, picture))));
    assert!(watcher.in_view().is_empty());
}

#[test]
fn few_frames_are_held_and_none_once_the_parts_are_decided() {
    let (mut watcher, mut frames) = (Watcher::new(), Vec::new());
    let scene = |x: i32| blocks(&[0, 1, 2, 3].map(|lane| [x - 25 * lane, 10 + 32 * lane, 16, 16, 40]));
    let mut held = Vec::new();
    for (number, picture) in running(5, scene).enumerate() {
        let frame = frame(number, picture);
        watcher.observe(&frame);
        frames.push(Arc::downgrade(&frame));
        drop(frame);
        held.push(frames.iter().filter(|frame| frame.strong_count() > 0).count());
    }
    assert!((1..=6).contains(held.iter().max().unwrap()) && held.last() == Some(&0), "{held:?}");
}

#[test]
fn parts_keep_their_size_on_a_crowded_belt() {
    let crowd = |along: i32| {
        let centres = (0..12).flat_map(|row| (0..4).map(move |lane| (along - 40 * row, 18 + 36 * lane)));
        centres.fold(blocks(&[]), |picture, centre| with_disc(picture, centre, 10, 40))
    };
    let passages = watch((-40..720).step_by(8).map(crowd));
    let widths = BTreeSet::from_iter(passages.iter().map(|passage| passage.best.part.bounds[2]));
    assert_eq!((passages.len(), widths), (48, BTreeSet::from([22])));
}

#[test]
fn rows_of_square_holes_are_no_parts_and_a_part_on_them_is_due() {
    let belt = |x: i32| {
        let row = |y: i32| (-1..16).map(move |hole| [16 * hole + x.rem_euclid(16), y, 12, 12, 30]);
        blocks(&Vec::from_iter([14, 50, 82, 118].into_iter().flat_map(row)))
    };
    assert_eq!(sizes(&watch(running(6, belt).take(30))), [[0; 2]; 0]);
    assert_eq!(sizes(&watch(running(6, |x| with_disc(belt(x), (x, 72), 20, 230)))), [[40, 40]]);
}

#[test]
fn a_row_of_clear_parts_is_not_learnt_as_the_belts_noise() {
    for rim in [166, 171, 174] {
        let film = (0..4400).step_by(28).map(|moved: i32| {
            Picture::from_fn(640, 360, |x, y| {
                let (part, along) = ((moved - x as i32).div_euclid(330), (moved - x as i32).rem_euclid(330));
                let place = Vec2::new((along - 165) as f32, (y as i32 - 150 - part * 23 % 60) as f32);
                let outside =
                    (Vec2::from_angle(-0.9 * part as f32).rotate(place).abs() - Vec2::new(60.0, 45.0)).max_element();
                Rgb([match outside {
                    ..-4.0 if (0..10).contains(&part) => 186,
                    ..0.0 if (0..10).contains(&part) => rim,
                    _ => 190,
                }; 3])
            })
        });
        assert_eq!(tracks(&watch(film)), 10, "a rim of {rim}");
    }
}
