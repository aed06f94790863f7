//! The frames that viewers are shown. Each is encoded once for all of them, and only when one asks.
//! Viewers ask for one frame at a time, so a slow one skips frames and nothing queues up for it.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use axum::{body::Bytes, http::StatusCode};
use base64ct::{Base64, Encoding};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Failure, lock};
use crate::{
    firmware::{Handle, Live, LivePart},
    vision::{Shrinker, picture::Picture},
};

const MAX_SIDE: u32 = 960;
const LIVE_QUALITY: u8 = 75;
const MIN_INTERVAL: Duration = Duration::from_millis(60);
/// Encoding rests this many times as long as it worked, which keeps it to a quarter of a core.
const REST_RATIO: u32 = 3;
/// After this, a viewer gets the frame that it has again.
const WAIT_TIME: Duration = Duration::from_secs(1);
const POLL_TIME: Duration = Duration::from_millis(15);
/// The latest frames stay, within these limits, until a tap on one of them has had time to arrive.
const SHOWN_TIME: Duration = Duration::from_secs(10);
const SHOWN_FRAMES: usize = 24;
const SHOWN_BYTES: usize = 28 << 20;
/// A tapped frame stays until its part has been named.
const HELD_TIME: Duration = Duration::from_secs(600);
const HELD_FRAMES: usize = 4;
/// So many viewers may each hold one more, which only their own next one replaces.
const NAMING_VIEWERS: usize = 8;

#[derive(Serialize, JsonSchema)]
pub struct Frame<'a> {
    frame: u64,
    width: u32,
    height: u32,
    parts: &'a [LivePart],
    /// In Base64.
    jpeg: String,
}

pub struct Shown {
    live: Arc<Live>,
    pub jpeg: Bytes,
    /// The parts and the picture together, so that boxes never lag behind.
    pub json: Bytes,
}

#[derive(Default)]
pub struct Frames {
    /// Locked while a frame is encoded.
    latest: Arc<tokio::sync::Mutex<Latest>>,
    shown: Mutex<Kept>,
    held: Mutex<Kept>,
    /// With the viewer's number, oldest first.
    named: Mutex<VecDeque<(Arc<Live>, Instant, u64)>>,
}

/// The frame, and when the next may be encoded.
type Latest = Option<(Arc<Shown>, Instant)>;
/// Oldest first.
type Kept = VecDeque<(Arc<Live>, Instant)>;

impl Frames {
    /// The latest frame, once it is another than `seen`.
    pub async fn next(&self, station: &Handle, seen: Option<u64>) -> Result<Arc<Shown>, Failure> {
        let deadline = Instant::now() + WAIT_TIME;
        loop {
            let shown = self.latest(station).await?;
            if Some(shown.live.number) != seen || Instant::now() >= deadline {
                self.remember(&shown.live);
                return Ok(shown);
            }
            tokio::time::sleep(POLL_TIME).await;
        }
    }

    async fn latest(&self, station: &Handle) -> Result<Arc<Shown>, Failure> {
        let mut latest = self.latest.clone().lock_owned().await;
        let live =
            station.live().ok_or(Failure::new(StatusCode::SERVICE_UNAVAILABLE, "the camera gives no picture"))?;
        if let Some((shown, due)) = &*latest
            && (shown.live.number == live.number || Instant::now() < *due)
        {
            return Ok(shown.clone());
        }
        let work = move || {
            let (began, shown) = (Instant::now(), Arc::new(Shown::of(live)?));
            *latest = Some((shown.clone(), began + MIN_INTERVAL.max((1 + REST_RATIO) * began.elapsed())));
            Ok(shown)
        };
        tokio::task::spawn_blocking(work).await.map_err(Failure::internal)?
    }

    fn remember(&self, live: &Arc<Live>) {
        let (width, height) = live.frame.dimensions();
        let most = (SHOWN_BYTES / (3 * width as usize * height as usize).max(1)).clamp(2, SHOWN_FRAMES);
        keep(&mut lock(&self.shown), live, most);
    }

    /// Keeps a frame for longer.
    pub fn hold(&self, live: Arc<Live>, viewer: Option<u64>) {
        if let Some(viewer) = viewer {
            let mut named = lock(&self.named);
            named.retain(|kept| kept.2 != viewer);
            named.push_back((live, Instant::now(), viewer));
            let surplus = named.len().saturating_sub(NAMING_VIEWERS);
            named.drain(..surplus);
        } else {
            keep(&mut lock(&self.held), &live, HELD_FRAMES);
        }
    }

    pub fn find(&self, number: u64) -> Result<Arc<Live>, Failure> {
        let find = |kept| lock::<Kept>(kept).iter().find(|kept| kept.0.number == number).map(|kept| kept.0.clone());
        let gone = || Failure::new(StatusCode::GONE, "that frame is no longer kept; choose the part again");
        let named = || lock(&self.named).iter().find(|kept| kept.0.number == number).map(|kept| kept.0.clone());
        find(&self.held).or_else(|| find(&self.shown)).or_else(named).ok_or_else(gone)
    }

    pub fn forget_old(&self) {
        lock(&self.shown).retain(|(_, since)| since.elapsed() < SHOWN_TIME);
        lock(&self.held).retain(|(_, since)| since.elapsed() < HELD_TIME);
        lock(&self.named).retain(|(_, since, _)| since.elapsed() < HELD_TIME);
    }
}

fn keep(kept: &mut Kept, live: &Arc<Live>, most: usize) {
    kept.retain(|(other, _)| other.number != live.number);
    kept.push_back((live.clone(), Instant::now()));
    kept.drain(..kept.len().saturating_sub(most));
}

impl Shown {
    fn of(live: Arc<Live>) -> Result<Self, Failure> {
        let (width, height) = live.frame.dimensions();
        let longest = u64::from(width.max(height).max(MAX_SIDE));
        let reduce = |side: u32| (u64::from(side) * u64::from(MAX_SIDE) / longest).max(1) as u32;
        let mut picture = Picture::new(reduce(width), reduce(height));
        Shrinker::default().shrink(&live.frame.pixels, &mut picture);
        let jpeg = jpeg(&picture, LIVE_QUALITY)?;
        let frame = Frame { frame: live.number, width, height, parts: &live.parts, jpeg: Base64::encode_string(&jpeg) };
        let json = serde_json::to_vec(&frame).map_err(Failure::internal)?;
        Ok(Self { jpeg: jpeg.into(), json: json.into(), live })
    }
}

pub fn jpeg(picture: &Picture, quality: u8) -> Result<Vec<u8>, Failure> {
    crate::vision::picture::jpeg::encode(picture, quality)
        .ok_or_else(|| Failure::internal("the picture is too large for JPEG"))
}
