//! Generated parts and a simulated belt, for the demo, the tests and training.
//! It may use `base`, `settings` and `vision`. A station never uses it.
//!
//! The same seed gives the same pictures within a release. They may change between releases.

mod belt;
mod camera;
mod design;
mod fixed_station;
mod nuisance;
mod random_station;
mod render;
mod shapes;
mod solid;
mod studio;

pub use belt::Belt;
pub use design::{Design, Family};
pub use fixed_station::{Defect, FixedStation, Specimen};
pub use nuisance::Nuisance;
use rand::rngs::ChaCha8Rng as Random;
pub use random_station::RandomStation;
pub use studio::Studio;
