//! Opening a station, with the arithmetic that is fastest on this board.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use edge_runtime::{
    Library, Station, bench, durable,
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

/// With the arithmetic that was found faster, and a word on any long wait.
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
    let station = Station::with_progress(library, model, |done, total| {
        if done == 0 {
            info!("Embedding {} for this model, once.", count(total, "view"));
        } else if told.elapsed() >= PROGRESS_TIME {
            told = Instant::now();
            info!("  {done} of {total}");
        }
    })?;
    if station.skips_close_look() {
        info!("This model has no feature maps for the close look, so parts are judged by their overall look alone.");
    }
    Ok(station)
}

/// Only a timing tells which is faster on a CPU, and a wrong guess can cost many times the time.
pub fn time_arithmetic_once(model: &mut Model, data: &Path) -> Result<()> {
    if !data.join(FILE_NAME).exists() {
        bench::choose_arithmetic(model)?;
        // A disk that takes no writes costs the timing again at the next start.
        keep_arithmetic(data, model.arithmetic()).ok();
    }
    Ok(())
}

pub fn keep_arithmetic(data: &Path, arithmetic: Arithmetic) -> Result<PathBuf> {
    let (path, text) = (data.join(FILE_NAME), toml::to_string(&Choice { version: VERSION, arithmetic })?);
    durable::write(&path, text.as_bytes()).with_context(|| format!("{} cannot be written", path.display()))?;
    Ok(path)
}
