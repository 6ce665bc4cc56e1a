//! What the runtime keeps about blocks, threads and the process. None of it belongs to one device.

pub mod allocation;
pub mod capture;
pub mod mirror;
pub mod pressure;
pub mod settings;
pub mod stats;
pub mod tuning_file;
