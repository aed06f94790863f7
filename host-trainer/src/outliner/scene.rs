//! One window to learn from: a few parts on a belt, and the truth.

use std::{array, f32::consts::FRAC_PI_2, ops::Range};

use edge_runtime::{
    outliner::{self, MAPS, SIDE, SPAN},
    picture::Picture,
};
use glam::{Affine2, Vec2, Vec3A, Vec4Swizzles, vec2};

use super::{
    belt::belt,
    camera::{Exposure, photograph, shadows},
    canvas::{AREA, Dice, MIDDLE, blur},
    dress::Dress,
    kind::Kind,
    sprite::Sprite,
};
use crate::Random;

/// A part must differ from the belt by this much on average, and by this share of the belt's own grain, or nobody could see it.
const VISIBLE: (f32, f32) = (0.02, 1.5);
/// Places among the maps.
pub(super) const PART: usize = 1;
pub(super) const CONTACT: usize = 2;

pub(super) struct Window {
    pub picture: Picture,
    /// The columns and rows that lie on the camera's picture.
    shown: [Range<usize>; 2],
    /// In the order of [`outliner::Odds`].
    pub truth: [Vec<f32>; MAPS],
}

#[derive(Clone)]
struct Laid<'a> {
    sprite: &'a Sprite,
    dress: Dress,
    to_window: Affine2,
    /// Whether it lies on the parts before it.
    is_on_top: bool,
}

impl Window {
    pub fn new(sprites: &[Sprite], dice: &mut Random) -> Self {
        let kind = Kind::new(dice);
        loop {
            if let Some(window) = Self::attempt(sprites, kind, dice) {
                return window;
            }
        }
    }

    pub fn planes(&self) -> Vec<u8> {
        outliner::planes(&self.picture, &self.shown)
    }

    fn attempt(sprites: &[Sprite], kind: Kind, dice: &mut Random) -> Option<Self> {
        let colour = dice.colour().lerp(Vec3A::splat(0.7), 0.3 * dice.count(0, 1) as f32);
        let parts = if kind.is_empty { Vec::new() } else { arrange(sprites, colour, kind, dice) };
        let apart = dice.between(-20.0, 20.0);
        let reach = |way: Vec2| {
            parts.first().map_or(apart, |main| main.rim().map(|at| (at - MIDDLE).dot(way)).fold(f32::MIN, f32::max))
        };
        let mut pixels = belt(colour, kind, reach, dice);

        let layers = Vec::from_iter(parts.iter().map(Laid::pixels));
        let (mut heights, mut overlap) = (vec![0.0_f32; AREA], vec![0.0_f32; AREA]);
        let (mut masks, mut any) = (Vec::<Vec<f32>>::new(), vec![0.0_f32; AREA]);
        for (part, layer) in parts.iter().zip(&layers) {
            let lift =
                if part.is_on_top { layer.iter().map(|pixel| heights[pixel.at]).fold(0.0, f32::max) } else { 0.0 };
            let mut mask = vec![0.0; AREA];
            for &Pixel { at, cover, height, .. } in layer {
                masks.iter_mut().for_each(|under| under[at] = under[at].min(1.0 - cover));
                overlap[at] = overlap[at].max(if part.is_on_top { cover.min(any[at]) } else { 0.0 });
                (mask[at], any[at]) = (cover, (any[at] + cover).min(1.0));
                if cover > 0.5 && !part.dress.is_clear() {
                    heights[at] = lift + height.max(0.5);
                }
            }
            masks.push(mask);
        }
        let [on_belt, on_parts] = shadows(&heights, dice);
        pixels.iter_mut().zip(on_belt).for_each(|(pixel, light)| *pixel *= light);
        if let Some(main) = parts.first().filter(|_| dice.chance(0.1)) {
            mirror(&mut pixels, &masks[0], main.sprite.mean, dice);
        }
        let (mut bare, crevice) = (pixels.clone(), dice.between(0.3, 1.2).min(1.0));
        let mut covered = vec![0.0_f32; AREA];
        for (part, layer) in parts.iter().zip(&layers) {
            // Little light gets in where parts meet.
            let mut others = covered.clone();
            blur(&mut others, Vec2::splat(if covered.contains(&1.0) { 0.6 } else { 0.0 }));
            for &Pixel { at, cover, colour, place, depth, .. } in layer {
                let shade = if part.is_on_top { 1.0 } else { 1.0 - (1.0 - crevice) * (2.0 * others[at]).min(1.0) };
                let shown = part.dress.on(colour, place, depth, part.sprite.mean, pixels[at]) * on_parts[at] * shade;
                (pixels[at], covered[at]) = (pixels[at].lerp(shown, cover), covered[at].max(cover));
            }
        }
        let exposure = Exposure::new(colour, kind, dice);
        [&mut pixels, &mut bare].into_iter().for_each(|pixels| exposure.apply(pixels));
        let steps = (0..AREA - 2 * SIDE).step_by(7).map(|at| (bare[at] - bare[at + 2 * SIDE]).abs().max_element());
        let visible = VISIBLE.0.max(VISIBLE.1 * 7.0 * steps.sum::<f32>() / AREA as f32);
        for mask in &masks {
            let contrasts =
                (0..AREA).filter(|&at| mask[at] > 0.0).map(|at| mask[at] * (pixels[at] - bare[at]).abs().max_element());
            if contrasts.sum::<f32>() < visible * mask.iter().sum::<f32>() {
                return None;
            }
        }

        let [rim, contact] = borders(&masks);
        let (picture, truth) = (photograph(pixels, dice), [rim, any, contact, overlap]);
        let mut window = Self { picture, shown: [0..SIDE, 0..SIDE], truth };
        if dice.chance(0.2) {
            window.end_picture(reach, dice);
        }
        Some(window)
    }

