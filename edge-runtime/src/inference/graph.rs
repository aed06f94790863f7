//! Splits an ONNX graph into the byte-to-byte layers that the trainer writes, and the rest.

use std::collections::{HashMap, HashSet};

use tract_onnx::pb::{
    GraphProto, NodeProto, TensorProto, TypeProto, ValueInfoProto, tensor_proto::DataType, type_proto,
};

use super::{
    conv::Conv,
    maps::{Shape, Sum, Window},
};

/// Larger windows and maps are left to tract. Within these, no size overflows.
const MAX_WINDOW: i64 = 64;
const MAX_PADDED_VALUES: u64 = 1 << 27;

#[derive(Clone)]
pub(super) enum Operation<C> {
    Conv(C),
    Pool(Window),
    Sum(Sum),
    /// Each place becomes two by two.
    Enlarge,
}

/// Map 0 is the picture, and each layer makes the next.
#[derive(Clone)]
pub(super) struct Layer<C> {
    pub operation: Operation<C>,
    /// Maps by number. Only a sum reads the second.
    pub inputs: [usize; 2],
}

pub(super) struct Split {
    pub layers: Vec<Layer<Conv>>,
    /// Of each map.
    pub shapes: Vec<Shape>,
    /// The maps that are the inputs of `rest`.
    pub outputs: Vec<usize>,
    pub rest: GraphProto,
}

/// `None` for a graph that does not have one input.
pub(super) fn split(graph: &GraphProto, picture: Shape) -> Option<Split> {
    let constants: HashMap<_, _> = graph.initializer.iter().map(|tensor| (tensor.name.as_str(), tensor)).collect();
    let inputs: Vec<_> = graph.input.iter().filter(|input| !constants.contains_key(input.name.as_str())).collect();
    let &[input] = &inputs[..] else { return None };
    let maps = HashMap::from([(input.name.as_str(), 0)]);
    let mut reader = Reader { graph, constants, maps, shapes: vec![picture] };
    let (mut layers, mut left) = (Vec::new(), Vec::new());
    for node in &graph.node {
        match (reader.layer(node), &node.output[..]) {
            (Some((layer, shape)), [name]) => {
                reader.maps.insert(name, reader.shapes.len());
                reader.shapes.push(shape);
                layers.push(layer);
            }
            _ => left.push(node),
        }
    }
    let mut needed: HashSet<&str> = graph.output.iter().map(|output| output.name.as_str()).collect();
    // A subgraph reads values that its node does not list.
    if layers.is_empty() || left.iter().flat_map(|node| &node.attribute).any(|attribute| attribute.g.is_some()) {
        return None;
    }
    let is_fused = |node: &NodeProto| {
        let is_read =
            |name: &String| needed.contains(name.as_str()) || left.iter().any(|node| node.input.contains(name));
        node.op_type == "Concat" && !node.output.iter().any(is_read)
    };
    let node: Vec<NodeProto> = left.iter().filter(|node| !is_fused(node)).map(|&node| node.clone()).collect();
    needed.extend(left.iter().filter(|left| node.contains(left)).flat_map(|node| &node.input).map(String::as_str));
    let mut outputs: Vec<(usize, &str)> =
        needed.iter().filter_map(|&name| Some((*reader.maps.get(name)?, name))).collect();
    outputs.sort_unstable();
    let rest = GraphProto {
        node,
        initializer: graph.initializer.iter().filter(|tensor| needed.contains(tensor.name.as_str())).cloned().collect(),
        input: outputs.iter().map(|&(_, name)| bytes_named(name)).collect(),
        output: graph.output.clone(),
        ..GraphProto::default()
    };
    Some(Split { layers, shapes: reader.shapes, outputs: outputs.into_iter().map(|(map, _)| map).collect(), rest })
}

fn bytes_named(name: &str) -> ValueInfoProto {
    let tensor = type_proto::Tensor { elem_type: DataType::Uint8 as i32, shape: None };
    let r#type = Some(TypeProto { value: Some(type_proto::Value::TensorType(tensor)), ..TypeProto::default() });
    ValueInfoProto { name: name.to_owned(), r#type, ..ValueInfoProto::default() }
}

/// Each method gives `None` for anything that it does not wholly understand.
struct Reader<'a> {
    graph: &'a GraphProto,
    constants: HashMap<&'a str, &'a TensorProto>,
    maps: HashMap<&'a str, usize>,
    shapes: Vec<Shape>,
}

