//! The `robot` commands.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use edge_runtime::{
    Library, RobotPoint, drawing,
    interfaces::output::say,
    library::{Robot, robot},
};

use crate::{
    args::{Data, DepthChoice, RegionChoice, StationChoice, numbers},
    gauges::Pictured,
    scale::require_usual_camera,
};

#[derive(Subcommand)]
pub enum Robots {
    /// Add a point: a part that the camera has seen, and where the robot has then touched its pick point or its middle
    Add {
        #[command(flatten)]
        station: StationChoice,
        /// The robot's coordinates there
        #[arg(long, value_name = "X,Y", value_parser = numbers::<2>, allow_hyphen_values = true)]
        at: [f64; 2],
        #[command(flatten)]
        depth: DepthChoice,
        #[command(flatten)]
        region: RegionChoice,
        /// A picture of that part alone, from the station's camera
        picture: PathBuf,
    },
    /// List the points, each with how far the frame misses it
    Show(Data),
    /// Forget one point
    Remove {
        #[command(flatten)]
        data: Data,
        /// Its number, as `robot show` gives it
        number: usize,
    },
    /// Forget all points
    Clear(Data),
    /// Say where the robot takes a class's parts that lie as this one does
    Pick {
        #[command(flatten)]
        pictured: Pictured,
        /// A picture of one good part
        #[arg(long, value_name = "PICTURE")]
        on: PathBuf,
        /// The place, in its pixels [default: the part's middle]
        #[arg(long, value_name = "X,Y", value_parser = numbers::<2>)]
        at: Option<[f64; 2]>,
    },
}

impl Robots {
    pub fn execute(self) -> Result<()> {
        match self {
            Self::Add { station: choice, at, depth, region, picture: path } => {
                let (mut station, picture) = (choice.open_existing()?, depth.load(&path)?);
                let answer = station.identify_in(&picture, region.of(&station)?)?;
                require_usual_camera(&station, &path)?;
                let whole = answer.parts.iter().filter(|part| !part.cut_off).count();
                ensure!(whole == 1 && answer.parts.len() == 1, "{}: it must show one whole part alone", path.display());
                let is_known = answer.main.class.is_some();
                ensure!(is_known, "{}: the part must be a known one, so that its pick point is", path.display());
                let pixel =
                    answer.main.touched_pixel().context("this model judges whole pictures, and measures no part")?;
                let mut library = choice.data.library()?;
                let points = [robot::read(&library)?.points, vec![RobotPoint { pixel, robot: at }]].concat();
                robot::set_points(&mut library, &points)?;
                show(&library)
            }
            Self::Show(data) => show(&data.library()?),
            Self::Remove { data, number } => {
                let mut library = data.library()?;
                let mut points = robot::read(&library)?.points;
                ensure!((1..=points.len()).contains(&number), "there is no point {number}; `robot show` lists them");
                points.remove(number - 1);
                robot::set_points(&mut library, &points)?;
                show(&library)
            }
            Self::Clear(data) => {
                robot::set_points(&mut data.library()?, &[])?;
                say("results give no place for a robot now")
            }
            Self::Pick { pictured, on, at } => {
                let (mut station, class_id) = pictured.open()?;
                pictured.draw_on(&mut station, &on, |station, on| {
                    drawing::set_pick_point(station, class_id, on, at.map(|at| at.map(|value| value as f32)))
                })?;
                say(if at.is_some() { "the pick point is set" } else { "the pick point is the part's middle" })
            }
        }
    }
}

fn show(library: &Library) -> Result<()> {
    let Robot { points, residuals, .. } = robot::read(library)?;
    for (place, RobotPoint { pixel: [column, row], robot: [x, y] }) in points.iter().enumerate() {
        let residual =
            residuals.as_ref().map(|residuals| format!(", missed by {:.3}", residuals[place])).unwrap_or_default();
        say(format_args!("{}: pixel {column:.1},{row:.1} is {x},{y}{residual}", place + 1))?;
    }
    match residuals {
        None => say("there is no frame yet; it takes three points that lie well off one line"),
        Some(_) if points.len() < 5 => {
            say("the frame is set; add points until there are five, or a wrong one may not show")
        }
        Some(residuals) => {
            say(format_args!("the frame is set, and misses by up to {:.3}", residuals.into_iter().fold(0.0, f64::max)))
        }
    }
}
