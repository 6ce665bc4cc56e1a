//! What follows from sorting: `sort`, `topk`, `kthvalue`, `mode` and histograms.

use std::ops::Range;

use super::reductions::total;
use crate::error::{Result, ensure};
use crate::op::{Expr, Fold, Gather, Reduce, Search, Sort, check_indexable};
use crate::tensor::{Place, Tensor, View};
use crate::{cpu, runtime};

/// The values, and their indices.
pub type Results<'a> = [&'a Tensor; 2];

/// New views of the values in order, and of where each came from.
pub(super) fn sorted(x: &View, dim: usize, descending: bool) -> Result<[View; 2]> {
    x.check_dim(dim)?;
    first_sorted(x, dim, descending, 0..x.size(dim))
}

/// As far as the end of `wanted`. Those before its start may be in any order.
fn first_sorted(x: &View, dim: usize, descending: bool, wanted: Range<usize>) -> Result<[View; 2]> {
    let sizes = x.sizes_with(dim, wanted.end)?;
    let (values, positions) = (x.scratch(&sizes)?, x.counters(&sizes, x.size(dim))?);
    runtime::run(Sort { skipped: wanted.start, ..Sort::new(&values, &positions, x, dim, descending)? })?;
    Ok([values, positions])
}

/// For each bound, how many elements of an ascending line are below it, or if `inclusive` not above it.
pub(super) fn count_below(sorted: &View, dim: usize, bounds: &View, inclusive: bool) -> Result<View> {
    let counts = sorted.counters(bounds.sizes(), sorted.size(dim))?;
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
    check_indexable(results[1].class, x.size(dim))?;
    let found = first_sorted(x, dim, descending, k - count..k)?;
    sized(results, &sizes, x)?
        .iter()
        .zip(found)
        .try_for_each(|(out, all)| out.assign(all.narrow(dim, k - count, count)?))
}

/// The smallest of the most frequent values, and the last place where it stands.
pub fn mode(results: Results, x: &View, dim: usize) -> Result<()> {
    let sizes = x.sizes_with(dim, 1)?;
    check_indexable(results[1].class, x.size(dim))?;
    let found = sorted(x, dim, false)?;
    let [starts, ends] = [false, true].map(|inclusive| count_below(&found[0], dim, &found[0], inclusive));
    let lengths = ends?;
    lengths.assign(lengths.expr() - starts?)?;
    let (longest, at) = (lengths.scratch(&sizes)?, lengths.scratch(&sizes)?);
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
    if x.place() == Place::Host {
        return cpu::histogram(&out.result(&sizes, x)?, x, low, high);
    }
    let value = if x.dtype().is_integer() { x.expr().cast(x.real_type()?) } else { x.expr() };
    let bin = ((value.clone() - low) / (high - low) * bins as f64).floor().min(bins as f64 - 1.0) + 1.0;
    // Values outside the range go to one more bin.
    let labelled = x.counters(x.sizes(), bins + 1)?;
    labelled.assign((value.clone().at_least(low) * value.at_most(high)).choose(bin, bins as f64 + 1.0))?;
    let counts = tally(&labelled, bins)?;
    out.result(&sizes, x)?.assign(counts)
}

/// How often each label from 1 to `bins` stands in each line of the last dimension.
fn tally(labels: &View, bins: usize) -> Result<Expr> {
    let dim = labels.rank() - 1;
    let ([ordered, _], wanted) = (sorted(labels, dim, false)?, labels.counting(bins)?);
    let wanted = wanted.along(dim, &labels.sizes_with(dim, bins)?)?;
    let [starts, ends] = [false, true].map(|inclusive| count_below(&ordered, dim, &wanted, inclusive));
    Ok(ends?.expr() - starts?)
}
