//! Errors, faults, verdicts and the small tools that every other folder shares. It may use no other.

pub mod durable;
pub(crate) mod error;
mod fault;
mod gauge;
mod heat_map;
mod inspection;
mod lock;
mod mapping;
mod measures;
mod robot;
mod scale;
pub(crate) mod simd;
mod statistics;
pub(crate) mod threads;
#[cfg(feature = "program")]
pub(crate) mod tls;
pub mod toml_file;
pub(crate) mod unreadable;
mod verdict;

pub use error::{Error, Result};
pub use fault::{ActiveFault, Fault};
pub(crate) use gauge::MAX_GAUGES;
pub use gauge::{GaugeKind, GaugeReading, Tolerance, Unit};
pub use heat_map::HeatMap;
pub(crate) use inspection::now;
pub use inspection::{Inspection, Overruling, Rejection, Withheld};
pub use lock::Lock;
pub(crate) use mapping::{Freedom, Mapping};
pub use measures::Measures;
pub(crate) use measures::thousandths;
pub(crate) use robot::RobotFrame;
pub use robot::{Pick, RobotPoint};
pub(crate) use scale::Lens;
pub use scale::Scale;
pub(crate) use statistics::{median, quantile};
pub use unreadable::{ModelFault, PictureFault};
pub use verdict::{Answer, Cause, Decision, PartAnswer, Verdict};
