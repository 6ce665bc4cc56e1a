//! SoftMax and LogSoftMax over the middle dimension of tensors that are outer x classes x inner.

use smallvec::{SmallVec, smallvec};

use super::{Real, loops, sum_of, with_real};
use crate::cpu::{elementary, parallel, vectorised};
use crate::error::Result;
use crate::op::WORK_OF_AN_ELEMENT;
use crate::tensor::View;

/// Short rows are taken in blocks of about this many elements, so that their exponentials fill vectors.
const BLOCK: usize = 512;

/// A number for each row of a block.
type Numbers<T> = SmallVec<[T; 32]>;

/// A row has a score for each class. Its elements lie `inner` apart.
#[derive(Clone, Copy)]
pub struct Rows {
    pub classes: usize,
    pub inner: usize,
    pub is_log: bool,
}

impl Rows {
    pub fn forward(self, output: &View, input: &View) -> Result<()> {
        with_real!(input.dtype(), T => loops([input], [output], |[x], [y]| {
            self.for_each_block::<T>(y, [x, x], #[inline(always)] |y, [x, _]| self.normalise(y, x));
            Ok(())
        }))
    }

    pub fn backward(self, grad_input: &View, output: &View, grad_output: &View) -> Result<()> {
        with_real!(output.dtype(), T => loops([output, grad_output], [grad_input], |sources, [result]| {
            self.for_each_block::<T>(result, sources, #[inline(always)] |dx, [y, dy]| self.differentiate(dx, y, dy));
            Ok(())
        }))
    }

    /// A block is rows x classes if `inner` is 1, and otherwise classes x inner.
    fn for_each_block<T: Real>(self, result: &mut [T], [a, b]: [&[T]; 2], visit: impl Fn(&mut [T], [&[T]; 2]) + Sync) {
        let size = self.classes * if self.inner == 1 { BLOCK.div_ceil(self.classes) } else { self.inner };
        let blocks = result.chunks_mut(size).zip(a.chunks(size).zip(b.chunks(size)));
        parallel::for_each(blocks, 5.0 * WORK_OF_AN_ELEMENT * a.len() as f64, |(result, (a, b))| {
            vectorised(
                #[inline(always)]
                || visit(result, [a, b]),
            );
        });
    }

    /// Sets each element of a block from itself, that of `source`, and its row's number.
    #[inline(always)]
    fn update<T: Real>(self, block: &mut [T], source: &[T], numbers: &[T], value: impl Fn(T, T, T) -> T) {
        if self.inner == 1 {
            for ((row, source), &number) in block.chunks_mut(self.classes).zip(source.chunks(self.classes)).zip(numbers)
            {
                row.iter_mut().zip(source).for_each(|(own, &source)| *own = value(*own, source, number));
            }
            return;
        }
        for (line, source) in block.chunks_mut(self.inner).zip(source.chunks(self.inner)) {
            for (own, (&source, &number)) in line.iter_mut().zip(source.iter().zip(numbers)) {
                *own = value(*own, source, number);
            }
        }
    }

    /// For each row, the sum of `term` over the classes.
    #[inline(always)]
    fn sums<T: Real>(self, [a, b]: [&[T]; 2], term: impl Fn(f64, f64) -> f64) -> Numbers<T> {
        let mut sums: Numbers<f64> = smallvec![0.0; a.len() / self.classes];
        if self.inner == 1 {
            for (sum, (a, b)) in sums.iter_mut().zip(a.chunks(self.classes).zip(b.chunks(self.classes))) {
                *sum = sum_of([a, b], &term);
            }
        } else {
            for (a, b) in a.chunks(self.inner).zip(b.chunks(self.inner)) {
                sums.iter_mut().zip(a.iter().zip(b)).for_each(|(sum, (a, b))| *sum += term(a.to_real(), b.to_real()));
            }
        }
        sums.iter().map(|&sum| T::from_real(sum)).collect()
    }

    /// The highest score of each row.
    #[inline(always)]
    fn peaks<T: Real>(self, x: &[T]) -> Numbers<T> {
        let higher = |peak: T, &x: &T| if x > peak { x } else { peak };
        if self.inner == 1 {
            return x.chunks(self.classes).map(|row| row.iter().fold(row[0], higher)).collect();
        }
        let mut peaks = Numbers::from_slice(&x[..self.inner]);
        for line in x.chunks(self.inner) {
            peaks.iter_mut().zip(line).for_each(|(peak, x)| *peak = higher(*peak, x));
        }
        peaks
    }

    #[inline(always)]
    fn normalise<T: Real>(self, y: &mut [T], x: &[T]) {
        let peaks = self.peaks(x);
        self.update(y, x, &peaks, |_, x, peak| x - peak);
        y.iter_mut().for_each(|y| *y = elementary::exp(*y));
        let mut totals = self.sums([y, y], |power, _| power);
        if self.is_log {
            totals.iter_mut().for_each(|total| *total = total.ln());
            self.update(y, x, &peaks, |_, x, peak| x - peak);
            self.update(y, x, &totals, |y, _, total| y - total);
        } else {
            self.update(y, x, &totals, |y, _, total| y / total);
        }
    }

    #[inline(always)]
    fn differentiate<T: Real>(self, result: &mut [T], y: &[T], gradient: &[T]) {
        result.copy_from_slice(y);
        if self.is_log {
            result.iter_mut().for_each(|y| *y = elementary::exp(*y));
            let totals = self.sums([gradient, gradient], |gradient, _| gradient);
            self.update(result, gradient, &totals, |power, gradient, total| gradient - power * total);
        } else {
            let totals = self.sums([gradient, y], |gradient, y| gradient * y);
            self.update(result, gradient, &totals, |y, gradient, total| y * (gradient - total));
        }
    }
}
