//! Every documented item of each release of the trainer, with its types. A release adds lines, and never changes one.

use std::{
    collections::BTreeMap,
    fmt::{Debug, Display},
    path::{Path, PathBuf},
};

use anyhow::Result;
use edge_runtime::model::{Model, Size};
use host_trainer::*;
use serde::Serialize;

types! {
    DeviceChoice: Send, Sync, Debug, Clone, Copy, Default, PartialEq, Eq;
    Episodes: Send, Sync, Debug, Clone, Copy, PartialEq, Eq, Default;
    Evaluation: Send, Sync, Debug, Clone, PartialEq, Serialize;
    Figures: Send, Sync, Debug, Clone, PartialEq, Serialize, Display;
    Rate: Send, Sync, Debug, Clone, Copy, PartialEq, Serialize, Display;
    Agreement: Send, Sync, Debug, Clone, PartialEq, Serialize, Display;
    Comparison: Send, Sync, Debug, Clone, Serialize, Display;
    FineTuning: Send, Sync, Debug, Clone;
    Job: Send, Sync, Debug, Clone;
    Report: Send, Sync, Debug, Clone, Serialize, Display;
}

fields! {
    Episodes { ways: Option<usize>, shots: usize, count: usize }
    Evaluation { figures: Figures, unread_inputs: usize }
    Figures { ways: f64, shots: usize, accuracy: Rate, verification: Rate, good_accepted: Rate, strangers_passed:
        Option<Rate>, auroc: Option<f64> }
    Rate { percent: f64, plus_minus: f64 }
    Agreement { mean_cosine: f32, worst_cosine: f32, relative_error: f32 }
    Comparison { classes: usize, before: Figures, after: Figures, unread_inputs: usize }
    FineTuning { data: PathBuf, out: PathBuf, recipe: Option<PathBuf>, device: DeviceChoice }
    Job { recipe: PathBuf, out: PathBuf, data: Option<PathBuf>, device: DeviceChoice, start_from: Option<PathBuf> }
    Report { device: String, unread_inputs: usize, parameters: usize, agreement: Agreement, threshold: f64, validation:
        Figures, float_accuracy: Rate, validation_by_group: BTreeMap<String, Figures> }
}

variants! {
    DeviceChoice { Auto, Cpu, Gpu }
}

functions! {
    download_omniglot(a: Option<&str>, b: &Path) -> Result<Vec<PathBuf>>;
    evaluate(a: &Model, b: &Path, c: Size, d: &Episodes) -> Result<Evaluation>;
    FineTuning::new(a: PathBuf, b: PathBuf) -> FineTuning;
    FineTuning::model_path(a: &FineTuning) -> PathBuf;
    fine_tune(a: &FineTuning) -> Result<Comparison>;
    Job::new(a: PathBuf, b: PathBuf) -> Job;
    Job::model_path(a: &Job) -> PathBuf;
    train(a: &Job) -> Result<Report>;
}
