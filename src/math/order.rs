//! What follows from sorting: `sort`, `topk`, `kthvalue`, `mode` and histograms.

use super::reductions::total;
use crate::error::{Result, ensure};
use crate::op::{Fold, Gather, Reduce, Search, Sort};
use crate::runtime;
use crate::tensor::{Tensor, View};

/// The values, and their indices.
pub type Results<'a> = [&'a Tensor; 2];

/// New views of the values in order, and of where each came from.
pub(super) fn sorted(x: &View, dim: usize, descending: bool) -> Result<[View; 2]> {
    x.check_dim(dim)?;
    first_sorted(x, dim, descending, x.size(dim))
}

fn first_sorted(x: &View, dim: usize, descending: bool, count: usize) -> Result<[View; 2]> {
    let sizes = x.sizes_with(dim, count)?;
    let (values, positions) = (x.scratch(&sizes)?, x.numbers(&sizes)?);
    runtime::run(Sort::new(&values, &positions, x, dim, descending)?)?;
    Ok([values, positions])
}

/// For each bound, how many elements of an ascending line are below it, or if `inclusive` not above it.
pub(super) fn count_below(sorted: &View, dim: usize, bounds: &View, inclusive: bool) -> Result<View> {
    let counts = sorted.numbers(bounds.sizes())?;
    runtime::run(Search::new(&counts, sorted, dim, bounds, inclusive)?).map(|()| counts)
}

fn sized(results: Results, sizes: &[usize], x: &View) -> Result<[View; 2]> {
    let [values, indices] = Tensor::results(results, [sizes; 2], x)?;
    ensure!(!values.overlaps(&indices), "the values and the indices must be different tensors");
    Ok([values, indices])
}

/// The last `count` of the first `k` elements in sorted order.
pub fn ranked(results: Results, x: &View, dim: usize, descending: bool, k: usize, count: usize) -> Result<()> {
    let sizes = x.sizes_with(dim, count)?;
    ensure!((1..=x.size(dim)).contains(&k), "k must be from 1 to {}, not {k}", x.size(dim));
    let found = first_sorted(x, dim, descending, k)?;
    sized(results, &sizes, x)?
        .iter()
        .zip(found)
        .try_for_each(|(out, all)| out.assign(all.narrow(dim, k - count, count)?))
}

/// The smallest of the most frequent values, and the last place where it stands.
pub fn mode(results: Results, x: &View, dim: usize) -> Result<()> {
    let (sizes, found) = (x.sizes_with(dim, 1)?, sorted(x, dim, false)?);
    let [starts, ends] = [false, true].map(|inclusive| count_below(&found[0], dim, &found[0], inclusive));
    let lengths = x.numbers_of(ends?.expr() - starts?)?;
    let (longest, at) = (x.numbers(&sizes)?, x.numbers(&sizes)?);
    runtime::run(Reduce::new(Fold::Max, &longest, &lengths)?.with_positions(&at)?)?;
    // NaN equals nothing, so its runs have no length.
    at.assign(at.expr() + (longest.expr().max(1.0) - 1.0))?;
    sized(results, &sizes, x)?
        .iter()
        .zip(&found)
        .try_for_each(|(out, all)| runtime::run(Gather::new(out, all, dim, &at)?))
}

/// A histogram of the last dimension. If `low` equals `high`, the bins span the values.
pub fn histogram(out: &Tensor, x: &View, bins: usize, mut low: f64, mut high: f64) -> Result<()> {
    ensure!(bins > 0, "there must be at least one bin");
    ensure!(!x.is_empty(), "the tensor is empty");
    if low == high {
        (low, high) = (total(Fold::Min, x)?, total(Fold::Max, x)?);
    }
    if low == high {
        (low, high) = (low - 1.0, high + 1.0);
    }
    ensure!(low < high && (high - low).is_finite(), "the bins cannot span from {low} to {high}");
    let dim = x.rank() - 1;
    let sizes = x.sizes_with(dim, bins)?;
    let labels = x.counting(bins)?.along(dim, &sizes)?;
    let bin = ((x.expr() - low) / (high - low) * bins as f64).floor().min(bins as f64 - 1.0) + 1.0;
    let labelled = x.numbers_of((x.expr().at_least(low) * x.expr().at_most(high)).choose(bin, 0.0))?;
    let counts = labels.numbers_of(0.0)?;
    for piece in labelled.countable_pieces(dim) {
        let [ordered, _] = sorted(&piece?, dim, false)?;
        let [starts, ends] = [false, true].map(|inclusive| count_below(&ordered, dim, &labels, inclusive));
        counts.assign(counts.expr() + (ends?.expr() - starts?))?;
    }
    out.result(&sizes, x)?.assign(counts)
}
