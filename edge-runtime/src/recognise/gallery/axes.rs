//! The few directions in which a library's embeddings differ most, and embeddings as short codes along them.

use crate::{base::simd::wide, model::Head};

/// A code fills one cache line: a place on each axis, and then the distance from all of them.
pub(super) type Code = [i8; AXES + 1];
const AXES: usize = 63;
/// Rounds of subspace iteration. The axes need only span about the right space.
const ROUNDS: usize = 3;
/// Room in a code for values beyond those of the sample.
const HEADROOM: f32 = 1.2;

/// How to treat embeddings so that the head's distance grows with their Euclidean one.
pub(super) struct Geometry {
    weights: Vec<f32>,
    is_angular: bool,
    /// Whether the head's distance goes as the square of the Euclidean one.
    pub is_squared: bool,
}

impl Geometry {
    /// `None` for a head that is no distance.
    pub fn of(head: &Head) -> Option<Self> {
        let plain = |is_angular, is_squared| Self { weights: vec![1.0; head.dimensions()], is_angular, is_squared };
        match head {
            Head::Cosine { .. } => Some(plain(true, true)),
            Head::Euclidean { squared, .. } => Some(plain(false, *squared)),
            Head::WeightedL1 { weights, .. } => {
                // A small negative weight is left to the head.
                let (total, against) = weights.iter().fold((0.0, 0.0), |sums, w| (sums.0 + w, sums.1 - w.min(0.0)));
                let weights = weights.iter().map(|weight| weight.max(0.0)).collect();
                (against < 0.01 * total).then_some(Self { weights, ..plain(false, false) })
            }
            Head::Relation { .. } => None,
        }
    }

    fn point(&self, embedding: &[f32]) -> Vec<f32> {
        let scale = if self.is_angular { dot(embedding, embedding).sqrt().max(1e-12).recip() } else { 1.0 };
        embedding.iter().zip(&self.weights).map(|(value, weight)| value * weight * scale).collect()
    }
}

pub(super) struct Axes {
    pub geometry: Geometry,
    mean: Vec<f32>,
    /// Of unit length and at right angles, or zero where the sample has no more directions.
    directions: Vec<Vec<f32>>,
    codes_per_unit: f32,
}

impl Axes {
    /// The principal axes of a sample of embeddings, roughly.
    pub fn fit(geometry: Geometry, sample: &[&[f32]]) -> Self {
        let mut points: Vec<Vec<f32>> = sample.iter().map(|embedding| geometry.point(embedding)).collect();
        let mut mean = vec![0.0; geometry.weights.len()];
        points.iter().for_each(|point| add(&mut mean, 1.0 / sample.len() as f32, point));
        points.iter_mut().for_each(|point| add(point, -1.0, &mean));
        let mut directions: Vec<_> = (0..AXES).map(|axis| points[axis * points.len() / AXES].clone()).collect();
        orthonormalise(&mut directions);
        for _ in 0..ROUNDS {
            for direction in &mut directions {
                let mut pulled = vec![0.0; mean.len()];
                points.iter().for_each(|point| add(&mut pulled, dot(point, direction), point));
                *direction = pulled;
            }
            orthonormalise(&mut directions);
        }
        let mut axes = Self { geometry, mean, directions, codes_per_unit: 1.0 };
        let places = sample.iter().flat_map(|embedding| axes.place(embedding));
        axes.codes_per_unit = 127.0 / HEADROOM / places.fold(1e-12, |reach, place| place.abs().max(reach));
        axes
    }

    pub fn dimensions(&self) -> usize {
        self.mean.len()
    }

    pub fn code(&self, embedding: &[f32]) -> Code {
        self.place(embedding).map(|place| (place * self.codes_per_unit).round() as i8)
    }

    fn place(&self, embedding: &[f32]) -> [f32; AXES + 1] {
        let (mut point, mut place) = (self.geometry.point(embedding), [0.0; AXES + 1]);
        add(&mut point, -1.0, &self.mean);
        place.iter_mut().zip(&self.directions).for_each(|(place, direction)| *place = dot(&point, direction));
        place[AXES] = (dot(&point, &point) - dot(&place, &place)).max(0.0).sqrt();
        place
    }
}

fn orthonormalise(directions: &mut [Vec<f32>]) {
    for count in 1..=directions.len() {
        let [earlier @ .., direction] = &mut directions[..count] else { continue };
        let before = dot(direction, direction).sqrt();
        // Twice, since once leaves rounding errors as large as a weak direction.
        for other in earlier.iter().chain(&*earlier) {
            let overlap = dot(direction, other);
            add(direction, -overlap, other);
        }
        let length = dot(direction, direction).sqrt();
        let scale = if length > 1e-5 * before { length.recip() } else { 0.0 };
        direction.iter_mut().for_each(|value| *value *= scale);
    }
}

fn add(sum: &mut [f32], factor: f32, term: &[f32]) {
    wide(
        #[inline(always)]
        || sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += factor * term),
    );
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    const LANES: usize = 16;
    let (a, b) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let sums = wide(
        #[inline(always)]
        || {
            let mut sums = [0.0; LANES];
            for (a, b) in a.0.iter().zip(b.0) {
                for lane in 0..LANES {
                    sums[lane] += a[lane] * b[lane];
                }
            }
            sums
        },
    );
    sums.into_iter().chain(a.1.iter().zip(b.1).map(|(a, b)| a * b)).sum()
}
