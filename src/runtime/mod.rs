//! Runs operations where their operands are: at once on the host, and through a deferred queue on a device.
//!
//! Dependencies point one way: `replay`, `calls`, `device`, `executor`, `state`.

mod calls;
mod device;
mod executor;
mod replay;
mod state;
#[cfg(test)]
mod tests;

pub use calls::assign::update_repeated_elements_once;
pub use calls::benchmark;
pub use calls::dispatch::run;
pub use calls::offload::convolve;
pub use calls::staging::launch;
pub use calls::transfer::{copy, download, send, upload};
pub use device::Device;
pub use device::list::{current_device, device, open_devices, set_current_device};
pub use device::memory::{allocate, scratch};
pub use replay::Capture;
pub use state::pressure::{Collector, set_collector};
pub use state::stats::{Counter, count};
pub use state::{capture, tuning_file};
