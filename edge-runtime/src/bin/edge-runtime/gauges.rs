//! The `gauge` commands.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use edge_runtime::{
    Station, drawing,
    drawing::{Canvas, GaugeSurvey},
    interfaces::output::{count, say},
    library::Shape,
};

use crate::args::{Looking, StationChoice, numbers};

const BARS: usize = 10;
const BAR_LENGTH: usize = 30;

#[derive(Subcommand)]
pub enum Gauges {
    /// Draw a gauge on a class, or change one. It then shows what the stored parts measure
    Set(Box<Set>),
    /// List the gauges, with their limits and what the stored parts measure
    List {
        #[command(flatten)]
        station: StationChoice,
        /// The class [default: all]
        #[arg(long)]
        class: Option<String>,
        /// Print one JSON object a line
        #[arg(long)]
        json: bool,
    },
    /// Remove a gauge
    Remove {
        #[command(flatten)]
        station: StationChoice,
        /// Its class
        #[arg(long)]
        class: String,
        /// Its name
        name: String,
    },
}

/// A class, and how a picture of it is read.
#[derive(Args)]
pub struct Pictured {
    #[command(flatten)]
    station: StationChoice,
    /// The class
    #[arg(long)]
    class: String,
    #[command(flatten)]
    looking: Looking,
}

#[derive(Args)]
#[command(group = ArgGroup::new("place").args(["width", "holes", "colour", "look"]).requires("on"))]
pub struct Set {
    #[command(flatten)]
    pictured: Pictured,
    /// The gauge's name. One that the class has is replaced
    name: String,
    /// A picture of one good part, whose pixels the place is in. Without it, only the limits that are given change;
    /// with none given, both are learnt again
    #[arg(long, value_name = "PICTURE", requires = "place")]
    on: Option<PathBuf>,
    /// The distance between the edges that lie nearest to the two ends of a line
    #[arg(long, value_name = "X1,Y1,X2,Y2", value_parser = numbers::<4>)]
    width: Option<[f64; 4]>,
    /// How many holes an area has
    #[arg(long, value_name = "X,Y,W,H", value_parser = numbers::<4>)]
    holes: Option<[f64; 4]>,
    /// How far an area's colour is from the views', as ΔE
    #[arg(long, visible_alias = "color", value_name = "X,Y,W,H", value_parser = numbers::<4>)]
    colour: Option<[f64; 4]>,
    /// The close look of one area alone
    #[arg(long, value_name = "X,Y,W,H", value_parser = numbers::<4>)]
    look: Option<[f64; 4]>,
    /// The least value that passes. A width is in millimetres once a scale is set [default: learnt, or none with --max]
    #[arg(long, value_name = "V")]
    min: Option<f64>,
    /// The most [default: learnt, or none with --min]
    #[arg(long, value_name = "V")]
    max: Option<f64>,
}

impl Pictured {
    /// The station, and the class's id.
    pub fn open(&self) -> Result<(Station, i64)> {
        let station = self.station.open_existing()?;
        let class_id = station.library().class_named(&self.class)?.id;
        Ok((station, class_id))
    }

    pub fn draw_on(
        &self,
        station: &mut Station,
        path: &Path,
        draw: impl FnOnce(&mut Station, Canvas) -> edge_runtime::Result<()>,
    ) -> Result<()> {
        let (picture, region) = (self.looking.depth.load(path)?, self.looking.apply(station)?);
        draw(station, Canvas::Picture(&picture, region))?;
        station.prepare();
        Ok(())
    }
}

