//! Cameras and pins. It may use `base`, `settings` and `vision`.

pub mod panel;
pub mod source;
