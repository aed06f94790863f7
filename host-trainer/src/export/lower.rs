//! Turns a tower into a chain of byte-to-byte operators, taking calibration pictures through it on the way.

use burn::tensor::Device;

use super::{
    onnx::{
        Attribute::{Int, Ints},
        Graph, INPUT,
    },
    quantize::{Channel, Statistics, quantize},
};
use crate::network::{Conv, Descent, Kernel, Layer, Maps, Network, PIXEL_SPREAD, PIXEL_ZERO, Pool, Residual, Top};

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
    let shape = [1, calibration.channels, calibration.side, calibration.side];
    let mut lowering = Lowering { graph: Graph::default(), least_share };
    let features = network.layers().fold(pixels(calibration), |input, layer| lowering.layer(layer, input));
    let projected = lowering.conv(&network.top.projection, &features, false);
    lowering.embedding(&projected, network.top.ends_in_sigmoid);
    lowering.graph.finish(shape, &[1, projected.channels.len()])
}

/// The same for a network that ends in maps, whose values matter only within `reach` of 0.
pub(crate) fn lower_maps(top: &Top, calibration: Maps, least_share: f32, reach: f32) -> Vec<u8> {
    let shape = [1, calibration.channels, calibration.side, calibration.side];
    let mut lowering = Lowering { graph: Graph::default(), least_share };
    let features = top.stack.layers.iter().fold(pixels(calibration), |input, layer| lowering.layer(layer, input));
    let output = top.projection.infer(&features.floats).map(|value| value.clamp(-reach, reach));
    let maps = lowering.integer_conv(&top.projection.kernel(), &features, output, false);
    let floats = lowering.floats(&maps);
    lowering.scale(&floats, &maps, &[1, maps.channels.len(), 1, 1]);
    lowering.graph.finish(shape, &[1, maps.channels.len(), maps.floats.side, maps.floats.side])
}

fn pixels(floats: Maps) -> Wire {
    let channels = observe(&floats).into_iter().map(|seen| Channel { step: 1.0 / PIXEL_SPREAD, offset: 0.0, seen });
    Wire { name: INPUT.to_owned(), zero_point: PIXEL_ZERO, channels: channels.collect(), floats }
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
            Layer::Descent(Descent { layers, exit }) => {
                let inner = layers.iter().fold(input.clone(), |input, layer| self.layer(layer, input));
                let (coarse, twice) = (self.conv(exit, &inner, false), [1.0_f32, 1.0, 2.0, 2.0]);
                let scales = self.graph.constant(&[twice.len()], &twice);
                let name = self.graph.node("Resize", &[&coarse.name, "", &scales], vec![]);
                self.add_relu(Wire { name, floats: coarse.floats.enlarged(), ..coarse }, input)
            }
        }
    }

    fn conv(&mut self, conv: &Conv, input: &Wire, has_relu: bool) -> Wire {
        self.integer_conv(&conv.kernel(), input, conv.infer(&input.floats), has_relu)
    }

    /// tract has no integer addition, and a trip through floats is slow. A 1×1 convolution of both terms adds them.
    fn add_relu(&mut self, a: Wire, b: Wire) -> Wire {
        let name = self.graph.node("Concat", &[&a.name, &b.name], vec![("axis", Int(1))]);
        let (kernel, sum) = (Kernel::sum(a.channels.len(), 2), b.floats.zip_map(&a.floats, |a, b| a + b));
        self.integer_conv(&kernel, &Wire { name, channels: [a.channels, b.channels].concat(), ..a }, sum, true)
    }

    fn integer_conv(&mut self, kernel: &Kernel, input: &Wire, output: Maps, has_relu: bool) -> Wire {
        // Unlike `max`, `clamp` keeps a NaN, so that a diverged run is noticed.
        let floats = if has_relu { output.map(|value| value.clamp(0.0, f32::INFINITY)) } else { output };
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
        let floats = Maps::of_tensor(pool.forward(input.floats.into_tensor(&Device::flex())));
        let channels = input.channels.iter().zip(observe(&floats)).map(|(channel, seen)| Channel { seen, ..*channel });
        Wire { name, zero_point: input.zero_point, channels: channels.collect(), floats }
    }

    /// The one trip to floats: the mean over positions, each channel's own scale, and a sigmoid or unit length.
    fn embedding(&mut self, projected: &Wire, ends_in_sigmoid: bool) {
        let floats = self.floats(projected);
        let pooled = self.graph.node("GlobalAveragePool", &[&floats], vec![]);
        let flat = self.graph.node("Flatten", &[&pooled], vec![]);
        let shifted = self.scale(&flat, projected, &[1, projected.channels.len()]);
        match ends_in_sigmoid {
            true => self.graph.node("Sigmoid", &[&shifted], vec![]),
            false => self.graph.unit_length(&shifted),
        };
    }

    /// A wire's bytes, as floats.
    fn floats(&mut self, wire: &Wire) -> String {
        let (one, zero) = (self.graph.constant(&[], &[1.0_f32]), self.graph.constant(&[], &[0_u8]));
        self.graph.node("DequantizeLinear", &[&wire.name, &one, &zero], vec![])
    }

    /// From those to what they stand for. `shape` has a place for each of the wire's channels.
    fn scale(&mut self, floats: &str, wire: &Wire, shape: &[usize]) -> String {
        let mut per_channel =
            |value: fn(&Channel) -> f32| self.graph.constant(shape, &Vec::from_iter(wire.channels.iter().map(value)));
        let (steps, offsets) = (per_channel(|channel| channel.step), per_channel(|channel| channel.offset));
        let scaled = self.graph.node("Mul", &[floats, &steps], vec![]);
        self.graph.node("Add", &[&scaled, &offsets], vec![])
    }
}

fn window(side: usize, stride: usize, padding: usize) -> Vec<(&'static str, super::onnx::Attribute)> {
    vec![("kernel_shape", Ints(vec![side; 2])), ("strides", Ints(vec![stride; 2])), ("pads", Ints(vec![padding; 4]))]
}

fn observe(maps: &Maps) -> Vec<Statistics> {
    Statistics::of_columns(maps.values.chunks(maps.channels))
}
