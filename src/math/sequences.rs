//! Tensors made from their sizes alone.

use super::arrange::diagonal;
use crate::error::{Result, ensure};
use crate::op::Expr;
use crate::tensor::{DType, Tensor, View};

pub fn filled(out: &Tensor, sizes: &[usize], value: impl Into<Expr>) -> Result<()> {
    out.resize(sizes)?;
    out.view()?.assign(value)
}

/// As in Torch, a result that has enough elements keeps its shape.
fn series(out: &Tensor, count: usize) -> Result<View> {
    if out.inspect(|layout| layout.len() != count) {
        out.resize(&[count])?;
    }
    out.view()
}

pub fn range(out: &Tensor, first: f64, last: f64, step: f64) -> Result<()> {
    let steps = (last - first) / step;
    ensure!(steps >= 0.0 && steps.is_finite(), "steps of {step} do not lead from {first} to {last}");
    let out = series(out, (steps + 1.0) as usize)?;
    let dtype = if out.dtype().is_integer() { DType::Long } else { out.real_type()? };
    out.assign(Expr::position().cast(dtype) * step + first)
}

/// `shape` of `count` evenly spaced values.
pub fn spaced(out: &Tensor, first: f64, last: f64, count: usize, shape: fn(Expr) -> Expr) -> Result<()> {
    ensure!(count > 1 || (count == 1 && first == last), "{count} points cannot span from {first} to {last}");
    let out = series(out, count)?;
    out.assign(shape(Expr::position().cast(out.real_type()?) * (last - first) / (count - 1).max(1) as f64 + first))
}

pub fn identity(out: &Tensor, rows: usize, columns: usize) -> Result<()> {
    ensure!(rows > 0, "the matrix must have at least one row");
    filled(out, &[rows, if columns == 0 { rows } else { columns }], 0.0)?;
    diagonal(&out.view()?, 0)?.assign(1.0)
}
