//! Plans, remembered by the structure of the tasks that they were made for.
//!
//! The structure is all that hazards depend on: operations, types, sizes, strides, which operands share a block, and how
//! far apart those lie. Blocks, scalars and the offset of each block's first operand are bound at launch.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use rustc_hash::{FxBuildHasher, FxHashMap};
use xxhash_rust::xxh3::xxh3_128;

use super::{Plan, Task};
use crate::codegen::Profile;
use crate::op::{Access, Term};
use crate::tensor::View;

const MOST_PLANS: NonZeroUsize = NonZeroUsize::new(256).unwrap();

struct Seen {
    first_offset: usize,
    /// References to the block other than the operands met so far.
    other_references: usize,
    last_task: usize,
}

pub struct PlanCache {
    plans: LruCache<u128, Arc<Plan>, FxBuildHasher>,
    structure: Vec<u32>,
    numbers: FxHashMap<usize, usize>,
    blocks: Vec<Seen>,
}

fn address(view: &View) -> usize {
    Arc::as_ptr(view.block()).addr()
}

/// Appends an operand's structure. `offset` is as much of its offset as matters.
pub fn describe_operand(view: &View, access: Access, offset: usize, words: &mut impl Extend<u32>) {
    let head = [view.rank() << 8 | (view.dtype() as usize) << 4 | access as usize, offset];
    words.extend(head.iter().chain(view.sizes()).chain(view.strides()).map(|&word| word as u32));
}

impl Default for PlanCache {
    fn default() -> Self {
        let plans = LruCache::with_hasher(MOST_PLANS, FxBuildHasher);
        Self { plans, structure: Vec::new(), numbers: FxHashMap::default(), blocks: Vec::new() }
    }
}

impl PlanCache {
    pub fn plan(&mut self, tasks: &[Task], profile: &Profile) -> Arc<Plan> {
        let key = self.describe(tasks);
        let final_task = |view: &View| {
            let seen = &self.blocks[self.numbers[&address(view)]];
            (seen.other_references == 0).then_some(seen.last_task)
        };
        self.plans.get_or_insert(key, || Arc::new(Plan::new(tasks, profile, final_task))).clone()
    }

    fn describe(&mut self, tasks: &[Task]) -> u128 {
        let Self { structure, numbers, blocks, .. } = self;
        structure.clear();
        numbers.clear();
        blocks.clear();
        for (position, task) in tasks.iter().enumerate() {
            // Tags have their top bit set, which no count or size of a device tensor has.
            structure.push(u32::MAX);
            if let Task::Map(map) = task {
                structure.extend(map.expr.terms().iter().map(|term| match term {
                    Term::Load(_) => u32::MAX - 1,
                    Term::Scalar(_) => u32::MAX - 2,
                    Term::Position => u32::MAX - 3,
                    Term::Random(_) => u32::MAX - 4,
                    Term::Cast(dtype) => u32::MAX - 5 - *dtype as u32,
                    Term::Apply(primitive) => u32::MAX - 16 - *primitive as u32,
                }));
            }
            if let Task::Contraction(queued) = task {
                structure.extend([u32::MAX - 15, queued.tiles.version()]);
                queued.op.describe(structure);
                // Kernels read an aligned operand four elements at a time.
                queued.op.each_operand(|view, _| structure.push(view.offset() as u32 % 4));
            }
            task.each_operand(|view, access| {
                let number = *numbers.entry(address(view)).or_insert_with(|| {
                    let other_references = Arc::strong_count(view.block());
                    blocks.push(Seen { first_offset: view.offset(), other_references, last_task: 0 });
                    blocks.len() - 1
                });
                let seen = &mut blocks[number];
                seen.other_references -= 1;
                seen.last_task = position;
                structure.push(number as u32);
                describe_operand(view, access, view.offset().wrapping_sub(seen.first_offset), structure);
            });
        }
        structure.push(u32::MAX);
        structure.extend(blocks.iter().map(|seen| u32::from(seen.other_references == 0)));
        xxh3_128(bytemuck::cast_slice(structure))
    }
}
