//! Matrix products: `matrixmultiply` for floats and doubles, and a plain loop for integers.

use super::{Cells, Compute, assign};
use crate::error::Result;
use crate::op::{Gemm, Map};
use crate::tensor::{DType, View};

impl Compute for Gemm {
    fn compute(&self) -> Result<()> {
        let start = self.c.as_ref().map_or(0.0.into(), |c| c.expr() * self.beta);
        assign(&Map::new(self.out.clone(), start)?)?;
        (0..self.out.size(0)).try_for_each(|i| {
            accumulate(&self.out.select(0, i)?, self.alpha, &self.a.select(0, i)?, &self.b.select(0, i)?)
        })
    }
}

fn accumulate(out: &View, alpha: f64, a: &View, b: &View) -> Result<()> {
    let (m, k, n) = (a.size(0), a.size(1), b.size(1));
    let (out_cells, a_cells, b_cells) = (Cells::of(out)?, Cells::of(a)?, Cells::of(b)?);
    macro_rules! call {
        ($routine:path, $alpha:expr) => {{
            let [rsa, csa, rsb, csb, rsc, csc] =
                [a.stride(0), a.stride(1), b.stride(0), b.stride(1), out.stride(0), out.stride(1)].map(|s| s as isize);
            let (pa, pb) = (a_cells.address(a.offset()).cast(), b_cells.address(b.offset()).cast());
            let pc = out_cells.address(out.offset()).cast();
            // SAFETY: each view lies inside its block and is of the routine's type. The runtime has made sure that
            // `out` overlaps neither itself nor an input.
            unsafe { $routine(m, k, n, $alpha, pa, rsa, csa, pb, rsb, csb, 1.0, pc, rsc, csc) }
        }};
    }
    let at = |view: &View, row: usize, column: usize| view.offset() + row * view.stride(0) + column * view.stride(1);
    match [out.dtype(), a.dtype(), b.dtype()] {
        [DType::Float, DType::Float, DType::Float] => call!(matrixmultiply::sgemm, alpha as f32),
        [DType::Double, DType::Double, DType::Double] => call!(matrixmultiply::dgemm, alpha),
        _ => {
            for (i, j) in (0..m).flat_map(|i| (0..n).map(move |j| (i, j))) {
                let sum: f64 = (0..k).map(|p| a_cells.get(at(a, i, p)) * b_cells.get(at(b, p, j))).sum();
                out_cells.set(at(out, i, j), out_cells.get(at(out, i, j)) + alpha * sum);
            }
        }
    }
    Ok(())
}
