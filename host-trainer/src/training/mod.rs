//! The training loop.

mod checkpoint;
mod feed;
pub(crate) mod history;
pub(crate) mod optimizer;

use std::{fs, path::Path, sync::mpsc, thread};

use anyhow::{Result, anyhow};
use burn::{module::Module, optim::GradientsParams, tensor::Device};
use edge_runtime::model::Size;
use feed::Feed;
pub(crate) use history::Validation;
use history::{MIN_SPREAD, since_best};
use indicatif::{ProgressBar, ProgressStyle};
use optimizer::{Moments, Step};

use crate::{
    Episodes,
    data::{Batch, Batches, Group, Split},
    evaluation::{Trials, with_embeddings},
    network::{Maps, Network, values, weights},
    objective::{Proxies, even_odds_distance, losses},
    random::{Purpose, stream},
    recipe::{Recipe, TowerRecipe},
    tell,
};

const CENTRING_BATCHES: usize = 12;

/// All that changes in a run.
struct State {
    network: Network,
    proxies: Option<Proxies>,
    moments: Moments,
    best: Network,
    /// The last entry is of the batch that the state follows.
    history: Vec<Validation>,
}

pub(crate) struct Trainer<'a> {
    pub recipe: &'a Recipe,
    pub split: &'a Split,
    pub device: &'a Device,
    /// Where the best weights so far are kept.
    pub weights_path: &'a Path,
    /// Where the run's state is kept, and where an interrupted run's is looked for.
    pub checkpoint_path: &'a Path,
}

