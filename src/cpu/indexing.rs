//! Gathering and scattering.

use super::accumulator::{Accumulator, with_accumulator};
use super::{Cells, Compute, Cursor, RUN, offsets};
use crate::error::{Result, invalid};
use crate::op::{Gather, Scatter};
use crate::tensor::{DType, Element, Layout, View, with_element};

/// Checks that every element of a host view is an index from 1 to `limit`.
pub fn check_indices(index: &View, limit: usize, what: &str) -> Result<()> {
    let (once, mut buffer) = (index.without_repeats()?, [0.0; RUN]);
    let (mut cursor, buffer) = (Cursor::new(&once)?, Cells::over(&mut buffer));
    let is_good = |value: f64| value >= 1.0 && value < limit as f64 + 1.0;
    for start in (0..once.len()).step_by(RUN) {
        let values = cursor.next(buffer.part(0, RUN.min(once.len() - start))).typed::<f64>();
        if let Some(bad) = values.iter().find(|value| !is_good(value.get())) {
            return Err(invalid!("{what} {} is out of range: it must be from 1 to {limit}", bad.get()));
        }
    }
    Ok(())
}

/// Evenly spaced elements that one index names: `count` of the indexed tensor, and as many of the other.
#[derive(Clone, Copy)]
struct Slice {
    index: usize,
    indexed: usize,
    other: usize,
}

/// How the indices pair the elements of the indexed tensor with those of another, which has the sizes of the indices.
struct Pairs<'a> {
    indexed: &'a View,
    dim: usize,
    index: &'a View,
    other: &'a Layout,
    /// Where one index serves a whole row, as in `index`, the row moves at once. This is its length, or else 1.
    count: usize,
}

impl<'a> Pairs<'a> {
    fn new(indexed: &'a View, dim: usize, index: &'a View, other: &'a Layout, what: &str) -> Result<Self> {
        check_indices(index, indexed.size(dim), what)?;
        let last = index.rank() - 1;
        let count = if dim != last && index.stride(last) == 0 { index.size(last) } else { 1 };
        Ok(Self { indexed, dim, index, other, count })
    }

    /// Along a row of the indexed tensor, and of the other.
    fn strides(&self) -> [usize; 2] {
        [self.indexed.layout(), self.other].map(|layout| layout.stride(self.index.rank() - 1))
    }

    /// In row-major order.
    #[inline(always)]
    fn for_each(&self, mut visit: impl FnMut(Slice)) -> Result<()> {
        let last = self.index.rank() - 1;
        let starts = self.indexed.layout().narrow(self.dim, 0, 1)?.expand(self.index.sizes())?;
        let (index, length) = (self.index.narrow(last, 0, self.index.size(last) / self.count)?, starts.size(last));
        let (mut indices, mut buffer) = (Cursor::new(&index)?, [0i64; RUN]);
        let (buffer, stride) = (Cells::over(&mut buffer), self.indexed.stride(self.dim));
        let (start_step, other_step) = (starts.stride(last), self.other.stride(last));
        for (start, other) in offsets(&starts.narrow(last, 0, 1)?).zip(offsets(&self.other.narrow(last, 0, 1)?)) {
            for first in (0..length / self.count).step_by(RUN) {
                let indices = indices.next(buffer.part(0, RUN.min(length / self.count - first))).typed::<i64>();
                for (at, index) in (first..).zip(indices) {
                    let index = index.get() as usize;
                    let indexed = start + at * start_step + (index - 1) * stride;
                    visit(Slice { index, indexed, other: other + at * other_step });
                }
            }
        }
        Ok(())
    }
}

impl Compute for Gather {
    fn compute(&self) -> Result<()> {
        let pairs = Pairs::new(&self.source, self.dim, &self.index, &self.out, self.what)?;
        let (out, source, [from_stride, stride]) = (Cells::of(&self.out)?, Cells::of(&self.source)?, pairs.strides());
        if pairs.count == 1 && out.dtype() == source.dtype() {
            return with_element!(out.dtype(), T => {
                let (out, source) = (out.typed::<T>(), source.typed::<T>());
                pairs.for_each(|slice| out[slice.other].set(source[slice.indexed].get()))
            });
        }
        pairs.for_each(|slice| {
            out.from(slice.other).copy_spaced(stride, source.from(slice.indexed), from_stride, pairs.count);
        })
    }
}

impl Compute for Scatter {
    fn compute(&self) -> Result<()> {
        let dtype = self.out.dtype();
        if self.source.as_ref().is_some_and(|source| source.dtype() != dtype) {
            return Err(invalid!("the source must be a {}Tensor", dtype.name()));
        }
        with_element!(dtype, T => with_accumulator!(DType::is_integer(T::DTYPE), A => scatter::<T, A>(self)))
    }
}

fn scatter<T: Element, A: Accumulator>(op: &Scatter) -> Result<()> {
    let (mut one, repeated_one) =
        ([T::from_integer(1)], Layout::new(op.index.sizes(), &[0; 64][..op.index.rank()], 0)?);
    let (source, layout) = match &op.source {
        Some(source) => (Cells::of(source)?, source.layout()),
        None => (Cells::over(&mut one), &repeated_one),
    };
    let pairs = Pairs::new(&op.out, op.dim, &op.index, layout, op.what)?;
    let (out, source, [stride, from_stride]) = (Cells::of(&op.out)?.typed::<T>(), source.typed::<T>(), pairs.strides());
    let alpha = A::from_real(op.alpha);
    pairs.for_each(|slice| {
        for at in 0..if slice.index == op.skipped { 0 } else { pairs.count } {
            let cell = &out[slice.indexed + at * stride];
            let value = source[slice.other + at * from_stride].get().convert::<A>().times(alpha);
            cell.set(if op.adds { value.plus(cell.get().convert()) } else { value }.convert());
        }
    })
}
