//! What the spatial layers do with host tensors: see [`crate::nn::host`]. The layers have checked all sizes.
//!
//! Threads share the work by whole planes, so each sum has one order.

pub(super) mod connections;
pub(super) mod lrn;
pub(super) mod patches;
pub(super) mod pooling;
pub(super) mod resampling;
pub(super) mod sampler;
pub(super) mod unpooling;

use crate::op::WORK_OF_AN_ELEMENT;

/// The work of a loop that takes this many elements one at a time.
fn work_of(elements: usize) -> f64 {
    2.0 * WORK_OF_AN_ELEMENT * elements as f64
}
