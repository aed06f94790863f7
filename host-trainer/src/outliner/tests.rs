use super::*;

const RECIPE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../models/outliner.toml");

fn unseen_windows(count: usize) -> Vec<Window> {
    let recipe = Recipe::read(RECIPE.as_ref()).unwrap();
    let draw = |number: u64| Sprite::new(&mut stream(recipe.seed + 1, Purpose::Sprites, number));
    windows(&Vec::from_par_iter((0..48_u64).into_par_iter().map(draw)), &recipe, Purpose::Validation, 1, count)
}

#[test]
fn the_built_in_outliner_is_its_float_weights_in_bytes_and_outlines_parts_that_it_never_saw() {
    let (recipe, device, windows) = (Recipe::read(RECIPE.as_ref()).unwrap(), Device::flex(), unseen_windows(96));
    let fresh = recipe.network(&device, &mut stream(0, Purpose::Weights, 0));
    let network = weights::load(fresh, include_bytes!("../../../models/outliner.safetensors"), "built in").unwrap();
    let outliner = Outliner::from_bytes(include_bytes!("../../../models/outliner.onnx")).unwrap();
    let masks = Vec::from_iter(windows.iter().map(|window| outliner.run(&window.planes()).unwrap()));
    let (float, int8) = (float_overlap(&network, &windows, &device), overlap(&masks, &windows));
    assert!(int8[0] > 0.75 && int8[1] > 0.15 && (int8[0] - float[0]).abs() < MAX_LOSS, "{float:?} {int8:?}");
}

#[test]
fn the_slopes_are_those_of_a_loss_that_is_least_at_the_truth() {
    let windows = unseen_windows(8);
    let steepest = |sign: f32| {
        let odds = |window: &Window| {
            let truths = (0..MAPS * SIDE * SIDE).map(loss::place).map(|(map, pixel)| window.truth[map][pixel]);
            Vec::from_iter(truths.map(|truth| sign * (truth / (1.0 - truth)).ln().clamp(-20.0, 20.0)))
        };
        let maps = Maps { side: SIDE / 2, channels: 4 * MAPS, values: windows.iter().flat_map(odds).collect() };
        let (slopes, overlap) = loss::slopes(maps, &windows);
        (slopes.values.iter().map(|slope| slope.abs()).sum::<f32>(), overlap)
    };
    let (right, wrong) = (steepest(1.0), steepest(-1.0));
    assert!(right.1 > 0.9 && wrong.1 < 0.1 && 20.0 * right.0 < wrong.0, "{right:?} {wrong:?}");
}
