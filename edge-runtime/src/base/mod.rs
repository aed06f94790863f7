//! Errors, faults, verdicts and the small tools that every other folder shares. It may use no other.

pub mod durable;
pub(crate) mod error;
mod fault;
mod heat_map;
mod inspection;
mod lock;
mod measures;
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
pub use heat_map::HeatMap;
pub(crate) use inspection::now;
pub use inspection::{Inspection, Overruling, Rejection, Withheld};
pub use lock::Lock;
pub use measures::Measures;
pub(crate) use statistics::{median, quantile};
pub use unreadable::{ModelFault, PictureFault};
pub use verdict::{Answer, Cause, Decision, PartAnswer, Verdict};
