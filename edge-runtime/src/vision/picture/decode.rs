use std::{
    fs,
    fs::File,
    io::{Cursor, Read},
    path::Path,
};

use image::{
    ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits, Rgb, codecs::pnm::PnmDecoder,
    metadata::Orientation,
};

use super::{Picture, depth, jpeg, spare, tiff};
use crate::base::{Error, PictureFault, Result, error::contain_panic, unreadable::MAX_MEGAPIXELS};

/// Room for the largest picture uncompressed, at four 16-bit channels.
const MAX_BYTES: u64 = MAX_MEGAPIXELS * 9_000_000;
const SIGNATURE_BYTES: u64 = 32;

/// Reads a picture by its contents, whatever its name. EXIF rotation is applied, and transparency is shown on white.
pub fn load(path: &Path) -> Result<Picture> {
    load_with_depth(path, None)
}

/// Like [`load`], for a camera that fills only the lowest `bits` of a 16-bit file, from 8 to 16. Without `bits`, a
/// 16-bit picture whose levels all fit in 12 bits is refused, since it would be read as black.
pub fn load_with_depth(path: &Path, bits: Option<u8>) -> Result<Picture> {
    if let Some(bits) = bits.filter(|bits| !depth::DEPTHS.contains(bits)) {
        return Err(Error::Refused(format!("the bit depth is {bits}; it must be from 8 to 16")));
    }
    let picture = read(path).and_then(|bytes| decode_with_depth(&bytes, bits));
    picture.map_err(|fault| Error::Picture { path: path.to_owned(), fault })
}

fn read(path: &Path) -> Result<Vec<u8>, PictureFault> {
    let (file, mut bytes) = open_at_signature(path)?;
    format_of(&bytes)?;
    if file.metadata()?.len() > MAX_BYTES {
        return Err(PictureFault::TooManyBytes);
    }
    (&file).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn open_at_signature(path: &Path) -> Result<(File, Vec<u8>), PictureFault> {
    // Opening a pipe could wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(PictureFault::NotAFile);
    }
    let file = File::open(path)?;
    let mut signature = Vec::new();
    (&file).take(SIGNATURE_BYTES).read_to_end(&mut signature)?;
    Ok((file, signature))
}

/// Whether the file starts as a picture does, even one of a kind that cannot be decoded.
pub(super) fn has_picture_signature(path: &Path) -> Result<bool, PictureFault> {
    let (_, signature) = open_at_signature(path)?;
    Ok(matches!(format_of(&signature), Ok(_) | Err(PictureFault::Unsupported(_))))
}

pub(crate) fn format_of_file(path: &Path) -> Result<ImageFormat, PictureFault> {
    format_of(&open_at_signature(path)?.1)
}

fn format_of(bytes: &[u8]) -> Result<ImageFormat, PictureFault> {
    use ImageFormat::{Avif, Bmp, Gif, Jpeg, Png, Pnm, Tiff, WebP};
    match image::guess_format(bytes) {
        _ if bytes.is_empty() => Err(PictureFault::Empty),
        // Two letters are a weak signature: a text may start with them. A BMP's header length follows.
        Ok(Bmp) if bytes.get(15..18).is_some_and(|high| high != [0; 3]) => Err(PictureFault::NotAPicture),
        Ok(format @ (Jpeg | Png | Bmp | Tiff | WebP | Gif)) => Ok(format),
        Ok(Pnm) if has_pnm_size(bytes) => Ok(Pnm),
        // BigTIFF.
        _ if matches!(bytes.get(..4), Some(b"II+\0" | b"MM\0+")) => Ok(Tiff),
        Ok(Avif) => Err(PictureFault::Unsupported("AVIF".to_owned())),
        _ if matches!(bytes.get(4..12), Some(b"ftypheic" | b"ftypheix" | b"ftypmif1")) => {
            Err(PictureFault::Unsupported("HEIF".to_owned()))
        }
        _ => Err(PictureFault::NotAPicture),
    }
}

