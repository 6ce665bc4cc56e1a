//! Pinned host memory, which a card with memory of its own reads and writes many times as fast as ordinary memory.
//! A device that shares the host's memory gains too, as these buffers are mapped once and used again.

use std::ptr::NonNull;
use std::sync::Arc;

use parking_lot::Mutex;

use super::api::Owned;
use super::fork::is_forked;

/// The size of each buffer.
pub const PINNED_BYTES: usize = 4 << 20;
/// Smaller transfers gain too little to take a whole buffer. Smaller reads share one of this size.
pub(super) const LEAST_BYTES: usize = 256 << 10;
/// Enough for the backlog of uploads. The system cannot page these out.
const MOST_BUFFERS: usize = 56;

/// A buffer that stays mapped for as long as it lives.
pub(super) struct Mapped {
    pub address: usize,
    #[expect(dead_code, reason = "dropping it frees the memory")]
    pub buffer: Owned,
}

impl Mapped {
    pub fn start(&self) -> NonNull<u8> {
        NonNull::new(std::ptr::with_exposed_provenance_mut(self.address)).expect("a mapped buffer has an address")
    }
}

#[derive(Default)]
struct State {
    idle: Vec<Mapped>,
    made: usize,
}

#[derive(Clone, Default)]
pub(super) struct PinnedPool(Arc<Mutex<State>>);

impl PinnedPool {
    /// `None` if the transfer should go through ordinary memory.
    pub fn take(&self, bytes: usize, make: impl FnOnce() -> Option<Mapped>) -> Option<Pinned> {
        if !(LEAST_BYTES..=PINNED_BYTES).contains(&bytes) {
            return None;
        }
        let mut state = self.0.lock();
        let mut mapped = state.idle.pop();
        if mapped.is_none() && state.made < MOST_BUFFERS {
            state.made += 1;
            drop(state);
            mapped = make();
        }
        mapped.map(|mapped| Pinned { mapped: Some(mapped), pool: self.clone() })
    }
}

/// It returns to its pool when it is dropped.
pub struct Pinned {
    mapped: Option<Mapped>,
    pool: PinnedPool,
}

impl Pinned {
    pub fn start(&self) -> NonNull<u8> {
        self.mapped.as_ref().expect("it has its buffer until it is dropped").start()
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        if is_forked() {
            return std::mem::forget((self.mapped.take(), self.pool.clone()));
        }
        self.pool.0.lock().idle.extend(self.mapped.take());
    }
}
