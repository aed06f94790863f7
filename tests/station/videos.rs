//! Video files, which ffmpeg both makes and decodes here.
#![cfg(unix)]

use edge_runtime::{picture::Picture, source::frames_of_file};

use crate::{
    PROGRAM, Scratch,
    belt::{frames, save_frames},
    common::Outcome,
};

impl Scratch {
    /// Encodes the frames in the folder `belt`.
    pub fn film(&self, options_and_name: &str) {
        let words = format!("-v error -framerate 15 -i belt/frame%d.png {options_and_name}");
        Outcome::of(&mut self.command("ffmpeg", &words)).ok();
    }

    fn decode(&self, name: &str) -> Vec<Picture> {
        frames_of_file(&self.path(name)).unwrap().unwrap().map(|frame| frame.unwrap().to_picture()).collect()
    }
}

#[test]
fn each_kind_of_file_gives_one_verdict_a_part_whatever_its_name() {
    let scratch = Scratch::taught();
    save_frames(&scratch, &frames(&["gear", "stranger", "bolt"]));
    for (options, name) in [
        ("-c:v libx264 -crf 12 -pix_fmt yuv420p", "-belt.mp4"),
        ("-c:v mpeg4 -q:v 1", "12:30%d.avi"),
        ("-c:v ffv1 -f matroska", "pipe:0"),
        ("-q:v 1", "belt.mjpeg"),
        ("-q:v 1 -f mpjpeg", "multipart.mjpg"),
    ] {
        scratch.film(&format!("{options} file:{name}"));
        let outcome = scratch.run(&format!("run --data data --source={name} --json")).ok();
        assert_eq!(outcome.column("class"), ["gear", "null", "bolt"], "{name}");
        assert!(outcome.column("source")[0].starts_with(&format!("{name}#")), "{outcome:?}");
    }
}

#[test]
fn every_frame_comes_once_and_unchanged_at_an_odd_size_and_an_uneven_rate() {
    let scratch = Scratch::new();
    let picture = |number: u32| {
        Picture::from_fn(65, 33, |x, y| image::Rgb([x * y, 7 * x + number, 6 * number].map(|level| level as u8)))
    };
    let film = Vec::from_iter((0..40).map(picture));
    save_frames(&scratch, &film);
    // Ten frames in a rush, and then long gaps.
    let uneven = "-vf settb=1/1000,setpts=if(lt(N\\,10)\\,N*4\\,N*N*10) -r 250";
    scratch.film(&format!("{uneven} -c:v libx264rgb -qp 0 uneven.mkv"));
    Outcome::of(&mut scratch.command("ffmpeg", "-i uneven.mkv -c copy uneven.mp4")).ok();
    for name in ["uneven.mkv", "uneven.mp4"] {
        let decoded = scratch.decode(name);
        assert!(decoded == film, "{name} gives {} frames", decoded.len());
    }

    // A phone that is held upright stores a turn in the track's matrix.
    let mut file = scratch.read("uneven.mp4");
    let matrix = file.windows(4).position(|name| name == b"tkhd").unwrap() + 44;
    let quarter_turn = [0, 1 << 16, 0, -1 << 16, 0].map(i32::to_be_bytes).concat();
    file[matrix..matrix + quarter_turn.len()].copy_from_slice(&quarter_turn);
    scratch.write("turned.mp4", file);
    assert!(scratch.decode("turned.mp4") == Vec::from_iter(film.iter().map(image::imageops::rotate90)));
}

#[test]
fn a_file_that_is_cut_off_is_played_as_far_as_it_goes_and_is_an_error() {
    let scratch = Scratch::taught();
    save_frames(&scratch, &frames(&["gear", "stranger", "bolt"]));
    for (options, name) in [("-movflags faststart", "belt.mp4"), ("", "belt.avi"), ("", "belt.mkv")] {
        scratch.film(&format!("-c:v mpeg4 -q:v 1 {options} {name}"));
        let whole = scratch.read(name);
        scratch.write(name, &whole[..whole.len() * 2 / 3]);
        let outcome = scratch.run(&format!("run --data data --source {name} --json"));
        assert_eq!(outcome.fails_with(&[name, "damaged or cut off"]).column("class")[0], "gear");
    }
}

#[test]
fn a_file_without_a_video_and_a_missing_ffmpeg_are_named() {
    let scratch = Scratch::taught();
    save_frames(&scratch, &frames(&["gear"])[..2]);
    scratch.film("belt.avi");
    scratch.film("-f lavfi -i sine=duration=1 -map 1 sound.mkv");
    scratch.write("notes.txt", "a line of text\n".repeat(500));
    scratch.write("text.mjpeg", "a line of text\n".repeat(500));
    scratch.write("list.mp4", "ffconcat version 1.0\nfile belt.avi\n");
    scratch.write("empty.mp4", "");
    for (name, reason) in [
        ("sound.mkv", "holds no video"),
        ("notes.txt", "not a video"),
        ("text.mjpeg", "not a video"),
        ("list.mp4", "not a video"),
        ("empty.mp4", "the file is empty"),
    ] {
        scratch.run(&format!("run --data data --source {name}")).fails_with(&[name, reason]);
        let doctor = scratch.run(&format!("doctor --data data --wait 0 --source {name}")).fails_with(&[]);
        assert!(doctor.stdout.contains(reason), "{doctor:?}");
    }
    let mut without = scratch.command(PROGRAM, "run --data data --source belt.avi");
    Outcome::of(without.env("PATH", "")).fails_with(&["belt.avi", "needs the ffmpeg program", "apt install ffmpeg"]);
}

#[test]
fn squeezed_pixels_come_out_square_and_hdr_in_the_colours_of_an_ordinary_video() {
    let scratch = Scratch::new();
    let make = |words: &str| Outcome::of(&mut scratch.command("ffmpeg", &format!("-v error {words}"))).ok();
    for (ratio, size) in [("4/3", (64, 48)), ("3/4", (48, 64))] {
        make(&format!("-y -f lavfi -i color=size=48x48 -frames:v 2 -vf setsar={ratio} -c:v libx264 squeezed.mp4"));
        assert_eq!(scratch.decode("squeezed.mp4")[0].dimensions(), size);
    }
    // The colour 180, 80, 60 as Y, Cb and Cr in ten bits, worked out by ITU-R BT.2087, BT.2100 and BT.2408.
    for (transfer, planes) in [("arib-std-b67", [390, 446, 609]), ("smpte2084", [390, 470, 564])] {
        scratch.write(
            "frame.yuv",
            Vec::from_iter(planes.iter().flat_map(|level: &u16| level.to_le_bytes().repeat(32 * 32))),
        );
        let tags = format!("-color_trc {transfer} -color_primaries bt2020 -colorspace bt2020nc -color_range tv");
        make(&format!("-y -f rawvideo -s 32x32 -pix_fmt yuv444p10le {tags} -i frame.yuv {tags} -c:v ffv1 hdr.mkv"));
        let colour = scratch.decode("hdr.mkv")[0].get_pixel(16, 16).0;
        assert!(colour.iter().zip([180, 80, 60]).all(|(own, due)| own.abs_diff(due) <= 3), "{transfer}: {colour:?}");
    }
}
