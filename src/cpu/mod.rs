//! The operations on host memory: the standalone host's tensors, and in double precision the kernels' oracle.

mod accumulator;
mod cells;
mod convolution;
mod cursor;
pub mod elementary;
mod gemm;
mod histogram;
mod indexing;
mod lines;
mod map;
pub mod masks;
mod matrix;
pub mod parallel;
mod reduce;
pub mod twister;
mod workspace;

pub use cells::Cells;
pub use cursor::{Cursor, offsets, read, write};
pub use histogram::histogram;
pub use indexing::check_indices;
pub use map::{assign, random, replace_nans};

use crate::error::Result;

/// Elements are worked on this many at a time, which keeps intermediate values in the first-level cache.
const RUN: usize = 512;

pub trait Compute {
    /// Runs at once. Every operand is on the host.
    fn compute(&self) -> Result<()>;
}

/// Runs `work`, compiled for the processor's widest common vectors. It and what it calls must be `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(work) };
    }
    work()
}
