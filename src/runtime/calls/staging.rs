//! Launches hand-written kernels. A tensor of a type that a kernel is not built for is replaced by a copy.

use super::transfer::copy;
use crate::error::Result;
use crate::op::{Access, Argument, Kernel};
use crate::runtime::device::list::device;
use crate::runtime::device::memory::{check_operand, scratch};
use crate::schedule::Operation;
use crate::tensor::{DType, Layout, View};

/// Queues a kernel, whose tensors must be on one device. Its outputs must not overlap its inputs in any way that it is
/// not written for: see [`View::write_densely`].
pub fn launch(mut kernel: Kernel) -> Result<()> {
    let Some(place) = kernel.tensors().next().map(|(view, _)| view.place()) else { return Ok(()) };
    kernel.tensors().try_for_each(|(view, _)| check_operand(place, view))?;
    let device = device(place)?;
    let signature = kernel.signature();
    let mut results = Vec::new();
    for argument in &mut kernel.arguments {
        let Argument::Tensor(view, access, sort) = argument else { continue };
        let dtype = signature.needed(*sort, view.dtype());
        if dtype != view.dtype() {
            let stand_in = with_same_strides(view, dtype, *access != Access::Write)?;
            let original = std::mem::replace(view, stand_in.clone());
            results.extend((*access != Access::Read).then_some((original, stand_in)));
        }
    }
    device.prepare(&kernel.program, signature);
    device.enqueue(Operation::Kernel(kernel));
    results.iter().try_for_each(|(result, stand_in)| copy(result, stand_in))
}

/// A kernel has been told its tensors' strides already, so a stand-in has the same gaps.
fn with_same_strides(view: &View, dtype: DType, is_read: bool) -> Result<View> {
    let span = view.with(Layout::dense(&[view.end() - view.offset()], view.offset())?)?;
    let stand_in = scratch(dtype, view.place(), span.sizes())?;
    if is_read {
        copy(&stand_in, &span)?;
    }
    stand_in.with(view.starting_at(0))
}
