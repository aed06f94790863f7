//! A float network from elsewhere, made by hand in the form that PyTorch exports.

use edge_runtime::model::Model;
use prost::Message;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use tract_onnx::pb::{
    GraphProto, ModelProto, NodeProto, OperatorSetIdProto, StringStringEntryProto, TensorProto, TensorShapeProto,
    TypeProto, ValueInfoProto,
    tensor_proto::{DataLocation, DataType},
    tensor_shape_proto::{Dimension, dimension::Value},
    type_proto,
};

use crate::{Scratch, common::Outcome, fine_tune::plant};

const SIDE: usize = 16;
const OUTPUTS: usize = 24;

fn weights() -> Vec<f32> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    (0..OUTPUTS * 3 * SIDE * SIDE).map(|_| random.random_range(-1.0..1.0)).collect()
}

/// `None` is a length that the file leaves open.
fn value(name: &str, shape: &[Option<usize>]) -> ValueInfoProto {
    let length = |length: &Option<usize>| Dimension {
        value: Some(length.map_or(Value::DimParam("open".to_owned()), |length| Value::DimValue(length as i64))),
        ..Default::default()
    };
    let shape = Some(TensorShapeProto { dim: shape.iter().map(length).collect() });
    let value = Some(type_proto::Value::TensorType(type_proto::Tensor { elem_type: DataType::Float as i32, shape }));
    ValueInfoProto {
        name: name.to_owned(),
        r#type: Some(TypeProto { value, ..Default::default() }),
        ..Default::default()
    }
}

/// One dense layer with its weights in a second file. It uses the names that a model keeps for its own ends.
fn network() -> GraphProto {
    let node = |operator: &str, inputs: &[&str], output: &str| NodeProto {
        op_type: operator.to_owned(),
        input: inputs.iter().map(ToString::to_string).collect(),
        output: vec![output.to_owned()],
        ..Default::default()
    };
    let weights = TensorProto {
        name: "weights".to_owned(),
        dims: [OUTPUTS, 3, SIDE, SIDE].map(|length| length as i64).to_vec(),
        data_type: DataType::Float as i32,
        data_location: Some(DataLocation::External as i32),
        external_data: vec![StringStringEntryProto { key: "location".to_owned(), value: "net.onnx.data".to_owned() }],
        ..Default::default()
    };
    GraphProto {
        node: vec![node("Conv", &["pixels", "weights"], "embedding"), node("Relu", &["pixels"], "maps")],
        initializer: vec![weights],
        input: vec![value("pixels", &[None, Some(3), Some(SIDE), Some(SIDE)])],
        output: vec![value("maps", &[None; 4]), value("embedding", &[None, Some(OUTPUTS), Some(1), Some(1)])],
        ..Default::default()
    }
}

impl Scratch {
    fn import(&self, graph: GraphProto, words: &str) -> Outcome {
        let opset_import = vec![OperatorSetIdProto { domain: String::new(), version: 18 }];
        let onnx = ModelProto { ir_version: 10, opset_import, graph: Some(graph), ..Default::default() };
        self.write("net.onnx", onnx.encode_to_vec());
        self.trainer(&format!("import --onnx net.onnx --data plant --out out {words}"))
    }

    fn write_weights(&self, weights: &[f32]) {
        self.write("net.onnx.data", Vec::from_iter(weights.iter().flat_map(|weight| weight.to_le_bytes())));
    }
}

#[test]
fn an_imported_network_gives_its_own_embeddings_and_names_parts_on_a_station() {
    let (scratch, weights) = (plant(5), weights());
    scratch.write_weights(&weights);
    scratch.import(network(), "--mean 0.2,0.5,0.7 --std 0.25").ok();
    std::fs::remove_file(scratch.path("net.onnx.data")).unwrap();

    let model = Model::load(&scratch.path("out/model.onnx")).unwrap();
    let crop = image::RgbImage::from_fn(16, 16, |x, y| image::Rgb([16 * x, 16 * y, x * y].map(|level| level as u8)));
    let planes = model.metadata().input.planes(&crop);
    let level = |at: usize| (f32::from(planes[at]) / 255.0 - [0.2, 0.5, 0.7][at / SIDE / SIDE]) / 0.25;
    let output = |row: &[f32]| row.iter().enumerate().map(|(at, weight)| weight * level(at)).sum::<f32>();
    let expected: Vec<f32> = weights.chunks(planes.len()).map(output).collect();
    let (length, found) = (expected.iter().map(|value| value * value).sum::<f32>().sqrt(), model.embed(&crop).unwrap());
    assert!(found.len() == OUTPUTS && found.iter().zip(expected).all(|(a, b)| (a - b / length).abs() < 1e-4));

    for class in 0..2 {
        scratch.runtime(&format!("enroll --data data --model out/model.onnx --name {class} plant/{class}/0.png")).ok();
    }
    let named = scratch.runtime("identify --data data --model out/model.onnx --json plant/1/0.png plant/0/0.png").ok();
    assert_eq!(named.column("class"), ["1", "0"]);
}

#[test]
fn what_cannot_be_imported_is_refused_with_its_cause() {
    let scratch = plant(3);
    scratch.import(network(), "").fails_with(&["net.onnx", "cannot read its weights from \"net.onnx.data\""]);
    scratch.write_weights(&weights()[1..]);
    scratch.import(network(), "").fails_with(&["cannot read its weights"]);
    scratch.write_weights(&weights());
    type Change = fn(&mut GraphProto);
    let changes: [(Change, &str, &str); 12] = [
        (|graph| graph.node[0].op_type = "DeformConv".to_owned(), "", "lacks the operator DeformConv"),
        (|graph| graph.input.push(value("mask", &[None])), "", "its inputs are: pixels, mask"),
        (|graph| graph.input[0] = value("pixels", &[None, Some(16), Some(16), Some(3)]), "", "is [any, 16, 16, 3]"),
        (|graph| graph.input[0] = value("pixels", &[None, Some(3), None, None]), "", "--size"),
        (|graph| graph.output.truncate(1), "", "only \"maps\" [1, 3, 16, 16]"),
        (|graph| graph.node[1].input = vec!["embedding".to_owned()], "", "choose with --output"),
        (|graph| graph.initializer[0].dims = vec![72, 1, 16, 16], "", "tract cannot run it"),
        (|_| (), "--output logits", "no output \"logits\""),
        (|_| (), "--size 32", "no picture of 32×32"),
        (|_| (), "--mean 0.5,0.5", "--mean has 2 values"),
        (|_| (), "--std 58.4", "--std must be"),
        (|_| (), "--rotations 0", "rotations is 0"),
    ];
    for (change, words, reason) in changes {
        let mut graph = network();
        change(&mut graph);
        scratch.import(graph, words).fails_with(&["cannot import net.onnx", reason]);
    }
    scratch.write_weights(&vec![1.0; weights().len()]);
    scratch.import(network(), "--mean 0").fails_with(&["the same embedding"]);
    std::fs::remove_dir_all(scratch.path("plant/2")).unwrap();
    scratch.import(network(), "").fails_with(&["at least 3 classes"]);
    scratch.trainer("import --onnx plant/0/0.png --data plant --out out").fails_with(&["not an ONNX file"]);
    assert_eq!(std::fs::read_dir(scratch.path("out")).unwrap().count(), 0);
}
