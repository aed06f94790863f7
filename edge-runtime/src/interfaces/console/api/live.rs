//! Watching the belt, and teaching from it.

use std::{marker::PhantomData, time::Duration};

use base64ct::{Base64, Encoding};
use tokio::sync::watch;

use super::{
    super::{frames, in_turn},
    QUALITY,
    media::Encoded,
    prelude::*,
};
use crate::firmware::{ButtonGesture, Forecast, Handle, Review};

/// A press ends after this long unless it is sent again, so a phone that goes out of range lets go.
const PRESS_TIME: Duration = Duration::from_secs(2);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Seen {
    after: Option<u64>,
}

pub async fn frame(State(console): Shared, Query(seen): Query<Seen>) -> Reply<impl Answer> {
    let shown = console.frames.next(&console.station, seen.after).await?;
    Ok(Encoded::<frames::Frame>(shown.json.clone(), PhantomData))
}

pub async fn picture(State(console): Shared) -> Reply<impl Answer> {
    Ok(Jpeg(console.frames.next(&console.station, None).await?.jpeg.clone()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hold {
    frame: u64,
    viewer: Option<u64>,
}

pub async fn hold(State(console): Shared, Json(hold): Json<Hold>) -> Reply<StatusCode> {
    console.frames.hold(console.frames.find(hold.frame)?, hold.viewer);
    Ok(StatusCode::NO_CONTENT)
}

/// What a picture shows.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "shows", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Shows {
    Class { class_id: i64, accept: Option<bool> },
    NewClass { name: Option<String>, accept: Option<bool> },
    Confirmed {},
    NotAPart {},
}

impl From<Shows> for Review {
    fn from(shows: Shows) -> Self {
        match shows {
            Shows::Class { class_id, accept: None } => Self::Class(class_id),
            Shows::Class { class_id: id, accept: Some(accept) } => Self::ClassInProgram { id, accept },
            Shows::NewClass { name, accept } => Self::NewClass { name, accept: accept.unwrap_or(true) },
            Shows::Confirmed {} => Self::Confirmed,
            Shows::NotAPart {} => Self::NotAPart,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct TeachRequest {
    frame: u64,
    track: u64,
    #[serde(flatten)]
    shows: Shows,
}

pub async fn teach(State(console): Shared, Json(request): Json<TeachRequest>) -> Reply<impl Answer> {
    let live = console.frames.find(request.frame)?;
    let taught = console.ask(move |station| station.teach(&live, request.track, request.shows.into())).await?;
    Ok((undoable(Some(taught.change)), Json(taught)))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Candidate {
    frame: u64,
    track: u64,
    class_id: Option<i64>,
}

pub async fn forecast(State(console): Shared, Json(part): Json<Candidate>) -> Reply<Json<Forecast>> {
    let live = console.frames.find(part.frame)?;
    let forecast = console.ask(move |station| station.forecast(&live, part.track, part.class_id)).await?;
    with_heat_map(&console, forecast).await
}

/// The picture comes with the words, so that no client can show the one without the other.
pub(super) async fn with_heat_map(console: &Console, mut forecast: Forecast) -> Reply<Json<Forecast>> {
    let encode = move || {
        if let Some(flaw) = &mut forecast.flaw {
            flaw.jpeg = Base64::encode_string(&frames::jpeg(&flaw.heat_map.picture(), QUALITY)?);
        }
        Ok(Json(forecast))
    };
    in_turn(&console.disk_jobs, encode).await
}

#[derive(Serialize, JsonSchema)]
pub struct Triggered {
    trigger: u64,
}

pub async fn trigger(State(console): Shared) -> Reply<Json<Triggered>> {
    let station = console.station.clone();
    let number = in_turn(&console.trigger_turn, move || Ok(station.trigger()?)).await?;
    Ok(Json(Triggered { trigger: number }))
}

/// The stand-in for the button.
pub struct Button(watch::Sender<bool>);

impl Button {
    pub fn start(station: Handle) -> Self {
        let (button, mut presses) = watch::channel(false);
        tokio::spawn(async move {
            while presses.changed().await.is_ok() {
                let mut is_pressed = *presses.borrow_and_update();
                while is_pressed {
                    station.set_button(true);
                    let news = tokio::time::timeout(PRESS_TIME, presses.changed()).await;
                    is_pressed = matches!(news, Ok(Ok(()))) && *presses.borrow_and_update();
                }
                station.set_button(false);
            }
        });
        Self(button)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Press {
    pressed: bool,
}

pub async fn press(State(console): Shared, Json(press): Json<Press>) -> StatusCode {
    console.button.0.send_replace(press.pressed);
    StatusCode::NO_CONTENT
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    gesture: ButtonGesture,
}

pub async fn gesture(State(console): Shared, Json(step): Json<Step>) -> Reply<StatusCode> {
    console.station.gesture(step.gesture)?;
    Ok(StatusCode::NO_CONTENT)
}
