//! Telling from the pictures themselves that a camera sees nothing.

use std::{
    hash::{DefaultHasher, Hasher},
    time::{Duration, Instant},
};

use crate::{
    base::Fault,
    base::quantile,
    settings::CameraSettings,
    vision::{Pixels, luma},
};

/// About this many pixels are looked at, along each side.
const SAMPLES: u32 = 48;
/// A shorter darkness is a camera that starts, or a hand that passes.
const DARK_TIME: Duration = Duration::from_millis(500);
/// With its highlights below this share of the belt's usual brightness, a picture is dark.
const DARK_SHARE: f32 = 0.3;
/// But never above this many times `dark_level`, or a bright sheet taken off a dim belt would be a fault for good.
const MAX_DARK_LEVELS: f32 = 4.0;
/// How much of each frame's brightness goes into the usual one.
const ADAPTATION: f32 = 0.005;

/// Figures from a sparse sample of a frame.
pub(crate) struct FrameStats {
    /// The median, which parts hardly move.
    pub brightness: u8,
    highlights: u8,
    fingerprint: u64,
}

impl FrameStats {
    pub fn of(pixels: &Pixels) -> Self {
        let (width, height) = pixels.dimensions();
        let along = |length: u32| (0..length).step_by((length / SAMPLES).max(1) as usize);
        let mut samples = Vec::with_capacity(along(width).len() * along(height).len());
        along(height).for_each(|y| samples.extend(along(width).map(|x| pixels.pixel(x, y))));
        let mut hasher = DefaultHasher::new();
        hasher.write(samples.as_flattened());
        let levels: Vec<u8> = samples.into_iter().map(luma).collect();
        let level = |share: f32| quantile(levels.iter().copied(), share);
        Self { brightness: level(0.5), highlights: level(0.99), fingerprint: hasher.finish() }
    }
}

#[derive(Default)]
pub(super) struct Health {
    usual: Option<f32>,
    dark_since: Option<Instant>,
    /// The last picture's fingerprint, and since when it has been the same.
    still: Option<(u64, Instant)>,
}

impl Health {
    /// Whether the picture has not changed since some earlier frame.
    pub fn is_still_since_before(&self, now: Instant) -> bool {
        self.still.is_some_and(|(_, since)| since < now)
    }

    pub fn fault_in(&mut self, stats: &FrameStats, now: Instant, camera: &CameraSettings) -> Option<Fault> {
        let brightness = f32::from(stats.brightness);
        let usual = self.usual.get_or_insert(brightness);
        let dark_level = f32::from(camera.dark_level);
        let floor = (DARK_SHARE * *usual).clamp(dark_level, MAX_DARK_LEVELS * dark_level);
        if f32::from(stats.highlights) < floor {
            self.still = None;
            return (now - *self.dark_since.get_or_insert(now) >= DARK_TIME).then_some(Fault::LensCovered);
        }
        *usual += ADAPTATION * (brightness - *usual);
        self.dark_since = None;

        let unchanged = self.still.filter(|still| still.0 == stats.fingerprint);
        let (_, since) = *self.still.insert(unchanged.unwrap_or((stats.fingerprint, now)));
        let is_frozen = camera.frozen_ms > 0 && now - since >= Duration::from_millis(camera.frozen_ms.into());
        is_frozen.then_some(Fault::PictureFrozen)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vision::picture::Picture;

    /// The fault after each second of plain pictures at these levels.
    fn faults(seconds: &[(u8, bool)], camera: &CameraSettings) -> Vec<Option<Fault>> {
        let (mut health, start) = (Health::default(), Instant::now());
        let mut frame = |second: u64, tenth: u8, (level, is_noisy): (u8, bool)| {
            let picture = Picture::from_pixel(64, 64, image::Rgb([level + u8::from(is_noisy) * (tenth % 2); 3]));
            health.fault_in(
                &FrameStats::of(&picture.into()),
                start + Duration::from_millis(1000 * second + 100 * u64::from(tenth)),
                camera,
            )
        };
        (0..).zip(seconds).map(|(second, &look)| (0..10).fold(None, |_, tenth| frame(second, tenth, look))).collect()
    }

    #[test]
    fn darkness_is_judged_against_the_belt_and_a_dark_belt_is_no_fault() {
        let (camera, covered) = (CameraSettings::default(), Some(Fault::LensCovered));
        assert_eq!(
            faults(&[(180, true), (40, true), (40, true), (100, true)], &camera),
            [None, covered, covered, None]
        );
        assert_eq!(faults(&[(0, false), (40, true), (40, true)], &camera), [covered, None, None]);
        assert_eq!(faults(&[(250, true), (60, true)], &camera), [None, None]);
        assert_eq!(faults(&[(0, true)], &CameraSettings { dark_level: 0, ..camera }), [None]);
    }

    #[test]
    fn only_a_picture_without_even_noise_is_frozen() {
        let (camera, still) = (CameraSettings::default(), [(90, false); 4]);
        assert_eq!(
            faults(&[&still[..], &[(90, true)]].concat(), &camera),
            [None, None, None, Some(Fault::PictureFrozen), None]
        );
        assert_eq!(faults(&[(90, true); 4], &camera), [None; 4]);
        assert_eq!(faults(&still, &CameraSettings { frozen_ms: 0, ..camera }), [None; 4]);
    }
}
