//! Made-up parts: solids joined and drilled, and a finish.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use strum::VariantArray;

use super::{shapes::ShapeBuilder, solid::Solid};

/// A twin's shape differs from its original's at no less than this share of the places that either fills.
const TWIN_DIFFERENCE: f32 = 0.08;
const TWIN_ATTEMPTS: u64 = 8;
/// From above, a shape is looked at in so many steps each way from its middle.
const TOP_STEPS: i32 = 20;

/// A kind of part. Its members differ in proportions and features.
#[derive(Debug, Clone, Copy, PartialEq, Eq, VariantArray)]
#[non_exhaustive]
pub enum Family {
    /// Bolts, screws and rivets.
    Screw,
    /// Nuts, washers and bushes.
    Ring,
    /// Stepped pins and fittings.
    Shaft,
    /// Flat, drilled and notched.
    Plate,
    /// Bent sheet.
    Bracket,
    /// Toothed wheels.
    Gear,
    /// Irregular mouldings.
    Block,
    /// Flanges, pulleys, cups and caps.
    Wheel,
    /// Thin sheet with many bends, holes and studs.
    Sheet,
    /// Boxes, cages and clips.
    Housing,
    /// Bodies with rows of studs, pins or sockets.
    Brick,
    /// Hooks, clips and coils.
    Wire,
    /// Links or beads in a row.
    Chain,
    /// Rods, tubes and bars, joined at any angle.
    Assembly,
}

impl Family {
    /// Every family.
    pub const ALL: &[Self] = Self::VARIANTS;
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Finish {
    pub colour: Vec3,
    /// From 0 for matt plastic to 1 for a mirror.
    pub mirror: f32,
    /// How much the surface scatters what it mirrors.
    pub grain: f32,
}

/// One class of generated part.
#[derive(Debug, Clone)]
pub struct Design {
    pub(super) solids: Vec<Solid>,
    pub(super) holes: Vec<Solid>,
    /// The corners of a box around it.
    pub(super) bounds: [Vec3; 2],
    pub(super) finish: Finish,
    /// Whether it can lie at any angle about its length.
    pub(super) rolls: bool,
    /// Picks its markings.
    pub(super) seed: u64,
}

impl Design {
    /// The member of `family` that `seed` picks.
    pub fn new(family: Family, seed: u64) -> Self {
        let mut shape = ShapeBuilder::new(seed);
        match family {
            Family::Screw => shape.screw(),
            Family::Ring => shape.ring(),
            Family::Shaft => shape.shaft(),
            Family::Plate => drop(shape.plate()),
            Family::Bracket => shape.bracket(),
            Family::Gear => shape.gear(),
            Family::Block => shape.block(),
            Family::Wheel => shape.wheel(),
            Family::Sheet => shape.sheet(),
            Family::Housing => shape.housing(),
            Family::Brick => shape.brick(),
            Family::Wire => shape.wire(),
            Family::Chain => shape.chain(),
            Family::Assembly => shape.assembly(),
        }
        let finish = shape.finish(match family {
            Family::Brick => 0.15,
            Family::Block | Family::Wheel | Family::Housing | Family::Assembly => 0.5,
            _ => 0.82,
        });
        let rolls = matches!(family, Family::Screw | Family::Shaft | Family::Chain);
        Self { bounds: bounds(&shape.solids), solids: shape.solids, holes: shape.holes, finish, rolls, seed }
    }

    /// A near twin, with another length or a hole or a piece more or less; or, failing that, in another finish.
    pub fn twin(&self, seed: u64) -> Self {
        let varied = |attempt: u64| {
            let mut shape = ShapeBuilder::new(seed.wrapping_add(attempt));
            (shape.solids, shape.holes) = (self.solids.clone(), self.holes.clone());
            shape.vary();
            Self { bounds: bounds(&shape.solids), solids: shape.solids, holes: shape.holes, ..*self }
        };
        (0..TWIN_ATTEMPTS)
            .map(varied)
            .find(|twin| self.difference(twin) >= TWIN_DIFFERENCE)
            .unwrap_or_else(|| self.dyed(seed))
    }

