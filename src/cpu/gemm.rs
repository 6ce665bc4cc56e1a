//! Matrix products: tiles of [`Matrix`] for floats and doubles, and a plain loop for the rest.

use super::accumulator::{Accumulator, with_accumulator};
use super::matrix::{Float, Matrix};
use super::{Compute, assign, parallel, read, write};
use crate::error::Result;
use crate::op::{Gemm, Map, WORK_OF_AN_ELEMENT};
use crate::tensor::{DType, View};

/// A tile has at least this many multiply-adds of floats.
const LEAST_WORK_OF_A_TILE: f64 = 1e6;
/// A tile's side is a multiple of this, so that it is whole vectors.
const TILE_STEP: usize = 16;

impl Compute for Gemm {
    fn compute(&self) -> Result<()> {
        let is_out = self.beta == 1.0 && self.c.as_ref().is_some_and(|c| c.is(&self.out));
        if let Some(c) = self.c.as_ref().filter(|_| !is_out) {
            let start = if self.beta == 1.0 { c.expr() } else { c.expr() * self.beta };
            assign(&Map::new(self.out.clone(), start)?)?;
        }
        match [self.out.dtype(), self.a.dtype(), self.b.dtype()] {
            [DType::Float, DType::Float, DType::Float] => of_floats::<f32>(self),
            [DType::Double, DType::Double, DType::Double] => of_floats::<f64>(self),
            _ => with_accumulator!(self.out.dtype().is_integer(), A => plainly::<A>(self)),
        }
    }
}

fn work<T>(op: &Gemm) -> f64 {
    // A narrow product is bound by reading its larger factor.
    let (multiply_adds, read) = (op.out.len() as f64 * op.a.size(2) as f64, op.a.len().max(op.b.len()) as f64);
    multiply_adds.max(WORK_OF_AN_ELEMENT / 2.0 * read) * (size_of::<T>() / size_of::<f32>()) as f64
}

fn of_floats<T: Float>(op: &Gemm) -> Result<()> {
    let [batch, m, n, depth] = op.dimensions();
    let [height, width] = tile_sizes(batch, [m, n], work::<T>(op));
    let (down, across) = (m.div_ceil(height), n.div_ceil(width));
    parallel::try_for_each(0..batch * down * across, work::<T>(op), |tile| {
        let (index, top, left) = (tile / across / down, tile / across % down * height, tile % across * width);
        let (rows, columns, depth) = (top..m.min(top + height), left..n.min(left + width), 0..depth);
        let a = Matrix::of(&op.a, index)?.part(rows.clone(), depth.clone());
        let b = Matrix::of(&op.b, index)?.part(depth, columns.clone());
        let out = Matrix::of(&op.out, index)?.part(rows, columns);
        // SAFETY: tiles do not overlap, and the runtime has made sure that `out` overlaps neither itself nor an input.
        unsafe { out.set_product(T::from_real(op.alpha), a, b, op.c.is_some()) };
        Ok(())
    })
}

/// Halves the longer side for as long as that pays. Each tile packs its own factors, so the more tiles there are
/// already, the larger they must stay.
fn tile_sizes(batch: usize, mut sides: [usize; 2], work: f64) -> [usize; 2] {
    let mut count = batch;
    loop {
        let longer = usize::from(sides[1] > sides[0]);
        let least = match count {
            ..4 => 32,
            4..16 => 128,
            _ => 256,
        };
        if sides[longer] < 2 * least || work / (2 * count) as f64 <= LEAST_WORK_OF_A_TILE || count >= 256 {
            return sides;
        }
        sides[longer] = sides[longer].div_ceil(2).next_multiple_of(TILE_STEP);
        count *= 2;
    }
}

fn plainly<A: Accumulator>(op: &Gemm) -> Result<()> {
    if op.c.is_none() {
        assign(&Map::new(op.out.clone(), 0.0.into())?)?;
    }
    parallel::try_for_each(0..op.out.size(0), 4.0 * work::<f32>(op), |i| {
        add_product::<A>(&op.out.select(0, i)?, op.alpha, &op.a.select(0, i)?, &op.b.select(0, i)?)
    })
}

fn add_product<A: Accumulator>(out: &View, alpha: f64, a: &View, b: &View) -> Result<()> {
    let (mut sums, rows, columns) = (read::<A>(out)?, read::<A>(a)?, read::<A>(&b.transpose(0, 1)?)?);
    let (depth, work) = (a.size(1), 16.0 * out.len() as f64 * a.size(1) as f64);
    parallel::for_each(sums.chunks_mut(b.size(1)).zip(rows.chunks(depth)), work, |(sums, row)| {
        for (sum, column) in sums.iter_mut().zip(columns.chunks(depth)) {
            let product = row.iter().zip(column).fold(A::default(), |sum, (&x, &y)| sum.plus(x.times(y)));
            *sum = sum.plus(product.times(A::from_real(alpha)));
        }
    });
    write(out, sums)
}
