//! Matrix products: `matrixmultiply` for floats and doubles, [`gemv`] for vectors, and a plain loop for the rest.

use super::accumulator::{Accumulator, with_accumulator};
use super::gemv::gemv;
use super::{Cells, Compute, assign, read, write};
use crate::error::Result;
use crate::op::{Gemm, Map};
use crate::tensor::{DType, View};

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
                return gemv::<$type>(out, alpha as $type, a, b);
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
