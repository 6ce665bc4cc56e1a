//! `gather`, `scatter` and the `index` family.

use crate::error::{Result, ensure};
use crate::op::{Gather, Scatter, check_parallel};
use crate::runtime;
use crate::tensor::{Tensor, View};

pub fn gather(out: &Tensor, source: &View, dim: usize, index: &View, what: &'static str) -> Result<()> {
    check_parallel(source, index, dim)?;
    runtime::run(Gather::new(&out.result(index.sizes(), source)?, source, dim, index)?.named(what))
}

/// A vector of indices, repeated so that each names a whole slice of `x`.
pub fn for_slices(x: &View, dim: usize, index: &View) -> Result<View> {
    ensure!(index.rank() == 1, "the indices must be a vector, not of size {}", index.shape());
    index.along(dim, &x.sizes_with(dim, index.len())?)
}

/// As in Torch, the source may be longer than the indices along `dim`.
pub fn scatter(out: &View, dim: usize, index: &View, source: &View) -> Result<Scatter> {
    check_parallel(index, source, dim)?;
    Scatter::new(out, dim, index, Some(&source.narrow(dim, 0, index.size(dim).min(source.size(dim)))?))
}

/// As in Torch, the slices of the source need only the right number of elements.
pub fn scatter_slices(out: &View, dim: usize, index: &View, source: &View) -> Result<Scatter> {
    let index = for_slices(out, dim, index)?;
    ensure!(
        source.len() == index.len() && source.sizes().get(dim) == Some(&index.size(dim)),
        "the source must be of size {}, not {}",
        index.shape(),
        source.shape()
    );
    if source.sizes() == index.sizes() {
        return Scatter::new(out, dim, &index, Some(source));
    }
    let slices_first = |view: &View| (0..dim).rev().try_fold(view.clone(), |view, d| view.transpose(d, d + 1));
    let index = slices_first(&index)?;
    Scatter::new(&slices_first(out)?, 0, &index, Some(&slices_first(source)?.reshaped(index.sizes())?))
}
