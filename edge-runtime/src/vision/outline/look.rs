//! One run of the outliner, through a square window on a picture.

use glam::{UVec2, Vec2};

use super::{
    Circle,
    mask::Mask,
    network::{BUILT_IN, Odds, SIDE, SPAN, planes},
};
use crate::{
    base::quantile,
    vision::{Frame, crop, locate::Region, picture::Picture},
};

/// In the picture's pixels.
const MIN_SIDE: f32 = 12.0;
/// Fewer of a window's pixels than this are no part.
const MIN_PIXELS: u32 = 6;
/// These are logarithms of odds. A line of contact goes on down to the first, once it has reached the second.
const CONTACT: [f32; 2] = [-1.0, 0.0];
/// A part reaches this in at least this share of its pixels.
const SURE: (f32, f32) = (1.5, 0.4);
/// The odds of a rim reach this along this share of a part's edge.
const RIMMED: (f32, f32) = (-0.5, 0.6);
/// Pieces of a part hang together down to this, where they come within a pixel or two.
const LINKED: f32 = -1.0;
/// Two parts meet along at most this share of the root of the smaller's area, unless it has that share of the other's.
const NECK: f32 = 0.5;
pub(super) const TWINS: f32 = 0.8;
/// What a cut takes off is a part of its own from this share of the largest piece.
const SCRAP: f32 = 0.06;

/// What windows are cut from.
pub(crate) trait Canvas {
    fn size(&self) -> Vec2;
    /// As [`crop::square`].
    fn square(&self, around: &Region, side: u32) -> Picture;
}

impl Canvas for Picture {
    fn size(&self) -> Vec2 {
        UVec2::from(self.dimensions()).as_vec2()
    }

    fn square(&self, around: &Region, side: u32) -> Picture {
        crop::square(self, around, side)
    }
}

impl Canvas for Frame {
    fn size(&self) -> Vec2 {
        UVec2::from(self.dimensions()).as_vec2()
    }

    fn square(&self, around: &Region, side: u32) -> Picture {
        let (near, around) = self.around(around);
        crop::square(&near, &around, side)
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Window {
    pub origin: Vec2,
    /// The picture's pixels in one of its own.
    pub step: f32,
}

impl Window {
    pub fn outward(self, place: Vec2) -> Vec2 {
        self.origin + self.step * place
    }

    pub fn inward(self, place: Vec2) -> Vec2 {
        (place - self.origin) / self.step
    }
}

pub(super) struct Look {
    pub window: Window,
    pub odds: Odds,
    /// Each part that it shows, the largest first.
    pub parts: Vec<Mask>,
    /// All that may be a part.
    pub all: Mask,
    /// Where parts lie on each other.
    pub heap: Mask,
    /// The usual colour of what is no part.
    pub belt: Option<[u8; 3]>,
    /// The window's border, where the picture goes on beyond it.
    pub border: Mask,
}

impl Look {
    /// One that `is_polled` with others needs no guard against a wrong cut.
    pub fn at(canvas: &dyn Canvas, circle: Circle, is_polled: bool) -> Self {
        let (side, centre) = ((SPAN * circle.diameter).max(MIN_SIDE), circle.centre.clamp(Vec2::ZERO, canvas.size()));
        let window = Window { origin: centre - side / 2.0, step: side / SIDE as f32 };
        let around = Region { centre: centre.into(), diameter: side / crop::WINDOW, ..Region::filling((1, 1)) };
        let picture = canvas.square(&around, SIDE as u32);
        let [low, high] = [Vec2::ZERO, canvas.size()].map(|corner| window.inward(corner));
        let spans = |low: Vec2, high: Vec2| {
            [0, 1].map(|axis| (low[axis].round() as usize).min(SIDE)..(high[axis].round() as usize).min(SIDE))
        };
        let odds = BUILT_IN.run(&planes(&picture, &spans(low, high))).expect("integers give finite odds");
        let shown = Mask::within(spans(low, high));
        let all = Mask::above(&odds.part, 0.0).and(&shown);
        let bare =
            Vec::from_iter(shown.without(&all.grown()).places().step_by(11).map(|at| picture[at.as_uvec2().into()]));
        let belt =
            (!bare.is_empty()).then(|| [0, 1, 2].map(|channel| quantile(bare.iter().map(|pixel| pixel[channel]), 0.5)));
        let border = Mask::within(spans(low + 1.0, high - 1.0)).without(&Mask::within([1..SIDE - 1, 1..SIDE - 1]));
        let inner = Mask::within(spans(low + 2.0, high - 2.0)).and(&Mask::within([2..SIDE - 2, 2..SIDE - 2]));
        let rim = Mask::above(&odds.rim, RIMMED.0).grown();
        // Uneven light can look like a part from within, but has no rim.
        let is_rimmed = |part: &Mask| {
            let edge = shown.without(part).grown().and(part).and(&inner);
            edge.and(&rim).count() as f32 > RIMMED.1 * edge.count() as f32
        };
        let mut parts = parted(all, &odds, !is_polled);
        parts.retain(is_rimmed);
        parts.sort_by_cached_key(|part| u32::MAX - part.count());
        Self { window, parts, all, heap: Mask::above(&odds.overlap, 0.0), odds, belt, border }
    }
}

/// Cuts the pixels of all parts along the lines where two meet. A line that does not run right through cuts nothing.
fn parted(all: Mask, odds: &Odds, mends: bool) -> Vec<Mask> {
    let contact = Mask::above(&odds.contact, CONTACT[0]).reached_from(Mask::above(&odds.contact, CONTACT[1]));
    let cut = contact.or(&contact.grown().grown().and(&Mask::above(&odds.rim, 0.0)));
    let (sure, mut parts) = (Mask::above(&odds.part, SURE.0), Vec::new());
    // The odds dip where a pale stretch meets a dark one.
    for clump in Mask::above(&odds.part, LINKED).and(&all.grown()).pieces().iter().map(|linked| linked.and(&all)) {
        let mut cores = clump.without(&cut).pieces();
        let least = MIN_PIXELS.max((SCRAP * cores.first().map_or(0, Mask::count) as f32) as u32);
        cores.retain(|core| core.count() >= least);
        if cores.len() < 2 || !clump.meets(&contact) {
            cores = vec![clump];
        }
        // Each takes back its side of the cut, and the scraps beyond it.
        let mut left = cores.iter().fold(clump, Mask::without);
        while cores.iter().any(|core| core.grown().meets(&left)) {
            for core in &mut cores {
                *core = core.or(&core.grown().and(&left));
                left = left.without(core);
            }
        }
        parts.extend(if mends { mended(cores) } else { cores });
    }
    parts.retain(|part| part.count() >= MIN_PIXELS && part.and(&sure).count() as f32 >= SURE.1 * part.count() as f32);
    parts
}

/// Joins the pieces that meet along too much of their width, as a bolt's head and its shank do. Only twins lie so.
fn mended(mut pieces: Vec<Mask>) -> Vec<Mask> {
    loop {
        let pairs = (0..pieces.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
        let width = |(first, second): (usize, usize)| {
            let [a, b] = [first, second].map(|at| pieces[at].count() as f32);
            let are_twins = pieces.len() == 2 && a.min(b) > TWINS * a.max(b);
            (
                if are_twins {
                    0.0
                } else {
                    pieces[first].grown().and(&pieces[second]).count() as f32 / a.min(b).sqrt()
                },
                first,
                second,
            )
        };
        match pairs.map(width).max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((width, first, second)) if width > NECK => {
                pieces[first] = pieces.swap_remove(second).or(&pieces[first])
            }
            _ => return pieces,
        }
    }
}
