//! Torch's tensor functions, lowered to operations. They serve host and device tensors alike.
//!
//! A function takes its inputs as views and its result as a [`crate::tensor::Tensor`], which it resizes. As the views
//! are taken first, a result may also be an input.

pub mod pointwise;
pub mod products;
pub mod reductions;
mod resize;

pub use resize::{default_place, new_storage};