impl Trainer<'_> {
    /// Centres a pretrained tower's embeddings, and scales an untrained head to its tower's distances, so that no pair
    /// starts out saturated.
    pub fn warm_start(&self, mut network: Network) -> Network {
        let batches = Batches::new(&self.split.training, self.recipe);
        let mut feed = Feed::new(&batches, network.frozen.clone(), self.recipe, self.device);
        if let TowerRecipe::Resnet18 { .. } = self.recipe.tower {
            network.top.centre((0..CENTRING_BATCHES).map(|number| feed.prepare(number).1), self.device);
        }
        let (batch, input) = feed.prepare(0);
        let mut distance = 1.0;
        // A training pass, on a copy, since normalising by the batch changes the distances.
        network.top.valid().differentiate(input, self.device, |embeddings| {
            distance = even_odds_distance(&embeddings.clone().inner(), &batch.labels, &network.head);
            embeddings.sum()
        });
        network.head = network.head.scaled_to(distance);
        network
    }

    /// Returns the network that validated best, and the history.
    pub fn fit(&self, start: Network) -> Result<(Network, Vec<Validation>)> {
        let Self { recipe, split, device, weights_path, checkpoint_path } = *self;
        let (batches, run) = (Batches::new(&split.training, recipe), checkpoint::identify(recipe, split)?);
        let random = &mut stream(recipe.seed, Purpose::Weights, 1);
        let proxies = recipe
            .objective
            .has_proxies()
            .then(|| Proxies::new(batches.labels(), start.top.projection.outputs(), device, random));
        // `valid` copies the running statistics, which a clone would share.
        let mut state =
            State { best: start.valid(), network: start, proxies, moments: Moments::default(), history: Vec::new() };
        if checkpoint_path.exists() {
            state = checkpoint::load(state, &run, checkpoint_path, device)?;
            tell(format_args!("resuming after batch {} from {}", state.batch(), checkpoint_path.display()));
        } else {
            state.history.push(self.validate(&state.network, 0, &[]));
            tell(format_args!("batch 0: {}", state.history[0]));
        }
        let (state, fault) = self.train(state, &batches, &run)?;
        weights::save(&state.best, weights_path)?;
        if let Some(fault) = fault.or_else(|| history::diagnose(&state.history).err()) {
            // Resuming would only fail again, and the next recipe should not be refused for it.
            fs::remove_file(checkpoint_path).ok();
            return Err(fault.context("no model was exported"));
        }
        Ok((state.best, state.history))
    }

    /// Trains until the last batch, an early stop or a divergence, which is returned beside the state.
    fn train(&self, mut state: State, batches: &Batches, run: &str) -> Result<(State, Option<anyhow::Error>)> {
        let (settings, first) = (&self.recipe.training, state.batch() + 1);
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} batches, {eta} left")?;
        let progress = ProgressBar::new(settings.batches as u64).with_style(style).with_position(first as u64 - 1);
        progress.reset_eta();
        let mut feed = Feed::new(batches, state.network.frozen.clone(), self.recipe, self.device);
        let outcome = thread::scope(|scope| {
            // The next batch is prepared while this one is learned from.
            let (sender, prepared) = mpsc::sync_channel(1);
            scope.spawn(move || {
                (first..=settings.batches).try_for_each(|number| sender.send(feed.prepare(number)).ok())
            });
            let mut recent = Vec::new();
            for (number, (batch, input)) in (first..).zip(prepared) {
                if settings.patience > 0 && since_best(&state.history) >= settings.patience {
                    progress.suspend(|| {
                        tell(format_args!("stopping early: no new best in {} validations", settings.patience))
                    });
                    break;
                }
                if number == first {
                    progress.suspend(|| self.audit(&state, number, &batch, &input))?;
                }
                let loss;
                (state, loss) = self.learn(state, number, &batch, input);
                if !loss[0].is_finite() {
                    let fault = anyhow!("the loss became {} at batch {number}; lower training.learning_rate", loss[0]);
                    return Ok((state, Some(fault)));
                }
                recent.push(loss);
                progress.inc(1);
                if number % settings.validate_every == 0 || number == settings.batches {
                    let validation = self.validate(&state.network, number, &std::mem::take(&mut recent));
                    let (seconds, left) = (progress.elapsed().as_secs(), settings.batches - number);
                    let left = seconds * left as u64 / (number + 1 - first) as u64;
                    let has_collapsed = validation.spread < MIN_SPREAD;
                    let line = format!("batch {number} ({seconds} s, {left} s left): {validation}");
                    self.record(&mut state, validation, run)?;
                    progress.suspend(|| tell(line));
                    if has_collapsed {
                        return Ok((state, Some(anyhow!(history::COLLAPSE))));
                    }
                }
            }
            Ok((state, None))
        });
        progress.finish_and_clear();
        outcome
    }

    fn audit(&self, state: &State, number: usize, batch: &Batch, input: &Maps) -> Result<()> {
        state.network.top.audit(self.device, |top, device| {
            let (head, proxies) =
                (state.network.head.clone().to_device(device), state.proxies.clone().to_device(device));
            let (random, mut loss) = (&mut stream(self.recipe.seed, Purpose::Pairs, number as u64), 0.0);
            let slopes = top.differentiate(input.clone(), device, |embeddings| {
                let total =
                    losses(&embeddings, batch, &head.train(), proxies.train().as_ref(), self.recipe, random).total;
                loss = values(total.clone())[0];
                total
            });
            (loss, slopes.tower)
        })
    }

    /// One step. Also returns the objective's loss, and that on pairs.
    fn learn(&self, mut state: State, number: usize, batch: &Batch, input: Maps) -> (State, [f32; 2]) {
        let (settings, random) = (&self.recipe.training, &mut stream(self.recipe.seed, Purpose::Pairs, number as u64));
        let (head, proxies) = (state.network.head.clone().train(), state.proxies.clone().train());
        let mut loss = [0.0; 2];
        let mut slopes = state.network.top.differentiate(input, self.device, |embeddings| {
            let losses = losses(&embeddings, batch, &head, proxies.as_ref(), self.recipe, random);
            loss = [&losses.total, &losses.pairs].map(|loss| values(loss.clone())[0]);
            losses.total
        });
        let step = |peak_rate, weight_decay| Step { settings, batch: number, peak_rate, weight_decay };
        let (network, moments) = (&mut state.network, &mut state.moments);
        network.top = step(settings.learning_rate, settings.weight_decay).apply(
            "top",
            network.top.clone(),
            slopes.tower,
            moments,
        );
        let of_head = GradientsParams::from_module(&mut slopes.others, &head);
        network.head = step(settings.head_learning_rate, 0.0).apply("head", network.head.clone(), of_head, moments);
        let of_proxies = GradientsParams::from_module(&mut slopes.others, &proxies);
        state.proxies = step(settings.head_learning_rate, 0.0).apply("proxies", state.proxies, of_proxies, moments);
        (state, loss)
    }

    fn validate(&self, network: &Network, batch: usize, losses: &[[f32; 2]]) -> Validation {
        let samples: Vec<_> = self.split.validation.iter().flat_map(Group::items).collect();
        let embeddings = network.embed(&samples, &self.recipe.input, self.device);
        let spread = history::spread(&embeddings);
        let groups = with_embeddings(&self.split.validation, embeddings);
        let trials = Trials::play(&groups, &network.head.for_runtime(), Size::Compared, &Episodes::default());
        let [loss, pair_loss] = [0, 1].map(|kind| {
            (!losses.is_empty()).then(|| losses.iter().map(|loss| loss[kind]).sum::<f32>() / losses.len() as f32)
        });
        Validation { batch, loss, pair_loss, accuracy: trials.accuracy().percent, auroc: trials.auroc(), spread }
    }

    fn record(&self, state: &mut State, validation: Validation, run: &str) -> Result<()> {
        state.history.push(validation);
        if since_best(&state.history) == 0 {
            state.best = state.network.valid();
            weights::save(&state.best, self.weights_path)?;
        }
        checkpoint::save(state, run, self.checkpoint_path)
    }
}

impl State {
    fn batch(&self) -> usize {
        self.history.last().map_or(0, |validation| validation.batch)
    }
}
