//! Errors, faults, verdicts and the small tools that every other folder shares. It may use no other.

pub mod durable;
pub(crate) mod error;
mod fault;
mod inspection;
mod lock;
pub(crate) mod simd;
pub(crate) mod threads;
pub mod toml_file;
pub(crate) mod unreadable;
mod verdict;

pub use error::{Error, Result};
pub use fault::{ActiveFault, Fault};
pub(crate) use inspection::now;
pub use inspection::{Inspection, Overruling, Rejection, Withheld};
pub use lock::Lock;
pub use unreadable::{ModelFault, PictureFault};
pub use verdict::{Answer, Check, Decision, PartAnswer, Verdict};
