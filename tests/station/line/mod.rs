//! A running station, through its library: the button, the outputs, triggers and faults.

mod belt;
mod faults;
mod outputs;
mod results;
mod rig;
mod teaching;
mod tuning;

pub use rig::wait_until;
