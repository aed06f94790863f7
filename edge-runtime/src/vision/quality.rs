//! What is worth telling someone who teaches from a poor picture.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::{
    base::{median, quantile},
    vision::{crop, locate::Region, luma, picture::Picture},
};

const MIN_DIAMETER: f32 = 32.0;
const MEASURED_SIDE: u32 = 96;
/// The share of the pixels that are not specks.
const NEARLY_ALL: f32 = 0.995;
/// The steepest edges of a sharp part cross at least this share of its contrast in one measured pixel.
const MIN_SHARPNESS: f32 = 0.16;
/// One part's odds vary by more than this from picture to picture, so a class this near the threshold may reach it.
const LOOK_ALIKE_ODDS: f64 = 4.0;

/// A doubt about a view that was enrolled all the same. In JSON it is its message.
#[derive(Debug, Clone, PartialEq, schemars::JsonSchema)]
#[schemars(with = "String")]
#[non_exhaustive]
pub enum Warning {
    /// Nothing stood out from the background, so the whole picture was taken.
    NoPart,
    /// The picture shows this many parts, and only the main one was taken.
    SeveralParts(usize),
    /// The part is only this many pixels across.
    Small(u32),
    /// The part has no sharp edge.
    Blurred,
    /// The part has the shape of its class's views, at this many times their size.
    OtherSize(f32),
    /// A run's parts look like this many different things.
    SeveralLooks(usize),
    /// The part would be named as another class, or nearly.
    LooksLike {
        /// That class.
        class: String,
        /// The score against it.
        score: f64,
    },
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoPart => write!(f, "no part stands out (is it blurred or blank?), so the whole picture was taken"),
            Self::SeveralParts(count) => write!(f, "{count} parts are in view; the most prominent one was taken"),
            Self::Small(pixels) => {
                write!(f, "the part is small: {pixels} pixels across, and {MIN_DIAMETER} are advised")
            }
            Self::Blurred => write!(f, "the picture is blurred"),
            Self::OtherSize(ratio) => {
                write!(f, "it is {ratio:.2} times the size of its class's views; if the camera has moved, rescale")
            }
            Self::SeveralLooks(count) => {
                write!(f, "the parts look like {count} different things; unless those are sides of one part, undo this")
            }
            Self::LooksLike { class, score } => write!(f, "it looks like the class {class:?} (score {score:.3})"),
        }
    }
}

impl Serialize for Warning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Whether a score against another class reaches the threshold, or is a near miss.
pub(crate) fn is_look_alike(score: f64, threshold: f64) -> bool {
    LOOK_ALIKE_ODDS * score * (1.0 - threshold) >= threshold * (1.0 - score)
}

pub(crate) fn check(picture: &Picture, part: &Region) -> Option<Warning> {
    if part.diameter < MIN_DIAMETER {
        return Some(Warning::Small(part.diameter.round() as u32));
    }
    (Optics::of(picture, part).sharpness < MIN_SHARPNESS).then_some(Warning::Blurred)
}

/// What a part's picture shows of the lens and the light.
pub(crate) struct Optics {
    /// The level of the belt around it.
    pub brightness: f32,
    /// From its darkest level to its brightest.
    pub contrast: f32,
    pub sharpness: f32,
}

impl Optics {
    pub fn of(picture: &Picture, part: &Region) -> Self {
        // Enlarging a small part would make it look blurred.
        let side = MEASURED_SIDE.min(part.diameter as u32).max(2);
        let square = crop::square(picture, part, side);
        let (levels, side) = (Vec::from_iter(square.pixels().map(|pixel| luma(pixel.0))), side as usize);
        let rim = (0..side).flat_map(|at| [at, side * (side - 1) + at, side * at, side * at + side - 1]);
        let brightness = median(rim.map(|at| f32::from(levels[at])).collect()).unwrap_or_default();
        let (contrast, steepness) = (contrast(&levels), steepness(&levels, side));
        Self { brightness, contrast, sharpness: steepness / contrast }
    }
}

fn contrast(levels: &[u8]) -> f32 {
    let [low, high] = [1.0 - NEARLY_ALL, NEARLY_ALL].map(|share| quantile(levels.iter().copied(), share));
    f32::from((high - low).max(1))
}

fn steepness(levels: &[u8], side: usize) -> f32 {
    let mut squares = Vec::with_capacity(levels.len());
    for (above, row) in levels.chunks(side).zip(levels.chunks(side).skip(1)) {
        let square = |a: u8, b: u8| u32::from(a.abs_diff(b)).pow(2);
        squares.extend(
            row[1..].iter().zip(row).zip(&above[1..]).map(|((&own, &left), &up)| square(own, left) + square(own, up)),
        );
    }
    let rank = (NEARLY_ALL * (squares.len() - 1) as f32) as usize;
    (*squares.select_nth_unstable(rank).1 as f32).sqrt()
}
