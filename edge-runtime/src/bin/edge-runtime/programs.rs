//! The `program` commands.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use edge_runtime::{
    Library, Tuning,
    interfaces::output::say,
    library::{Class, Program, programs},
    settings::Masks,
};
use serde::Serialize;
use serde_json::Value;
use tracing::warn;

use crate::args::{Data, Listing, degrees};

#[derive(Subcommand)]
pub enum Programs {
    /// List the programs, with their tuning. A star marks the active one
    List(Listing),
    /// Make a program, or replace all that it says. The program "all" passes every class
    Set(Definition),
    /// Change some of what a program says, and leave the rest
    Change(Changes),
    /// Make a program the active one. A running station follows
    Switch(Choice),
    /// Remove a program. Its classes stay
    Remove(Choice),
}

#[derive(Args)]
pub struct Choice {
    #[command(flatten)]
    data: Data,
    /// The program's name
    name: String,
}

#[derive(Args)]
pub struct Definition {
    #[command(flatten)]
    program: Choice,
    /// A class that passes; repeat for more. Any other is still named, and rejected
    #[arg(long, value_name = "CLASS")]
    accept: Vec<String>,
    #[command(flatten)]
    values: Values,
}

#[derive(Args)]
pub struct Changes {
    #[command(flatten)]
    program: Choice,
    /// One more class that passes; repeat for more
    #[arg(long, value_name = "CLASS")]
    accept: Vec<String>,
    /// A class that no longer passes; repeat for more
    #[arg(long, value_name = "CLASS")]
    reject: Vec<String>,
    /// Leave a value, such as max-turn, to the settings file again; repeat for more
    #[arg(long, value_name = "VALUE", value_parser = key)]
    clear: Vec<String>,
    #[command(flatten)]
    values: Values,
}

#[derive(Args)]
struct Values {
    /// Pass a class, and send it to a chute from 1 to 8, or with 0 to none; repeat for more
    #[arg(long, value_name = "CLASS=NUMBER", value_parser = chute)]
    chute: Vec<(String, u8)>,
    /// The lowest score that names a part
    #[arg(long, value_name = "SCORE")]
    threshold: Option<f64>,
    /// How many times the odds of the next class the nearest one needs, or the two are tied
    #[arg(long, value_name = "TIMES")]
    margin: Option<f64>,
    /// How far a part may be turned from its views, either way
    #[arg(long, value_name = "DEGREES", value_parser = degrees)]
    max_turn: Option<f32>,
    /// How far a part's size may be from its nearest view's
    #[arg(long, value_name = "PERCENT")]
    size_tolerance: Option<f32>,
    /// The region of interest, in the camera's pixels
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT", value_parser = region)]
    region: Option<[u32; 4]>,
    /// Ignore a thing that is fewer camera pixels across, unless it is like a class
    #[arg(long, value_name = "PIXELS")]
    smallest_part: Option<u32>,
    /// Ignore a line that is more camera pixels long, unless it is like a class
    #[arg(long, value_name = "PIXELS")]
    largest_part: Option<u32>,
    /// A box in which nothing is looked for; repeat for up to eight
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT", value_parser = region)]
    mask: Vec<[u32; 4]>,
    /// Take the whole region for the part, as for an assembly in a fixture
    #[arg(long)]
    whole: bool,
    /// Reject unless a trigger finds exactly this many parts
    #[arg(long, value_name = "N")]
    parts: Option<u32>,
    /// Lock the exposure time, in the camera's units (usually 100 µs)
    #[arg(long, allow_negative_numbers = true)]
    exposure: Option<i32>,
    /// Lock the gain, in the camera's units
    #[arg(long, allow_negative_numbers = true)]
    gain: Option<i32>,
    /// Lock the white balance
    #[arg(long, value_name = "KELVIN")]
    white_balance: Option<i32>,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    program: Program,
    active: bool,
}

