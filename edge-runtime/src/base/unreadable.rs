//! Why a picture or a model file cannot be read.

use std::io;

use image::ImageError;

/// The largest picture that is decoded, in millions of pixels.
pub(crate) const MAX_MEGAPIXELS: u64 = 80;
pub(crate) const MODEL_VERSION: u32 = 2;

/// Why a picture could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message documents it")]
pub enum PictureFault {
    #[error("no such file")]
    Missing,
    #[error("not a regular file")]
    NotAFile,
    #[error("cannot be read: {0}")]
    Unreadable(io::Error),
    #[error("the file is empty")]
    Empty,
    #[error("not a picture (JPEG, PNG, BMP, TIFF, WebP, GIF, PGM and PPM are read)")]
    NotAPicture,
    #[error("this kind of picture is not supported ({0}); save it as JPEG or PNG")]
    Unsupported(String),
    #[error("the picture is cut off before its end")]
    CutOff,
    #[error("the picture is too large: {width}×{height} is over the limit of {MAX_MEGAPIXELS} megapixels")]
    TooManyPixels { width: u32, height: u32 },
    #[error("the file is too large for a picture within the limit of {MAX_MEGAPIXELS} megapixels")]
    TooManyBytes,
    #[error("the picture is damaged or cut off: {0}")]
    Damaged(String),
    #[error(
        "its brightest level is only {brightest} of 65535. If the camera puts 10 or 12 bits in a 16-bit file, \
         give that depth in --bit-depth or camera.bit_depth. If the picture is really so dark, add light, or give 16"
    )]
    DepthUnknown { brightest: u16 },
    #[error("its brightest level is {brightest}, which does not fit in the {depth} bits that were given as its depth")]
    DepthExceeded { brightest: u16, depth: u8 },
}

impl From<io::Error> for PictureFault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Missing,
            _ => Self::Unreadable(error),
        }
    }
}

impl From<ImageError> for PictureFault {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::IoError(error) if error.kind() == io::ErrorKind::UnexpectedEof => Self::CutOff,
            ImageError::Unsupported(error) => Self::Unsupported(error.to_string()),
            ImageError::Limits(_) => Self::TooManyBytes,
            other => Self::Damaged(other.to_string().trim().to_owned()),
        }
    }
}

/// Why a model file is refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message documents it")]
pub enum ModelFault {
    #[error("cannot be read: {0}")]
    Unreadable(String),
    #[error("the file is empty")]
    Empty,
    #[error("not an ONNX file, or damaged or cut off")]
    NotOnnx,
    #[error("an ONNX file without Twinsight's head and calibration; give it both with host-trainer import")]
    Foreign,
    #[error("its format version is {0}, and this program reads up to version {MODEL_VERSION}; upgrade edge-runtime")]
    UnknownVersion(String),
    #[error("the file is damaged or was edited: its checksum does not match")]
    Checksum,
    #[error("its metadata is wrong: {0}")]
    Metadata(String),
    #[error("its tower cannot be run: {0}")]
    Tower(String),
}
