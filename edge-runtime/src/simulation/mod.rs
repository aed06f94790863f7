//! Generated parts and a simulated belt, for the demo, the tests and training.
//! It may use `base`, `settings` and `vision`. A station never uses it.
//!
//! The same seed gives the same pictures within a release. They may change between releases.

mod belt;
mod camera;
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
