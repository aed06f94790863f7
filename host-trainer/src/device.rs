use anyhow::{Result, bail};
use burn::tensor::Device;

/// Where to train.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// A real GPU if there is one, and otherwise the CPU
    #[default]
    Auto,
    /// The CPU's cores
    Cpu,
    /// wgpu, even where its only adapter is a software one
    Gpu,
}

/// The largest tensor of a run, which a GPU must hold in one buffer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Largest {
    pub bytes: u64,
    pub what: &'static str,
    /// The settings that make it smaller.
    pub settings: &'static str,
}

#[derive(Clone)]
struct Adapter {
    device: Device,
    description: String,
    is_software: bool,
    buffer_bytes: u64,
}

impl DeviceChoice {
    /// The device, and its description.
    pub(crate) fn open(self, largest: Largest) -> Result<(Device, String)> {
        let cpu = |why: &str| Ok((Device::flex(), format!("the CPU (burn-flex){why}")));
        let gpu = |allow_software| find_adapter()?.admit(largest, allow_software);
        match self {
            Self::Cpu => cpu(""),
            Self::Auto => gpu(false).or_else(|why| cpu(&format!(", since {why}"))),
            Self::Gpu => gpu(true).or_else(|why| bail!("--device gpu cannot be used: {why}")),
        }
    }
}

impl Adapter {
    fn admit(
        self,
        Largest { bytes, what, settings }: Largest,
        allow_software: bool,
    ) -> Result<(Device, String), String> {
        if self.is_software && !allow_software {
            return Err("the only GPU adapter is a software one".to_owned());
        }
        if bytes > self.buffer_bytes {
            let (needed, limit) = (bytes.div_ceil(1 << 20), self.buffer_bytes >> 20);
            let name = self.description;
            return Err(format!(
                "{what} take {needed} MiB, and a buffer of {name} holds {limit} MiB; lower {settings}"
            ));
        }
        Ok((self.device, self.description))
    }
}

#[cfg(feature = "wgpu")]
fn find_adapter() -> Result<Adapter, String> {
    use std::sync::LazyLock;

    use burn::tensor::{DeviceKind, DeviceType, wgpu::WgpuInitError};

    // An adapter tells its limits only to whoever opens it first.
    static ADAPTER: LazyLock<Result<Adapter, String>> = LazyLock::new(|| {
        let adapters = Device::enumerate(DeviceType::Wgpu).into_vec();
        let kinds =
            [DeviceKind::DiscreteGpu(0), DeviceKind::IntegratedGpu(0), DeviceKind::VirtualGpu(0), DeviceKind::Cpu];
        let kind = kinds.into_iter().find(|kind| adapters.contains(&Device::wgpu(kind.clone())));
        let kind = kind.ok_or("wgpu found no GPU (on Linux it needs a Vulkan driver)")?;
        let is_software = matches!(kind, DeviceKind::Cpu);
        let (device, buffer_bytes) = match Device::wgpu_options().device_kind(kind.clone()).init_with_setup() {
            Ok((device, setup)) => {
                let limits = setup.device.limits();
                (device, limits.max_storage_buffer_binding_size.min(limits.max_buffer_size))
            }
            Err(WgpuInitError::Registration { .. }) => (Device::wgpu(kind), u64::MAX),
            Err(error) => return Err(format!("wgpu cannot open the GPU: {error}")),
        };
        let name = device.identity().map(|identity| identity.name).unwrap_or_default();
        let description = format!("the {}GPU {name} (burn-wgpu)", if is_software { "software " } else { "" });
        Ok(Adapter { device, description, is_software, buffer_bytes })
    });
    ADAPTER.clone()
}

#[cfg(not(feature = "wgpu"))]
fn find_adapter() -> Result<Adapter, String> {
    Err("this build lacks the wgpu feature".to_owned())
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use rand::SeedableRng;

    use super::*;
    use crate::{Random, network::Network, recipe::Recipe};

    #[test]
    fn kochs_dense_layer_and_the_papers_batch_are_over_wgpus_default_limit() {
        let mut recipe = Recipe::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../models/koch.toml")).unwrap();
        let network = Network::build(&recipe, &Device::flex(), &mut Random::seed_from_u64(0)).unwrap();
        let refusal = |recipe: &Recipe, mebibytes: u64| {
            let (device, description) = (Device::flex(), "the GPU".to_owned());
            let adapter = Adapter { device, description, is_software: false, buffer_bytes: mebibytes << 20 };
            adapter.admit(network.largest_tensor(recipe), false).err().unwrap_or_default()
        };
        // 80 pictures, 42 by 42 places, and 64 channels under a kernel of 7 by 7.
        assert!(
            refusal(&recipe, 128)
                .starts_with("one layer's maps of a batch take 1689 MiB, and a buffer of the GPU holds 128")
        );
        assert_eq!(refusal(&recipe, 1689), "");
        (recipe.training.classes_per_batch, recipe.training.pictures_per_class) = (2, 2);
        assert!(refusal(&recipe, 128).starts_with("one layer's weights take 144 MiB"));
    }
}
