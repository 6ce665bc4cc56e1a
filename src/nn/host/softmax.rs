//! SoftMax and LogSoftMax over the middle dimension of tensors that are outer x classes x inner.

use smallvec::{SmallVec, smallvec};

use super::{Real, loops, sum_of, with_real};
use crate::cpu::{elementary, parallel, vectorised};
use crate::error::Result;
use crate::op::WORK_OF_AN_ELEMENT;
use crate::tensor::View;

/// A number for each inner position.
type Line<T> = SmallVec<[T; 32]>;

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
            self.for_each_block::<T>(result, sources, #[inline(always)] |result, [y, g]| self.differentiate(result, y, g));
            Ok(())
        }))
    }

    /// A block is classes x inner.
    fn for_each_block<T: Real>(self, result: &mut [T], [a, b]: [&[T]; 2], visit: impl Fn(&mut [T], [&[T]; 2]) + Sync) {
        let (size, work) = (self.classes * self.inner, 5.0 * WORK_OF_AN_ELEMENT * result.len() as f64);
        let blocks = result.chunks_mut(size).zip(a.chunks(size).zip(b.chunks(size)));
        parallel::for_each(blocks, work, |(result, (a, b))| {
            vectorised(
                #[inline(always)]
                || visit(result, [a, b]),
            )
        });
    }

    /// Sets each element of a block from that of `source` and the number of its inner position.
    #[inline(always)]
    fn update<T: Real>(self, block: &mut [T], source: &[T], line: &[T], value: impl Fn(T, T, T) -> T) {
        if let [number] = *line {
            return block.iter_mut().zip(source).for_each(|(own, &source)| *own = value(*own, source, number));
        }
        for (block, source) in block.chunks_mut(self.inner).zip(source.chunks(self.inner)) {
            for (own, (&source, &number)) in block.iter_mut().zip(source.iter().zip(line)) {
                *own = value(*own, source, number);
            }
        }
    }

    /// For each inner position, the sum of `term` over the classes.
    #[inline(always)]
    fn sums<T: Real>(self, [a, b]: [&[T]; 2], term: impl Fn(f64, f64) -> f64) -> Line<f64> {
        if self.inner == 1 {
            return smallvec![sum_of([a, b], term)];
        }
        let mut sums: Line<f64> = smallvec![0.0; self.inner];
        for (a, b) in a.chunks(self.inner).zip(b.chunks(self.inner)) {
            sums.iter_mut().zip(a.iter().zip(b)).for_each(|(sum, (a, b))| *sum += term(a.to_real(), b.to_real()));
        }
        sums
    }

    #[inline(always)]
    fn normalise<T: Real>(self, y: &mut [T], x: &[T]) {
        let mut peaks = Line::from_slice(&x[..self.inner]);
        if let [peak] = &mut peaks[..] {
            *peak = x.iter().fold(*peak, |peak, &x| peak.max(x));
        } else {
            for line in x.chunks(self.inner) {
                peaks.iter_mut().zip(line).for_each(|(peak, &x)| *peak = peak.max(x));
            }
        }
        self.update(y, x, &peaks, |_, x, peak| x - peak);
        y.iter_mut().for_each(|y| *y = elementary::exp(*y));
        let totals = self.sums([y, y], |power, _| power);
        let finish = |total: &f64| T::from_real(if self.is_log { total.ln() } else { *total });
        let totals: Line<T> = totals.iter().map(finish).collect();
        if self.is_log {
            self.update(y, x, &peaks, |_, x, peak| x - peak);
            self.update(y, x, &totals, |y, _, total| y - total);
        } else {
            self.update(y, x, &totals, |y, _, total| y / total);
        }
    }

    #[inline(always)]
    fn differentiate<T: Real>(self, result: &mut [T], y: &[T], gradient: &[T]) {
        let rounded = |totals: Line<f64>| totals.iter().map(|&total| T::from_real(total)).collect::<Line<T>>();
        result.copy_from_slice(y);
        if self.is_log {
            result.iter_mut().for_each(|y| *y = elementary::exp(*y));
            let totals = rounded(self.sums([gradient, gradient], |gradient, _| gradient));
            self.update(result, gradient, &totals, |power, gradient, total| gradient - power * total);
        } else {
            let totals = rounded(self.sums([gradient, y], |gradient, y| gradient * y));
            self.update(result, gradient, &totals, |y, gradient, total| y * (gradient - total));
        }
    }
}
