//! Sends a convolution of host tensors to a device, where that is quicker in spite of the copies.
//!
//! The choice goes by sizes and by what the device says of itself, never by a clock, so a run repeats. All other layers
//! do so little arithmetic for each element that the copies alone would take longer than the host does.

use std::sync::LazyLock;

use super::dispatch::run;
use super::transfer::copy;
use crate::error::{Kind, Result};
use crate::op::{Convolution, Operation, Pass, Role};
use crate::opencl::{self, DeviceInfo, DeviceKind};
use crate::runtime::device::Device;
use crate::runtime::device::list::{current_device, device};
use crate::runtime::device::memory::scratch;
use crate::runtime::state::settings::{allows_doubles, allows_offloading};
use crate::tensor::{DType, Place};

// Costs are in the time that the host takes for one multiply-add of floats.

/// Less work than this, about a millisecond, is not worth loading a driver and building kernels for.
const LEAST_WORK: f64 = 5e7;
/// Queueing the work, and waiting for its result.
const COST_OF_A_TRIP: f64 = 5e6;
const COST_OF_A_COPIED_BYTE: f64 = 10.0;

/// What the choice needs to know of a device.
#[derive(Clone, Copy)]
struct Candidate {
    kind: DeviceKind,
    is_integrated: bool,
    has_doubles: bool,
}

impl Candidate {
    fn of(info: &DeviceInfo) -> Self {
        Self { kind: info.kind, is_integrated: info.integrated, has_doubles: info.has_doubles }
    }

    /// How many times quicker than the host it multiplies. Most GPUs have few units for doubles.
    fn speedup(self, dtype: DType) -> f64 {
        let [floats, doubles] = match self.kind {
            // It has the same cores as the host.
            DeviceKind::Cpu => [1.0, 1.0],
            _ if self.is_integrated => [3.0, 1.0],
            _ => [20.0, 2.0],
        };
        if dtype == DType::Double { doubles } else { floats }
    }
}

/// What a convolution of host tensors asks for.
#[derive(Clone, Copy)]
struct Job {
    dtype: DType,
    multiply_adds: f64,
    copied_elements: usize,
}

impl Job {
    fn of(op: &Convolution) -> Self {
        let read_too = if matches!(op.pass, Pass::GradWeight(_)) { op.weight.len() } else { 0 };
        let copied_elements = op.input.len() + op.weight.len() + op.output.len() + read_too;
        Self { dtype: op.result().dtype(), multiply_adds: op.multiply_adds(), copied_elements }
    }

    fn host_cost(self) -> f64 {
        self.multiply_adds * if self.dtype == DType::Double { 2.0 } else { 1.0 }
    }

    /// The type in which a device does it sooner than the host, if it does.
    fn quicker_type(self, device: Candidate, keeps_doubles: bool) -> Option<DType> {
        let dtype = if self.dtype == DType::Double && !keeps_doubles { DType::Float } else { self.dtype };
        let arithmetic = Self { dtype, ..self }.host_cost() / device.speedup(dtype);
        let copies = COST_OF_A_COPIED_BYTE * (self.copied_elements * dtype.bytes()) as f64;
        let is_possible = dtype != DType::Double || device.has_doubles;
        (is_possible && COST_OF_A_TRIP + copies + arithmetic < self.host_cost()).then_some(dtype)
    }
}

/// The device that should do the job, and the type of the copies there.
fn choose(job: Job) -> Result<Option<(&'static Device, DType)>> {
    static IS_ALLOWED: LazyLock<Result<bool>> = LazyLock::new(allows_offloading);
    if job.host_cost() < LEAST_WORK || !IS_ALLOWED.clone()? || opencl::is_forked() || opencl::devices().is_empty() {
        return Ok(None);
    }
    let index = current_device()?;
    let keeps_doubles = job.dtype != DType::Double || allows_doubles()?;
    let Some(dtype) = job.quicker_type(Candidate::of(opencl::info(index)?), keeps_doubles) else { return Ok(None) };
    Ok(Some((device(Place::Device(index))?, dtype)))
}

/// Runs a layer's convolution, wherever its tensors are.
pub fn convolve(mut op: Convolution) -> Result<()> {
    if op.operands().iter().all(|(_, view)| view.is_on_host())
        && let Some((device, dtype)) = choose(Job::of(&op))?
    {
        match run_on_copies(op.clone(), device, dtype) {
            // The host may have room where the device has none.
            Err(error) if error.kind == Kind::Memory => {}
            outcome => return outcome,
        }
    }
    run(op)
}

fn run_on_copies(mut op: Convolution, device: &'static Device, dtype: DType) -> Result<()> {
    let (result, adds) = (op.result().clone(), matches!(op.pass, Pass::GradWeight(_)));
    for (role, view) in op.operands() {
        let stand_in = scratch(dtype, device.place(), view.sizes())?;
        if role != Role::Output || adds {
            copy(&stand_in, view)?;
        }
        *view = stand_in;
    }
    let computed = op.result().clone();
    run(op)?;
    copy(&result, &computed)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CARD: Candidate = Candidate { kind: DeviceKind::Gpu, is_integrated: false, has_doubles: true };

    /// A square filter over as many planes in as out, of 56 x 56 each.
    fn layer(dtype: DType, planes: usize, taps: usize) -> Job {
        let (pixels, weights) = (56 * 56, planes * planes * taps);
        Job { dtype, multiply_adds: (pixels * weights) as f64, copied_elements: 2 * planes * pixels + weights }
    }

    #[test]
    fn only_work_that_outweighs_its_copies_goes() {
        assert_eq!(layer(DType::Float, 256, 9).quicker_type(CARD, true), Some(DType::Float));
        assert_eq!(layer(DType::Float, 64, 1).quicker_type(CARD, true), None);
    }

    #[test]
    fn doubles_stay_doubles_unless_floats_are_asked_for() {
        let (job, without_doubles) = (layer(DType::Double, 256, 9), Candidate { has_doubles: false, ..CARD });
        assert_eq!(job.quicker_type(CARD, true), Some(DType::Double));
        assert_eq!(job.quicker_type(without_doubles, true), None);
        assert_eq!(job.quicker_type(without_doubles, false), Some(DType::Float));
    }
}
