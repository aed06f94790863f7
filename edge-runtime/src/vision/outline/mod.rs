//! What part lies at a place, if any: without its shadow or its neighbours, and with its holes.

mod circle;
mod look;
pub mod network;
mod parting;
mod search;

use std::sync::Arc;

pub(crate) use circle::Circle;
use glam::{Vec2, Vec3};
pub(crate) use look::Canvas;
use look::{Look, Window};
use network::SIDE;
pub(crate) use search::{AGREEING, LONGER, Search};

use super::{
    locate::Region,
    picture::Picture,
    profile::{LEVEL, colour_at, colours_along},
};
use crate::base::median;

/// Parts lie on each other from this share of one's area. Tall ones that only touch hide a little of each other.
const HEAPED: f32 = 0.05;
/// What lies beside a part is a speck, up to this share of its area.
const COMPANION: f32 = 0.15;

type Mask = super::mask::Mask<SIDE>;

/// One part, in the pixels of its picture.
#[derive(Clone)]
pub(crate) struct Outline {
    window: Window,
    pub circle: Circle,
    /// Two corners of its upright box.
    corners: [Vec2; 2],
    pub area: f32,
    /// Whether it lies on or under another part.
    pub is_heaped: bool,
    /// Whether it goes on beyond its window.
    is_clipped: bool,
    /// Whether two parts may meet within it.
    has_contact: bool,
    seen: Arc<Seen>,
}

/// In the pixels of the window.
struct Seen {
    own: Mask,
    /// With a margin, since two looks at one part differ a little.
    near: Mask,
    others: Mask,
    /// The ends of its rows and columns, between pixels, each with the direction that leads out.
    rim: Vec<(Vec2, Vec2)>,
    belt: Option<[u8; 3]>,
}

impl Outline {
    fn all(look: &Look) -> impl Iterator<Item = Self> {
        look.parts.iter().map(|&part| Self::of(look, part))
    }

    fn of(look: &Look, own: Mask) -> Self {
        let (window, near) = (look.window, own.grown_by(2));
        let others = Vec::from_iter(look.parts.iter().copied().filter(|&part| part != own));
        let rim = Vec::from_iter(own.ends().into_iter().map(|(place, way)| crossing(&look.odds.part, place, way)));
        let places = Vec::from_iter(rim.iter().map(|&(place, _)| window.outward(place)));
        let heap = look.heap.reached_from(near).count() as f32;
        let is_under = |other: &Mask| other.meets(&near) && heap > HEAPED * own.count().min(other.count()) as f32;
        Self {
            window,
            circle: Circle::around(&places),
            corners: places.iter().fold([Vec2::MAX, Vec2::MIN], |[low, high], &at| [low.min(at), high.max(at)]),
            area: own.count() as f32 * window.step.powi(2),
            is_heaped: others.iter().any(is_under),
            is_clipped: own.meets(&look.border),
            has_contact: own.meets(&look.contact),
            seen: Arc::new(Seen { own, near, others: look.all.without(&own), rim, belt: look.belt }),
        }
    }

    /// The share of it that another covers.
    pub fn share_in(&self, other: &Self) -> f32 {
        if 2.0 * self.circle.centre.distance(other.circle.centre) > self.circle.diameter + other.circle.diameter {
            return 0.0;
        }
        let inside = Vec::from_iter(self.places().step_by(3).map(|place| other.covers(place)));
        inside.iter().filter(|&&is_inside| is_inside).count() as f32 / inside.len() as f32
    }

    /// Whether its outer edge runs along some of another's.
    fn shares_rim_with(&self, other: &Self) -> bool {
        self.seen.rim.iter().any(|&(place, way)| other.is_near(self.window.outward(place - way)))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.share_in(other).max(other.share_in(self)) > 0.25
    }

    /// Whether it is one whole part, which fills a place as its edges do.
    fn is_plainly(&self, place: Circle) -> bool {
        /// In the place's diameters.
        const ALIKE: f32 = 0.1;
        !self.is_clipped && !self.has_contact && place.is_like(self.circle, ALIKE)
    }

