//! Commands that read or change a data folder. All work while a station runs.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use edge_runtime::{
    Change, Class, History, Library, Record, Selection,
    interfaces::output::{count, say, timestamp},
};
use serde::Serialize;
use tracing::info;

use crate::{args::Data, belt::Belt, programs::Programs};

/// Short reads let a running station write in between.
const PAGE: u32 = 1000;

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
    Belt(Belt),
    /// Lock teaching at the station. On the command line, it stops only calibrate, rescale and belt learn
    Lock(Data),
    /// Allow teaching at the station again
    Unlock(Data),
    /// Write the library and its programs to one file
    Backup {
        #[command(flatten)]
        data: Data,
        /// The file to write
        file: PathBuf,
    },
    /// Replace the library and its programs with a backup's, even if it is damaged
    Restore {
        #[command(flatten)]
        data: Data,
        /// The backup, from this station or another
        file: PathBuf,
    },
    /// Read the whole library, and report any damage
    Check(Data),
    /// List the changes to the library, newest first
    Changes(Latest),
    /// List the verdicts, newest first
    History(Latest),
}

#[derive(Args)]
pub struct Listing {
    #[command(flatten)]
    pub data: Data,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Latest {
    #[command(flatten)]
    listing: Listing,
    /// List at most this many [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
}

impl Listing {
    pub fn print<T: Serialize>(&self, items: &[T], describe: impl Fn(&T) -> String) -> Result<()> {
        items.iter().try_for_each(|item| say(if self.json { serde_json::to_string(item)? } else { describe(item) }))
    }
}

impl Manage {
    pub fn execute(self) -> Result<()> {
        match self {
            Self::List(listing) => {
                let classes = listing.data.open()?.classes()?;
                if classes.is_empty() && !listing.json {
                    info!("the library is empty; teach a part with `enroll`");
                }
                listing
                    .print(&classes, |Class { name, views, .. }| format!("{name} ({})", count(*views as usize, "view")))
            }
            Self::Rename { data, old, new } => {
                data.open()?.rename(&old, &new)?;
                say(format_args!("renamed {old} to {new}"))
            }
            Self::Remove { data, name } => {
                data.open()?.remove(&name)?;
                say(format_args!("removed {name}"))
            }
            Self::Program(command) => command.execute(),
            Self::Belt(command) => command.execute(),
            Self::Lock(data) => {
                data.open()?.set_locked(true)?;
                say("teaching is locked")
            }
            Self::Unlock(data) => {
                data.open()?.set_locked(false)?;
                say("teaching is unlocked, unless the key or the settings file locks it")
            }
            Self::Backup { data, file } => {
                // A mistyped folder must not replace a backup with an empty one.
                let library = Library::open_existing(&data.data)?;
                library.backup(&file)?;
                say(format_args!("backed up {} to {}", contents(&library)?, file.display()))
            }
            Self::Restore { data, file } => {
                Library::recover(&data.data, &file)?;
                say(format_args!("restored {}", contents(&data.open()?)?))
            }
            Self::Check(data) => {
                let library = Library::open_existing(&data.data)?;
                library.check()?;
                say(format_args!("the library is sound: {}", contents(&library)?))
            }
            Self::Changes(Latest { listing, limit }) => {
                listing.print(&listing.data.open()?.changes(limit.unwrap_or(u32::MAX))?, describe_change)
            }
            Self::History(Latest { listing, limit }) => print_history(&listing, limit.unwrap_or(u32::MAX)),
        }
    }
}

pub fn contents(library: &Library) -> edge_runtime::Result<String> {
    let classes = library.classes()?;
    let views = classes.iter().map(|class| class.views as usize).sum();
    Ok(format!("{} of {}", count(views, "view"), count(classes.len(), "class")))
}

fn describe_change(Change { time, origin, action, subject, detail, .. }: &Change) -> String {
    let detail = if detail.is_empty() { String::new() } else { format!(" ({detail})") };
    format!("{}  {origin}: {action} {subject}", timestamp(*time)).trim_end().to_owned() + &detail
}

fn print_history(listing: &Listing, mut limit: u32) -> Result<()> {
    let (history, mut before) = (History::open(&listing.data.data)?, None);
    loop {
        let page = history.records(Selection::All, before, limit.min(PAGE))?;
        listing.print(&page, describe_record)?;
        let Some(last) = page.last() else { return Ok(()) };
        (before, limit) = (Some(last.id), limit - page.len() as u32);
    }
}

fn describe_record(Record { time, verdict, passed, nearest, score, part_id, .. }: &Record) -> String {
    let action = if *passed { "PASS  " } else { "REJECT" };
    let likeness = nearest.as_ref().zip(*score).map(|(class, score)| format!(" (nearest {class}, score {score:.3})"));
    let part = part_id.map(|id| format!(" [part {id}]")).unwrap_or_default();
    format!("{}  {action}  {verdict}{}{part}", timestamp(*time), likeness.unwrap_or_default())
}
