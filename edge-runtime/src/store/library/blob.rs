//! Pictures and features as the library's blobs.

use std::io::Cursor;

use image::ImageFormat;
use sha2::{Digest, Sha256};

use crate::{model::Features, vision::picture::Picture};

/// The checksum of a view's features.
pub(crate) type Fingerprint = [u8; 32];

pub(super) fn from_picture(picture: &Picture) -> image::ImageResult<Vec<u8>> {
    let mut png = Cursor::new(Vec::new());
    picture.write_to(&mut png, ImageFormat::Png)?;
    Ok(png.into_inner())
}

/// The checksum and the bytes. SQLite does not notice a changed value, and a changed embedding would forget a part.
pub(super) fn from_features(features: &Features) -> (Fingerprint, Vec<u8>) {
    let outline = features.outline.iter().flat_map(|outline| [&f32::NAN].into_iter().chain(outline));
    let values = [&features.size].into_iter().chain(&features.embeddings).chain(outline);
    let bytes: Vec<u8> = values.flat_map(|value| value.to_le_bytes()).collect();
    (Sha256::digest(&bytes).into(), bytes)
}

pub(crate) fn fingerprint(features: &Features) -> Fingerprint {
    from_features(features).0
}

pub(super) fn to_features(checksum: &[u8], bytes: &[u8]) -> Option<Features> {
    let mut values = bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value));
    let size = values.next().filter(|_| Sha256::digest(bytes)[..] == *checksum)?;
    let embeddings = values.by_ref().take_while(|value| !value.is_nan()).collect();
    Some(Features { embeddings, size, outline: Vec::from_iter(values).try_into().ok() })
}
