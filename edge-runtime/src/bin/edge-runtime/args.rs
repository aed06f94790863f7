//! The flags that several commands share.

use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
};

use clap::Args;
use edge_runtime::{
    Error, Library, Result, Station,
    interfaces::output::say,
    library::staged,
    model::{Model, Size},
    picture,
    picture::Picture,
    settings::Settings,
    source::Source,
};
use serde::Serialize;
use tracing::warn;

use crate::{secret_source, startup::open_station};

pub const DEFAULT_PORT: u16 = 8080;

#[derive(Args)]
pub struct Data {
    /// The data folder, which holds the library. `run` and `enroll` create it when it is missing
    #[arg(long, value_name = "DIR")]
    pub data: PathBuf,
}

impl Data {
    /// A folder that is not there is mistyped, unless the command is one that begins a library.
    pub fn existing(&self) -> Result<&Path> {
        if !self.data.exists() {
            let reason = "there is no such folder; check its name, or begin a library there with `enroll` or `run`";
            return Err(Error::File { path: self.data.clone(), reason: reason.to_owned() });
        }
        Ok(&self.data)
    }

    pub fn open(&self) -> Result<Library> {
        Library::open(self.existing()?)
    }

    /// Like [`Self::open`], but the library must exist.
    pub fn library(&self) -> Result<Library> {
        Library::open_existing(&self.data)
    }

    /// Those of this file, or the defaults.
    pub fn settings(&self, file: Option<&Path>) -> Result<Settings> {
        let file = file.map(|file| staged::settings_in_force(&self.data, file));
        file.as_deref().map_or_else(|| Ok(Settings::default()), Settings::read)
    }

    /// For a command that has its use with an empty library too.
    pub fn create_if_missing(&self) -> Result<()> {
        if !self.data.exists() {
            Library::open(&self.data)?;
            let folder = self.data.display();
            warn!("there was no folder {folder}, so it has been made; check --data if this is no new station");
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct ModelChoice {
    /// A model made by host-trainer, in place of the built-in one
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
}

impl ModelChoice {
    pub fn load(&self) -> Result<Model> {
        self.load_or(None)
    }

    /// The flag overrides the settings file's model.
    pub fn load_or(&self, configured: Option<&Path>) -> Result<Model> {
        self.model.as_deref().or(configured).map_or_else(Model::built_in, Model::load)
    }
}

#[derive(Args)]
pub struct StationChoice {
    #[command(flatten)]
    pub data: Data,
    #[command(flatten)]
    pub model: ModelChoice,
}

impl StationChoice {
    pub fn open(&self) -> Result<Station> {
        open_station(self.model.load()?, self.data.open()?)
    }

    /// Like [`Self::open`], but a mistyped folder is an error.
    pub fn open_existing(&self) -> Result<Station> {
        open_station(self.model.load()?, self.data.library()?)
    }
}

#[derive(Args)]
pub struct SizeChoice {
    /// Leave size out of the comparison, for pictures taken from varying distances
    #[arg(long)]
    ignore_size: bool,
}

impl SizeChoice {
    pub fn size(&self) -> Size {
        if self.ignore_size { Size::Ignored } else { Size::Compared }
    }
}

#[derive(Args)]
pub struct RegionChoice {
    /// Look only within the active program's region of interest, as the line does
    #[arg(long)]
    in_region: bool,
}

impl RegionChoice {
    pub fn of(&self, station: &Station) -> Result<Option<[u32; 4]>> {
        let missing =
            "the active program has no region; draw one in the console, or give it with `program set --region`";
        self.in_region.then(|| station.region().ok_or_else(|| Error::Refused(missing.to_owned()))).transpose()
    }
}

// How a command's pictures are read.
#[derive(Args)]
pub struct Looking {
    #[command(flatten)]
    pub depth: DepthChoice,
    #[command(flatten)]
    region: RegionChoice,
    /// Take all of each picture for the part, as for an assembly in a fixture [default: as the program says]
    #[arg(long)]
    whole: bool,
}

impl Looking {
    /// Sets the station up for them, and gives the region to look in.
    pub fn apply(&self, station: &mut Station) -> Result<Option<[u32; 4]>> {
        if self.whole {
            station.set_whole();
        }
        self.region.of(station)
    }
}

#[derive(Args)]
pub struct DepthChoice {
    /// How many bits of a 16-bit file the camera fills, such as 10 or 12
    #[arg(long, value_name = "BITS", value_parser = clap::value_parser!(u8).range(8..=16))]
    pub bit_depth: Option<u8>,
}

impl DepthChoice {
    pub fn load(&self, path: &Path) -> Result<Picture> {
        picture::load_with_depth(path, self.bit_depth)
    }
}

// What a station on a line is made of.
#[derive(Args)]
pub struct Installation {
    #[command(flatten)]
    pub station: StationChoice,
    /// A TOML settings file
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// A V4L2 device, an rtsp:// or http:// camera, a video, a folder of frames, an animated GIF, or MJPEG from a
    /// named pipe or - [default: the first camera]
    #[arg(long)]
    pub source: Option<PathBuf>,
    #[command(flatten)]
    depth: DepthChoice,
}

impl Installation {
    pub fn settings(&self) -> Result<Settings> {
        let mut settings = self.station.data.settings(self.config.as_deref())?;
        settings.camera.bit_depth = self.depth.bit_depth.or(settings.camera.bit_depth);
        Ok(settings)
    }

    pub fn source(&self, settings: &Settings) -> Result<Source> {
        let given = self.source.as_deref().map(secret_source::reveal);
        Source::open(given.as_deref().or(settings.source.as_deref()), &settings.camera)
    }
}

#[derive(Args)]
pub struct Listing {
    #[command(flatten)]
    pub data: Data,
    /// Print one JSON object a line
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Latest {
    #[command(flatten)]
    pub listing: Listing,
    /// List at most this many [default: all]
    #[arg(long, value_name = "N")]
    pub limit: Option<u32>,
}

impl Listing {
    pub fn print<T: Serialize>(&self, items: &[T], describe: impl Fn(&T) -> String) -> anyhow::Result<()> {
        items.iter().try_for_each(|item| say(if self.json { serde_json::to_string(item)? } else { describe(item) }))
    }
}

/// A refusal that is about one picture does not say which.
pub fn naming(path: &Path, error: Error) -> Error {
    match error {
        Error::Refused(reason) => Error::File { path: path.to_owned(), reason },
        other => other,
    }
}

pub fn degrees(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|turn| (0.0..=180.0).contains(turn)).ok_or("expected degrees, from 0 to 180")
}

pub fn numbers<const N: usize>(text: &str) -> Result<[f64; N], String> {
    let numbers: Option<Vec<f64>> =
        text.split(',').map(|number| number.trim().parse().ok().filter(|number: &f64| number.is_finite())).collect();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or_else(|| format!("expected {N} numbers with commas between them"))
}

pub fn address(text: &str) -> Result<SocketAddr, &'static str> {
    text.replacen("localhost:", "127.0.0.1:", 1)
        .parse()
        .or(Err("expected an address and a port, such as 127.0.0.1:8080"))
}
