//! Lets kernels work on tensors that are on the host, or of a type that they are not built for, by way of copies.

use super::transfer::copy;
use crate::error::Result;
use crate::op::{Access, Argument, Kernel};
use crate::runtime::device::Device;
use crate::runtime::device::list::{current_device, device};
use crate::runtime::device::memory::{check_operand, scratch};
use crate::schedule::Operation;
use crate::tensor::{DType, Layout, Place, View};

/// The device that runs kernels for tensors in this place: for the host's, the current one.
pub fn device_for(place: Place) -> Result<&'static Device> {
    device(if place == Place::Host { Place::Device(current_device()?) } else { place })
}

/// Doubles become floats on a device that has none.
fn held_by(device: &Device, dtype: DType) -> DType {
    if dtype == DType::Double && !device.profile.has_doubles { DType::Float } else { dtype }
}

/// Queues a hand-written kernel. Its outputs must not overlap its inputs in any way that it is not written for: see
/// [`View::write_densely`]. With tensors on the host it waits for the results.
pub fn launch(mut kernel: Kernel) -> Result<()> {
    let Some(place) = kernel.tensors().next().map(|(view, _)| view.place()) else { return Ok(()) };
    kernel.tensors().try_for_each(|(view, _)| check_operand(place, view))?;
    let device = device_for(place)?;
    kernel.change_types(|dtype| held_by(device, dtype));
    let signature = kernel.signature();
    let needed = |view: &View, sort| held_by(device, signature.needed(sort, view.dtype()));
    let mut results = Vec::new();
    for argument in &mut kernel.arguments {
        let Argument::Tensor(view, access, sort) = argument else { continue };
        let dtype = needed(view, *sort);
        if place == Place::Host || dtype != view.dtype() {
            let stand_in = with_same_strides(view, dtype, device.place(), *access != Access::Write)?;
            let original = std::mem::replace(view, stand_in.clone());
            results.extend((*access != Access::Read).then_some((original, stand_in)));
        }
    }
    device.prepare(&kernel.program, signature);
    device.enqueue(Operation::Kernel(kernel));
    results.iter().try_for_each(|(result, stand_in)| copy(result, stand_in))
}

/// A kernel has been told its tensors' strides already, so a stand-in has the same gaps.
fn with_same_strides(view: &View, dtype: DType, place: Place, is_read: bool) -> Result<View> {
    let span = view.with(Layout::dense(&[view.end() - view.offset()], view.offset())?)?;
    let stand_in = scratch(dtype, place, span.sizes())?;
    if is_read {
        copy(&stand_in, &span)?;
    }
    stand_in.with(view.starting_at(0))
}
