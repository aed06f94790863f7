//! How much two aligned pictures differ in each cell.

use crate::{
    base::{median, simd::wide},
    model::{CellMatching, Cells},
};

/// A cell may match one that lies this many cells from its place.
const REACH: usize = 2;
/// Of more views, only so many that are roughly the most alike are searched. So a run gives a pose no more.
pub(in crate::recognise) const MAX_SEARCHED: usize = 20;

/// A number for each coarse cell, and one for each fine cell.
pub(crate) type Maps = [Vec<f32>; 2];

/// For each cell, how far the part is there from the most alike of the views; and the nearest view's place among them.
pub(in crate::recognise) fn against(part: &[Cells; 2], views: &[&[Cells; 2]], how: &CellMatching) -> (Maps, usize) {
    let mut ranked =
        Vec::<(u64, usize)>::from_iter(views.iter().map(|view| distance_in_place(&part[0], &view[0])).zip(0..));
    ranked.sort_unstable();
    let heat = [0, 1].map(|scale| {
        let (part, toll) = (&part[scale], how.toll.min(1.0) / (1 + scale) as f32);
        let mut least = [(); 2].map(|()| vec![u32::MAX; part.columns * part.rows]);
        for &(_, view) in ranked.iter().take(MAX_SEARCHED) {
            search(part, &views[view][scale], (toll / part.per_square) as u32, &mut least);
        }
        let mix =
            |(&excess, &lack): (&u32, &u32)| how.excess_share * excess as f32 + (1.0 - how.excess_share) * lack as f32;
        least[0].iter().zip(&least[1]).map(|both| mix(both) * part.per_square).collect()
    });
    (heat, ranked.first().map_or(0, |nearest| nearest.1))
}

/// Each coarse cell's number, for each of its four fine cells too.
pub(in crate::recognise) fn at_both_scales(coarse: &[f32], columns: usize) -> Maps {
    let rows = coarse.chunks(columns).flat_map(|row| [row, row]);
    [coarse.to_vec(), rows.flatten().flat_map(|&cell| [cell, cell]).collect()]
}

/// What some good parts show of where they may differ.
pub(in crate::recognise) struct Variation<'a> {
    /// 1 for the cells that count, and 0 for the others.
    mask: Maps,
    columns: usize,
    sums: Maps,
    counted: Vec<&'a Maps>,
}

impl<'a> Variation<'a> {
    /// `mask` and `columns` are those of the coarse cells.
    pub fn of(heats: Vec<&'a Maps>, mask: &[f32], columns: usize) -> Self {
        let mask = at_both_scales(mask, columns);
        let mut sums = mask.each_ref().map(|mask| vec![0.0; mask.len()]);
        for heat in &heats {
            sums.iter_mut().flatten().zip(heat.iter().flatten()).for_each(|(sum, heat)| *sum += heat);
        }
        Self { mask, columns, sums, counted: heats }
    }

    /// What each cell counts for. A part's own heat, if it is among them, excuses nothing.
    pub fn weights(&self, own: Option<&Maps>) -> Maps {
        let mut sums = self.sums.clone();
        if let Some(own) = own.filter(|&own| self.counted.iter().any(|&heat| std::ptr::eq(heat, own))) {
            sums.iter_mut().flatten().zip(own.iter().flatten()).for_each(|(sum, heat)| *sum -= heat);
        }
        [0, 1].map(|scale| weights(&sums[scale], &self.mask[scale], self.columns << scale))
    }
}

/// One number for a heat map.
pub(in crate::recognise) fn distance(heat: &[f32], weights: &[f32], how: &CellMatching) -> f32 {
    let mut cells = counted(heat, weights);
    cells.sort_unstable_by(f32::total_cmp);
    let worst = &cells[cells.len().saturating_sub(how.worst)..];
    (worst.iter().sum::<f32>() / worst.len().max(1) as f32 - bulk(heat, weights, how)).max(0.0)
}

/// What is forgiven of every cell.
pub(in crate::recognise) fn bulk(heat: &[f32], weights: &[f32], how: &CellMatching) -> f32 {
    how.bulk_share * median(counted(heat, weights)).unwrap_or(0.0)
}

fn counted(heat: &[f32], weights: &[f32]) -> Vec<f32> {
    heat.iter().zip(weights).filter(|(_, weight)| **weight > 0.0).map(|(heat, weight)| heat * weight).collect()
}

/// Weights that forgive a cell by how much good parts differ in it or beside it. `sums` has those parts' heat, and `mask`
/// is 0 for the cells that do not count.
fn weights(sums: &[f32], mask: &[f32], columns: usize) -> Vec<f32> {
    let near = |at: usize, count: usize| at.saturating_sub(1)..(at + 2).min(count);
    let around = |cell: usize| {
        let cells = near(cell / columns, mask.len() / columns)
            .flat_map(|y| near(cell % columns, columns).map(move |x| y * columns + x));
        cells.map(|cell| sums[cell] * mask[cell]).fold(0.0, f32::max)
    };
    let usual = Vec::from_iter((0..mask.len()).map(around));
    let mean =
        usual.iter().zip(mask).map(|(usual, mask)| usual * mask).sum::<f32>() / mask.iter().sum::<f32>().max(1.0);
    usual.iter().zip(mask).map(|(usual, mask)| mask * 2.0 * (mean + 1e-6) / (usual + mean + 2e-6)).collect()
}

fn distance_in_place(part: &Cells, view: &Cells) -> u64 {
    wide(
        #[inline(always)]
        || {
            let mut sum = 0;
            for row in 0..part.rows {
                for (own, other) in part.run(row, 0..part.columns).zip(view.run(row, 0..part.columns)) {
                    sum += u64::from(square_distance(own, other));
                }
            }
            sum
        },
    )
}

/// Lowers, for each cell of the part, its distance to the view's cells near that place; and the same the other way.
fn search(part: &Cells, view: &Cells, toll: u32, [of_part, of_view]: &mut [Vec<u32>; 2]) {
    let (columns, rows) = (part.columns, part.rows);
    let near = |at: usize, count: usize| at.saturating_sub(REACH)..(at + REACH + 1).min(count);
    wide(
        #[inline(always)]
        || {
            for row in 0..rows {
                for (column, own) in part.run(row, 0..columns).enumerate() {
                    let best = &mut of_part[row * columns + column];
                    for y in near(row, rows) {
                        for (x, other) in near(column, columns).zip(view.run(y, near(column, columns))) {
                            let way = (x.abs_diff(column).pow(2) + y.abs_diff(row).pow(2)) as u32;
                            let (toll, other_best) = (way * toll, &mut of_view[y * columns + x]);
                            if toll < (*best).max(*other_best) {
                                let square = square_distance(own, other) + toll;
                                (*best, *other_best) = (square.min(*best), square.min(*other_best));
                            }
                        }
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn square_distance(a: &[u8], b: &[u8]) -> u32 {
    let mut sum = 0_i32;
    for (&a, &b) in a.iter().zip(b) {
        let gap = i32::from(i16::from(a).wrapping_sub(b.into()));
        sum = sum.wrapping_add(gap.wrapping_mul(gap));
    }
    sum.cast_unsigned()
}
