//! Padding and upsampling, a row of the output at a time.

use smallvec::SmallVec;

use super::work_of;
use crate::cpu::parallel;
use crate::error::Result;
use crate::nn::host::{Real, loops, with_real};
use crate::nn::spatial::Resampling;
use crate::nn::spatial::planes::three;
use crate::nn::spatial::resampling::Origin;
use crate::tensor::View;

/// Where each output of a plane comes from, along its depth, height and width.
struct Plane {
    origins: [SmallVec<[Origin; 32]>; 3],
    extent: [usize; 3],
    blends: bool,
}

/// The one or two inputs of an output, with their weights.
#[inline(always)]
fn each_tap<T: Real>(Origin { first, blend }: Origin, mut visit: impl FnMut(usize, T)) {
    let blend = T::from_real(blend.into());
    visit(first as usize, T::one() - blend);
    if blend > T::zero() {
        visit(first as usize + 1, blend);
    }
}

impl Plane {
    fn new(layer: &Resampling) -> Self {
        let origins = [0, 1, 2].map(|d| layer.origins(d).collect());
        Self { origins, extent: three(layer.input.extent(), 1), blends: layer.blends() }
    }

    /// Gives where a row of the output starts, where a row of the input that it reads does, and the weight of that.
    #[inline(always)]
    fn each_pair_of_rows<T: Real>(&self, mut visit: impl FnMut(usize, usize, T)) {
        let mut start = 0;
        for &depth in &self.origins[0] {
            for &height in &self.origins[1] {
                each_tap(depth, |z, outer: T| {
                    each_tap(height, |y, inner| visit(start, (z * self.extent[1] + y) * self.extent[2], outer * inner));
                });
                start += self.origins[2].len();
            }
        }
    }

    fn forward<T: Real>(&self, input: &[T], output: &mut [T]) {
        if self.blends {
            output.fill(T::neg_zero());
        }
        self.each_pair_of_rows(|to, from, weight: T| {
            let (outputs, input) = (output[to..].iter_mut().zip(&self.origins[2]), &input[from..]);
            if self.blends {
                outputs.for_each(|(sum, &origin)| each_tap(origin, |x, share: T| *sum += weight * share * input[x]));
            } else {
                outputs.for_each(|(value, origin)| *value = input[origin.first as usize]);
            }
        });
    }

    fn backward<T: Real>(&self, gradients: &[T], result: &mut [T]) {
        result.fill(T::zero());
        self.each_pair_of_rows(|from, to, weight: T| {
            let (gradients, sums) = (gradients[from..].iter().zip(&self.origins[2]), &mut result[to..]);
            if self.blends {
                gradients.for_each(|(&term, &origin)| each_tap(origin, |x, share: T| sums[x] += weight * share * term));
            } else {
                gradients.for_each(|(&term, origin)| sums[origin.first as usize] += term);
            }
        });
    }
}

pub fn forward(layer: &Resampling, input: &View, output: &View) -> Result<()> {
    with_real!(input.dtype(), T => loops::<T, 1, 1>([input], [output], |[input], [output]| {
        let (plane, work) = (Plane::new(layer), work_of(output.len()));
        let planes = input.chunks(layer.input.area()).zip(output.chunks_mut(layer.output.area()));
        parallel::for_each(planes, work, |(input, output)| plane.forward(input, output));
        Ok(())
    }))
}

pub fn backward(layer: &Resampling, grad_output: &View, grad_input: &View) -> Result<()> {
    with_real!(grad_output.dtype(), T => loops::<T, 1, 1>([grad_output], [grad_input], |[gradients], [result]| {
        let plane = Plane::new(layer);
        let planes = gradients.chunks(layer.output.area()).zip(result.chunks_mut(layer.input.area()));
        parallel::for_each(planes, work_of(gradients.len()), |(gradients, result)| plane.backward(gradients, result));
        Ok(())
    }))
}
