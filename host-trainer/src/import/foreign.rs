//! Reading someone else's ONNX file, and finding its picture and its embedding.

use std::{
    collections::BTreeSet,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use edge_runtime::model::Input;
use prost::Message;
use tract_onnx::{
    pb::{
        GraphProto, ModelProto, TensorProto, ValueInfoProto,
        tensor_proto::{DataLocation, DataType},
        tensor_shape_proto::dimension,
        type_proto,
    },
    prelude::*,
    tensor::load_tensor,
};

use crate::files;

/// A network with one input, all of whose operators tract has, and all of whose weights are in memory.
pub(super) struct Foreign {
    /// The file without its graph.
    pub header: ModelProto,
    pub graph: GraphProto,
    pub input: ValueInfoProto,
}

pub(super) struct Embedding {
    pub name: String,
    pub dimensions: usize,
}

impl Foreign {
    pub fn read(path: &Path) -> Result<Self> {
        let mut header = ModelProto::decode(&files::read(path)?[..]).unwrap_or_default();
        let mut graph = header.graph.take().context("not an ONNX file, or damaged or cut off")?;
        let (tract, folder) = (tract_onnx::onnx(), std::path::absolute(path)?.with_file_name(""));
        let (mut lacking, mut weights) = (BTreeSet::new(), Ok(()));
        each_graph(&mut graph, &mut |graph| {
            let operators = graph.node.iter().map(|node| node.op_type.clone());
            lacking.extend(operators.filter(|operator| !tract.op_register.0.contains_key(operator)));
            // The shapes that an exporter noted may name a batch size, where ours is 1.
            graph.value_info.clear();
            if weights.is_ok() {
                weights = graph.initializer.iter_mut().try_for_each(|tensor| take_in(tensor, &tract, &folder));
            }
        });
        ensure!(lacking.is_empty(), "tract, which runs it on a station, lacks the operator {}", list(lacking));
        weights?;
        // Older files list their weights as inputs too.
        let mut inputs = std::mem::take(&mut graph.input);
        inputs.retain(|input| graph.initializer.iter().all(|tensor| tensor.name != input.name));
        let [input] = <[_; 1]>::try_from(inputs).map_err(|inputs| {
            anyhow!(
                "it must take one picture, and its inputs are: {}",
                list(inputs.into_iter().map(|input| input.name))
            )
        })?;
        Ok(Self { header, graph, input })
    }

    /// The input's channels and side. `size` is what the user gave.
    pub fn picture(&self, size: Option<u32>) -> Result<(usize, u32)> {
        let name = &self.input.name;
        let type_proto::Value::TensorType(tensor) =
            self.input.r#type.as_ref().and_then(|kind| kind.value.as_ref()).context("its input is no tensor")?;
        let element = DataType::try_from(tensor.elem_type).unwrap_or(DataType::Undefined);
        ensure!(element == DataType::Float, "its input {name:?} is {}, and must be FLOAT", element.as_str_name());
        let lengths = tensor.shape.iter().flat_map(|shape| &shape.dim).map(|length| match length.value {
            Some(dimension::Value::DimValue(length)) => u32::try_from(length).ok().filter(|&length| length > 0),
            _ => None,
        });
        let lengths: Vec<Option<u32>> = lengths.collect();
        let shown = list(lengths.iter().map(|length| length.map_or("any".to_owned(), |length| length.to_string())));
        let [None | Some(1), channels @ (None | Some(1 | 3)), height, width] = lengths[..] else {
            bail!("its input {name:?} is [{shown}], and must be [1, 1 or 3 channels, size, size]");
        };
        let side = size.or(height).or(width).context("it takes pictures of any size; choose one with --size")?;
        let fits = [height, width].into_iter().flatten().all(|length| length == side);
        ensure!(fits, "its input {name:?} is [{shown}], which takes no picture of {side}×{side}");
        Ok((channels.unwrap_or(3) as usize, side))
    }

    /// The output called `wanted`, or else the only one that is a vector.
    pub fn embedding(&self, input: &Input, wanted: Option<&str>) -> Result<Embedding> {
        let shapes = catch_unwind(AssertUnwindSafe(|| self.output_shapes(input)));
        let shapes =
            shapes.unwrap_or_else(|_| Err(anyhow!("its graph is malformed"))).context("tract cannot run it")?;
        let outputs = || self.graph.output.iter().map(|output| &output.name).zip(&shapes);
        let mut vectors = outputs().filter_map(|(name, shape)| match &shape[..] {
            [1, dimensions] | [1, dimensions, 1, 1] if wanted.is_none_or(|wanted| wanted == name) => {
                Some(Embedding { name: name.clone(), dimensions: *dimensions })
            }
            _ => None,
        });
        let all = list(outputs().map(|(name, shape)| format!("{name:?} {shape:?}")));
        match (vectors.next(), vectors.next(), wanted) {
            (Some(only), None, _) => Ok(only),
            (Some(_), Some(_), _) => bail!("several outputs could be the embedding; choose with --output among {all}"),
            (None, _, Some(wanted)) => bail!("it has no output {wanted:?} of the shape [1, n], only {all}"),
            (None, _, None) => bail!("it has no output of the shape [1, n], only {all}; export it with its pooling"),
        }
    }

    fn output_shapes(&self, input: &Input) -> Result<Vec<Vec<usize>>> {
        let graph = GraphProto { input: vec![self.input.clone()], ..self.graph.clone() };
        let onnx = ModelProto { graph: Some(graph), ..self.header.clone() };
        let picture = f32::fact([1, input.channels(), input.size as usize, input.size as usize]);
        let model =
            tract_onnx::onnx().model_for_proto_model(&onnx)?.with_input_fact(0, picture.into())?.into_typed()?;
        let shape = |output| Ok(model.output_fact(output)?.shape.as_concrete().unwrap_or_default().to_vec());
        (0..self.graph.output.len()).map(shape).collect()
    }
}

/// Visits a graph, and the bodies of its branches and loops.
pub(super) fn each_graph(graph: &mut GraphProto, visit: &mut impl FnMut(&mut GraphProto)) {
    visit(graph);
    for attribute in graph.node.iter_mut().flat_map(|node| &mut node.attribute) {
        attribute.g.iter_mut().chain(&mut attribute.graphs).for_each(|body| each_graph(body, visit));
    }
}

/// PyTorch writes large weights to a second file, and a model is one file.
fn take_in(tensor: &mut TensorProto, tract: &tract_onnx::Onnx, folder: &Path) -> Result<()> {
    if tensor.data_location == Some(DataLocation::External as i32) {
        let values = load_tensor(&*tract.provider, tensor, Some(&folder.to_string_lossy())).with_context(|| {
            let file = tensor.external_data.iter().find(|entry| entry.key == "location");
            format!("cannot read its weights from {:?}, beside it", file.map_or("", |entry| &entry.value))
        })?;
        tensor.raw_data = values.as_bytes().to_vec();
        (tensor.data_location, tensor.external_data) = (None, Vec::new());
    }
    Ok(())
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}
