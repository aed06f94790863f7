//! From a part's pixels to a decision, and what is learnt from the views. It may use `store` and all that `store` may.

pub(crate) mod calibrate;
mod clip;
mod forecast;
pub(crate) mod gallery;
pub(crate) mod groups;
pub(crate) mod matcher;
pub(crate) mod recogniser;
mod region;
pub(crate) mod sizes;
mod station;

pub use calibrate::{CalibrateOptions, CalibrationReport, ClosestStranger, Figures, Objection, Share};
pub use clip::ClipOutcome;
pub use forecast::{Forecast, LookAlike};
pub use recogniser::TrialLibrary;
pub use sizes::{RescaleOptions, RescaledClass, Rescaling};
pub use station::{Enrolment, Station};
