//! Frames in which the whole picture has changed: torn ones, a covered lens, and light that is switched on.

use super::{
    belt::{BLACK, Difference, Planes, Surface, WHOLE},
    grid::Grid,
};
use crate::vision::picture::Picture;

/// A pixel has plainly changed when it differs this much.
const PLAIN: u8 = (0.15 * WHOLE) as u8;
/// A tear changes this share of each of this many rows at once, or that share of the whole view.
const TORN_ROWS: (f32, usize) = (0.8, 4);
const TORN_VIEW: f32 = 0.3;
/// When this share of the view has changed, the learnt belt is no longer in it.
const OTHER_SCENE: f32 = 0.7;
/// A picture is burnt out when this share of it has reached this level.
const BURNT_OUT: (f32, u8) = (0.97, 245);
/// A step of this share of the level between two pixels is an edge, and this many are something to see.
const EDGE: (f32, usize) = (0.08, 5);
/// A cover leaves less than this share of the belt's detail.
const LOST_DETAIL: f32 = 0.4;

#[derive(PartialEq, Eq)]
pub(super) enum Change {
    Ordinary,
    /// More came at once than a belt brings.
    Sudden,
    /// Little is left of the learnt belt.
    Whole,
}

/// `bare` is 255 where the last frame showed the belt.
pub(super) fn change(grid: Grid, difference: &Difference, bare: &[u8]) -> Change {
    let (mut all, mut new, mut torn_rows) = (0, 0, 0);
    for (sizes, bare) in difference.size.chunks_exact(grid.width).zip(bare.chunks_exact(grid.width)).step_by(2) {
        let count = |only: u8| {
            sizes
                .iter()
                .zip(bare)
                .fold(0_u16, |count, (&size, &bare)| count.wrapping_add((size & (bare | only) > PLAIN).into()))
        };
        // Every other row stands for two.
        let in_row = usize::from(count(0));
        (all, new) = (all + 2 * usize::from(count(u8::MAX)), new + 2 * in_row);
        torn_rows += 2 * usize::from(in_row as f32 > TORN_ROWS.0 * grid.width as f32);
    }
    if all as f32 > OTHER_SCENE * grid.count() as f32 {
        Change::Whole
    } else if torn_rows >= TORN_ROWS.1 || new as f32 > TORN_VIEW * grid.count() as f32 {
        Change::Sudden
    } else {
        Change::Ordinary
    }
}

/// Whether the last row is one flat colour, as a decoder leaves a frame whose end is missing.
pub(super) fn has_flat_end(small: &Picture) -> bool {
    let row = small.as_chunks::<3>().0.rchunks(small.width() as usize).next().unwrap_or_default();
    row.windows(2).all(|pair| pair[0] == pair[1])
}

/// How much there is to see in a picture.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Detail {
    /// The mean step between pixels, as a share of their level.
    grain: f32,
    edges: usize,
    is_burnt_out: bool,
}

impl Detail {
    pub fn of(planes: &Planes, grid: Grid) -> Self {
        let (green, mut steps, mut edges, mut burnt, mut count) = (&planes[1], 0.0, 0, 0, 0.0);
        for y in (2..grid.height).step_by(3) {
            for at in (y * grid.width + 2..(y + 1) * grid.width).step_by(11) {
                let step = (green[at] - green[at - 2]).abs().max((green[at] - green[at - 2 * grid.width]).abs());
                let share = step / (green[at] + BLACK);
                (steps, edges, count) = (steps + share, edges + usize::from(share > EDGE.0), count + 1.0);
                burnt += usize::from(green[at] >= BURNT_OUT.1.into());
            }
        }
        Self { grain: steps / count, edges, is_burnt_out: burnt as f32 >= BURNT_OUT.0 * count }
    }

    pub fn is_plainer_than(&self, belt: &Self) -> bool {
        self.grain < LOST_DETAIL * belt.grain
    }

    /// Whether a picture with this detail shows a cover, where the belt had that. `gain` is how much brighter it is.
    pub fn hides(&self, belt: &Self, gain: f32) -> bool {
        let has_lost_detail = self.is_plainer_than(belt) && (belt.edges >= 4 * EDGE.1 || gain > 1.15);
        self.edges < EDGE.1
            && gain > 0.5
            && (has_lost_detail || (self.is_burnt_out && !belt.is_burnt_out && gain > 1.1))
    }
}

/// Whether so much of the learnt belt is edges that a part would hardly show between them.
pub(super) fn is_all_edges(belt: &Surface) -> bool {
    const STRONG: u8 = (0.3 * WHOLE) as u8;
    2 * belt.edges.iter().filter(|&&edge| edge > STRONG).count() > belt.edges.len()
}
