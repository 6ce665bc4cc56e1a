//! Patches as columns, and the locally connected layer as one product for each patch.

use super::work_of;
use crate::cpu::parallel;
use crate::error::Result;
use crate::nn::host::{loops, updating_loops, with_real};
use crate::nn::spatial::{Patches, Sliding};
use crate::op::Gemm;
use crate::runtime;
use crate::tensor::View;

/// Visits the pairs of a place in one plane's columns, which are taps x patches, and the pixel that it stands for.
#[inline(always)]
fn each_pair(patches: &Patches, mut visit: impl FnMut(usize, usize)) {
    let (Sliding { sizes, strides, padding, .. }, extent, counts) =
        (&patches.sliding, patches.input.extent(), &patches.counts);
    // The patches in which a tap is not in the padding.
    let inside = |d: usize, tap: usize| {
        let end = (extent[d] + padding[d]).saturating_sub(tap).div_ceil(strides[d]);
        padding[d].saturating_sub(tap).div_ceil(strides[d])..end.min(counts[d])
    };
    for tap in 0..sizes[0] * sizes[1] {
        let (down, across) = (tap / sizes[1], tap % sizes[1]);
        let columns = inside(1, across);
        for row in inside(0, down) {
            let (place, y) = ((tap * counts[0] + row) * counts[1], row * strides[0] + down - padding[0]);
            columns.clone().for_each(|x| visit(place + x, y * extent[1] + x * strides[1] + across - padding[1]));
        }
    }
}

pub fn unfold(patches: &Patches, input: &View, columns: &View) -> Result<()> {
    let (length, work) = (columns.len() / patches.input.count(), work_of(columns.len()));
    with_real!(input.dtype(), T => loops::<T, 1, 1>([input], [columns], |[input], [columns]| {
        parallel::for_each(input.chunks(patches.input.area()).zip(columns.chunks_mut(length)), work, |(input, columns)| {
            columns.fill(0.0);
            each_pair(patches, |place, pixel| columns[place] = input[pixel]);
        });
        Ok(())
    }))
}

/// Adds each column to its patch.
pub fn fold(patches: &Patches, input: &View, columns: &View) -> Result<()> {
    let (length, work) = (columns.len() / patches.input.count(), work_of(columns.len()));
    with_real!(columns.dtype(), T => updating_loops::<T, 1, 1>([columns], [input], |[columns], [input]| {
        parallel::for_each(input.chunks_mut(patches.input.area()).zip(columns.chunks(length)), work, |(input, columns)| {
            each_pair(patches, |place, pixel| input[pixel] += columns[place]);
        });
        Ok(())
    }))
}

fn samples(patches: &Patches) -> usize {
    patches.input.count() / patches.planes()
}

/// Samples x planes x patches, seen as patches x samples x planes.
fn by_patch(patches: &Patches, view: &View) -> Result<View> {
    let (samples, count) = (samples(patches), patches.len());
    view.reshaped(&[samples, view.len() / samples / count, count])?.permute(&[2, 0, 1])
}

/// Patches x filters x taps.
fn matrices(patches: &Patches, weight: &View) -> Result<View> {
    weight.reshaped(&[patches.len(), weight.len() / patches.len() / patches.taps(), patches.taps()])
}

/// The taps of each patch and sample, side by side.
fn unfolded(patches: &Patches, input: &View) -> Result<View> {
    let columns = input.scratch(&[samples(patches), patches.taps(), patches.len()])?;
    unfold(patches, input, &columns)?;
    by_patch(patches, &columns)?.contiguous()
}

pub fn forward(patches: &Patches, input: &View, weight: &View, bias: &View, output: &View) -> Result<()> {
    let (columns, filters) = (unfolded(patches, input)?, matrices(patches, weight)?.transpose(1, 2)?);
    let sums = input.scratch(&Gemm::result_sizes(&columns, &filters)?)?;
    runtime::run(Gemm::new(&sums, 1.0, &columns, &filters)?)?;
    let sums = sums.permute(&[1, 2, 0])?;
    output.assign(sums.expr() + bias.reshape(&[1, sums.size(1), sums.size(2)])?.expand(sums.sizes())?)
}

pub fn grad_input(patches: &Patches, grad_output: &View, weight: &View, grad_input: &View) -> Result<()> {
    let columns = grad_output.scratch(&[patches.len(), samples(patches), patches.taps()])?;
    let gradients = by_patch(patches, grad_output)?.contiguous()?;
    runtime::run(Gemm::new(&columns, 1.0, &gradients, &matrices(patches, weight)?)?)?;
    grad_input.assign(0.0)?;
    fold(patches, grad_input, &columns.permute(&[1, 2, 0])?)
}

pub fn accumulate(patches: &Patches, input: &View, grad_output: &View, scale: f64, weight: &View) -> Result<()> {
    let (columns, gradients) = (unfolded(patches, input)?, by_patch(patches, grad_output)?.contiguous()?);
    weight.write_densely(true, &[], |weight| {
        let sums = matrices(patches, weight)?;
        runtime::run(Gemm::new(&sums, scale, &gradients.transpose(1, 2)?, &columns)?.plus(1.0, &sums)?)
    })
}
