//! Feature maps of bytes, and the layers that need no matrix product.

use std::array;

use crate::base::simd::{to_byte, wide};

/// Four channels of one pixel. A map is a plane of these for each four of its channels.
pub(crate) type Quad = [u8; 4];

/// Of a map.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Shape {
    pub channels: usize,
    pub height: usize,
    pub width: usize,
}

impl Shape {
    pub fn square(channels: usize, side: usize) -> Self {
        Self { channels, height: side, width: side }
    }

    pub fn area(self) -> usize {
        self.height * self.width
    }

    pub fn enlarged(self) -> Self {
        Self { height: 2 * self.height, width: 2 * self.width, ..self }
    }

    pub fn quads(self) -> usize {
        self.channels.div_ceil(4) * self.area()
    }

    /// From ONNX's layout, a plane for each channel.
    pub fn interleave(self, planes: &[u8], map: &mut [Quad]) {
        for (quads, planes) in map.chunks_mut(self.area()).zip(planes.chunks(4 * self.area())) {
            for (lane, plane) in planes.chunks(self.area()).enumerate() {
                quads.iter_mut().zip(plane).for_each(|(quad, &level)| quad[lane] = level);
            }
        }
    }

    pub fn planes(self, map: &[Quad]) -> Vec<u8> {
        let mut planes = Vec::with_capacity(self.channels * self.area());
        for channel in 0..self.channels {
            planes.extend(map[channel / 4 * self.area()..][..self.area()].iter().map(|quad| quad[channel % 4]));
        }
        planes
    }
}

/// A square window that slides over a map.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Window {
    pub side: usize,
    pub stride: usize,
    pub padding: usize,
}

impl Window {
    pub const POINT: Self = Self { side: 1, stride: 1, padding: 0 };

    /// The map of the places where it fits, if there are any.
    pub fn over(self, input: Shape, channels: usize) -> Option<Shape> {
        let places = |length: usize| Some((length + 2 * self.padding).checked_sub(self.side)? / self.stride + 1);
        Some(Shape { channels, height: places(input.height)?, width: places(input.width)? })
    }
}

/// Four channels' sums as bytes, rounded to even as ONNX says.
#[inline(always)]
pub(super) fn requantize(sums: [i32; 4], multiplier: f32) -> Quad {
    let mut quad = 0;
    for (lane, sum) in sums.into_iter().enumerate() {
        quad |= to_byte(sum as f32 * multiplier) << (8 * lane);
    }
    quad.to_le_bytes()
}

/// A residual addition: each channel is a weighted sum of the same channel of two maps.
#[derive(Clone)]
pub(super) struct Sum {
    /// For each channel, its two weights and its bias.
    pub terms: Vec<[i32; 3]>,
    pub multiplier: f32,
}

impl Sum {
    pub fn run(&self, area: usize, [a, b]: [&[Quad]; 2], output: &mut [Quad]) {
        let planes = output.chunks_mut(area).zip(a.chunks(area).zip(b.chunks(area)));
        for ((output, (a, b)), terms) in planes.zip(self.terms.chunks(4)) {
            let terms: [[i32; 3]; 4] = array::from_fn(|lane| terms.get(lane).copied().unwrap_or_default());
            let multiplier = self.multiplier;
            wide(
                #[inline(always)]
                move || {
                    for (output, (&a, &b)) in output.iter_mut().zip(a.iter().zip(b)) {
                        let mut sums = [0; 4];
                        for (lane, [of_a, of_b, bias]) in terms.into_iter().enumerate() {
                            let level = |quad: Quad| (u32::from_le_bytes(quad) >> (8 * lane) & 0xff) as i32;
                            sums[lane] = of_a
                                .wrapping_mul(level(a))
                                .wrapping_add(of_b.wrapping_mul(level(b)))
                                .wrapping_add(bias);
                        }
                        *output = requantize(sums, multiplier);
                    }
                },
            );
        }
    }
}

pub(super) fn max_pool(window: Window, [from, to]: [Shape; 2], input: &[Quad], output: &mut [Quad]) {
    // Padding of 0 never wins.
    let mut tallest = vec![Quad::default(); from.width + 2 * window.padding];
    let mut widest = tallest.clone();
    let raise = |levels: &mut [Quad], others: &[Quad]| {
        let pairs = levels.as_flattened_mut().iter_mut().zip(others.as_flattened());
        pairs.for_each(|(level, &other)| *level = other.max(*level));
    };
    for (input, output) in input.chunks(from.area()).zip(output.chunks_mut(to.area())) {
        for (y, output) in output.chunks_mut(to.width).enumerate() {
            let top = y * window.stride;
            tallest.fill(Quad::default());
            for row in top.saturating_sub(window.padding)..(top + window.side - window.padding).min(from.height) {
                raise(&mut tallest[window.padding..], &input[row * from.width..][..from.width]);
            }
            widest.copy_from_slice(&tallest);
            (1..window.side).for_each(|shift| raise(&mut widest, &tallest[shift..]));
            output.iter_mut().zip(widest.chunks(window.stride)).for_each(|(output, widest)| *output = widest[0]);
        }
    }
}

pub(super) fn enlarge(width: usize, input: &[Quad], output: &mut [Quad]) {
    for (row, output) in input.chunks(width).zip(output.chunks_mut(4 * width)) {
        output.as_chunks_mut().0.iter_mut().zip(row).for_each(|(pair, &quad)| *pair = [quad; 2]);
        output.copy_within(..2 * width, 2 * width);
    }
}
