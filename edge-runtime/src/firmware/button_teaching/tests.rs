use image::Rgb;
use imageproc::{drawing::draw_filled_rect_mut, filter::gaussian_blur_f32, rect::Rect};

use super::*;
use crate::vision::picture::Picture;

/// One character for each tenth of a second: what is in view, and what the button does just before that frame.
/// `a` to `c` are whole parts, `(` and `)` are parts a and b cut off, `~` is a blurred, `2` is a and b,
/// `*` is a in a brighter picture, `A` is a, joined to something else, and `>` is a, moved on.
/// At `!` the picture is lost.
/// `B`egin, `P`ress, `H`old, `R`elease, `U`ndo, `C`ancel.
fn play(view: &str, button: &str) -> Vec<String> {
    let mut sharp = Picture::from_pixel(160, 160, Rgb([200; 3]));
    draw_filled_rect_mut(&mut sharp, Rect::at(55, 55).of_size(50, 50), Rgb([40; 3]));
    let blurred = gaussian_blur_f32(&sharp, 6.0);
    let part = |track, cut_off, diameter| InView {
        track,
        part: Region { bounds: [55, 55, 50, 50], centre: [80.0; 2], diameter, cut_off },
    };
    let (mut teacher, start, mut steps) = (ButtonTeaching::new(Duration::from_secs(4)), Instant::now(), Vec::new());
    let script =
        "......".chars().chain(view.chars()).zip("      ".chars().chain(button.chars()).chain(std::iter::repeat(' ')));
    for (tenth, (seen, gesture)) in (0..).zip(script) {
        let now = start + Duration::from_millis(100 * tenth);
        let gestures =
            [Gesture::Begin(now), Gesture::Press, Gesture::Hold, Gesture::Release, Gesture::Undo, Gesture::Cancel];
        steps.extend("BPHRUC".find(gesture).and_then(|index| teacher.gesture(gestures[index], None)));
        if seen == '!' {
            steps.extend(teacher.lose_sight());
        }
        let parts = match seen {
            '.' | '!' => vec![],
            '(' | ')' => vec![part(u64::from(seen == ')'), true, 70.0)],
            '2' => vec![part(0, false, 70.0), part(1, false, 70.0)],
            '>' => vec![InView { track: 0, part: Region { centre: [155.0, 80.0], ..part(0, false, 70.0).part } }],
            'A' => vec![part(0, false, 130.0)],
            'b' | 'c' => vec![part(seen as u64 - 'a' as u64, false, 70.0)],
            _ => vec![part(0, false, 70.0)],
        };
        let picture = if seen == '~' { blurred.clone() } else { sharp.clone() };
        let frame = Arc::new(Frame { captured: now, ..Frame::new(format!("{seen}{}", tenth as i64 - 6), picture) });
        steps.extend(teacher.frame(&frame, if seen == '*' { 240 } else { 200 }, &parts));
        steps.extend(teacher.tick(now));
    }
    let describe = |step| match step {
        Step::Tell(Teaching::Refused { cause, .. }) => format!("{cause:?}"),
        Step::Tell(teaching) => format!("{teaching:?}"),
        Step::Teach { shot, .. } => format!("teach {}", shot.frame.name),
        Step::AddView(shot) => format!("view {}", shot.frame.name),
        Step::Undo => "undo".to_owned(),
        Step::Abandon => "abandon".to_owned(),
    };
    steps.into_iter().map(describe).collect()
}

#[test]
fn a_press_teaches_the_part_that_was_in_view_though_the_next_has_come_by_its_end() {
    assert_eq!(play("aa(..)bbbb", "B       P"), ["teach a0"]);
}

#[test]
fn otherwise_it_teaches_the_next_whole_part_and_only_that() {
    assert_eq!(play("......((aaa(.)bbb", "B   P"), ["Waiting", "teach a8"]);
    assert_eq!(play("((....))bbb", "B   P"), ["Waiting", "teach b8"]);
}

#[test]
fn each_unfit_part_is_refused_for_its_own_cause_and_its_follower_is_not_taught() {
    for (view, cause) in [
        (".....((~~~(..bbb", "Blurred"),
        (".....((~~~(bbb", "Blurred"),
        (".....(((((...bbb", "CutOff"),
        (".....2222bbb", "Crowded"),
        (".....*a*a*..bbbbbbbb", "Unsettled"),
    ] {
        assert_eq!(play(view, "B  P"), ["Waiting", cause], "{view}");
    }
}

#[test]
fn a_part_at_rest_gets_time_to_become_fit_but_not_for_ever() {
    assert_eq!(play("~~~~~~~~aaa", "B  P"), ["Waiting", "teach a8"]);
    assert_eq!(play(&format!("{}aaa", "~".repeat(25)), "B  P"), ["Waiting", "Blurred"]);
    assert_eq!(play(&"(".repeat(45), "B  P"), ["Waiting", "CutOff"]);
}

#[test]
fn waiting_times_out() {
    assert_eq!(play(&format!("{}aaaa", ".".repeat(45)), "B  P"), ["Waiting", "Nothing"]);
}

#[test]
fn a_hold_adds_fit_views_of_the_same_part_until_it_ends() {
    assert_eq!(
        play("aaaaaa((AA~~aaaaaaaaaaaa", "B    H            R"),
        ["teach a0", "view a5", "view a12", "view a16"]
    );
}

#[test]
fn a_stuck_button_does_not_teach_the_parts_that_follow() {
    assert_eq!(play("aaa(.)bbbbbbbb.cccccccc", "B    H"), ["teach a0"]);
    assert_eq!(play("aaaaaa>aaaaaaaaaaaa", "B    H"), ["teach a0", "view a5"], "even if one track runs through both");
}

#[test]
fn losing_the_picture_during_a_gesture_is_told_and_teaches_nothing() {
    assert_eq!(play("aa!aaaaaaaaaaaaa", "B    H"), ["Fault"]);
    assert_eq!(play(".....!aaaaaaaaaa", "B  P"), ["Waiting", "Fault"]);
    assert_eq!(play("aa!aaaaaaa", "B    U"), ["undo"]);
}

#[test]
fn undoing_and_chatter_teach_nothing() {
    assert_eq!(play("aaaaaaaaaa", "B    U"), ["undo"]);
    assert_eq!(play("...........aaa", "B  P  B  U"), ["Waiting", "abandon"]);
    assert_eq!(play("aaaaaaaaaa", "B    C"), ["abandon"]);
}

#[test]
fn a_second_press_while_waiting_teaches_one_part_all_the_same() {
    assert_eq!(play("...........aaa.bbb", "B  P  B  P"), ["Waiting", "abandon", "Waiting", "teach a11"]);
}
