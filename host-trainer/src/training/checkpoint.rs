//! `checkpoint.safetensors`: all that an interrupted run needs to go on as if unbroken.
//!
//! | tensors | contents |
//! |---|---|
//! | `network.*`, `proxies.*` | the weights at the last validation |
//! | `best.*` | those that validated best |
//! | `moments.*` | the optimiser's state |
//!
//! The metadata entry `twinsight.checkpoint` is a [`Header`] in JSON.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::{module::Module, tensor::Device};
use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{State, Validation, optimizer::Moments};
use crate::{
    data::{Group, Split},
    files,
    network::weights::{Tensors, entry, fill},
    recipe::Recipe,
};

const KEY: &str = "twinsight.checkpoint";
const FORMAT_VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    run: String,
    history: Vec<Validation>,
}

/// What must be the same for a run to go on: the pictures, and all of the recipe but its length and its paths.
pub(super) fn identify(recipe: &Recipe, split: &Split) -> Result<String> {
    let (mut recipe, mut hash) = (recipe.clone(), Sha256::new());
    (recipe.training.batches, recipe.training.patience) = (0, 0);
    (recipe.data.folder, recipe.data.validation_folder) = (None, None);
    hash.update(toml::to_string(&recipe)?);
    split.training.iter().chain(&split.validation).flat_map(Group::items).for_each(|sample| hash.update(&*sample.crop));
    Ok(files::hex(&hash.finalize()))
}

pub(super) fn save(state: &State, run: &str, path: &Path) -> Result<()> {
    let mut tensors = Tensors::default();
    tensors.add_module(Some("network"), &state.network);
    tensors.add_module(Some("proxies"), &state.proxies);
    tensors.add_module(Some("best"), &state.best);
    state.moments.add_to(&mut tensors);
    let header = Header { version: FORMAT_VERSION, run: run.to_owned(), history: state.history.clone() };
    tensors.write(path, KEY, serde_json::to_string(&header)?)
}

/// `fresh` gives the shapes.
pub(super) fn load(fresh: State, run: &str, path: &Path, device: &Device) -> Result<State> {
    let bytes = files::read(path)?;
    let read = || {
        let header: serde_json::Value = serde_json::from_str(&entry(&bytes, KEY)?)?;
        let is_known = (1..=FORMAT_VERSION).any(|version| header["version"] == version);
        ensure!(is_known, "its format version is {}", header["version"]);
        let header: Header = serde_json::from_value(header)?;
        ensure!(header.run == run, "it is of a run with another recipe or other pictures");
        ensure!(!header.history.is_empty(), "it has no history");
        let file = SafeTensors::deserialize(&bytes)?;
        let mut moments = Moments::read(&file, device)?;
        if header.version == 1 {
            moments.average_sums();
        }
        Ok(State {
            best: fill(fresh.network.valid(), Some("best"), &file)?,
            network: fill(fresh.network, Some("network"), &file)?,
            proxies: fill(fresh.proxies, Some("proxies"), &file)?,
            moments,
            history: header.history,
        })
    };
    read().with_context(|| {
        format!("cannot resume from {} (delete it to start again, or choose another --out)", path.display())
    })
}
