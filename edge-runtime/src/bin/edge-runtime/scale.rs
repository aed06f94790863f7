//! The `scale` command.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgGroup, Args};
use edge_runtime::{Chessboard, Fault, Station, interfaces::output::say, library::scale};

use crate::args::{DepthChoice, StationChoice, naming};

#[derive(Args)]
#[command(group = ArgGroup::new("known").args(["length_mm", "square_mm"]))]
#[command(group = ArgGroup::new("file").args(["picture", "write_chessboard"]).requires("known"))]
pub struct Scale {
    #[command(flatten)]
    station: StationChoice,
    /// The length of the part in the picture
    #[arg(long, value_name = "MM", requires = "picture")]
    length_mm: Option<f64>,
    /// The side of a square of the chessboard in the picture. That also corrects the lens and the slant
    #[arg(long, value_name = "MM", requires = "file")]
    square_mm: Option<f64>,
    /// Write a chessboard to print, as SVG, and change nothing
    #[arg(long, value_name = "FILE", conflicts_with = "length_mm")]
    write_chessboard: Option<PathBuf>,
    /// Give measures in pixels alone again
    #[arg(long, conflicts_with = "known")]
    clear: bool,
    #[command(flatten)]
    depth: DepthChoice,
    /// A picture of one part or of a chessboard from the station's camera, at its usual resolution
    picture: Option<PathBuf>,
}

impl Scale {
    pub fn execute(&self) -> Result<()> {
        if let Some((path, side)) = self.write_chessboard.as_ref().zip(self.square_mm) {
            let is_svg = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("svg"));
            ensure!(is_svg, "{}: the chessboard is written as SVG, so its name must end in .svg", path.display());
            let svg = Chessboard::svg(side)?;
            let written = fs::File::create_new(path).and_then(|mut file| file.write_all(svg.as_bytes()));
            written.with_context(|| format!("{} cannot be written", path.display()))?;
            return say(format_args!("print {} at 100%, and measure ten squares to check their size", path.display()));
        }
        let find = |(path, side): (&PathBuf, f64)| {
            let board = self.depth.load(path).and_then(|picture| Chessboard::find(&picture, side));
            board.map_err(|error| naming(path, error))
        };
        let board = self.picture.as_ref().zip(self.square_mm).map(find).transpose()?;
        // A new station needs its scale before it imports classes.
        if board.is_some() {
            self.station.data.create_if_missing()?;
        }
        let mut library = self.station.data.library()?;
        if let Some((path, length)) = self.picture.as_ref().zip(self.length_mm) {
            ensure!(length > 0.0, "the length is {length}; it must be above 0");
            let mut station = self.station.open_existing()?;
            let answer = station.identify(&self.depth.load(path)?)?;
            require_usual_camera(&station, path)?;
            let found = answer.parts.len();
            ensure!(found == 1, "{}: it must show one part, and shows {found}", path.display());
            let measures = answer.main.measures.context("this model judges whole pictures, and measures no part")?;
            scale::set_mm_per_pixel(&mut library, Some(length / measures.length))?;
        } else if let Some(board) = board {
            scale::set(&mut library, Some(board.scale))?;
            say(format_args!("{} corners fit within {:.3} mm", board.corners, board.worst_mm))?;
        } else if self.clear {
            scale::set_mm_per_pixel(&mut library, None)?;
        }
        let lens = if scale::corrects_lens(&library)? {
            " in the middle, and the lens and the slant are corrected"
        } else {
            ""
        };
        match scale::mm_per_pixel(&library)? {
            Some(scale) => say(format_args!("a pixel is {scale:.5} mm{lens}")),
            None => say("no scale is set, so measures are in pixels alone"),
        }
    }
}

/// For the picture that the station has just judged. Its pixels would be of another size than the line's.
pub fn require_usual_camera(station: &Station, path: &Path) -> Result<()> {
    match station.warnings().into_iter().find(|warning| warning.fault == Fault::CameraChanged) {
        Some(misfit) => bail!("{}: {}", path.display(), misfit.detail),
        None => Ok(()),
    }
}
