//! Matrix and vector products. Each computes `beta * addend + alpha * product`, and at beta 0 reads no addend.

use crate::error::{Result, ensure};
use crate::op::{Fold, Gemm, Pairing, Reduce};
use crate::runtime;
use crate::tensor::{Place, Shape, Tensor, View};

/// `(beta, addend)`
pub type Addend<'a> = Option<(f64, &'a View)>;

fn check_ranks(a: &View, b: &View, ranks: [usize; 2]) -> Result<()> {
    ensure!(
        [a.rank(), b.rank()] == ranks,
        "expected tensors of {} and {} dimensions, not of sizes {} and {}",
        ranks[0],
        ranks[1],
        a.shape(),
        b.shape()
    );
    Ok(())
}

/// Sizes the result, and leaves out an addend that does not count.
fn prepare<'a>(out: &Tensor, sizes: &[usize], addend: Addend<'a>, input: &View) -> Result<(View, Addend<'a>)> {
    if let Some((_, addend)) = addend {
        ensure!(
            addend.sizes() == sizes,
            "size mismatch: cannot add {} to a product of {}",
            addend.shape(),
            Shape(sizes)
        );
    }
    Ok((out.result(sizes, input)?, addend.filter(|(beta, _)| *beta != 0.0)))
}

/// Of two matrices if `rank` is 2, and of two batches of them if it is 3.
pub fn matrices(out: &Tensor, addend: Addend, alpha: f64, [a, b]: [&View; 2], rank: usize) -> Result<()> {
    check_ranks(a, b, [rank; 2])?;
    let (out, addend) = prepare(out, &Gemm::result_sizes(a, b)?, addend, a)?;
    let product = Gemm::new(&out, alpha, a, b)?;
    runtime::run(if let Some((beta, addend)) = addend { product.plus(beta, addend)? } else { product })
}

pub fn matrix_vector(out: &Tensor, addend: Addend, alpha: f64, [matrix, vector]: [&View; 2]) -> Result<()> {
    check_ranks(matrix, vector, [2, 1])?;
    ensure!(matrix.size(1) == vector.len(), "size mismatch: cannot multiply {} by {}", matrix.shape(), vector.shape());
    let (out, addend) = prepare(out, &[matrix.size(0)], addend, matrix)?;
    if out.place() == Place::Host {
        let product = Gemm::new(&out.unsqueeze(1)?, alpha, matrix, &vector.unsqueeze(1)?)?;
        return runtime::run(if let Some((beta, addend)) = addend {
            product.plus(beta, &addend.unsqueeze(1)?)?
        } else {
            product
        });
    }
    // On a device a reduction is quicker, as it reads each element of the matrix for one use.
    let (matrix, rows) = (matrix.apart_from(&out)?, vector.apart_from(&out)?.along(1, matrix.sizes())?);
    addend.map_or(Ok(()), |(_, addend)| out.assign(addend))?;
    let sum = Reduce::new(Fold::Sum, &out.unsqueeze(1)?, &matrix)?.paired(Pairing::Times, &rows)?;
    runtime::run(sum.scaled(alpha, addend.map_or(0.0, |(beta, _)| beta)))
}

/// On a device it is an element-wise operation, so it fuses with its neighbours.
pub fn outer(out: &Tensor, addend: Addend, alpha: f64, [column, row]: [&View; 2]) -> Result<()> {
    check_ranks(column, row, [1, 1])?;
    if column.is_on_host() && !column.dtype().is_integer() {
        return matrices(out, addend, alpha, [&column.unsqueeze(1)?, &row.unsqueeze(0)?], 2);
    }
    let sizes = [column.len(), row.len()];
    let (out, addend) = prepare(out, &sizes, addend, column)?;
    let product = column.along(0, &sizes)?.expr() * alpha * row.along(1, &sizes)?;
    out.assign(match addend {
        None => product,
        Some((1.0, addend)) => addend.expr() + product,
        Some((beta, addend)) => addend.expr() * beta + product,
    })
}

/// The sum of the products of two batches, as one long product.
pub fn summed_batches(out: &Tensor, addend: Addend, alpha: f64, [a, b]: [&View; 2]) -> Result<()> {
    check_ranks(a, b, [3, 3])?;
    Gemm::result_sizes(a, b)?;
    let depth = a.size(0) * a.size(2);
    let (a, b) = (a.transpose(0, 1)?.reshaped(&[a.size(1), depth])?, b.reshaped(&[depth, b.size(2)])?);
    matrices(out, addend, alpha, [&a, &b], 2)
}

/// Cross products along `dim`, by default the first of size 3.
pub fn cross(out: &Tensor, a: &View, b: &View, dim: Option<usize>) -> Result<()> {
    ensure!(a.sizes() == b.sizes(), "inconsistent tensor size: {} and {}", a.shape(), b.shape());
    let dim = dim.or(a.sizes().iter().position(|&size| size == 3)).unwrap_or(0);
    ensure!(a.sizes().get(dim) == Some(&3), "the dimension must be of size 3, and the tensors are {}", a.shape());
    out.result_like(a)?.write_densely(false, &[a, b], |out| {
        (0..3).try_for_each(|axis| {
            let part = |x: &View, turn: usize| x.narrow(dim, (axis + turn) % 3, 1);
            part(out, 0)?.assign(part(a, 1)?.expr() * part(b, 2)? - part(a, 2)?.expr() * part(b, 1)?)
        })
    })
}
