//! A kernel as wide as its input. Its weights far outnumber a batch's values, so it rearranges those instead.

use super::{
    Linear,
    product::{Matrix, Target, multiply, transpose},
};
use crate::network::{Kernel, Maps};

pub(super) struct Dense(pub Kernel);

impl Dense {
    fn weights(&self) -> Matrix<'_> {
        Matrix::new(&self.0.weights, self.0.row_length())
    }
}

impl Linear for Dense {
    fn apply(&self, input: &Maps) -> Maps {
        let (mut output, planes) = (Maps::zeros(input.count(), 1, self.0.bias.len()), planes(input));
        let rows = Matrix::new(&planes, input.picture_length());
        multiply(&mut output.values, Target::Replaced, rows, self.weights().transposed(), true);
        output
    }

    fn weight_gradient(&self, input: &Maps, gradient: &Maps) -> Vec<f32> {
        let (mut sum, planes) = (vec![0.0; self.0.weights.len()], planes(input));
        let slopes = Matrix::new(&gradient.values, gradient.channels).transposed();
        multiply(&mut sum, Target::Replaced, slopes, Matrix::new(&planes, input.picture_length()), true);
        sum
    }

    fn input_gradient(&self, side: usize, gradient: &Maps) -> Maps {
        let (length, area) = (self.0.row_length(), side * side);
        let mut planes = vec![0.0; gradient.count() * length];
        multiply(&mut planes, Target::Replaced, Matrix::new(&gradient.values, gradient.channels), self.weights(), true);
        let values = planes.chunks(length).flat_map(|picture| transpose(picture, area)).collect();
        Maps { side, channels: length / area, values }
    }
}

/// Each picture with its channels first, as a [`Kernel`] orders its weights.
fn planes(maps: &Maps) -> Vec<f32> {
    maps.values.chunks(maps.picture_length()).flat_map(|picture| transpose(picture, maps.channels)).collect()
}
