//! Every command, and where it is carried out.

use std::{net::SocketAddr, path::PathBuf};

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use edge_runtime::interfaces::output::Outcome;

use crate::{
    args::address, bench, calibrate, demo, doctor, enroll, gauges, limits, manage, manual, rescale, robot, run, scale,
    setup, sign_off, stills,
};

/// Teach a station your good parts. It then names each one on the belt, and rejects wrong and damaged parts.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 when every input was read, whatever the verdicts; 1 when one was not; 2 for usage."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Also log what helps to find a fault
    #[arg(short, long, global = true, display_order = 100)]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a station on a camera or a video: one verdict for each part, the console, the button and the outputs
    Run(run::Run),
    /// Teach a class, which is one kind of part, from pictures or videos. Using a name again adds to its class
    #[command(visible_alias = "teach")]
    Enroll(enroll::Enroll),
    /// Name the parts in pictures. For a video, use `run --source`
    Identify(stills::Identify),
    /// Keep pictures of bad parts, and tighten a class's limit so that it refuses them
    Bad(limits::Bad),
    /// Show or set how strictly each class is checked for damage, and its own threshold
    Limits(limits::Choice),
    /// Measure a width, count holes, or check a colour or one place, on every part of a class
    #[command(subcommand, visible_alias = "gauges")]
    Gauge(gauges::Gauges),
    /// Give each class's expected false rejects, the class most like it, and how bad parts fared
    SignOff(sign_off::SignOff),
    /// Show the scale, or set it from a chessboard or from one part of known length, so that measures come in millimetres
    Scale(scale::Scale),
    /// Tie the picture to a robot's coordinates, and say where it takes each class
    #[command(subcommand)]
    Robot(robot::Robots),
    /// Give the probability that two pictures show the same thing
    Compare(stills::Compare),
    /// Set the threshold for a chosen rate of wrong parts passed, and say what that costs in good parts
    Calibrate(calibrate::Calibrate),
    /// Correct the views' sizes from one known part, after a change of camera, resolution or height
    Rescale(rescale::Rescale),
    #[command(flatten)]
    Manage(manage::Manage),
    /// Set the console's password, typed or from standard input, and open the console to the network
    Setup(setup::Setup),
    /// Try the settings, the disk, the model, the camera and the pins, and give a remedy for what is wrong
    Doctor(doctor::Doctor),
    /// Write the manual pages, and completions for bash, fish and zsh
    Manual {
        /// A folder such as /usr/local/share
        folder: PathBuf,
    },
    /// Measure this board: each stage of a frame, the start and the memory
    Bench(bench::Bench),
    /// Teach some generated parts and watch a simulated belt; needs no hardware
    Demo {
        /// Serve the console on this address until stopped [default: at a terminal, 127.0.0.1:8080 or a free port]
        #[arg(long, value_name = "ADDR", value_parser = address)]
        listen: Option<SocketAddr>,
    },
}

pub fn execute(command: Command) -> Result<Outcome> {
    match command {
        Command::Enroll(arguments) => return enroll::enroll(&arguments),
        Command::Identify(arguments) => return stills::identify(&arguments),
        Command::Bad(arguments) => return limits::add_bad_parts(&arguments),
        Command::Limits(arguments) => limits::choose(&arguments)?,
        Command::Gauge(command) => command.execute()?,
        Command::Robot(command) => command.execute()?,
        Command::SignOff(arguments) => return arguments.execute(),
        Command::Scale(arguments) => arguments.execute()?,
        Command::Calibrate(arguments) => return arguments.execute(),
        Command::Rescale(arguments) => arguments.execute()?,
        Command::Run(arguments) => return run::run(&arguments),
        Command::Compare(arguments) => stills::compare(&arguments)?,
        Command::Bench(arguments) => bench::bench(&arguments)?,
        Command::Demo { listen } => demo::demo(listen)?,
        Command::Setup(arguments) => setup::setup(&arguments)?,
        Command::Doctor(arguments) => doctor::examine(&arguments)?,
        Command::Manual { folder } => manual::write(Arguments::command(), &folder)?,
        Command::Manage(command) => command.execute()?,
    }
    Ok(Outcome::AllRead)
}
