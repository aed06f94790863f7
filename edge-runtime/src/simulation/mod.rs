//! Generated parts and a simulated belt, for the demo, the tests and training.
//!
//! The same seed gives the same pictures within a release. They may change between releases.

mod belt;
mod design;
mod draft;
mod nuisance;
mod render;
mod shoot;
mod solid;
mod studio;

pub use belt::Belt;
pub use design::{Design, Family};
pub use nuisance::Nuisance;
use rand::rngs::ChaCha8Rng as Random;
pub use shoot::Shoot;
pub use studio::Studio;
