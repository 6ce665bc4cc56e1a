//! Means, variances, norms and distances.

use super::pointwise::{check_counts, raised};
use super::reductions::{thinned, whole};
use crate::error::{Result, ensure};
use crate::op::{Expr, Fold, Measure, Pairing, Reduce};
use crate::runtime;
use crate::tensor::{DType, Dims, View};

/// Results that only need storing, so that their last steps fuse with what follows.
pub struct Statistic {
    pub sizes: Dims,
    pub value: Expr,
}

impl Statistic {
    /// The first result, which `x` was the source of. It waits for the device.
    pub fn number(self, x: &View) -> Result<f64> {
        let result = x.numbers(&self.sizes)?;
        result.assign(self.value)?;
        result.first()
    }

    pub fn map(self, change: impl FnOnce(Expr) -> Expr) -> Self {
        Self { value: change(self.value), ..self }
    }
}

/// The sizes that remain when one dimension is folded, or all.
pub fn kept(x: &View, dim: Option<usize>) -> Result<Dims> {
    ensure!(!x.is_empty(), "the tensor is empty");
    dim.map_or(Ok(Dims::from_elem(1, x.rank())), |dim| thinned(x, dim))
}

fn folded(fold: Fold, x: &View, sizes: &[usize], refine: impl FnOnce(Reduce) -> Result<Reduce>) -> Result<View> {
    let out = x.numbers(sizes)?;
    runtime::run(refine(Reduce::new(fold, &out, x)?)?).map(|()| out)
}

pub fn mean(x: &View, sizes: Dims) -> Result<Statistic> {
    let sums = folded(Fold::Sum, x, &sizes, Ok)?;
    let count = (x.len() / sums.len()) as f64;
    if sums.dtype() == DType::Double {
        return Ok(Statistic { sizes, value: sums.expr() / count });
    }
    // A sum in floats is off by several units in its last place, which matters where the mean is far from zero. The
    // distances from that estimate correct it.
    let estimates = sums.computed(sums.expr() / count)?;
    let distances = folded(Fold::Sum, x, &sizes, |sum| sum.paired(Pairing::Minus, &estimates.expand(x.sizes())?))?;
    let correction = distances.expr().abs().less(f64::INFINITY).choose(distances.expr() / count, 0.0);
    Ok(Statistic { sizes, value: estimates.expr() + correction })
}

/// In two passes, which stays accurate when the mean is far from zero.
pub fn variance(x: &View, sizes: Dims, biased: bool) -> Result<Statistic> {
    let means = x.numbers(&sizes)?;
    means.assign(mean(x, sizes.clone())?.value)?;
    let deviations = |sum: Reduce| sum.measured(Measure::Power(2.0)).paired(Pairing::Minus, &means.expand(x.sizes())?);
    let squares = folded(Fold::Sum, x, &sizes, deviations)?;
    Ok(Statistic { sizes, value: squares.expr() / (x.len() / means.len() - usize::from(!biased)) as f64 })
}

/// How to fold for a norm, and the root to take afterwards.
fn norm_parts(power: f64) -> (Fold, Measure, f64) {
    match power {
        f64::INFINITY => (Fold::Max, Measure::Power(1.0), 1.0),
        f64::NEG_INFINITY => (Fold::Min, Measure::Power(1.0), 1.0),
        0.0 => (Fold::Sum, Measure::Power(0.0), 1.0),
        _ => (Fold::Sum, Measure::Power(power), power.recip()),
    }
}

pub fn norms(x: &View, sizes: Dims, power: f64) -> Result<Statistic> {
    let (fold, measure, root) = norm_parts(power);
    let powers = folded(fold, x, &sizes, |op| Ok(op.measured(measure)))?;
    Ok(Statistic { sizes, value: raised(powers.expr(), root.into()) })
}

/// The norm of `x`, or of `x - y`.
pub fn distance(x: &View, y: Option<&View>, power: f64) -> Result<f64> {
    y.map_or(Ok(()), |y| check_counts(x, y))?;
    if x.is_empty() {
        return Ok(0.0);
    }
    let (fold, measure, root) = norm_parts(power);
    let x = &x.as_real()?;
    let powers = whole(fold, x, |op| match y {
        Some(y) => op.measured(measure).paired(Pairing::Minus, &y.reshaped(x.sizes())?),
        None => Ok(op.measured(measure)),
    })?;
    Ok(powers.first()?.powf(root))
}

/// `x`, with each slice along `dim` scaled down if its norm is above `limit`.
pub fn renormed(x: &View, power: f64, dim: usize, limit: f64) -> Result<Expr> {
    x.check_dim(dim)?;
    ensure!(x.rank() > 1, "the tensor must have at least 2 dimensions");
    ensure!(power > 0.0, "the power must be positive, not {power}");
    let mut sizes = kept(x, None)?;
    sizes[dim] = x.size(dim);
    let (scales, norms) = (x.numbers(&sizes)?, norms(x, sizes, power)?.value);
    scales.assign(norms.clone().greater(limit).choose(limit / (norms + 1e-7), 1.0))?;
    Ok(x.expr() * scales.expand(x.sizes())?)
}
