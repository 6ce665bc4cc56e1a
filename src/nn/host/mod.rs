//! What the layers that have kernels of their own do with host tensors. These definitions need no driver, and in
//! doubles they are the kernels' oracle.
//!
//! A layer checks its arguments and sizes its results once, and then calls either its kernel or a function here. That
//! is written in maps, reductions and products, or where those are too slow, in [`loops`].

pub mod batch_norm;
pub mod index_linear;
pub mod likelihood;
pub mod margins;
pub mod recurrent;
mod slices;
pub mod softmax;

pub(crate) use slices::with_real;
pub use slices::{Real, loops, updating_loops};

use crate::error::{Result, ensure};

/// An index from 1 to `limit`, counted from 0. `site` starts the message about any other.
pub fn checked_index(index: f64, limit: usize, site: &str) -> Result<usize> {
    ensure!(index >= 1.0 && index < limit as f64 + 1.0, "{site} {index} is out of range: it must be from 1 to {limit}");
    Ok(index as usize - 1)
}
