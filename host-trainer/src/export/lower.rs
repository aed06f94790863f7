//! Turns a tower into a chain of byte-to-byte operators, taking calibration pictures through it on the way.

use super::{
    onnx::{
        Attribute::{Int, Ints},
        Graph, INPUT,
    },
    quantize::{Channel, Statistics, quantize},
};
use crate::network::{Conv, Kernel, Layer, Maps, Network, PIXEL_SPREAD, PIXEL_ZERO, Pool, Residual, cpu};

/// A tensor of bytes in the graph, beside the float values that it has for the calibration pictures.
#[derive(Clone)]
struct Wire {
    name: String,
    zero_point: u8,
    channels: Vec<Channel>,
    floats: Maps,
}

/// The tower as an encoded ONNX model. No channel's range is less than `least_share` of its layer's mean.
pub(super) fn lower(network: &Network, calibration: Maps, least_share: f32) -> Vec<u8> {
    let Maps { side, channels: planes, .. } = calibration;
    let channels =
        observe(&calibration).into_iter().map(|seen| Channel { step: 1.0 / PIXEL_SPREAD, offset: 0.0, seen });
    let pixels =
        Wire { name: INPUT.to_owned(), zero_point: PIXEL_ZERO, channels: channels.collect(), floats: calibration };
    let mut lowering = Lowering { graph: Graph::default(), least_share };
    let features = network.layers().fold(pixels, |input, layer| lowering.layer(layer, input));
    let projected = lowering.conv(&network.top.projection, &features, false);
    lowering.embedding(&projected, network.top.ends_in_sigmoid);
    lowering.graph.finish([1, planes, side, side], projected.channels.len())
}

struct Lowering {
    graph: Graph,
    least_share: f32,
}

impl Lowering {
    fn layer(&mut self, layer: &Layer, input: Wire) -> Wire {
        match layer {
            Layer::ConvRelu(conv) => self.conv(conv, &input, true),
            Layer::Pool(pool) => self.pool(pool, input),
            Layer::Residual(Residual { first, second, shortcut }) => {
                let inner = self.conv(first, &input, true);
                let branch = self.conv(second, &inner, false);
                let shortcut = shortcut.iter().fold(input, |input, conv| self.conv(conv, &input, false));
                self.add_relu(branch, shortcut)
            }
        }
    }

    fn conv(&mut self, conv: &Conv, input: &Wire, has_relu: bool) -> Wire {
        self.integer_conv(&conv.kernel(), input, cpu::convolve(conv, &input.floats), has_relu)
    }

    /// tract has no integer addition, and a trip through floats is slow. A 1×1 convolution of both terms adds them.
    fn add_relu(&mut self, a: Wire, b: Wire) -> Wire {
        let name = self.graph.node("Concat", &[&a.name, &b.name], vec![("axis", Int(1))]);
        let (kernel, sum) = (Kernel::sum(a.channels.len(), 2), b.floats.zip_map(&a.floats, |a, b| a + b));
        self.integer_conv(&kernel, &Wire { name, channels: [a.channels, b.channels].concat(), ..a }, sum, true)
    }

    fn integer_conv(&mut self, kernel: &Kernel, input: &Wire, output: Maps, has_relu: bool) -> Wire {
        let floats = if has_relu { output.map(cpu::relu) } else { output };
        let integer = quantize(kernel, &input.channels, &observe(&floats), has_relu, self.least_share);
        let graph = &mut self.graph;
        let inputs = [
            input.name.clone(),
            graph.constant(&[], &[1.0_f32]),
            graph.constant(&[], &[input.zero_point]),
            graph.constant(&kernel.shape(), &integer.weights),
            graph.constant(&[], &[integer.multiplier]),
            graph.constant(&[], &[0_i8]),
            graph.constant(&[], &[1.0_f32]),
            graph.constant(&[], &[0_u8]),
            graph.constant(&[integer.bias.len()], &integer.bias),
        ];
        let name = graph.node(
            "QLinearConv",
            &inputs.each_ref().map(String::as_str),
            window(kernel.side, kernel.stride, kernel.padding),
        );
        Wire { name, zero_point: 0, channels: integer.outputs, floats }
    }

    fn pool(&mut self, pool: &Pool, input: Wire) -> Wire {
        let name = self.graph.node("MaxPool", &[&input.name], window(pool.side, Pool::STRIDE, pool.padding));
        let floats = cpu::pool(pool, &input.floats);
        let channels = input.channels.iter().zip(observe(&floats)).map(|(channel, seen)| Channel { seen, ..*channel });
        Wire { name, zero_point: input.zero_point, channels: channels.collect(), floats }
    }

    /// The one trip to floats: the mean over positions, each channel's own scale, and a sigmoid or unit length.
    fn embedding(&mut self, projected: &Wire, ends_in_sigmoid: bool) {
        let graph = &mut self.graph;
        let mut per_channel = |value: fn(&Channel) -> f32| {
            graph.constant(&[1, projected.channels.len()], &projected.channels.iter().map(value).collect::<Vec<_>>())
        };
        let (steps, offsets) = (per_channel(|channel| channel.step), per_channel(|channel| channel.offset));
        let (one, zero) = (graph.constant(&[], &[1.0_f32]), graph.constant(&[], &[0_u8]));
        let floats = graph.node("DequantizeLinear", &[&projected.name, &one, &zero], vec![]);
        let pooled = graph.node("GlobalAveragePool", &[&floats], vec![]);
        let flat = graph.node("Flatten", &[&pooled], vec![]);
        let scaled = graph.node("Mul", &[&flat, &steps], vec![]);
        let shifted = graph.node("Add", &[&scaled, &offsets], vec![]);
        match ends_in_sigmoid {
            true => graph.node("Sigmoid", &[&shifted], vec![]),
            false => graph.unit_length(&shifted),
        };
    }
}

fn window(side: usize, stride: usize, padding: usize) -> Vec<(&'static str, super::onnx::Attribute)> {
    vec![("kernel_shape", Ints(vec![side; 2])), ("strides", Ints(vec![stride; 2])), ("pads", Ints(vec![padding; 4]))]
}

fn observe(maps: &Maps) -> Vec<Statistics> {
    Statistics::of_columns(maps.values.chunks(maps.channels))
}
