//! The `limits` and `bad` commands.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, builder::BoolishValueParser};
use edge_runtime::{
    interfaces::output::{Outcome, count, say},
    library::{CloseLook, bad_parts, close_looks, settling},
};
use tracing::error;

use crate::{
    args::{Data, Looking, StationChoice, naming},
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
    looking: Looking,
    /// JPEG, PNG, BMP, TIFF, WebP, PGM or PPM; or a video or an animated GIF, each of whose parts is bad
    #[arg(value_name = "PICTURE", required = true)]
    pictures: Vec<PathBuf>,
}

pub fn choose(choice: &Choice) -> Result<()> {
    let mut library = choice.data.library()?;
    let named = choice.names.iter().map(|name| library.class_named(name)).collect::<Result<Vec<_>, _>>()?;
    for class in if named.is_empty() { library.classes()? } else { named } {
        if choice.threshold.is_some() || choice.clear_threshold {
            close_looks::set_threshold(&mut library, class.id, choice.threshold)?;
        }
        if choice.close_look.is_some() || choice.sensitivity.is_some() {
            close_looks::set(&mut library, class.id, choice.close_look, choice.sensitivity)?;
        }
        let (CloseLook { on, sensitivity, .. }, bad) =
            (close_looks::of_class(&library, class.id)?, bad_parts::of_class(&library, class.id)?.len());
        let (state, bad) = (if on { "on" } else { "off" }, count(bad, "bad part"));
        let own =
            close_looks::threshold(&library, class.id)?.map(|own| format!(", threshold {own}")).unwrap_or_default();
        let settling = if on { format!(", {}", settling::of_class(&library, class.id)?) } else { String::new() };
        say(format_args!("{}: close look {state}, sensitivity {sensitivity}, {bad}{own}{settling}", class.name))?;
    }
    Ok(())
}

pub fn add_bad_parts(arguments: &Bad) -> Result<Outcome> {
    let mut station = arguments.station.open_existing()?;
    let (class, region) = (station.library().class_named(&arguments.name)?, arguments.looking.apply(&mut station)?);
    let mut outcome = Outcome::AllRead;
    for path in &arguments.pictures {
        let mut errors = Vec::new();
        match parts_of_file::read(&station, path, &arguments.looking.depth, region, &mut errors) {
            Ok(run) => {
                for (place, source) in run.sources().iter().enumerate() {
                    match run.keep_as_bad(&mut station, class.id, place) {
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
