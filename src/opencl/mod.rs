//! Everything that talks to an OpenCL driver. It knows nothing of tensors or Lua.

mod advice;
mod api;
mod cache;
mod catalog;
mod device;
mod diagnosis;
mod info;
mod pool;
mod program;
mod queue;
pub mod recorder;
mod search;
#[cfg(test)]
mod tests;

pub use catalog::{allow_non_gpus, default_device, devices, info};
pub use device::Device;
pub use diagnosis::diagnose;
pub use info::{DeviceInfo, DeviceKind};
pub use pool::{Buffer, MemoryUsage};
pub use program::{Arg, Kernel, Program};
