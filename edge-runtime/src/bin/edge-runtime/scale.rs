//! The `scale` command.

use std::{fs, io::Write, path::PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args};
use edge_runtime::{Chessboard, interfaces::output::say};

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
            let svg = Chessboard::svg(side)?;
            let written = fs::File::create_new(path).and_then(|mut file| file.write_all(svg.as_bytes()));
            written.with_context(|| format!("{} cannot be written", path.display()))?;
            return say(format_args!("print {} at 100%, and measure ten squares to check their size", path.display()));
        }
        let mut library = self.station.library()?;
        if let Some((path, length)) = self.picture.as_ref().zip(self.length_mm) {
            ensure!(length > 0.0, "the length is {length}; it must be above 0");
            let answer = self.station.open_existing()?.identify(&self.depth.load(path)?)?;
            let found = answer.parts.len();
            ensure!(found == 1, "{}: it must show one part, and shows {found}", path.display());
            let measures = answer.main.measures.context("this model judges whole pictures, and measures no part")?;
            library.set_mm_per_pixel(Some(length / measures.length))?;
        } else if let Some((path, side)) = self.picture.as_ref().zip(self.square_mm) {
            let board = Chessboard::find(&self.depth.load(path)?, side).map_err(|error| naming(path, error))?;
            library.set_scale(Some(board.scale))?;
            say(format_args!("{} corners fit within {:.3} mm", board.corners, board.worst_mm))?;
        } else if self.clear {
            library.set_mm_per_pixel(None)?;
        }
        let lens =
            if library.corrects_lens()? { " in the middle, and the lens and the slant are corrected" } else { "" };
        match library.mm_per_pixel()? {
            Some(scale) => say(format_args!("a pixel is {scale:.5} mm{lens}")),
            None => say("no scale is set, so measures are in pixels alone"),
        }
    }
}
