//! Divides a filled shape into bodies at its gaps and necks.

use std::f32::consts::TAU;

use glam::Vec2;

use super::{
    blob::doubled,
    shape::{STEP, Shape},
};
use crate::vision::runs::Sets;

/// Cells this close to the outside are the blur of an edge, or a hairline. They belong to no body.
const SKIN: f32 = 1.0;
/// A neck wider than this share of the lesser body is a ripple in one body.
const RIPPLE: f32 = 0.85;
/// Bodies are in line up to this skew, and with their neck up to this share of the lesser's depth off their axis.
const IN_LINE: (f32, f32) = (0.15, 0.4);
/// How much wider a neck may be between bodies that form a sharp angle.
const BEND: f32 = 0.5;

/// How wide a neck between two bodies may be, as a share of the lesser.
#[derive(Clone, Copy)]
pub(super) struct Necks {
    pub askew: f32,
    /// Between bodies on one axis, as the two ends of a turned part with a waist are.
    pub in_line: f32,
}

pub(super) struct Bodies {
    /// The body of each cell of the shape, from 1. The rest are 0.
    pub labels: Vec<u16>,
    pub count: usize,
    /// How well they fill their ellipses: 1 for discs, and far less for the rags of a pale part.
    pub solidity: f32,
}

/// Where the floods of two basins meet.
struct Meeting {
    basins: [usize; 2],
    place: Vec2,
    depth: f32,
}

/// The bodies that are at least `depth` cells deep.
pub(super) fn divide(shape: &mut Shape, depth: f32, necks: Necks) -> Bodies {
    let (mut labels, mut basins, meetings) = flood(shape);
    let mut sets = Sets::new(basins.len());
    // Ripples go first, so that necks are judged between whole bodies.
    for is_final in [false, true] {
        for meeting in &meetings {
            let [a, b] = meeting.basins.map(|basin| sets.root(basin));
            // Basins start deepest first, so the later is the lesser.
            let (greater, lesser) = (basins[a.min(b)], basins[a.max(b)]);
            let widest = || match is_final {
                false => RIPPLE,
                true if greater.is_in_line(&lesser, meeting.place) => necks.in_line,
                true => necks.askew + BEND * greater.bend(&lesser),
            };
            if a != b && (lesser.depth < depth || meeting.depth - SKIN > widest() * (lesser.depth - SKIN)) {
                sets.join(a, b);
                basins[a.min(b)].absorb(&lesser);
            }
        }
    }
    let mut numbers = vec![0; basins.len()];
    let (mut count, mut area, mut ellipses) = (0, 0.0, 0.0);
    for (label, basin) in basins.iter().enumerate().skip(1) {
        let root = sets.root(label);
        if root == label && basin.depth >= depth {
            (count, area, ellipses) = (count + 1, area + basin.area, ellipses + basin.ellipse());
            numbers[label] = count;
        }
        numbers[label] = numbers[root];
    }
    labels.iter_mut().for_each(|label| *label = numbers[usize::from(*label)]);
    Bodies { labels, count: count.into(), solidity: area / ellipses }
}

/// Floods the shape from its deepest points: each cell's basin, the basins, and their meetings from the deepest on.
fn flood(shape: &mut Shape) -> (Vec<u16>, Vec<Basin>, Vec<Meeting>) {
    let order = shape.deepen(SKIN as u8 * STEP);
    let (stride, cells) = (shape.stride(), &shape.cells);
    let mut labels = vec![0_u16; cells.len()];
    let (mut basins, mut meetings) = (vec![Basin::default()], Vec::new());
    for index in order {
        let at = index as usize;
        let place = Vec2::new((index % stride as u32) as f32, (index / stride as u32) as f32);
        let depth = f32::from(cells[at]) / f32::from(STEP);
        let (above, below) = (at - stride, at + stride);
        let around = [at - 1, at + 1, above, below, above - 1, above + 1, below - 1, below + 1];
        let others = around.map(|near| labels[near]);
        let mut label = others.into_iter().fold(0, u16::max);
        if label == 0 {
            // No two basins start side by side, so a closer look has far fewer than there are labels.
            label = basins.len() as u16;
            basins.push(Basin { depth, ..Basin::default() });
        } else if others.into_iter().fold(false, |differs, other| differs | ((other != 0) & (other != label))) {
            let flooded = around.into_iter().filter(|&near| labels[near] != 0);
            label = flooded.max_by_key(|&near| cells[near]).map_or(label, |near| labels[near]);
            let met = others.into_iter().filter(|&other| other != 0 && other != label);
            meetings.extend(met.map(|other| Meeting { basins: [label.into(), other.into()], place, depth }));
        }
        labels[at] = label;
        let (doubled, squares) = (doubled(place), place.length_squared());
        basins[usize::from(label)].absorb(&Basin { depth, area: 1.0, sum: place, doubled, squares });
    }
    (labels, basins, meetings)
}

/// The greatest depth and the moments of a set of cells.
#[derive(Clone, Copy, Default)]
struct Basin {
    depth: f32,
    area: f32,
    sum: Vec2,
    doubled: Vec2,
    squares: f32,
}

impl Basin {
    fn absorb(&mut self, lesser: &Self) {
        self.area += lesser.area;
        self.sum += lesser.sum;
        self.doubled += lesser.doubled;
        self.squares += lesser.squares;
    }

    fn centre(&self) -> Vec2 {
        self.sum / self.area
    }

    fn variance(&self) -> f32 {
        self.squares / self.area - self.centre().length_squared()
    }

    /// At twice the angle of its long axis, and as long as the variances along and across that differ.
    fn stretch(&self) -> Vec2 {
        self.doubled / self.area - doubled(self.centre())
    }

    /// The area of the ellipse with the same moments.
    fn ellipse(&self) -> f32 {
        TAU * (self.variance().powi(2) - self.stretch().length_squared()).max(0.0).sqrt()
    }

    /// The share of the ellipse around both that their own ellipses leave empty.
    fn bend(&self, lesser: &Self) -> f32 {
        let mut both = *self;
        both.absorb(lesser);
        (1.0 - (self.ellipse() + lesser.ellipse()) / both.ellipse()).max(0.0)
    }

    /// Whether both are symmetric about the line between their centres, and the neck lies on it.
    fn is_in_line(&self, lesser: &Self, neck: Vec2) -> bool {
        let axis = (lesser.centre() - self.centre()).normalize_or(Vec2::X);
        let skew = |basin: &Self| basin.stretch().perp_dot(doubled(axis)).abs() / basin.variance();
        let aside = (neck - self.centre()).perp_dot(axis).abs();
        skew(self).max(skew(lesser)) < IN_LINE.0 && aside < IN_LINE.1 * lesser.depth
    }
}
