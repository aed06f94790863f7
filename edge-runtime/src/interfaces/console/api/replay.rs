//! The controls of a recording that is replayed.

use super::prelude::*;
use crate::firmware::{Handle, ReplayCommand};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Change {
    paused: Option<bool>,
    #[serde(rename = "loop")]
    looping: Option<bool>,
}

pub async fn change(State(console): Shared, Json(change): Json<Change>) -> Reply<StatusCode> {
    let commands = [change.looping.map(ReplayCommand::Loop), change.paused.map(ReplayCommand::Pause)];
    control(&console.station, commands.into_iter().flatten())
}

pub async fn step(State(console): Shared) -> Reply<StatusCode> {
    control(&console.station, [ReplayCommand::Step])
}

pub async fn rewind(State(console): Shared) -> Reply<StatusCode> {
    control(&console.station, [ReplayCommand::Rewind])
}

fn control(station: &Handle, commands: impl IntoIterator<Item = ReplayCommand>) -> Reply<StatusCode> {
    commands.into_iter().try_for_each(|command| station.control_replay(command))?;
    Ok(StatusCode::NO_CONTENT)
}
