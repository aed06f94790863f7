//! How much two aligned pictures differ in each cell.

use glam::{ISizeVec2, USizeVec2};

use crate::{
    base::{median, simd::wide},
    model::{CellMatching, Cells},
};

/// A cell may match one that lies this many cells from its place.
const REACH: isize = 2;
const BLOCK: usize = Cells::BLOCK;
/// Of more views, only so many that are roughly the most alike are searched. So a run gives a pose no more.
pub(in crate::recognise) const MAX_SEARCHED: usize = 20;
/// A cell is forgiven for what good parts show up to this many fine cells away, since a few parts mark a place roughly.
const FORGIVEN: usize = 5;

/// For each fine cell, how far the part is there from the most alike of the views; and the nearest view's place among them.
/// That is the mean of both scales: a fault shows in both, and how good parts vary mostly in one.
pub(in crate::recognise) fn against(part: &[Cells; 2], views: &[&[Cells; 2]], how: &CellMatching) -> (Vec<f32>, usize) {
    let mut ranked =
        Vec::<(u64, usize)>::from_iter(views.iter().map(|view| distance_in_place(&part[0], &view[0])).zip(0..));
    ranked.sort_unstable();
    let [coarse, fine]: [Vec<f32>; 2] = [0, 1].map(|scale| {
        let (part, toll) = (&part[scale], how.toll.min(1.0) / (1 + scale) as f32);
        let searched = Vec::from_iter(ranked.iter().take(MAX_SEARCHED).map(|&(_, view)| &views[view][scale]));
        let least = search(part, &searched, (toll / part.per_square) as u32);
        let mix =
            |(&excess, &lack): (&u32, &u32)| how.excess_share * excess as f32 + (1.0 - how.excess_share) * lack as f32;
        least[0].iter().zip(&least[1]).map(|both| mix(both) * part.per_square).collect()
    });
    let heat =
        in_fine_cells(&coarse, part[0].columns).into_iter().zip(fine).map(|(coarse, fine)| coarse.midpoint(fine));
    (heat.collect(), ranked.first().map_or(0, |nearest| nearest.1))
}

/// Each coarse cell's number, for each of its four fine cells.
pub(in crate::recognise) fn in_fine_cells(coarse: &[f32], columns: usize) -> Vec<f32> {
    coarse.chunks(columns).flat_map(|row| [row, row]).flatten().flat_map(|&cell| [cell, cell]).collect()
}

/// What some good parts show of where they may differ, in fine cells.
pub(in crate::recognise) struct Variation<'a> {
    /// 1 for the cells that count, and 0 for the others.
    mask: Vec<f32>,
    columns: usize,
    sums: Vec<f32>,
    counted: Vec<&'a [f32]>,
}

impl<'a> Variation<'a> {
    /// `mask` and `columns` are those of the coarse cells.
    pub fn of(heats: Vec<&'a [f32]>, mask: &[f32], columns: usize) -> Self {
        let mask = in_fine_cells(mask, columns);
        let sums = (0..mask.len()).map(|cell| heats.iter().map(|heat| heat[cell]).sum()).collect();
        Self { mask, columns: 2 * columns, sums, counted: heats }
    }

    /// What each cell counts for: the less, the more good parts differ in it or near it. A part's own heat, if it is
    /// among them, excuses nothing.
    pub fn weights(&self, own: Option<&[f32]>) -> Vec<f32> {
        let Self { mask, columns, sums, counted } = self;
        let own = own.filter(|&own| counted.iter().any(|&heat| std::ptr::eq(heat, own)));
        let others = |cell: usize| mask[cell] * (sums[cell] - own.map_or(0.0, |own| own[cell]));
        let across = widened(&Vec::from_iter((0..mask.len()).map(others)), *columns, 1);
        let usual = widened(&across, mask.len() / columns, *columns);
        let mean =
            usual.iter().zip(mask).map(|(usual, mask)| usual * mask).sum::<f32>() / mask.iter().sum::<f32>().max(1.0);
        usual.iter().zip(mask).map(|(usual, mask)| mask * 2.0 * (mean + 1e-6) / (usual + mean + 2e-6)).collect()
    }
}

