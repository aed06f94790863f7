//! The few kinds of layer that towers are made of. Each has a fast int8 form in tract.

use burn::{
    module::{Module, Param},
    nn::{BatchNorm, BatchNormConfig},
    tensor::{
        Device, Tensor, TensorData,
        activation::relu,
        module::{conv2d, max_pool2d},
        ops::{ConvOptions, MaxPoolOptions},
    },
};
use rand::RngExt;

use super::{Maps, values};
use crate::random::{Random, normal};

/// A convolution as plain numbers.
#[derive(Debug, Clone)]
pub(crate) struct Kernel {
    /// Outputs × inputs × side × side.
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
    pub side: usize,
    pub stride: usize,
    pub padding: usize,
}

impl Kernel {
    /// He's uniform initialisation.
    pub fn random([outputs, inputs, side]: [usize; 3], padding: usize, random: &mut Random) -> Self {
        let bound = (6.0 / (inputs * side * side) as f32).sqrt();
        let weights = (0..outputs * inputs * side * side).map(|_| random.random_range(-bound..bound)).collect();
        Self { weights, bias: vec![0.0; outputs], side, stride: 1, padding }
    }

    /// Normally distributed weights about 0, and biases about `bias`.
    pub fn normal([outputs, inputs, side]: [usize; 3], deviation: f32, bias: f32, random: &mut Random) -> Self {
        let weights = (0..outputs * inputs * side * side).map(|_| deviation * normal(random)).collect();
        let bias = (0..outputs).map(|_| bias + 0.01 * normal(random)).collect();
        Self { weights, bias, side, stride: 1, padding: 0 }
    }

    /// A 1×1 kernel that adds up `terms` stacks of `channels` channels. One term makes the identity.
    pub fn sum(channels: usize, terms: usize) -> Self {
        let row = |output: usize| (0..terms * channels).map(move |input| f32::from(input % channels == output));
        Self {
            weights: (0..channels).flat_map(row).collect(),
            bias: vec![0.0; channels],
            side: 1,
            stride: 1,
            padding: 0,
        }
    }

    pub fn shape(&self) -> [usize; 4] {
        [self.bias.len(), self.row_length() / (self.side * self.side), self.side, self.side]
    }

    /// The number of weights behind each output.
    pub fn row_length(&self) -> usize {
        self.weights.len() / self.bias.len()
    }

    /// Takes in a batch normalisation that follows: its gamma, beta, mean and variance.
    pub fn fold(&mut self, [gamma, beta, mean, variance]: [Vec<f32>; 4], epsilon: f32) {
        let row_length = self.row_length();
        for (output, row) in self.weights.chunks_mut(row_length).enumerate() {
            let gain = gamma[output] / (variance[output] + epsilon).sqrt();
            row.iter_mut().for_each(|weight| *weight *= gain);
            self.bias[output] = (self.bias[output] - mean[output]) * gain + beta[output];
        }
    }
}

#[derive(Module, Debug)]
pub(crate) struct Conv {
    pub(super) weight: Param<Tensor<4>>,
    pub(super) bias: Param<Tensor<1>>,
    pub(super) norm: Option<BatchNorm>,
    stride: usize,
    padding: usize,
}

impl Conv {
    pub fn new(kernel: Kernel, device: &Device) -> Self {
        let shape = kernel.shape();
        Self {
            weight: Param::from_data(TensorData::new(kernel.weights, shape), device),
            bias: Param::from_data(TensorData::new(kernel.bias, [shape[0]]), device),
            norm: None,
            stride: kernel.stride,
            padding: kernel.padding,
        }
    }

    pub fn normalised(mut kernel: Kernel, device: &Device) -> Self {
        kernel.bias.fill(0.0);
        Self { norm: Some(BatchNormConfig::new(kernel.bias.len()).init(device)), ..Self::new(kernel, device) }
    }

    pub fn outputs(&self) -> usize {
        self.bias.val().dims()[0]
    }

    pub fn output_side(&self, input_side: usize) -> usize {
        (input_side + 2 * self.padding - self.weight.val().dims()[2]) / self.stride + 1
    }

