//! Twinsight's command line on the board.

mod args;
mod backup;
mod belt;
mod bench;
mod calibrate;
mod demo;
mod demo_belt;
mod doctor;
mod enroll;
mod fleet;
mod gauges;
mod limits;
mod manage;
mod manual;
mod parts_of_file;
mod programs;
mod report;
mod rescale;
mod robot;
mod run;
mod scale;
mod secret_source;
#[cfg(target_os = "linux")]
mod service;
mod setup;
mod sign_off;
mod startup;
mod stills;

use std::{io, io::Write, process, process::ExitCode};

use anyhow::Result;
use args::{Arguments, Command};
use clap::Parser;
use edge_runtime::{
    interfaces::{logging, output::Outcome},
    settings::hide_passwords,
};
use tracing::error;

fn main() -> ExitCode {
    let arguments = Arguments::try_parse().unwrap_or_else(|error| refuse(&error));
    logging::start(arguments.verbose);
    match execute(arguments.command) {
        Ok(Outcome::AllRead) => ExitCode::SUCCESS,
        Ok(Outcome::SomeUnread) => ExitCode::FAILURE,
        Err(error) => {
            // A reader that has seen enough, such as `head`, needs no explanation.
            if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
                error!("{error:#}");
            }
            ExitCode::FAILURE
        }
    }
}

/// Ends as clap does, but a misplaced URL is not repeated with its password.
fn refuse(error: &clap::Error) -> ! {
    let text = error.to_string();
    let shown: String = text.split_inclusive('\n').map(hide_passwords).collect();
    if !error.use_stderr() || shown == text {
        error.exit();
    }
    writeln!(io::stderr(), "{}", shown.trim_end()).ok();
    process::exit(error.exit_code())
}

fn execute(command: Command) -> Result<Outcome> {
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
        Command::Manual { folder } => manual::write(&folder)?,
        Command::Manage(command) => command.execute()?,
    }
    Ok(Outcome::AllRead)
}
