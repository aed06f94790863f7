//! From a camera's pixels to a plane, fitted to pairs of places.

use glam::{DMat3, DVec2};
use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

const STEPS: usize = 30;
/// What the numbers of the slant and of the lens cost, so that one which the places say nothing of stays 0.
const RESTRAINTS: [f64; 6] = [0.02, 0.02, 1e-4, 1e-4, 1e-4, 1e-4];

/// What a mapping may undo. Each is the count of the numbers that are fitted.
#[derive(Clone, Copy)]
pub(crate) enum Freedom {
    Affine = 6,
    Slant = 8,
    Lens = 12,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mapping {
    /// The lens moves a place from this centre by `bend` times the square and the fourth power of its distance.
    centre: DVec2,
    bend: [f64; 2],
    /// A homography, which comes after that.
    pub to_plane: DMat3,
}

impl Mapping {
    pub fn apply(&self, place: DVec2) -> DVec2 {
        let square = place.distance_squared(self.centre);
        let straight = place + (place - self.centre) * square * (self.bend[0] + self.bend[1] * square);
        let mapped = self.to_plane * straight.extend(1.0);
        mapped.truncate() / mapped.z
    }

    /// By least squares. `None` if the places do not decide it, as when they lie on one line.
    pub fn fit(pairs: &[[DVec2; 2]], freedom: Freedom) -> Option<Self> {
        let [(middle, reach), (target, size)] = [0, 1].map(|side| {
            let middle = pairs.iter().map(|pair| pair[side]).sum::<DVec2>() / pairs.len() as f64;
            (middle, pairs.iter().map(|pair| pair[side].distance(middle)).fold(f64::MIN_POSITIVE, f64::max))
        });
        let frame = |middle, size| DMat3::from_scale_angle_translation(DVec2::splat(size), 0.0, middle);
        let mapping = |[a, b, c, d, e, f, g, h, square, fourth, x, y]: [f64; 12]| Self {
            centre: middle + reach * DVec2::new(x, y),
            bend: [square / reach.powi(2), fourth / reach.powi(4)],
            to_plane: frame(target, size)
                * DMat3::from_cols_array(&[a, d, g, b, e, h, c, f, 1.0])
                * frame(middle, reach).inverse(),
        };
        let errors = |numbers: [f64; 12]| {
            let mapping = mapping(numbers);
            let gaps = pairs.iter().flat_map(|&[from, to]| ((mapping.apply(from) - to) / size).to_array());
            DVector::from_vec(
                gaps.chain(numbers[6..].iter().zip(RESTRAINTS).map(|(number, cost)| cost * number)).collect(),
            )
        };
        let mut numbers = [0.0; 12];
        for step in 0..STEPS {
            // The affine part is linear, and starts the rest.
            let (free, now) = (if step == 0 { Freedom::Affine } else { freedom } as usize, errors(numbers));
            let slope = |which: usize| {
                let mut moved = numbers;
                moved[which] += 1e-6;
                (errors(moved) - &now) / 1e-6
            };
            let slopes = DMatrix::from_columns(&Vec::from_iter((0..free).map(slope)));
            let change = slopes.tr_mul(&slopes).cholesky()?.solve(&slopes.tr_mul(&now));
            numbers.iter_mut().zip(&change).for_each(|(number, change)| *number -= change);
        }
        numbers.iter().all(|number| number.is_finite()).then(|| mapping(numbers))
    }

    /// How far each pair's first place is mapped from its second.
    pub fn misses(&self, pairs: &[[DVec2; 2]]) -> Vec<f64> {
        pairs.iter().map(|&[from, to]| self.apply(from).distance(to)).collect()
    }
}
