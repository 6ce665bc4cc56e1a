//! Convolution and its gradients. Each method works in pieces of bounded size, which threads share.

mod definition;
mod direct;
mod frames;
mod product;
mod runs;
mod shape;
#[cfg(test)]
mod tests;
mod winograd;

use self::shape::Shape;
use super::accumulator::with_accumulator;
use super::matrix::Float;
use super::workspace::scratch;
use super::{Cells, Compute, assign, read};
use crate::error::Result;
use crate::op::{Convolution, Map, Pass};
use crate::tensor::{DType, View, zeroed};

/// An operation is cut into about this many pieces, where that costs little.
const PIECES: usize = 16;
/// The partial sums of a weight's gradient have at most this many elements.
const MOST_PARTIAL_SUMS: usize = 1 << 22;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    Product,
    Direct,
    Winograd,
}

impl Compute for Convolution {
    fn compute(&self) -> Result<()> {
        if frames::applies(self) {
            return frames::run(self);
        }
        let shape = Shape::of(self);
        let method = quickest(&shape, self.pass, self.result().dtype());
        match [self.input.dtype(), self.weight.dtype(), self.output.dtype()] {
            [DType::Float, DType::Float, DType::Float] => run::<f32>(self, &shape, method),
            [DType::Double, DType::Double, DType::Double] => run::<f64>(self, &shape, method),
            _ => with_accumulator!(self.result().dtype().is_integer(), A => definition::convolve::<A>(self)),
        }
    }
}

/// Goes by estimates, in the time of one multiply-add inside a large product. Doubles are spared Winograd's rounding.
fn quickest(shape: &Shape, pass: Pass, dtype: DType) -> Method {
    let by_winograd = if dtype == DType::Float { winograd::cost(shape, pass) } else { f64::INFINITY };
    let (by_product, directly) = (product::cost(shape), direct::cost(shape, pass));
    if by_winograd < by_product.min(directly) {
        Method::Winograd
    } else if directly < by_product {
        Method::Direct
    } else {
        Method::Product
    }
}

/// One pass over dense arrays.
struct Task<'a, T> {
    shape: &'a Shape,
    pass: Pass,
    /// As [`Convolution::factors`].
    factors: [&'a [T]; 2],
    /// For each plane of the result, or empty.
    bias: &'a [T],
}

impl<T: Float> Task<'_, T> {
    fn bias(&self, plane: usize) -> T {
        self.bias.get(plane).copied().unwrap_or_default()
    }

    /// Where `T` is known to be `f32`.
    fn of_floats(&self) -> Task<'_, f32> {
        let (factors, bias) = (self.factors.map(bytemuck::cast_slice), bytemuck::cast_slice(self.bias));
        Task { shape: self.shape, pass: self.pass, factors, bias }
    }

    /// For [`super::parallel`].
    fn work(&self) -> f64 {
        product::cost(self.shape) * (size_of::<T>() / size_of::<f32>()) as f64
    }
}

fn run<T: Float>(op: &Convolution, shape: &Shape, method: Method) -> Result<()> {
    let [first, second] = op.factors();
    let (first, second) = (dense(first, true)?, dense(second, true)?);
    let result = dense(op.result(), matches!(op.pass, Pass::GradWeight(_)))?;
    let bias = op.bias.as_ref().map(read::<T>).transpose()?.unwrap_or_default();
    let cells = |view| Cells::of(view).map(|cells| cells.part(view.offset(), view.len()));
    // SAFETY: the runtime has made sure that the result overlaps no input.
    let (factors, sums) = unsafe { ([cells(&first)?.bytes(), cells(&second)?.bytes()], cells(&result)?.bytes_mut()) };
    let task = Task { shape, pass: op.pass, factors: factors.map(bytemuck::cast_slice), bias: &bias };
    let sums: &mut [T] = bytemuck::cast_slice_mut(sums);
    match method {
        Method::Direct => direct::run(&task, sums)?,
        // The transforms spread a NaN or an infinity over its whole tile, so such a result is computed again.
        Method::Winograd
            if T::DTYPE == DType::Float && winograd::run(&task.of_floats(), bytemuck::cast_slice_mut(sums))? => {}
        _ => product::run(&task, sums)?,
    }
    if result.same_block(op.result()) { Ok(()) } else { assign(&Map::new(op.result().clone(), result.expr())?) }
}

/// The view if it is contiguous, and otherwise a stand-in, which has its values if `is_read`.
fn dense(view: &View, is_read: bool) -> Result<View> {
    if view.is_contiguous() {
        return Ok(view.clone());
    }
    let stand_in = scratch(view.dtype(), view.sizes())?;
    if is_read {
        assign(&Map::new(stand_in.clone(), view.expr())?)?;
    }
    Ok(stand_in)
}

/// Into how many parts the sum for a weight's gradient is cut, if it has `terms` and there are `pieces` without that.
fn part_count(shape: &Shape, pieces: usize, terms: usize) -> usize {
    let worthwhile = (product::cost(shape) / 1e6) as usize;
    (PIECES.min(worthwhile) / pieces).min(terms).min(MOST_PARTIAL_SUMS / shape.weight_len()).max(1)
}

/// Lets `work` add to `parts` arrays of the size of `sums`, which lie one after another, and adds those to `sums`.
fn sum_in_parts<T: Float>(sums: &mut [T], parts: usize, work: impl FnOnce(&mut [T]) -> Result<()>) -> Result<()> {
    if parts == 1 {
        return work(sums);
    }
    let mut partial = zeroed::<T>(parts * sums.len())?;
    work(&mut partial)?;
    for part in partial.chunks(sums.len()) {
        sums.iter_mut().zip(part).for_each(|(sum, &term)| *sum = *sum + term);
    }
    Ok(())
}
