//! Resampling with a triangle filter: a small RGB copy of a frame, or a box of a picture at any size.
//!
//! Averaging and converting colours are both linear, so the camera's bytes are averaged first, and only the few
//! averages are converted.

use std::{array, ops::Range};

use glam::{Vec3, Vec4};

use super::{FROM_YUV, Layout, Pixels, YUV_ZERO};
use crate::{
    base::simd::{to_byte, wide},
    settings::PixelFormat,
    vision::picture::Picture,
};

/// The weights of the rows under a small one add up to this, so that their sums fit 16 bits.
const ROW_WEIGHT: f32 = 256.0;
/// So many small rows are made at once, so that one vector holds four bytes of each.
const BATCH: usize = 4;
/// So many bytes of a row are summed at once, in registers.
const STRETCH: usize = 64;

/// A group of bytes in each row of a batch, or their weights.
type Lanes = [[u16; 4]; BATCH];

/// Holds its weights and its memory from frame to frame.
#[derive(Default)]
pub(crate) struct Shrinker {
    made_for: Option<(Layout, [u32; 4], (u32, u32))>,
    rows: Taps,
    /// The bytes of each row that are read.
    bytes: Range<usize>,
    /// For each small column, the first group that it takes, and as many weights as every other has, in 65,536ths.
    starts: Vec<usize>,
    weights: Vec<Lanes>,
    sums: [Vec<u16>; 2],
    line: Vec<Lanes>,
    averages: Vec<Lanes>,
    colours: Vec<[u8; 4]>,
}

/// Which pixels lie under each of the new ones along one axis.
#[derive(Default)]
struct Taps {
    firsts: Vec<usize>,
    /// For each new pixel, `span` of them that add up to 1.
    weights: Vec<f32>,
    span: usize,
    /// All that are read.
    pixels: Range<usize>,
}

impl Taps {
    /// `count` new pixels cover `length` from `from` on, and read only those `within`.
    fn new(count: u32, [from, length]: [f64; 2], within: Range<usize>) -> Self {
        let step = length / f64::from(count);
        let radius = step.max(1.0);
        let span = ((2.0 * radius).ceil() as usize).min(within.len());
        let (mut firsts, mut weights) = (Vec::new(), vec![0.0; span * count as usize]);
        for (index, weights) in (0..count).zip(weights.chunks_mut(span)) {
            let centre = from + (f64::from(index) + 0.5) * step - 0.5;
            let centre = centre.clamp(within.start as f64 - 0.5, within.end as f64 - 0.5);
            let first = ((centre - radius + 1.0) as usize).clamp(within.start, within.end - span);
            let (offset, radius) = ((centre - first as f64) as f32, radius as f32);
            (0..).zip(&mut *weights).for_each(|(at, weight)| *weight = (radius - (at as f32 - offset).abs()).max(0.0));
            let share = weights.iter().sum::<f32>().recip();
            weights.iter_mut().for_each(|weight| *weight *= share);
            firsts.push(first);
        }
        Self { pixels: firsts[0]..firsts[firsts.len() - 1] + span, firsts, weights, span }
    }

    /// Those of one new pixel, with their weights.
    fn under(&self, index: usize) -> impl Iterator<Item = (usize, f32)> {
        (self.firsts[index]..).zip(self.weights[index * self.span..][..self.span].iter().copied())
    }
}

/// The box of this x, y, width and height, which lies in the picture, at another size. That has pixels.
pub(crate) fn resample(picture: &Picture, [x, y, width, height]: [f64; 4], to_width: u32, to_height: u32) -> Picture {
    let (layout, mut shrinker) = (Layout::of(picture), Shrinker::default());
    let columns = Taps::new(to_width, [x, width], 0..layout.width as usize);
    shrinker.plan(layout.encoding, &columns, Taps::new(to_height, [y, height], 0..layout.height as usize));
    let mut output = Picture::new(to_width, to_height);
    shrinker.fill(layout, picture, &mut output);
    output
}

impl Shrinker {
    /// Fills `small`, which has pixels.
    pub fn shrink(&mut self, pixels: &Pixels, small: &mut Picture) {
        if self.made_for.replace((pixels.layout, pixels.window, small.dimensions())) != self.made_for {
            let [x, y, width, height] = pixels.window;
            let taps = |count: u32, from: u32, length: u32| {
                Taps::new(count, [from.into(), length.into()], from as usize..(from + length) as usize)
            };
            self.plan(pixels.layout.encoding, &taps(small.width(), x, width), taps(small.height(), y, height));
        }
        self.fill(pixels.layout, &pixels.buffer.0, small);
    }

