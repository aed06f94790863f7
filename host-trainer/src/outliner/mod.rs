//! Training the outliner, on windows that are made up as it goes.

mod belt;
mod camera;
mod canvas;
mod dress;
mod kind;
mod loss;
mod recipe;
mod scene;
mod shapes;
mod sprite;
#[cfg(test)]
mod tests;

use std::{fmt, fs, path::Path, sync::mpsc, thread, time::Instant};

use anyhow::{Context, Error, Result, ensure};
use burn::{module::Module, optim::GradientsParams, tensor::Device};
use edge_runtime::{
    outliner::{MAPS, Odds, Outliner, PLANES, SIDE},
    picture::Picture,
};
use glam::Vec2;
use image::Rgb;
use rayon::prelude::*;
use recipe::Recipe;
use safetensors::SafeTensors;
use scene::{CONTACT, PART, Window};
use sprite::Sprite;

use crate::{
    Job,
    export::lower_maps,
    files,
    network::{Maps, Top, weights},
    random::{Purpose, stream},
    tell,
    training::optimizer::{Moments, Step},
};

const CHECKPOINT_KEY: &str = "twinsight.outliner-checkpoint";
const CHECKPOINT_VERSION: u32 = 1;
/// One part in so many is kept for validation, which has up to so many windows.
const VALIDATION: (usize, usize) = (16, 512);
const CALIBRATION_WINDOWS: usize = 192;
const LEAST_RANGE_SHARE: f32 = 0.3;
/// Odds beyond this logarithm are all alike.
const SURE: f32 = 8.0;
/// The int8 network may lose this much of the mean overlap.
const MAX_LOSS: f32 = 0.02;

/// How well the masks overlap the true ones, on windows of parts that training never saw. From 0 to 1.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct OutlinerReport {
    /// As trained: for the parts, and for the lines along which they meet.
    pub float_overlap: [f32; 2],
    /// As the station runs it.
    pub int8_overlap: [f32; 2],
}

impl fmt::Display for OutlinerReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { float_overlap: float, int8_overlap: int8 } = self;
        write!(f, "validation overlap of parts and of contacts: {float:.3?} in f32, {int8:.3?} in int8")
    }
}

/// Trains an outliner and exports it to [`Job::model_path`]. Progress goes to standard error.
pub fn train_outliner(job: &Job) -> Result<OutlinerReport> {
    let recipe = Recipe::read(&job.recipe)?;
    files::require_writable(&job.out)?;
    let (device, description) = job.device.open(recipe.largest_tensor())?;
    tell(format_args!("training on {description}"));
    let mut network = recipe.network(&device, &mut stream(recipe.seed, Purpose::Weights, 0));
    if let Some(path) = &job.start_from {
        network = weights::load(network, &files::read(path)?, &path.display().to_string())?;
    }
    let held_out = recipe.parts.div_ceil(VALIDATION.0);
    tell(format_args!("drawing {} parts", recipe.parts + held_out));
    let draw = |number: usize| Sprite::new(&mut stream(recipe.seed, Purpose::Sprites, number as u64));
    let sprites: Vec<Sprite> = (0..held_out + recipe.parts).into_par_iter().map(draw).collect();
    let (held_out, sprites) = sprites.split_at(held_out);
    let validation = windows(held_out, &recipe, Purpose::Validation, 0, VALIDATION.1.min(8 * held_out.len()));

    let network =
        Run { recipe: &recipe, device: &device, out: &job.out, sprites, validation: &validation }.fit(network)?;
    let calibration = windows(sprites, &recipe, Purpose::Export, 0, CALIBRATION_WINDOWS.min(8 * sprites.len()));
    let file = lower_maps(&network, input(&calibration), LEAST_RANGE_SHARE, SURE);
    let outliner = Outliner::from_bytes(&file).map_err(Error::msg)?;
    let masks = validation.iter().map(|window| outliner.run(&window.planes()).map_err(Error::msg));
    let masks = masks.collect::<Result<Vec<_>>>()?;
    let report = OutlinerReport {
        float_overlap: float_overlap(&network, &validation, &device),
        int8_overlap: overlap(&masks, &validation),
    };
    ensure!(
        report.int8_overlap[0] > report.float_overlap[0] - MAX_LOSS,
        "the int8 outliner is too much worse: {report}"
    );
    sheet(&masks, &validation).save(job.out.join("validation.png")).context("cannot write validation.png")?;
    files::write_whole(&job.model_path(), &file)?;
    files::write_whole(&job.out.join("recipe.used.toml"), toml::to_string(&recipe)?.as_bytes())?;
    fs::remove_file(job.out.join("checkpoint.safetensors")).ok();
    Ok(report)
}