    /// `[batch, inputs, height, width]` to `[batch, outputs, height', width']`.
    pub fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        let options = ConvOptions::new([self.stride; 2], [self.padding; 2], [1; 2], 1);
        match &self.norm {
            // Normalising would cancel a bias, which therefore stays 0.
            Some(norm) => norm.forward(conv2d(input, self.weight.val(), None, options)),
            None => conv2d(input, self.weight.val(), Some(self.bias.val()), options),
        }
    }

    /// The weights and biases that the board keeps.
    pub fn parameters(&self) -> usize {
        self.weight.val().dims().iter().product::<usize>() + self.outputs()
    }

    /// Its output outside training, worked out on the CPU.
    pub fn infer(&self, input: &Maps) -> Maps {
        let device = Device::flex();
        Maps::of_tensor(Self::new(self.kernel(), &device).forward(input.clone().into_tensor(&device)))
    }

    /// The same function as one plain convolution.
    pub fn kernel(&self) -> Kernel {
        let (weight, bias) = (self.weight.val(), values(self.bias.val()));
        let mut kernel = Kernel {
            side: weight.dims()[2],
            weights: values(weight),
            bias,
            stride: self.stride,
            padding: self.padding,
        };
        if let Some(norm) = &self.norm {
            let statistics = [norm.gamma.val(), norm.beta.val(), norm.running_mean.value(), norm.running_var.value()];
            kernel.fold(statistics.map(values), norm.epsilon as f32);
        }
        kernel
    }
}

/// A maximum over each window, with a stride of 2.
#[derive(Module, Debug)]
pub(crate) struct Pool {
    pub side: usize,
    pub padding: usize,
}

impl Pool {
    pub const STRIDE: usize = 2;

    pub fn output_side(&self, input_side: usize) -> usize {
        (input_side + 2 * self.padding - self.side) / Self::STRIDE + 1
    }

    pub fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        let options =
            MaxPoolOptions::new([self.side; 2]).with_stride([Self::STRIDE; 2]).with_padding([self.padding; 2]);
        max_pool2d(input, options)
    }
}

/// ResNet's basic block.
#[derive(Module, Debug)]
pub(crate) struct Residual {
    pub first: Conv,
    pub second: Conv,
    pub shortcut: Option<Conv>,
}

/// One level of a U-Net: layers that halve the side, whose result is enlarged and added to their input.
#[derive(Module, Debug)]
pub(crate) struct Descent {
    pub layers: Vec<Layer>,
    /// Back to the input's channels.
    pub exit: Conv,
}

#[derive(Module, Debug)]
#[expect(clippy::large_enum_variant, reason = "a tower has a dozen layers")]
pub(crate) enum Layer {
    ConvRelu(Conv),
    Pool(Pool),
    Residual(Residual),
    Descent(Descent),
}

impl Layer {
    pub fn convs(&self) -> Vec<&Conv> {
        match self {
            Self::ConvRelu(conv) => vec![conv],
            Self::Pool(_) => Vec::new(),
            Self::Residual(Residual { first, second, shortcut }) => {
                [first, second].into_iter().chain(shortcut).collect()
            }
            Self::Descent(Descent { layers, exit }) => layers.iter().flat_map(Self::convs).chain([exit]).collect(),
        }
    }

    pub fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        match self {
            Self::ConvRelu(conv) => relu(conv.forward(input)),
            Self::Pool(pool) => pool.forward(input),
            Self::Residual(Residual { first, second, shortcut }) => {
                let branch = second.forward(relu(first.forward(input.clone())));
                relu(branch + shortcut.iter().fold(input, |input, shortcut| shortcut.forward(input)))
            }
            Self::Descent(Descent { layers, exit }) => {
                let coarse = exit.forward(layers.iter().fold(input.clone(), |input, layer| layer.forward(input)));
                let [count, channels, side, _] = coarse.dims();
                let enlarged = coarse.reshape([count * channels * side, 1, side, 1]).repeat_dim(1, 2).repeat_dim(3, 2);
                relu(enlarged.reshape(input.dims()) + input)
            }
        }
    }
}
