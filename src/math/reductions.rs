//! Reductions of a whole tensor to a number, and along one dimension.

use crate::error::{Result, ensure};
use crate::op::{Fold, Measure, Pairing, Reduce};
use crate::runtime;
use crate::tensor::{DType, Dims, Place, Tensor, View};

/// The sizes of `x`, with 1 along `dim`.
pub fn thinned(x: &View, dim: usize) -> Result<Dims> {
    x.check_dim(dim)?;
    Ok(x.sizes().iter().enumerate().map(|(d, &size)| if d == dim { 1 } else { size }).collect())
}

/// Folds all of `x` into a new one-element view, after `refine` has adjusted the operation. Nothing waits.
pub fn whole(fold: Fold, x: &View, refine: impl FnOnce(Reduce) -> Result<Reduce>) -> Result<View> {
    let dtype = if x.place() == Place::Host { DType::Double } else { DType::Float };
    let out = runtime::scratch(dtype, x.place(), &Dims::from_elem(1, x.rank()))?;
    runtime::run(refine(Reduce::new(fold, &out, x)?)?)?;
    Ok(out)
}

pub fn total(fold: Fold, x: &View) -> Result<f64> {
    match fold {
        Fold::Sum if x.is_empty() => Ok(0.0),
        Fold::Product if x.is_empty() => Ok(1.0),
        _ => whole(fold, x, Ok)?.first(),
    }
}

pub fn dot(x: &View, y: &View) -> Result<f64> {
    ensure!(x.len() == y.len(), "inconsistent tensor size: {} and {}", x.shape(), y.shape());
    if x.is_empty() {
        return Ok(0.0);
    }
    whole(Fold::Sum, x, |sum| sum.paired(Pairing::Times, &y.reshaped(x.sizes())?))?.first()
}

pub fn norm(x: &View, power: f64) -> Result<f64> {
    if x.is_empty() {
        return Ok(0.0);
    }
    let sum = whole(Fold::Sum, x, |sum| Ok(sum.measured(Measure::Power(power))))?.first()?;
    Ok(if power == 0.0 { sum } else { sum.powf(power.recip()) })
}

pub fn along(fold: Fold, out: &Tensor, indices: Option<&Tensor>, x: &View, dim: usize) -> Result<()> {
    let sizes = thinned(x, dim)?;
    let op = Reduce::new(fold, &out.result(&sizes, x)?, x)?;
    runtime::run(if let Some(indices) = indices { op.with_positions(&indices.result(&sizes, x)?)? } else { op })
}
