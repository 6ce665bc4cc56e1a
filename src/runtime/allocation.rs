//! What a block of device memory holds.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use crate::opencl::Buffer;
use crate::schedule::KeptFilters;
use crate::tensor::{Block, Layout, Memory, View};

pub struct Allocation {
    pub buffer: Buffer,
    /// An operation that should have written it failed.
    pub is_lost: AtomicBool,
    /// A version of the block, and a copy on the host of its values at that version.
    pub mirror: Mutex<Option<(u64, Arc<Block>)>>,
    /// The parts of it that convolutions have used as weights.
    pub weights: Mutex<Vec<Weights>>,
}

/// What is known of some weights in a block, since that was last written.
pub struct Weights {
    pub layout: Layout,
    pub version: u64,
    /// `None` once they have gone backward.
    pub uses: Option<usize>,
    pub kept: Option<Arc<KeptFilters>>,
}

impl Allocation {
    pub fn set_lost(&self, is_lost: bool) {
        self.is_lost.store(is_lost, Ordering::Relaxed);
    }
}

/// For a view of a device that has elements.
pub fn allocation(view: &View) -> &Allocation {
    let found = if let Memory::Device(memory) = &view.block().memory { memory.downcast_ref() } else { None };
    found.expect("only views with elements on a device are recorded")
}

pub fn device_memory(buffer: Buffer) -> Memory {
    let (is_lost, mirror, weights) = Default::default();
    Memory::Device(Box::new(Allocation { buffer, is_lost, mirror, weights }))
}
