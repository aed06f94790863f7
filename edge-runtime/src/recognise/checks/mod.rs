//! The checks. Each takes one number from a part and the views of its pose, which is 0 where it is like one of them.
//!
//! A new check is a file here, an entry in [`CHECKS`], and its prior in `models/limits.json`.

mod contour;
mod difference;
mod look;
mod mirror;
mod shape;
mod size;
mod tint;

pub(super) use {
    contour::{EDGE, HOLES},
    mirror::MIRROR,
    size::{LENGTH, WIDTH},
};
pub(crate) use {difference::DIFFERENCE, look::LOOK};

use super::{limit::Reading, pattern::Laid};
use crate::{
    base::{Cause, Unit},
    model::{Model, Size},
    vision::shape::contour::Contour,
};
use glam::Vec2;

pub(crate) static CHECKS: [Check; 11] = [
    MIRROR,
    LENGTH,
    WIDTH,
    size::PROPORTION,
    tint::LIGHTNESS,
    tint::COLOUR,
    EDGE,
    HOLES,
    DIFFERENCE,
    shape::SHAPE,
    LOOK,
];

/// One for each check. It is NaN where the check cannot be made.
pub(crate) type Numbers = [f32; CHECKS.len()];

pub(crate) struct Check {
    /// In JSON, and in a model's metadata.
    pub name: &'static str,
    pub cause: Cause,
    /// The treatment of size that it needs, if any.
    pub only_with: Option<Size>,
    /// Whether it measures only a part well that lies as its pose does. Its number counts for less on any other.
    pub needs_fit: bool,
    pub number: fn(&Comparison) -> f32,
    /// Why a part with this reading fails.
    pub words: fn(&Reading, &Comparison) -> Flaw,
}

/// What is wrong with a part.
#[derive(Default)]
pub(crate) struct Flaw {
    pub words: String,
    /// In the anchor's frame, if the heat does not show where.
    pub places: Vec<Vec2>,
}

impl From<String> for Flaw {
    fn from(words: String) -> Self {
        Self { words, places: Vec::new() }
    }
}

/// A part that has been laid on a pose, beside some of the pose's views.
pub(crate) struct Comparison<'a> {
    pub model: &'a Model,
    pub contour: &'a Contour,
    pub part: &'a Laid,
    /// Its sketch when it is turned over, if it fits the pose better so.
    pub turned: Option<&'a [i8]>,
    /// Never empty, and never the part itself.
    pub views: &'a [&'a Laid],
    /// How much the part differs in each cell, and what each cell counts for.
    pub heat: &'a [f32],
    pub weights: &'a [f32],
    /// See [`Check::needs_fit`]. It is 1 or more.
    pub discount: f32,
    /// The anchor's diameter on this part.
    pub diameter: (f32, Unit),
}

impl Comparison<'_> {
    pub fn numbers(&self) -> Numbers {
        CHECKS.each_ref().map(|check| (check.number)(self) / self.discount_of(check))
    }

    pub fn discount_of(&self, check: &Check) -> f32 {
        if check.needs_fit { self.discount } else { 1.0 }
    }

    /// So many diameters, in words.
    fn length(&self, diameters: f32) -> String {
        format!("{:.1} {}", diameters * self.diameter.0, self.diameter.1)
    }

    /// The number against the view that gives the least.
    fn least(&self, number: impl Fn(&Laid) -> f32) -> f32 {
        self.views.iter().map(|view| number(view)).min_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(f32::NAN)
    }

    /// How far a measure of the part is above that of the view which is nearest in it.
    fn gap(&self, measure: fn(&Laid) -> f32) -> f32 {
        self.least(|view| measure(self.part) - measure(view))
    }
}

/// For a gap between logarithms.
fn times_the_views(measure: &str, &Reading { number, limit, .. }: &Reading) -> Flaw {
    format!(
        "its {measure} is {:.2} times the views', and the limit is {:.2}",
        number.exp(),
        limit.copysign(number).exp()
    )
    .into()
}

/// A part that fails must not read as being at the limit.
fn times_the_limit(what: &str, reading: &Reading) -> Flaw {
    format!("{what} differs by {:.2} times the limit", reading.ratio().max(1.01)).into()
}
