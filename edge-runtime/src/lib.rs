//! Twinsight's station: teach a part from one picture, name it, and reject strangers.
//!
//! A [`Station`] is a [`Library`] on flash and the [`model`] that reads it. It teaches from still pictures and judges
//! them. [`firmware::Firmware`] runs one on a line, with a [`source`] of frames and a [`panel`] of pins.
//!
//! ```no_run
//! use edge_runtime::{Library, Station, model::Model, picture};
//!
//! let mut station = Station::new(Library::open("data".as_ref())?, Model::built_in()?)?;
//! station.enroll("bolt", &picture::load("bolt.jpg".as_ref())?)?;
//! let answer = station.identify(&picture::load("unknown.jpg".as_ref())?)?;
//! println!("{:?}", answer.main.verdict);
//! # Ok::<(), edge_runtime::Error>(())
//! ```
//!
//! Items that are hidden from this documentation serve Twinsight's own programs, and are not part of the promised
//! interface.

mod base;
#[doc(hidden)]
pub mod bench;
mod device;
pub mod firmware;
#[cfg(test)]
#[path = "../../tests/fuzz/driver.rs"]
mod fuzz;
mod inference;
#[cfg(feature = "program")]
#[doc(hidden)]
pub mod interfaces;
pub mod model;
mod recognise;
pub mod settings;
#[doc(hidden)]
pub mod simulation;
mod store;
mod vision;

pub use base::{
    Answer, Cause, Decision, Error, Fault, GaugeKind, GaugeReading, HeatMap, Measures, PartAnswer, Pick, Result,
    RobotPoint, Scale, Tolerance, Unit, Verdict,
};
#[doc(hidden)]
pub use base::{durable, toml_file};
pub use device::{panel, source};
pub use recognise::{
    BadPart, BadPartEffect, CalibrateOptions, CalibrationReport, ClassSignOff, ClosestStranger, Enrolment,
    FalseRejects, Figures, Objection, RescaleOptions, RescaledClass, Rescaling, Run, RunOutcome, Share, SignOff,
    Station, TrialTally, Tried, drawing,
};
#[doc(hidden)]
pub use recognise::{Clip, TrialLibrary};
pub use settings::Tuning;
#[doc(hidden)]
pub use store::folder;
pub use store::{
    history::{ClockStep, Downtime, FaultTime, History, Reading, Record, Scope, Selection},
    library,
    library::Library,
};
#[doc(hidden)]
pub use vision::outline::network as outliner;
pub use vision::{chessboard::Chessboard, locate, picture, quality::Warning};

/// Property tests draw the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
