//! A set of the pixels of a small square.

use std::{array, iter, ops::Range};

use glam::Vec2;

/// A row is one number, so the side is at most 128.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mask<const SIDE: usize>([u128; SIDE]);

impl<const SIDE: usize> Mask<SIDE> {
    pub const EMPTY: Self = Self([0; SIDE]);
    const ROW: u128 = u128::MAX >> (128 - SIDE);

    /// Pixels are numbered row by row.
    pub fn of(is_set: impl Fn(usize) -> bool) -> Self {
        Self(array::from_fn(|y| (0..SIDE).fold(0, |row, x| row | u128::from(is_set(y * SIDE + x)) << x)))
    }

    pub fn above(odds: &[f32], level: f32) -> Self {
        let half = |odds: &[f32]| odds.iter().rev().fold(0_u64, |bits, &odds| bits << 1 | u64::from(odds > level));
        let row = |row: &[f32]| u128::from(half(&row[..SIDE / 2])) | u128::from(half(&row[SIDE / 2..])) << (SIDE / 2);
        Self(array::from_fn(|y| row(&odds[y * SIDE..][..SIDE])))
    }

    pub fn within([columns, rows]: [Range<usize>; 2]) -> Self {
        let row = ((1 << columns.end) - 1) >> columns.start << columns.start;
        Self(array::from_fn(|y| if rows.contains(&y) { row } else { 0 }))
    }

    pub fn and(mut self, other: &Self) -> Self {
        self.0.iter_mut().zip(other.0).for_each(|(row, other)| *row &= other);
        self
    }

    pub fn or(mut self, other: &Self) -> Self {
        self.0.iter_mut().zip(other.0).for_each(|(row, other)| *row |= other);
        self
    }

    pub fn without(self, other: &Self) -> Self {
        self.and(&other.inverse())
    }

    pub fn inverse(&self) -> Self {
        Self(self.0.map(|row| !row & Self::ROW))
    }

    pub fn count(&self) -> u32 {
        self.0.iter().map(|row| row.count_ones()).sum()
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.and(other) != Self::EMPTY
    }

    pub fn has(&self, place: Vec2) -> bool {
        let is_inside = place.min_element() >= 0.0 && place.max_element() < SIDE as f32;
        is_inside && self.0[place.y as usize] >> place.x as usize & 1 == 1
    }

    pub fn remove(&mut self, pixel: usize) {
        self.0[pixel / SIDE] &= !(1 << (pixel % SIDE));
    }

    pub fn pixels(&self) -> impl Iterator<Item = usize> {
        let (mut y, mut rest) = (0, self.0[0]);
        iter::from_fn(move || {
            while rest == 0 {
                y += 1;
                rest = *self.0.get(y)?;
            }
            let x = rest.trailing_zeros() as usize;
            rest &= rest - 1;
            Some(y * SIDE + x)
        })
    }

    /// The middle of each pixel.
    pub fn places(&self) -> impl Iterator<Item = Vec2> {
        self.pixels().map(|pixel| Vec2::new((pixel % SIDE) as f32, (pixel / SIDE) as f32) + 0.5)
    }

    /// By one pixel, to all eight sides.
    pub fn grown(&self) -> Self {
        Self(array::from_fn(|y| {
            let row = self.0[y.saturating_sub(1)] | self.0[y] | self.0[(y + 1).min(SIDE - 1)];
            (row | row << 1 | row >> 1) & Self::ROW
        }))
    }

    pub fn grown_by(self, pixels: usize) -> Self {
        (0..pixels).fold(self, |mask, _| mask.grown())
    }

    pub fn shrunk_by(self, pixels: usize) -> Self {
        self.inverse().grown_by(pixels).inverse()
    }

    /// With all that it encloses.
    pub fn filled(&self) -> Self {
        self.inverse().reached_from(Self::within([1..SIDE - 1, 1..SIDE - 1]).inverse()).inverse()
    }

    /// Its connected pieces, the largest first.
    pub fn pieces(mut self) -> Vec<Self> {
        let mut pieces = Vec::new();
        while let Some(y) = self.0.iter().position(|&row| row != 0) {
            let mut seed = Self::EMPTY;
            seed.0[y] = 1 << self.0[y].trailing_zeros();
            let piece = self.reached_from(seed);
            self = self.without(&piece);
            pieces.push(piece);
        }
        pieces.sort_by_cached_key(|piece| u32::MAX - piece.count());
        pieces
    }

    /// Its pieces that `from` meets.
    pub fn reached_from(&self, from: Self) -> Self {
        let mut reached = from.and(self);
        loop {
            let (before, mut last) = (reached, 0_u128);
            for y in (0..SIDE).chain((0..SIDE).rev()) {
                // Adding carries a seed along its run, to the run's upper end.
                let upward = |seeds: u128, open: u128| (open.wrapping_add(seeds) ^ open) & open | seeds;
                let seeds = (reached.0[y] | last | last << 1 | last >> 1) & self.0[y];
                if seeds != 0 {
                    reached.0[y] =
                        upward(upward(seeds, self.0[y]).reverse_bits(), self.0[y].reverse_bits()).reverse_bits();
                }
                last = reached.0[y];
            }
            if reached == before {
                return reached;
            }
        }
    }

    /// The pixels at both ends of each row and each column, with the direction that leads out.
    pub fn ends(&self) -> Vec<(Vec2, Vec2)> {
        let mut ends = Vec::new();
        for (y, row) in self.0.iter().enumerate().filter(|row| *row.1 != 0) {
            let at = |x: u32| Vec2::new(x as f32, y as f32) + 0.5;
            ends.extend([(at(row.trailing_zeros()), Vec2::NEG_X), (at(row.ilog2()), Vec2::X)]);
        }
        for way in [Vec2::NEG_Y, Vec2::Y] {
            let (mut firsts, mut seen) = (Self::EMPTY, 0);
            for y in (0..SIDE).map(|y| if way.y < 0.0 { y } else { SIDE - 1 - y }) {
                (firsts.0[y], seen) = (self.0[y] & !seen, seen | self.0[y]);
            }
            ends.extend(firsts.places().map(|place| (place, way)));
        }
        ends
    }
}
