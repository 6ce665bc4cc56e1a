//! What the layers that have kernels of their own do with host tensors. These definitions need no driver, and in
//! doubles they are the kernels' oracle.
//!
//! A layer checks its arguments and sizes its results once, and then calls either its kernel or a function here. That
//! is written in maps, reductions and products, or in [`loops`] where those are too slow for small tensors.

pub mod batch_norm;
pub mod index_linear;
pub mod likelihood;
pub mod margins;
pub mod recurrent;
pub mod rows;
mod slices;
pub mod softmax;

pub(crate) use slices::with_real;
pub use slices::{Real, loops, updating_loops};

use crate::error::{Result, ensure};

/// The sum of `term` over the pairs of elements of two slices, in doubles.
#[inline(always)]
fn sum_of<T: Real>([a, b]: [&[T]; 2], term: impl Fn(f64, f64) -> f64) -> f64 {
    // Several sums need not wait for one another.
    const LANES: usize = 8;
    let ((a, a_rest), (b, b_rest), mut lanes) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>(), [0.0; LANES]);
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane].to_real(), b[lane].to_real());
        }
    }
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| term(a.to_real(), b.to_real()));
    rest.fold(if a.is_empty() { 0.0 } else { lanes.iter().sum() }, |sum, term| sum + term)
}

/// An index from 1 to `limit`, counted from 0. `site` starts the message about any other.
#[inline]
pub fn checked_index(index: f64, limit: usize, site: &str) -> Result<usize> {
    ensure!(index >= 1.0 && index < limit as f64 + 1.0, "{site} {index} is out of range: it must be from 1 to {limit}");
    Ok(index as usize - 1)
}