impl Gauges {
    pub fn execute(self) -> Result<()> {
        match self {
            Self::Set(set) => set.execute(),
            Self::List { station, class, json } => {
                let mut station = station.open_existing()?;
                let named = class.map(|name| station.library().class_named(&name)).transpose()?;
                for class in named.map_or_else(|| station.library().classes(), |class| Ok(vec![class]))? {
                    for gauge in drawing::gauges(&mut station, class.id)? {
                        let mut line = serde_json::json!(gauge);
                        line["class"] = class.name.clone().into();
                        say(if json { line.to_string() } else { describe(&class.name, &gauge) })?;
                    }
                }
                Ok(())
            }
            Self::Remove { station, class, name } => {
                let mut station = station.open_existing()?;
                let class_id = station.library().class_named(&class)?.id;
                drawing::remove_gauge(&mut station, class_id, &name)?;
                station.prepare();
                say(format_args!("removed the gauge {name} of {class}"))
            }
        }
    }
}

impl Set {
    fn execute(&self) -> Result<()> {
        let ((mut station, class_id), limits) = (self.pictured.open()?, [self.min, self.max]);
        let shape = |place: Option<[f64; 4]>, shape: fn([f32; 4]) -> Shape| {
            place.map(|place| shape(place.map(|value| value as f32)))
        };
        let shapes = [
            shape(self.width, Shape::Width),
            shape(self.holes, Shape::Holes),
            shape(self.colour, Shape::Colour),
            shape(self.look, Shape::Look),
        ];
        match self.on.as_ref().zip(shapes.into_iter().flatten().next()) {
            Some((path, shape)) => self.pictured.draw_on(&mut station, path, |station, on| {
                drawing::set_gauge(station, class_id, &self.name, on, shape, limits)
            })?,
            None => drawing::set_gauge_limits(&mut station, class_id, &self.name, limits.map(|limit| limit.map(Some)))?,
        }
        let name = station.library().changes(1)?.pop().map(|change| change.detail);
        for gauge in drawing::gauges(&mut station, class_id)?.iter().filter(|gauge| Some(&gauge.name) == name.as_ref())
        {
            say(describe(&self.pictured.class, gauge) + &histogram(gauge))?;
        }
        Ok(())
    }
}

fn describe(class: &str, gauge @ GaugeSurvey { name, number, kind, good, bad, .. }: &GaugeSurvey) -> String {
    let limits = gauge.limits();
    let [good_passed, bad_passed] = gauge.passing();
    let (good, bad) = (count(good.len(), "good part"), count(bad.len(), "bad part"));
    format!(
        "{class}, gauge {number}: {name}, {}, {limits}; it passes {good_passed} of {good} and {bad_passed} of {bad}",
        kind.name()
    )
}

/// A line for each step of the values, with `#` for good parts and `x` for bad ones, and the limits between the lines.
fn histogram(GaugeSurvey { good, bad, tolerance, .. }: &GaugeSurvey) -> String {
    let all = good.iter().chain(bad).chain([&tolerance.min, &tolerance.max]).flatten();
    let (low, high) = all.fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
    let step = |value: f64| (((value - low) / (high - low) * BARS as f64) as usize).min(BARS - 1);
    let counts =
        |values: &[Option<f64>], bar: usize| values.iter().flatten().filter(|&&value| step(value) == bar).count();
    let tallest = (0..BARS).map(|bar| counts(good, bar) + counts(bad, bar)).fold(BAR_LENGTH, usize::max);
    let line = |bar: usize| {
        let [good, bad] = [(good, "#"), (bad, "x")]
            .map(|(values, sign)| sign.repeat((counts(values, bar) * BAR_LENGTH).div_ceil(tallest)));
        let limit = |limit: Option<f64>, name: &str| {
            limit.filter(|&limit| step(limit) == bar).map(|limit| format!("\n{limit:>10.3} ---- {name}"))
        };
        let from = low + (high - low) * bar as f64 / BARS as f64;
        let own = format!("\n{:>10.3} {good}{bad}", tolerance.min.filter(|&min| step(min) == bar).unwrap_or(from));
        let lines = [limit(tolerance.min, "least"), Some(own.trim_end().to_owned()), limit(tolerance.max, "most")];
        String::from_iter(lines.into_iter().flatten())
    };
    (0..if high > low { BARS } else { usize::from(high == low) }).map(line).collect()
}
