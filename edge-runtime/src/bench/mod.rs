//! Measuring this machine, on generated pictures. It may use every other folder.
//!
//! Times are the process's CPU time, on all its threads, so that other programs hardly show in them.

mod belt;
mod evidence;
mod library;

use std::{
    fs,
    time::{Duration, Instant},
};

pub use belt::belt;
pub use evidence::{evidence, samples};
pub use library::library;
use serde::Serialize;

use crate::{
    base::Result,
    model::{Arithmetic, Model},
    recognise::Station,
    simulation::{Design, Family, Studio},
    vision::{locate::Region, picture::Picture},
};

const TOWER_RUNS: usize = 200;
/// A slow machine makes fewer runs, but at least this many.
const MIN_TOWER_RUNS: usize = 5;
const TOWER_SECONDS: f64 = 2.0;
const CHOOSING_RUNS: usize = 3;
/// So few runs overturn the default only if the other takes less than this share of its time.
const CLEARLY_FASTER: f64 = 0.9;

/// One measurement.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Figure {
    /// What was measured, in words that may change between releases.
    pub name: String,
    /// Of many times, the median.
    pub value: f64,
    /// Of many times, the 99th percentile.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p99: Option<f64>,
    /// Such as `ms` or `MiB`.
    pub unit: &'static str,
}

impl Figure {
    fn new(name: impl ToString, value: f64, unit: &'static str) -> Self {
        Self { name: name.to_string(), value, p99: None, unit }
    }
}

/// In milliseconds.
#[derive(Default)]
struct Times(Vec<f64>);

impl Times {
    fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let began = cpu_time();
        let result = std::hint::black_box(work());
        self.0.push(1000.0 * (cpu_time() - began).as_secs_f64());
        result
    }

    fn figure(mut self, name: impl ToString) -> Figure {
        self.0.sort_by(f64::total_cmp);
        let percentile = |percent: usize| self.0.get(self.0.len() * percent / 100).copied().unwrap_or(f64::NAN);
        Figure { p99: Some(percentile(99)), ..Figure::new(name, percentile(50), "ms") }
    }
}

#[cfg(target_os = "linux")]
fn cpu_time() -> Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

/// Elsewhere the clock on the wall stands in.
#[cfg(not(target_os = "linux"))]
fn cpu_time() -> Duration {
    static START: std::sync::OnceLock<Instant> = std::sync::OnceLock::new();
    START.get_or_init(Instant::now).elapsed()
}

/// Times `open` and a first verdict. Call it first of all, since it also gives the memory that the process has needed.
pub fn start(open: impl FnOnce() -> Result<Station>, report: &mut dyn FnMut(Figure)) -> Result<()> {
    let (picture, began, mut times) = (photograph(0, 0), Instant::now(), Times::default());
    let station = times.time(|| open().and_then(|mut station| station.identify(&picture).map(|_| station)))?;
    let classes = station.matcher.snapshot().gallery.class_count();
    let name = format!("start to first verdict, {classes} classes");
    report(Figure::new(name, times.0[0], "ms"));
    report(Figure::new("  by the clock on the wall", 1000.0 * began.elapsed().as_secs_f64(), "ms"));
    memory("VmHWM").into_iter().for_each(|peak| report(Figure::new("peak memory until then", peak, "MiB")));
    Ok(())
}

/// Times the tower in each arithmetic, and leaves the model with the faster.
pub fn tower(model: &mut Model, report: &mut dyn FnMut(Figure)) -> Result<()> {
    let input = model.metadata().input;
    let crop = |class| {
        let picture = photograph(class, 0);
        input.crop(&picture, &main_part(model, &picture))
    };
    let crops: Vec<Picture> = (0..MIN_TOWER_RUNS).map(crop).collect();
    let mut measure = |arithmetic: Arithmetic, label: &str| -> Result<(f64, Vec<f32>)> {
        model.set_arithmetic(arithmetic);
        let embeddings = crops.iter().map(|crop| model.embed(crop)).collect::<Result<Vec<_>>>()?;
        let (mut times, began) = (Times::default(), Instant::now());
        for (run, crop) in crops.iter().cycle().take(TOWER_RUNS).enumerate() {
            if run < MIN_TOWER_RUNS || began.elapsed().as_secs_f64() < TOWER_SECONDS {
                times.time(|| model.embed(crop))?;
            }
        }
        let kernels = Some(model.kernels().join(", ")).filter(|names| !names.is_empty());
        let figure = times.figure(format!("tower, {label} ({})", kernels.as_deref().unwrap_or("as tract plans it")));
        let median = figure.value;
        report(figure);
        Ok((median, embeddings.concat()))
    };
    let (integers, floats) = (measure(Arithmetic::Int8, "int8")?, measure(Arithmetic::F32, "f32")?);
    let gap = integers.1.iter().zip(&floats.1).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
    report(Figure::new("largest difference between their embeddings", gap.into(), ""));
    model.set_arithmetic(if floats.0 < integers.0 { Arithmetic::F32 } else { Arithmetic::Int8 });
    Ok(())
}

/// Leaves the model with the faster arithmetic, by the best of a few runs of each.
pub fn choose_arithmetic(model: &mut Model) -> Result<()> {
    let side = model.metadata().input.size;
    let (crop, usual) = (Picture::new(side, side), model.arithmetic());
    let mut time = |arithmetic: Arithmetic| -> Result<f64> {
        model.set_arithmetic(arithmetic);
        let mut times = Times::default();
        (0..CHOOSING_RUNS).try_for_each(|_| times.time(|| model.embed(&crop)).map(drop))?;
        Ok(times.0.into_iter().fold(f64::MAX, f64::min))
    };
    let other = if usual == Arithmetic::Int8 { Arithmetic::F32 } else { Arithmetic::Int8 };
    if time(usual)? * CLEARLY_FASTER <= time(other)? {
        model.set_arithmetic(usual);
    }
    Ok(())
}

fn design(class: usize) -> Design {
    Design::new(Family::ALL[class % Family::ALL.len()], class as u64)
}

/// Each class has its own design, and a length from 70 to 140 pixels. Each shot has its own pose.
fn photograph(class: usize, shot: u64) -> Picture {
    let (diameter, seed) = (70.0 * 2_f32.powf((class % 101 * 37 % 101) as f32 / 100.0), (class as u64) << 8 | shot);
    Studio::tidy().photograph(&design(class), diameter, (class % 97) as f32 + 2.4 * shot as f32, seed)
}

fn main_part(model: &Model, picture: &Picture) -> Region {
    model.metadata().input.parts(picture).first().copied().unwrap_or_else(|| Region::whole(picture))
}

/// One of Linux's counts for this process, in MiB.
fn memory(key: &str) -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find(|line| line.starts_with(key))?;
    Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? / 1024.0)
}
