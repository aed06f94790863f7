//! The outline check: a part's length, width and lightness beside its pose's. Laying a part over a view stretches it and
//! evens its light, so the cells cannot tell the next size, nor black from steel.

use std::array;

use serde::{Deserialize, Serialize};

use super::{
    Strictness,
    pose::{Placed, Pose},
};
use crate::{
    model::{CELL_SIDE, Size},
    recognise::gallery::median,
    vision::{luma, picture::Picture},
};

const NAMES: [&str; 4] = ["length", "width", "ratio of length to width", "lightness"];
/// What one view allows a part that lies as it does.
const ONE_VIEW_LIMITS: [f32; 4] = [0.08, 0.13, 0.13, 0.3];
/// Beyond the first misfit a part lies otherwise, and so measures otherwise. Each unit more allows the second.
const PER_MISFIT: [f32; 2] = [0.1, 1.5];
/// The most that is added for slack. For a part that fits, the step from an M5 to an M6 stays beyond the limit.
const SLACK: f32 = 0.075;
/// A learnt limit is this many times the views' largest gap, and a share of one view's limit that falls with their number.
const GAP_FACTOR: f32 = 1.5;
const LEAST_SHARE: f32 = 0.5;
/// Of many views, one that a shadow has mismeasured must not let the next size in. So the largest gap counts for no more
/// than this many times the median one, plus the second.
const MOST_GAP: [f32; 2] = [6.0, 0.04];
/// Added to levels, so that noise on black is no change of lightness.
const DARK: f32 = 20.0;

/// The logarithms of what [`NAMES`] lists, or the gaps between two such.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Measures([f32; 4]);

impl Measures {
    /// `size` is the part's diameter in its camera's pixels.
    pub fn of(Placed { pose, alignment, .. }: &Placed, crop: &Picture, size: f32) -> Self {
        let stretch = (alignment.to_part * pose.area.frame().inverse()).matrix2;
        let [length, width] = [stretch.x_axis, stretch.y_axis].map(|axis| (size * axis.length()).ln());
        Self([length, width, length - width, pose.outside.as_ref().map_or(0.0, |outside| lightness(crop, outside))])
    }

    /// The limits for a part that no views speak for.
    pub fn unlearnt_limits(misfit: f32, slack: f32) -> Self {
        Self(ONE_VIEW_LIMITS.map(|limit| limit + PER_MISFIT[1] * (misfit - PER_MISFIT[0]).max(0.0) + SLACK * slack))
    }

    pub fn max(self, other: Self) -> Self {
        Self(array::from_fn(|kind| self.0[kind].max(other.0[kind])))
    }

    /// The limits that some views teach, from each one's gaps to the others.
    pub fn limits(gaps: &[Self]) -> Self {
        let share = LEAST_SHARE + (1.0 - LEAST_SHARE) * 2.0 / gaps.len().max(2) as f32;
        let largest = |kind: usize| {
            let each = Vec::from_iter(gaps.iter().map(|gaps| gaps.0[kind].abs()));
            let largest = each.iter().copied().fold(0.0, f32::max);
            largest.min(MOST_GAP[0] * median(each).unwrap_or(0.0) + MOST_GAP[1])
        };
        Self(array::from_fn(|kind| GAP_FACTOR * largest(kind) + share * ONE_VIEW_LIMITS[kind]))
    }
}

impl Pose {
    /// From the median of its views, but for the one at the place `except`.
    pub fn gaps(&self, measures: Measures, except: Option<usize>) -> Measures {
        Measures(array::from_fn(|kind| {
            let others = self.views.iter().enumerate().filter(|&(place, _)| Some(place) != except);
            let mut values = Vec::from_iter(others.map(|(_, view)| view.measures.0[kind]));
            values.sort_unstable_by(f32::total_cmp);
            measures.0[kind] - (values[values.len() / 2] + values[(values.len() - 1) / 2]) / 2.0
        }))
    }

    /// The first measure that is beyond its limit, in words.
    pub fn outline_fault(
        &self,
        measures: Measures,
        Measures(limits): Measures,
        strictness: Strictness,
    ) -> Option<String> {
        self.outside.as_ref()?;
        let kinds: &[usize] = if strictness.size == Size::Compared { &[0, 1, 3] } else { &[2, 3] };
        let gaps = self.gaps(measures, None).0;
        kinds.iter().find_map(|&kind| {
            let (gap, limit) = (gaps[kind], strictness.leniency * limits[kind]);
            let (ratio, bound) = (gap.exp(), limit.copysign(gap).exp());
            (gap.abs() > limit)
                .then(|| format!("its {} is {ratio:.2} times the views', and the limit is {bound:.2}", NAMES[kind]))
        })
    }
}

/// Of the cells that the part covers most, beside that of those it covers least. So the exposure does not count.
fn lightness(crop: &Picture, outside: &[f32]) -> f32 {
    let [inmost, outmost] = [f32::min, f32::max].map(|pick| outside.iter().copied().reduce(pick).unwrap_or(0.0));
    let columns = crop.width() / CELL_SIDE;
    let level = |counts: &dyn Fn(f32) -> bool| {
        let cells = (0..).zip(outside).filter(|(_, cells)| counts(**cells)).map(|(cell, _): (u32, _)| cell);
        let places = cells.flat_map(|cell| {
            [[2, 2], [5, 2], [2, 5], [5, 5]]
                .map(|[x, y]| (cell % columns * CELL_SIDE + x, cell / columns * CELL_SIDE + y))
        });
        let (sum, count) =
            places.fold((0.0, 0.0), |(sum, count), place| (sum + f32::from(luma(crop[place].0)), count + 1.0));
        DARK + sum / f32::max(count, 1.0)
    };
    (level(&|cells| cells <= inmost.max(-0.3)) / level(&|cells| cells >= outmost.min(0.3))).ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_mismeasured_view_does_not_let_the_next_size_in_but_parts_that_vary_do_widen_the_limit() {
        let limit = |gaps: &[f32]| Measures::limits(&Vec::from_iter(gaps.iter().map(|&gap| Measures([gap; 4])))).0[0];
        assert!(limit(&[&[0.003; 11][..], &[0.2]].concat()) < 1.2_f32.ln());
        assert!(limit(&[0.02, -0.05, 0.1, -0.08, 0.2, 0.04]) > 0.3);
    }
}
