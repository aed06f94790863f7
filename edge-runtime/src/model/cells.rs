//! The tower's early feature maps, as one descriptor for each cell of a picture.

use serde::{Deserialize, Serialize};

use super::Model;
use crate::{
    base::{Error, Result, simd::to_byte},
    inference::{Quad, Shape},
    vision::picture::Picture,
};

/// In pixels. A fine cell has half of that.
pub(crate) const CELL_SIDE: u32 = 8;
/// Each stage's part of a descriptor has this length. No single value comes near it, so bytes hold them.
const LENGTH: f32 = 400.0;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Cells {
    pub columns: usize,
    pub rows: usize,
    /// Turns a sum of squared gaps into 1 less the mean of its stages' cosines.
    pub per_square: f32,
    /// Row by row, a descriptor after another.
    #[serde(with = "serde_bytes")]
    values: Vec<u8>,
}

impl Cells {
    /// A descriptor is filled up with zeros to a whole number of blocks of this many bytes.
    pub const BLOCK: usize = 64;

    fn of(maps: &[(Shape, Vec<Quad>)], columns: usize, rows: usize) -> Self {
        let depth = maps
            .iter()
            .map(|(shape, _)| shape.channels.next_multiple_of(4))
            .sum::<usize>()
            .next_multiple_of(Self::BLOCK);
        let (mut values, mut sums) = (Vec::with_capacity(columns * rows * depth), Vec::new());
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
            for (shape, map) in maps {
                pool(*shape, map, shape.width / columns, [row, column], &mut sums);
                let scale = LENGTH / (sums.iter().map(|sum| sum * sum).sum::<u32>() as f32).sqrt().max(1.0);
                values.extend(sums.iter().map(|&sum| to_byte(sum as f32 * scale) as u8));
            }
            values.resize(values.len().next_multiple_of(Self::BLOCK), 0);
        }
        Self { columns, rows, per_square: 0.5 / (maps.len() as f32 * LENGTH * LENGTH), values }
    }

    pub fn blocks(&self) -> &[[u8; Self::BLOCK]] {
        self.values.as_chunks().0
    }

    /// The blocks of one descriptor.
    pub fn depth(&self) -> usize {
        self.blocks().len() / (self.columns * self.rows)
    }

    pub fn bytes(&self) -> usize {
        self.values.len()
    }
}

impl Model {
    /// Whether it has the feature maps that the close look compares.
    pub fn can_look_closely(&self) -> bool {
        self.metadata.input.locate && self.tower.early_stages().is_some()
    }

    /// The coarse cells, of both stages, and the fine ones, of the first. The picture's sides are whole numbers of cells.
    pub(crate) fn cells(&self, picture: &Picture) -> Result<[Cells; 2]> {
        let input = &self.metadata.input;
        let (width, height) = (picture.width() as usize, picture.height() as usize);
        let (columns, rows) = (width / CELL_SIDE as usize, height / CELL_SIDE as usize);
        let shape = Shape { channels: input.channels(), height, width };
        let maps = self.tower.run_early(shape, &input.planes(picture), |shape, map| (shape, map.to_vec()));
        let maps = maps.ok_or_else(|| Error::Tower("it has no feature maps for a close look".to_owned()))?;
        Ok([Cells::of(&maps, columns, rows), Cells::of(&maps[..1], 2 * columns, 2 * rows)])
    }
}

/// Each channel's sum over the places of a map that lie in one cell, which is `side` places wide.
fn pool(shape: Shape, map: &[Quad], side: usize, [row, column]: [usize; 2], sums: &mut Vec<u32>) {
    sums.clear();
    sums.resize(shape.channels.next_multiple_of(4), 0);
    for y in row * side..(row + 1) * side {
        for x in column * side..(column + 1) * side {
            let quads = map[y * shape.width + x..].iter().step_by(shape.area());
            for (sums, quad) in sums.as_chunks_mut::<4>().0.iter_mut().zip(quads) {
                *sums = std::array::from_fn(|lane| sums[lane] + u32::from(quad[lane]));
            }
        }
    }
}
