use proptest::prelude::*;
use prost::Message;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use tract_onnx::pb::AttributeProto;

use super::{
    conv::{Bench, Conv, Packed},
    kernel::Unit,
    maps::{Quad, Window},
    *,
};

const PARTS: &[u8] = include_bytes!("../../../models/parts.onnx");

fn noise(length: usize, random: &mut ChaCha8Rng) -> Vec<u8> {
    (0..length).map(|_| random.random()).collect()
}

/// Each output's window, as the places of its values in a plane, or `None` for padding.
fn windows(window: Window, input: Shape) -> impl Iterator<Item = Vec<Option<usize>>> {
    let places = window.over(input, 1).unwrap();
    let along = move |place: usize, tap: usize, length: usize| {
        (place * window.stride + tap).checked_sub(window.padding).filter(|&at| at < length)
    };
    (0..places.area()).map(move |place| {
        let at = |tap| {
            let row = along(place / places.width, tap / window.side, input.height)?;
            Some(row * input.width + along(place % places.width, tap % window.side, input.width)?)
        };
        (0..window.side * window.side).map(at).collect()
    })
}

fn naive(conv: &Conv, planes: &[u8]) -> Vec<u8> {
    let level = |row: &[i8], bias: i32, places: &[Option<usize>]| {
        let inputs = planes.chunks(conv.input.area()).flat_map(|plane| places.iter().map(|at| at.map(|at| plane[at])));
        let centred = inputs.map(|input| input.map_or(0, |input| i32::from(input) - i32::from(conv.zero_point)));
        let sum = bias + centred.zip(row).map(|(input, &weight)| input * i32::from(weight)).sum::<i32>();
        (sum as f32 * conv.multiplier).round_ties_even().clamp(0.0, 255.0) as u8
    };
    let plane = |(row, &bias)| windows(conv.window, conv.input).map(move |places| level(row, bias, &places));
    conv.rows().zip(&conv.bias).flat_map(plane).collect()
}

fn through(input: Shape, planes: &[u8], output: Shape, layer: impl FnOnce(&[Quad], &mut [Quad])) -> Vec<u8> {
    // Stale memory must not show.
    let (mut from, mut to) = (vec![[77; 4]; input.quads()], vec![[77; 4]; output.quads()]);
    input.interleave(planes, &mut from);
    layer(&from, &mut to);
    output.planes(&to)
}

fn on_kernel<U: Unit>(kernel: Option<Kernel<U>>, conv: &Conv, planes: &[u8]) -> Option<Vec<u8>> {
    let packed = Packed::<U>::new(conv, kernel?);
    Some(through(conv.input, planes, conv.output, |from, to| {
        packed.run([conv.input, conv.output], from, to, &mut Bench::default())
    }))
}

