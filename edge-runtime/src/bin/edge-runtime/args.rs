use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
};

use clap::{Args, Parser, Subcommand};
use edge_runtime::{
    Error, Library, Result, Station,
    model::{Model, Size},
    picture,
    picture::Picture,
    settings::Settings,
    source::Source,
};
use tracing::warn;

use crate::{
    bench::Bench, calibrate::Calibrate, doctor::Doctor, gauges::Gauges, limits, manage::Manage, rescale::Rescale,
    robot::Robots, scale::Scale, secret_source, sign_off::SignOff, startup::open_station,
};

pub const DEFAULT_PORT: u16 = 8080;

/// Teach a station your good parts. It then names each one on the belt, and rejects wrong and damaged parts.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 when every input was read, whatever the verdicts; 1 when one was not; 2 for usage."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Also log what helps to find a fault
    #[arg(short, long, global = true, display_order = 100)]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a station on a camera or a video: one verdict for each part, the console, the button and the outputs
    Run(Run),
    /// Teach a class, which is one kind of part, from pictures or videos. Using a name again adds to its class
    #[command(visible_alias = "teach")]
    Enroll(Enroll),
    /// Name the parts in pictures. For a video, use `run --source`
    Identify(Identify),
    /// Keep pictures of bad parts, and tighten a class's limit so that it refuses them
    Bad(limits::Bad),
    /// Show or set how strictly each class is checked for damage, and its own threshold
    Limits(limits::Choice),
    /// Measure a width, count holes, or check a colour or one place, on every part of a class
    #[command(subcommand, visible_alias = "gauges")]
    Gauge(Gauges),
    /// Give each class's expected false rejects, the class most like it, and how bad parts fared
    SignOff(SignOff),
    /// Show the scale, or set it from a chessboard or from one part of known length, so that measures come in millimetres
    Scale(Scale),
    /// Tie the picture to a robot's coordinates, and say where it takes each class
    #[command(subcommand)]
    Robot(Robots),
    /// Give the probability that two pictures show the same thing
    Compare(Compare),
    /// Set the threshold for a chosen rate of wrong parts passed, and say what that costs in good parts
    Calibrate(Calibrate),
    /// Correct the views' sizes from one known part, after a change of camera, resolution or height
    Rescale(Rescale),
    #[command(flatten)]
    Manage(Manage),
    /// Set the console's password, typed or from standard input, and open the console to the network
    Setup(Setup),
    /// Try the settings, the disk, the model, the camera and the pins, and give a remedy for what is wrong
    Doctor(Doctor),
    /// Write the manual pages, and completions for bash, fish and zsh
    Manual {
        /// A folder such as /usr/local/share
        folder: PathBuf,
    },
    /// Measure this board: each stage of a frame, the start and the memory
    Bench(Bench),
    /// Teach three generated parts and watch a simulated belt; needs no hardware
    Demo {
        /// Serve the console on this address until stopped [default: at a terminal, 127.0.0.1:8080 or a free port]
        #[arg(long, value_name = "ADDR", value_parser = address)]
        listen: Option<SocketAddr>,
    },
}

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

    /// Those of this file, or the defaults.
    pub fn settings(&self, file: Option<&Path>) -> Result<Settings> {
        let file = file.map(|file| Library::settings_in_force(&self.data, file));
        file.as_deref().map_or_else(|| Ok(Settings::default()), Settings::read)
    }

    /// For a command that has its use with an empty library too.
    pub fn create_if_missing(&self) -> Result<()> {
        if !self.data.exists() {
            Library::open(&self.data)?;
            warn!(
                "there was no folder {}, so it has been made; check --data if this is no new station",
                self.data.display()
            );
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

    /// The library alone, which must exist.
    pub fn library(&self) -> Result<Library> {
        Library::open_existing(&self.data.data)
    }

    /// Like [`Self::open`], but a mistyped folder is an error.
    pub fn open_existing(&self) -> Result<Station> {
        open_station(self.model.load()?, self.library()?)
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

#[derive(Args)]
pub struct WholeChoice {
    /// Take all of each picture for the part, as for an assembly in a fixture [default: as the program says]
    #[arg(long)]
    whole: bool,
}

impl WholeChoice {
    pub fn apply(&self, station: &mut Station) {
        if self.whole {
            station.set_whole();
        }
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

#[derive(Args)]
pub struct Enroll {
    #[command(flatten)]
    pub station: StationChoice,
    /// The class that the pictures show
    #[arg(long, requires = "pictures", required_unless_present = "from")]
    pub name: Option<String>,
    /// A folder with one sub-folder of pictures per class
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["name", "pictures"])]
    pub from: Option<PathBuf>,
    #[command(flatten)]
    pub depth: DepthChoice,
    #[command(flatten)]
    pub region: RegionChoice,
    #[command(flatten)]
    pub whole: WholeChoice,
    /// Teach by running: give 20 to 50 good parts of a class. It learns its limits from them, and sets odd ones aside
    #[arg(long)]
    pub run: bool,
    /// Teach every part: a run's odd ones, those that seem to be of another class, and those that let a bad part pass again
    #[arg(long)]
    pub force: bool,
    /// JPEG, PNG, BMP, TIFF, WebP, PGM or PPM; or a video or an animated GIF, which is a run if it has five parts or more
    #[arg(value_name = "PICTURE")]
    pub pictures: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Identify {
    #[command(flatten)]
    pub station: StationChoice,
    #[command(flatten)]
    pub size: SizeChoice,
    /// Match a part only where it is turned from a view by at most this much [default: as the program says, or 180]
    #[arg(long, value_name = "DEGREES", value_parser = degrees)]
    pub max_turn: Option<f32>,
    /// Print one JSON object for each picture
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub depth: DepthChoice,
    #[command(flatten)]
    pub region: RegionChoice,
    #[command(flatten)]
    pub whole: WholeChoice,
    /// Save a heat map of each part that is looked at closely, beside its nearest view, in this folder
    #[arg(long, value_name = "FOLDER")]
    pub explain: Option<PathBuf>,
    /// JPEG, PNG, BMP, TIFF, WebP, PGM or PPM
    #[arg(value_name = "PICTURE", required = true)]
    pub pictures: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Compare {
    #[command(flatten)]
    pub model: ModelChoice,
    #[command(flatten)]
    pub size: SizeChoice,
    #[command(flatten)]
    pub depth: DepthChoice,
    /// Print a JSON object
    #[arg(long)]
    pub json: bool,
    /// One picture
    pub first: PathBuf,
    /// The other
    pub second: PathBuf,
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
pub struct Run {
    #[command(flatten)]
    pub installation: Installation,
    /// Serve the console on this address, such as 127.0.0.1:8080. An address that other machines can reach needs `setup` first
    #[arg(long, value_name = "ADDR", value_parser = address)]
    pub listen: Option<SocketAddr>,
    /// Play a recording at its own speed and stay open, with pause, step and loop in the console
    #[arg(long)]
    pub replay: bool,
    /// Let a recording drive the pins and the PLC, and a replay the broker too, as a camera does
    #[arg(long)]
    pub drive_outputs: bool,
    /// Print one JSON object for each part
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Setup {
    #[command(flatten)]
    pub data: Data,
    /// The settings file in which to set console.listen; created when missing. Without it, only the password is set
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The address to listen on [default: every IPv4 address of the board, port 8080]
    #[arg(long, value_name = "ADDR", value_parser = address, requires = "config")]
    pub listen: Option<SocketAddr>,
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

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    text.replacen("localhost:", "127.0.0.1:", 1)
        .parse()
        .or(Err("expected an address and a port, such as 127.0.0.1:8080"))
}