impl Programs {
    pub fn execute(self) -> Result<()> {
        match self {
            Self::List(listing) => list(&listing),
            Self::Set(definition) => set(&definition),
            Self::Change(changes) => change(&changes),
            Self::Switch(Choice { data, name }) => {
                let mut library = data.open()?;
                let id = require(&library, &name)?.id;
                programs::switch(&mut library, id)?;
                say(format_args!("switched to {name}"))
            }
            Self::Remove(Choice { data, name }) => {
                let mut library = data.open()?;
                let id = require(&library, &name)?.id;
                programs::remove(&mut library, id)?;
                say(format_args!("removed the program {name}"))
            }
        }
    }
}

fn list(listing: &Listing) -> Result<()> {
    let library = listing.data.open()?;
    let (active, classes) = (programs::active(&library)?.id, library.classes()?);
    let programs = programs::all(&library)?.into_iter().map(|program| Listed { active: program.id == active, program });
    listing.print(&Vec::from_iter(programs), |Listed { program, active }| {
        let name = |class: &Class| match program.chutes.get(&class.id) {
            Some(chute) => format!("{} to chute {chute}", class.name),
            None => class.name.clone(),
        };
        let names = Vec::from_iter(classes.iter().filter(|class| program.passes(class.id)).map(name));
        let passes = match (&program.accepts, &names[..]) {
            (None, _) if program.chutes.is_empty() => "every class".to_owned(),
            (_, []) => "nothing".to_owned(),
            _ => names.join(", "),
        };
        let tuning = if program.tuning == Tuning::default() { String::new() } else { format!("; {}", program.tuning) };
        format!("{} {} {}: passes {passes}{tuning}", if *active { '*' } else { ' ' }, program.id, program.name)
    })
}

impl Values {
    /// Adds the chutes to those of the program with this id, and their classes to those that it accepts.
    fn sort(
        &self,
        library: &Library,
        id: Option<i64>,
        accepts: &mut BTreeSet<i64>,
        chutes: &mut BTreeMap<i64, u8>,
    ) -> Result<()> {
        for (name, chute) in &self.chute {
            let class = library.class_named(name)?.id;
            accepts.extend((id != Some(0)).then_some(class));
            chutes.insert(class, *chute);
        }
        chutes.retain(|_, chute| *chute > 0);
        Ok(())
    }

    fn tuning(&self) -> Result<Tuning> {
        let mut tuning = Tuning::default();
        (tuning.threshold, tuning.max_turn, tuning.region) = (self.threshold, self.max_turn, self.region);
        (tuning.smallest_part, tuning.largest_part) = (self.smallest_part, self.largest_part);
        (tuning.size_tolerance, tuning.margin) = (self.size_tolerance, self.margin);
        (tuning.whole, tuning.parts) = (self.whole.then_some(true), self.parts);
        tuning.masks =
            (!self.mask.is_empty()).then(|| Masks::new(&self.mask)).transpose().map_err(anyhow::Error::msg)?;
        (tuning.exposure, tuning.gain, tuning.white_balance) = (self.exposure, self.gain, self.white_balance);
        // JSON would turn a value that is no number into one that is not set.
        ensure!(tuning.with([]) == Ok(tuning), "a value is not a finite number");
        Ok(tuning)
    }
}

