//! Parts that the ray tracer has no family for: stampings, eggs, biscuits, toys, fuses and circuit boards.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3A, vec2};

use super::{
    canvas::{Dice, Noise, into_box},
    sprite::{DRAWN, Drawing},
};
use crate::Random;

/// Pixels in one unit. A part reaches about one unit from its middle.
const UNIT: f32 = 52.0;

enum Form {
    /// Its half sides, and the roundness of its corners.
    Oblong(Vec2, f32),
    /// Its half axes, and how much blunter one end is.
    Oval(Vec2, f32),
    Polygon(Vec<Vec2>),
}

struct Piece {
    form: Form,
    centre: Vec2,
    way: Vec2,
    /// A hole has none.
    colour: Option<Vec3A>,
    /// Whether it is only printed on the pieces before it.
    is_print: bool,
}

impl Piece {
    fn new(form: Form, centre: Vec2, colour: Vec3A) -> Self {
        Self { form, centre, way: Vec2::X, colour: Some(colour), is_print: false }
    }

    fn depth(&self, place: Vec2) -> f32 {
        let place = (self.way * vec2(1.0, -1.0)).rotate(place - self.centre);
        match &self.form {
            Form::Oblong(half, roundness) => into_box(place, *half, *roundness),
            Form::Oval(half, taper) => {
                (1.0 - (place / half * vec2(1.0, 1.0 + taper * place.x.clamp(-1.0, 1.0))).length()) * half.min_element()
            }
            Form::Polygon(corners) => {
                let (mut nearest, mut sign) = (f32::MAX, -1.0);
                for (&a, &b) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                    let share = ((place - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0);
                    nearest = nearest.min(place.distance_squared(a.lerp(b, share)));
                    if (a.y > place.y) != (b.y > place.y) && ((b - a).perp_dot(place - a) > 0.0) == (b.y > a.y) {
                        sign = -sign;
                    }
                }
                sign * nearest.sqrt()
            }
        }
    }
}

/// A drawing, and the columns at which its pieces meet.
pub(super) fn drawn(dice: &mut Random) -> (Drawing, Vec<f32>) {
    let (base, mut joints) = (dice.colour(), Vec::new());
    let motley = if dice.chance(0.45) { 0.6 } else { 0.0 };
    let colour = |dice: &mut Random| if dice.chance(motley) { dice.colour() } else { base };
    let corner = if dice.chance(0.5) { 0.0 } else { dice.between(0.0, 1.0).powi(2) };
    let (mut bevel, mut ragged) = (if dice.chance(0.4) { 0.0 } else { dice.scale(0.02, 0.3) }, 0.0);
    let mut pieces = Vec::new();
    match dice.count(0, 11) {
        0..=2 => {
            let half = vec2(1.0, dice.scale(0.04, 1.0).max(dice.scale(0.04, 1.0)));
            pieces.push(Piece::new(Form::Oblong(half, corner), Vec2::ZERO, base));
            // Its corners and sides are cut away, which leaves an L, a T, a U or a step.
            for _ in 0..dice.count(0, 4).saturating_sub(1) {
                let along = if dice.chance(0.6) { dice.sign() } else { dice.between(-0.5, 0.5) };
                let cut = half * vec2(dice.between(0.15, 1.5) * along.abs().max(0.35), dice.between(0.3, 1.6));
                let notch = Piece::new(Form::Oblong(cut, corner), half * vec2(along, dice.sign()), base);
                pieces.push(Piece { colour: None, ..notch });
            }
        }
        3 => {
            let (sides, width, dent) = (dice.count(3, 9), dice.between(0.35, 1.0), dice.between(0.0, 0.6));
            let mut corner = |at: usize| {
                let turn = TAU * (at as f32 + dice.between(-0.5, 0.5) * dent) / sides as f32;
                Vec2::from_angle(turn) * vec2(1.0, width) * (1.1 - dice.between(0.0, dent))
            };
            pieces.push(Piece::new(Form::Polygon((0..sides).map(&mut corner).collect()), Vec2::ZERO, base));
        }
        4 | 5 => {
            let half = vec2(1.0, dice.between(0.45, 1.2).min(1.0));
            pieces.push(Piece::new(Form::Oval(half, dice.between(-0.1, 0.2).max(0.0)), Vec2::ZERO, base));
            bevel = if dice.chance(0.7) { half.y } else { bevel };
        }
        6 => {
            let half = vec2(0.95, dice.between(0.5, 0.95));
            pieces.push(Piece::new(Form::Oblong(half, dice.between(0.4, 1.0)), Vec2::ZERO, base));
            (bevel, ragged) = (dice.between(0.1, 0.6), dice.between(0.02, 0.1));
        }
        7 => {
            let half = if dice.chance(0.7) { Vec2::ONE } else { vec2(1.0, dice.between(0.4, 1.0)) };
            let (wall, roundness) = (half.y * dice.between(0.1, 0.8), if half.y == 1.0 { 1.0 } else { corner });
            pieces.push(Piece::new(Form::Oblong(half, roundness), Vec2::ZERO, base));
            let bore = Piece::new(Form::Oblong(half - wall, roundness), Vec2::ZERO, base);
            pieces.push(Piece { colour: dice.chance(0.15).then(|| dice.colour()), ..bore });
        }
        8 | 9 => {
            joints = Vec::from_iter((0..dice.count(1, 4)).map(|_| dice.between(-0.75, 0.75)));
            joints.sort_by(f32::total_cmp);
            let (ends, radius) = ([&[-1.1], &joints[..], &[1.1]].concat(), dice.scale(0.08, 0.45));
            for pair in ends.windows(2) {
                let share = if dice.chance(0.25) { dice.between(0.15, 0.7) } else { dice.between(0.75, 1.1) };
                let (half, roundness) =
                    (vec2((pair[1] - pair[0]) / 2.0 + 0.02, radius * share), corner * share.min(0.6));
                pieces.push(Piece::new(
                    Form::Oblong(half, roundness),
                    Vec2::X * (pair[0] + pair[1]) / 2.0,
                    colour(dice),
                ));
            }
        }
        10 => {
            let trunk = vec2(dice.between(0.3, 0.6), dice.between(0.12, 0.3));
            pieces.push(Piece::new(Form::Oblong(trunk, 0.9), Vec2::ZERO, base));
            for _ in 0..dice.count(2, 6) {
                let (way, half) = (dice.way(), vec2(dice.between(0.2, 0.45), dice.scale(0.05, 0.2)));
                let limb = Form::Oblong(half, 1.0);
                pieces.push(Piece { way, ..Piece::new(limb, 0.75 * way * (trunk + half.x), base) });
            }
            let head = Form::Oval(vec2(0.3, dice.between(0.15, 0.3)), 0.0);
            pieces.push(Piece::new(head, Vec2::X * (trunk.x + 0.2), colour(dice)));
            (bevel, ragged) = (dice.between(0.05, 0.2), 0.02);
        }
        _ => {
            let half = vec2(0.8, dice.between(0.3, 0.7));
            pieces.push(Piece::new(Form::Oblong(half, 0.1 * corner), Vec2::ZERO, base));
            for _ in 0..dice.count(6, 22) {
                let size = vec2(dice.scale(0.03, 0.22), dice.scale(0.03, 0.18));
                let (form, place) = (Form::Oblong(size, dice.count(0, 1) as f32), half * dice.near(1.0));
                let is_print = dice.chance(0.6);
                pieces.push(Piece { is_print, ..Piece::new(form, place, dice.colour()) });
            }
            let (pins, metal) = (dice.count(0, 5), dice.colour());
            for pin in 0..pins {
                let place = vec2(-0.95, half.y * ((2 * pin + 1) as f32 / pins as f32 - 1.0));
                pieces.push(Piece::new(Form::Oblong(vec2(0.25, 0.022), 0.0), place, metal));
            }
        }
    }
    if dice.chance(0.4) {
        let radius = dice.scale(0.04, 0.25);
        for _ in 0..dice.count(1, 6) {
            let hole = Piece::new(Form::Oval(Vec2::splat(radius), 0.0), dice.near(1.0) * vec2(1.0, 0.6), base);
            pieces.push(Piece { colour: None, ..hole });
        }
    }
    if dice.chance(0.35) {
        let ink = dice.colour();
        for _ in 0..dice.count(1, 6) {
            let form = Form::Oblong(vec2(dice.scale(0.03, 0.5), dice.scale(0.02, 0.25)), dice.count(0, 1) as f32);
            pieces.push(Piece { is_print: true, ..Piece::new(form, dice.near(0.7) * vec2(1.0, 0.5), ink) });
        }
    }
    (lit(&pieces, bevel, ragged, dice), joints.iter().map(|joint| DRAWN as f32 / 2.0 + UNIT * joint).collect())
}