    /// Where the camera's picture ends, a window repeats its last pixels.
    fn end_picture(&mut self, reach: impl Fn(Vec2) -> f32, dice: &mut Random) {
        let is_crop = dice.chance(0.4);
        let [left, top, right, bottom] = [-Vec2::X, -Vec2::Y, Vec2::X, Vec2::Y].map(|way| {
            let gap = match (is_crop, dice.chance(0.35)) {
                (true, _) => dice.between(0.0, 14.0),
                (false, true) => dice.between(-30.0, 25.0),
                (false, false) => SIDE as f32,
            };
            (reach(way) + gap).clamp(8.0, MIDDLE.x) as usize
        });
        self.shown = [SIDE / 2 - left..SIDE / 2 + right, SIDE / 2 - top..SIDE / 2 + bottom];
        let source = |at: u32, shown: &Range<usize>| at.clamp(shown.start as u32, shown.end as u32 - 1);
        let [columns, rows] = &self.shown;
        self.picture =
            Picture::from_fn(SIDE as u32, SIDE as u32, |x, y| self.picture[(source(x, columns), source(y, rows))]);
        for at in (0..AREA).filter(|at| !columns.contains(&(at % SIDE)) || !rows.contains(&(at / SIDE))) {
            self.truth.iter_mut().for_each(|map| map[at] = 0.0);
        }
    }
}

/// What a part shows in one pixel of the window.
struct Pixel {
    at: usize,
    cover: f32,
    colour: Vec3A,
    /// In the part's frame.
    place: Vec2,
    depth: f32,
    height: f32,
}

