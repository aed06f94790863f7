//! `edge-runtime`, driven through its command line, with the built-in model and generated pictures.

mod belt;
mod bench;
mod clips;
mod close_look;
#[path = "../common.rs"]
mod common;
mod console;
mod depths;
mod doctor;
mod flash;
mod fleet;
mod forks;
mod formats;
mod gauges;
mod layout;
mod library;
mod limits;
mod line;
mod logging;
mod manual;
mod measures;
mod network;
mod nuisances;
mod pictures;
mod pipes;
mod plates;
mod robot;
mod runs;
mod service;
mod settling;
mod setups;
mod sign_off;
mod soak;
mod stills;
mod tuning;
mod undo;
mod upgrades;
mod videos;

use common::{Outcome, Scratch};
use edge_runtime::{
    picture::Picture,
    simulation::{Design, Family, Studio},
};

const PROGRAM: &str = env!("CARGO_BIN_EXE_edge-runtime");
const LENGTH: f32 = 120.0;

fn design(name: &str) -> Design {
    match name {
        "bolt" => Design::new(Family::Screw, 11),
        "gear" => Design::new(Family::Gear, 11),
        _ => Design::new(Family::Bracket, 11),
    }
}

fn photograph(name: &str, pose: u64) -> Picture {
    Studio::tidy().photograph(&design(name), LENGTH, 1.7 * pose as f32, pose)
}

impl Scratch {
    fn run(&self, words: &str) -> Outcome {
        Outcome::of(&mut self.command(PROGRAM, words))
    }

    fn undo_last(&self) {
        let change = &self.run("changes --data data --json --limit 1").ok().json()[0]["id"];
        self.run(&format!("undo --data data {change}")).ok();
    }

    /// A library in `data` that knows a bolt and a gear, and other pictures of both and of a stranger.
    fn taught() -> Self {
        let scratch = Self::new();
        ["bolt", "gear"].iter().for_each(|name| scratch.save(format!("taught/{name}/0.png"), &photograph(name, 0)));
        ["bolt", "gear", "stranger"].iter().for_each(|name| scratch.save(format!("{name}.png"), &photograph(name, 1)));
        scratch.run("enroll --data data --from taught").ok();
        scratch
    }
}
