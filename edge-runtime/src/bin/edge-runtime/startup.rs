//! Opening a station, with the arithmetic that is fastest on this board.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use edge_runtime::{
    Library, Station, durable,
    interfaces::output::count,
    model::{Arithmetic, Model},
    toml_file,
};
use serde::{Deserialize, Serialize};
use tracing::{debug, info, warn};

const FILE_NAME: &str = "bench.toml";
const VERSION: u32 = 1;
const PROGRESS_TIME: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Choice {
    version: u32,
    arithmetic: Arithmetic,
}

/// With the arithmetic that `bench` chose, and a word on any long wait.
pub fn open_station(mut model: Model, library: Library) -> edge_runtime::Result<Station> {
    let path = library.folder().join(FILE_NAME);
    // Verdicts are the same either way, so a bad file is no reason to stop.
    match path.exists().then(|| toml_file::read::<Choice>(&path, VERSION)) {
        Some(Ok(choice)) => model.set_arithmetic(choice.arithmetic),
        Some(Err(error)) => warn!("{error}\n`edge-runtime bench --data` writes it afresh"),
        None => {}
    }
    let (checksum, arithmetic) = (model.checksum(), model.arithmetic());
    debug!("opening {} with the model {checksum:.12} and {arithmetic:?} arithmetic", library.folder().display());
    let mut told = Instant::now();
    Station::with_progress(library, model, |done, total| {
        if done == 0 {
            info!("Embedding {} for this model, once.", count(total, "view"));
        } else if told.elapsed() >= PROGRESS_TIME {
            told = Instant::now();
            info!("  {done} of {total}");
        }
    })
}

pub fn keep_arithmetic(data: &Path, arithmetic: Arithmetic) -> Result<()> {
    let (path, text) = (data.join(FILE_NAME), toml::to_string(&Choice { version: VERSION, arithmetic })?);
    durable::write(&path, text.as_bytes()).with_context(|| format!("{} cannot be written", path.display()))?;
    info!("The faster arithmetic is kept in {}, for the next start.", path.display());
    Ok(())
}
