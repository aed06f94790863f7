//! The usual station: parts lie flat, at any angle, under one camera and one light. Some of them are damaged.

use std::f32::consts::TAU;

use glam::{Mat3, Vec2, vec3};
use rand::{RngExt, SeedableRng};

use super::{
    Design, Random,
    random_station::camera::Camera,
    render::{Film, Light, Stage, Surface},
    solid::{Axis, Section, Solid},
};
use crate::vision::picture::Picture;

/// The picture's side, in lengths of a part of scale 1. At over two, it is not taken for a crop.
const MARGIN: f32 = 2.2;
const SHADOW_STEP: u32 = 3;

/// What may be wrong with a part.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Defect {
    /// A piece is broken from its rim.
    Chip,
    /// It has a hole too many.
    Hole,
    /// Something sticks to its rim.
    Burr,
    /// A blot of another colour.
    Stain,
    /// A thin line of another colour.
    Scratch,
}

impl Defect {
    /// Every kind.
    pub const ALL: &[Self] = &[Self::Chip, Self::Hole, Self::Burr, Self::Stain, Self::Scratch];
}

/// One part, as it comes down the belt.
#[derive(Debug, Clone, Copy)]
pub struct Specimen {
    /// Picks its stains, its place under the lamps, and its defect's place.
    pub seed: u64,
    /// How far it is turned.
    pub radians: f32,
    /// Its size, in that of the station's parts.
    pub scale: f32,
    /// Whether it is the other hand.
    pub is_mirrored: bool,
    /// A defect, and its width as a share of the part's length.
    pub defect: Option<(Defect, f32)>,
}

impl Specimen {
    /// A good part, at the angle that `seed` picks.
    pub fn good(seed: u64) -> Self {
        let radians = Random::seed_from_u64(!seed).random_range(0.0..TAU);
        Self { seed, radians, scale: 1.0, is_mirrored: false, defect: None }
    }
}

/// The conditions that all pictures from one such station share.
#[derive(Debug, Clone)]
pub struct FixedStation {
    light: Light,
    unevenness: f32,
    /// How far from under the camera parts are seen, in radians.
    slant: f32,
    camera: Camera,
    /// A part's length in pixels.
    length: f32,
}

impl FixedStation {
    /// The station that `seed` picks.
    pub fn new(seed: u64) -> Self {
        let random = &mut Random::seed_from_u64(seed);
        Self {
            light: Light::new(random),
            unevenness: random.random_range(0.02..0.1),
            slant: random.random_range(0.01..0.12),
            camera: Camera::new(random),
            length: random.random_range(110.0..190.0),
        }
    }

    /// The same station as it should be built: under even light, and seen from straight above. Its good parts are very alike.
    pub fn well_built(self) -> Self {
        Self {
            light: Light::even(self.light.floor),
            unevenness: 0.0,
            slant: 0.001,
            camera: self.camera.steady(),
            ..self
        }
    }

    /// A picture of one specimen of a design.
    pub fn photograph(&self, design: &Design, specimen: Specimen) -> Picture {
        let random = &mut Random::seed_from_u64(specimen.seed);
        let (stage, pose) = (self.stage(random), pose(design, specimen, random));
        let mut film = Film::new((MARGIN * self.length) as u32, SHADOW_STEP);
        let centre = film.side() as f32 / 2.0 + 0.1 * self.length * (Vec2::new(random.random(), random.random()) - 0.5);
        self.draw(&stage, &mut film, (design, specimen, pose), centre, random);
        self.camera.develop(film, stage.light.floor, 1.0, random)
    }

    /// A picture of two specimens side by side. They touch at a `closeness` of 0, and at 1 the second lies right on the first.
    pub fn photograph_pair(&self, design: &Design, specimens: [Specimen; 2], closeness: f32) -> Picture {
        let random = &mut Random::seed_from_u64(specimens[0].seed);
        let (stage, side) = (self.stage(random), ((MARGIN + 1.0) * self.length) as u32);
        let (parts, middle) = (specimens.map(|each| (design, each, pose(design, each, random))), side as f32 / 2.0);
        let [left, right] = parts.map(|part| {
            let mut alone = Film::new(side, SHADOW_STEP);
            self.draw(&stage, &mut alone, part, Vec2::splat(middle), random);
            alone
        });
        let reach = |y: u32| {
            let end = (0..side).rfind(|&x| left.part_at(x, y).is_some())?;
            (end + 1).checked_sub((0..side).find(|&x| right.part_at(x, y).is_some())?)
        };
        let apart = (1.0 - closeness) * (0..side).filter_map(reach).max().unwrap_or(0) as f32;
        let mut film = Film::new(side, SHADOW_STEP);
        for (part, way) in parts.into_iter().zip([-0.5, 0.5]) {
            self.draw(&stage, &mut film, part, Vec2::new(middle + way * apart, middle), random);
        }
        self.camera.develop(film, stage.light.floor, 1.0, random)
    }

