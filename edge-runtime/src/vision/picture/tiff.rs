//! The common kinds of TIFF that `image` turns down: palette, YCbCr (as scanners' JPEG compression stores colour),
//! and grey with alpha.

use std::{borrow::Cow, io::Cursor};

use image::{DynamicImage, GrayAlphaImage, Rgb, metadata::Orientation};
use tiff::{
    ColorType,
    decoder::{Decoder, DecodingResult},
    tags::{PhotometricInterpretation, Tag},
};

use super::{Picture, PictureFault, check_size};

/// `None` for any other kind.
pub(super) fn decode(bytes: &[u8]) -> Result<Option<DynamicImage>, PictureFault> {
    let relabelled = palette_as_grey(bytes);
    let mut decoder = Decoder::new(Cursor::new(&*relabelled)).map_err(fault)?;
    let (width, height) = decoder.dimensions().map_err(fault)?;
    check_size((width, height))?;
    let is_interleaved =
        decoder.find_tag_unsigned::<u16>(Tag::PlanarConfiguration).map_err(fault)?.is_none_or(|layout| layout == 1);
    let (true, Ok(colour)) = (is_interleaved, decoder.colortype()) else { return Ok(None) };
    let DecodingResult::U8(samples) = decoder.read_image().map_err(fault)? else { return Ok(None) };
    let image = match colour {
        ColorType::Gray(bits @ (1 | 2 | 4 | 8)) => {
            let palette = decoder.get_tag_u16_vec(Tag::ColorMap).map_err(fault)?;
            look_up(&samples, bits.into(), &palette, (width, height)).map(DynamicImage::from)
        }
        ColorType::YCbCr(8) => {
            let levels = samples.as_chunks().0.iter().flat_map(from_ycbcr);
            Picture::from_raw(width, height, levels.collect()).map(DynamicImage::from)
        }
        ColorType::Multiband { bit_depth: 8, num_samples: 2 } => {
            GrayAlphaImage::from_raw(width, height, samples).map(DynamicImage::from)
        }
        _ => None,
    };
    let orientation = decoder.find_tag_unsigned(Tag::Orientation).ok().flatten().and_then(Orientation::from_exif);
    Ok(image.map(|mut image| {
        image.apply_orientation(orientation.unwrap_or(Orientation::NoTransforms));
        image
    }))
}

/// The decoder refuses a palette picture, but gives its indices once the first directory calls them grey levels.
fn palette_as_grey(bytes: &[u8]) -> Cow<'_, [u8]> {
    let is_little = bytes.starts_with(b"II");
    let short = |value: u16| if is_little { value.to_le_bytes() } else { value.to_be_bytes() };
    let long = |bytes: [u8; 4]| if is_little { u32::from_le_bytes(bytes) } else { u32::from_be_bytes(bytes) };
    // An entry is 12 bytes: its tag, type and count, then its value.
    let relabel = || {
        let first_entry = (long(*bytes.get(4..)?.first_chunk()?) as usize).checked_add(2)?;
        let tag = short(Tag::PhotometricInterpretation.to_u16());
        let value =
            first_entry + 8 + 12 * bytes.get(first_entry..)?.chunks_exact(12).position(|entry| entry[..2] == tag)?;
        (bytes[value..value + 2] == short(PhotometricInterpretation::RGBPalette.to_u16())).then(|| {
            [&bytes[..value], &short(PhotometricInterpretation::BlackIsZero.to_u16()), &bytes[value + 2..]].concat()
        })
    };
    relabel().map_or(Cow::Borrowed(bytes), Cow::Owned)
}

/// A palette holds all reds, then all greens, then all blues. Each row of indices starts on a whole byte.
fn look_up(indices: &[u8], bits: usize, palette: &[u16], (width, height): (u32, u32)) -> Option<Picture> {
    let (row, colours) = ((width as usize * bits).div_ceil(8), 1 << bits);
    (palette.len() == 3 * colours && indices.len() >= row * height as usize).then(|| {
        Picture::from_fn(width, height, |x, y| {
            let bit = x as usize * bits;
            let index = usize::from(indices[y as usize * row + bit / 8] >> (8 - bits - bit % 8)) % colours;
            Rgb([0, 1, 2].map(|channel| (palette[channel * colours + index] >> 8) as u8))
        })
    })
}

/// BT.601 in full range, as in JPEG.
fn from_ycbcr(&[y, cb, cr]: &[u8; 3]) -> [u8; 3] {
    let (y, cb, cr) = (f32::from(y) + 0.5, f32::from(cb) - 128.0, f32::from(cr) - 128.0);
    [y + 1.402 * cr, y - 0.3441 * cb - 0.7141 * cr, y + 1.772 * cb].map(|level| level as u8)
}

fn fault(error: tiff::TiffError) -> PictureFault {
    match error {
        tiff::TiffError::UnsupportedError(reason) => PictureFault::Unsupported(reason.to_string()),
        other => PictureFault::Damaged(other.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use crate::vision::picture::decode_bytes;

    /// A big-endian TIFF of two pixels, whose samples and palette follow its directory.
    fn two_pixels(photometric: u16, bits: u16, channels: u16, samples: &[u8], palette: &[u16]) -> Vec<u8> {
        let entry = |tag: u16, kind: u16, count: usize, value: u32| {
            [&tag.to_be_bytes()[..], &kind.to_be_bytes(), &(count as u32).to_be_bytes(), &value.to_be_bytes()].concat()
        };
        let short = |(tag, value): (u16, u16)| entry(tag, 3, 1, u32::from(value) << 16);
        let (start, length) = (8 + 2 + 10 * 12 + 4, samples.len() as u16);
        let fields =
            [(256, 2), (257, 1), (258, bits), (262, photometric), (273, start), (277, channels), (279, length)];
        let colour_map =
            if palette.is_empty() { short((297, 0)) } else { entry(320, 3, palette.len(), (start + length).into()) };
        let entries = [fields.map(short).concat(), short((284, 1)), colour_map, entry(530, 3, 2, 0x0001_0001)].concat();
        let palette: Vec<u8> = palette.iter().flat_map(|level| level.to_be_bytes()).collect();
        [&b"MM\0*\0\0\0\x08\0\x0a"[..], &entries, &[0; 4], samples, &palette].concat()
    }

    #[test]
    fn fuzzed_tiff_is_refused_or_read_within_the_limit() {
        let file = |(photometric, bits, channels)| two_pixels(photometric, bits, channels, &[90; 6], &[257; 12]);
        crate::fuzz::check(&[(3, 2, 1), (6, 8, 3), (1, 8, 2)].map(file), |bytes| {
            if let Ok(Some(image)) = super::decode(bytes) {
                assert!(super::check_size((image.width(), image.height())).is_ok());
            }
        });
    }

    #[test]
    fn palette_ycbcr_and_grey_with_alpha_give_their_colours() {
        let palette = [0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23].map(|level| level * 257);
        let cases = [
            (two_pixels(3, 2, 1, &[0b1101_0000], &palette), [3, 13, 23, 1, 11, 21]),
            (two_pixels(6, 8, 3, &[76, 85, 255, 90, 128, 128], &[]), [254, 0, 0, 90, 90, 90]),
            (two_pixels(1, 8, 2, &[40, 255, 40, 0], &[]), [40, 40, 40, 255, 255, 255]),
        ];
        for (file, expected) in cases {
            assert_eq!(decode_bytes(&file).unwrap().into_raw(), expected);
            assert!(decode_bytes(&file[..file.len() - 1]).is_err());
        }
    }
}
