use proptest::prelude::*;

use super::*;

impl Layout {
    fn convert(self, buffer: &[u8]) -> Result<Picture, String> {
        Ok(self.read(buffer)?.to_picture())
    }
}

#[test]
fn each_encoding_reads_padded_rows_and_refuses_a_short_frame() {
    let (red, blue, white, black) = ([255, 0, 0], [0, 0, 255], [255; 3], [0; 3]);
    let cases: [(PixelFormat, u32, &[u8], _); 5] = [
        (PixelFormat::Yuyv, 5, &[81, 90, 81, 240, 9, 41, 240, 41, 110], [red, red, blue, blue]),
        (PixelFormat::Uyvy, 5, &[90, 81, 240, 81, 9, 128, 235, 128, 16], [red, red, white, black]),
        (PixelFormat::Nv12, 3, &[41, 41, 9, 41, 41, 9, 240, 110], [blue; 4]),
        (PixelFormat::Rgb, 7, &[255, 0, 0, 0, 0, 255, 9, 255, 255, 255, 0, 0, 0], [red, blue, white, black]),
        (PixelFormat::Grey, 3, &[255, 0, 9, 0, 255], [white, black, black, white]),
    ];
    for (encoding, stride, buffer, expected) in cases {
        let layout = Layout { encoding, width: 2, height: 2, stride };
        assert_eq!(layout.convert(buffer).unwrap().into_raw(), expected.concat(), "{encoding:?}");
        assert!(layout.convert(&buffer[..buffer.len() - 1]).unwrap_err().contains("short"), "{encoding:?}");
    }
}

/// BT.601 from its definition.
fn exact(y: u8, u: u8, v: u8) -> [f32; 3] {
    let (y, u, v) = ((f32::from(y) - 16.0) / 219.0, (f32::from(u) - 128.0) / 224.0, (f32::from(v) - 128.0) / 224.0);
    let (red, blue) = (y + 1.402 * v, y + 1.772 * u);
    [red, (y - 0.299 * red - 0.114 * blue) / 0.587, blue].map(|level| (255.0 * level).clamp(0.0, 255.0))
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    /// Packs random planes into each format, odd sizes and padding included.
    #[test]
    fn every_pixel_matches_the_definition(
        width in 1_usize..12, height in 1_usize..8, padding in 0_usize..9, planes in prop::collection::vec(any::<u8>(), 3 * 96),
    ) {
        let at = |plane: usize, x: usize, y: usize| planes[96 * plane + 12 * y + x];
        let pairs = || (0..width).step_by(2);
        let packed = |order: [usize; 4]| -> Vec<Vec<u8>> {
            let pair = |x, y| order.map(|byte| [at(0, x, y), at(1, x, y), at(0, x + 1, y), at(2, x, y)][byte]);
            (0..height).map(|y| pairs().flat_map(|x| pair(x, y)).collect()).collect()
        };
        let luma = (0..height).map(|y| pairs().flat_map(|x| [at(0, x, y), at(0, x + 1, y)]).collect());
        let chroma = (0..height).step_by(2).map(|y| pairs().flat_map(|x| [at(1, x, y), at(2, x, y)]).collect());
        let rgb = (0..height).map(|y| (0..width).flat_map(|x| [0, 1, 2].map(|plane| at(plane, x, y))).collect());
        let grey = (0..height).map(|y| (0..width).map(|x| at(0, x, y)).collect());
        for (encoding, rows) in [
            (PixelFormat::Yuyv, packed([0, 1, 2, 3])),
            (PixelFormat::Uyvy, packed([1, 0, 3, 2])),
            (PixelFormat::Nv12, luma.chain(chroma).collect()),
            (PixelFormat::Rgb, rgb.collect()),
            (PixelFormat::Grey, grey.collect()),
        ] {
            let layout = Layout { encoding, width: width as u32, height: height as u32, stride: (rows[0].len() + padding) as u32 };
            for (x, y, pixel) in layout.convert(&rows.join(&vec![0x55; padding][..])).unwrap().enumerate_pixels() {
                let (x, y) = (x as usize, y as usize);
                let expected = match encoding {
                    PixelFormat::Rgb => [0, 1, 2].map(|plane| f32::from(at(plane, x, y))),
                    PixelFormat::Grey => [f32::from(at(0, x, y)); 3],
                    PixelFormat::Nv12 => exact(at(0, x, y), at(1, x & !1, y & !1), at(2, x & !1, y & !1)),
                    _ => exact(at(0, x, y), at(1, x & !1, y), at(2, x & !1, y)),
                };
                let is_close = pixel.0.iter().zip(expected).all(|(&found, exact)| (f32::from(found) - exact).abs() <= 1.0);
                prop_assert!(is_close, "{encoding:?} at {x},{y}: {pixel:?} is not {expected:?}");
            }
        }
    }
}

#[test]
fn fuzzed_pixels_are_refused_or_fill_their_layout() {
    crate::fuzz::check(
        &[0, 1, 2, 3, 4, 5].map(|format| [&[format, 5, 3, 16, 1, 1][..], &[99; 80]].concat()),
        |bytes| {
            let Some((&head, buffer)) = bytes.split_first_chunk::<6>() else { return };
            let [format, width, height, stride, x, y] =
                head.map(|byte| if byte == 255 { u32::MAX } else { byte.into() });
            // MJPEG has a size of its own.
            let layout = Layout { encoding: ENCODINGS[1 + format as usize % 5].1, width, height, stride };
            let Ok(pixels) = layout.read(buffer) else { return };
            let (picture, x, y) = (pixels.to_picture(), x % width, y % height);
            assert_eq!((picture.dimensions(), picture[(x, y)].0), ((width, height), pixels.pixel(x, y)));
            let window = pixels.cut([x, y, width - x, height - y]);
            assert_eq!(window.to_picture()[(0, 0)], picture[(x, y)]);
            Shrinker::default().shrink(&window, &mut Picture::new((width - x).div_ceil(3), (height - y).div_ceil(2)));
        },
    );
}

proptest! {
    #![proptest_config(crate::seeded(128))]

    /// Levels stay near grey, where no colour is clipped before it is averaged.
    #[test]
    fn any_window_converts_and_shrinks_as_its_picture_does(
        format in 1_usize..6, (x, y, width, height) in (0_u32..9, 0_u32..9, 1_u32..52, 1_u32..32), scale in 0.05_f32..=1.0,
        buffer in prop::collection::vec(100_u8..156, 181 * 60),
    ) {
        let whole = Layout { encoding: ENCODINGS[format].1, width: 60, height: 40, stride: 181 }.read(&buffer).unwrap();
        let window = whole.cut([1, 0, 59, 40]).cut([x, y, width, height]);
        let picture = image::imageops::crop_imm(&whole.to_picture(), x + 1, y, width, height).to_image();
        prop_assert_eq!(&window.to_picture(), &picture);
        prop_assert_eq!(window.pixel(width - 1, height / 2), picture[(width - 1, height / 2)].0);

        let [across, down] = [width, height].map(|length| ((length as f32 * scale).round() as u32).max(1));
        let expected = image::imageops::resize(&picture, across, down, image::imageops::FilterType::Triangle);
        let mut small = Picture::new(expected.width(), expected.height());
        Shrinker::default().shrink(&window, &mut small);
        prop_assert!(small.iter().zip(expected.iter()).all(|(found, expected)| found.abs_diff(*expected) <= 2));
    }
}
