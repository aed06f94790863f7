//! Writes ONNX graphs with tract's own protobuf types.

use prost::Message;
use tract_onnx::pb::{
    AttributeProto, GraphProto, ModelProto, NodeProto, OperatorSetIdProto, TensorProto, TensorShapeProto, TypeProto,
    ValueInfoProto,
    attribute_proto::AttributeType,
    tensor_proto::DataType,
    tensor_shape_proto::{Dimension, dimension},
    type_proto,
};

const IR_VERSION: i64 = 7;
const OPSET: i64 = 13;
pub(crate) const INPUT: &str = "pixels";
const OUTPUT: &str = "embedding";

pub(crate) trait Element: Copy {
    const TYPE: DataType;
    fn bytes(self) -> impl IntoIterator<Item = u8>;
}

macro_rules! element {
    ($($rust:ty => $onnx:ident),*) => {$(
        impl Element for $rust {
            const TYPE: DataType = DataType::$onnx;
            fn bytes(self) -> impl IntoIterator<Item = u8> {
                self.to_le_bytes()
            }
        }
    )*};
}
element!(u8 => Uint8, i8 => Int8, i32 => Int32, f32 => Float);

pub(crate) enum Attribute {
    Int(usize),
    Ints(Vec<usize>),
}

#[derive(Default)]
pub(crate) struct Graph(GraphProto);

impl Graph {
    /// Adds a constant, and returns its name.
    pub fn constant<T: Element>(&mut self, shape: &[usize], values: &[T]) -> String {
        let name = format!("constant{}", self.0.initializer.len());
        self.0.initializer.push(TensorProto {
            name: name.clone(),
            dims: shape.iter().map(|&length| length as i64).collect(),
            data_type: T::TYPE as i32,
            raw_data: values.iter().flat_map(|value| value.bytes()).collect(),
            ..TensorProto::default()
        });
        name
    }

    /// Adds a node, and returns the name of its output.
    pub fn node(&mut self, operator: &str, inputs: &[&str], attributes: Vec<(&str, Attribute)>) -> String {
        let name = format!("{operator}{}", self.0.node.len());
        let attribute = |(name, value): (&str, Attribute)| {
            let (kind, i, ints) = match value {
                Attribute::Int(value) => (AttributeType::Int, value as i64, Vec::new()),
                Attribute::Ints(values) => (AttributeType::Ints, 0, values.iter().map(|&value| value as i64).collect()),
            };
            AttributeProto { name: name.to_owned(), r#type: kind as i32, i, ints, ..AttributeProto::default() }
        };
        self.0.node.push(NodeProto {
            name: name.clone(),
            op_type: operator.to_owned(),
            input: inputs.iter().map(|&input| input.to_owned()).collect(),
            output: vec![name.clone()],
            attribute: attributes.into_iter().map(attribute).collect(),
            ..NodeProto::default()
        });
        name
    }

    /// Adds a node that scales a row to unit length, and returns the name of its output.
    pub fn unit_length(&mut self, row: &str) -> String {
        self.node("LpNormalization", &[row], vec![("axis", Attribute::Int(1)), ("p", Attribute::Int(2))])
    }

    /// Adds another graph, whose `input` is the last node's output.
    pub fn continue_with(&mut self, other: GraphProto, input: String) {
        self.name_last_output(input);
        self.0.node.extend(other.node);
        self.0.initializer.extend(other.initializer);
    }

    fn name_last_output(&mut self, name: String) {
        if let Some(last) = self.0.node.last_mut() {
            last.output = vec![name];
        }
    }

    /// The graph of a tower, whose output is the last node's.
    pub fn close(mut self, input_shape: [usize; 4], output_shape: &[usize]) -> GraphProto {
        self.name_last_output(OUTPUT.to_owned());
        GraphProto {
            name: "tower".to_owned(),
            input: vec![value_info(INPUT, DataType::Uint8, &input_shape)],
            output: vec![value_info(OUTPUT, DataType::Float, output_shape)],
            ..self.0
        }
    }

    /// The same as an encoded model.
    pub fn finish(self, input_shape: [usize; 4], output_shape: &[usize]) -> Vec<u8> {
        let model = ModelProto {
            ir_version: IR_VERSION,
            opset_import: vec![OperatorSetIdProto { domain: String::new(), version: OPSET }],
            producer_name: env!("CARGO_PKG_NAME").to_owned(),
            producer_version: env!("CARGO_PKG_VERSION").to_owned(),
            graph: Some(self.close(input_shape, output_shape)),
            ..ModelProto::default()
        };
        model.encode_to_vec()
    }
}

fn value_info(name: &str, element: DataType, shape: &[usize]) -> ValueInfoProto {
    let length =
        |&length: &usize| Dimension { value: Some(dimension::Value::DimValue(length as i64)), ..Dimension::default() };
    let tensor = type_proto::Tensor {
        elem_type: element as i32,
        shape: Some(TensorShapeProto { dim: shape.iter().map(length).collect() }),
    };
    let r#type = Some(TypeProto { value: Some(type_proto::Value::TensorType(tensor)), ..TypeProto::default() });
    ValueInfoProto { name: name.to_owned(), r#type, ..ValueInfoProto::default() }
}
