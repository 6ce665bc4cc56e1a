//! Sends operations other than maps to the host or to a device.

use super::contractions::queue_contraction;
use super::staging::launch;
use crate::codegen::{Lower, Profile, Target};
use crate::cpu::Compute;
use crate::error::{Result, ensure};
use crate::op::{Contraction, Expr, Kernel, Operands, Operation, Role};
use crate::runtime::device::Device;
use crate::runtime::device::list::device;
use crate::runtime::device::memory::{check_operand, scratch};
use crate::tensor::{DType, Place, View};

/// Gives the operation what [`Operation`] promises, and says where it runs.
fn prepare(op: &mut impl Operation) -> Result<Place> {
    let (outputs, mut inputs): (Operands, Operands) =
        op.operands().into_iter().partition(|(role, _)| *role == Role::Output);
    for (_, output) in &outputs {
        check_operand(outputs[0].1.place(), output)?;
        ensure!(!output.overlaps_itself(), "the result, of size {}, repeats its elements", output.shape());
        for (role, input) in &mut inputs {
            check_operand(output.place(), input)?;
            if input.overlaps(output) && !(*role == Role::InPlaceInput && input.same_walk(output)) {
                **input = input.duplicate()?;
            }
        }
    }
    Ok(outputs[0].1.place())
}

pub fn run(mut op: impl Operation + Compute + Lower) -> Result<()> {
    match prepare(&mut op)? {
        Place::Host => op.compute(),
        place => op.lower(&device(place)?),
    }
}

impl Target for &'static Device {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn scratch(&self, dtype: DType, sizes: &[usize]) -> Result<View> {
        scratch(dtype, self.place(), sizes)
    }

    fn launch(&self, kernel: Kernel) -> Result<()> {
        launch(kernel)
    }

    fn assign(&self, out: &View, expr: Expr) -> Result<()> {
        out.assign(expr)
    }

    fn contract(&self, op: Contraction) -> Result<()> {
        super::benchmark::search_if_new(self, &op)?;
        queue_contraction(self, op)
    }
}
