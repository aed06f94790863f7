//! Writing a JPEG, and finding where one ends. The decoder paints the missing part of a cut-off file grey without a word,
//! and an MJPEG stream has no other framing.

use jpeg_encoder::{ColorType, Encoder, SamplingFactor};

use super::Picture;

/// With colour at full resolution, since parts are measured on it. `None` for a size that JPEG does not have.
pub(crate) fn encode(picture: &Picture, quality: u8) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, quality);
    encoder.set_sampling_factor(SamplingFactor::F_1_1);
    encoder
        .encode(picture, picture.width().try_into().ok()?, picture.height().try_into().ok()?, ColorType::Rgb)
        .ok()?;
    Some(bytes)
}

/// What the bytes after a start-of-image marker turn out to be.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    /// A whole picture of this many bytes.
    Whole(usize),
    /// A picture that breaks off here, where another begins.
    Interrupted(usize),
    /// The bytes run out first.
    Unfinished,
}

pub(crate) const START: [u8; 2] = [0xff, 0xd8];

/// Walks the segments, so that the end marker of an embedded thumbnail is not taken for the picture's.
pub(crate) fn extent(bytes: &[u8]) -> Extent {
    extent_from(bytes, &mut 0)
}

/// For a picture that is still arriving. The walk goes on from `at`, which starts at 0, and leaves it where it stopped.
pub(crate) fn extent_from(bytes: &[u8], at: &mut usize) -> Extent {
    *at = START.len().max(*at);
    loop {
        let Some(gap) = bytes.get(*at..).and_then(|rest| memchr::memchr(0xff, rest)) else {
            *at = bytes.len().max(*at);
            return Extent::Unfinished;
        };
        *at += gap;
        *at += match bytes[*at + 1..] {
            [0xd9, ..] => return Extent::Whole(*at + 2),
            [0xd8, ..] => return Extent::Interrupted(*at),
            [0xff, ..] => 1,
            // Stuffed bytes and restart markers carry no length.
            [0x00..=0xbf | 0xd0..=0xd7, ..] => 2,
            [_, high, low, ..] => 2 + usize::from(u16::from_be_bytes([high, low])),
            _ => return Extent::Unfinished,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WITH_THUMBNAIL: [u8; 17] =
        [0xff, 0xd8, 0xff, 0xe1, 0, 6, 0xff, 0xd8, 0xff, 0xd9, 7, 0xff, 0x00, 0xff, 0xff, 0xff, 0xd9];

    #[test]
    fn only_the_pictures_own_end_marker_counts() {
        assert_eq!(extent(&[&WITH_THUMBNAIL[..], b"trailer"].concat()), Extent::Whole(17));
        for length in 0..WITH_THUMBNAIL.len() {
            assert_eq!(extent(&WITH_THUMBNAIL[..length]), Extent::Unfinished, "{length} bytes");
        }
    }

    #[test]
    fn a_new_start_interrupts() {
        assert_eq!(extent(&[&WITH_THUMBNAIL[..11], &WITH_THUMBNAIL[..]].concat()), Extent::Interrupted(11));
    }
}
