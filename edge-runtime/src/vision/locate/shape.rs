//! A filled silhouette, and how deep inside it each cell lies.

use glam::IVec2;

use crate::vision::runs;

/// Depths are in thirds of a cell, since a diagonal step is then very nearly four.
pub(super) const STEP: u8 = 3;
const DIAGONAL: u8 = 4;
pub(super) const INSIDE: u8 = u8::MAX;

/// Cells that are zero outside the shape, within a frame one cell wide.
pub(super) struct Shape {
    /// Without the frame.
    pub size: IVec2,
    pub cells: Vec<u8>,
    /// Whether the picture ends at the left, top, right and bottom, so that the shape may go on there.
    pub open: [bool; 4],
}

impl Shape {
    pub fn new(size: IVec2) -> Self {
        Self { size, cells: vec![0; (size + 2).element_product() as usize], open: [false; 4] }
    }

    /// From a cell to the one below it.
    pub fn stride(&self) -> usize {
        self.size.x as usize + 2
    }

    pub fn index(&self, place: IVec2) -> usize {
        (place.y + 1) as usize * self.stride() + (place.x + 1) as usize
    }

    pub fn area(&self) -> f32 {
        self.cells.iter().filter(|&&cell| cell != 0).count() as f32
    }

    pub fn fill_holes(&mut self) {
        let stride = self.stride();
        let outside = runs::of(&self.cells, stride, |cell| cell == 0);
        // The first group holds the frame.
        for run in runs::groups(&outside, 1).iter().skip(1).flatten() {
            self.cells[run.indices(stride)].fill(INSIDE);
        }
    }

    /// The same shape in cells twice as wide.
    pub fn halved(&self) -> Self {
        let mut half = Self::new(self.size / 2);
        for y in 0..half.size.y {
            let (from, to) = (self.index(IVec2::new(0, 2 * y)), half.index(IVec2::new(0, y)));
            let row = half.cells[to..][..half.size.x as usize].iter_mut();
            row.zip(self.cells[from..].iter().step_by(2)).for_each(|(half, &cell)| *half = cell);
        }
        half
    }

    /// Turns each cell into its distance from the outside, and lists those deeper than `skin`, deepest first.
    pub fn deepen(&mut self, skin: u8) -> Vec<u32> {
        let (stride, all) = (self.stride(), self.cells.len());
        let cells = &mut self.cells[..];
        let runs = runs::of(cells, stride, |cell| cell != 0);
        let sides = [(0..all, stride), (0..stride, 1), (stride - 1..all, stride), (all - stride..all, 1)];
        for ((side, step), _) in sides.into_iter().zip(self.open).filter(|side| side.1) {
            cells[side].iter_mut().step_by(step).for_each(|cell| *cell = INSIDE);
        }
        let follow = |cell: &mut u8, beside: &mut u8, row: &[u8]| {
            let straight = row[1].min(*beside).saturating_add(STEP);
            *beside = straight.min(row[0].min(row[2]).saturating_add(DIAGONAL)).min(*cell);
            *cell = *beside;
        };
        for span in runs.iter().map(|run| run.indices(stride)) {
            let (before, run) = cells[..span.end].split_at_mut(span.start);
            let (mut beside, above) = (before[span.start - 1], before[span.start - stride - 1..].windows(3));
            run.iter_mut().zip(above).for_each(|(cell, row)| follow(cell, &mut beside, row));
        }
        let mut starts = [0; 256];
        for span in runs.iter().rev().map(|run| run.indices(stride)) {
            let (run, after) = cells[span.start..].split_at_mut(span.len());
            let (mut beside, below) = (after[0], after[..=stride].windows(3).rev());
            run.iter_mut().rev().zip(below).for_each(|(cell, row)| follow(cell, &mut beside, row));
            run.iter().for_each(|&cell| starts[usize::from(cell)] += 1);
        }
        let mut count = 0;
        for start in starts[usize::from(skin) + 1..].iter_mut().rev() {
            count += std::mem::replace(start, count);
        }
        let mut order = vec![0; count];
        for at in runs.iter().flat_map(|run| run.indices(stride)).filter(|&at| cells[at] > skin) {
            let start = &mut starts[usize::from(cells[at])];
            order[*start] = at as u32;
            *start += 1;
        }
        order
    }
}
