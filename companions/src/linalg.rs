//! Factorisations by faer, in LAPACK's forms. lua/companions/linalg builds Torch's functions of them.
//!
//! A matrix arrives as the contiguous DoubleTensor of its transpose, which is LAPACK's column-major order. The caller
//! makes the results, in the right sizes.

use anyhow::{Result, anyhow, bail, ensure};
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::{llt, llt_pivoting};
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::lu::partial_pivoting::factor as lu;
use faer::linalg::qr::no_pivoting::factor as qr;
use faer::linalg::svd::{self, ComputeSvdVectors};
use faer::linalg::{householder, triangular_solve};
use faer::{Conj, Mat, MatMut, Par, diag::DiagMut};
use mlua::{Lua, Table};

use crate::binding::function;
use crate::tensor::Tensor;

pub fn exports(lua: &Lua) -> mlua::Result<Table> {
    lua.create_table_from([
        ("lu", function(lua, |_, a| factor_lu(a))?),
        ("cholesky", function(lua, |_, a| cholesky(a))?),
        ("pivotedCholesky", function(lua, |_, a| pivoted_cholesky(a))?),
        ("solveTriangle", function(lua, |_, (a, b, lower, unit)| solve_triangle(a, b, lower, unit))?),
        ("qr", function(lua, |_, (a, tau)| factor_qr(a, tau))?),
        ("reflect", function(lua, |_, (a, tau, b, transposed)| reflect(a, tau, b, transposed))?),
        ("symeig", function(lua, |_, (a, values, vectors)| symmetric_eigen(a, values, vectors))?),
        ("eig", function(lua, |_, (a, real, imaginary, vectors)| eigen(a, real, imaginary, vectors))?),
        ("svd", function(lua, |_, (a, u, s, v)| singular_values(a, u, s, v))?),
    ])
}

fn matrix(tensor: &mut Tensor) -> Result<MatMut<'_, f64>> {
    let [columns, rows] = tensor.sizes[..] else { bail!("expected a matrix") };
    Ok(MatMut::from_column_major_slice_mut(tensor.values_mut()?, rows, columns))
}

fn diagonal(tensor: &mut Tensor) -> Result<DiagMut<'_, f64>> {
    Ok(DiagMut::from_slice_mut(tensor.values_mut()?))
}

fn scratch(needed: StackReq) -> Result<MemBuffer> {
    MemBuffer::try_new(needed).map_err(|_| anyhow!("not enough memory"))
}

fn counted_from_one(order: Vec<usize>) -> Vec<usize> {
    order.into_iter().map(|index| index + 1).collect()
}

/// Overwrites a square matrix with L and U. Gives the row of the matrix that each of their product's rows is.
fn factor_lu(mut a: Tensor) -> Result<Vec<usize>> {
    let a = matrix(&mut a)?;
    let n = a.nrows();
    let (mut order, mut inverse) = (vec![0; n], vec![0; n]);
    let mut memory = scratch(lu::lu_in_place_scratch::<usize, f64>(n, n, Par::Seq, Default::default()))?;
    lu::lu_in_place(a, &mut order, &mut inverse, Par::Seq, MemStack::new(&mut memory), Default::default());
    Ok(counted_from_one(order))
}

/// Reads the lower triangle, and overwrites it with L.
fn cholesky(mut a: Tensor) -> Result<()> {
    let a = matrix(&mut a)?;
    let mut memory = scratch(llt::factor::cholesky_in_place_scratch::<f64>(a.nrows(), Par::Seq, Default::default()))?;
    let stack = MemStack::new(&mut memory);
    match llt::factor::cholesky_in_place(a, Default::default(), Par::Seq, stack, Default::default()) {
        Ok(_) => Ok(()),
        Err(llt::factor::LltError::NonPositivePivot { index }) => {
            bail!("the matrix is not positive definite, from row {} on", index + 1)
        }
    }
}

/// As `cholesky`, and gives the pivots.
fn pivoted_cholesky(mut a: Tensor) -> Result<Vec<usize>> {
    use llt_pivoting::factor::{cholesky_in_place, cholesky_in_place_scratch};
    let a = matrix(&mut a)?;
    let n = a.nrows();
    let (mut order, mut inverse) = (vec![0; n], vec![0; n]);
    let mut memory = scratch(cholesky_in_place_scratch::<usize, f64>(n, Par::Seq, Default::default()))?;
    let stack = MemStack::new(&mut memory);
    let outcome = cholesky_in_place(a, &mut order, &mut inverse, Par::Seq, stack, Default::default());
    ensure!(outcome.is_ok_and(|(info, _)| info.rank == n), "the matrix is singular, or not positive semidefinite");
    Ok(counted_from_one(order))
}

/// Overwrites `b` with the solution for one triangle of `a`, whose diagonal counts as ones if `unit`.
fn solve_triangle(mut a: Tensor, mut b: Tensor, lower: bool, unit: bool) -> Result<()> {
    let (mut a, mut b) = (matrix(&mut a)?, matrix(&mut b)?);
    if let Some(row) = (0..a.nrows()).find(|&row| !unit && a[(row, row)] == 0.0) {
        bail!("the matrix is singular: its triangular factor has a zero at ({0}, {0})", row + 1);
    }
    if !lower {
        (a, b) = (a.reverse_rows_and_cols_mut(), b.reverse_rows_mut());
    }
    if unit {
        triangular_solve::solve_unit_lower_triangular_in_place(a.as_ref(), b, Par::Seq);
    } else {
        triangular_solve::solve_lower_triangular_in_place(a.as_ref(), b, Par::Seq);
    }
    Ok(())
}

