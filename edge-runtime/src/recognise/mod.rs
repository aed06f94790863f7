//! From a part's pixels to a decision, and what is learnt from the views. It may use `store` and all that `store` may.

pub(crate) mod calibrate;
pub(crate) mod gallery;
pub(crate) mod matcher;
pub(crate) mod sizes;
mod station;

pub use calibrate::{CalibrateOptions, CalibrationReport, ClosestStranger, Figures, Objection, Share};
pub use sizes::{RescaleOptions, RescaledClass, Rescaling};
pub use station::{Enrolment, Station};
