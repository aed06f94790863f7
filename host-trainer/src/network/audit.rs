//! A GPU's step against the CPU's. A tuned kernel or a driver can be wrong without any error.

use anyhow::{Result, ensure};
use burn::{
    module::{Module, ModuleVisitor, Param},
    optim::GradientsParams,
    tensor::{Device, Tensor},
};

use super::{Top, values};
use crate::tell;

/// Matrix units round to a thousandth, which turns a few rectifiers. A wrong kernel is off by far more.
const TOLERANCE: f64 = 0.05;
/// A gradient below this share of the largest is mostly rounding, so it is measured against that share.
const NEGLIGIBLE: f64 = 1e-3;

/// A loss, and the gradient of each tensor.
type Outcome = (f32, Vec<Vec<f32>>);

impl Top {
    /// `step` gives one batch's loss and gradients. It is given copies, so nothing is learnt.
    pub fn audit(&self, device: &Device, step: impl Fn(&mut Self, &Device) -> (f32, GradientsParams)) -> Result<()> {
        let on = |device: &Device| {
            let mut copy = self.valid().to_device(device);
            let (loss, gradients) = step(&mut copy, device);
            (loss, gradients_of(&copy, &gradients))
        };
        if *device == Device::flex() {
            return Ok(());
        }
        tell("tuning the GPU's kernels, and comparing one batch with the CPU's");
        // The first step only chooses the kernels.
        on(device);
        compare(&on(&Device::flex()), &on(device)).inspect(|()| tell("they agree; training"))
    }
}

/// In the order of the layers. Running statistics have none.
pub(crate) fn gradients_of(top: &Top, gradients: &GradientsParams) -> Vec<Vec<f32>> {
    struct Reader<'a>(&'a GradientsParams, Vec<Vec<f32>>);
    impl ModuleVisitor for Reader<'_> {
        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            self.1.extend(self.0.get::<D>(param.id).map(values));
        }
    }
    let mut reader = Reader(gradients, Vec::new());
    top.visit(&mut reader);
    reader.1
}

fn length(values: impl Iterator<Item = f32>) -> f64 {
    values.map(|value| f64::from(value).powi(2)).sum::<f64>().sqrt()
}

fn compare((loss, cpu): &Outcome, (gpu_loss, gpu): &Outcome) -> Result<()> {
    let remedy = "this GPU or its driver would train a wrong model. Use --device cpu, or try a smaller batch \
                  (software Vulkan ends any loop after 65,535 turns)";
    ensure!(
        f64::from((gpu_loss - loss).abs()) <= TOLERANCE * f64::from(loss.abs()).max(NEGLIGIBLE),
        "the loss of one batch is {gpu_loss} on the GPU and {loss} on the CPU, so {remedy}"
    );
    ensure!(cpu.iter().map(Vec::len).eq(gpu.iter().map(Vec::len)), "the GPU left out a gradient, so {remedy}");
    let lengths = Vec::from_iter(cpu.iter().map(|gradient| length(gradient.iter().copied())));
    let floor = NEGLIGIBLE * lengths.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    for (number, ((cpu, gpu), own)) in (1..).zip(cpu.iter().zip(gpu).zip(lengths)) {
        let error = length(cpu.iter().zip(gpu).map(|(a, b)| a - b)) / own.max(floor);
        ensure!(
            error <= TOLERANCE,
            "the gradient of tensor {number} differs by {:.0}% between the GPU and the CPU, so {remedy}",
            100.0 * error
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_passes_and_one_wrong_tensor_a_wrong_loss_or_a_nan_does_not() {
        let outcome = |loss: f32, small: f32, tiny: f32| (loss, vec![vec![100.0, 50.0], vec![small, 0.0], vec![tiny]]);
        let refusal =
            |gpu| compare(&outcome(2.0, 1.0, 1e-7), &gpu).err().map(|error| error.to_string()).unwrap_or_default();
        assert_eq!(refusal(outcome(2.001, 1.01, -1e-7)), "");
        assert!(refusal(outcome(2.0, 0.5, 1e-7)).starts_with("the gradient of tensor 2 differs by 50%"));
        assert!(refusal(outcome(2.0, 1.0, f32::NAN)).starts_with("the gradient of tensor 3"));
        assert!([2.5, f32::NAN].iter().all(|&loss| refusal(outcome(loss, 1.0, 1e-7)).starts_with("the loss")));
        assert!(refusal((2.0, Vec::new())).contains("left out"));
    }
}
