//! Commands that read or change a data folder. All work while a station runs.

use anyhow::Result;
use clap::Subcommand;
use edge_runtime::{
    Library, folder,
    interfaces::output::{count, say, timestamp},
    library::{Change, Class, fingerprints, programs, settling, switches},
};
use serde::Serialize;
use tracing::{info, warn};

use crate::{
    args::{Data, Latest, Listing},
    backup::{Backup, Restore},
    belt::Belts,
    fleet::Classes,
    programs::Programs,
    report::{Report, Verdicts},
    words::{contents, tell_undo},
};

#[derive(Subcommand)]
pub enum Manage {
    /// List the classes
    List(Listing),
    /// Give a class another name
    Rename {
        #[command(flatten)]
        data: Data,
        /// Its present name
        old: String,
        /// Its new name
        new: String,
    },
    /// Forget a class and its views
    Remove {
        #[command(flatten)]
        data: Data,
        /// The class
        name: String,
    },
    /// Say which classes pass, and switch at a changeover
    #[command(subcommand)]
    Program(Programs),
    /// Learn the empty belt, and manage the marks that are no parts
    #[command(subcommand)]
    Belt(Belts),
    /// Stop teaching from the button and the console, and settling. Commands still work, except calibrate, rescale and belt learn
    Lock(Data),
    /// Allow teaching at the station again
    Unlock(Data),
    /// Begin a lot, which each verdict is then recorded under, or show the present one
    Lot {
        #[command(flatten)]
        data: Data,
        /// The lot's name or number
        name: Option<String>,
        /// End the lot, and begin none
        #[arg(long, conflicts_with = "name")]
        end: bool,
    },
    /// Write the library and its programs to one file, and with --config the settings and the model too
    Backup(Backup),
    /// Replace the library and its programs with a backup's, even if it is damaged
    Restore(Restore),
    /// Write chosen classes to a file, for other stations
    Export(Classes),
    /// Add classes from a file, in the place of any with their names. The station's own calibration stays
    Import(Classes),
    /// Read the whole library, and report any damage
    Check(Data),
    /// List the changes to the library, newest first
    Changes(Latest),
    /// Take back a teaching, a renaming, a deletion, a change to a program or a restore
    Undo {
        #[command(flatten)]
        data: Data,
        /// The change's number, from `changes`
        change: i64,
    },
    /// List the verdicts, newest first
    History(Verdicts),
    /// Sum up a range of time or a lot: yield, classes, causes, rate, downtime and changes
    Report(Report),
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    class: Class,
    fingerprint: Option<String>,
}

impl Manage {
    pub fn execute(self) -> Result<()> {
        match self {
            Self::List(listing) => {
                let library = listing.data.open()?;
                let mut fingerprints = if listing.json { fingerprints::by_name(&library)? } else { Default::default() };
                let listed = |class: Class| Listed { fingerprint: fingerprints.remove(&class.name), class };
                let classes = Vec::from_iter(library.classes()?.into_iter().map(listed));
                if classes.is_empty() && !listing.json {
                    info!("the library is empty; teach a part with `enroll`");
                }
                listing.print(&classes, |Listed { class: Class { name, views, .. }, .. }| {
                    format!("{name} ({})", count(*views as usize, "view"))
                })
            }
            Self::Rename { data, old, new } => {
                data.open()?.rename(&old, &new)?;
                say(format_args!("renamed {old} to {new}"))
            }
            Self::Remove { data, name } => remove(&mut data.open()?, &name),
            Self::Program(command) => command.execute(),
            Self::Belt(command) => command.execute(),
            Self::Lock(data) => {
                let mut library = data.library()?;
                switches::set_locked(&mut library, true)?;
                for Class { name, .. } in settling::unsettled_classes(&library)? {
                    warn!("{name} has not settled, and cannot while teaching is locked, so most damage may pass");
                }
                say("teaching is locked")
            }
            Self::Unlock(data) => {
                let mut library = data.library()?;
                folder::require_unlocked(&data.data)?;
                switches::set_locked(&mut library, false)?;
                say("teaching is unlocked")
            }
            Self::Lot { data, name, end } => {
                let mut library = data.library()?;
                if name.is_some() || end {
                    switches::set_lot(&mut library, name.as_deref())?;
                }
                say(switches::lot(&library)?
                    .map_or_else(|| "no lot is set".to_owned(), |lot| format!("the lot is {lot}")))
            }
            Self::Backup(command) => command.execute(),
            Self::Restore(command) => command.execute(),
            Self::Export(command) => command.export(),
            Self::Import(command) => command.import(),
            Self::Check(data) => {
                let library = data.library()?;
                library.check()?;
                say(format_args!("the library is sound: {}", contents(&library)?))
            }
            Self::Changes(Latest { listing, limit }) => {
                listing.print(&listing.data.open()?.changes(limit.unwrap_or(u32::MAX))?, describe_change)
            }
            Self::Undo { data, change } => {
                let mut library = data.library()?;
                let summary = library.change(change)?.summary;
                library.undo(change)?;
                say(format_args!("undone: {summary}"))
            }
            Self::History(command) => command.execute(),
            Self::Report(command) => command.execute(),
        }
    }
}

fn remove(library: &mut Library, name: &str) -> Result<()> {
    let (class, programs) = (library.class_named(name)?, programs::all(library)?);
    library.remove(name)?;
    say(format_args!("removed {name}"))?;
    let alone = Some([class.id].into());
    for program in programs.iter().filter(|program| program.accepts == alone) {
        warn!("that was the only class of the program {}, which now rejects every part", program.name);
    }
    tell_undo(library, "brings it back");
    Ok(())
}

fn describe_change(Change { id, time, origin, action, subject, detail, can_undo, .. }: &Change) -> String {
    let detail = if detail.is_empty() { String::new() } else { format!(" ({detail})") };
    let undo = if *can_undo { format!(" [undo {id}]") } else { String::new() };
    format!("{}  {origin}: {action} {subject}", timestamp(*time)).trim_end().to_owned() + &detail + &undo
}