struct Run<'a> {
    recipe: &'a Recipe,
    device: &'a Device,
    out: &'a Path,
    sprites: &'a [Sprite],
    validation: &'a [Window],
}

impl Run<'_> {
    fn fit(&self, fresh: Top) -> Result<Top> {
        let Self { recipe, device, out, sprites, validation } = *self;
        let (mut network, mut moments, done) = self.resume(fresh)?;
        let (settings, began) = (&recipe.schedule(), Instant::now());
        thread::scope(|scope| {
            // The next batch is drawn while this one is learned from.
            let (sender, drawn) = mpsc::sync_channel(1);
            let draw = |batch| windows(sprites, recipe, Purpose::Batch, batch, recipe.windows_per_batch);
            scope.spawn(move || (done + 1..=recipe.batches).try_for_each(|batch| sender.send(draw(batch)).ok()));
            for (batch, windows) in (done + 1..).zip(drawn) {
                if batch == done + 1 {
                    network.audit(device, |copy, device| learn(copy, device, &windows))?;
                }
                let (seen, gradients) = learn(&mut network, device, &windows);
                ensure!(seen.is_finite(), "the loss became {seen} at batch {batch}; lower learning_rate");
                let step = Step { settings, batch, peak_rate: recipe.learning_rate, weight_decay: recipe.weight_decay };
                network = step.apply("top", network, gradients, &mut moments);
                if batch % recipe.validate_every == 0 || batch == recipe.batches {
                    let (overlap, seconds) = (float_overlap(&network, validation, device), began.elapsed().as_secs());
                    tell(format_args!("batch {batch} ({seconds} s): validation overlap {overlap:.3?}"));
                    weights::save(&network, &out.join("weights.safetensors"))?;
                    let mut tensors = weights::Tensors::default();
                    tensors.add_module(Some("network"), &network);
                    moments.add_to(&mut tensors);
                    let header = serde_json::to_string(&(CHECKPOINT_VERSION, self.identity()?, batch))?;
                    tensors.write(&out.join("checkpoint.safetensors"), CHECKPOINT_KEY, header)?;
                }
            }
            Ok(network.valid())
        })
    }

    /// What must be the same for a run to go on: all of the recipe but its length.
    fn identity(&self) -> Result<String> {
        let mut recipe = self.recipe.clone();
        recipe.batches = 0;
        Ok(toml::to_string(&recipe)?)
    }

    /// The state of an interrupted run, if there is one, and how many batches it has done.
    fn resume(&self, fresh: Top) -> Result<(Top, Moments, usize)> {
        let path = self.out.join("checkpoint.safetensors");
        if !path.exists() {
            return Ok((fresh, Moments::default(), 0));
        }
        let read = || {
            let bytes = files::read(&path)?;
            let (version, run, batch): (u32, String, _) =
                serde_json::from_str(&weights::entry(&bytes, CHECKPOINT_KEY)?)?;
            ensure!(version == CHECKPOINT_VERSION, "its format version is {version}");
            ensure!(run == self.identity()?, "it is of a run with another recipe");
            tell(format_args!("resuming after batch {batch} from {}", path.display()));
            let file = SafeTensors::deserialize(&bytes)?;
            Ok((weights::fill(fresh, Some("network"), &file)?, Moments::read(&file, self.device)?, batch))
        };
        read().with_context(|| {
            format!("cannot resume from {} (delete it to start again, or choose another --out)", path.display())
        })
    }
}

