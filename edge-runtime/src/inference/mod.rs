//! A network, made ready for this CPU. It may use `base`.
//!
//! tract's own convolutions spend more on laying out their input than on multiplying. So the trunk, which is the
//! byte-to-byte layers that the trainer writes, calls tract's matrix kernels itself. tract runs whatever else the
//! graph holds, and the whole of any other graph.

mod conv;
mod graph;
mod kernel;
mod maps;
#[cfg(target_arch = "x86_64")]
mod pairs;
mod patches;
#[cfg(test)]
mod tests;
mod trunk;
mod winograd;

use std::sync::Arc;

use graph::{Operation, Split};
use kernel::Kernel;
pub(crate) use maps::{Quad, Shape};
use serde::{Deserialize, Serialize};
use tract_onnx::{pb::ModelProto, prelude::*};
use trunk::Trunk;

use crate::base::error::contain_panic;

/// What a tower's convolutions multiply in. Both give the same embeddings, bit for bit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Arithmetic {
    /// The file's own integers.
    Int8,
    /// The weights expanded to floats, which takes four times the memory.
    F32,
}

impl Default for Arithmetic {
    /// The likely winner on this CPU: tract's integer kernels for x86 are slow without VNNI.
    fn default() -> Self {
        let is_fast = Kernel::<[i8; 4]>::best().is_some() || Kernel::pairs().is_some();
        if cfg!(target_arch = "x86_64") && !is_fast { Self::F32 } else { Self::Int8 }
    }
}

pub(crate) struct Network {
    picture: Shape,
    trunk: Option<(Split, Trunk)>,
    arithmetic: Arithmetic,
    rest: Arc<TypedRunnableModel>,
}

impl Network {
    pub fn compile(mut onnx: ModelProto, channels: usize, side: usize) -> Result<Self, String> {
        let (picture, arithmetic) = (Shape::square(channels, side), Arithmetic::default());
        guarded(|| {
            let split = onnx.graph.as_ref().and_then(|graph| graph::split(graph, picture));
            let trunk = split.and_then(|split| prepare(&split, arithmetic).map(|trunk| (split, trunk)));
            let mut inputs = vec![picture];
            if let Some((split, _)) = &trunk {
                onnx.graph = Some(split.rest.clone());
                inputs = split.outputs.iter().map(|&map| split.shapes[map]).collect();
            }
            Ok(Self { picture, trunk, arithmetic, rest: plan(&onnx, &inputs)? })
        })
    }

    pub fn arithmetic(&self) -> Arithmetic {
        self.arithmetic
    }

    pub fn set_arithmetic(&mut self, arithmetic: Arithmetic) {
        if let Some((split, trunk)) = self.trunk.as_mut().filter(|_| arithmetic != self.arithmetic)
            && let Some(other) = prepare(split, arithmetic)
        {
            (*trunk, self.arithmetic) = (other, arithmetic);
        }
    }

    /// Of the trunk's layers up to a map, for each pixel of the picture.
    pub fn multiply_adds(&self, last_map: usize) -> f64 {
        let layers = self.trunk.iter().flat_map(|(split, _)| split.layers.iter().take(last_map));
        let of_layer = |layer: &graph::Layer<conv::Conv>| match &layer.operation {
            Operation::Conv(conv) => conv.weights.len() * conv.output.area(),
            _ => 0,
        };
        layers.map(of_layer).sum::<usize>() as f64 / self.picture.area() as f64
    }

    pub fn kernels(&self) -> Vec<&str> {
        self.trunk.iter().flat_map(|(_, trunk)| &trunk.kernels).map(String::as_str).collect()
    }

    pub fn run(&self, planes: &[u8]) -> Result<Vec<f32>, String> {
        if planes.len() != self.picture.channels * self.picture.area() {
            return Err(format!("the crop is not {0}×{0}", self.picture.width));
        }
        let output: Vec<f32> = guarded(|| {
            let maps = match &self.trunk {
                Some((split, trunk)) => trunk
                    .run(self.picture, planes, &split.outputs, |shape, map| (shape, shape.planes(map)))
                    .unwrap_or_default(),
                None => vec![(self.picture, planes.to_vec())],
            };
            self.run_rest(maps)
        })?;
        let is_finite = output.iter().fold(true, |all, value| all & value.is_finite());
        is_finite.then_some(output).ok_or_else(|| "the embedding is not finite".to_owned())
    }

