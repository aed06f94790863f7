//! What a technician tells the close look, and what it shows in return.

use axum::{
    Json,
    extract::{Path, State},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::description::Answer;
use super::{
    super::{Shared, frames, in_turn},
    HEAT_MAP_QUALITY, Reply, edit, edit_quietly,
    media::Jpeg,
    undoable,
};
use crate::store::library::ViewInfo;

const QUALITY: u8 = 90;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Changes {
    on: Option<bool>,
    sensitivity: Option<u8>,
}

pub async fn change(State(console): Shared, Path(id): Path<i64>, Json(new): Json<Changes>) -> Reply<impl Answer> {
    edit(&console, move |library| library.set_close_look(id, new.on, new.sensitivity).map(Json)).await
}

pub async fn bad_parts(State(console): Shared, Path(id): Path<i64>) -> Reply<Json<Vec<ViewInfo>>> {
    console.ask(move |station| station.read(|library| library.bad_parts(library.class(id)?.id))).await.map(Json)
}

/// A record of the history, or a part in a live frame.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a record, or a frame and a track")]
pub enum Pictured {
    Recorded { record: i64 },
    Live { frame: u64, track: u64 },
}

pub async fn add_bad_part(
    State(console): Shared,
    Path(id): Path<i64>,
    Json(part): Json<Pictured>,
) -> Reply<impl Answer> {
    let kept = match part {
        Pictured::Recorded { record } => console.ask(move |station| station.call_record_bad(record, id)).await?,
        Pictured::Live { frame, track } => {
            let live = console.frames.find(frame)?;
            console.ask(move |station| station.call_bad(&live, track, id)).await?
        }
    };
    Ok((undoable(Some(kept.change)), Json(kept)))
}

pub async fn bad_part_picture(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    let station = console.station.clone();
    let encode = move || frames::jpeg(&station.read(|library| library.bad_part_picture(id))?, QUALITY);
    in_turn(&console.disk_jobs, encode).await.map(Jpeg)
}

pub async fn remove_bad_part(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    edit_quietly(&console, move |library| library.remove_bad_part(id)).await
}

pub async fn recorded_heat_map(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    if let Ok(kept) = console.ask(move |station| station.history(|history| history.heat_map(id))).await {
        return Ok(Jpeg(kept));
    }
    let heat_map = console.ask(move |station| station.heat_map_of_record(id)).await?;
    in_turn(&console.disk_jobs, move || frames::jpeg(&heat_map.picture(), HEAT_MAP_QUALITY)).await.map(Jpeg)
}

pub async fn live_heat_map(State(console): Shared, Path(number): Path<u64>) -> Reply<impl Answer> {
    let heat_map = console.station.heat_map(number)?;
    in_turn(&console.disk_jobs, move || frames::jpeg(&heat_map.picture(), HEAT_MAP_QUALITY)).await.map(Jpeg)
}
