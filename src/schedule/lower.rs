//! Lowers queued contractions, to launches that serve every contraction of the same structure.

use super::task::Task;
use crate::codegen::gemm::TileChoice;
use crate::codegen::{Launches, Lowering, Profile};
use crate::error::Result;
use crate::op::{Contraction, Kernel};
use crate::tensor::{Block, DType, Dims, Layout, Memory, Place, View};

pub type ScratchNeeds = Vec<(DType, Dims)>;

/// The scratch memory that a contraction takes, and the launches that it would make with such memory.
pub fn scratch_needs(op: &Contraction, profile: &Profile, tiles: &TileChoice) -> Result<(ScratchNeeds, Launches)> {
    let mut needs = Vec::new();
    let mut imagine = |dtype: DType, sizes: &[usize]| {
        needs.push((dtype, sizes.into()));
        let layout = Layout::dense(sizes, 0)?;
        View::new(Block::new(dtype, Place::Host, layout.len(), Memory::None), layout)
    };
    let launches = Lowering { profile, tiles, scratch: &mut imagine }.launches(op)?;
    Ok((needs, launches))
}

/// Each tensor is given by its number among the task's operands. `None` if the task is no contraction, or has
/// reserved other memory than it now needs.
pub fn lower(task: &Task, profile: &Profile) -> Option<Vec<Kernel<usize>>> {
    let Task::Contraction(queued) = task else { return None };
    let (operands, mut reserved) = (task.operands(), queued.scratch.iter());
    let mut take_reserved = |dtype: DType, sizes: &[usize]| {
        let found = reserved.next().filter(|view| view.dtype() == dtype && view.sizes() == sizes);
        found.cloned().ok_or_else(|| crate::error::invalid!("the scratch memory was not reserved"))
    };
    let launches = Lowering { profile, tiles: &queued.tiles, scratch: &mut take_reserved }.launches(&queued.op).ok()?;
    let number_of = |view: View, _, _| {
        operands.iter().position(|operand| operand.same_block(&view) && operand.offset() == view.offset()).ok_or(())
    };
    launches.kernels.into_iter().map(|kernel| kernel.map_tensors(number_of).ok()).collect()
}