impl Reader<'_> {
    fn layer(&self, node: &NodeProto) -> Option<(Layer<Conv>, Shape)> {
        let source = node.input.first().filter(|_| node.domain.is_empty())?;
        if let ("Resize", [_, _, scales], []) = (node.op_type.as_str(), &node.input[..], &node.attribute[..]) {
            let (map, twice) = (*self.maps.get(source.as_str())?, [1.0, 1.0, 2.0, 2.0].map(f32::to_le_bytes));
            let layer = Layer { operation: Operation::Enlarge, inputs: [map; 2] };
            let is_twice = self.bytes(scales, DataType::Float)? == twice.as_flattened();
            let shape = self.shapes[map].enlarged();
            return (is_twice && (shape.quads() as u64) < MAX_PADDED_VALUES).then_some((layer, shape));
        }
        let window = window(node)?;
        match (node.op_type.as_str(), self.maps.get(source.as_str())) {
            ("MaxPool", Some(&map)) if window.padding < window.side => {
                let shape = window.over(self.shapes[map], self.shapes[map].channels)?;
                Some((Layer { operation: Operation::Pool(window), inputs: [map; 2] }, shape))
            }
            ("QLinearConv", Some(&map)) => {
                let conv = self.conv(node, self.shapes[map], window)?;
                let shape = conv.output;
                Some((Layer { operation: Operation::Conv(conv), inputs: [map; 2] }, shape))
            }
            ("QLinearConv", None) if window == Window::POINT => {
                let inputs = self.concatenated(source)?;
                let shape = self.shapes[inputs[0]];
                let sum = as_sum(&self.conv(node, Shape { channels: 2 * shape.channels, ..shape }, window)?)?;
                Some((Layer { operation: Operation::Sum(sum), inputs }, shape))
            }
            _ => None,
        }
    }

    /// The two maps of one shape whose channels make up the value `name`.
    fn concatenated(&self, name: &String) -> Option<[usize; 2]> {
        let node = self.graph.node.iter().find(|node| node.output.contains(name))?;
        let ("Concat", [a, b], [axis]) = (node.op_type.as_str(), &node.input[..], &node.attribute[..]) else {
            return None;
        };
        let [a, b] = [*self.maps.get(a.as_str())?, *self.maps.get(b.as_str())?];
        (axis.name == "axis" && axis.i == 1 && self.shapes[a] == self.shapes[b]).then_some([a, b])
    }

    fn conv(&self, node: &NodeProto, input: Shape, window: Window) -> Option<Conv> {
        let [_, input_scale, zero_point, weights, scale, weight_zero, output_scale, output_zero, bias] =
            &node.input[..]
        else {
            return None;
        };
        let float = |name: &str| Some(f32::from_le_bytes(self.bytes(name, DataType::Float)?.try_into().ok()?));
        let multiplier = float(input_scale)? * float(scale)? / float(output_scale)?;
        let &[zero_point] = self.bytes(zero_point, DataType::Uint8)? else { return None };
        let bias = self.bytes(bias, DataType::Int32)?.as_chunks().0;
        let output = window.over(input, bias.len())?;
        let dimensions = [output.channels, input.channels, window.side, window.side].map(|length| length as i64);
        let values = self.bytes(weights, DataType::Int8)?;
        let padded_side = (input.width + 2 * window.padding + window.stride) as u64;
        let is_understood = self.bytes(weight_zero, DataType::Int8)? == [0]
            && self.bytes(output_zero, DataType::Uint8)? == [0]
            && self.constants[weights.as_str()].dims == dimensions
            && multiplier.is_finite()
            && !bias.is_empty()
            && padded_side.pow(2).saturating_mul(input.channels.max(output.channels) as u64) <= MAX_PADDED_VALUES
            && values.len() as i64 == dimensions.iter().product::<i64>();
        is_understood.then(|| Conv {
            input,
            output,
            window,
            weights: values.iter().map(|&byte| byte.cast_signed()).collect(),
            bias: bias.iter().map(|&bytes| i32::from_le_bytes(bytes)).collect(),
            zero_point,
            multiplier,
        })
    }

    fn bytes(&self, name: &str, kind: DataType) -> Option<&[u8]> {
        self.constants.get(name).filter(|tensor| tensor.data_type == kind as i32).map(|tensor| &*tensor.raw_data)
    }
}

fn window(node: &NodeProto) -> Option<Window> {
    let (mut side, mut stride, mut padding) = (None, 1, 0);
    for attribute in &node.attribute {
        match (attribute.name.as_str(), &attribute.ints[..]) {
            ("kernel_shape", &[y @ 1..=MAX_WINDOW, x]) if x == y => side = Some(x as usize),
            ("strides", &[y @ 1..=MAX_WINDOW, x]) if x == y => stride = x as usize,
            ("pads", all @ &[top @ 0..=MAX_WINDOW, ..]) if all == [top; 4] => padding = top as usize,
            _ => return None,
        }
    }
    Some(Window { side: side?, stride, padding })
}

/// The trainer writes a residual addition as a 1×1 convolution of both terms, whose weights are two diagonals.
fn as_sum(conv: &Conv) -> Option<Sum> {
    let channels = conv.output.channels;
    if conv.input.channels != 2 * channels || conv.zero_point != 0 {
        return None;
    }
    let terms = conv.rows().zip(&conv.bias).enumerate().map(|(own, (row, &bias))| {
        let pair = [row[own], row[channels + own]];
        let used = |weights: &[i8]| weights.iter().filter(|&&weight| weight != 0).count();
        (used(row) == used(&pair)).then_some([pair[0].into(), pair[1].into(), bias])
    });
    Some(Sum { terms: terms.collect::<Option<_>>()?, multiplier: conv.multiplier })
}
