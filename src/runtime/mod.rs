//! Runs operations where their operands are: at once on the host, and through a deferred queue on a device.
//!
//! Each group of modules uses only the groups above it.

// State that belongs to no device.
mod allocation;
pub mod capture;
mod mirror;
mod pressure;
mod settings;
mod stats;
pub mod tuning_file;

// The two halves of a device.
mod executor;
mod queue;

// A device, the list of them, and their memory.
mod device;
mod devices;
mod memory;

// What the layers above call.
mod assign;
pub mod benchmark;
mod contractions;
mod dispatch;
mod offload;
mod replay;
mod staging;
mod transfer;

#[cfg(test)]
mod tests;

pub use device::Device;
pub use devices::{current_device, device, open_devices, set_current_device};
pub use dispatch::run;
pub use memory::{allocate, scratch};
pub use offload::convolve;
pub use pressure::{Collector, set_collector};
pub use replay::Capture;
pub use staging::{device_for, launch};
pub use stats::{Counter, count};
pub use transfer::{copy, download, send, upload};
