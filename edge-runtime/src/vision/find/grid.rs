//! The pixels of the small copy in which parts are looked for, numbered row by row.

use std::ops::Range;

use glam::{IVec2, Vec2};

pub(super) use crate::vision::runs::{area, corners, keep, places};
use crate::{base::simd::wide, vision::runs::Run};

/// The side of the squares for which noise and light are measured, in pixels.
pub(super) const BLOCK: usize = 16;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Grid {
    pub width: usize,
    pub height: usize,
}

impl Grid {
    pub fn count(self) -> usize {
        self.width * self.height
    }

    #[inline]
    pub fn dimensions(self) -> (u32, u32) {
        (self.width as u32, self.height as u32)
    }

    /// The place beyond the last pixel.
    pub fn end(self) -> IVec2 {
        IVec2::new(self.width as i32, self.height as i32)
    }

    pub fn shorter_side(self) -> f32 {
        self.width.min(self.height) as f32
    }

    pub fn blocks(self) -> Self {
        Self { width: self.width.div_ceil(BLOCK), height: self.height.div_ceil(BLOCK) }
    }

    #[inline]
    pub fn place(self, pixel: usize) -> IVec2 {
        IVec2::new((pixel % self.width) as i32, (pixel / self.width) as i32)
    }

    #[inline]
    pub fn pixel(self, IVec2 { x, y }: IVec2) -> Option<usize> {
        ((x as usize) < self.width && (y as usize) < self.height).then(|| y as usize * self.width + x as usize)
    }

    /// The pixel at `place`, or the nearest one on the border.
    #[inline]
    pub fn clamped(self, place: IVec2) -> usize {
        let place = place.clamp(IVec2::ZERO, self.end() - 1);
        place.y as usize * self.width + place.x as usize
    }

    pub fn nearest(self, point: Vec2) -> Option<usize> {
        self.pixel(point.round().as_ivec2())
    }

    /// The pixels that share a side with this one.
    pub fn beside(self, pixel: usize) -> impl Iterator<Item = usize> {
        let steps = [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y];
        steps.into_iter().filter_map(move |step| self.pixel(self.place(pixel) + step))
    }

    /// The stretches of pixels that are at most `margin` rows and columns from the runs. They overlap.
    pub fn around(self, runs: &[Run], margin: i32) -> impl Iterator<Item = Range<usize>> {
        let end = self.end();
        runs.iter().flat_map(move |run| {
            let (from, to) = ((run.from - margin).clamp(0, end.x), (run.to + margin).clamp(0, end.x));
            let rows = (run.y - margin).max(0)..(run.y + margin + 1).min(end.y);
            rows.map(move |y| Run { y, from, to }.indices(self.width))
        })
    }

    /// Combines each value with its eight neighbours. `combine` is a minimum or a maximum.
    /// The grid must be at least two pixels wide and high.
    pub fn spread(self, values: &[u8], output: &mut [u8], combine: impl Fn(u8, u8) -> u8) {
        let (width, count, mut tall) = (self.width, self.count(), vec![0; self.count()]);
        wide(
            #[inline(always)]
            || {
                // As one long row, which is quickest. That leaves the picture's first and last rows and columns to mend.
                combine_three(&mut tall[..width], values, [0, width], &combine);
                combine_three(&mut tall[width..], values, [width, 2 * width], &combine);
                combine_three(&mut tall[count - width..], &values[count - 2 * width..], [0, width], &combine);
                combine_three(&mut output[1..], &tall, [1, 2], &combine);
                for (output, tall) in output.chunks_exact_mut(width).zip(tall.chunks_exact(width)) {
                    (output[0], output[width - 1]) =
                        (combine(tall[0], tall[1]), combine(tall[width - 2], tall[width - 1]));
                }
            },
        );
    }

    /// The largest value in each block, among the pixels where `mask` is 255.
    pub fn block_peaks(self, values: &[u8], mask: &[u8]) -> Vec<u8> {
        let (mut peaks, mut columns) = (Vec::with_capacity(self.blocks().count()), vec![0; self.padded_width()]);
        wide(
            #[inline(always)]
            || {
                for top in (0..self.height).step_by(BLOCK) {
                    columns.fill(0);
                    for start in (top..self.height.min(top + BLOCK)).map(|y| y * self.width) {
                        for (peak, (&value, &mask)) in
                            columns.iter_mut().zip(values[start..].iter().zip(&mask[start..]))
                        {
                            *peak = (*peak).max(value & mask);
                        }
                    }
                    peaks.extend(
                        columns[..self.width].chunks(BLOCK).map(|block| block.iter().fold(0, |a, &b| b.max(a))),
                    );
                }
            },
        );
        peaks
    }

    /// A row is quickest as a whole number of vectors. Such a row runs on into the next, and its end means nothing.
    pub fn padded_width(self) -> usize {
        self.width.next_multiple_of(128)
    }
}

/// Combines each value with those that lie `steps` after it.
#[inline(always)]
fn combine_three(output: &mut [u8], values: &[u8], steps: [usize; 2], combine: impl Fn(u8, u8) -> u8) {
    for (output, ((&a, &b), &c)) in
        output.iter_mut().zip(values.iter().zip(&values[steps[0]..]).zip(&values[steps[1]..]))
    {
        *output = combine(a, combine(b, c));
    }
}

/// A median that is one of the values, and needs no memory of its own.
pub(super) fn upper_middle(values: &mut [f32]) -> Option<f32> {
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(values.len() / 2, f32::total_cmp).1)
}
