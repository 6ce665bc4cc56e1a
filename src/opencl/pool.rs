//! Device memory. Creating a buffer is slow, so freed ones wait here, by size class, to be used again.

use super::api::{Handle, Owned};
use lru::LruCache;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use std::sync::Arc;

const SMALLEST_CLASS: usize = 256;
const MOST_IDLE_BUFFERS: usize = 16_384;

/// In bytes. `in_use` and `peak` count whole buffers, which are up to an eighth larger than was asked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemoryUsage {
    pub in_use: u64,
    pub pooled: u64,
    pub peak: u64,
    /// The device's memory, or CLTORCH_MEMORY_LIMIT if that is less.
    pub total: u64,
}

/// There are eight classes to each doubling.
pub fn size_class(bytes: usize) -> usize {
    let bytes = bytes.max(SMALLEST_CLASS);
    bytes.next_multiple_of((1 << (bytes.ilog2() - 3)).max(SMALLEST_CLASS))
}

struct State {
    idle: LruCache<usize, Vec<Owned>, FxBuildHasher>,
    idle_count: usize,
    /// The pool may always hold this many idle bytes; beyond it, as many as were ever in use at once.
    idle_allowance: u64,
    usage: MemoryUsage,
}

impl State {
    fn count_in_use(&mut self, capacity: usize) {
        self.usage.in_use += capacity as u64;
        self.usage.peak = self.usage.peak.max(self.usage.in_use);
    }

    /// Frees idle buffers, of the classes unused for longest, until at most this many bytes are idle.
    fn trim(&mut self, bytes: u64) {
        while self.usage.pooled > bytes || self.idle_count > MOST_IDLE_BUFFERS {
            let Some((&capacity, buffers)) = self.idle.iter_mut().next_back() else { return };
            if buffers.pop().is_some() {
                self.usage.pooled -= capacity as u64;
                self.idle_count -= 1;
            } else {
                self.idle.pop_lru();
            }
        }
    }
}

#[derive(Clone)]
pub struct Pool(Arc<Mutex<State>>);

impl Pool {
    pub fn new(total: u64, is_host_memory: bool) -> Self {
        let idle_allowance = if is_host_memory { 64 << 20 } else { (total / 8).min(1 << 30) };
        let usage = MemoryUsage { total, ..Default::default() };
        Self(Arc::new(Mutex::new(State {
            idle: LruCache::unbounded_with_hasher(FxBuildHasher),
            idle_count: 0,
            idle_allowance,
            usage,
        })))
    }

    pub fn reuse(&self, capacity: usize) -> Option<Buffer> {
        let mut state = self.0.lock();
        let memory = state.idle.get_mut(&capacity)?.pop()?;
        state.idle_count -= 1;
        state.usage.pooled -= capacity as u64;
        state.count_in_use(capacity);
        Some(Buffer { memory: Some(memory), capacity, pool: self.clone() })
    }

    /// Makes room for a new buffer within the total, and has `create` make it. `None` means that there is no room.
    pub fn grow<E>(&self, capacity: usize, create: impl FnOnce() -> Result<Owned, E>) -> Result<Option<Buffer>, E> {
        let mut state = self.0.lock();
        let Some(spare) = state.usage.total.checked_sub(state.usage.in_use + capacity as u64) else { return Ok(None) };
        state.trim(spare);
        let memory = create()?;
        state.count_in_use(capacity);
        Ok(Some(Buffer { memory: Some(memory), capacity, pool: self.clone() }))
    }

    pub fn usage(&self) -> MemoryUsage {
        self.0.lock().usage
    }

    pub fn empty(&self) {
        self.0.lock().trim(0);
    }

    pub fn reset_peak(&self) {
        let usage = &mut self.0.lock().usage;
        usage.peak = usage.in_use;
    }
}

/// Device memory with unspecified contents. It may be dropped while commands that use it are still queued: the queue
/// runs in order, so they end before those of the next owner begin.
pub struct Buffer {
    memory: Option<Owned>,
    capacity: usize,
    pool: Pool,
}

impl Buffer {
    /// In bytes; at least what was asked for.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub(super) fn handle(&self) -> Handle {
        self.memory.as_ref().map_or(Handle::NULL, |memory| memory.handle)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if super::is_forked() {
            return std::mem::forget((self.memory.take(), self.pool.clone()));
        }
        let mut state = self.pool.0.lock();
        state.idle.get_or_insert_mut(self.capacity, Vec::new).extend(self.memory.take());
        state.idle_count += 1;
        state.usage.in_use -= self.capacity as u64;
        state.usage.pooled += self.capacity as u64;
        let allowance = state.usage.peak.max(state.idle_allowance);
        state.trim(allowance);
    }
}