    /// Whether it lies in a place, or that in it.
    pub fn meets(&self, place: Circle) -> bool {
        place.holds(self.circle.centre) || self.circle.holds(place.centre)
    }

    pub fn thickness(&self) -> f32 {
        self.area / self.circle.diameter
    }

    pub fn covers(&self, place: Vec2) -> bool {
        self.seen.own.has(self.window.inward(place))
    }

    pub fn is_near(&self, place: Vec2) -> bool {
        self.seen.near.has(self.window.inward(place))
    }

    /// The middles of its window's pixels that it covers.
    pub fn places(&self) -> impl Iterator<Item = Vec2> {
        self.seen.own.places().map(|place| self.window.outward(place))
    }

    pub fn moved(mut self, by: Vec2) -> Self {
        (self.window.origin, self.circle.centre) = (self.window.origin + by, self.circle.centre + by);
        Self { corners: self.corners.map(|corner| corner + by), ..self }
    }

    /// How far it lies from the edge of a picture of this size.
    pub fn inset(&self, size: Vec2) -> f32 {
        self.corners[0].min(size - self.corners[1]).min_element()
    }

    /// How much of a picture's edge has its usual colour, in pixels.
    pub fn length_on_border(&self, picture: &Picture) -> f32 {
        /// In levels.
        const ALIKE: f32 = 15.0;
        let colours = Vec::from_iter(self.places().step_by(7).map(|place| colour_at(picture, place)));
        let usual =
            [0, 1, 2].map(|channel| median(colours.iter().map(|colour| colour[channel]).collect()).unwrap_or_default());
        let (width, height) = picture.dimensions();
        let border = (0..width)
            .flat_map(|x| [(x, 0), (x, height - 1)])
            .chain((0..height).flat_map(|y| [(0, y), (width - 1, y)]));
        border
            .filter(|&at| picture[at].0.iter().zip(usual).all(|(&own, usual)| (f32::from(own) - usual).abs() < ALIKE))
            .count() as f32
    }

    pub fn region(&self, size: Vec2) -> Region {
        Region { cut_off: self.inset(size) < self.window.step.max(1.0), ..Region::at(self.circle, self.corners, size) }
    }

    /// Places on its outer edge, each moved to where the picture itself changes most steeply.
    pub fn edge(&self, picture: &Picture) -> Vec<Vec2> {
        /// To each side, in halves of the window's pixels.
        const REACH: i32 = 3;
        let step = (self.window.step / 2.0).max(0.5);
        let refine = |&(place, way): &(Vec2, Vec2)| {
            let place = self.window.outward(place);
            let mut line = colours_along(picture, place - way * step * (REACH as f32 + 0.5), way * step);
            let colours: [_; 2 * REACH as usize + 2] =
                std::array::from_fn(|_| line.next().unwrap_or_default().as_vec3a() / LEVEL as f32);
            let (mut moment, mut mass) = (0.0, 1.0);
            for (offset, pair) in (-REACH..).zip(colours.windows(2)) {
                let weight = pair[0].distance_squared(pair[1]).powi(2) / (1 + offset * offset) as f32;
                (moment, mass) = (moment + weight * offset as f32, mass + weight);
            }
            place + way * step * moment / mass
        };
        // Whose a pixel is cannot be told where it touches another.
        let unclear = self.neighbours(self.circle).map_or(Mask::EMPTY, |others| others.grown_by(2));
        let clear = Vec::from_iter(self.seen.rim.iter().filter(|end| !unclear.has(end.0)).map(refine));
        if 2 * clear.len() > self.seen.rim.len() { clear } else { self.seen.rim.iter().map(refine).collect() }
    }

