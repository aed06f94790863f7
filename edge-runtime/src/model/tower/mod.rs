//! The embedding network, made ready for this CPU.
//!
//! tract's own convolutions spend more on laying out their input than on multiplying. So the trunk, which is the
//! byte-to-byte layers that the trainer writes, calls tract's matrix kernels itself. tract runs whatever else the
//! graph holds, and the whole of any other graph.

mod conv;
mod graph;
mod kernel;
mod maps;
#[cfg(test)]
mod tests;
mod trunk;

use std::sync::Arc;

use graph::Split;
use kernel::Kernel;
use maps::Shape;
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
        if cfg!(target_arch = "x86_64") && Kernel::<[i8; 4]>::best().is_none() { Self::F32 } else { Self::Int8 }
    }
}

pub(super) struct Tower {
    picture: Shape,
    trunk: Option<(Split, Trunk)>,
    arithmetic: Arithmetic,
    rest: Arc<TypedRunnableModel>,
}

impl Tower {
    pub fn compile(mut onnx: ModelProto, channels: usize, side: usize) -> Result<Self, String> {
        let (picture, arithmetic) = (Shape { channels, side }, Arithmetic::default());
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

    pub fn kernels(&self) -> Vec<&str> {
        self.trunk.iter().flat_map(|(_, trunk)| &trunk.kernels).map(String::as_str).collect()
    }

    pub fn run(&self, planes: &[u8]) -> Result<Vec<f32>, String> {
        if planes.len() != self.picture.channels * self.picture.area() {
            return Err(format!("the crop is not {0}×{0}", self.picture.side));
        }
        let embedding: Vec<f32> = guarded(|| {
            let maps = match &self.trunk {
                Some((_, trunk)) => trunk.run(planes),
                None => vec![(self.picture, planes.to_vec())],
            };
            let tensor =
                |(shape, planes): (Shape, Vec<u8>)| Ok(Tensor::from_shape(&dimensions(shape), &planes)?.into());
            let outputs = self.rest.run(maps.into_iter().map(tensor).collect::<TractResult<_>>()?)?;
            Ok(outputs[0].to_plain_array_view::<f32>()?.iter().copied().collect())
        })?;
        let is_finite = embedding.iter().all(|value| value.is_finite());
        is_finite.then_some(embedding).ok_or_else(|| "the embedding is not finite".to_owned())
    }
}

fn prepare(split: &Split, arithmetic: Arithmetic) -> Option<Trunk> {
    Trunk::new(&split.layers, &split.shapes, &split.outputs, arithmetic)
}

fn plan(onnx: &ModelProto, inputs: &[Shape]) -> TractResult<Arc<TypedRunnableModel>> {
    let mut model = tract_onnx::onnx().model_for_proto_model(onnx)?;
    for (index, &shape) in inputs.iter().enumerate() {
        model.set_input_fact(index, u8::fact(dimensions(shape)).into())?;
    }
    model.into_optimized()?.into_runnable()
}

fn dimensions(Shape { channels, side }: Shape) -> [usize; 4] {
    [1, channels, side, side]
}

fn guarded<T>(work: impl FnOnce() -> TractResult<T>) -> Result<T, String> {
    contain_panic(work)?.map_err(|error| format!("{error:#}"))
}