/// Overwrites `a` with R and the Householder vectors. faer's coefficients are the reciprocals of LAPACK's `tau`.
fn factor_qr(mut a: Tensor, mut tau: Tensor) -> Result<()> {
    let a = matrix(&mut a)?;
    let (rows, columns) = a.shape();
    let block = qr::recommended_block_size::<f64>(rows, columns);
    let mut factors = Mat::zeros(block, rows.min(columns));
    let mut memory = scratch(qr::qr_in_place_scratch::<f64>(rows, columns, block, Par::Seq, Default::default()))?;
    let rank = qr::qr_in_place(a, factors.as_mut(), Par::Seq, MemStack::new(&mut memory), Default::default()).rank;
    for (i, tau) in tau.values_mut::<f64>()?.iter_mut().enumerate() {
        *tau = if i < rank { factors[(i % block, i)].recip() } else { 0.0 };
    }
    Ok(())
}

/// Multiplies `b` from the left by the Q that `factor_qr` describes, or by its transpose.
fn reflect(mut a: Tensor, tau: Tensor, mut b: Tensor, transposed: bool) -> Result<()> {
    let (tau, b) = (tau.values::<f64>()?, matrix(&mut b)?);
    let vectors = matrix(&mut a)?.subcols(0, tau.len());
    let block = qr::recommended_block_size::<f64>(vectors.nrows(), tau.len());

    // Each block of reflections is applied at once, by way of a triangular factor with the coefficients as diagonal.
    let mut factors = Mat::from_fn(block, tau.len(), |row, i| if row == i % block { tau[i].recip() } else { 0.0 });
    for first in (0..tau.len()).step_by(block) {
        let width = block.min(tau.len() - first);
        let part = vectors.submatrix(first, first, vectors.nrows() - first, width);
        householder::upgrade_householder_factor(
            factors.submatrix_mut(0, first, width, width),
            part,
            width,
            1,
            Par::Seq,
        );
    }

    let needed = householder::apply_block_householder_sequence_on_the_left_in_place_scratch::<f64>;
    let mut memory = scratch(needed(b.nrows(), block, b.ncols()))?;
    let apply = if transposed {
        householder::apply_block_householder_sequence_transpose_on_the_left_in_place_with_conj
    } else {
        householder::apply_block_householder_sequence_on_the_left_in_place_with_conj
    };
    apply(vectors, factors.as_ref(), Conj::No, b, Par::Seq, MemStack::new(&mut memory));
    Ok(())
}

fn wanted(vectors: &Option<Tensor>) -> ComputeEigenvectors {
    if vectors.is_some() { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No }
}

fn no_convergence<Cause>(_: Cause) -> anyhow::Error {
    anyhow!("the iteration does not converge")
}

/// Reads the lower triangle. The values ascend.
fn symmetric_eigen(mut a: Tensor, mut values: Tensor, mut vectors: Option<Tensor>) -> Result<()> {
    let a = matrix(&mut a)?;
    let needed = evd::self_adjoint_evd_scratch::<f64>(a.nrows(), wanted(&vectors), Par::Seq, Default::default());
    let (values, vectors) = (diagonal(&mut values)?, vectors.as_mut().map(matrix).transpose()?);
    let mut memory = scratch(needed)?;
    evd::self_adjoint_evd(a.as_ref(), values, vectors, Par::Seq, MemStack::new(&mut memory), Default::default())
        .map_err(no_convergence)
}

/// A complex pair shares two columns: the real and imaginary parts of the first one's vector, at any scale.
fn eigen(mut a: Tensor, mut real: Tensor, mut imaginary: Tensor, mut vectors: Option<Tensor>) -> Result<()> {
    let a = matrix(&mut a)?;
    let needed =
        evd::evd_scratch::<f64>(a.nrows(), ComputeEigenvectors::No, wanted(&vectors), Par::Seq, Default::default());
    let (real, imaginary) = (diagonal(&mut real)?, diagonal(&mut imaginary)?);
    let (vectors, mut memory) = (vectors.as_mut().map(matrix).transpose()?, scratch(needed)?);
    evd::evd_real(a.as_ref(), real, imaginary, None, vectors, Par::Seq, MemStack::new(&mut memory), Default::default())
        .map_err(no_convergence)
}

/// The widths of `u` and `v` say whether the full decomposition is wanted, or the thin one.
fn singular_values(mut a: Tensor, mut u: Tensor, mut s: Tensor, mut v: Tensor) -> Result<()> {
    let (a, u, s, v) = (matrix(&mut a)?, matrix(&mut u)?, diagonal(&mut s)?, matrix(&mut v)?);
    let extent =
        |m: &MatMut<f64>| if m.ncols() == m.nrows() { ComputeSvdVectors::Full } else { ComputeSvdVectors::Thin };
    let needed = svd::svd_scratch::<f64>(a.nrows(), a.ncols(), extent(&u), extent(&v), Par::Seq, Default::default());
    let mut memory = scratch(needed)?;
    svd::svd(a.as_ref(), s, Some(u), Some(v), Par::Seq, MemStack::new(&mut memory), Default::default())
        .map_err(no_convergence)
}
