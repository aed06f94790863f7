//! Each part is due under one track, whatever happens to the frames.

use std::iter::repeat_n;

use super::*;

fn plate(x: i32) -> Picture {
    blocks(&[[x, 50, 40, 30, 40]])
}

#[test]
fn each_part_of_a_block_has_one_track() {
    let block = |x: i32| {
        let centres = (0..24).map(|at| (x - 19 * (at / 4), 44 + 19 * (at % 4)));
        centres.fold(blocks(&[]), |picture, centre| with_disc(picture, centre, 5, 40))
    };
    for speed in [3, 8] {
        let passages = watch(running(speed, block));
        assert_eq!((passages.len(), tracks(&passages)), (24, 24), "{speed}");
    }
}

#[test]
fn a_shifted_or_half_grey_frame_changes_nothing_whenever_it_comes() {
    let damages: [fn(&mut Picture); 4] = [
        |picture| picture.chunks_exact_mut(720).for_each(|row| row.rotate_right(150)),
        |picture| picture.chunks_exact_mut(720).skip(65).for_each(|row| row.rotate_left(120)),
        |picture| picture.as_mut()[65 * 720..].fill(128),
        |picture| picture.as_mut()[30 * 720..].fill(0),
    ];
    for (kind, damage) in damages.iter().enumerate() {
        for when in 5..31 {
            let mut pictures = Vec::from_iter(running(12, plate));
            damage(&mut pictures[when]);
            assert_eq!(sizes(&watch(pictures)), [[40, 30]], "damage {kind} in frame {when}");
        }
    }
}

/// The tracks that are due when the frames, a tenth of a second apart, stop for `pause` tenths after `before`.
fn across_a_fault(before: &[i32], pause: u32, after: impl Iterator<Item = i32>) -> Vec<u64> {
    let (mut watcher, start, mut passages) = (Watcher::new(), Instant::now(), Vec::new());
    let at = |tenth: u32, x: i32| {
        Arc::new(Frame { captured: start + Duration::from_millis(100) * tenth, ..Frame::new(String::new(), plate(x)) })
    };
    (0..).zip(before).for_each(|(tenth, &x)| passages.extend(watcher.observe(&at(tenth, x))));
    passages.extend(watcher.interrupt());
    (before.len() as u32 + pause..).zip(after).for_each(|(tenth, x)| passages.extend(watcher.observe(&at(tenth, x))));
    passages.extend(watcher.finish());
    passages.iter().map(|passage| passage.track).collect()
}

#[test]
fn a_part_keeps_its_track_through_a_fault_and_the_next_one_does_not_take_it() {
    let coming = Vec::from_iter((-50..=60).step_by(10));
    assert_eq!(across_a_fault(&[-50, 100, 100, 100, 100], 500, repeat_n(100, 6)), [0, 0], "it lay still");
    assert_eq!(across_a_fault(&coming, 5, (120..260).step_by(10)), [0, 0], "it ran on");
    assert_eq!(across_a_fault(&coming, 500, repeat_n(110, 6)), [0, 0], "the belt ran out and stopped");
    let next = across_a_fault(&coming, 500, (80..260).step_by(10));
    assert!(next.len() == 2 && next[0] != next[1], "the belt ran on for long: {next:?}");
}

#[test]
fn a_part_keeps_its_track_when_the_region_changes() {
    let (mut watcher, mut passages) = (Watcher::new(), Vec::new());
    for region in [[0, 0, 240, 144], [60, 20, 150, 100]] {
        let whole = Frame::new(String::new(), plate(100));
        let cut = Arc::new(Frame { pixels: whole.pixels.cut(region), ..whole });
        (0..6).for_each(|_| passages.extend(watcher.observe(&cut)));
    }
    assert_eq!((passages.len(), tracks(&passages)), (2, 1));
}

#[test]
fn an_unbroken_chain_is_due_while_it_runs_and_not_again_while_it_stands() {
    let chain = |front: i32| {
        let links = (0..60).map(|link| [front - 40 * link - 40, 50 + 12 * (link % 2), 41, 44 - 24 * (link % 2), 40]);
        blocks(&Vec::from_iter(links))
    };
    let mut watcher = Watcher::new();
    let mut due = |fronts: &mut dyn Iterator<Item = i32>| {
        fronts.map(|front| watcher.observe(&frame(0, chain(front))).len()).sum::<usize>()
    };
    assert_eq!(due(&mut (-24..=300).step_by(12)), 1);
    assert_eq!(due(&mut repeat_n(300, 200)), 0);
    assert!((2..=5).contains(&due(&mut (312..1500).step_by(12))));
}

#[test]
fn a_hand_that_comes_and_goes_is_not_due() {
    let tips = (0..20).map(|step| 40 + 12 * (step - 10_i32).abs());
    assert_eq!(watch(tips.map(|tip| blocks(&[[100, tip, 36, 200, 220]])).chain(repeat_n(blocks(&[]), 5))).len(), 0);
}

#[test]
fn a_wire_or_a_pale_part_is_due_whether_it_travels_or_is_put_down() {
    for [width, height, level] in [[1, 40, 40], [2, 40, 250], [30, 30, 140], [30, 30, 160]] {
        let part = |x: i32| blocks(&[[x, 50, width, height, level]]);
        assert_eq!(watch(running(12, part)).len(), 1, "{width} {level}");
        let put_down = repeat_n(blocks(&[]), 30).chain(repeat_n(part(100), 40)).chain(repeat_n(blocks(&[]), 5));
        assert_eq!(watch(put_down).len(), 1, "{width} {level} at rest");
    }
}

#[test]
fn a_dark_end_that_comes_into_view_before_its_pale_middle_is_no_part_of_its_own() {
    for degrees in [-152.0_f32, -150.0, -130.0] {
        let back = glam::Vec2::from_angle(degrees.to_radians());
        let fuse = |along: i32| {
            Picture::from_fn(640, 360, |x, y| {
                let at = back.rotate(glam::Vec2::new((x as i32 - along) as f32, y as f32 - 180.0)).abs();
                let is_cap = (35.0..80.0).contains(&at.x) && at.y < 24.0;
                Rgb([if is_cap {
                    84
                } else if at.x < 80.0 && at.y < 22.0 {
                    181
                } else {
                    190
                }; 3])
            })
        };
        let passages = watch((-330..900).step_by(28).map(fuse));
        let lengths = Vec::from_iter(passages.iter().map(|passage| passage.best.part.diameter));
        assert!(!lengths.is_empty() && lengths.iter().all(|&length| length > 150.0), "{degrees}: {lengths:?}");
    }
}
