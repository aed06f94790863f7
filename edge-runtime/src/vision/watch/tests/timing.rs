use super::*;

/// A part at these places, a tenth of a second apart, in a view whose middle is at 200. Gives, in milliseconds from
/// the first of them, when it crossed, and when it had been nearest as it last awaited its verdict.
fn follow(places: &[i32]) -> (i32, i32) {
    let (mut watcher, start) = (Watcher::new(), Instant::now() + Duration::from_secs(60));
    let since_start = |time: Instant| (((time + Duration::from_secs(60) - start).as_secs_f32() - 60.0) * 1000.0) as i32;
    let (mut passages, mut nearest) = (Vec::new(), Vec::new());
    for (tenth, &x) in (0..).zip([-100].iter().chain(places)) {
        let mut picture = Picture::from_pixel(400, 200, Rgb([200; 3]));
        draw_filled_circle_mut(&mut picture, (x, 100), 20, Rgb([40; 3]));
        let captured = start + Duration::from_millis(100) * tenth - Duration::from_millis(100);
        passages.extend(watcher.observe(&Arc::new(Frame { captured, ..Frame::new(String::new(), picture) })));
        nearest.extend(watcher.undecided().map(|(frame, _)| frame.captured));
    }
    assert_eq!((passages.len(), watcher.undecided().count()), (1, 0));
    (since_start(passages[0].crossed), since_start(*nearest.last().unwrap()))
}

#[test]
fn only_a_part_first_seen_leaving_is_timed_from_before_its_first_frame() {
    for (places, crossed, nearest) in [
        (&[160, 180, 200, 220, 240, 260][..], 200, 200),
        (&[300, 320, 340, 360], -500, 0),
        (&[150, 130, 110, 90], -250, 0),
        (&[300, 301, 300, 302], 0, 0),
    ] {
        let found = follow(places);
        assert!((found.0 - crossed).abs() < 20 && (found.1 - nearest).abs() < 2, "{places:?}: {found:?}");
    }
}
