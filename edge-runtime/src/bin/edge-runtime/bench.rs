//! Measuring this board, and keeping what is fastest on it.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use edge_runtime::{Library, bench, bench::Figure, interfaces::output::say};
use tracing::info;

use crate::{
    args::ModelChoice,
    startup::{keep_arithmetic, open_station},
};

#[derive(Args)]
pub struct Bench {
    /// A data folder whose start is timed, and whose station then uses the faster arithmetic
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    #[command(flatten)]
    model: ModelChoice,
    /// Time only the start and the neural network
    #[arg(long)]
    quick: bool,
    /// In place of the belt, measure a temporary library as it grows to this many classes
    #[arg(long, value_name = "N", conflicts_with = "quick", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    classes: Option<u32>,
    /// Teach this many of those classes from generated parts, and make up the rest
    #[arg(long, value_name = "N", requires = "classes", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..))]
    real: u32,
    /// Print one JSON object for each figure
    #[arg(long)]
    json: bool,
}

pub fn bench(arguments: &Bench) -> Result<()> {
    let mut printed = Ok(());
    let report = &mut |figure: Figure| {
        if printed.is_ok() {
            printed = print(&figure, arguments.json);
        }
    };
    let scratch = tempfile::tempdir()?;
    let data = arguments.data.as_deref().unwrap_or(scratch.path());
    bench::start(|| open_station(arguments.model.load()?, Library::open(data)?), report)?;

    let mut model = arguments.model.load()?;
    bench::tower(&mut model, report)?;
    let arithmetic = model.arithmetic();
    if arguments.data.is_some() {
        info!("The faster arithmetic is kept in {}, for the next start.", keep_arithmetic(data, arithmetic)?.display());
    }
    let load_model = || {
        let mut model = arguments.model.load()?;
        model.set_arithmetic(arithmetic);
        Ok(model)
    };
    match arguments.classes {
        Some(classes) => bench::library(&load_model, classes as usize, arguments.real as usize, report)?,
        None if arguments.quick => {}
        None => bench::belt(model, report)?,
    }
    printed
}

fn print(figure: &Figure, is_json: bool) -> Result<()> {
    let Figure { name, value, p99, unit, .. } = figure;
    match p99 {
        _ if is_json => say(serde_json::to_string(figure)?),
        Some(p99) => say(format_args!("{name:<72} p50 {value:>8.2} {unit}   p99 {p99:>8.2} {unit}")),
        None => say(format!("{name:<72}     {value:>8.2} {unit}").trim_end()),
    }
}
