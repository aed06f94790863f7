//! A running station, through its library: the button, the outputs, triggers and faults.

mod belt;
mod faults;
mod loading;
mod outputs;
mod records;
mod results;
mod rig;
mod runs;
mod sorting;
mod teaching;
mod tuning;

pub use rig::wait_until;
