//! Plans and captures name memory by slots, and numbers by their place in a list. Bindings fill both in for one run.

use std::sync::Arc;

use smallvec::SmallVec;

use super::operation::{Operation, QueuedContraction};
use crate::op::{Kernel, Map};
use crate::tensor::{Block, Memory, View};

#[derive(Clone)]
pub struct Slot {
    pub block: Arc<Block>,
    /// The offset of the first operand in this block. The others lie at fixed distances from it.
    pub base: usize,
}

#[derive(Clone, Default)]
pub struct Bindings {
    pub slots: Vec<Slot>,
    /// The bits of doubles, and random keys.
    pub scalars: Vec<u64>,
    /// The host's side of each upload.
    pub uploads: Vec<View>,
}

/// What some operations do with a slot.
#[derive(Clone, Copy, Default)]
pub struct SlotUse {
    pub is_written: bool,
    /// Nothing can read it after these operations.
    pub is_temporary: bool,
    /// It is a contraction's scratch memory, which other slots may share.
    pub is_scratch: bool,
}

/// What stands in a block of the planner's in place of memory.
struct Placeholder {
    slot: usize,
    base: usize,
}

impl Slot {
    /// A block without memory that stands for this slot, which has the given number.
    pub fn placeholder(&self, slot: usize) -> Arc<Block> {
        let memory = Memory::Device(Box::new(Placeholder { slot, base: self.base }));
        Block::new(self.block.dtype, self.block.place, self.block.len, memory)
    }

    /// For a view of a placeholder: its slot, and its distance from that slot's base, which wraps around if negative.
    pub fn locate(view: &View) -> (usize, usize) {
        let found = if let Memory::Device(memory) = &view.block().memory { memory.downcast_ref() } else { None };
        let Placeholder { slot, base } = found.expect("the planner has only views of placeholders");
        (*slot, view.offset().wrapping_sub(*base))
    }
}

/// An operation on placeholders.
#[derive(Clone)]
pub struct Node {
    /// Shared, as the passes copy nodes often.
    pub operation: Arc<Operation>,
    /// Where each of its scalars is in the bindings. For an upload, where its values are.
    pub scalars: SmallVec<[usize; 2]>,
}

impl Node {
    pub fn new(operation: Operation, scalars: SmallVec<[usize; 2]>) -> Self {
        Self { operation: Arc::new(operation), scalars }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Operation::Map(map) = &*self.operation { Some(map) } else { None }
    }

    pub fn as_kernel(&self) -> Option<&Kernel> {
        if let Operation::Kernel(kernel) = &*self.operation { Some(kernel) } else { None }
    }

    pub fn as_contraction(&self) -> Option<&QueuedContraction> {
        if let Operation::Contraction(queued) = &*self.operation { Some(queued) } else { None }
    }
}

impl Bindings {
    /// The elements that a view of a placeholder stands for.
    pub fn view(&self, placeholder: &View) -> View {
        let (slot, distance) = Slot::locate(placeholder);
        let Slot { block, base } = &self.slots[slot];
        placeholder.relocated(block.clone(), base.wrapping_add(distance))
    }

    /// The operation that a node stands for.
    pub fn operation(&self, node: &Node) -> Operation {
        let mut operation = Operation::clone(&node.operation);
        operation.change_operands(|view| *view = self.view(view));
        operation.scratch_mut().iter_mut().for_each(|view| *view = self.view(view));
        match &mut operation {
            Operation::Upload { from, .. } => *from = self.uploads[node.scalars[0]].clone(),
            other => other.set_scalars(node.scalars.iter().map(|&at| self.scalars[at])),
        }
        operation
    }
}