    fn fill(&mut self, layout: Layout, buffer: &[u8], small: &mut Picture) {
        let (width, mut rows) = (small.width() as usize, Vec::new());
        for (top, small) in (0..).step_by(BATCH).zip(small.as_chunks_mut::<3>().0.chunks_mut(BATCH * width)) {
            wide(
                #[inline(always)]
                || {
                    for y in top..top + small.len() / width {
                        self.average_rows(layout, buffer, y, &mut rows);
                    }
                    self.average_columns();
                    self.convert(layout.encoding, small);
                },
            );
        }
    }

    fn plan(&mut self, encoding: PixelFormat, columns: &Taps, rows: Taps) {
        self.rows = rows;
        // A group is the bytes that one vector weighs. NV12's are put in YUYV's order first.
        let (group_pixels, group_bytes) = match encoding {
            PixelFormat::Rgb => (1, 3),
            PixelFormat::Grey | PixelFormat::Mjpeg => (4, 4),
            PixelFormat::Yuyv | PixelFormat::Uyvy | PixelFormat::Nv12 => (2, 4),
        };
        let lanes = |x: usize| match encoding {
            PixelFormat::Rgb => Vec3::ONE.extend(0.0),
            PixelFormat::Grey | PixelFormat::Mjpeg => Vec4::AXES[x % 4],
            PixelFormat::Yuyv | PixelFormat::Nv12 => Vec4::AXES[x % 2 * 2] + Vec4::Y + Vec4::W,
            PixelFormat::Uyvy => Vec4::AXES[x % 2 * 2 + 1] + Vec4::X + Vec4::Z,
        };
        let groups = columns.pixels.start / group_pixels..columns.pixels.end.div_ceil(group_pixels);
        self.bytes = match encoding {
            PixelFormat::Nv12 => 2 * groups.start..2 * groups.end,
            PixelFormat::Grey | PixelFormat::Mjpeg => 4 * groups.start..columns.pixels.end,
            _ => group_bytes * groups.start..group_bytes * groups.end,
        };
        let group = |at: usize| at / group_pixels - groups.start;
        self.starts = columns.firsts.iter().map(|&first| group(first)).collect();
        let (count, span) = (self.starts.len(), (columns.span - 1).div_ceil(group_pixels) + 1);
        let mut weights = vec![Vec4::ZERO; span * count];
        for (column, weights) in weights.chunks_mut(span).enumerate() {
            for (at, weight) in columns.under(column) {
                weights[group(at) - self.starts[column]] += lanes(at) * weight;
            }
        }
        self.weights = weights.iter().map(|weight| [(weight * 65536.0 + 0.5).as_u16vec4().into(); BATCH]).collect();
        self.sums = array::from_fn(|_| vec![0; group_bytes * groups.len() + 4]);
        self.line = vec![Lanes::default(); groups.len() + span];
        self.averages = vec![Lanes::default(); count];
        self.colours = vec![[0; 4]; BATCH * count];
    }

    #[inline(always)]
    fn average_rows<'a>(&mut self, layout: Layout, buffer: &'a [u8], y: usize, rows: &mut Vec<(&'a [u8], u16)>) {
        let ([luma, colour], count) = (&mut self.sums, self.bytes.len());
        let under = |rows: &mut Vec<_>, row: &dyn Fn(usize) -> usize| {
            let (mut share, mut given) = (0.5, 0);
            rows.clear();
            for (at, weight) in self.rows.under(y) {
                share += weight * ROW_WEIGHT;
                let whole = (share as u16).min(ROW_WEIGHT as u16) - given;
                given += whole;
                rows.extend((whole > 0).then(|| (&layout.row(buffer, row(at))[self.bytes.clone()], whole)));
            }
        };
        under(rows, &|row| row);
        add_rows(&mut luma[..count], rows);
        let groups = self.line.iter_mut().map(move |lanes| &mut lanes[y % BATCH]);
        match layout.encoding {
            PixelFormat::Nv12 => {
                under(rows, &|row| layout.colour_row(row));
                add_rows(&mut colour[..count], rows);
                for (group, (&[left, right], &[u, v])) in
                    groups.zip(luma.as_chunks().0.iter().zip(colour.as_chunks().0))
                {
                    *group = [left, u, right, v];
                }
            }
            PixelFormat::Rgb => {
                // The fourth lane takes the next pixel's red, and counts for nothing.
                let (mut rest, groups) = (&luma[..], groups.take(count / 3));
                for group in groups {
                    let Some(&sums) = rest.first_chunk() else { break };
                    (*group, rest) = (sums, &rest[3..]);
                }
            }
            _ => groups.zip(luma.as_chunks().0).for_each(|(group, sums)| *group = *sums),
        }
    }

