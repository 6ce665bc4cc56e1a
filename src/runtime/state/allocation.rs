//! What a block of device memory holds.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::opencl::Buffer;
use crate::tensor::{Block, Layout, Memory, View};

pub struct Allocation {
    pub buffer: Buffer,
    /// An operation that should have written it failed.
    pub is_lost: AtomicBool,
    /// The number of the thread whose operation wrote to it last.
    pub writer: AtomicU64,
    /// Whether `weights` has any.
    pub has_weights: AtomicBool,
    /// The parts of it that convolutions have used as weights since it was last written.
    pub weights: Mutex<Vec<Weights>>,
    /// A version of the block, and a copy on the host of its values at that version.
    pub mirror: Mutex<Option<(u64, Arc<Block>)>>,
}

pub struct Weights {
    pub layout: Layout,
    /// How often they have gone forward. `None` once they have gone backward.
    pub uses: Option<usize>,
    /// Their transformed filters, and the program that made those.
    pub kept: Option<(View, u128)>,
}

impl Allocation {
    /// For a block of a device that has elements.
    pub fn of(block: &Block) -> &Self {
        let found = if let Memory::Device(memory) = &block.memory { memory.downcast_ref() } else { None };
        found.expect("only views with elements on a device are queued")
    }

    pub fn set_lost(&self, is_lost: bool) {
        self.is_lost.store(is_lost, Ordering::Relaxed);
    }

    pub fn forget_weights(&self) {
        if self.has_weights.load(Ordering::Relaxed) {
            self.has_weights.store(false, Ordering::Relaxed);
            self.weights.lock().clear();
        }
    }
}

pub fn allocation(view: &View) -> &Allocation {
    Allocation::of(view.block())
}

pub fn device_memory(buffer: Buffer) -> Memory {
    let (is_lost, writer, has_weights, weights, mirror) = Default::default();
    Memory::Device(Box::new(Allocation { buffer, is_lost, writer, has_weights, weights, mirror }))
}
