//! What the queue of a device holds: single operations, and replays of captured ones.

use std::sync::{Arc, OnceLock};

use super::operation::Operation;
use super::plan::Plan;
use super::slot::{Bindings, Node, SlotUse};
use crate::op::{Access, Contraction};
use crate::tensor::Block;

pub enum Task {
    Operation(Operation),
    Replay(Replay),
}

/// Operations that can be queued again as one task, on any memory that is laid out as theirs was.
pub struct Captured {
    pub nodes: Vec<Node>,
    pub uses: Vec<SlotUse>,
    /// A hash of all that a plan for them depends on.
    pub structure: u128,
    /// An estimate, in multiply-adds.
    pub work: f64,
    /// Whether any of them is a product that may be merged with later ones.
    pub has_mergeable_products: bool,
    /// The plan for these operations alone, made when they first run alone.
    pub(super) plan: OnceLock<Arc<Plan>>,
}

pub struct Replay {
    pub captured: Arc<Captured>,
    pub bindings: Bindings,
}

impl Replay {
    pub fn operations(&self) -> impl Iterator<Item = Operation> {
        self.captured.nodes.iter().map(|node| self.bindings.operation(node))
    }
}

impl Task {
    pub fn operation_count(&self) -> usize {
        match self {
            Self::Operation(_) => 1,
            Self::Replay(replay) => replay.captured.nodes.len(),
        }
    }

    /// An estimate, in multiply-adds.
    pub fn work(&self) -> f64 {
        match self {
            Self::Operation(operation) => operation.work(),
            Self::Replay(replay) => replay.captured.work,
        }
    }

    /// The host memory that it holds.
    pub fn host_bytes(&self) -> usize {
        match self {
            Self::Operation(Operation::Upload { from, .. }) => from.len() * from.dtype().bytes(),
            _ => 0,
        }
    }

    pub fn each_written_block(&self, mut visit: impl FnMut(&Block)) {
        match self {
            Self::Operation(operation) => operation.each_operand(|view, access| {
                if access != Access::Read {
                    visit(view.block());
                }
            }),
            Self::Replay(Replay { captured, bindings }) => {
                let written = bindings.slots.iter().zip(&captured.uses).filter(|(_, usage)| usage.is_written);
                written.for_each(|(slot, _)| visit(&slot.block));
            }
        }
    }

    /// Whether it is a map or a reduction. Those can run inside the launch of the operation before them.
    pub fn is_fusible(&self) -> bool {
        match self {
            Self::Operation(Operation::Map(_)) => true,
            Self::Operation(Operation::Contraction(queued)) => matches!(queued.op, Contraction::Reduce(_)),
            _ => false,
        }
    }

    /// Whether it ends in the first kernel of a pair that can share a launch.
    pub fn awaits_partner(&self) -> bool {
        let last = match self {
            Self::Operation(operation) => Some(operation),
            Self::Replay(replay) => replay.captured.nodes.last().map(|node| &*node.operation),
        };
        matches!(last, Some(Operation::Kernel(kernel)) if kernel.awaits_partner())
    }
}
