//! Teaching from a clip, and stills within the region of interest.

use std::fs::File;

use edge_runtime::picture::Picture;
use image::{DynamicImage, codecs::gif::GifEncoder, imageops};

use crate::{
    Scratch,
    belt::{frames, save_frames},
    photograph,
};

pub fn save_gif(scratch: &Scratch, name: &str, frames: &[Picture]) {
    let frames = frames.iter().map(|frame| image::Frame::new(DynamicImage::from(frame.clone()).into_rgba8()));
    GifEncoder::new_with_speed(File::create(scratch.path(name)).unwrap(), 30).encode_frames(frames).unwrap();
}

fn side_by_side(left: &Picture, right: &Picture) -> Picture {
    let mut both = Picture::new(left.width() + right.width(), left.height());
    imageops::replace(&mut both, left, 0, 0);
    imageops::replace(&mut both, right, left.width().into(), 0);
    both
}

#[cfg(unix)]
#[test]
fn each_part_of_a_video_or_a_gif_becomes_one_view_that_the_line_then_knows() {
    let scratch = Scratch::new();
    save_frames(&scratch, &frames(&["gear", "gear"]));
    scratch.film("-c:v libx264 -crf 12 gears.mp4");
    save_gif(&scratch, "bolt.gif", &frames(&["bolt"]));
    let said = scratch.run("enroll --data data --name gear gears.mp4").ok().stdout;
    assert!(said.starts_with("enrolled gears.mp4#") && said.ends_with(" as gear (view 2)\n"), "{said}");
    scratch.run("enroll --data data --name bolt bolt.gif").ok();
    assert_eq!(scratch.run("list --data data --json").column("views"), ["2", "1"]);
    save_frames(&scratch, &frames(&["gear", "stranger", "bolt"]));
    assert_eq!(scratch.run("run --data data --source belt --json").ok().column("class"), ["gear", "null", "bolt"]);
}

#[test]
fn a_clip_without_a_whole_part_teaches_nothing_and_a_gif_of_one_frame_is_a_still() {
    let (scratch, gear) = (Scratch::new(), frames(&["gear"]));
    save_gif(&scratch, "empty.gif", &vec![gear[0].clone(); 8]);
    let (width, height) = gear[0].dimensions();
    let upper_half = |frame: &Picture| imageops::crop_imm(frame, 0, 0, width, height / 2).to_image();
    save_gif(&scratch, "half.gif", &Vec::from_iter(gear.iter().map(upper_half)));
    scratch.run("enroll --data data --name gear empty.gif").fails_with(&["empty.gif: the clip shows no whole part"]);
    scratch.run("enroll --data data --name gear half.gif").fails_with(&["cut off by the edge", "no whole part"]);
    assert_eq!(scratch.run("list --data data --json").stdout, "");

    save_gif(&scratch, "still.gif", &[photograph("gear", 0)]);
    assert_eq!(
        scratch.run("enroll --data data --name gear still.gif").ok().stdout,
        "enrolled still.gif as gear (view 1)\n"
    );
}

#[test]
fn only_the_programs_region_is_taught_and_judged_and_boxes_stay_in_the_whole_picture() {
    let scratch = Scratch::new();
    let (width, height) = photograph("gear", 0).dimensions();
    for pose in 0..2 {
        scratch.save(format!("{pose}.png"), &side_by_side(&photograph("stranger", pose), &photograph("gear", pose)));
    }
    scratch.save("gear.png", &photograph("gear", 1));
    scratch.run("enroll --data data --in-region --name gear 0.png").fails_with(&["has no region"]);
    scratch.run(&format!("program set --data data all --region {width},0,{width},{height}")).ok();
    scratch.run("enroll --data data --in-region --name gear 0.png").ok();

    let outcome = scratch.run("identify --data data --json --in-region 1.png").ok();
    assert_eq!((outcome.column("class"), outcome.stderr.as_str()), (vec!["gear".to_owned()], ""));
    let mut alone = scratch.run("identify --data data --json gear.png").json()[0]["parts"].clone();
    alone[0]["box"][0] = (alone[0]["box"][0].as_u64().unwrap() + u64::from(width)).into();
    let moved = alone[0]["measures"]["centre"][0].as_f64().unwrap() + f64::from(width);
    alone[0]["measures"]["centre"][0] = ((1000.0 * moved).round() / 1000.0).into();
    assert_eq!(outcome.json()[0]["parts"], alone);
    // The view is the whole camera's, so its pictures draw no warning without the flag either.
    assert_eq!(scratch.run("identify --data data 1.png").ok().stderr, "");

    let outcome = scratch.run("identify --data data --json --in-region gear.png 1.png");
    assert_eq!(outcome.fails_with(&["gear.png: the region is"]).column("verdict"), ["error", "known"]);
}

#[test]
fn a_clip_is_taught_from_the_region_alone() {
    let (scratch, [bolt, gear]) = (Scratch::new(), ["bolt", "gear"].map(|name| frames(&[name])));
    let (width, height) = gear[0].dimensions();
    save_gif(&scratch, "two.gif", &Vec::from_iter(bolt.iter().zip(&gear).map(|(bolt, gear)| side_by_side(bolt, gear))));
    scratch.run(&format!("program set --data data all --region {width},0,{width},{height}")).ok();
    assert_eq!(scratch.run("enroll --data data --in-region --name gear two.gif").ok().stdout.lines().count(), 1);
    let outcome = scratch.run("run --data data --source two.gif --json").ok();
    assert!(outcome.column("class") == ["gear"] && outcome.stderr.is_empty(), "{outcome:?}");
}