proptest! {
    #![proptest_config(crate::seeded(96))]

    #[test]
    fn every_kernel_convolves_and_pools_as_the_definition_does(
        seed: u64, channels in 1_usize..14, outputs in 1_usize..37, height in 1_usize..26, width in 1_usize..26, zero_point: u8,
        (window_side, stride, padding) in (1_usize..6, 1_usize..4, 0_usize..3),
    ) {
        let (window, input) = (Window { side: window_side, stride, padding }, Shape { channels, height, width });
        prop_assume!(window.over(input, 1).is_some());
        let (random, places) = (&mut ChaCha8Rng::seed_from_u64(seed), window.over(input, channels).unwrap());
        let conv = Conv {
            input,
            output: Shape { channels: outputs, ..places },
            window,
            weights: (0..outputs * channels * window_side * window_side).map(|_| random.random()).collect(),
            bias: (0..outputs).map(|_| random.random_range(-20_000..60_000)).collect(),
            zero_point,
            multiplier: 1.0 / 512.0,
        };
        let planes = noise(channels * input.area(), random);
        let expected = naive(&conv, &planes);
        prop_assert_eq!(&on_kernel::<f32>(Kernel::best(), &conv, &planes).unwrap(), &expected);
        prop_assert_eq!(&on_kernel::<i8>(Kernel::best(), &conv, &planes).unwrap(), &expected);
        prop_assert!(on_kernel(Kernel::pairs(), &conv, &planes).is_none_or(|found| found == expected));
        prop_assert!(on_kernel::<[i8; 4]>(Kernel::best(), &conv, &planes).is_none_or(|found| found == expected));

        if padding < window_side {
            let highest = |plane: &[u8], places: Vec<Option<usize>>| places.iter().flatten().map(|&at| plane[at]).max();
            let pooled = planes.chunks(input.area()).flat_map(|plane| windows(window, input).flat_map(move |places| highest(plane, places)));
            let found = through(input, &planes, places, |from, to| maps::max_pool(window, [input, places], from, to));
            prop_assert_eq!(found, pooled.collect::<Vec<_>>());
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn winograd_convolves_as_the_definition_does() {
    use winograd::{Tiles, Winograd};

    let Some(kernel) = Kernel::pairs() else { return };
    let (random, memory) = (&mut ChaCha8Rng::seed_from_u64(0), &mut Tiles::default());
    // Odd and even sides, several blocks, and at the end the largest terms that there can be.
    for (channels, height, width, padding) in
        [(16, 1, 1, 1), (17, 7, 10, 1), (19, 8, 5, 0), (16, 3, 32, 2), (64, 25, 23, 1), (128, 4, 5, 1)]
    {
        let (window, input) = (Window { side: 3, stride: 1, padding }, Shape { channels, height, width });
        let (output, is_extreme) = (window.over(input, 6).unwrap(), channels == 128);
        let conv = Conv {
            input,
            output,
            window,
            weights: (0..6 * channels * 9).map(|_| if is_extreme { -128 } else { random.random() }).collect(),
            bias: (0..6).map(|_| random.random_range(0..200_000)).collect(),
            zero_point: if is_extreme { 128 } else { random.random_range(100..156) },
            multiplier: if is_extreme { 1e-5 } else { 1e-3 },
        };
        let planes = if is_extreme { vec![0; channels * input.area()] } else { noise(channels * input.area(), random) };
        let winograd = Winograd::new(&conv, kernel.clone()).unwrap();
        let found = through(input, &planes, output, |from, to| winograd.run([input, output], from, to, memory));
        assert_eq!(found, naive(&conv, &planes), "{input:?}");
        assert!(found.iter().any(|level| (1..255).contains(level)));
    }
}

#[test]
fn sums_too_large_for_floats_are_noticed() {
    let conv = |channels: usize| Conv {
        input: Shape::square(channels, 1),
        output: Shape::square(1, 1),
        window: Window::POINT,
        weights: vec![-128; channels],
        bias: vec![0],
        zero_point: 0,
        multiplier: 1.0,
    };
    assert!(conv(1024).is_exact_in_floats() && !conv(1025).is_exact_in_floats());
}

#[test]
fn the_built_in_tower_is_the_same_in_floats_and_wherever_tract_takes_over() {
    let onnx = ModelProto::decode(PARTS).unwrap();
    let side = crate::model::Model::built_in().unwrap().metadata().input.size as usize;
    let planes: Vec<u8> = (0..3 * side * side).map(|at| (at % side * (at / side) / 7) as u8).collect();
    let mut tower = Network::compile(onnx.clone(), 3, side).unwrap();
    let rest = &tower.trunk.as_ref().unwrap().0.rest;
    assert!(rest.node.iter().all(|node| !["QLinearConv", "MaxPool"].contains(&node.op_type.as_str())));
    let [integers, floats] = [Arithmetic::Int8, Arithmetic::F32].map(|arithmetic| {
        tower.set_arithmetic(arithmetic);
        (tower.run(&planes).unwrap(), tower.kernels().concat())
    });
    assert_eq!(integers.0, floats.0);
    assert!(integers.1.contains("i32") && floats.1.contains("f32"), "{} and {}", integers.1, floats.1);
    assert!(tower.run(&planes[1..]).unwrap_err().contains("the crop is not"));

    // The fourth node lies inside a residual block, so two maps cross over.
    for (first_foreign, maps_handed_over) in [(0, None), (3, Some(2))] {
        let mut onnx = onnx.clone();
        let dilations =
            AttributeProto { name: "dilations".to_owned(), r#type: 7, ints: vec![1, 1], ..Default::default() };
        onnx.graph.as_mut().unwrap().node[first_foreign].attribute.push(dilations);
        let mixed = Network::compile(onnx, 3, side).unwrap();
        assert_eq!(mixed.trunk.as_ref().map(|(split, _)| split.outputs.len()), maps_handed_over);
        // tract rounds a rare byte the other way.
        let cosine: f32 = mixed.run(&planes).unwrap().iter().zip(&integers.0).map(|(a, b)| a * b).sum();
        assert!(cosine > 0.9995, "{cosine}");
    }
}

#[test]
fn the_built_in_outliner_is_the_same_where_tract_enlarges_its_maps() {
    use crate::outliner::{PLANES, SIDE};

    let onnx = ModelProto::decode(&include_bytes!("../../../models/outliner.onnx")[..]).unwrap();
    let level = |x: usize, y: usize| if (20..70).contains(&x) && (31..58).contains(&y) { 30 } else { 128 };
    let planes = Vec::from_iter((0..PLANES * SIDE * SIDE).map(|at| match at / (SIDE * SIDE) {
        3 => 192,
        _ => level(at % SIDE, at / SIDE % SIDE),
    }));
    let own = Network::compile(onnx.clone(), PLANES, SIDE).unwrap();
    assert!(own.trunk.as_ref().unwrap().0.rest.node.iter().all(|node| node.op_type != "Resize"));
    let mut foreign = onnx;
    let dilations = AttributeProto { name: "dilations".to_owned(), r#type: 7, ints: vec![1, 1], ..Default::default() };
    foreign.graph.as_mut().unwrap().node[0].attribute.push(dilations);
    let tracts = Network::compile(foreign, PLANES, SIDE).unwrap();
    assert!(tracts.trunk.is_none());
    let [own, tracts] = [own, tracts].map(|network| network.run(&planes).unwrap());
    let error = own.iter().zip(&tracts).map(|(a, b)| (a - b).abs()).sum::<f32>() / own.len() as f32;
    assert!(error < 0.05 && own.iter().any(|&odds| odds > 3.0), "{error}");
}
