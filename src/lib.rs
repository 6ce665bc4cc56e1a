//! The native half of cltorch and clnn. docs/architecture.md follows a call through these modules.

pub mod error;
pub mod opencl;
