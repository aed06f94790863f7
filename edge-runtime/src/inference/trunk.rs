//! The byte-to-byte layers of a tower, ready for this CPU.

use std::{collections::BTreeSet, mem, sync::Mutex};

use super::{
    Arithmetic,
    conv::{Bench, Conv, Packed},
    graph::{Layer, Operation},
    kernel::Kernel,
    maps::{Quad, Shape, Window, enlarge, max_pool},
    winograd::{Tiles, Winograd},
};
use crate::base::threads::lock;

enum Product {
    Dots(Packed<[i8; 4]>),
    Pairs(Packed<[i16; 2]>),
    Tiles(Winograd),
    Bytes(Packed<i8>),
    Floats(Packed<f32>),
}

/// The memory of one run, which is kept for the next.
#[derive(Default)]
struct Workshop {
    spare_maps: Vec<Vec<Quad>>,
    dots: Bench<[i8; 4]>,
    pairs: Bench<[i16; 2]>,
    tiles: Tiles,
    bytes: Bench<i8>,
    floats: Bench<f32>,
}

pub(super) struct Trunk {
    layers: Vec<Layer<Product>>,
    /// Each layer's window, and the number of channels that it gives.
    windows: Vec<(Window, usize)>,
    /// The names of its kernels.
    pub kernels: BTreeSet<String>,
    /// As many as there have been runs at once.
    workshops: Mutex<Vec<Workshop>>,
}

impl Trunk {
    /// `None` if tract has no fit kernel for this CPU.
    pub fn new(layers: &[Layer<Conv>], shapes: &[Shape], arithmetic: Arithmetic) -> Option<Self> {
        let (dots, pairs, bytes) = (Kernel::best(), Kernel::pairs(), Kernel::best());
        let floats = (arithmetic == Arithmetic::F32).then(Kernel::best).flatten();
        let mut kernels = BTreeSet::new();
        let mut product = |conv: &Conv| {
            let (name, product) = match (floats.as_ref().filter(|_| conv.is_exact_in_floats()), &dots, &pairs, &bytes) {
                (Some(kernel), ..) => (&kernel.name, Product::Floats(Packed::new(conv, kernel.clone()))),
                (_, Some(kernel), ..) => (&kernel.name, Product::Dots(Packed::new(conv, kernel.clone()))),
                (.., Some(kernel), _) => {
                    let direct = || Product::Pairs(Packed::new(conv, kernel.clone()));
                    (&kernel.name, Winograd::new(conv, kernel.clone()).map_or_else(direct, Product::Tiles))
                }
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
                Operation::Enlarge => Operation::Enlarge,
            };
            Some(Layer { operation, inputs: layer.inputs })
        };
        let window = |layer: &Layer<Conv>| match &layer.operation {
            Operation::Conv(conv) => conv.window,
            Operation::Pool(window) => *window,
            Operation::Sum(_) | Operation::Enlarge => Window::POINT,
        };
        let windows = layers.iter().zip(&shapes[1..]).map(|(layer, shape)| (window(layer), shape.channels)).collect();
        let layers = layers.iter().map(prepare).collect::<Option<_>>()?;
        Some(Self { layers, windows, kernels, workshops: Mutex::default() })
    }

    /// The shape of every map up to `last`, or `None` if the layers do not fit such a picture.
    pub fn shapes(&self, picture: Shape, last: usize) -> Option<Vec<Shape>> {
        let mut shapes = vec![picture];
        for (Layer { inputs: [first, second], operation }, &(window, channels)) in
            self.layers.iter().zip(&self.windows).take(last)
        {
            let shape = window.over(shapes[*first], channels).filter(|_| shapes[*first] == shapes[*second])?;
            shapes.push(if matches!(operation, Operation::Enlarge) { shape.enlarged() } else { shape });
        }
        Some(shapes)
    }

    /// Takes a plane for each channel, runs as far as the maps `outputs`, and gives what `read` makes of each.
    pub fn run<T>(
        &self,
        picture: Shape,
        planes: &[u8],
        outputs: &[usize],
        read: fn(Shape, &[Quad]) -> T,
    ) -> Option<Vec<T>> {
        let shapes = self.shapes(picture, outputs.iter().copied().max().unwrap_or(0))?;
        let layers = &self.layers[..shapes.len() - 1];
        let mut shop = lock(&self.workshops).pop().unwrap_or_default();
        let mut maps = vec![shop.map(picture)];
        picture.interleave(planes, &mut maps[0]);
        for (index, Layer { operation, inputs }) in layers.iter().enumerate() {
            let ends = [shapes[inputs[0]], shapes[index + 1]];
            let mut output = shop.map(ends[1]);
            let [input, second] = inputs.map(|map| &maps[map][..]);
            match operation {
                Operation::Conv(Product::Dots(conv)) => conv.run(ends, input, &mut output, &mut shop.dots),
                Operation::Conv(Product::Pairs(conv)) => conv.run(ends, input, &mut output, &mut shop.pairs),
                Operation::Conv(Product::Tiles(conv)) => conv.run(ends, input, &mut output, &mut shop.tiles),
                Operation::Conv(Product::Bytes(conv)) => conv.run(ends, input, &mut output, &mut shop.bytes),
                Operation::Conv(Product::Floats(conv)) => conv.run(ends, input, &mut output, &mut shop.floats),
                Operation::Pool(window) => max_pool(*window, ends, input, &mut output),
                Operation::Sum(sum) => sum.run(ends[0].area(), [input, second], &mut output),
                Operation::Enlarge => enlarge(ends[0].width, input, &mut output),
            }
            maps.push(output);
            let is_read_later = |map| layers[index + 1..].iter().any(|later| later.inputs.contains(map));
            for &map in inputs.iter().filter(|map| !outputs.contains(map) && !is_read_later(map)) {
                shop.give_back(mem::take(&mut maps[map]));
            }
        }
        let outputs = outputs.iter().map(|&map| read(shapes[map], &maps[map])).collect();
        maps.into_iter().for_each(|map| shop.give_back(map));
        lock(&self.workshops).push(shop);
        Some(outputs)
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