    fn run_rest(&self, maps: Vec<(Shape, Vec<u8>)>) -> TractResult<Vec<f32>> {
        let tensor = |(shape, planes): (Shape, Vec<u8>)| Ok(Tensor::from_shape(&dimensions(shape), &planes)?.into());
        let outputs = self.rest.run(maps.into_iter().map(tensor).collect::<TractResult<_>>()?)?;
        Ok(outputs[0].to_plain_array_view::<f32>()?.to_owned().into_raw_vec_and_offset().0)
    }

    /// For a network that only scales its trunk's last map: that map's shape, and what each channel's bytes stand for.
    pub fn levels(&self) -> Option<(Shape, Vec<[f32; 256]>)> {
        let (split, _) = self.trunk.as_ref().filter(|(split, _)| split.outputs.len() == 1)?;
        let shape = split.shapes[split.outputs[0]];
        let ramps = Vec::from_iter((0..shape.channels * shape.area()).map(|at| (at % shape.area()) as u8));
        let count = ramps.len();
        let values = guarded(|| self.run_rest(vec![(shape, ramps)])).ok().filter(|values| values.len() == count)?;
        Some((shape, values.chunks(shape.area()).map(|plane| plane.first_chunk().copied()).collect::<Option<_>>()?))
    }

    /// That map. Looking its bytes up is far quicker than tract's way to floats.
    pub fn run_trunk(&self, planes: &[u8]) -> Option<Vec<Quad>> {
        let (split, trunk) =
            self.trunk.as_ref().filter(|_| planes.len() == self.picture.channels * self.picture.area())?;
        trunk.run(self.picture, planes, &split.outputs, |_, map| map.to_vec())?.pop()
    }

    /// The maps that end a residual network's first two stages, at a quarter and an eighth of the picture's side.
    pub fn early_stages(&self) -> Option<[usize; 2]> {
        let (split, trunk) = self.trunk.as_ref()?;
        let last_sum = |stride: usize| {
            let is_sum = |map: &usize| matches!(split.layers[map - 1].operation, Operation::Sum(_));
            (1..split.shapes.len())
                .filter(is_sum)
                .rfind(|&map| split.shapes[map].width == self.picture.width.div_ceil(stride))
        };
        let stages = [last_sum(4)?, last_sum(8)?];
        // The stages' cells must cover a picture of any size exactly.
        let shapes = trunk.shapes(Shape::square(self.picture.channels, 64), stages[0].max(stages[1]))?;
        (stages.map(|map| shapes[map].width) == [16, 8]).then_some(stages)
    }

    /// What `read` makes of each of those maps, for a picture of any size.
    pub fn run_early<T>(&self, picture: Shape, planes: &[u8], read: fn(Shape, &[Quad]) -> T) -> Option<Vec<T>> {
        self.trunk.as_ref()?.1.run(picture, planes, &self.early_stages()?, read)
    }
}

fn prepare(split: &Split, arithmetic: Arithmetic) -> Option<Trunk> {
    Trunk::new(&split.layers, &split.shapes, arithmetic)
}

fn plan(onnx: &ModelProto, inputs: &[Shape]) -> TractResult<Arc<TypedRunnableModel>> {
    let mut operators = onnx.graph.iter().flat_map(|graph| &graph.node).map(|node| node.op_type.as_str());
    if let Some(operator) = operators.find(|operator| ["Conv", "QLinearConv", "MatMul", "Gemm"].contains(operator)) {
        tracing::info!("this tower's {operator} layers are left to tract's own runner, which is slower");
    }
    let mut model = tract_onnx::onnx().model_for_proto_model(onnx)?;
    for (index, &shape) in inputs.iter().enumerate() {
        model.set_input_fact(index, u8::fact(dimensions(shape)).into())?;
    }
    model.into_optimized()?.into_runnable()
}

fn dimensions(Shape { channels, height, width }: Shape) -> [usize; 4] {
    [1, channels, height, width]
}

fn guarded<T>(work: impl FnOnce() -> TractResult<T>) -> Result<T, String> {
    contain_panic(work)?.map_err(|error| format!("{error:#}"))
}
