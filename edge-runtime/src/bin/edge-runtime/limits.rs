//! The `limits` and `bad` commands.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, builder::BoolishValueParser};
use edge_runtime::{
    CloseLook, Library,
    interfaces::output::{Outcome, count, say},
};
use tracing::error;

use crate::{
    args::{Data, DepthChoice, RegionChoice, StationChoice, WholeChoice, naming},
    parts_of_file,
};

#[derive(Args)]
pub struct Choice {
    #[command(flatten)]
    data: Data,
    /// With off, parts are judged by their score alone
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    close_look: Option<bool>,
    /// The lowest score that names a part as this class, in every program
    #[arg(long, value_name = "SCORE", requires = "names")]
    threshold: Option<f64>,
    /// Use the station's threshold again
    #[arg(long, conflicts_with = "threshold")]
    clear_threshold: bool,
    /// From 0 to 100. At 50 the learnt limits apply; higher rejects more
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=100))]
    sensitivity: Option<u8>,
    /// The classes [default: all]
    #[arg(value_name = "CLASS")]
    names: Vec<String>,
}

#[derive(Args)]
pub struct Bad {
    #[command(flatten)]
    station: StationChoice,
    /// The class that the parts must not pass for
    #[arg(long)]
    name: String,
    #[command(flatten)]
    depth: DepthChoice,
    #[command(flatten)]
    region: RegionChoice,
    #[command(flatten)]
    whole: WholeChoice,
    /// JPEG, PNG, BMP, TIFF, WebP, PGM or PPM; or a video or an animated GIF, each of whose parts is bad
    #[arg(value_name = "PICTURE", required = true)]
    pictures: Vec<PathBuf>,
}

pub fn choose(choice: &Choice) -> Result<()> {
    let mut library = Library::open_existing(&choice.data.data)?;
    let named = choice.names.iter().map(|name| library.class_named(name)).collect::<Result<Vec<_>, _>>()?;
    for class in if named.is_empty() { library.classes()? } else { named } {
        if choice.threshold.is_some() || choice.clear_threshold {
            library.set_class_threshold(class.id, choice.threshold)?;
        }
        if choice.close_look.is_some() || choice.sensitivity.is_some() {
            library.set_close_look(class.id, choice.close_look, choice.sensitivity)?;
        }
        let (CloseLook { on, sensitivity, .. }, bad) =
            (library.close_look(class.id)?, library.bad_parts(class.id)?.len());
        let (state, bad) = (if on { "on" } else { "off" }, count(bad, "bad part"));
        let own = library.class_threshold(class.id)?.map(|own| format!(", threshold {own}")).unwrap_or_default();
        let settling = if on { format!(", {}", library.settling(class.id)?) } else { String::new() };
        say(format_args!("{}: close look {state}, sensitivity {sensitivity}, {bad}{own}{settling}", class.name))?;
    }
    Ok(())
}

pub fn add_bad_parts(arguments: &Bad) -> Result<Outcome> {
    let mut station = arguments.station.open_existing()?;
    arguments.whole.apply(&mut station);
    let (class, region) = (station.library().class_named(&arguments.name)?, arguments.region.of(&station)?);
    let mut outcome = Outcome::AllRead;
    for path in &arguments.pictures {
        let mut errors = Vec::new();
        match parts_of_file::read(&station, path, &arguments.depth, region, &mut errors) {
            Ok(run) => {
                for (place, source) in run.sources().iter().enumerate() {
                    match station.add_bad_part_of_run(class.id, &run, place) {
                        Ok(kept) => say(format_args!("{source}: {}", kept.summary))?,
                        Err(error) => errors.push(error),
                    }
                }
            }
            Err(error) => errors.push(error),
        }
        for error in errors {
            outcome = Outcome::SomeUnread;
            error!("{}", naming(path, error));
        }
    }
    station.prepare();
    Ok(outcome)
}
