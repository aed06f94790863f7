//! What a technician can have ignored, and what must still be due all the same.

use std::iter::repeat_n;

use super::*;

/// Why each passage is ignored, in the order in which they were due.
fn ignored(watcher: &mut Watcher, pictures: impl IntoIterator<Item = Picture>) -> Vec<Option<Ignored>> {
    watch_with(watcher, pictures).iter().map(|passage| passage.ignored).collect()
}

fn seam(x: i32) -> [i32; 5] {
    [x, 0, 3, 144, 40]
}

fn knowing(belt: Arc<LearntBelt>) -> Watcher {
    let mut watcher = Watcher::new();
    watcher.use_belt(Some(belt));
    watcher
}

#[test]
fn a_line_from_wall_to_wall_is_due_until_it_is_learnt_and_a_rod_that_differs_stays_due() {
    assert_eq!(ignored(&mut Watcher::new(), running(12, |x| walled(&[seam(x)]))), [None]);
    let watcher = &mut knowing(learn(running(12, |x| walled(&[seam(x)]))));
    assert_eq!(ignored(watcher, running(12, |x| walled(&[seam(x)]))), [Some(Ignored::Mark)]);
    for [y, width, length, level] in [[22, 3, 100, 40], [0, 8, 144, 40], [0, 3, 144, 110], [0, 3, 144, 230]] {
        assert_eq!(
            ignored(watcher, running(12, |x| walled(&[[x, y, width, length, level]]))),
            [None],
            "{length} {level}"
        );
    }
}

#[test]
fn a_part_on_a_learnt_or_faint_seam_is_measured_without_it() {
    let part = |x: i32| [x - 20, 50, 40, 30, 220];
    let learnt = watch_with(
        &mut knowing(learn(running(12, |x| walled(&[seam(x)])))),
        running(12, |x| walled(&[seam(x), part(x)])),
    );
    let joint = |x: i32| [x, 0, 2, 144, 128];
    let faint = watch(running(12, |x| walled(&[joint(x)])).chain(running(12, |x| walled(&[joint(x), part(x)]))));
    for mut passages in [learnt, faint] {
        passages.retain(|passage| passage.ignored.is_none());
        assert_eq!(sizes(&passages), [[40, 30]]);
    }
}

#[test]
fn a_mark_hides_only_what_has_its_size_look_angle_and_course() {
    let stain = |x: i32| blocks(&[[x, 40, 30, 14, 90]]);
    let mut watcher = Watcher::new();
    let marks = watch(running(12, stain)).into_iter().map(|passage| passage.mark).collect();
    watcher.set_rules(Rules { marks, ..Rules::default() });
    assert_eq!(ignored(&mut watcher, running(7, stain)), [Some(Ignored::Mark)]);
    for [y, width, height, level] in [[70, 30, 14, 90], [32, 14, 30, 90], [38, 38, 18, 90], [40, 30, 14, 30]] {
        assert_eq!(
            ignored(&mut watcher, running(12, |x| blocks(&[[x, y, width, height, level]]))),
            [None],
            "{y} {level}"
        );
    }
}

#[test]
fn sizes_ignore_crumbs_and_long_lines_but_not_a_heap_of_parts() {
    let mut watcher = Watcher::new();
    watcher.set_rules(Rules { smallest: Some(25), largest: Some(60), ..Rules::default() });
    for (width, height, expected) in
        [(12, 12, Some(Ignored::TooSmall)), (30, 30, None), (4, 100, Some(Ignored::TooLarge)), (60, 90, None)]
    {
        assert_eq!(ignored(&mut watcher, running(12, |x| blocks(&[[x, 20, width, height, 40]]))), [expected]);
    }
}

#[test]
fn nothing_is_found_in_a_mask_and_a_part_that_reaches_into_one_is_cut_off() {
    let mut watcher = Watcher::new();
    watcher.set_rules(Rules { masks: vec![[0, 0, 240, 50]], ..Rules::default() });
    let passages = watch_with(
        &mut watcher,
        running(12, |x| blocks(&[[x, 5, 20, 20, 40], [x - 60, 35, 30, 30, 40], [x, 90, 20, 20, 40]])),
    );
    assert_eq!(Vec::from_iter(passages.iter().map(|passage| passage.best.part.cut_off)), [false, true]);
}

#[test]
fn a_learnt_belt_shows_a_part_in_the_first_frame_that_a_guess_would_take_for_a_wall() {
    let loaded = || repeat_n(walled(&[[0, 16, 170, 40, 40]]), 5);
    assert_eq!(watch(loaded()).len(), 0);
    assert_eq!(watch_with(&mut knowing(learn(repeat_n(walled(&[]), 20))), loaded()).len(), 1);
}

#[test]
fn a_learnt_belt_is_not_used_for_a_camera_that_has_moved() {
    let moved = running(12, |x| blocks(&[[0, 0, 240, 30, 60], [x, 60, 30, 30, 40]]));
    assert_eq!(sizes(&watch_with(&mut knowing(learn(repeat_n(walled(&[]), 20))), moved)), [[30, 30]]);
}

#[test]
fn learning_is_refused_with_its_cause() {
    let refusal = |pictures: Vec<Picture>| {
        let mut watcher = Watcher::new();
        watcher.start_learning();
        pictures.into_iter().for_each(|picture| drop(watcher.observe(&frame(0, picture))));
        watcher.finish_learning().unwrap_err()
    };
    assert!(refusal(Vec::new()).contains("no frame"));
    assert!(refusal(vec![blocks(&[]); 3]).contains("only 3 frames"));
    assert!(LearntBelt::from_bytes(br#"{"version":2}"#).unwrap_err().contains("version 2"));
    assert!(LearntBelt::from_bytes(b"{").unwrap_err().contains("damaged"));
}
