//! The environment variables that steer a device; docs/reference/configuration.md describes them.

use crate::codegen::{Algorithm, GpuFamily, Profile, Style};
use crate::environment::setting;
use crate::error::{Result, invalid};
use crate::opencl::{DeviceInfo, DeviceKind};

/// When an element-wise group gets a kernel of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Specialise {
    WhenHot,
    Always,
    Never,
}

#[derive(Clone, Copy)]
pub struct Settings {
    pub fuse: bool,
    pub specialise: Specialise,
    pub style: Option<Style>,
    pub family: Option<GpuFamily>,
    pub group_limit: usize,
    /// Whether small blocks share the driver's buffers; `None` leaves it to the device.
    pub slabs: Option<bool>,
    pub allows_doubles: bool,
    pub convolution: Option<Algorithm>,
}

/// The meaning of a variable's value, if it is set.
fn variable<T>(name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    let value = setting(name).map(|value| value.to_string_lossy().into_owned());
    value.map(|value| parse(&value).ok_or_else(|| invalid!("{name} must be {expected}, not '{value}'"))).transpose()
}

fn choice<T: Copy>(name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
    let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
    variable(name, &names.join(" or "), |value| {
        choices.iter().find(|(name, _)| *name == value).map(|(_, choice)| *choice)
    })
}

pub fn allows_doubles() -> Result<bool> {
    Ok(choice("CLTORCH_DOUBLES", &[("0", false), ("1", true)])?.unwrap_or(true))
}

/// Whether large convolutions of host tensors may run on a device.
pub fn allows_offloading() -> Result<bool> {
    Ok(choice("CLTORCH_OFFLOAD", &[("0", false), ("1", true)])?.unwrap_or(true))
}

impl Settings {
    pub fn from_environment() -> Result<Self> {
        let specialise = [("hot", Specialise::WhenHot), ("always", Specialise::Always), ("never", Specialise::Never)];
        let positive = |value: &str| value.parse().ok().filter(|&limit: &usize| limit > 0);
        let algorithms =
            [("gemm", Algorithm::ImplicitGemm), ("winograd", Algorithm::Winograd), ("direct", Algorithm::Direct)];
        Ok(Self {
            convolution: choice("CLTORCH_CONVOLUTION", &algorithms)?,
            fuse: choice("CLTORCH_FUSE", &[("0", false), ("1", true)])?.unwrap_or(true),
            slabs: choice("CLTORCH_SLABS", &[("0", false), ("1", true)])?,
            specialise: choice("CLTORCH_SPECIALISE", &specialise)?.unwrap_or(Specialise::WhenHot),
            style: choice("CLTORCH_PROFILE", &[("gpu", Style::Gpu), ("cpu", Style::Cpu)])?,
            family: choice("CLTORCH_FAMILY", &GpuFamily::NAMED)?,
            group_limit: variable("CLTORCH_WORK_GROUP_LIMIT", "a positive number", positive)?.unwrap_or(usize::MAX),
            allows_doubles: allows_doubles()?,
        })
    }

    pub fn profile(&self, info: &DeviceInfo) -> Profile {
        let natural = if info.kind == DeviceKind::Cpu { Style::Cpu } else { Style::Gpu };
        let family = match info.kind {
            DeviceKind::Cpu => GpuFamily::Other,
            _ => GpuFamily::of(&info.vendor, &info.name, info.wavefront_width),
        };
        Profile {
            style: self.style.unwrap_or(natural),
            family: self.family.unwrap_or(family),
            device: format!("{} {}", info.name, info.driver_version),
            compute_units: info.compute_units.max(1),
            group_limit: 1 << self.group_limit.min(info.max_group_size).clamp(1, 256).ilog2(),
            local_memory: info.local_memory,
            nvidia: info.nvidia_capability,
            has_doubles: info.has_doubles && self.allows_doubles,
            convolution: self.convolution,
        }
    }
}
