//! Learns which contractions are followed by a map of their result, so that the queue keeps the two in one run.
//!
//! Any other heavy contraction ends its run, and starts on the device at once.

use std::num::NonZeroUsize;

use lru::LruCache;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::op::{Contraction, Map};
use crate::schedule::{AttachedStep, QueuedContraction, Task};
use crate::tensor::WeakView;

/// The most tasks other than maps that may lie between the two, as a convolution's gradients of weight and bias do.
const LONGEST_GAP: usize = 3;
const MOST_REMEMBERED: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

struct Recent {
    structure: u64,
    result: WeakView,
    gap: usize,
}

pub struct Epilogues {
    /// By a contraction's structure, the gap to its map.
    gaps: LruCache<u64, usize, FxBuildHasher>,
    recent: SmallVec<[Recent; LONGEST_GAP + 1]>,
}

impl Default for Epilogues {
    fn default() -> Self {
        Self { gaps: LruCache::with_hasher(MOST_REMEMBERED, FxBuildHasher), recent: SmallVec::new() }
    }
}

impl Epilogues {
    /// Notes the next task. If it is a contraction whose map is expected, gives how many other tasks come first.
    pub fn note(&mut self, task: &Task) -> Option<usize> {
        if let Task::Map(map) = task {
            for recent in self.recent.iter().filter(|recent| map.expr.loads().any(|x| recent.result.is(x))) {
                self.gaps.put(recent.structure, recent.gap);
            }
            return None;
        }
        self.recent.retain(|recent| {
            recent.gap += 1;
            recent.gap <= LONGEST_GAP
        });
        let Task::Contraction(queued) = task else { return None };
        let QueuedContraction { op, structure, .. } = queued.as_ref();
        let result = op.product().filter(|result| result.len() >= AttachedStep::LEAST_WORTHWHILE_ELEMENTS)?;
        self.recent.push(Recent { structure: *structure, result: WeakView::of(result), gap: 0 });
        self.gaps.get(structure).copied()
    }
}

/// Whether a task is a reduction of what a map writes.
pub fn reduces(task: &Task, map: &Map) -> bool {
    matches!(task, Task::Contraction(queued) if matches!(&queued.op, Contraction::Reduce(op) if op.x.is(&map.out)))
}
