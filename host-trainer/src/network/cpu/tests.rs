//! The CPU's passes against burn's.

use burn::{
    module::{Module, ModuleVisitor, Param},
    optim::GradientsParams,
    tensor::{Device, Tensor, TensorData},
};
use rand::SeedableRng;

use crate::{
    Random,
    network::{Conv, Descent, Kernel, Layer, Maps, Pool, Residual, Stack, Top, values},
    random::normal,
};

/// Each tensor of a module, and its gradient if it has one.
pub(crate) struct Contents<'a>(pub &'a GradientsParams, pub Vec<Vec<f32>>);

impl ModuleVisitor for Contents<'_> {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        self.1.extend([values(param.val()), self.0.get::<D>(param.id).map(values).unwrap_or_default()]);
    }
}

/// Every kind of layer, with odd sides, strides, even kernels and overlapping windows.
fn tower(is_normalised: bool, first_layer: usize, random: &mut Random) -> Top {
    let mut conv = |shape: [usize; 3], stride: usize, padding: usize| {
        let kernel = Kernel { stride, padding, ..Kernel::normal(shape, 0.2, 0.1, random) };
        if is_normalised { Conv::normalised(kernel, &Device::flex()) } else { Conv::new(kernel, &Device::flex()) }
    };
    let mut layers = vec![
        Layer::ConvRelu(conv([5, 5, 4], 1, 0)),
        Layer::Pool(Pool { side: 3, padding: 1 }),
        Layer::Residual(Residual {
            first: conv([6, 5, 3], 2, 1),
            second: conv([6, 6, 3], 1, 1),
            shortcut: Some(conv([6, 5, 1], 2, 0)),
        }),
        Layer::Residual(Residual { first: conv([6, 6, 3], 1, 1), second: conv([6, 6, 3], 1, 1), shortcut: None }),
        Layer::Pool(Pool { side: 2, padding: 0 }),
    ];
    Top {
        stack: Stack { layers: layers.split_off(first_layer) },
        projection: conv([7, 6, 2], 1, 0),
        ends_in_sigmoid: !is_normalised,
    }
}

#[track_caller]
fn assert_close(ours: &[f32], burns: &[f32]) {
    let largest = burns.iter().fold(1e-3, |largest, value| value.abs().max(largest));
    assert_eq!(ours.len(), burns.len());
    assert!(ours.iter().zip(burns).all(|(a, b)| (a - b).abs() < 2e-3 * largest), "{ours:?}\n{burns:?}");
}

#[track_caller]
fn assert_alike(pair: [(&Top, &GradientsParams); 2]) {
    let [a, b] = pair.map(|(top, gradients)| {
        let mut contents = Contents(gradients, Vec::new());
        top.visit(&mut contents);
        contents.1
    });
    a.iter().zip(&b).for_each(|(a, b)| assert_close(a, b));
}

#[test]
fn a_u_nets_maps_and_gradients_are_burns() {
    let (device, random) = (Device::flex(), &mut Random::seed_from_u64(0));
    let mut conv = |shape: [usize; 3], stride: usize| {
        Conv::normalised(Kernel { stride, ..Kernel::random(shape, shape[2] / 2, random) }, &device)
    };
    let inner = Descent { layers: vec![Layer::ConvRelu(conv([7, 6, 3], 2))], exit: conv([6, 7, 1], 1) };
    let layers = vec![Layer::ConvRelu(conv([6, 5, 3], 2)), Layer::Descent(inner)];
    let outer = Descent { layers, exit: conv([5, 6, 1], 1) };
    let stack = Stack { layers: vec![Layer::ConvRelu(conv([5, 4, 3], 1)), Layer::Descent(outer)] };
    let projection = Conv::new(Kernel::normal([3, 5, 1], 0.2, 0.1, random), &device);
    let mut ours = Top { stack, projection, ends_in_sigmoid: false };
    let mut burns = ours.valid();
    let input = Maps { side: 12, channels: 4, values: (0..3 * 12 * 12 * 4).map(|_| normal(random)).collect() };
    // The loss is half of each value's square, so a wrong map gives wrong gradients too.
    let gradients =
        [ours.follow(input.clone(), &device, |maps| maps), burns.follow_in_burn(input.clone(), &device, |maps| maps)];
    assert!(gradients[0].len() >= 12);
    assert_alike([(&ours, &gradients[0]), (&burns, &gradients[1])]);
    let in_burn = burns.projection.forward(burns.stack.forward(input.clone().into_tensor(&device)));
    assert_close(&values(ours.project(input, &device)), &values(in_burn));
}

#[test]
fn embeddings_gradients_and_running_statistics_are_burns() {
    let (device, random) = (Device::flex(), &mut Random::seed_from_u64(0));
    // The first two cases span several shards and tiles. The last starts at a residual block, as fine-tuning does.
    for (is_normalised, first_layer, count, side) in [(true, 0, 5, 36), (false, 0, 5, 29), (false, 2, 3, 9)] {
        let mut noise = |count: usize| (0..count).map(|_| normal(random)).collect::<Vec<_>>();
        let input = Maps { side, channels: 5, values: noise(count * side * side * 5) };
        let pulls = TensorData::new(noise(count * 7), [count, 7]);
        let loss =
            |embeddings: Tensor<2>| (Tensor::<2>::from_data(pulls.clone(), &embeddings.device()) * embeddings).sum();
        let mut ours = tower(is_normalised, first_layer, random);
        let mut burns = ours.valid();
        let slopes = [
            ours.differentiate(input.clone(), &device, loss),
            burns.differentiate_in_burn(input.clone(), &device, loss),
        ];
        assert!(slopes[0].tower.len() >= 12);
        assert_alike([(&ours, &slopes[0].tower), (&burns, &slopes[1].tower)]);

        let in_burn = burns.finish(burns.projection.forward(burns.stack.forward(input.clone().into_tensor(&device))));
        assert_close(&values(ours.infer(input, &device)), &values(in_burn));
    }
}
