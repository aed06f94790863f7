//! A small RGB copy of a frame, with the same triangle filter as a still's.
//!
//! Averaging and converting colours are both linear, so the camera's bytes are averaged first, and only the few
//! averages are converted.

use std::{array, ops::Range};

use glam::{Vec3, Vec4};

use super::{FROM_YUV, Layout, Pixels, YUV_ZERO, bytes_of};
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
type Lanes = [u16; 4 * BATCH];

/// Holds its weights and its memory from frame to frame.
#[derive(Default)]
pub(crate) struct Shrinker {
    made_for: Option<(Layout, [u32; 4], (u32, u32))>,
    /// For each small row, the frame's rows and their weights.
    rows: Vec<Vec<(usize, u16)>>,
    /// The bytes of each row that are read.
    bytes: Range<usize>,
    /// For each small column, the first group that it takes, and as many weights as every other has, in 65,536ths.
    starts: Vec<usize>,
    weights: Vec<Lanes>,
    sums: [Vec<u16>; 2],
    line: Vec<Lanes>,
    averages: Vec<Lanes>,
    colours: Vec<u32>,
}

impl Shrinker {
    /// Fills `small`, which has pixels and is no larger than `pixels`.
    pub fn shrink(&mut self, pixels: &Pixels, small: &mut Picture) {
        if self.made_for.replace((pixels.layout, pixels.window, small.dimensions())) != self.made_for {
            self.plan(pixels, small.dimensions());
        }
        let (encoding, width) = (pixels.layout.encoding, small.width() as usize);
        for (top, small) in (0..).step_by(BATCH).zip(small.as_chunks_mut::<3>().0.chunks_mut(BATCH * width)) {
            wide(
                #[inline(always)]
                || {
                    for y in top..top + small.len() / width {
                        self.average_rows(pixels, y);
                    }
                    self.average_columns();
                    self.convert(conversion(encoding), small);
                },
            );
        }
    }

    fn plan(&mut self, pixels: &Pixels, (columns, rows): (u32, u32)) {
        let [x, y, width, height] = pixels.window.map(|length| length as usize);
        let whole_weights = |row: u32| {
            let (mut share, mut given) = (0.0, 0);
            let round = |(at, weight): (usize, f32)| {
                share += weight * ROW_WEIGHT;
                let whole = (share.round() as u16).min(ROW_WEIGHT as u16) - given;
                given += whole;
                (y + at, whole)
            };
            triangle(row, rows, height).into_iter().map(round).filter(|row| row.1 > 0).collect()
        };
        self.rows = (0..rows).map(whole_weights).collect();

        // A group is the bytes that one vector weighs. NV12's are put in YUYV's order first.
        let encoding = pixels.layout.encoding;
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
        let groups = x / group_pixels..(x + width).div_ceil(group_pixels);
        self.bytes = match encoding {
            PixelFormat::Nv12 => 2 * groups.start..2 * groups.end,
            PixelFormat::Grey | PixelFormat::Mjpeg => 4 * groups.start..x + width,
            _ => group_bytes * groups.start..group_bytes * groups.end,
        };
        let triangles: Vec<_> = (0..columns).map(|column| triangle(column, columns, width)).collect();
        let group = |at: usize| (x + at) / group_pixels - groups.start;
        let span = |taps: &Vec<(usize, f32)>| group(taps[taps.len() - 1].0) - group(taps[0].0) + 1;
        let span = triangles.iter().map(span).max().unwrap_or(1);
        self.starts = triangles.iter().map(|taps| group(taps[0].0)).collect();
        let mut weights = vec![Vec4::ZERO; span * triangles.len()];
        for (weights, taps) in weights.chunks_mut(span).zip(&triangles) {
            for &(at, weight) in taps {
                weights[group(at) - group(taps[0].0)] += lanes(x + at) * weight;
            }
        }
        self.weights =
            weights.iter().map(|weight| array::from_fn(|lane| (weight[lane % 4] * 65536.0) as u16)).collect();
        self.sums = array::from_fn(|_| vec![0; group_bytes * groups.len() + 4]);
        self.line = vec![Lanes::default(); groups.len() + span];
        self.averages = vec![Lanes::default(); triangles.len()];
        self.colours = vec![0; BATCH * triangles.len()];
    }

    #[inline(always)]
    fn average_rows(&mut self, pixels: &Pixels, y: usize) {
        let (rows, [luma, colour], count) = (&self.rows[y], &mut self.sums, self.bytes.len());
        add_rows(&mut luma[..count], rows, |row| &pixels.row(row)[self.bytes.clone()]);
        let groups = self.line.iter_mut().map(|lanes| &mut lanes.as_chunks_mut::<4>().0[y % BATCH]);
        match pixels.layout.encoding {
            PixelFormat::Nv12 => {
                add_rows(&mut colour[..count], rows, |row| &pixels.row(pixels.colour_row(row))[self.bytes.clone()]);
                for (group, (&[left, right], &[u, v])) in
                    groups.zip(luma.as_chunks().0.iter().zip(colour.as_chunks().0))
                {
                    *group = [left, u, right, v];
                }
            }
            PixelFormat::Rgb => groups.zip(luma.windows(4).step_by(3)).for_each(|(to, sums)| to.copy_from_slice(sums)),
            _ => groups.zip(luma.as_chunks().0).for_each(|(group, sums)| *group = *sums),
        }
    }

