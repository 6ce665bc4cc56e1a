//! The operations on host memory, in double precision: the standalone host's tensors, and the kernels' oracle.

mod cells;
mod convolution;
mod gemm;
mod indexing;
mod lines;
mod map;
mod reduce;

pub use cells::{Cells, offsets, read, write};
pub use indexing::check_indices;
pub use map::{assign, random};

use crate::error::Result;

pub trait Compute {
    /// Runs at once. Every operand is on the host.
    fn compute(&self) -> Result<()>;
}