/// The most of the cells near each, along lines of `length` cells that lie `stride` apart.
fn widened(cells: &[f32], length: usize, stride: usize) -> Vec<f32> {
    let most = |cell: usize| {
        let along = cell / stride % length;
        let near = along.saturating_sub(FORGIVEN)..(along + FORGIVEN + 1).min(length);
        near.map(|other| cells[cell + other * stride - along * stride]).fold(0.0, f32::max)
    };
    (0..cells.len()).map(most).collect()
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

fn distance_in_place(part: &Cells, view: &Cells) -> u64 {
    wide(
        #[inline(always)]
        || {
            let mut sum = 0;
            for (own, other) in part.blocks().iter().zip(view.blocks()) {
                sum += u64::from(square_distance(&own.map(i16::from), other));
            }
            sum
        },
    )
}

/// For each cell of the part, its least distance to the views' cells near that place; and the same the other way.
fn search(part: &Cells, views: &[&Cells], toll: u32) -> [Vec<u32>; 2] {
    let (size, depth) = (USizeVec2::new(part.columns, part.rows), part.depth());
    let mut steps = Vec::from_iter((-REACH..=REACH).flat_map(|y| (-REACH..=REACH).map(move |x| ISizeVec2::new(x, y))));
    steps.sort_by_key(|step| step.length_squared());
    let (views, mut own) = (Vec::from_iter(views.iter().map(|view| view.blocks())), vec![[0; BLOCK]; depth]);
    let [mut of_part, mut of_view] = [(); 2].map(|()| vec![u32::MAX; size.element_product()]);
    let mut open = [(0, 0); (2 * REACH + 1).pow(2) as usize];
    wide(
        #[inline(always)]
        || {
            let span = (views.len() > 2).then(|| span_of(&views));
            // Once every cell has its distance in place, many a step is not worth its toll.
            for steps in [&steps[..1], &steps[1..]] {
                for (cell, blocks) in part.blocks().chunks_exact(depth).enumerate() {
                    own.iter_mut().zip(blocks).for_each(|(own, block)| *own = block.map(i16::from));
                    let (place, mut count) = (USizeVec2::new(cell % size.x, cell / size.x), 0);
                    for &step in steps {
                        let to = place.wrapping_add_signed(step);
                        if to.cmplt(size).all() {
                            let (other, toll) = (to.y * size.x + to.x, toll * step.length_squared() as u32);
                            let mut least = toll;
                            if let Some([lows, highs]) = &span {
                                for (at, own) in (other * depth..).zip(blocks) {
                                    least += square_distance_to_span(own, &lows[at], &highs[at]);
                                }
                            }
                            open[count] = (other, toll);
                            count += usize::from(least < of_part[cell].max(of_view[other]));
                        }
                    }
                    for &(other, toll) in &open[..count] {
                        let least = least_distance(&own, &views, other) + toll;
                        (of_part[cell], of_view[other]) = (of_part[cell].min(least), of_view[other].min(least));
                    }
                }
            }
        },
    );
    [of_part, of_view]
}

/// To that cell of the nearest view.
#[inline(always)]
fn least_distance(own: &[[i16; BLOCK]], views: &[&[[u8; BLOCK]]], cell: usize) -> u32 {
    let mut least = u32::MAX;
    if let [own] = own {
        for view in views {
            least = least.min(square_distance(own, &view[cell]));
        }
        return least;
    }
    for view in views {
        let mut sum = 0;
        for (own, other) in own.iter().zip(&view[cell * own.len()..]) {
            sum += square_distance(own, other);
        }
        least = least.min(sum);
    }
    least
}

/// The lowest and the highest that each value is in any of the views.
#[inline(always)]
fn span_of(views: &[&[[u8; BLOCK]]]) -> [Vec<[u8; BLOCK]>; 2] {
    let [mut lows, mut highs] = [views[0].to_vec(), views[0].to_vec()];
    for view in &views[1..] {
        let ends = lows.as_flattened_mut().iter_mut().zip(highs.as_flattened_mut());
        for ((low, high), &value) in ends.zip(view.as_flattened()) {
            (*low, *high) = (value.min(*low), value.max(*high));
        }
    }
    [lows, highs]
}

/// No view is nearer than this, so one sum can spare those of them all.
#[inline(always)]
fn square_distance_to_span(own: &[u8; BLOCK], lows: &[u8; BLOCK], highs: &[u8; BLOCK]) -> u32 {
    let mut sum = 0_i32;
    for at in 0..BLOCK {
        let gap = i32::from(lows[at].saturating_sub(own[at]) | own[at].saturating_sub(highs[at]));
        sum = sum.wrapping_add(gap.wrapping_mul(gap));
    }
    sum.cast_unsigned()
}

#[inline(always)]
fn square_distance(a: &[i16; BLOCK], b: &[u8; BLOCK]) -> u32 {
    let mut sum = 0_i32;
    for (&a, &b) in a.iter().zip(b) {
        let gap = i32::from(a.wrapping_sub(b.into()));
        sum = sum.wrapping_add(gap.wrapping_mul(gap));
    }
    sum.cast_unsigned()
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;
    use crate::{model::Model, vision::picture::Picture};

    #[test]
    fn the_search_skips_nothing_that_would_have_been_nearer() {
        let model = Model::built_in().unwrap();
        let pattern =
            |shift: u32| Picture::from_fn(56, 40, |x, y| Rgb([((x + shift) * y / 3) as u8, (7 * y) as u8, 90]));
        let all = [0, 1, 2, 5, 9].map(|shift| model.cells(&pattern(shift)).unwrap());
        for (scale, count) in [(0, 1), (0, 4), (1, 1), (1, 4)] {
            let (part, views) = (&all[4][scale], Vec::from_iter(all[..count].iter().map(|cells| &cells[scale])));
            let descriptor = |cells: &Cells, at: usize| cells.blocks()[at * cells.depth()..][..cells.depth()].concat();
            let cells = part.columns * part.rows;
            let mut expected = [vec![u32::MAX; cells], vec![u32::MAX; cells]];
            for (own, other) in (0..cells).flat_map(|own| (0..cells).map(move |other| (own, other))) {
                let [x, y] = [
                    (own % part.columns).abs_diff(other % part.columns),
                    (own / part.columns).abs_diff(other / part.columns),
                ];
                for view in views.iter().filter(|_| x.max(y) <= REACH as usize) {
                    let gaps = descriptor(part, own).into_iter().zip(descriptor(view, other));
                    let cost =
                        gaps.map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum::<u32>() + 900 * (x * x + y * y) as u32;
                    (expected[0][own], expected[1][other]) = (expected[0][own].min(cost), expected[1][other].min(cost));
                }
            }
            assert_eq!(search(part, &views, 900), expected);
        }
    }
}
