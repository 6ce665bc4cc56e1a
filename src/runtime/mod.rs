//! Runs operations where their operands are: at once on the host, and through a deferred queue on a device.

mod assign;
mod builds;
mod device;
mod dispatch;
mod executor;
mod faults;
mod heat;
mod memory;
mod mirror;
mod pressure;
mod queue;
mod settings;
mod stats;
mod transfer;

#[cfg(test)]
mod tests;

pub use device::{Device, current_device, device, open_devices, set_current_device};
pub use dispatch::{launch, multiply, run};
pub use memory::{allocate, scratch};
pub use pressure::set_collector;
pub use stats::{Counter, count};
pub use transfer::{copy, download, upload};