/// The mean overlap of the parts' masks, and the gradients.
fn learn(network: &mut Top, device: &Device, windows: &[Window]) -> (f32, GradientsParams) {
    let mut seen = 0.0;
    let gradients = network.follow(input(windows), device, |odds| {
        let slopes;
        (slopes, seen) = loss::slopes(odds, windows);
        slopes
    });
    (seen, gradients)
}

fn windows(sprites: &[Sprite], recipe: &Recipe, purpose: Purpose, batch: usize, count: usize) -> Vec<Window> {
    let draw = |at: usize| Window::new(sprites, &mut stream(recipe.seed, purpose, (batch * count + at) as u64));
    (0..count).into_par_iter().map(draw).collect()
}

fn input(windows: &[Window]) -> Maps {
    Maps::of_planes(&windows.par_iter().map(Window::planes).collect::<Vec<_>>(), SIDE, PLANES)
}

fn float_overlap(network: &Top, windows: &[Window], device: &Device) -> [f32; 2] {
    let unfold = |values: &[f32]| {
        let mut maps = [(); MAPS].map(|()| vec![0.0; SIDE * SIDE]);
        values
            .iter()
            .enumerate()
            .map(|(at, &value)| (loss::place(at), value))
            .for_each(|((map, pixel), value)| maps[map][pixel] = value);
        let [rim, part, contact, overlap] = maps;
        Odds { rim, part, contact, overlap }
    };
    let odds = |some: &[Window]| Maps::of_tensor(network.project(input(some), device)).pictures().map(unfold).collect();
    overlap(&Vec::from_iter(windows.chunks(32).flat_map::<Vec<_>, _>(odds)), windows)
}

/// The share of the pixels in either mask that are in both: for parts the windows' mean, and for contacts in all.
fn overlap(answers: &[Odds], windows: &[Window]) -> [f32; 2] {
    let areas = |odds: &[f32], truth: &[f32]| {
        let pairs = || odds.iter().zip(truth).map(|(&odds, &truth)| (odds > 0.0, truth > 0.5));
        Vec2::new(pairs().filter(|(a, b)| a & b).count() as f32, pairs().filter(|(a, b)| a | b).count() as f32)
    };
    let (share, each) = (|areas: Vec2| (areas.x + 1.0) / (areas.y + 1.0), || answers.iter().zip(windows));
    let parts = each().map(|(odds, window)| share(areas(&odds.part, &window.truth[PART])));
    [
        parts.sum::<f32>() / windows.len() as f32,
        share(each().map(|(odds, window)| areas(&odds.contact, &window.truth[CONTACT])).sum()),
    ]
}

/// The first windows. Beside each, green is a part that was missed, red one that is none, and blue a contact.
fn sheet(answers: &[Odds], windows: &[Window]) -> Picture {
    const COLUMNS: usize = 7;
    Picture::from_fn((2 * COLUMNS * SIDE) as u32, (2 * COLUMNS * SIDE) as u32, |x, y| {
        let (column, row, place) = (x as usize / SIDE, y as usize / SIDE, (x % SIDE as u32, y % SIDE as u32));
        let Some((odds, window)) = answers.iter().zip(windows).nth(row * COLUMNS + column / 2) else {
            return Rgb([0; 3]);
        };
        let at = place.1 as usize * SIDE + place.0 as usize;
        match (column % 2, odds.contact[at] > 0.0) {
            (0, _) => window.picture[place],
            (_, true) => Rgb([40, 80, 255]),
            (_, false) => {
                Rgb([odds.part[at] > 0.0, window.truth[PART][at] > 0.5, false].map(|is_set| 200 * u8::from(is_set)))
            }
        }
    })
}
