//! Moves values between small planes and their indices in large ones. Where indices repeat, the last one wins.

use super::work_of;
use crate::cpu::parallel;
use crate::error::Result;
use crate::nn::host::{checked_index, loops, with_real};
use crate::nn::spatial::Planes;
use crate::nn::spatial::unpooling::FAULT;
use crate::tensor::View;

pub fn forward(large: &Planes, input: &View, indices: &View, output: &View) -> Result<()> {
    let small = input.len() / large.count();
    with_real!(input.dtype(), T => loops::<T, 1, 1>([input], [output], |[input], [output]| {
        loops::<i64, 1, 0>([indices], [], |[indices], []| {
            let planes = output.chunks_mut(large.area()).zip(input.chunks(small).zip(indices.chunks(small)));
            parallel::try_for_each(planes, work_of(2 * input.len()), |(output, (input, indices))| {
                output.fill(0.0);
                for (&value, &index) in input.iter().zip(indices) {
                    output[checked_index(index as f64, output.len(), FAULT)?] = value;
                }
                Ok(())
            })
        })
    }))
}

pub fn backward(large: &Planes, grad_output: &View, indices: &View, grad_input: &View) -> Result<()> {
    let small = grad_input.len() / large.count();
    with_real!(grad_output.dtype(), T => loops::<T, 1, 1>([grad_output], [grad_input], |[gradients], [result]| {
        loops::<i64, 1, 0>([indices], [], |[indices], []| {
            let planes = gradients.chunks(large.area()).zip(result.chunks_mut(small).zip(indices.chunks(small)));
            parallel::try_for_each(planes, work_of(2 * indices.len()), |(gradients, (result, indices))| {
                for (value, &index) in result.iter_mut().zip(indices) {
                    *value = gradients[checked_index(index as f64, gradients.len(), FAULT)?];
                }
                Ok(())
            })
        })
    }))
}
