use burn::tensor::{Device, TensorData};
use rand::SeedableRng;

use super::*;
use crate::{Random, network::values, random::normal};

fn step(settings: &TrainingRecipe, batch: usize) -> Step<'_> {
    Step { settings, batch, peak_rate: 0.1, weight_decay: 0.2 }
}

fn gradients(weights: &Param<Tensor<4>>, slope: f32) -> GradientsParams {
    let mut gradients = GradientsParams::new();
    gradients.register(weights.id, Tensor::<4>::from_floats([[[[slope]]]], &Device::flex()));
    gradients
}

fn one_weight() -> Param<Tensor<4>> {
    Param::from_data([[[[1.0_f32]]]], &Device::flex())
}

#[test]
fn moments_kept_by_name_give_the_steps_of_burns_module_optimiser() {
    let (settings, mut moments) = (TrainingRecipe { batches: 4, ..TrainingRecipe::default() }, Moments::default());
    let (mut ours, mut burns) = (one_weight(), one_weight().train());
    let mut reference = AdamWConfig::new().with_epsilon(1e-8).with_weight_decay(0.2).init();
    for (batch, slope) in (1..).zip([0.5, -2.0, 0.1, 0.3]) {
        let (of_ours, of_burns) = (gradients(&ours, slope), gradients(&burns, slope));
        burns = reference.step(step(&settings, batch).rate(), burns, of_burns);
        ours = step(&settings, batch).apply("", ours, of_ours, &mut moments);
        assert!((values(ours.val())[0] - values(burns.val())[0]).abs() < 1e-5, "batch {batch}");
    }
}

#[test]
fn the_sums_of_a_first_version_checkpoint_become_the_moments_of_an_unbroken_run() {
    let (settings, mut unbroken, mut weights) = (TrainingRecipe::default(), Moments::default(), one_weight());
    for (batch, slope) in (1..).zip([0.5, -2.0]) {
        let gradients = gradients(&weights, slope);
        weights = step(&settings, batch).apply("top", weights, gradients, &mut unbroken);
    }
    let sums = [("top.sum", 0.9 * 0.5 - 2.0), ("top.squares", 0.999 * 0.25 + 4.0)];
    let mut read = Moments(sums.map(|(key, sum)| (key.to_owned(), Tensor::from_floats([sum], &Device::flex()))).into());
    read.average_sums();
    assert!(read.0.keys().eq(unbroken.0.keys()));
    for (read, unbroken) in read.0.into_values().zip(unbroken.0.into_values()) {
        assert!((values(read)[0] / values(unbroken)[0] - 1.0).abs() < 1e-5);
    }
}

#[test]
fn sgd_follows_the_papers_schedule() {
    let settings =
        TrainingRecipe { optimizer: OptimizerKind::Sgd, batches: 3, batches_per_epoch: 2, ..TrainingRecipe::default() };
    let (mut weights, mut moments, mut expected, mut velocity) = (one_weight(), Moments::default(), 1.0, 0.0);
    for (batch, (rate, momentum)) in (1..).zip([(0.1, 0.5), (0.1, 0.7), (0.099, 0.9)]) {
        velocity = momentum * velocity + rate * (3.0 + 0.2 * expected);
        expected -= velocity;
        let gradients = gradients(&weights, 3.0);
        weights = step(&settings, batch).apply("", weights, gradients, &mut moments);
        assert!((values(weights.val())[0] - expected).abs() < 1e-6, "batch {batch}");
    }
}

#[test]
fn the_rate_rises_holds_and_falls() {
    let settings = TrainingRecipe { batches: 10_000, decay_share: 0.5, ..TrainingRecipe::default() };
    let rates = [50, 101, 5000, 7500, 10_000].map(|batch| (1000.0 * step(&settings, batch).rate()).round());
    assert_eq!(rates, [50.0, 100.0, 100.0, 50.0, 0.0]);
}

#[test]
fn orthogonalising_evens_out_rows_of_very_different_length() {
    let (device, random) = (Device::flex(), &mut Random::seed_from_u64(0));
    let entries: Vec<f32> = (0..16 * 400).map(|at| normal(random) * (1 + at / 400) as f32).collect();
    let tall = Tensor::<2>::from_data(TensorData::new(entries, [16, 400]), &device).transpose();
    let even = orthogonalise(tall);
    for (at, product) in values(even.clone().transpose().matmul(even)).into_iter().enumerate() {
        assert!(if at % 17 == 0 { 0.4..1.5 } else { -0.3..0.3 }.contains(&product), "{product} at {at}");
    }
}