    #[inline(always)]
    fn average_columns(&mut self) {
        let weights = self.weights.chunks_exact(self.weights.len() / self.starts.len());
        for (average, (&start, weights)) in self.averages.iter_mut().zip(self.starts.iter().zip(weights)) {
            let mut sums = Lanes::default();
            for (values, weights) in self.line[start..].iter().zip(weights) {
                for lane in 0..sums.len() {
                    let share = u32::from(values[lane]).wrapping_mul(weights[lane].into()) >> 16;
                    sums[lane] = sums[lane].saturating_add(share as u16);
                }
            }
            *average = sums;
        }
    }

    #[inline(always)]
    fn convert(&mut self, (weights, offset): ([Vec3; 4], Vec3), small: &mut [[u8; 3]]) {
        let ([of_a, of_b, of_c, of_d], offset) = (weights.map(|of| (of / ROW_WEIGHT).to_array()), offset.to_array());
        for (colour, &[a, b, c, d]) in self.colours.iter_mut().zip(self.averages.as_flattened().as_chunks().0) {
            let (a, b, c, d) = (f32::from(a), f32::from(b), f32::from(c), f32::from(d));
            let level = |to: usize| to_byte(a * of_a[to] + b * of_b[to] + c * of_c[to] + d * of_d[to] + offset[to]);
            *colour = level(0) | level(1) << 8 | level(2) << 16;
        }
        for (y, row) in (0..BATCH).zip(small.chunks_exact_mut(self.averages.len())) {
            for (pixel, column) in row.iter_mut().zip(self.colours.as_chunks::<BATCH>().0) {
                *pixel = bytes_of(column[y]);
            }
        }
    }
}

#[inline(always)]
fn add_rows<'a>(sums: &mut [u16], rows: &[(usize, u16)], bytes: impl Fn(usize) -> &'a [u8]) {
    let rows = Vec::from_iter(rows.iter().map(|&(row, weight)| (bytes(row).as_chunks::<STRETCH>(), weight)));
    let (stretches, rest) = sums.as_chunks_mut::<STRETCH>();
    for (at, stretch) in stretches.iter_mut().enumerate() {
        let mut sums = [0_u16; STRETCH];
        for &((bytes, _), weight) in &rows {
            for (sum, &byte) in sums.iter_mut().zip(&bytes[at]) {
                *sum = sum.wrapping_add(weight.wrapping_mul(byte.into()));
            }
        }
        *stretch = sums;
    }
    for (at, sum) in rest.iter_mut().enumerate() {
        *sum = rows.iter().map(|&((_, bytes), weight)| weight * u16::from(bytes[at])).sum();
    }
}

/// From a group's weighted bytes to red, green and blue.
fn conversion(encoding: PixelFormat) -> ([Vec3; 4], Vec3) {
    let [y, u, v] = FROM_YUV.map(|adds| Vec3::from(adds.map(|add| add as f32 / 256.0)));
    let offset = -(y * YUV_ZERO[0] as f32 + u * YUV_ZERO[1] as f32 + v * YUV_ZERO[2] as f32);
    match encoding {
        PixelFormat::Rgb => ([Vec3::X, Vec3::Y, Vec3::Z, Vec3::ZERO], Vec3::ZERO),
        PixelFormat::Grey | PixelFormat::Mjpeg => ([Vec3::ONE; 4], Vec3::ZERO),
        PixelFormat::Yuyv | PixelFormat::Nv12 => ([y, u, y, v], offset),
        PixelFormat::Uyvy => ([u, y, v, y], offset),
    }
}

/// Which of `length` pixels lie under number `index` of `count` larger ones, with weights that add up to 1.
fn triangle(index: u32, count: u32, length: usize) -> Vec<(usize, f32)> {
    let scale = length as f32 / count as f32;
    let centre = (index as f32 + 0.5) * scale - 0.5;
    let under = (centre - scale) as usize..length.min((centre + scale) as usize + 1);
    let weight = |at: usize| (at, 1.0 - (at as f32 - centre).abs() / scale);
    let taps: Vec<_> = under.map(weight).filter(|tap| tap.1 > 0.0).collect();
    let total: f32 = taps.iter().map(|tap| tap.1).sum();
    taps.into_iter().map(|(at, weight)| (at, weight / total)).collect()
}