    /// Its outer edge and then that of each hole: places about a pixel of its window apart, each with the way out of it.
    pub fn loops(&self) -> Vec<Vec<(Vec2, Vec2)>> {
        let (own, all) = (&self.seen.own, Mask::within([0..SIDE, 0..SIDE]));
        let outside = all.without(own).reached_from(all.without(&Mask::within([1..SIDE - 1, 1..SIDE - 1])));
        let along = |void: Mask| {
            let station = |place: Vec2| {
                let around = (-2..=2).flat_map(|y| (-2..=2).map(move |x| Vec2::new(x as f32, y as f32)));
                let way = around.filter(|&step| void.has(place + step)).map(Vec2::normalize_or_zero).sum::<Vec2>();
                way.try_normalize().map(|way| (self.window.outward(place + way / 2.0), way))
            };
            let borders = |place: &Vec2| Vec2::AXES.iter().any(|step| void.has(place + step) || void.has(place - step));
            void.grown().and(own).places().filter(borders).filter_map(station).collect()
        };
        [outside].into_iter().chain(all.without(own).without(&outside).pieces()).map(along).collect()
    }

    /// Those that reach in from beyond `circle`. What lies wholly inside it has no verdict of its own, and must show.
    fn neighbours(&self, circle: Circle) -> Option<Mask> {
        let is_beyond = |place: Vec2| self.window.outward(place).distance(circle.centre) > 0.6 * circle.diameter;
        self.seen
            .others
            .pieces()
            .into_iter()
            .filter(|other| other.places().any(is_beyond))
            .reduce(|all, other| all.or(&other))
    }

    /// The ends of what else lies in `circle`, unless that is a speck. It has no verdict but this one's.
    pub fn companions(&self, circle: Circle) -> Vec<Vec2> {
        let inside = self.neighbours(circle).iter().fold(self.seen.others, Mask::without);
        let large =
            inside.pieces().into_iter().filter(|other| other.count() as f32 > COMPANION * self.seen.own.count() as f32);
        large.flat_map(|other| other.ends()).map(|(place, _)| self.window.outward(place)).collect()
    }

    /// That of some places, in that of its belt.
    pub fn lightness(&self, picture: &Picture, places: impl Iterator<Item = Vec2>) -> Option<f32> {
        let own = median(places.step_by(3).map(|place| colour_at(picture, place).element_sum()).collect())?;
        Some(own / Vec3::from(self.seen.belt?.map(f32::from)).element_sum())
    }

    /// The places at which it touches them.
    pub fn contacts(&self, circle: Circle) -> Vec<Vec2> {
        let touching = self.neighbours(circle).map_or(Mask::EMPTY, |others| others.and(&self.seen.near.grown_by(2)));
        touching.places().map(|place| self.window.outward(place)).collect()
    }

    /// The picture with the belt's colour over its neighbours, if it has any.
    pub fn without_neighbours(&self, picture: &Picture, circle: Circle) -> Option<Picture> {
        let (hidden, belt) = (self.neighbours(circle)?.grown_by(2).without(&self.seen.own), self.seen.belt?);
        let mut cleared = picture.clone();
        let span = |at: f32, origin: f32, length: u32| {
            let [from, to] = [-0.5, 0.5].map(|side| (origin + self.window.step * (at + side) - 0.5).ceil() as u32);
            from..to.min(length)
        };
        for place in hidden.places() {
            for y in span(place.y, self.window.origin.y, picture.height()) {
                span(place.x, self.window.origin.x, picture.width()).for_each(|x| cleared[(x, y)].0 = belt);
            }
        }
        Some(cleared)
    }
}

/// Where the odds are even, between a pixel and the next along `way`, and the direction in which they fall.
fn crossing(odds: &[f32], place: Vec2, way: Vec2) -> (Vec2, Vec2) {
    let chance = |place: Vec2| {
        let [x, y] = place.to_array().map(|at| (at as usize).min(SIDE - 1));
        (odds[y * SIDE + x] / 5.0).clamp(-0.5, 0.5)
    };
    let (inside, outside) = (chance(place), chance(place + way).min(0.0));
    let fall = |way: Vec2| {
        [-1.0, 0.0, 1.0].map(|aside| place + aside * way.perp()).map(|at| chance(at - way) - chance(at + way))
    };
    let slope = Vec2::new(fall(Vec2::X).iter().sum(), fall(Vec2::Y).iter().sum());
    // A neighbour has no fall.
    (place + way * if outside < 0.0 { inside / (inside - outside) } else { 0.5 }, slope.normalize_or(way))
}
