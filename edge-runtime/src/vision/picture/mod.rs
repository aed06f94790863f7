//! Pictures as people bring them, and folders of them.

mod decode;
mod depth;
mod folder;
pub(crate) mod jpeg;
pub(crate) mod spare;
mod tiff;

pub(crate) use decode::{check_size, decode_bytes, flatten, format_of_file};
pub use decode::{load, load_with_depth};
pub(crate) use folder::list_pictures;
pub use folder::{ClassFolder, ClassPictures};
/// Every picture in Twinsight: upright, 8-bit RGB.
pub use image::RgbImage as Picture;

pub use crate::base::PictureFault;