    #[inline(always)]
    fn average_columns(&mut self) {
        let (span, line) = (self.weights.len() / self.starts.len(), &self.line[..]);
        let weights = self.weights.chunks_exact(span);
        for (average, (&start, weights)) in self.averages.iter_mut().zip(self.starts.iter().zip(weights)) {
            // Each share is rounded down.
            let mut sums = [(span / 2) as u16; 4 * BATCH];
            for (values, weights) in line[start..start + span].iter().zip(weights) {
                for (sum, (&value, &weight)) in
                    sums.iter_mut().zip(values.as_flattened().iter().zip(weights.as_flattened()))
                {
                    *sum = sum.saturating_add((u32::from(value).wrapping_mul(weight.into()) >> 16) as u16);
                }
            }
            average.as_flattened_mut().copy_from_slice(&sums);
        }
    }

    #[inline(always)]
    fn convert(&mut self, encoding: PixelFormat, small: &mut [[u8; 3]]) {
        if let Some((weights, offset)) = conversion(encoding) {
            let ([of_a, of_b, of_c, of_d], offset) =
                (weights.map(|of| (of / ROW_WEIGHT).to_array()), offset.to_array());
            for (colour, &[a, b, c, d]) in self.colours.iter_mut().zip(self.averages.as_flattened()) {
                let (a, b, c, d) = (f32::from(a), f32::from(b), f32::from(c), f32::from(d));
                let level = |to: usize| to_byte(a * of_a[to] + b * of_b[to] + c * of_c[to] + d * of_d[to] + offset[to]);
                *colour = (level(0) | level(1) << 8 | level(2) << 16).to_le_bytes();
            }
        } else {
            for (level, sum) in
                self.colours.as_flattened_mut().iter_mut().zip(self.averages.as_flattened().as_flattened())
            {
                *level = (sum.saturating_add(ROW_WEIGHT as u16 / 2) / ROW_WEIGHT as u16) as u8;
            }
        }
        for (y, row) in (0..BATCH).zip(small.chunks_exact_mut(self.averages.len())) {
            for (pixel, column) in row.iter_mut().zip(self.colours.as_chunks::<BATCH>().0) {
                pixel.copy_from_slice(&column[y][..3]);
            }
        }
    }
}

#[inline(always)]
fn add_rows(sums: &mut [u16], rows: &[(&[u8], u16)]) {
    let Some(last) = sums.len().checked_sub(STRETCH) else {
        for (at, sum) in sums.iter_mut().enumerate() {
            *sum = rows.iter().map(|&(bytes, weight)| weight * u16::from(bytes[at])).sum();
        }
        return;
    };
    for stretch in 0..sums.len().div_ceil(STRETCH) {
        // The last one overlaps the one before.
        let (at, mut stretch) = (last.min(stretch * STRETCH), [0_u16; STRETCH]);
        for &(bytes, weight) in rows {
            for (sum, &byte) in stretch.iter_mut().zip(&bytes[at..at + STRETCH]) {
                *sum = sum.wrapping_add(weight.wrapping_mul(byte.into()));
            }
        }
        sums[at..at + STRETCH].copy_from_slice(&stretch);
    }
}

/// From a group's weighted bytes to red, green and blue, unless they are those already.
fn conversion(encoding: PixelFormat) -> Option<([Vec3; 4], Vec3)> {
    let [y, u, v] = FROM_YUV.map(|adds| Vec3::from(adds.map(|add| add as f32 / 256.0)));
    let offset = -(y * YUV_ZERO[0] as f32 + u * YUV_ZERO[1] as f32 + v * YUV_ZERO[2] as f32);
    match encoding {
        PixelFormat::Rgb => None,
        PixelFormat::Grey | PixelFormat::Mjpeg => Some(([Vec3::ONE; 4], Vec3::ZERO)),
        PixelFormat::Yuyv | PixelFormat::Nv12 => Some(([y, u, y, v], offset)),
        PixelFormat::Uyvy => Some(([u, y, v, y], offset)),
    }
}
