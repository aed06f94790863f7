//! Edge strength, which shading, vignetting and exposure drift hardly change.

use glam::Vec2;

use crate::{
    base::simd::{to_byte, wide},
    vision::picture::Picture,
};

/// The edges of a picture, row by row. Measuring the next picture reuses the memory.
#[derive(Default)]
pub(crate) struct Edges {
    /// The steepest change of any colour channel, in quarters of a level per pixel, after a light blur.
    pub slopes: Vec<Vec2>,
    /// The length of each slope.
    pub strength: Vec<u8>,
    planes: [Vec<i16>; 3],
    scratch: [Vec<i16>; 5],
}

impl Edges {
    /// The picture must be at least two pixels wide and high.
    pub fn measure(&mut self, picture: &Picture) {
        let (row, all) = (picture.width() as usize, picture.len() / 3);
        self.planes.iter_mut().chain(&mut self.scratch).for_each(|plane| plane.resize(all, 0));
        self.slopes.resize(all, Vec2::ZERO);
        self.strength.resize(all, 0);
        wide(
            #[inline(always)]
            || {
                self.split(picture);
                self.keep_steepest(row);
                self.measure_steepest();
            },
        );
    }

    #[inline(always)]
    fn split(&mut self, picture: &Picture) {
        let [red, green, blue] = &mut self.planes;
        for (pixel, (red, (green, blue))) in
            picture.as_chunks::<3>().0.iter().zip(red.iter_mut().zip(green.iter_mut().zip(blue)))
        {
            (*red, *green, *blue) = (pixel[0].into(), pixel[1].into(), pixel[2].into());
        }
    }

    #[inline(always)]
    fn keep_steepest(&mut self, row: usize) {
        let [best_across, best_down, smooth, across, down] = &mut self.scratch;
        // Sums stay below 16 * 255. Unchecked arithmetic lets every build use vector instructions.
        let blur = |before: i16, at: i16, after: i16| before.wrapping_add(at << 1).wrapping_add(after);
        let slope = |before: i16, _: i16, after: i16| after.wrapping_sub(before);
        let square =
            |x: i16, y: i16| i32::from(x).wrapping_mul(x.into()).wrapping_add(i32::from(y).wrapping_mul(y.into()));
        best_across.fill(0);
        best_down.fill(0);
        for plane in &self.planes {
            filter(plane, across, row, 1, blur);
            filter(across, smooth, plane.len(), row, blur);
            filter(smooth, across, row, 1, slope);
            filter(smooth, down, plane.len(), row, slope);
            for ((best_x, best_y), (&x, &y)) in
                best_across.iter_mut().zip(&mut *best_down).zip(across.iter().zip(&*down))
            {
                (*best_x, *best_y) = if square(x, y) >= square(*best_x, *best_y) { (x, y) } else { (*best_x, *best_y) };
            }
        }
    }

    #[inline(always)]
    fn measure_steepest(&mut self) {
        // Less than any two lengths near a half differ by, and enough to round that half up.
        const NUDGE: f32 = 2e-5;
        let [across, down, ..] = &self.scratch;
        for ((slope, strength), (&x, &y)) in self.slopes.iter_mut().zip(&mut self.strength).zip(across.iter().zip(down))
        {
            *slope = Vec2::new(x.into(), y.into()) / 8.0;
            *strength = to_byte(slope.length() + NUDGE) as u8;
        }
    }
}

/// Combines each value with those `step` before and after it, within runs of `run` values.
#[inline(always)]
fn filter(values: &[i16], output: &mut [i16], run: usize, step: usize, combine: impl Fn(i16, i16, i16) -> i16) {
    for (line, output) in values.chunks_exact(run).zip(output.chunks_exact_mut(run)) {
        let (last, last_but_one) = (&line[run - step..], &line[run - 2 * step..]);
        let (first, middle) = ((&line[..step], line, &line[step..]), (line, &line[step..], &line[2 * step..]));
        for (start, (before, at, after)) in [(0, first), (step, middle), (run - step, (last_but_one, last, last))] {
            for (output, ((&before, &at), &after)) in output[start..].iter_mut().zip(before.iter().zip(at).zip(after)) {
                *output = combine(before, at, after);
            }
        }
    }
}
