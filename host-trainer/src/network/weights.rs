//! A network's float weights as a safetensors file. Each tensor is named by its path in the network,
//! and the metadata entry `twinsight.weights` is the format version.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::{
    module::{Module, ModuleMapper, ModuleVisitor, Param},
    tensor::{Tensor, TensorData},
};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};

use super::values;
use crate::files;

const VERSION_KEY: &str = "twinsight.weights";
const FORMAT_VERSION: &str = "1";

pub(crate) fn save(network: &impl Module, path: &Path) -> Result<()> {
    let mut tensors = Tensors::default();
    tensors.add_module(None, network);
    tensors.write(path, VERSION_KEY, FORMAT_VERSION.to_owned())
}

/// The network with the weights in a file's `bytes`. `origin` names them in errors.
pub(crate) fn load<M: Module>(network: M, bytes: &[u8], origin: &str) -> Result<M> {
    let read = || {
        let version = entry(bytes, VERSION_KEY)?;
        ensure!(version == FORMAT_VERSION, "its format version is {version}; upgrade host-trainer");
        fill(network, None, &SafeTensors::deserialize(bytes)?)
    };
    read().with_context(|| format!("{origin} does not hold weights for this recipe's tower and head"))
}

/// One metadata entry of a safetensors file.
pub(crate) fn entry(file: &[u8], key: &str) -> Result<String> {
    let (_, header) = SafeTensors::read_metadata(file)?;
    header.metadata().as_ref().and_then(|entries| entries.get(key).cloned()).context("host-trainer did not write it")
}

/// The module with the weights that [`Tensors::add_module`] stored under `prefix`.
pub(crate) fn fill<M: Module>(module: M, prefix: Option<&str>, file: &SafeTensors) -> Result<M> {
    let mut filler = Filler { file, path: Vec::from_iter(prefix.map(str::to_owned)), outcome: Ok(()) };
    let module = module.map(&mut filler);
    filler.outcome.map(|()| module)
}

/// One finite f32 tensor of a known shape.
pub(crate) fn floats(file: &SafeTensors, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
    let tensor = file.tensor(name).ok().with_context(|| format!("it has no tensor {name}"))?;
    ensure!(tensor.shape() == shape, "{name} has the shape {:?}, not {shape:?}", tensor.shape());
    ensure!(tensor.dtype() == Dtype::F32, "{name} is {:?}, not F32", tensor.dtype());
    let floats: Vec<f32> = tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    ensure!(floats.iter().all(|value| value.is_finite()), "{name} is not finite");
    Ok(floats)
}

/// Named tensors on their way to a file.
#[derive(Default)]
pub(crate) struct Tensors {
    path: Vec<String>,
    tensors: Vec<(String, Vec<usize>, Vec<u8>)>,
}

impl Tensors {
    pub fn add<const D: usize>(&mut self, name: String, tensor: Tensor<D>) {
        self.tensors.push((
            name,
            tensor.dims().to_vec(),
            values(tensor).into_iter().flat_map(f32::to_le_bytes).collect(),
        ));
    }

    pub fn add_module(&mut self, prefix: Option<&str>, module: &impl Module) {
        self.path = Vec::from_iter(prefix.map(str::to_owned));
        module.visit(self);
    }

    /// Writes the file, with one metadata entry.
    pub fn write(&self, path: &Path, key: &str, value: String) -> Result<()> {
        let views = self
            .tensors
            .iter()
            .map(|(name, shape, bytes)| Ok((name, TensorView::new(Dtype::F32, shape.clone(), bytes)?)));
        let metadata = [(key.to_owned(), value)].into();
        files::write_whole(path, &safetensors::serialize(views.collect::<Result<Vec<_>>>()?, Some(metadata))?)
    }
}

impl ModuleVisitor for Tensors {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        self.add(self.path.join("."), param.val());
    }
}

struct Filler<'a> {
    file: &'a SafeTensors<'a>,
    path: Vec<String>,
    outcome: Result<()>,
}

impl ModuleMapper for Filler<'_> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let shape = param.val().dims();
        match floats(self.file, &self.path.join("."), &shape) {
            Ok(floats) => param.map(|old| Tensor::from_data(TensorData::new(floats, shape), &old.device())),
            Err(error) => {
                self.outcome = Err(error);
                param
            }
        }
    }
}
