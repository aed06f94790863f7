//! Pictures as people bring them, and folders of them.

mod decode;
mod folder;
pub(crate) mod jpeg;
pub(crate) mod spare;
mod tiff;

pub use decode::load;
pub(crate) use decode::{check_size, decode_bytes, flatten};
pub(crate) use folder::list_pictures;
pub use folder::{ClassFolder, ClassPictures};
/// Every picture in Twinsight: upright, 8-bit RGB.
pub use image::RgbImage as Picture;

pub use crate::base::PictureFault;
