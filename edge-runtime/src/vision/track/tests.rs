use super::*;
use crate::vision::find::{Ground, Sharpness, Thumbnail};

fn observe(tracker: &mut Tracker<usize>, frame: usize, parts: &[Region]) -> Vec<Due<usize>> {
    let find = |&part: &Region| {
        let thickness = Area::of(&part).size().min_element();
        let (thumbnail, sharpness) = (Thumbnail([glam::Vec3::ZERO; 64]), Sharpness::default());
        Find {
            part,
            thickness,
            evidence: Evidence::Solid,
            ground: Ground::Belt,
            is_outlined: false,
            line: None,
            thumbnail,
            sharpness,
        }
    };
    tracker.observe(&frame, Vec2::new(400.0, 200.0), &parts.iter().map(find).collect::<Vec<_>>()).due
}

/// A part 40 pixels wide in a view 400 wide.
fn at(x: f32, y: f32) -> Option<Region> {
    let (left, right) = ((x - 20.0).max(0.0), (x + 20.0).min(400.0));
    let bounds = [left as u32, y as u32 - 20, (right - left) as u32, 40];
    (left < right).then_some(Region {
        bounds,
        centre: [(left + right) / 2.0, y],
        diameter: 40.0,
        cut_off: right - left < 40.0,
    })
}

/// Each verdict's frame number and row.
fn decided(frames: usize, scene: impl Fn(f32) -> Vec<Option<Region>>) -> Vec<(usize, f32)> {
    let mut tracker = Tracker::new(0);
    let parts = |frame: usize| scene(frame as f32).into_iter().flatten().collect::<Vec<_>>();
    let mut due: Vec<_> = (0..frames).flat_map(|frame| observe(&mut tracker, frame, &parts(frame))).collect();
    due.extend(tracker.interrupt());
    due.iter().map(|due| (due.shots[0].0, due.shots[0].1.part.centre[1])).collect()
}

#[test]
fn a_crossing_part_is_decided_once_on_its_central_frame() {
    for speed in [2.0, 10.0, 25.0, 50.0] {
        let expected = (250.0 / speed) as usize;
        assert_eq!(decided(300, |frame| vec![at(speed * frame - 50.0, 100.0)]), [(expected, 100.0)], "{speed}");
    }
}

#[test]
fn parts_side_by_side_and_nose_to_tail_each_get_a_verdict() {
    let scene = |frame: f32| vec![at(20.0 * frame, 60.0), at(20.0 * frame, 110.0), at(20.0 * frame - 60.0, 60.0)];
    assert_eq!(decided(40, scene), [(10, 60.0), (10, 110.0), (13, 60.0)]);
}

#[test]
fn a_stop_does_not_repeat_the_verdict() {
    let stops = |frame: f32| vec![at(40.0 * (frame.min(3.0) + (frame - 50.0).max(0.0)), 100.0)];
    assert_eq!(decided(80, stops).len(), 1);
}

#[test]
fn a_decided_part_is_looked_at_again_after_a_gap_or_a_change_of_size() {
    assert_eq!(decided(20, |frame| vec![at(200.0, 100.0).filter(|_| frame != 9.0)]), [(0, 100.0), (10, 100.0)]);
    let smaller = |frame: f32, part: Region| {
        if frame < 9.0 { part } else { Region { bounds: [185, 85, 30, 30], diameter: 30.0, ..part } }
    };
    assert_eq!(decided(20, |frame| vec![at(200.0, 100.0).map(|part| smaller(frame, part))]), [(0, 100.0), (9, 100.0)]);
}

#[test]
fn a_long_part_that_leaves_does_not_take_over_the_next_one() {
    let mut tracker = Tracker::new(0);
    let mut tracks = Vec::new();
    for frame in 0..60 {
        let bar = at(20.0 * frame as f32, 100.0).map(|part| Region { diameter: 300.0, ..part });
        let parts: Vec<_> = [bar, at(20.0 * frame as f32 - 420.0, 100.0)].into_iter().flatten().collect();
        tracks.extend(observe(&mut tracker, frame, &parts).iter().map(|due| due.track));
    }
    assert_eq!(tracks, [0, 1]);
}

#[test]
fn one_frame_is_enough_for_a_large_part_but_not_for_a_speck() {
    let once = |diameter: f32| {
        decided(9, move |frame| vec![at(200.0, 100.0).filter(|_| frame == 2.0).map(|part| Region { diameter, ..part })])
    };
    assert_eq!((once(40.0).len(), once(10.0).len()), (1, 0));
}

#[test]
fn a_part_still_arriving_at_the_end_is_decided_then() {
    assert_eq!(decided(4, |frame| vec![at(20.0 * frame, 100.0)]), [(3, 100.0)]);
}