impl Laid<'_> {
    fn rim(&self) -> impl Iterator<Item = Vec2> {
        self.sprite.rim.iter().map(|&place| self.to_window.transform_point2(place))
    }

    fn pixels(&self) -> Vec<Pixel> {
        let (to_part, diameter) = (self.to_window.inverse(), self.to_window.matrix2.determinant().abs().sqrt());
        let step = self.sprite.diameter / diameter;
        let spread: &[Vec2] = if step > 1.7 {
            &[vec2(-0.37, -0.12), vec2(0.12, -0.37), vec2(0.37, 0.12), vec2(-0.12, 0.37)]
        } else {
            &[Vec2::ZERO]
        };
        let [low, high] = self.rim().fold([Vec2::MAX, Vec2::MIN], |[low, high], at| [low.min(at), high.max(at)]);
        let [columns, rows] =
            array::from_fn(|axis| (low[axis] - 2.0) as usize..((high[axis] + 3.0) as usize).min(SIDE));
        let pixel = |x: usize, y: usize| {
            let middle = vec2(x as f32, y as f32) + 0.5;
            let samples = spread.iter().filter_map(|&offset| self.sprite.at(to_part.transform_point2(middle + offset)));
            let (sum, [height, depth]) = samples.reduce(|sum, sample| (sum.0 + sample.0, sample.1))?;
            let cover = (0.5 + (sum.w / spread.len() as f32 - 0.5) / step.min(1.0)).clamp(0.0, 1.0);
            let (colour, place) = (Vec3A::from(sum.xyz()) / sum.w, to_part.transform_point2(middle));
            Some(Pixel { at: y * SIDE + x, cover, colour, place, depth, height: height * diameter })
        };
        rows.flat_map(|y| columns.clone().filter_map(move |x| pixel(x, y))).collect()
    }
}

/// The main part first.
fn arrange<'a>(sprites: &'a [Sprite], belt: Vec3A, kind: Kind, dice: &mut Random) -> Vec<Laid<'a>> {
    let Kind { share, is_heap, is_strewn, .. } = kind;
    let (astray, company) = if share > 0.8 { (6.0, 0.4) } else { (8.0 / share.max(0.3), 0.85) };
    // The belt between them is easily taken for a pale part.
    let are_slender = is_strewn && share < 0.8 && dice.chance(0.5);
    let pick = |dice: &mut Random| {
        let first = dice.count(0, sprites.len() - 1);
        let sprite = sprites[first..]
            .iter()
            .find(|sprite| if is_heap { sprite.is_plump } else { sprite.is_slender || !are_slender })
            .unwrap_or(&sprites[first]);
        let (dress, narrowing) = (
            Dress::new(sprite, belt, kind, dice),
            if dice.chance(0.3) && !is_heap { dice.between(0.55, 1.1) } else { 1.0 },
        );
        Laid { sprite, dress, to_window: Affine2::from_scale(vec2(1.0, narrowing * dice.sign())), is_on_top: false }
    };
    let placed = |part: &Laid<'a>, diameter: f32, turn: f32, centre: Vec2| Laid {
        to_window: Affine2::from_scale_angle_translation(Vec2::splat(diameter), turn, centre) * part.to_window,
        ..part.clone()
    };
    let (main, diameter) = (pick(dice), share * SIDE as f32 / SPAN);
    let turn = if dice.chance(0.1) { FRAC_PI_2 * dice.count(0, 3) as f32 } else { dice.way().to_angle() };
    let mut parts = vec![placed(&main, diameter, turn, MIDDLE + dice.near(astray))];
    if kind.is_in_rows {
        let (first, along) = (parts[0].to_window.translation, Vec2::from_angle(turn));
        let pitch = diameter * vec2(dice.between(1.1, 1.8), dice.between(1.1, 2.5));
        let places =
            (-5..=5).flat_map(|y| (-5..=5).map(move |x| first + along.rotate(pitch * vec2(x as f32, y as f32))));
        for place in
            places.filter(|&place| place != first && (place - MIDDLE).abs().max_element() < MIDDLE.x + diameter / 2.0)
        {
            parts.push(placed(&main, diameter, turn + dice.between(-0.2, 0.2), place + dice.near(0.05 * diameter)));
        }
        return parts;
    }
    let crowd =
        if is_heap || dice.chance(if is_strewn { 0.45 } else { 0.1 }) { 2.5 / share + 3.0 } else { 1.3 / share };
    let count = if is_heap || dice.chance(company) { dice.count(1, (crowd as usize).max(1)) } else { 0 };
    let alike = if is_heap || dice.chance(0.55) { 0.9 } else { 0.1 };
    for _ in 0..count {
        let (mut other, size) =
            if dice.chance(alike) { (main.clone(), diameter) } else { (pick(dice), diameter * dice.scale(0.35, 1.5)) };
        if is_heap {
            other.dress.vary(dice);
        }
        let (is_aligned, beside) = (dice.chance(0.15), parts[dice.count(0, parts.len() - 1)].to_window.translation);
        let square = |dice: &mut Random| turn + FRAC_PI_2 * dice.count(0, 3) as f32 + dice.between(-0.06, 0.06);
        let (own_turn, way) = if is_aligned {
            (square(dice), Vec2::from_angle(square(dice)))
        } else {
            (dice.way().to_angle(), dice.way())
        };
        let mut part = placed(&other, size, own_turn, beside + way.perp() * diameter * dice.between(-0.3, 0.3));
        let touching = clearance(&parts, &part, way);
        let gap = match dice.count(0, 19) {
            0..=16 if is_strewn => dice.scale(2.0, 22.0),
            0..=11 => dice.between(if is_aligned { 0.7 } else { -0.6 }, 1.5),
            12..=17 => dice.scale(1.5, 25.0),
            _ => -size.min(diameter) * dice.between(0.15, 0.7),
        };
        part.is_on_top = gap < -1.0;
        part.to_window.translation += way * (touching + gap);
        parts.push(part);
    }
    if share < 0.8 && dice.chance(0.4) {
        // As the station first sees them: all in the middle.
        let [low, high] = parts
            .iter()
            .flat_map(Laid::rim)
            .fold([Vec2::MAX, Vec2::MIN], |[low, high], at| [low.min(at), high.max(at)]);
        parts.iter_mut().for_each(|part| part.to_window.translation += MIDDLE - low.midpoint(high));
    }
    parts
}

