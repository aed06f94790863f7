//! What a technician tells the close look, and what it shows in return.

use super::{picture, prelude::*};
use crate::store::library::{ViewInfo, bad_parts, close_looks};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Changes {
    on: Option<bool>,
    sensitivity: Option<u8>,
}

pub async fn change(State(console): Shared, Path(id): Path<i64>, Json(new): Json<Changes>) -> Reply<impl Answer> {
    edit(&console, move |library| close_looks::set(library, id, new.on, new.sensitivity).map(Json)).await
}

pub async fn bad_parts(State(console): Shared, Path(id): Path<i64>) -> Reply<Json<Vec<ViewInfo>>> {
    read(&console, move |library| bad_parts::of_class(library, library.class(id)?.id)).await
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
    picture(&console, move |station| station.read(|library| bad_parts::picture(library, id))).await
}

pub async fn remove_bad_part(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    edit_quietly(&console, move |library| bad_parts::remove(library, id)).await
}

pub async fn recorded_heat_map(State(console): Shared, Path(id): Path<i64>) -> Reply<impl Answer> {
    if let Ok(kept) = console.ask(move |station| station.history(|history| history.heat_map(id))).await {
        return Ok(Jpeg(kept));
    }
    picture(&console, move |station| Ok(station.heat_map_of_record(id)?.picture())).await
}

pub async fn live_heat_map(State(console): Shared, Path(number): Path<u64>) -> Reply<impl Answer> {
    let heat_map = console.station.heat_map(number)?;
    picture(&console, move |_| Ok(heat_map.picture())).await
}
