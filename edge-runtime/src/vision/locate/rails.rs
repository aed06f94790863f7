//! Wipes out the straight lines that run in from the border: rails, table edges and seams.

use std::ops::Range;

use glam::{IVec2, Vec2};

use super::{
    blob::doubled,
    scenery::LONG,
    survey::{Survey, difference},
};
use crate::base::quantile;

/// Directions tried on each side of the first guess, and the radians between them.
const FAN: (i32, f32) = (16, 0.011);
/// An edge ends at a gap this long, and a hairline, on which a part may lie, at that.
const GAP: (i32, i32) = (6, 36);
/// Directions are compared, and lines judged, at every so many pixels.
const STRIDE: usize = 3;
/// How far the blur spreads a line to each side.
const SPREAD: i32 = 3;
/// A line goes on down to this share of a weak edge.
const FADING: f32 = 0.7;
/// The sine of the angle up to which an edge runs along a line.
const PARALLEL: f32 = 0.35;
/// The share of a rail, and of a seam, that no part may hide.
const BARE: (f32, f32) = (0.6, 0.4);
/// A seam that ends inside the picture is longer than this share of its shorter side.
const SEAM: f32 = 0.4;
/// Multiples of a line's own strength: below the first any edge is wiped, below the second those along it.
const WIPED: (f32, f32) = (0.5, 1.6);
/// A line's own strength is taken over stretches of about this length.
const STRETCH: i32 = 60;
/// A border crossed more often than this is clutter, and following every line would take long.
const MAX_STARTS: usize = 40;

/// The edge strengths without any rail, if there is one.
pub(super) fn wipe(survey: &Survey) -> Option<Vec<u8>> {
    let mut wiped: Option<Vec<u8>> = None;
    for start in crossings(survey).take(MAX_STARTS) {
        if wiped.as_ref().is_some_and(|wiped| wiped[survey.index(start)] == 0) {
            continue;
        }
        if let Some(ray) = Ray::longest(survey, start).filter(|ray| ray.is_rail(survey)) {
            ray.wipe(survey, wiped.get_or_insert_with(|| survey.strength.to_vec()));
        }
    }
    wiped
}

/// Where edges meet the border.
fn crossings<'a>(survey: &'a Survey) -> impl Iterator<Item = IVec2> + 'a {
    let last = survey.end() - 1;
    let sides = [(IVec2::ZERO, IVec2::X), (IVec2::ZERO, IVec2::Y), (last, IVec2::NEG_X), (last, IVec2::NEG_Y)];
    sides.into_iter().flat_map(move |(corner, step)| {
        (0..=last.dot(step).abs()).map(move |along| corner + along * step).filter(move |&place| {
            let level = survey.strength_at(place);
            let (before, after) = (survey.strength_at(place - step), survey.strength_at(place + step));
            f32::from(level) > survey.weak && level > before && level >= after
        })
    })
}

struct Ray {
    start: Vec2,
    direction: Vec2,
    length: i32,
}

impl Ray {
    /// The straight line that stays longest on the edge at `start`.
    fn longest(survey: &Survey, start: IVec2) -> Option<Self> {
        let inner = start.clamp(IVec2::splat(3), survey.end() - 4);
        let around = (0..25).map(|at| doubled(survey.slope(inner + IVec2::new(at % 5, at / 5) - 2)));
        let guess = Vec2::from_angle(around.sum::<Vec2>().to_angle() / 2.0).perp();
        let (cap, floor) = (survey.strength_at(start).saturating_mul(2), (FADING * survey.weak) as u8);
        let first = Self { start: start.as_vec2(), direction: guess, length: 0 };
        let gap = if first.is_hairline(survey, 0) { GAP.1 } else { GAP.0 };
        let follow = |direction: Vec2, stride: usize| {
            let (mut ray, mut sum) = (Self { direction, ..first }, 0);
            for along in (0..).step_by(stride) {
                let level = survey.strength_at(ray.at(along, 0));
                if level > floor {
                    (ray.length, sum) = (along + 1, sum + u32::from(level.min(cap)));
                } else if along > ray.length + gap || survey.inset(ray.at(along, 0)) < -1 {
                    break;
                }
            }
            (sum, ray)
        };
        let fan = (-FAN.0..=FAN.0).map(|turn| guess.rotate(Vec2::from_angle(turn as f32 * FAN.1)));
        let rays = fan.flat_map(|direction| [direction, -direction]).map(|direction| follow(direction, STRIDE));
        rays.max_by_key(|ray| ray.0).map(|(_, ray)| follow(ray.direction, 1).1)
    }

    fn at(&self, along: i32, aside: i32) -> IVec2 {
        // Shifted, since a cast rounds toward zero.
        (self.start + along as f32 * self.direction + aside as f32 * self.direction.perp() + 8.5).as_ivec2() - 8
    }

    /// Like `at`, but aside along a row or column, so that a slanted line steps over no pixel.
    fn across(&self, along: i32, aside: i32) -> IVec2 {
        self.at(along, 0) + aside * if self.direction.x.abs() > self.direction.y.abs() { IVec2::Y } else { IVec2::X }
    }

    fn runs_along(&self, survey: &Survey, place: IVec2) -> bool {
        let slope = survey.slope(place);
        slope.dot(self.direction).abs() <= PARALLEL * slope.length()
    }

    /// Whether both sides look alike.
    fn is_hairline(&self, survey: &Survey, along: i32) -> bool {
        let [left, right] = [-SPREAD, SPREAD].map(|aside| survey.colour(self.at(along, aside)));
        4 * u32::from(difference(left, right)) < u32::from(survey.strength_at(self.at(along, 0)))
    }

    /// A part's edge turns a corner somewhere. A rail leaves the picture again, and a seam is a mere hairline.
    fn is_rail(&self, survey: &Survey) -> bool {
        let share = self.length as f32 / survey.shorter_side();
        let mostly = |least: f32, holds: &dyn Fn(i32) -> bool| {
            (STRIDE * (0..self.length).step_by(STRIDE).filter(|&along| holds(along)).count()) as f32
                > least * self.length as f32
        };
        let leaves = survey.inset(self.at(self.length, 0)) <= SPREAD;
        share > LONG
            && mostly(if leaves { BARE.0 } else { BARE.1 }, &|along| self.runs_along(survey, self.at(along, 0)))
            && (leaves || (share > SEAM && mostly(BARE.1, &|along| self.is_hairline(survey, along))))
    }

    /// Leaves what is stronger than the line is there, or crosses it: a part that lies on it.
    fn wipe(&self, survey: &Survey, strength: &mut [u8]) {
        let is_along = |place: IVec2| self.runs_along(survey, place);
        let peak = |along: i32| (-1..=1).map(|aside| survey.strength_at(self.at(along, aside))).max().unwrap_or(0);
        let typical = |stretch: Range<i32>| f32::from(quantile(stretch.step_by(STRIDE).map(peak), 0.5));
        let overall = typical(0..self.length);
        for from in (0..self.length).step_by(STRETCH as usize / 2) {
            let around = (from - STRETCH / 2).max(0)..(from + STRETCH).min(self.length);
            let usual = typical(around).min(2.0 * overall);
            for along in from - SPREAD..(from + STRETCH / 2).min(self.length) + SPREAD {
                for aside in -SPREAD..=SPREAD {
                    let place = self.across(along, aside);
                    let level = f32::from(survey.strength_at(place));
                    let is_line = || level < WIPED.0 * usual || (level < WIPED.1 * usual && is_along(place));
                    if level > survey.weak && is_line() {
                        strength[survey.index(place)] = 0;
                    }
                }
            }
        }
    }
}
