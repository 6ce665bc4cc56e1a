//! Everything that talks to an OpenCL driver. It knows nothing of tensors or Lua.

mod advice;
mod amendment;
mod api;
mod cache;
mod catalog;
mod device;
mod diagnosis;
mod fork;
mod info;
mod milestones;
mod pace;
mod pinned;
mod pool;
pub mod profiler;
mod program;
mod queue;
mod search;
mod slabs;
#[cfg(test)]
mod tests;
mod watchdog;

pub use catalog::{allow_non_gpus, default_device, devices, info};
pub use device::Device;
pub use diagnosis::{Diagnosis, diagnose};
pub use fork::{check_not_forked, is_forked};
pub use info::{DeviceInfo, DeviceKind};
pub use pace::Pace;
pub use pinned::PINNED_BYTES;
pub use pool::{Buffer, MemoryUsage};
pub use program::{Arg, Kernel, Program};
pub use queue::{Dispatch, Source};
