//! What the frames tell of the belt, the light and the lens. Each trouble comes quickly and goes slowly.

use glam::Vec2;

use super::masks::Masks;
use crate::{
    base::Fault,
    vision::find::{Evidence, Find, Finder, Sight},
};

/// A light that changes by this share from frame to frame, and back, flickers.
const FLICKER: f32 = 0.06;
/// A part that moves less than this many pixels in a frame is not smeared by it, and has no course.
const MIN_SPEED: f32 = 2.0;

/// Is raised by `RAISE` signs in a row or close together, and cleared by `CLEAR` in a row that show nothing.
#[derive(Default)]
struct Latch<const RAISE: u32, const CLEAR: u32> {
    signs: u32,
    calm: u32,
    detail: Option<String>,
}

impl<const RAISE: u32, const CLEAR: u32> Latch<RAISE, CLEAR> {
    fn note(&mut self, sign: Option<String>) {
        if sign.is_some() {
            (self.signs, self.calm) = (RAISE.min(self.signs + 1), 0);
            self.detail = self.detail.take().or(sign.filter(|_| self.signs == RAISE));
        } else {
            (self.signs, self.calm) = (self.signs.saturating_sub(1), CLEAR.min(self.calm + 1));
            self.detail.take_if(|_| self.calm == CLEAR);
        }
    }
}

#[derive(Default)]
pub(super) struct Troubles {
    /// These count frames.
    patterned: Latch<3, 150>,
    covered: Latch<5, 1>,
    flicker: Latch<10, 150>,
    /// These count parts.
    blur: Latch<2, 5>,
    masked: Latch<1, 5>,
    last_gain: f32,
}

impl Troubles {
    pub fn note_frame(&mut self, finder: &Finder, sight: &Sight) {
        let is_covered = matches!(sight, Sight::Covered);
        self.covered.note(is_covered.then(|| "something bright hides the belt".to_owned()));
        if !matches!(sight, Sight::Belt { .. }) {
            return;
        }
        self.patterned.note(finder.is_patterned().then(String::new));
        let (gain, bands) = finder.light_change();
        let is_swinging = (gain - 1.0).abs() > FLICKER / 2.0 && (gain - self.last_gain).abs() > FLICKER;
        self.last_gain = gain;
        let bands = bands.map(|_| "bands roll across the picture".to_owned());
        self.flicker.note(bands.or(is_swinging.then(|| "the picture's brightness swings".to_owned())));
    }

    pub fn note_part(&mut self, find: &Find, velocity: Vec2, masks: &Masks) {
        if velocity.length() >= MIN_SPEED {
            let is_hidden = masks.interrupt(find.part.centre.into(), find.part.diameter, velocity.normalize());
            self.masked.note(is_hidden.then(|| "a part would vanish behind it, and count twice".to_owned()));
        }
        if find.evidence == Evidence::Solid && !find.part.cut_off && velocity.length() >= MIN_SPEED {
            self.blur.note(find.sharpness.is_smeared(velocity).then(String::new));
        }
    }

    pub fn is_covered(&self) -> bool {
        self.covered.detail.is_some()
    }

    pub fn forget_courses(&mut self) {
        self.masked = Latch::default();
    }

    pub fn faults(&self, masks: &Masks, counts_crossings: bool) -> [(Fault, Option<String>); 5] {
        let blind = masks.hide_everything.then(|| "the masks hide all of the region".to_owned());
        [
            (Fault::Masked, blind.or(self.masked.detail.clone().filter(|_| counts_crossings))),
            (Fault::BeltPatterned, self.patterned.detail.clone()),
            (Fault::LensCovered, self.covered.detail.clone()),
            (Fault::Flicker, self.flicker.detail.clone()),
            (Fault::MotionBlur, self.blur.detail.clone()),
        ]
    }
}
