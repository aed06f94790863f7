//! Puts a float network between the bytes that a station gives and the unit vector that it takes.

use std::fmt;

use anyhow::{Result, ensure};
use edge_runtime::model::Input;
use prost::Message;
use tract_onnx::pb::{ModelProto, tensor_proto::DataType};

use super::foreign::{Embedding, Foreign, each_graph};
use crate::export::onnx::{Attribute::Int, Graph, INPUT};

/// Keeps the network's names apart from ours.
const PREFIX: &str = "network/";

/// For each channel, with levels from 0 to 1.
pub(super) struct Normalisation {
    mean: Vec<f32>,
    deviation: Vec<f32>,
}

impl Normalisation {
    pub fn new(mean: &[f32], deviation: &[f32], channels: usize) -> Result<Self> {
        let for_each_channel = |flag: &str, values: &[f32]| {
            let count = values.len();
            ensure!(
                count == 1 || count == channels,
                "{flag} has {count} values, and the input's channels are {channels}"
            );
            Ok(values.repeat(channels / count))
        };
        ensure!(mean.iter().all(|mean| (0.0..=1.0).contains(mean)), "--mean must be from 0 to 1, where 1 is white");
        let is_sound = deviation.iter().all(|deviation| (1e-3..=1.0).contains(deviation));
        ensure!(is_sound, "--std must be from 0.001 to 1, where 1 is white");
        Ok(Self { mean: for_each_channel("--mean", mean)?, deviation: for_each_channel("--std", deviation)? })
    }
}

impl fmt::Display for Normalisation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "mean {:?}, std {:?}", self.mean, self.deviation)
    }
}

/// The encoded ONNX model of a tower.
pub(super) fn as_tower(network: Foreign, input: &Input, levels: &Normalisation, embedding: &Embedding) -> Vec<u8> {
    let Foreign { mut header, graph: mut inner, input: picture } = network;
    each_graph(&mut inner, &mut |graph| {
        let of_nodes = graph
            .node
            .iter_mut()
            .flat_map(|node| node.input.iter_mut().chain(&mut node.output).chain([&mut node.name]));
        let of_weights = graph.initializer.iter_mut().map(|tensor| &mut tensor.name);
        let of_ends = graph.input.iter_mut().chain(&mut graph.output).map(|value| &mut value.name);
        // An empty name stands for an optional input that is left out.
        of_nodes
            .chain(of_weights)
            .chain(of_ends)
            .filter(|name| !name.is_empty())
            .for_each(|name| name.insert_str(0, PREFIX));
    });

    let mut graph = Graph::default();
    let [mean, deviation] = [&levels.mean, &levels.deviation].map(|values| {
        graph.constant(&[1, values.len(), 1, 1], &Vec::from_iter(values.iter().map(|value| 255.0 * value)))
    });
    let floats = graph.node("Cast", &[INPUT], vec![("to", Int(DataType::Float as usize))]);
    let centred = graph.node("Sub", &[&floats, &mean], vec![]);
    graph.node("Div", &[&centred, &deviation], vec![]);
    graph.continue_with(inner, format!("{PREFIX}{}", picture.name));
    let flat = graph.node("Flatten", &[&format!("{PREFIX}{}", embedding.name)], vec![]);
    graph.unit_length(&flat);

    let side = input.size as usize;
    let graph = graph.close([1, input.channels(), side, side], &[1, embedding.dimensions]);
    header.metadata_props.retain(|entry| !entry.key.starts_with("twinsight."));
    ModelProto { graph: Some(graph), ..header }.encode_to_vec()
}
