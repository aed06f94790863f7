//! From pixels to parts: decoding, finding, following and cropping. It may use `base`, `settings` and `inference`.

pub(crate) mod chessboard;
pub(crate) mod crop;
mod find;
mod frame;
pub mod locate;
mod mask;
pub(crate) mod measure;
pub(crate) mod outline;
pub mod picture;
pub(crate) mod pixels;
pub(crate) mod profile;
pub(crate) mod quality;
mod runs;
pub(crate) mod shape;
mod strength;
mod track;
pub(crate) mod watch;

pub use frame::Frame;
pub(crate) use pixels::{Layout, Pixels, Shrinker, luma};
