//! Small squares of colours as vectors.

use glam::{Vec2, Vec3, Vec4};

use crate::vision::picture::Picture;

/// Red, green, blue, and a fourth value that is 0 until edges are added.
#[derive(Clone)]
pub(super) struct Plane {
    pub side: usize,
    pub pixels: Vec<Vec4>,
}

impl Plane {
    pub fn of(square: &Picture) -> Self {
        let pixels = square.as_chunks::<3>().0.iter().map(|pixel| Vec3::from(pixel.map(f32::from)).extend(0.0));
        Self { side: square.width() as usize, pixels: pixels.collect() }
    }

    pub fn halved(&self) -> Self {
        let mut pixels = Vec::with_capacity(self.pixels.len() / 4);
        for rows in self.pixels.chunks_exact(2 * self.side) {
            let (upper, lower) = rows.split_at(self.side);
            let pairs = upper.as_chunks::<2>().0.iter().zip(lower.as_chunks::<2>().0);
            pixels.extend(pairs.map(|([a, b], [c, d])| 0.25 * (a + b + c + d)));
        }
        Self { side: self.side / 2, pixels }
    }

    /// By 1, 2, 1 in each direction.
    pub fn blurred(&self) -> Self {
        let side = self.side;
        let row = |y: usize| &self.pixels[y.min(side - 1) * side..][..side];
        let (mut pixels, mut down) = (Vec::with_capacity(side * side), vec![Vec4::ZERO; side + 2]);
        for y in 0..side {
            for (sum, ((above, own), below)) in
                down[1..].iter_mut().zip(row(y.saturating_sub(1)).iter().zip(row(y)).zip(row(y + 1)))
            {
                *sum = above + 2.0 * own + below;
            }
            (down[0], down[side + 1]) = (down[1], down[side]);
            pixels.extend(down.windows(3).map(|near| (near[0] + 2.0 * near[1] + near[2]) / 16.0));
        }
        Self { side, pixels }
    }

    /// How the values change from pixel to pixel, across and down, at a place that is not on the border.
    #[inline(always)]
    pub fn slopes(&self, at: usize) -> [Vec4; 2] {
        [1, self.side].map(|step| 0.5 * (self.pixels[at + step] - self.pixels[at - step]))
    }

    /// For each pixel, the slope of the colour that changes most. The border has none.
    pub fn edges(&self) -> Vec<f32> {
        let mut edges = vec![0.0; self.pixels.len()];
        for y in 1..self.side - 1 {
            let row = y * self.side + 1..(y + 1) * self.side - 1;
            for (edge, at) in edges[row.clone()].iter_mut().zip(row) {
                let [across, down] = self.slopes(at);
                *edge = (across * across + down * down).max_element().sqrt();
            }
        }
        edges
    }

    /// Interpolated. Beyond the border, that is repeated.
    #[inline(always)]
    pub fn at(&self, place: Vec2) -> Vec4 {
        let place = place.max(Vec2::ZERO).min(Vec2::splat(self.side as f32 - 1.001));
        let [(x, across), (y, down)] = [split(place.x), split(place.y)];
        let near = &self.pixels[y * self.side + x..][..self.side + 2];
        let [upper, lower] = [
            near[0] + (near[1] - near[0]) * across,
            near[self.side] + (near[self.side + 1] - near[self.side]) * across,
        ];
        upper + (lower - upper) * down
    }
}

/// The whole number below a small positive one, and the rest, which may be 1. A cast would take several times as long.
#[inline(always)]
fn split(place: f32) -> (usize, f32) {
    // Adding this rounds, and leaves the whole number in the lowest bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let whole = place - 0.5 + ROUNDER;
    ((whole.to_bits() - ROUNDER.to_bits()) as usize, place - (whole - ROUNDER))
}

/// Each edge less the mean of those within `radius`, which leaves little of a soft one.
pub(super) fn sharpened(edges: &[f32], side: usize, radius: usize) -> Vec<f32> {
    let sum_along = |values: &[f32], step: usize| {
        let mut sums = values.to_vec();
        for shift in (1..=radius).map(|way| way * step) {
            sums.iter_mut().zip(&values[shift..]).for_each(|(sum, value)| *sum += value);
            sums[shift..].iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        }
        sums
    };
    let (sums, share) = (sum_along(&sum_along(edges, 1), side), ((2 * radius + 1).pow(2) as f32).recip());
    edges.iter().zip(sums).map(|(edge, sum)| (edge - share * sum).max(0.0)).collect()
}
