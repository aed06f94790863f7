//! The `program` commands.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use edge_runtime::{Library, Program, Tuning, interfaces::output::say, settings::Masks};
use serde::Serialize;

use crate::{
    args::{Data, degrees},
    manage::Listing,
};

#[derive(Subcommand)]
pub enum Programs {
    /// List the programs. A star marks the active one
    List(Listing),
    /// Make a program, or replace all that it says. The program "all" passes every class
    Set(Definition),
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
    /// The lowest score that names a part
    #[arg(long, value_name = "SCORE")]
    threshold: Option<f64>,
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
            Self::Switch(Choice { data, name }) => {
                let mut library = data.open()?;
                library.switch_program(require(&library, &name)?)?;
                say(format_args!("switched to {name}"))
            }
            Self::Remove(Choice { data, name }) => {
                let mut library = data.open()?;
                library.remove_program(require(&library, &name)?)?;
                say(format_args!("removed the program {name}"))
            }
        }
    }
}

fn list(listing: &Listing) -> Result<()> {
    let library = listing.data.open()?;
    let (active, classes) = (library.active_program()?.id, library.classes()?);
    let programs = library.programs()?.into_iter().map(|program| Listed { active: program.id == active, program });
    listing.print(&Vec::from_iter(programs), |Listed { program, active }| {
        let names: Vec<_> =
            classes.iter().filter(|class| program.passes(class.id)).map(|class| &class.name[..]).collect();
        let passes = match (&program.accepts, &names[..]) {
            (None, _) => "every class".to_owned(),
            (_, []) => "nothing".to_owned(),
            _ => names.join(", "),
        };
        format!("{} {} {}: passes {passes}", if *active { '*' } else { ' ' }, program.id, program.name)
    })
}

fn set(definition: &Definition) -> Result<()> {
    let &Definition {
        program: Choice { ref data, ref name },
        ref accept,
        threshold,
        max_turn,
        size_tolerance,
        region,
        smallest_part,
        largest_part,
        ref mask,
        exposure,
        gain,
        white_balance,
    } = definition;
    let mut library = data.open()?;
    let accepts: BTreeSet<i64> =
        accept.iter().map(|class| Ok(library.class_named(class)?.id)).collect::<Result<_>>()?;
    let mut tuning = Tuning::default();
    (tuning.threshold, tuning.max_turn, tuning.region) = (threshold, max_turn, region);
    (tuning.size_tolerance, tuning.smallest_part, tuning.largest_part) = (size_tolerance, smallest_part, largest_part);
    tuning.masks = (!mask.is_empty()).then(|| Masks::new(mask)).transpose().map_err(anyhow::Error::msg)?;
    (tuning.exposure, tuning.gain, tuning.white_balance) = (exposure, gain, white_balance);
    let id = library.program_named(name)?.map(|program| program.id);
    // Leaving the classes out while changing a threshold would stop the line.
    ensure!(
        !accepts.is_empty() || id.is_none_or(|id| id == 0),
        "this replaces all that {name:?} says, so repeat its --accept"
    );
    let id = library.save_program(id, name, &accepts, tuning)?;
    say(format_args!("saved {name} as program {id}"))
}

fn require(library: &Library, name: &str) -> Result<i64> {
    Ok(library.program_named(name)?.with_context(|| format!("there is no program named {name:?}"))?.id)
}

fn region(text: &str) -> Result<[u32; 4], &'static str> {
    let numbers: Option<Vec<u32>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or("expected four whole numbers, such as 100,0,1080,720")
}
