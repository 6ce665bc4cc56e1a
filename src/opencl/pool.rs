//! Device memory. Creating a buffer is slow, so freed ones wait here, by size class, to be used again.

use super::api::{Handle, Owned};
use super::fork::is_forked;
use super::slabs::Slabs;
use lru::LruCache;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use std::ops::Range;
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

/// What is asked of the pool. Buffers of one class stand in for one another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Class {
    pub capacity: usize,
    /// Whether it may be a part of a slab.
    pub may_share: bool,
}

enum Memory {
    Whole(Owned),
    Part(Handle, Range<usize>),
}

struct State {
    idle: LruCache<Class, Vec<Memory>, FxBuildHasher>,
    idle_count: usize,
    /// The pool may always hold this many idle bytes; beyond it, as many as were ever in use at once.
    idle_allowance: u64,
    /// Its `pooled` leaves out the unused bytes of slabs.
    usage: MemoryUsage,
    slabs: Slabs,
}

impl State {
    /// Frees idle buffers, of the classes unused for longest, until at most this many bytes are idle.
    fn trim(&mut self, bytes: u64) {
        while self.usage.pooled > bytes || self.idle_count > MOST_IDLE_BUFFERS {
            let Some((class, buffers)) = self.idle.iter_mut().next_back() else { return };
            let Some(memory) = buffers.pop() else {
                self.idle.pop_lru();
                continue;
            };
            self.usage.pooled -= class.capacity as u64;
            self.idle_count -= 1;
            if let Memory::Part(slab, part) = memory {
                self.slabs.give_back(slab, part);
            }
        }
    }

    /// Whether the driver can be asked for this many more bytes, within the total.
    fn has_room(&self, bytes: usize) -> bool {
        self.usage.in_use + self.usage.pooled + self.slabs.unused_bytes() + bytes as u64 <= self.usage.total
    }

    /// Frees idle buffers as far as that takes.
    fn make_room(&mut self, bytes: usize) -> bool {
        let Some(spare) = self.usage.total.checked_sub(self.usage.in_use + bytes as u64) else { return false };
        self.trim(spare.saturating_sub(self.slabs.unused_bytes()));
        if !self.has_room(bytes) {
            self.trim(0);
        }
        self.has_room(bytes)
    }

    fn part_of_slab<E>(&mut self, bytes: usize, create: impl Fn(usize) -> Result<Owned, E>) -> Option<Memory> {
        let (slab, part) = self.slabs.take(bytes).or_else(|| {
            let size = self.slabs.next_size().filter(|&size| self.has_room(size))?;
            self.slabs.add(create(size).ok()?, size);
            self.slabs.take(bytes)
        })?;
        Some(Memory::Part(slab, part))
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
            slabs: Slabs::new(total),
        })))
    }

    fn hand_out(&self, state: &mut State, class: Class, memory: Memory) -> Buffer {
        state.usage.in_use += class.capacity as u64;
        state.usage.peak = state.usage.peak.max(state.usage.in_use);
        let (handle, start) = match &memory {
            Memory::Whole(whole) => (whole.handle, 0),
            Memory::Part(slab, part) => (*slab, part.start),
        };
        Buffer { handle, start, memory: Some(memory), class, pool: self.clone() }
    }

    pub fn reuse(&self, class: Class) -> Option<Buffer> {
        let mut state = self.0.lock();
        let memory = state.idle.get_mut(&class)?.pop()?;
        state.idle_count -= 1;
        state.usage.pooled -= class.capacity as u64;
        Some(self.hand_out(&mut state, class, memory))
    }

    /// Makes a new buffer within the total. `create` asks the driver for bytes. `None` means that there is no room.
    pub fn grow<E>(&self, class: Class, create: impl Fn(usize) -> Result<Owned, E>) -> Result<Option<Buffer>, E> {
        let mut state = self.0.lock();
        let fits_slab = class.may_share && Slabs::can_hold(class.capacity);
        let part = if fits_slab { state.part_of_slab(class.capacity, &create) } else { None };
        let memory = match part {
            Some(part) => part,
            None if state.make_room(class.capacity) => Memory::Whole(create(class.capacity)?),
            None => return Ok(None),
        };
        Ok(Some(self.hand_out(&mut state, class, memory)))
    }

    pub fn usage(&self) -> MemoryUsage {
        let state = self.0.lock();
        MemoryUsage { pooled: state.usage.pooled + state.slabs.unused_bytes(), ..state.usage }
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
    handle: Handle,
    start: usize,
    /// `None` only while it is being dropped.
    memory: Option<Memory>,
    class: Class,
    pool: Pool,
}

impl Buffer {
    /// In bytes; at least what was asked for.
    pub fn capacity(&self) -> usize {
        self.class.capacity
    }

    /// How many bytes past the pointer that a kernel is given it starts. Reads and writes add that by themselves.
    pub fn start(&self) -> usize {
        self.start
    }

    /// Whether a kernel is given the same pointer for both.
    pub fn has_pointer_of(&self, other: &Self) -> bool {
        self.handle == other.handle
    }

    pub(super) fn handle(&self) -> Handle {
        self.handle
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if is_forked() {
            return std::mem::forget((self.memory.take(), self.pool.clone()));
        }
        let mut state = self.pool.0.lock();
        state.idle.get_or_insert_mut(self.class, Vec::new).extend(self.memory.take());
        state.idle_count += 1;
        state.usage.in_use -= self.class.capacity as u64;
        state.usage.pooled += self.class.capacity as u64;
        let allowance = state.usage.peak.max(state.idle_allowance);
        state.trim(allowance);
    }
}
