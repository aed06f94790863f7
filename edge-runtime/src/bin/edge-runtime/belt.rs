//! The `belt` commands.

use std::time::Duration;

use anyhow::Result;
use clap::Subcommand;
use edge_runtime::{
    firmware::Firmware,
    folder,
    interfaces::output::{say, timestamp},
    library::{BeltInfo, MarkInfo, belts, programs},
    panel::Pins,
};
use serde::Serialize;

use crate::{
    args::{Data, Installation, Listing},
    startup::open_station,
};

#[derive(Subcommand)]
pub enum Belts {
    /// Learn the empty belt for the active program, from at least one whole turn of it
    Learn {
        #[command(flatten)]
        installation: Installation,
        /// How long to watch a camera. A recording is played whole
        #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..=3600))]
        seconds: u64,
    },
    /// Forget the belt that was learnt in the active program
    Forget(Data),
    /// List the learnt belts, and the marks that are no parts
    List(Listing),
    /// Stop ignoring a mark, so that it is judged as a part again
    RemoveMark {
        #[command(flatten)]
        data: Data,
        /// The mark's id, from `belt list`
        id: i64,
    },
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Listed {
    Belt(BeltInfo),
    Mark(MarkInfo),
}

impl Belts {
    pub fn execute(self) -> Result<()> {
        match self {
            Self::Learn { installation, seconds } => {
                installation.station.data.create_if_missing()?;
                folder::require_unlocked(&installation.station.data.data)?;
                let settings = installation.settings()?;
                let (source, choice) = (installation.source(&settings)?, &installation.station);
                let station = open_station(choice.model.load_or(settings.model.as_deref())?, choice.data.open()?)?;
                let firmware = Firmware::new(station, settings, source, Pins::default())?;
                let belt = firmware.learn_belt(Duration::from_secs(seconds))?;
                say(format_args!("learnt the empty belt for program {}", belt.program))
            }
            Self::Forget(data) => {
                let mut library = data.library()?;
                let program = programs::active(&library)?;
                belts::forget(&mut library, program.id)?;
                say(format_args!("forgot the belt of the program {}", program.name))
            }
            Self::List(listing) => {
                let library = listing.data.library()?;
                let belts = belts::learnt(&library)?.into_iter().map(Listed::Belt);
                let listed = Vec::from_iter(belts.chain(belts::marks(&library)?.into_iter().map(Listed::Mark)));
                listing.print(&listed, |listed| match listed {
                    Listed::Belt(belt) => format!("{}  program {}: empty belt", timestamp(belt.time), belt.program),
                    Listed::Mark(mark) => {
                        format!("{}  program {}: mark {}", timestamp(mark.time), mark.program, mark.id)
                    }
                })
            }
            Self::RemoveMark { data, id } => {
                belts::remove_mark(&mut data.library()?, id)?;
                say(format_args!("removed mark {id}"))
            }
        }
    }
}
