//! Separates tasks into their structure, which decides their plan, and the bindings for that plan.
//!
//! The structure is all that dependencies and kernels can depend on: operations, types, sizes, strides, which operands
//! share a block, and how far apart those lie. Blocks, scalars and the offset of each block's first operand are bound.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::merging::is_mergeable;
use super::operation::{Operation, describe_operand};
use super::slot::{Bindings, Node, Slot, SlotUse};
use super::task::{Captured, Replay, Task};
use crate::op::Access;
use crate::tensor::{Block, DType, Place, View};

/// It is used again for each run, so that its lists are not allocated each time.
#[derive(Default)]
pub struct Binder {
    pub bindings: Bindings,
    pub uses: Vec<SlotUse>,
    structure: Vec<u32>,
    /// By the address of a block. Scratch memory is not in here: each use of it has a slot of its own.
    slot_of: FxHashMap<usize, usize>,
    /// For each slot, how many references to its block the tasks hold.
    references: Vec<usize>,
}

fn address(block: &Arc<Block>) -> usize {
    Arc::as_ptr(block).addr()
}

impl Binder {
    /// Binds tasks, and gives a hash of their structure. A block that only they refer to is temporary.
    pub fn bind(&mut self, tasks: &[Task]) -> u128 {
        self.clear();
        for task in tasks {
            match task {
                Task::Operation(operation) => self.add_operation(operation),
                Task::Replay(replay) => self.add_replay(replay),
            }
        }
        for ((slot, usage), references) in self.bindings.slots.iter().zip(&mut self.uses).zip(&self.references) {
            // The slot itself holds one more.
            usage.is_temporary |= usage.is_written && Arc::strong_count(&slot.block) == references + 1;
        }
        self.hash()
    }

    /// Lets go of the memory that is bound.
    pub fn clear(&mut self) {
        self.bindings.slots.clear();
        self.bindings.scalars.clear();
        self.bindings.uploads.clear();
        self.uses.clear();
        self.structure.clear();
        self.slot_of.clear();
        self.references.clear();
    }

    fn hash(&mut self) -> u128 {
        self.structure.push(u32::MAX);
        self.structure.extend(self.uses.iter().map(|usage| u32::from(usage.is_temporary)));
        xxh3_128(bytemuck::cast_slice(&self.structure))
    }

    fn add_slot(&mut self, block: &Arc<Block>, base: usize, is_scratch: bool) {
        self.bindings.slots.push(Slot { block: block.clone(), base });
        self.uses.push(SlotUse { is_scratch, ..SlotUse::default() });
        self.references.push(0);
    }

    /// Notes one use of a block at an offset. Gives its slot, and the distance of the offset from the slot's base.
    fn add_use(&mut self, block: &Arc<Block>, offset: usize, is_written: bool) -> (usize, usize) {
        let next = self.uses.len();
        let slot = *self.slot_of.entry(address(block)).or_insert(next);
        if slot == next {
            self.add_slot(block, offset, false);
        }
        self.references[slot] += 1;
        self.uses[slot].is_written |= is_written;
        (slot, offset.wrapping_sub(self.bindings.slots[slot].base))
    }

    fn add_operation(&mut self, operation: &Operation) {
        operation.describe(&mut self.structure);
        let alignment = if operation.depends_on_alignment() { 4 } else { 1 };
        operation.each_operand(|view, access| {
            let (slot, distance) = self.add_use(view.block(), view.offset(), access != Access::Read);
            self.structure.push((slot * 4 + view.offset() % alignment) as u32);
            describe_operand(view, access, distance, &mut self.structure);
        });
        self.structure.push(operation.scratch().len() as u32);
        operation.scratch().iter().for_each(|view| self.add_slot(view.block(), view.offset(), true));
        operation.each_scalar(|bits, _| self.bindings.scalars.push(bits));
        if let Operation::Upload { from, .. } = operation {
            self.bindings.uploads.push(from.clone());
        }
    }

    /// The operations of a replay were described when they were captured. Only its slots are looked at.
    fn add_replay(&mut self, Replay { captured, bindings }: &Replay) {
        self.structure.extend(bytemuck::cast::<u128, [u32; 4]>(captured.structure));
        for (Slot { block, base }, usage) in bindings.slots.iter().zip(&captured.uses) {
            if usage.is_scratch {
                self.add_slot(block, *base, true);
            } else {
                let (slot, distance) = self.add_use(block, *base, usage.is_written);
                self.uses[slot].is_temporary |= usage.is_temporary;
                self.structure.extend([slot as u32, distance as u32]);
            }
        }
        self.bindings.scalars.extend(&bindings.scalars);
    }

    /// The operations of the tasks that were bound last, on placeholders.
    pub fn nodes(&self, tasks: &[Task]) -> Vec<Node> {
        let slots = self.bindings.slots.iter().enumerate();
        let placeholders: Vec<Arc<Block>> = slots.map(|(number, slot)| slot.placeholder(number)).collect();
        let mut scratch_slots = (0..self.uses.len()).filter(|&slot| self.uses[slot].is_scratch);
        let (mut nodes, mut scalar_count, mut upload_count) = (Vec::new(), 0, 0);
        let mut add = |mut operation: Operation| {
            let move_to =
                |slot: usize, view: &mut View| *view = view.relocated(placeholders[slot].clone(), view.offset());
            operation.change_operands(|view| move_to(self.slot_of[&address(view.block())], view));
            operation.scratch_mut().iter_mut().zip(&mut scratch_slots).for_each(|(view, slot)| move_to(slot, view));
            let first_scalar = scalar_count;
            operation.each_scalar(|_, _| scalar_count += 1);
            let mut scalars = first_scalar..scalar_count;
            if let Operation::Upload { from, .. } = &mut operation {
                *from = View::empty(DType::Float, Place::Host);
                scalars = upload_count..upload_count + 1;
                upload_count += 1;
            }
            nodes.push(Node::new(operation, scalars.collect()));
        };
        for task in tasks {
            match task {
                Task::Operation(operation) => add(operation.clone()),
                Task::Replay(replay) => replay.operations().for_each(&mut add),
            }
        }
        nodes
    }
}

impl Captured {
    /// Also gives the bindings with which a replay would be these very operations. They must hold no upload.
    pub fn new(operations: Vec<Operation>, is_temporary: impl Fn(&Arc<Block>) -> bool) -> (Self, Bindings) {
        let (mut binder, work) = (Binder::default(), operations.iter().map(Operation::work).sum());
        let has_mergeable_products = operations.iter().any(is_mergeable);
        operations.iter().for_each(|operation| binder.add_operation(operation));
        for (slot, usage) in binder.bindings.slots.iter().zip(&mut binder.uses) {
            usage.is_temporary = !usage.is_scratch && is_temporary(&slot.block);
        }
        let tasks: Vec<Task> = operations.into_iter().map(Task::Operation).collect();
        let (structure, nodes) = (binder.hash(), binder.nodes(&tasks));
        let captured =
            Self { nodes, uses: binder.uses, structure, work, has_mergeable_products, plan: OnceLock::new() };
        (captured, binder.bindings)
    }
}
