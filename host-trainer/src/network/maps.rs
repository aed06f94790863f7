use burn::tensor::{Device, Tensor, TensorData};
use edge_runtime::model::Input;
use rayon::prelude::*;

use super::values;

/// A tower sees `(byte − PIXEL_ZERO) / PIXEL_SPREAD`.
pub(crate) const PIXEL_ZERO: u8 = 128;
pub(crate) const PIXEL_SPREAD: f32 = 64.0;

/// Square feature maps in main memory: pictures × rows × columns × channels.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Maps {
    pub side: usize,
    pub channels: usize,
    pub values: Vec<f32>,
}

impl Maps {
    pub fn zeros(count: usize, side: usize, channels: usize) -> Self {
        Self { side, channels, values: vec![0.0; count * side * side * channels] }
    }

    /// The tower's input, from each picture's [`Input::planes`].
    pub fn of_pixels(pictures: &[Vec<u8>], input: &Input) -> Self {
        Self::of_planes(pictures, input.size as usize, input.channels())
    }

    pub fn of_planes(pictures: &[Vec<u8>], side: usize, channels: usize) -> Self {
        let (mut maps, area) = (Self::zeros(pictures.len(), side, channels), side * side);
        maps.pictures_mut().zip(pictures).for_each(|(levels, planes)| {
            for (channel, plane) in planes.chunks(area).enumerate() {
                for (level, &byte) in levels[channel..].iter_mut().step_by(channels).zip(plane) {
                    *level = (f32::from(byte) - f32::from(PIXEL_ZERO)) / PIXEL_SPREAD;
                }
            }
        });
        maps
    }

    /// From `[pictures, channels, side, side]`.
    pub fn of_tensor(tensor: Tensor<4>) -> Self {
        let [_, channels, side, _] = tensor.dims();
        Self { side, channels, values: values(tensor.permute([0, 2, 3, 1])) }
    }

    /// To `[pictures, channels, side, side]`.
    pub fn into_tensor(self, device: &Device) -> Tensor<4> {
        let shape = [self.count(), self.side, self.side, self.channels];
        Tensor::<4>::from_data(TensorData::new(self.values, shape), device).permute([0, 3, 1, 2])
    }

    pub fn count(&self) -> usize {
        self.values.len() / self.picture_length()
    }

    pub fn picture_length(&self) -> usize {
        self.side * self.side * self.channels
    }

    pub fn pictures(&self) -> impl IndexedParallelIterator<Item = &[f32]> {
        self.values.par_chunks(self.picture_length())
    }

    pub fn pictures_mut(&mut self) -> impl IndexedParallelIterator<Item = &mut [f32]> {
        let length = self.picture_length();
        self.values.par_chunks_mut(length)
    }

    /// Each place becomes two by two.
    pub fn enlarged(&self) -> Self {
        let (mut large, row) = (Self::zeros(self.count(), 2 * self.side, self.channels), self.side * self.channels);
        large.values.par_chunks_mut(4 * row).zip(self.values.par_chunks(row)).for_each(|(rows, small)| {
            let places = small.chunks_exact(self.channels).flat_map(|place| [place; 2]);
            rows.chunks_exact_mut(self.channels).zip(places).for_each(|(to, from)| to.copy_from_slice(from));
            rows.copy_within(..2 * row, 2 * row);
        });
        large
    }

    /// Changes each value.
    pub fn map(mut self, change: impl Fn(f32) -> f32 + Sync) -> Self {
        self.pictures_mut().for_each(|picture| picture.iter_mut().for_each(|value| *value = change(*value)));
        self
    }

    /// Changes each value, given the one at the same place in `other`.
    pub fn zip_map(mut self, other: &Self, change: impl Fn(f32, f32) -> f32 + Sync) -> Self {
        self.pictures_mut().zip(other.pictures()).for_each(|(own, other)| {
            own.iter_mut().zip(other).for_each(|(own, &other)| *own = change(*own, other));
        });
        self
    }
}
