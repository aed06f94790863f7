//! 16-bit files, of whose bits many cameras fill only the lower 10 or 12.

use std::ops::RangeInclusive;

use image::DynamicImage;

use super::PictureFault;

/// The depths that may be given.
pub(super) const DEPTHS: RangeInclusive<u8> = 8..=16;
/// Read from the full range, a picture that fits in this many bits is all but black.
const MAX_DARK_BITS: u32 = 12;

/// Stretches `depth` bits over a 16-bit picture's range. Other pictures are left as they are.
pub(super) fn stretch(image: &mut DynamicImage, depth: Option<u8>) -> Result<(), PictureFault> {
    let (channels, colours) = (image.color().channel_count().into(), if image.color().has_color() { 3 } else { 1 });
    let samples: &mut [u16] = match image {
        DynamicImage::ImageLuma16(image) => image,
        DynamicImage::ImageLumaA16(image) => image,
        DynamicImage::ImageRgb16(image) => image,
        DynamicImage::ImageRgba16(image) => image,
        _ => return Ok(()),
    };
    let brightest = samples.chunks_exact(channels).flat_map(|pixel| &pixel[..colours]).copied().max().unwrap_or(0);
    let bits = u16::BITS - brightest.leading_zeros();
    match depth {
        // A black picture is black at any depth.
        None if (1..=MAX_DARK_BITS).contains(&bits) => Err(PictureFault::DepthUnknown { brightest }),
        None => Ok(()),
        Some(depth) if bits > depth.into() => Err(PictureFault::DepthExceeded { brightest, depth }),
        Some(depth) => {
            let white = (1_u32 << depth) - 1;
            for level in samples.chunks_exact_mut(channels).flat_map(|pixel| &mut pixel[..colours]) {
                *level = (u32::from(*level) * u32::from(u16::MAX) / white) as u16;
            }
            Ok(())
        }
    }
}
