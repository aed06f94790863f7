//! The tower's early feature maps, as one descriptor for each cell of a picture.

use serde::{Deserialize, Serialize};

use super::Model;
use crate::{
    base::{
        Error, Result,
        simd::{to_byte, wide},
    },
    inference::{Quad, Shape},
    vision::picture::Picture,
};

/// In pixels. A fine cell has half of that.
pub(crate) const CELL_SIDE: u32 = 8;
/// Each stage's part of a descriptor has this length. No single value comes near it, so bytes hold them.
const LENGTH: f32 = 400.0;

#[derive(Clone, Default, Serialize, Deserialize)]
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
        let (mut values, mut start) = (vec![0; columns * rows * depth], 0);
        for (shape, map) in maps {
            let (side, channels) = (shape.width / columns, shape.channels.next_multiple_of(4));
            let (mut sums, places) = (vec![0_u32; channels], map.as_flattened());
            wide(
                #[inline(always)]
                || {
                    for (cell, values) in values.chunks_mut(depth).enumerate() {
                        let corner = side * (cell / columns * shape.width + cell % columns);
                        sums.fill(0);
                        for place in (0..side).flat_map(|y| corner + y * shape.width..corner + y * shape.width + side) {
                            sums.iter_mut()
                                .zip(&places[place * channels..])
                                .for_each(|(sum, &level)| *sum += u32::from(level));
                        }
                        let scale = LENGTH / (sums.iter().map(|sum| sum * sum).sum::<u32>() as f32).sqrt().max(1.0);
                        for (value, &sum) in values[start..].iter_mut().zip(&sums) {
                            *value = to_byte(sum as i32 as f32 * scale) as u8;
                        }
                    }
                },
            );
            start += channels;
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
        let maps = self.tower.run_early(shape, &input.planes(picture), |shape, map| (shape, by_place(shape, map)));
        let maps = maps.ok_or_else(|| Error::Tower("it has no feature maps for a close look".to_owned()))?;
        Ok([Cells::of(&maps, columns, rows), Cells::of(&maps[..1], 2 * columns, 2 * rows)])
    }
}

/// With all the channels of each place together.
fn by_place(shape: Shape, map: &[Quad]) -> Vec<Quad> {
    let (mut places, planes) = (vec![Quad::default(); map.len()], shape.channels.div_ceil(4));
    for (place, quads) in places.chunks_mut(planes).enumerate() {
        quads.iter_mut().enumerate().for_each(|(plane, quad)| *quad = map[plane * shape.area() + place]);
    }
    places
}
