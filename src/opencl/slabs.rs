//! Slabs: large buffers of the driver's, each of which holds many small ones of ours.
//!
//! NVIDIA's driver spends about a microsecond on each buffer of a launch that it has not seen lately, and a fused kernel
//! may have forty. A few slabs stay in the processor's cache.

use std::ops::Range;

use range_alloc::RangeAllocator;

use super::api::{Handle, Owned};

/// A buffer of more bytes has enough work in it to hide the driver's cost.
const LARGEST_PART: usize = 2 << 20;
/// Parts start where the driver would start a buffer, so that wide loads stay aligned.
const ALIGNMENT: usize = 256;
const SMALLEST_SLAB: usize = 4 << 20;
const LARGEST_SLAB: usize = 256 << 20;
/// A new slab is this much smaller than all the others together, so that little of the memory lies unused.
const GROWTH_DIVISOR: usize = 8;
/// One live part keeps a whole slab, so slabs take no more than this share of the device's memory.
const SHARE_DIVISOR: u64 = 16;

struct Slab {
    memory: Owned,
    parts: RangeAllocator<usize>,
}

pub struct Slabs {
    slabs: Vec<Slab>,
    most_bytes: usize,
    bytes: usize,
    /// The bytes that are in no part.
    unused: usize,
}

impl Slabs {
    pub fn new(device_memory: u64) -> Self {
        Self { slabs: Vec::new(), most_bytes: (device_memory / SHARE_DIVISOR) as usize, bytes: 0, unused: 0 }
    }

    pub fn can_hold(bytes: usize) -> bool {
        bytes <= LARGEST_PART && bytes.is_multiple_of(ALIGNMENT)
    }

    pub fn unused_bytes(&self) -> u64 {
        self.unused as u64
    }

    /// The size that one more slab should have, if there may be another.
    pub fn next_size(&self) -> Option<usize> {
        let size = (self.bytes / GROWTH_DIVISOR).clamp(SMALLEST_SLAB, LARGEST_SLAB).next_multiple_of(LARGEST_PART);
        (self.bytes + size <= self.most_bytes).then_some(size)
    }

    pub fn add(&mut self, memory: Owned, size: usize) {
        self.slabs.push(Slab { memory, parts: RangeAllocator::new(0..size) });
        self.bytes += size;
        self.unused += size;
    }

    /// A slab and the place of a new part in it, if one has room.
    pub fn take(&mut self, bytes: usize) -> Option<(Handle, Range<usize>)> {
        let take_from = |slab: &mut Slab| Some((slab.memory.handle, slab.parts.allocate_range(bytes).ok()?));
        let part = self.slabs.iter_mut().find_map(take_from)?;
        self.unused -= bytes;
        Some(part)
    }

    /// A slab goes back to the driver with its last part.
    pub fn give_back(&mut self, slab: Handle, part: Range<usize>) {
        let at = self.slabs.iter().position(|own| own.memory.handle == slab).expect("a part keeps its slab");
        self.unused += part.len();
        let parts = &mut self.slabs[at].parts;
        parts.free_range(part);
        if parts.is_empty() {
            let size = parts.initial_range().len();
            self.slabs.remove(at);
            self.bytes -= size;
            self.unused -= size;
        }
    }
}
