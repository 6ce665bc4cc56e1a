//! Matrix products: `matrixmultiply` for floats and doubles, loops of our own for vectors, and a plain one for the rest.

use std::cell::Cell;
use std::ops::{Add, Mul};

use super::accumulator::{Accumulator, with_accumulator};
use super::{Cells, Compute, assign, read, vectorised, write};
use crate::error::Result;
use crate::op::{Gemm, Map};
use crate::tensor::{DType, Element, View};

impl Compute for Gemm {
    fn compute(&self) -> Result<()> {
        let start = self.c.as_ref().map_or(0.0.into(), |c| c.expr() * self.beta);
        if self.beta != 1.0 || !self.c.as_ref().is_some_and(|c| c.is(&self.out)) {
            assign(&Map::new(self.out.clone(), start)?)?;
        }
        (0..self.out.size(0)).try_for_each(|i| {
            accumulate(&self.out.select(0, i)?, self.alpha, &self.a.select(0, i)?, &self.b.select(0, i)?)
        })
    }
}

fn accumulate(out: &View, alpha: f64, a: &View, b: &View) -> Result<()> {
    let (m, k, n) = (a.size(0), a.size(1), b.size(1));
    if m == 1 && n > 1 {
        return accumulate(&out.transpose(0, 1)?, alpha, &b.transpose(0, 1)?, &a.transpose(0, 1)?);
    }
    let (out_cells, a_cells, b_cells) = (Cells::of(out)?, Cells::of(a)?, Cells::of(b)?);
    macro_rules! call {
        ($routine:path, $type:ty) => {{
            if n == 1 && a.strides().contains(&1) {
                return matrix_vector::<$type>(out, alpha as $type, a, b);
            }
            let [rsa, csa, rsb, csb, rsc, csc] =
                [a.stride(0), a.stride(1), b.stride(0), b.stride(1), out.stride(0), out.stride(1)].map(|s| s as isize);
            let (pa, pb) = (a_cells.address(a.offset()).cast(), b_cells.address(b.offset()).cast());
            let pc = out_cells.address(out.offset()).cast();
            // SAFETY: each view lies inside its block and is of the routine's type. The runtime has made sure that
            // `out` overlaps neither itself nor an input.
            unsafe { $routine(m, k, n, alpha as $type, pa, rsa, csa, pb, rsb, csb, 1.0, pc, rsc, csc) };
            Ok(())
        }};
    }
    match [out.dtype(), a.dtype(), b.dtype()] {
        [DType::Float, DType::Float, DType::Float] => call!(matrixmultiply::sgemm, f32),
        [DType::Double, DType::Double, DType::Double] => call!(matrixmultiply::dgemm, f64),
        _ => with_accumulator!(out.dtype().is_integer(), A => plain::<A>(out, alpha, a, b)),
    }
}

fn plain<A: Accumulator>(out: &View, alpha: f64, a: &View, b: &View) -> Result<()> {
    let (mut sums, rows, columns) = (read::<A>(out)?, read::<A>(a)?, read::<A>(&b.transpose(0, 1)?)?);
    let pairs = rows.chunks(a.size(1)).flat_map(|row| columns.chunks(a.size(1)).map(move |column| (row, column)));
    for (sum, (row, column)) in sums.iter_mut().zip(pairs) {
        let product = row.iter().zip(column).fold(A::default(), |sum, (&x, &y)| sum.plus(x.times(y)));
        *sum = sum.plus(product.times(A::from_real(alpha)));
    }
    write(out, sums)
}

/// The rows or the columns of the matrix are contiguous.
fn matrix_vector<T: Element + Add<Output = T> + Mul<Output = T>>(
    out: &View,
    alpha: T,
    matrix: &View,
    vector: &View,
) -> Result<()> {
    let (cells, mut sums) = (Cells::of(matrix)?.typed::<T>(), read::<T>(out)?);
    let mut copy = if vector.is_contiguous() { Vec::new() } else { read::<T>(vector)? };
    let vector =
        if copy.is_empty() { Cells::of(vector)?.part(vector.offset(), vector.len()) } else { Cells::over(&mut copy) };
    let vector = vector.typed::<T>();
    let line = |dim: usize, at: usize| &cells[matrix.offset() + at * matrix.stride(dim)..][..matrix.size(1 - dim)];
    vectorised(
        #[inline(always)]
        || {
            if matrix.stride(1) == 1 {
                for (row, sum) in sums.iter_mut().enumerate() {
                    *sum = *sum + alpha * dot(line(0, row), vector);
                }
                return;
            }
            for (column, factor) in vector.iter().enumerate() {
                let factor = alpha * factor.get();
                for (sum, value) in sums.iter_mut().zip(line(1, column)) {
                    *sum = *sum + factor * value.get();
                }
            }
        },
    );
    write(out, sums)
}

/// Keeps many sums, so that the additions need not wait for one another.
#[inline(always)]
fn dot<T: Element + Add<Output = T> + Mul<Output = T>>(a: &[Cell<T>], b: &[Cell<T>]) -> T {
    const LANES: usize = 32;
    let (mut sums, whole) = ([T::default(); LANES], a.len() / LANES * LANES);
    for (a, b) in a.chunks_exact(LANES).zip(b.chunks_exact(LANES)) {
        for lane in 0..LANES {
            sums[lane] = sums[lane] + a[lane].get() * b[lane].get();
        }
    }
    let rest = a[whole..].iter().zip(&b[whole..]).fold(T::default(), |sum, (a, b)| sum + a.get() * b.get());
    let quarter = |at: usize| sums[at..at + LANES / 4].iter().fold(T::default(), |sum, &part| sum + part);
    (quarter(0) + quarter(LANES / 4)) + (quarter(LANES / 2) + quarter(3 * LANES / 4)) + rest
}