    fn stage(&self, random: &mut Random) -> Stage {
        let lean = Mat3::from_rotation_z(random.random_range(0.0..TAU));
        let view = lean * Mat3::from_rotation_x(self.slant * random.random::<f32>().sqrt()) * lean.transpose();
        Stage { light: self.light.shifted(self.unevenness, random), view, distance: 6.0, has_floor: true }
    }

    fn draw(&self, stage: &Stage, film: &mut Film, part: (&Design, Specimen, Pose), centre: Vec2, random: &mut Random) {
        let (design, specimen, Pose { to_belt, roll }) = part;
        let (damaged, blot) = damage(design, specimen, Mat3::from_rotation_x(-roll));
        let surface = Surface::new(&damaged, random.random()).with_blot(blot);
        stage.draw(film, &surface, to_belt, (centre, specimen.scale * self.length), random);
    }
}

#[derive(Clone, Copy)]
struct Pose {
    to_belt: Mat3,
    roll: f32,
}

fn pose(design: &Design, specimen: Specimen, random: &mut Random) -> Pose {
    let roll = if design.rolls { random.random_range(0.0..TAU) } else { 0.0 };
    let hand = Mat3::from_diagonal(vec3(1.0, if specimen.is_mirrored { -1.0 } else { 1.0 }, 1.0));
    Pose { to_belt: Mat3::from_rotation_z(specimen.radians) * hand * Mat3::from_rotation_x(roll), roll }
}

impl Design {
    /// The same part, from a batch that is this share darker.
    pub fn darkened(&self, share: f32) -> Self {
        let mut darker = self.clone();
        darker.finish.colour *= 1.0 - share;
        darker
    }

    /// The same part, with a piece broken from its rim that is this share of its length wide.
    pub fn chipped(&self, width: f32, seed: u64) -> Self {
        damage(self, Specimen { defect: Some((Defect::Chip, width)), ..Specimen::good(seed) }, Mat3::IDENTITY).0
    }
}

/// The design with its defect where the camera sees it, and any blot on it. `to_design` turns the belt's axes into its.
fn damage(design: &Design, specimen: Specimen, to_design: Mat3) -> (Design, Option<Solid>) {
    let mut damaged = design.clone();
    let Some((defect, width)) = specimen.defect else { return (damaged, None) };
    let random = &mut Random::seed_from_u64(specimen.seed ^ design.seed);
    let [low, high] = design.bounds;
    let (middle, reach) = ((low + high) / 2.0, (high - low).length() / 2.0);
    let radius = width * (high - low).max_element() / 2.0;
    let at = |place: Vec2, height: f32| middle + to_design * place.extend(height);
    let top = |place: Vec2| {
        (-40..40).map(|step| at(place, -step as f32 * reach / 40.0)).find(|&at| design.distance(at) < 0.01)
    };
    let places: Vec<Vec2> =
        (0..400).map(|_| reach * (2.0 * Vec2::new(random.random(), random.random()) - 1.0)).collect();
    let on_part = Vec::from_iter(places.into_iter().filter(|&place| top(place).is_some()));
    let way = Vec2::from_angle(random.random_range(0.0..TAU));
    let rim = on_part.iter().max_by(|a, b| a.dot(way).total_cmp(&b.dot(way)));
    let is_well_inside =
        |place: &&Vec2| [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y].iter().all(|&way| top(**place + way * radius).is_some());
    let inside = on_part.iter().find(is_well_inside).or(on_part.first());
    let place = if matches!(defect, Defect::Chip | Defect::Burr) { rim } else { inside };
    let Some(point) = place.and_then(|&place| top(place)) else { return (damaged, None) };
    let axis = Axis::Along(to_design * Mat3::from_rotation_z(way.to_angle()));
    let through = Solid::new(Section::Round, axis, point, radius, 3.0);
    match defect {
        Defect::Chip | Defect::Hole => damaged.holes.push(through),
        Defect::Burr => {
            let centre = point + to_design * (0.5 * radius * way).extend(-radius / 2.0);
            damaged.solids.push(Solid::new(Section::Polygon(5), axis, centre, radius, radius / 2.0));
        }
        Defect::Stain => return (damaged, Some(through)),
        Defect::Scratch => {
            return (damaged, Some(Solid::new(Section::Oblong(0.2 * radius, 0.0), axis, point, 2.5 * radius, 3.0)));
        }
    }
    (damaged, None)
}
