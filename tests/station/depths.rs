//! PGM and PPM, and 10- and 12-bit pictures in 16-bit files.

use edge_runtime::picture::{self, Picture};
use image::{ImageBuffer, ImageFormat, Rgb};

use crate::{Scratch, belt::frames, common::encode, photograph};

/// A 16-bit file in which white is `white`.
fn deep(picture: &Picture, white: u32, format: ImageFormat) -> Vec<u8> {
    let levels = picture.iter().map(|&level| (u32::from(level) * white / 255) as u16).collect();
    encode(ImageBuffer::<Rgb<u16>, Vec<u16>>::from_raw(picture.width(), picture.height(), levels).unwrap(), format)
}

#[test]
fn pgm_and_ppm_are_read_with_any_maximum() {
    let scratch = Scratch::new();
    let load = |bytes: &[u8], bits| {
        scratch.write("picture", bytes);
        picture::load_with_depth(&scratch.path("picture"), bits)
            .map(Picture::into_raw)
            .map_err(|error| error.to_string())
    };
    let grey = [0, 0, 0, 85, 85, 85, 255, 255, 255];
    for bytes in [
        &b"P5 3 1 255\n\x00\x55\xff"[..],
        b"P5\n# a camera\n3 1\n15\n\x00\x05\x0f",
        b"P2 3 1 1023\n0 341 1023\n",
        b"P5 3 1 4095\n\x00\x00\x05\x55\x0f\xff",
        b"P6 3 1 3\n\x00\x00\x00\x01\x01\x01\x03\x03\x03",
        b"P3 3 1 300\n0 0 0 100 100 100 300 300 300",
    ] {
        // A file that states its depth is not stretched twice.
        assert_eq!([load(bytes, None), load(bytes, Some(12))], [Ok(grey.to_vec()), Ok(grey.to_vec())], "{bytes:?}");
    }
    assert_eq!(load(b"P2 3 1 65535\n0 1365 4095", Some(12)).unwrap(), grey);
    assert_eq!(load(b"P2 1 1 65535\n0", None).unwrap(), [0; 3]);
    for (bytes, bits, reason) in [
        (&b"P2 3 1 65535\n0 1365 4095"[..], None, "only 4095 of 65535"),
        (b"P2 1 1 65535\n9", Some(40), "from 8 to 16"),
        (b"P5 3 1 255\n\x00", None, "cut off"),
        (b"P5 3 1 0\n\x00\x00\x00", None, "damaged"),
        (b"P5 3 1 70000\n\x00\x00\x00", None, "damaged"),
        (b"P5 90000 90000 255\n", None, "too large"),
        (b"P2 is the second press", None, "not a picture"),
    ] {
        assert!(load(bytes, bits).is_err_and(|error| error.contains(reason)), "{bytes:?}: {:?}", load(bytes, bits));
    }
}

#[test]
fn a_shallow_picture_in_a_16_bit_file_needs_its_depth_and_says_so() {
    let (scratch, gear) = (Scratch::taught(), photograph("gear", 1));
    scratch.write("12.png", deep(&gear, 4095, ImageFormat::Png));
    scratch.write("10.tif", deep(&gear, 1023, ImageFormat::Tiff));
    let identify = |words: &str| scratch.run(&format!("identify --data data --json {words}"));
    let refused = identify("12.png 10.tif").fails_with(&["10 or 12 bits", "--bit-depth", "really so dark"]);
    assert_eq!(refused.column("verdict"), ["error"; 2]);
    assert_eq!(identify("--bit-depth 12 12.png gear.png").ok().column("class"), ["gear"; 2]);
    assert_eq!(identify("--bit-depth 10 10.tif").ok().column("class"), ["gear"]);
    identify("--bit-depth 10 12.png").fails_with(&["does not fit in the 10 bits"]);
    identify("--bit-depth 16 10.tif").ok();
    scratch.run("compare --bit-depth 12 12.png gear.png").ok();
    scratch.write("trials/gear/12.png", scratch.read("12.png"));
    let calibrate = |words: &str| scratch.run(&format!("calibrate --data data --from trials --dry-run {words}")).stderr;
    assert!(calibrate("").contains("--bit-depth") && !calibrate("--bit-depth 12").contains("--bit-depth"));
    scratch.run("enroll --data data --name gear --bit-depth 12 12.png").ok();
}

#[test]
fn the_setting_gives_the_depth_of_a_folder_of_frames() {
    let scratch = Scratch::taught();
    for (number, frame) in frames(&["gear"]).iter().enumerate() {
        scratch.write(format!("belt/{number}.tif"), deep(frame, 4095, ImageFormat::Tiff));
    }
    let run = |settings: &str| {
        scratch.write("station.toml", settings);
        scratch.run("run --data data --source belt --config station.toml --json")
    };
    assert_eq!(run("camera.bit_depth = 12").ok().column("class"), ["gear"]);
    run("").fails_with(&["camera.bit_depth"]);
    run("camera.bit_depth = 17").fails_with(&["camera.bit_depth is 17"]);
}
