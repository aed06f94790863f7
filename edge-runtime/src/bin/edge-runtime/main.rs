//! Twinsight's command line on the board.

mod args;
mod backup;
mod belt;
mod bench;
mod calibrate;
mod commands;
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
mod words;

use std::{io, io::Write, process, process::ExitCode};

use clap::Parser;
use commands::{Arguments, execute};
use edge_runtime::{
    interfaces::{logging, output::Outcome},
    settings::hide_passwords,
};
use tracing::error;

fn main() -> ExitCode {
    // With a heap for each thread, what one has freed is of no use to the others, and a station takes a fifth more memory.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "it only sets a limit, and no other thread runs yet")]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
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
