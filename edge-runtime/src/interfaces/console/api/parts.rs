//! The latest parts, which have left the picture.

use axum::{
    Json,
    extract::{Path, State},
    response::IntoResponse,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    super::{Shared, frames, in_turn},
    Reply, jpeg,
};
use crate::vision::crop;

const SIDE: f32 = 208.0;
const QUALITY: u8 = 85;

pub async fn picture(State(console): Shared, Path(id): Path<u64>) -> Reply<impl IntoResponse> {
    let frame = console.station.part(id)?.frame.clone();
    let encode = move || {
        let (width, height) = frame.dimensions();
        frames::jpeg(&crop::shrink(&frame.to_picture(), (SIDE / width.max(height) as f32).min(1.0)), QUALITY)
    };
    in_turn(&console.thumbnail_turn, encode).await.map(jpeg)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Holder {
    viewer: Option<u64>,
}

pub async fn hold(State(console): Shared, Path(id): Path<u64>, Json(holder): Json<Holder>) -> Reply<Json<Value>> {
    let live = console.station.part(id)?;
    let frame = live.number;
    console.frames.hold(live, holder.viewer);
    Ok(Json(json!({ "frame": frame, "track": id })))
}
