//! Trains Twinsight's Siamese tower with burn, and exports it as one int8 ONNX file.
//!
//! Cropping, the model file and the head all come from `edge-runtime`, so what is measured here is what a board does.

mod data;
mod device;
mod download;
mod evaluation;
mod export;
mod files;
mod fine_tune;
#[cfg(all(test, feature = "wgpu"))]
mod gpu_tests;
mod import;
mod network;
mod objective;
mod outliner;
mod page;
mod random;
mod recipe;
mod run;
mod training;

pub use device::DeviceChoice;
pub use download::download_omniglot;
pub use evaluation::{Episodes, Evaluation, Figures, Rate, evaluate};
pub use export::Agreement;
pub use fine_tune::{Comparison, FineTuning, fine_tune};
pub use import::{Import, Imported, import};
pub use outliner::{OutlinerReport, train_outliner};
pub use run::{Job, Report, train};

use random::Random;

/// Progress goes to standard error. Losing it is no reason to lose a run.
fn tell(line: impl std::fmt::Display) {
    use std::io::Write;
    writeln!(std::io::stderr(), "{line}").ok();
}
