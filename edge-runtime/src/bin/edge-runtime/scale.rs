//! The `scale` command.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use edge_runtime::interfaces::output::say;

use crate::args::{DepthChoice, StationChoice};

#[derive(Args)]
pub struct Scale {
    #[command(flatten)]
    station: StationChoice,
    /// The length of the part in the picture
    #[arg(long, value_name = "MM", requires = "picture")]
    length_mm: Option<f64>,
    /// Give measures in pixels alone again
    #[arg(long, conflicts_with = "length_mm")]
    clear: bool,
    #[command(flatten)]
    depth: DepthChoice,
    /// A picture of one part from the station's camera, at its usual resolution
    #[arg(requires = "length_mm")]
    picture: Option<PathBuf>,
}

impl Scale {
    pub fn execute(&self) -> Result<()> {
        let mut library = self.station.library()?;
        if let Some((path, length)) = self.picture.as_ref().zip(self.length_mm) {
            ensure!(length > 0.0, "the length is {length}; it must be above 0");
            let answer = self.station.open_existing()?.identify(&self.depth.load(path)?)?;
            let found = answer.parts.len();
            ensure!(found == 1, "{}: it must show one part, and shows {found}", path.display());
            let measures = answer.main.measures.context("this model judges whole pictures, and measures no part")?;
            library.set_mm_per_pixel(Some(length / measures.length))?;
        } else if self.clear {
            library.set_mm_per_pixel(None)?;
        }
        match library.mm_per_pixel()? {
            Some(scale) => say(format_args!("a pixel is {scale:.5} mm")),
            None => say("no scale is set, so measures are in pixels alone"),
        }
    }
}