/// A text may start with `P2` too. In a picture, the width or a comment follows.
fn has_pnm_size(bytes: &[u8]) -> bool {
    let rest = &bytes[2..];
    let is_apart = rest.first().is_some_and(|&byte| byte.is_ascii_whitespace() || byte == b'#');
    is_apart && rest.trim_ascii_start().first().is_none_or(|&byte| byte.is_ascii_digit() || byte == b'#')
}

pub(crate) fn decode_bytes(bytes: &[u8]) -> Result<Picture, PictureFault> {
    decode_with_depth(bytes, None)
}

fn decode_with_depth(bytes: &[u8], bits: Option<u8>) -> Result<Picture, PictureFault> {
    let format = format_of(bytes)?;
    let decode = || match decode(bytes, format, bits) {
        Err(fault @ PictureFault::Unsupported(_)) if format == ImageFormat::Tiff => {
            tiff::decode(bytes)?.map(flatten).ok_or(fault)
        }
        decoded => decoded,
    };
    contain_panic(decode).map_err(PictureFault::Damaged)?
}

fn decode(bytes: &[u8], format: ImageFormat, bits: Option<u8>) -> Result<Picture, PictureFault> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(2 * MAX_BYTES);
    reader.limits(limits);
    let decoder = reader.into_decoder();
    if let Ok(decoder) = &decoder {
        check_size(decoder.dimensions())?;
    }
    if is_cut_off(bytes, format) {
        return Err(PictureFault::CutOff);
    }
    let mut decoder = decoder?;
    // Broken EXIF data is no reason to refuse the pixels.
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut image = match (format, decoder.color_type(), decoder.dimensions()) {
        (ImageFormat::Jpeg, ColorType::Rgb8, (width, height)) => {
            let mut bytes = spare::take(decoder.total_bytes() as usize);
            // The decoder may pass over damaged rows, in which an earlier frame's part must not show.
            bytes.resize(decoder.total_bytes() as usize, 0);
            decoder.read_image(&mut bytes)?;
            Picture::from_raw(width, height, bytes).ok_or(PictureFault::CutOff)?.into()
        }
        _ => DynamicImage::from_decoder(decoder)?,
    };
    // A PGM or PPM with any other maximum has stated its depth, and the decoder has stretched it.
    if format != ImageFormat::Pnm || PnmDecoder::new(bytes)?.header().maximal_sample() == u32::from(u16::MAX) {
        depth::stretch(&mut image, bits)?;
    }
    image.apply_orientation(orientation);
    Ok(flatten(image))
}

/// For the formats whose decoders make up the missing pixels.
fn is_cut_off(bytes: &[u8], format: ImageFormat) -> bool {
    match (format, bytes) {
        (ImageFormat::Jpeg, _) => !matches!(jpeg::extent(bytes), jpeg::Extent::Whole(_)),
        (ImageFormat::WebP, &[_, _, _, _, a, b, c, d, ref rest @ ..]) => {
            (rest.len() as u64) < u64::from(u32::from_le_bytes([a, b, c, d]))
        }
        _ => false,
    }
}

pub(crate) fn check_size((width, height): (u32, u32)) -> Result<(), PictureFault> {
    match u64::from(width) * u64::from(height) {
        0 => Err(PictureFault::Damaged("it has no pixels".to_owned())),
        pixels if pixels > MAX_MEGAPIXELS * 1_000_000 => Err(PictureFault::TooManyPixels { width, height }),
        _ => Ok(()),
    }
}

/// Lays the picture on white, so that colours hidden under transparency do not count.
pub(crate) fn flatten(image: DynamicImage) -> Picture {
    if !image.color().has_alpha() {
        return image.into_rgb8();
    }
    let image = image.into_rgba8();
    Picture::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image.get_pixel(x, y).0.map(u32::from);
        Rgb([red, green, blue].map(|level| ((level * alpha + 255 * (255 - alpha) + 127) / 255) as u8))
    })
}
