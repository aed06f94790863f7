//! How much two aligned pictures differ in each cell.

use crate::{base::simd::wide, model::Cells};

/// A cell may match one that lies this many cells from its place, and pays this for the square of the way.
const REACH: usize = 2;
const TOLL: f32 = 0.007;
/// What is there and should not be counts for this share, and what is missing for the rest.
const EXCESS_SHARE: f32 = 0.6;
/// Of more views, only so many that are roughly the most alike are searched.
const MAX_SEARCHED: usize = 20;

/// For each cell, how far the part is there from the most alike of the views; and the nearest view's place among them.
pub(super) fn against(part: &Cells, views: &[&Cells]) -> (Vec<f32>, usize) {
    let mut ranked = Vec::from_iter(views.iter().map(|view| distance_in_place(part, view)).zip(0..));
    ranked.sort_unstable();
    let mut least = [(); 2].map(|()| vec![u32::MAX; part.columns * part.rows]);
    ranked.iter().take(MAX_SEARCHED).for_each(|&(_, view): &(u64, usize)| search(part, views[view], &mut least));
    let mix = |(&excess, &lack): (&u32, &u32)| EXCESS_SHARE * excess as f32 + (1.0 - EXCESS_SHARE) * lack as f32;
    let heat = least[0].iter().zip(&least[1]).map(|both| mix(both) * Cells::PER_SQUARE).collect();
    (heat, ranked.first().map_or(0, |nearest| nearest.1))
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
fn search(part: &Cells, view: &Cells, [of_part, of_view]: &mut [Vec<u32>; 2]) {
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
                            let (toll, other_best) =
                                (way * (TOLL / Cells::PER_SQUARE) as u32, &mut of_view[y * columns + x]);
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
