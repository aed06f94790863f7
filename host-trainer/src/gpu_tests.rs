//! wgpu against the CPU. `make test-gpu` runs these; software Vulkan will do.

use std::path::Path;

use burn::{module::Module, tensor::Device};
use rand::SeedableRng;
use safetensors::SafeTensors;

use crate::{
    DeviceChoice, Job, Random,
    data::{Batches, generate_stations},
    device::Largest,
    network::{Maps, Network, gradients_of, values, weights::floats},
    objective::losses,
    recipe::Recipe,
    train,
};

const RECIPE: &str = "
    input = { size = 32, colour = 'rgb', locate = true, rotations = 1 }
    tower = { kind = 'plain', channels = [8, 16, 16], embedding = 16 }
    head = { use_size = true }
    data = { generated_stations = 1 }
    training = { classes_per_batch = 4, hard_negatives = 0.0 }
";
/// wgpu's default limit on a buffer that a shader reads.
const DEFAULT_BUFFER_BYTES: u64 = 128 << 20;

/// The recipe with some of its tables replaced.
fn changed(changes: &str) -> Recipe {
    let [mut table, changes] = [RECIPE, changes].map(|text| toml::from_str::<toml::Table>(text).unwrap());
    table.extend(changes);
    table.try_into().unwrap()
}

fn relative_error(cpu: &[f32], gpu: &[f32]) -> f32 {
    assert_eq!(cpu.len(), gpu.len());
    let length =
        |values: &mut dyn Iterator<Item = f32>| values.map(f64::from).map(|value| value * value).sum::<f64>().sqrt();
    (length(&mut cpu.iter().zip(gpu).map(|(a, b)| a - b)) / length(&mut cpu.iter().copied())) as f32
}

/// The embeddings, the loss and the tower's gradient of one seeded batch.
fn one_step(recipe: &Recipe, device: &Device) -> [Vec<f32>; 3] {
    let random = &mut Random::seed_from_u64(1);
    let Network { mut top, head, .. } = Network::build(recipe, device, random).unwrap();
    let mut of_parts = recipe.clone();
    of_parts.seed = 1;
    let groups = generate_stations(&of_parts);
    let batches = Batches::new(&groups, recipe);
    let (batch, head, mut seen) = (batches.batch(1), head.train(), [Vec::new(), Vec::new()]);
    let pictures: Vec<_> = batch.draws.iter().map(|draw| batches.render(draw)).collect();
    let slopes = top.differentiate(Maps::of_pixels(&pictures, &recipe.input), device, |embeddings| {
        let loss = losses(&embeddings, &batch, &head, None, recipe, random).total;
        seen = [values(embeddings), values(loss.clone())];
        loss
    });
    let [embeddings, loss] = seen;
    [embeddings, loss, gradients_of(&top, &slopes.tower).concat()]
}

/// Also returns the largest tensor.
fn compare_gradients(recipe: &Recipe) -> Largest {
    let network = Network::build(recipe, &Device::flex(), &mut Random::seed_from_u64(1)).unwrap();
    let largest = network.largest_tensor(recipe);
    let (gpu, description) = DeviceChoice::Gpu.open(largest).unwrap();
    assert!(description.contains("burn-wgpu"), "{description}");
    let both = one_step(recipe, &Device::flex()).into_iter().zip(one_step(recipe, &gpu));
    for (name, (cpu, gpu)) in ["embeddings", "loss", "gradient"].into_iter().zip(both) {
        let error = relative_error(&cpu, &gpu);
        println!("{name}: {} values, relative error {error:.1e} on {description}", cpu.len());
        assert!(error < 1e-3, "{name}: {error}");
    }
    largest
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn wgpu_agrees_with_the_cpu_on_a_forward_pass_and_a_gradient() {
    compare_gradients(&changed(""));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn wgpu_differentiates_a_dense_layer_that_fills_a_default_buffer() {
    let largest = compare_gradients(&changed(
        "input = { size = 121, colour = 'grey', locate = true, rotations = 1 }
         tower = { kind = 'koch', width = 0.25, embedding = 8192 }
         training = { classes_per_batch = 2, pictures_per_class = 2, hard_negatives = 0.0 }",
    ));
    assert_eq!(largest.bytes, DEFAULT_BUFFER_BYTES);
}

/// The convolutions' weights after a whole run, and the device that its report names.
fn trained(mut recipe: Recipe, batches: usize, device: DeviceChoice, folder: &Path) -> (Vec<f32>, String) {
    let mut job = Job::new(folder.join("recipe.toml"), folder.join("out"));
    (job.device, recipe.training.batches) = (device, batches);
    std::fs::write(&job.recipe, toml::to_string(&recipe).unwrap()).unwrap();
    let report = train(&job).unwrap();
    let bytes = std::fs::read(job.out.join("weights.safetensors")).unwrap();
    let file = SafeTensors::deserialize(&bytes).unwrap();
    let mut kernels: Vec<_> = file.iter().filter(|(_, tensor)| tensor.shape().len() == 4).collect();
    kernels.sort_by_key(|&(name, _)| name);
    (kernels.iter().flat_map(|(name, tensor)| floats(&file, name, tensor.shape()).unwrap()).collect(), report.device)
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn wgpu_takes_the_cpus_step_with_every_tower_objective_and_optimiser() {
    let koch = "input = { size = 73, colour = 'grey', locate = true, rotations = 1 }
        tower = { kind = 'koch', width = 0.125, embedding = 32";
    let towers = [
        "tower = { kind = 'compact', channels = [8, 16], blocks = [0, 1], embedding = 16 }".to_owned(),
        "tower = { kind = 'resnet18', stages = 2, frozen_stages = 1 }".to_owned(),
        format!("{koch} }}"),
        format!("{koch}, normalised = true, fourth_pooling = true, hidden = 32 }}"),
    ];
    let objectives = ["'weighted-l1', ranking = 1, cosface = 0.2", "'contrastive'", "'prototypical'", "'open-set'"]
        .into_iter()
        .chain(["'arcface'", "'cosface'", "'relation'"])
        .map(|kind| format!("objective = {{ kind = {kind} }}"));
    let optimisers =
        ["muon", "sgd"].map(|name| format!("training = {{ classes_per_batch = 4, optimizer = '{name}' }}"));
    for changes in towers.into_iter().chain(objectives).chain(optimisers) {
        let folder = tempfile::tempdir().unwrap();
        let [(start, _), (cpu, _), (gpu, device)] =
            [(0, DeviceChoice::Cpu), (1, DeviceChoice::Cpu), (1, DeviceChoice::Gpu)]
                .map(|(batches, device)| trained(changed(&changes), batches, device, folder.path()));
        let [cpu, gpu] = [cpu, gpu].map(|end| Vec::from_iter(end.iter().zip(&start).map(|(end, start)| end - start)));
        let error = relative_error(&cpu, &gpu);
        println!("relative error {error:.1e} in the step of {changes}");
        // AdamW's first step is a gradient's sign, which rounding can turn where that is nearly 0.
        assert!(device.contains("burn-wgpu") && error < 0.05, "{changes}: {error} on {device}");
    }
}
