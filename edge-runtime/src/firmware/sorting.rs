//! Placing parts on the belt for the outputs, and noticing an encoder that does not follow it.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use glam::{UVec2, Vec2};

use super::{
    live::Scene,
    shared::{Shared, lock},
};
use crate::{
    device::panel::Sighting,
    vision::{Frame, locate::Region, watch::InView},
};

/// An encoder has stood still for too long once a part has gone this share of the way through the view.
const UNCOUNTED_SHARE: f32 = 0.5;

/// Takes a part in the inspected frame.
pub(super) fn sighting(shared: &Shared, scene: &Scene, frame: &Frame, part: &Region) -> Sighting {
    let beyond = shared.settings.encoder.as_ref().and_then(|encoder| {
        let (middle, way) = (UVec2::from(scene.size()).as_vec2() / 2.0, encoder.runs.vector());
        let pixels = (Vec2::from(part.centre) + UVec2::from(scene.origin()).as_vec2() - middle).dot(way);
        let scale = shared.matcher.snapshot().scale?;
        Some(scale.length(Some(middle + way * pixels / 2.0), way * pixels).copysign(pixels.into()))
    });
    // A delay can be shortened by the camera's latency, but a distance cannot.
    let latency = Duration::from_millis(beyond.map_or(0, |_| shared.settings.camera.latency_ms.into()));
    let captured = frame.captured.checked_sub(latency).unwrap_or(frame.captured);
    Sighting { beyond_mm: beyond.unwrap_or(0.0), captured, crossed: frame.captured }
}

/// What the outputs lack, if anything.
pub(super) fn lack(shared: &Shared) -> Option<String> {
    let (snapshot, chutes) = (shared.matcher.snapshot(), shared.settings.chutes.len());
    if shared.settings.encoder.is_some() && snapshot.scale.is_none() {
        let lack = "an encoder needs the picture's scale; set it on the Tune page, or with `edge-runtime scale`";
        return Some(lack.to_owned());
    }
    // Without any, it is a PLC that sorts.
    let highest = snapshot.switches().program.chutes.values().copied().max().filter(|_| chutes > 0)?;
    (usize::from(highest) > chutes)
        .then(|| format!("the program uses chute {highest}, and the settings file has {chutes}"))
}

/// Compares the parts' motion with the encoder's.
#[derive(Default)]
pub(super) struct EncoderWatch {
    count: Option<i64>,
    /// By track, how far along the view each part was when the count last changed.
    places: BTreeMap<u64, f32>,
}

impl EncoderWatch {
    pub fn note(&mut self, shared: &Shared, frame: &Frame, parts: &[InView]) {
        let Some(way) = shared.settings.encoder.as_ref().map(|encoder| encoder.runs.vector()) else { return };
        let count = lock(&shared.pulses).count_at(Instant::now());
        if std::mem::replace(&mut self.count, count) != count {
            self.places.clear();
        }
        self.places.retain(|&track, _| parts.iter().any(|seen| seen.track == track));
        let length = UVec2::from(frame.dimensions()).as_vec2().dot(way).abs();
        for InView { track, part } in parts {
            let place = Vec2::from(part.centre).dot(way) / length;
            if place - *self.places.entry(*track).or_insert(place) > UNCOUNTED_SHARE {
                shared.state().is_encoder_still = true;
            }
        }
    }
}