    /// A near twin that differs where a camera above it can see, when both are drawn equally long.
    pub fn twin_from_above(&self, seed: u64) -> Self {
        let own = self.heights();
        let shows = |twin: &Self| {
            let either = own.iter().zip(twin.heights()).filter(|(own, other)| own.or(*other).is_some());
            let differs =
                Vec::from_iter(either.map(|(own, other)| own.zip(other).is_none_or(|(a, b)| (a - b).abs() > 2)));
            differs.iter().filter(|&&differs| differs).count() as f32 >= TWIN_DIFFERENCE * differs.len() as f32
        };
        let mut twins = (0..TWIN_ATTEMPTS).map(|attempt| self.twin(seed.wrapping_add(attempt << 32)));
        twins.find(shows).unwrap_or_else(|| self.dyed(seed))
    }

    fn dyed(&self, seed: u64) -> Self {
        Self { finish: ShapeBuilder::new(seed).finish(0.0), ..self.clone() }
    }

    /// The height of its top, in steps from its middle, at a place that is given in such steps.
    fn top(&self, at: Vec2) -> Option<i32> {
        let [low, high] = self.bounds;
        let (middle, step) = ((low + high) / 2.0, (high - low).length() / 2.0 / TOP_STEPS as f32);
        (-TOP_STEPS..TOP_STEPS).rfind(|&z| self.distance(middle + step * at.extend(z as f32)) < step / 2.0)
    }

    fn heights(&self) -> Vec<Option<i32>> {
        top_places().map(|at| self.top(at)).collect()
    }

    /// The same shape, made of what `other` is made of.
    pub fn made_like(self, other: &Self) -> Self {
        Self { finish: other.finish, ..self }
    }

    /// Whether its mirror image plainly differs from it, seen from above, however that is turned.
    pub fn is_handed(&self) -> bool {
        let covered = Vec::from_iter(top_places().filter(|&at| self.top(at).is_some()));
        let centre = covered.iter().sum::<Vec2>() / covered.len().max(1) as f32;
        let is_plain = |turn: u8| {
            let turned = |at: Vec2| {
                centre + Vec2::from_angle(f32::from(turn) * TAU / 72.0).rotate((at - centre) * Vec2::new(1.0, -1.0))
            };
            covered.iter().filter(|&&at| self.top(turned(at)).is_none()).count() as f32
                >= TWIN_DIFFERENCE * covered.len() as f32
        };
        !self.rolls && (0..72).all(is_plain)
    }

    /// The share of the places in or near either shape that are not so for both.
    fn difference(&self, other: &Self) -> f32 {
        const STEPS: u32 = 14;
        let [low, high] = [self.bounds[0].min(other.bounds[0]), self.bounds[1].max(other.bounds[1])];
        let (mut either, mut one) = (1, 0);
        for at in 0..STEPS.pow(3) {
            let cell = Vec3::from([at % STEPS, at / STEPS % STEPS, at / STEPS.pow(2)].map(|step| step as f32 + 0.5));
            let [a, b] = [self, other].map(|design| design.distance(low + (high - low) * cell / STEPS as f32) < 0.03);
            (either, one) = (either + u32::from(a || b), one + u32::from(a != b));
        }
        one as f32 / either as f32
    }

    pub(super) fn distance(&self, point: Vec3) -> f32 {
        distance(&self.solids, &self.holes, point)
    }
}

fn top_places() -> impl Iterator<Item = Vec2> {
    (-TOP_STEPS..TOP_STEPS).flat_map(|y| (-TOP_STEPS..TOP_STEPS).map(move |x| Vec2::new(x as f32, y as f32)))
}

/// The distance to what is left of `solids` once `holes` are drilled.
pub(super) fn distance<'a, Solids: IntoIterator<Item = &'a Solid>>(solids: Solids, holes: Solids, point: Vec3) -> f32 {
    let nearest = |solids: Solids| solids.into_iter().map(|solid| solid.distance(point)).fold(f32::MAX, f32::min);
    let body = nearest(solids);
    // Holes only push the surface further away, so far from it they can be left out.
    if body > 0.1 { body } else { body.max(-nearest(holes)) }
}

pub(super) fn bounds(solids: &[Solid]) -> [Vec3; 2] {
    solids.iter().fold([Vec3::MAX, Vec3::MIN], |[low, high], solid| {
        [low.min(solid.centre - solid.reach()), high.max(solid.centre + solid.reach())]
    })
}
