//! From a part's pixels to a decision, and what is learnt from the views. It may use `store` and all that `store` may.

mod bad_parts;
pub(crate) mod calibrate;
mod clip;
pub(crate) mod close_look;
mod forecast;
pub(crate) mod gallery;
pub(crate) mod groups;
pub(crate) mod matcher;
pub(crate) mod recogniser;
mod region;
mod scrutiny;
mod sign_off;
pub(crate) mod sizes;
mod station;
mod teaching_run;

pub use bad_parts::{BadPart, BadPartEffect};
pub use calibrate::{CalibrateOptions, CalibrationReport, ClosestStranger, Figures, Objection, Share};
pub use clip::ClipOutcome;
pub use forecast::{Forecast, LookAlike};
pub use recogniser::TrialLibrary;
pub use sign_off::{ClassSignOff, FalseRejects, SignOff, TrialTally};
pub use sizes::{RescaleOptions, RescaledClass, Rescaling};
pub use station::{Enrolment, Station};
pub(crate) use teaching_run::MAX_RUN_PARTS;
pub use teaching_run::{Run, RunOutcome};