/// How far a part must move along `way` to come clear of the others.
fn clearance(others: &[Laid], part: &Laid, way: Vec2) -> f32 {
    const LANES: usize = 256;
    let lane = |place: Vec2| (((place - MIDDLE).perp_dot(way) / 2.0 + LANES as f32 / 2.0) as usize).min(LANES - 1);
    let mut fronts = [f32::MIN; LANES];
    others.iter().flat_map(Laid::rim).for_each(|place| fronts[lane(place)] = fronts[lane(place)].max(place.dot(way)));
    part.rim().map(|place| fronts[lane(place)] - place.dot(way)).fold(0.0, f32::max)
}

/// Each part's rim, and where two parts are both within a pixel or two.
fn borders(masks: &[Vec<f32>]) -> [Vec<f32>; 2] {
    let (mut rim, mut near) = (vec![0.0_f32; AREA], vec![[0.0_f32; 2]; AREA]);
    for mask in masks {
        for at in (SIDE..AREA - SIDE).filter(|at| (1..SIDE - 1).contains(&(at % SIDE))) {
            rim[at] = rim[at]
                .max(Vec2::new(mask[at + 1] - mask[at - 1], mask[at + SIDE] - mask[at - SIDE]).length().min(1.0));
        }
        if masks.len() > 1 {
            let mut soft = mask.clone();
            blur(&mut soft, Vec2::splat(1.6));
            near.iter_mut()
                .zip(soft)
                .for_each(|([most, next], own)| (*most, *next) = (most.max(own), next.max(most.min(own))));
        }
    }
    [rim, near.into_iter().map(|[_, next]| (14.0 * next - 0.2).clamp(0.0, 1.0)).collect()]
}

/// A glossy belt shows a faint image of a part beside it.
fn mirror(pixels: &mut [Vec3A], mask: &[f32], colour: Vec3A, dice: &mut Random) {
    let (mut image, shift, depth) = (mask.to_vec(), dice.near(14.0).as_ivec2(), dice.between(0.08, 0.35));
    blur(&mut image, Vec2::splat(dice.scale(1.0, 4.0).powi(2)));
    for (at, pixel) in pixels.iter_mut().enumerate() {
        let [x, y] = [(at % SIDE, shift.x), (at / SIDE, shift.y)]
            .map(|(at, by)| at.saturating_add_signed(by as isize).min(SIDE - 1));
        *pixel = pixel.lerp(colour, depth * image[y * SIDE + x]);
    }
}