/// Edges are rounded over `bevel`, and stray by `ragged`. Without a bevel the part is flat, as a back light shows it.
fn lit(pieces: &[Piece], bevel: f32, ragged: f32, dice: &mut Random) -> Drawing {
    let strays = [0.7, 0.7, 0.1].map(|size| Noise::new(Vec2::splat(size), dice));
    let height = if bevel > 0.0 { bevel * dice.between(1.0, 1.8) } else { dice.scale(0.01, 0.15) };
    let side = DRAWN as usize;
    let surface = Vec::from_iter((0..side * side).map(|at| {
        let place = (vec2((at % side) as f32, (at / side) as f32) - side as f32 / 2.0) / UNIT;
        let place = place + ragged * (vec2(strays[0].at(place), strays[1].at(place)) + 0.15 * strays[2].at(place));
        let (mut depth, mut colour) = (-1.0_f32, Vec3A::ZERO);
        for piece in pieces {
            let own = piece.depth(place);
            depth = match piece.colour {
                None => depth.min(-own),
                Some(_) if piece.is_print => depth,
                Some(_) => depth.max(own),
            };
            colour = piece.colour.filter(|_| own > 0.0).unwrap_or(colour);
        }
        let rise = if bevel > 0.0 { (1.0 - (1.0 - (depth / bevel).clamp(0.0, 1.0)).powi(2)).sqrt() } else { 1.0 };
        (depth, colour, UNIT * bevel * rise, UNIT * height * rise)
    }));
    let lamp = Vec3A::from((dice.way() * dice.between(0.0, 1.3)).extend(1.0)).normalize();
    let (ambient, gloss, tightness) = (dice.between(0.15, 0.9), dice.between(-0.5, 0.8).max(0.0), dice.count(8, 90));
    let shown = |at: usize| {
        let (_, colour, _, height) = Some(surface[at]).filter(|point| point.0 > 0.0)?;
        let slope = |step: usize| surface[at.saturating_sub(step)].2 - surface[(at + step).min(surface.len() - 1)].2;
        let normal = Vec3A::new(slope(1), slope(side), 2.0).normalize();
        let glint =
            gloss * (1.0 - normal.z.powi(200)) * normal.dot((lamp + Vec3A::Z).normalize()).powi(tightness as i32);
        Some((colour * (ambient + (1.0 - ambient) * normal.dot(lamp).max(0.0) / lamp.z) + glint.abs(), height))
    };
    (0..side * side).map(shown).collect()
}
