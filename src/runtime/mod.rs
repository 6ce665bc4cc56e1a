//! Runs operations where their operands are: at once on the host, and through a deferred queue on a device.

mod assign;
mod builds;
mod contractions;
mod device;
mod dispatch;
mod executor;
mod faults;
mod heat;
mod kernels;
mod memory;
mod mirror;
mod pressure;
mod queue;
pub mod recorder;
mod recording;
mod settings;
mod staging;
mod stats;
mod transfer;

#[cfg(test)]
mod tests;

pub use device::{Device, current_device, device, open_devices, set_current_device};
pub use dispatch::{multiply, run};
pub use memory::{allocate, scratch};
pub use pressure::{Collector, set_collector};
pub use recording::Recording;
pub use staging::{device_for, launch, run_on_device};
pub use stats::{Counter, count};
pub use transfer::{copy, download, send, upload};
