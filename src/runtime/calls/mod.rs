//! What the layers above call: each operation is checked here, and then run on the host or queued on a device.

pub mod assign;
pub mod benchmark;
pub mod contractions;
pub mod dispatch;
pub mod offload;
pub mod staging;
pub mod transfer;
