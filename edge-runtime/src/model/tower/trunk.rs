//! The byte-to-byte layers of a tower, ready for this CPU.

use std::{collections::BTreeSet, mem, sync::Mutex};

use super::{
    Arithmetic,
    conv::{Bench, Conv, Packed},
    graph::{Layer, Operation},
    kernel::Kernel,
    maps::{Quad, Shape, max_pool},
};
use crate::base::threads::lock;

enum Product {
    Dots(Packed<[i8; 4]>),
    Bytes(Packed<i8>),
    Floats(Packed<f32>),
}

/// The memory of one run, which is kept for the next.
#[derive(Default)]
struct Workshop {
    spare_maps: Vec<Vec<Quad>>,
    dots: Bench<[i8; 4]>,
    bytes: Bench<i8>,
    floats: Bench<f32>,
}

pub(super) struct Trunk {
    layers: Vec<Layer<Product>>,
    /// Of each map.
    shapes: Vec<Shape>,
    /// The maps that it gives.
    outputs: Vec<usize>,
    /// The names of tract's kernels.
    pub kernels: BTreeSet<String>,
    /// As many as there have been runs at once.
    workshops: Mutex<Vec<Workshop>>,
}

impl Trunk {
    /// `None` if tract has no fit kernel for this CPU.
    pub fn new(layers: &[Layer<Conv>], shapes: &[Shape], outputs: &[usize], arithmetic: Arithmetic) -> Option<Self> {
        let (dots, bytes) = (Kernel::best(), Kernel::best());
        let floats = (arithmetic == Arithmetic::F32).then(Kernel::best).flatten();
        let mut kernels = BTreeSet::new();
        let mut product = |conv: &Conv| {
            let (name, product) = match (floats.as_ref().filter(|_| conv.is_exact_in_floats()), &dots, &bytes) {
                (Some(kernel), ..) => (&kernel.name, Product::Floats(Packed::new(conv, kernel.clone()))),
                (_, Some(kernel), _) => (&kernel.name, Product::Dots(Packed::new(conv, kernel.clone()))),
                (.., Some(kernel)) => (&kernel.name, Product::Bytes(Packed::new(conv, kernel.clone()))),
                _ => return None,
            };
            kernels.insert(name.clone());
            Some(product)
        };
        let prepare = |layer: &Layer<Conv>| {
            let operation = match &layer.operation {
                Operation::Conv(conv) => Operation::Conv(product(conv)?),
                Operation::Pool(window) => Operation::Pool(*window),
                Operation::Sum(sum) => Operation::Sum(sum.clone()),
            };
            Some(Layer { operation, inputs: layer.inputs })
        };
        let layers = layers.iter().map(prepare).collect::<Option<_>>()?;
        Some(Self { layers, shapes: shapes.to_vec(), outputs: outputs.to_vec(), kernels, workshops: Mutex::default() })
    }

    /// Takes and gives a plane for each channel.
    pub fn run(&self, planes: &[u8]) -> Vec<(Shape, Vec<u8>)> {
        let mut shop = lock(&self.workshops).pop().unwrap_or_default();
        let mut maps = vec![shop.map(self.shapes[0])];
        self.shapes[0].interleave(planes, &mut maps[0]);
        for (index, Layer { operation, inputs }) in self.layers.iter().enumerate() {
            let (mut output, shape) = (shop.map(self.shapes[index + 1]), self.shapes[inputs[0]]);
            let [input, second] = inputs.map(|map| &maps[map][..]);
            match operation {
                Operation::Conv(Product::Dots(conv)) => conv.run(input, &mut output, &mut shop.dots),
                Operation::Conv(Product::Bytes(conv)) => conv.run(input, &mut output, &mut shop.bytes),
                Operation::Conv(Product::Floats(conv)) => conv.run(input, &mut output, &mut shop.floats),
                Operation::Pool(window) => max_pool(*window, shape.side, input, &mut output),
                Operation::Sum(sum) => sum.run(shape.area(), [input, second], &mut output),
            }
            maps.push(output);
            let is_read_later = |map| self.layers[index + 1..].iter().any(|later| later.inputs.contains(map));
            for &map in inputs.iter().filter(|map| !self.outputs.contains(map) && !is_read_later(map)) {
                shop.give_back(mem::take(&mut maps[map]));
            }
        }
        let outputs = self.outputs.iter().map(|&map| (self.shapes[map], self.shapes[map].planes(&maps[map]))).collect();
        maps.into_iter().for_each(|map| shop.give_back(map));
        lock(&self.workshops).push(shop);
        outputs
    }
}

impl Workshop {
    /// Its contents are left over from before.
    fn map(&mut self, shape: Shape) -> Vec<Quad> {
        let mut map = self.spare_maps.pop().unwrap_or_default();
        map.resize(shape.quads(), Quad::default());
        map
    }

    fn give_back(&mut self, map: Vec<Quad>) {
        self.spare_maps.extend((!map.is_empty()).then_some(map));
    }
}
