//! A small RGB copy of a frame, with the same triangle filter as a still's.
//!
//! Averaging and converting colours are both linear, so the camera's bytes are averaged first, and only the few
//! averages are converted.

use std::{array, ops::Range};

use glam::{Vec3, Vec4};

use super::{FROM_YUV, Layout, Pixels, YUV_ZERO, unpack};
use crate::{
    base::simd::{to_byte, wide},
    settings::PixelFormat,
    vision::picture::Picture,
};

/// The weights of the rows under a small one add up to this, so that their sums fit 16 bits.
const ROW_WEIGHT: f32 = 256.0;

/// Holds its weights and its memory from frame to frame.
#[derive(Default)]
pub(crate) struct Shrinker {
    made_for: Option<(Layout, [u32; 4], (u32, u32))>,
    /// For each small row, the frame's rows and their weights.
    rows: Vec<Vec<(usize, u16)>>,
    /// The bytes of each row that are read.
    bytes: Range<usize>,
    /// For each small column, the first of the averaged bytes that it takes, and as many weights as every other has.
    starts: Vec<usize>,
    weights: Vec<Vec4>,
    sums: [Vec<u16>; 2],
    line: Vec<f32>,
    averages: Vec<[f32; 4]>,
    colours: Vec<u32>,
}

impl Shrinker {
    /// Fills `small`, which has pixels and is no larger than `pixels`.
    pub fn shrink(&mut self, pixels: &Pixels, small: &mut Picture) {
        if self.made_for.replace((pixels.layout, pixels.window, small.dimensions())) != self.made_for {
            self.plan(pixels, small.dimensions());
        }
        let (encoding, width) = (pixels.layout.encoding, small.width() as usize);
        for (y, small) in small.as_chunks_mut::<3>().0.chunks_exact_mut(width).enumerate() {
            wide(
                #[inline(always)]
                || {
                    self.average_rows(pixels, y);
                    match encoding {
                        PixelFormat::Rgb => self.average_columns::<3>(),
                        _ => self.average_columns::<4>(),
                    }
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
        let span = triangles.iter().map(span).max().unwrap_or(1).next_multiple_of(4);
        self.starts = triangles.iter().map(|taps| group(taps[0].0) * group_bytes).collect();
        self.weights = vec![Vec4::ZERO; span * triangles.len()];
        for (weights, taps) in self.weights.chunks_mut(span).zip(&triangles) {
            for &(at, weight) in taps {
                weights[group(at) - group(taps[0].0)] += lanes(x + at) * weight / ROW_WEIGHT;
            }
        }
        self.sums = array::from_fn(|_| vec![0; self.bytes.len()]);
        self.line = vec![0.0; (groups.len() + span) * group_bytes + 4];
        (self.averages, self.colours) = (vec![[0.0; 4]; triangles.len()], vec![0; triangles.len()]);
    }

    #[inline(always)]
    fn average_rows(&mut self, pixels: &Pixels, y: usize) {
        let (rows, [luma, colour]) = (&self.rows[y], &mut self.sums);
        add_rows(luma, rows, |row| &pixels.row(row)[self.bytes.clone()]);
        if pixels.layout.encoding == PixelFormat::Nv12 {
            add_rows(colour, rows, |row| &pixels.row(pixels.colour_row(row))[self.bytes.clone()]);
            for (pair, (&luma, &colour)) in self.line.as_chunks_mut().0.iter_mut().zip(luma.iter().zip(&*colour)) {
                *pair = [luma.into(), colour.into()];
            }
        } else {
            for (value, &sum) in self.line.iter_mut().zip(&*luma) {
                *value = sum.into();
            }
        }
    }

    #[inline(always)]
    fn average_columns<const GROUP_BYTES: usize>(&mut self) {
        let (line, weights) = (&self.line[..], self.weights.chunks_exact(self.weights.len() / self.starts.len()));
        for (average, (&start, weights)) in self.averages.iter_mut().zip(self.starts.iter().zip(weights)) {
            let mut sum = Vec4::ZERO;
            for (step, &[a, b, c, d]) in weights.as_chunks().0.iter().enumerate() {
                let values = &line[start + 4 * GROUP_BYTES * step..][..16];
                let group = |group: usize| Vec4::from_slice(&values[group * GROUP_BYTES..]);
                sum += (group(0) * a + group(1) * b) + (group(2) * c + group(3) * d);
            }
            *average = sum.into();
        }
    }

    #[inline(always)]
    fn convert(&mut self, (weights, offset): ([Vec3; 4], Vec3), small: &mut [[u8; 3]]) {
        let ([of_a, of_b, of_c, of_d], offset) = (weights.map(<[f32; 3]>::from), offset.to_array());
        for (colour, &[a, b, c, d]) in self.colours.iter_mut().zip(&self.averages) {
            let level = |to: usize| to_byte(a * of_a[to] + b * of_b[to] + c * of_c[to] + d * of_d[to] + offset[to]);
            *colour = level(0) | level(1) << 8 | level(2) << 16;
        }
        unpack(&self.colours, small);
    }
}

#[inline(always)]
fn add_rows<'a>(sums: &mut [u16], rows: &[(usize, u16)], bytes: impl Fn(usize) -> &'a [u8]) {
    sums.fill(0);
    for pair in rows.chunks(2) {
        let ((a, of_a), (b, of_b)) = (pair[0], pair.get(1).copied().unwrap_or((pair[0].0, 0)));
        for (sum, (&a, &b)) in sums.iter_mut().zip(bytes(a).iter().zip(bytes(b))) {
            *sum = sum.wrapping_add(of_a.wrapping_mul(a.into())).wrapping_add(of_b.wrapping_mul(b.into()));
        }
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
