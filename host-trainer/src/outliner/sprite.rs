//! A part as it is seen from above, ready to be laid anywhere.

use edge_runtime::simulation::{Design, Family, RandomStation};
use glam::{IVec2, Vec2, Vec3A, Vec4};
use image::{GrayImage, Luma};
use imageproc::{
    distance_transform::euclidean_squared_distance_transform,
    region_labelling::{Connectivity, connected_components},
};
use rand::RngExt;

use super::{canvas::Dice, shapes};
use crate::Random;

/// Of the square that a part is drawn in, in pixels.
pub(super) const DRAWN: u32 = 150;
const TRACED_SHARE: f32 = 0.55;
const MIN_PIXELS: usize = 150;

/// Row by row: the colour as a camera gives it, and the height in pixels.
pub(super) type Drawing = Vec<Option<(Vec3A, f32)>>;

/// Its frame is that of its circle: from the centre, in diameters.
pub(super) struct Sprite {
    size: IVec2,
    centre: Vec2,
    pub diameter: f32,
    /// The colour, and 255 where there is one.
    colours: Vec<[u8; 4]>,
    /// The height and the distance from the rim, in pixels.
    relief: Vec<[u8; 2]>,
    pub rim: Vec<Vec2>,
    /// The places along its length at which its pieces meet.
    pub joints: Vec<f32>,
    pub mean: Vec3A,
    /// Whether it is about as deep and as tall as a ball.
    pub is_plump: bool,
    pub is_slender: bool,
}

impl Sprite {
    pub fn new(dice: &mut Random) -> Self {
        let is_traced = dice.chance(TRACED_SHARE);
        loop {
            let (drawing, joints) = if is_traced { (traced(dice), Vec::new()) } else { shapes::drawn(dice) };
            if let Some(sprite) = Self::of(&drawing, &joints) {
                return sprite;
            }
        }
    }

    /// The largest piece of a drawing, unless that is tiny or reaches its border.
    fn of(drawing: &Drawing, joints: &[f32]) -> Option<Self> {
        let drawn = |x: u32, y: u32| drawing[(y * DRAWN + x) as usize];
        let covered = GrayImage::from_fn(DRAWN, DRAWN, |x, y| Luma([drawn(x, y).is_some().into()]));
        let labels = connected_components(&covered, Connectivity::Eight, Luma([0]));
        let mut areas = vec![0; *labels.iter().max()? as usize + 1];
        labels.iter().filter(|&&label| label != 0).for_each(|&label| areas[label as usize] += 1);
        let (largest, &area) = areas.iter().enumerate().max_by_key(|piece| piece.1)?;
        let outside = GrayImage::from_fn(DRAWN, DRAWN, |x, y| Luma([(labels[(x, y)][0] as usize != largest).into()]));
        let depths = euclidean_squared_distance_transform(&outside);
        let rim = depths.enumerate_pixels().filter(|pixel| pixel.2[0] == 1.0);
        let rim = Vec::from_iter(rim.map(|(x, y, _)| IVec2::new(x as i32, y as i32)));
        let low = rim.iter().copied().reduce(IVec2::min)? - 1;
        let size = rim.iter().copied().reduce(IVec2::max)? + 2 - low;
        if area < MIN_PIXELS || low.min_element() < 0 || (low + size).max_element() > DRAWN as i32 {
            return None;
        }
        let rim = Vec::from_iter(rim.iter().map(|place| (place - low).as_vec2()));
        let farthest = |from: Vec2| rim.iter().copied().max_by_key(|place| place.distance_squared(from) as u32);
        let centre =
            (4..24).try_fold(size.as_vec2() / 2.0, |at, step| Some(at.lerp(farthest(at)?, 1.0 / step as f32)))?;
        let diameter = 2.0 * centre.distance(farthest(centre)?) + 1.0;
        let (mut colours, mut relief, mut sum) = (Vec::new(), Vec::new(), Vec3A::ZERO);
        for (x, y) in (0..size.y).flat_map(|y| (0..size.x).map(move |x| ((low.x + x) as u32, (low.y + y) as u32))) {
            let shown = drawn(x, y).filter(|_| outside[(x, y)][0] == 0);
            let (colour, height) = shown.unwrap_or_default();
            let levels = colour.extend(f32::from(shown.is_some())) * 255.0;
            colours.push(levels.to_array().map(|level| level as u8));
            relief.push([height.ceil() as u8, depths[(x, y)][0].sqrt() as u8]);
            sum += colour.min(Vec3A::ONE);
        }
        Some(Self {
            size,
            centre,
            diameter,
            is_plump: relief.iter().any(|&[height, depth]| f32::from(height.min(depth)) > 0.27 * diameter),
            is_slender: (area as f32) < 0.27 * diameter * diameter,
            colours,
            relief,
            rim: rim.iter().map(|place| (place - centre) / diameter).collect(),
            joints: joints.iter().map(|joint| (joint - low.x as f32 - centre.x) / diameter).collect(),
            mean: sum / area as f32,
        })
    }

    /// The colour times the coverage and then that coverage; and the height and the depth, in diameters.
    #[inline]
    pub fn at(&self, place: Vec2) -> Option<(Vec4, [f32; 2])> {
        let place = self.centre + place * self.diameter;
        let corner = place.as_ivec2();
        if place.min_element() < 0.0 || corner.cmpge(self.size - 1).any() {
            return None;
        }
        let (first, share) = ((corner.y * self.size.x + corner.x) as usize, place - corner.as_vec2());
        let near = [first, first + 1, first + self.size.x as usize, first + self.size.x as usize + 1];
        let [a, b, c, d] = near.map(|at| Vec4::from(self.colours[at].map(f32::from)));
        let colour = a.lerp(b, share.x).lerp(c.lerp(d, share.x), share.y) / 255.0;
        let relief = || [0, 1].map(|kind| near.iter().fold(0, |most, &at| most.max(self.relief[at][kind])));
        (colour.w > 0.0).then(|| (colour, relief().map(|pixels| f32::from(pixels) / self.diameter)))
    }
}

fn traced(dice: &mut Random) -> Drawing {
    let design = Design::new(Family::ALL[dice.count(0, Family::ALL.len() - 1)], dice.random());
    let station = RandomStation::new(dice.random());
    let station = if dice.chance(0.55) { station.flattened() } else { station };
    let (exposure, gamma) = (dice.scale(0.7, 2.5), dice.between(0.45, 1.0));
    let develop = |(colour, height)| ((exposure * Vec3A::from(colour)).max(Vec3A::ZERO).powf(gamma), height);
    station.cut_out(&design, DRAWN, dice.random()).into_iter().map(|pixel| pixel.map(develop)).collect()
}
