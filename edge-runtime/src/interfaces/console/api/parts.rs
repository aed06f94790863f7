//! The latest parts, which have left the picture.

use super::{
    super::{frames, in_turn},
    prelude::*,
};
use crate::vision::crop;

const SIDE: f32 = 208.0;
const QUALITY: u8 = 85;

pub async fn picture(State(console): Shared, Path(id): Path<u64>) -> Reply<impl Answer> {
    let frame = console.station.part(id)?.frame.clone();
    let encode = move || {
        let (width, height) = frame.dimensions();
        frames::jpeg(&crop::shrink(&frame.to_picture(), (SIDE / width.max(height) as f32).min(1.0)), QUALITY)
    };
    in_turn(&console.thumbnail_turn, encode).await.map(Jpeg)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Holder {
    viewer: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Held {
    frame: u64,
    track: u64,
}

pub async fn hold(State(console): Shared, Path(id): Path<u64>, Json(holder): Json<Holder>) -> Reply<Json<Held>> {
    let live = console.station.part(id)?;
    let frame = live.number;
    console.frames.hold(live, holder.viewer);
    Ok(Json(Held { frame, track: id }))
}