fn set(Definition { program: Choice { data, name }, accept, values }: &Definition) -> Result<()> {
    data.create_if_missing()?;
    let mut library = data.open()?;
    let (mut accepts, tuning, old) = (class_ids(&library, accept)?, values.tuning()?, programs::named(&library, name)?);
    let (id, mut chutes) = (old.as_ref().map(|program| program.id), BTreeMap::new());
    values.sort(&library, id, &mut accepts, &mut chutes)?;
    // Leaving the classes out while changing a threshold would stop the line.
    ensure!(
        !accepts.is_empty() || id.is_none_or(|id| id == 0),
        "this replaces all that {name:?} says, so repeat its --accept, or use `program change`"
    );
    save(&mut library, id, name, &accepts, &chutes, tuning)?;
    let Some(old) = old else { return Ok(()) };
    let unset = old.tuning.differences(&tuning).into_iter().filter(|(.., new)| new.is_null());
    let values = unset.map(|(key, old, _)| format!("{} {old}", key.replace('_', " ")));
    let dropped = &old.accepts.unwrap_or_default() - &accepts;
    let classes = library.classes()?.into_iter().filter(|class| dropped.contains(&class.id));
    let has_lost_chutes = old.chutes.keys().any(|class| !chutes.contains_key(class));
    let values = values.chain(has_lost_chutes.then(|| "the chute of some classes".to_owned()));
    let cleared = Vec::from_iter(values.chain(classes.map(|class| format!("the class {}", class.name))));
    if !cleared.is_empty() {
        warn!("cleared, since it was not given: {}; `program change` leaves the rest as it is", cleared.join(", "));
    }
    Ok(())
}

fn change(Changes { program: Choice { data, name }, accept, reject, clear, values }: &Changes) -> Result<()> {
    let mut library = data.library()?;
    let Program { id, accepts, mut chutes, tuning, .. } = require(&library, name)?;
    let (mut added, dropped) = (class_ids(&library, accept)?, class_ids(&library, reject)?);
    values.sort(&library, Some(id), &mut added, &mut chutes)?;
    ensure!(id != 0 || dropped.is_empty(), "the program \"all\" passes every class; make another program");
    ensure!(added.is_disjoint(&dropped), "a class is given to both --accept and --reject");
    let mut changes = values.tuning()?.values();
    changes.retain(|_, value| !value.is_null());
    for key in clear {
        let given = changes.insert(key.replace('-', "_"), Value::Null);
        ensure!(given.is_none_or(|value| value.is_null()), "{key} is both given and cleared");
    }
    ensure!(
        changes.len() + added.len() + dropped.len() + values.chute.len() > 0,
        "say what to change, such as --threshold 0.95"
    );
    let accepts = &(&accepts.unwrap_or_default() | &added) - &dropped;
    save(&mut library, Some(id), name, &accepts, &chutes, tuning.with(changes).map_err(anyhow::Error::msg)?)?;
    library.changes(1)?.iter().try_for_each(|change| say(&change.detail))
}

fn save(
    library: &mut Library,
    id: Option<i64>,
    name: &str,
    accepts: &BTreeSet<i64>,
    chutes: &BTreeMap<i64, u8>,
    tuning: Tuning,
) -> Result<()> {
    let id = programs::save(library, id, name, accepts, chutes, tuning)?;
    if id != 0 && accepts.is_empty() {
        warn!("the program {name} has no class, so it rejects every part");
    }
    say(format_args!("saved {name} as program {id}"))
}

fn class_ids(library: &Library, names: &[String]) -> Result<BTreeSet<i64>> {
    names.iter().map(|name| Ok(library.class_named(name)?.id)).collect()
}

/// Takes the name of any value of a tuning, spelt as a flag is.
fn key(text: &str) -> Result<String, String> {
    let keys = Vec::from_iter(Tuning::default().values().into_keys().map(|key| key.replace('_', "-")));
    let known = keys.iter().find(|key| **key == text.replace('_', "-"));
    known.cloned().ok_or_else(|| format!("expected one of {}", keys.join(", ")))
}

fn require(library: &Library, name: &str) -> Result<Program> {
    programs::named(library, name)?.with_context(|| format!("there is no program named {name:?}"))
}

fn region(text: &str) -> Result<[u32; 4], &'static str> {
    let numbers: Option<Vec<u32>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or("expected four whole numbers, such as 100,0,1080,720")
}

fn chute(text: &str) -> Result<(String, u8), &'static str> {
    let parsed =
        text.rsplit_once('=').and_then(|(class, number)| Some((class.to_owned(), number.trim().parse().ok()?)));
    parsed.ok_or("expected a class and a chute's number, such as bolt=2")
}
