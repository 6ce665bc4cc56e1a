//! Local response normalisation, a plane of the result at a time.

use std::ops::Range;

use super::work_of;
use crate::cpu::{parallel, vectorised};
use crate::error::Result;
use crate::nn::host::{Real, loops, with_real};
use crate::nn::spatial::Lrn;
use crate::tensor::View;

#[derive(Clone, Copy)]
struct Sizes {
    planes: usize,
    area: usize,
}

impl Sizes {
    fn of(input: &View) -> Self {
        let last = &input.sizes()[input.rank() - 3..];
        Self { planes: last[0], area: last[1] * last[2] }
    }

    /// The elements of one plane, which is counted through the whole batch.
    fn plane(self, plane: usize) -> Range<usize> {
        plane * self.area..(plane + 1) * self.area
    }

    /// The planes of the same sample, from `before` below this one to `after` above it.
    fn around(self, plane: usize, before: usize, after: usize) -> impl Iterator<Item = Range<usize>> {
        let own = plane % self.planes;
        (plane - before.min(own)..=plane + after.min(self.planes - 1 - own)).map(move |other| self.plane(other))
    }
}

/// Calls `visit` with each item and its scale to the power `-beta`. Nearly every network has a `beta` of 3/4.
#[inline(always)]
fn with_factors<T: Real, I>(items: impl Iterator<Item = I>, scales: &[T], beta: f64, visit: impl Fn(I, T)) {
    if beta == 0.75 {
        items.zip(scales).for_each(|(item, scale)| visit(item, (scale.sqrt() * scale.sqrt().sqrt()).recip()));
    } else {
        items.zip(scales).for_each(|(item, scale)| visit(item, scale.powf(T::from_real(-beta))));
    }
}

pub fn forward(lrn: &Lrn, input: &View, output: &View, scale: &View) -> Result<()> {
    let sizes = Sizes::of(input);
    with_real!(input.dtype(), T => loops::<T, 1, 2>([input], [output, scale], |[input], [output, scale]| {
        let (k, alpha) = (lrn.k as T, (lrn.alpha / lrn.size as f64) as T);
        let planes = output.chunks_mut(sizes.area).zip(scale.chunks_mut(sizes.area)).enumerate();
        parallel::for_each(planes, work_of(2 * input.len()), |(plane, (output, scale))| vectorised(#[inline(always)] || {
            scale.fill(0.0);
            for neighbour in sizes.around(plane, (lrn.size - 1) / 2, lrn.size / 2) {
                scale.iter_mut().zip(&input[neighbour]).for_each(|(sum, x)| *sum += x * x);
            }
            scale.iter_mut().for_each(|sum| *sum = k + alpha * *sum);
            let pairs = output.iter_mut().zip(&input[sizes.plane(plane)]);
            with_factors(pairs, scale, lrn.beta, |(y, x), factor| *y = x * factor);
        }));
        Ok(())
    }))
}

pub fn backward(lrn: &Lrn, [input, output, scale, grad_output]: [&View; 4], grad_input: &View) -> Result<()> {
    let (sizes, ratios) = (Sizes::of(input), input.computed(grad_output.expr() * output / scale)?);
    let inputs = [input, scale, grad_output, &ratios];
    with_real!(input.dtype(), T => loops::<T, 4, 1>(inputs, [grad_input], |[input, scale, gradients, ratios], [result]| {
        let rate = (2.0 * lrn.alpha * lrn.beta / lrn.size as f64) as T;
        let planes = result.chunks_mut(sizes.area).enumerate();
        parallel::for_each(planes, work_of(2 * input.len()), |(plane, result)| vectorised(#[inline(always)] || {
            result.fill(0.0);
            for neighbour in sizes.around(plane, lrn.size / 2, (lrn.size - 1) / 2) {
                result.iter_mut().zip(&ratios[neighbour]).for_each(|(sum, ratio)| *sum += ratio);
            }
            let [input, scale, gradients] = [input, scale, gradients].map(|values| &values[sizes.plane(plane)]);
            with_factors(result.iter_mut().zip(input).zip(gradients), scale, lrn.beta, |((sum, x), gradient), factor| {
                *sum = gradient * factor - rate * x * *sum;
            });
        }));
        Ok(())
    }))
}
