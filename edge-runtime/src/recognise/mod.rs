//! From a part's pixels to a decision, and what is learnt from the views. It may use `store` and all that `store` may.

pub(crate) mod bad_parts;
pub(crate) mod calibrate;
pub(crate) mod checks;
mod clip;
mod copies;
pub mod drawing;
pub(crate) mod drift;
mod forecast;
pub(crate) mod gallery;
pub(crate) mod groups;
mod limit;
pub(crate) mod matcher;
pub(crate) mod pattern;
pub(crate) mod recogniser;
mod region;
mod rivals;
pub(crate) mod settling;
pub(crate) mod shot;
mod sign_off;
pub(crate) mod sizes;
mod station;
pub(crate) mod teaching_run;
pub(crate) mod trials;

pub use bad_parts::{BadPart, BadPartEffect};
pub use calibrate::{CalibrateOptions, CalibrationReport, ClosestStranger, Figures, Objection, Share};
pub use clip::Clip;
pub use forecast::{Flaw, Forecast};
pub use gallery::{LookAlike, TrialLibrary};
pub use sign_off::{ClassSignOff, FalseRejects, SignOff};
pub use sizes::{RescaleOptions, RescaledClass, Rescaling};
pub use station::{Enrolment, Station};
pub use teaching_run::{Run, RunOutcome};
pub use trials::{TrialTally, Tried};
