//! A still scene, in which a hand puts parts down, turns them and exchanges them.

use std::iter::repeat_n;

use super::*;

const LYING: [i32; 5] = [90, 40, 60, 20, 40];
const TURNED: [i32; 5] = [114, 22, 20, 60, 40];

/// An arm that reaches up from the bottom of the view to row `tip`.
fn arm(tip: i32) -> [i32; 5] {
    [105, tip, 36, 200, 220]
}

fn reaching() -> impl DoubleEndedIterator<Item = i32> {
    (0..8).map(|step| 150 - 14 * step)
}

#[test]
fn a_part_that_is_put_down_and_turned_keeps_its_track_and_the_hand_is_not_due() {
    let bringing = reaching().map(|tip| blocks(&[[90, tip - 12, 60, 20, 40], arm(tip)]));
    let leaving = |part| reaching().rev().map(move |tip| blocks(&[part, arm(tip)])).chain(repeat_n(blocks(&[part]), 8));
    let put_down: Vec<_> = [blocks(&[])].into_iter().chain(bringing).chain(leaving(LYING)).collect();
    let turning = reaching().map(|tip| blocks(&[LYING, arm(tip)])).chain(repeat_n(blocks(&[TURNED, arm(52)]), 20));

    let mut watcher = Watcher::new();
    let mut passages: Vec<_> = put_down.into_iter().flat_map(|picture| watcher.observe(&frame(0, picture))).collect();
    let [InView { track, .. }] = watcher.in_view()[..] else { panic!("{:?}", watcher.in_view()) };
    for picture in turning.chain(leaving(TURNED)) {
        passages.extend(watcher.observe(&frame(1, picture)));
        assert!(watcher.in_view().iter().any(|part| part.track == track), "{:?}", watcher.in_view());
    }
    passages.extend(watcher.finish());
    assert_eq!(sizes(&passages), [[20, 60], [60, 20]]);
    assert!(passages.iter().all(|passage| passage.track == track));
}

#[test]
fn a_part_exchanged_between_two_frames_for_one_of_its_size_is_due_too() {
    let disc = with_disc(blocks(&[]), (120, 72), 25, 40);
    let ring = with_disc(disc.clone(), (120, 72), 10, BELT);
    // With two frames, the first part is gone before it is due.
    for frames in [2, 9] {
        let passages = watch(repeat_n(disc.clone(), frames).chain(repeat_n(ring.clone(), 9)));
        assert_eq!(passages.iter().map(|passage| number(&passage.best)).collect::<Vec<_>>(), [0, frames as u32]);
    }
}

#[test]
fn a_hand_does_not_pass_for_a_running_belt() {
    let waving = (0..200).map(|frame| blocks(&[LYING, [10 + 8 * (frame % 40 - 20_i32).abs(), 100, 36, 200, 220]]));
    let mut watcher = Watcher::new();
    for picture in waving {
        watcher.observe(&frame(0, picture));
        assert_eq!(watcher.in_view().iter().filter(|seen| !seen.part.cut_off).count(), 1);
    }
}
