//! Allocation. Lua's collector cannot see these bytes, so it is run whenever their number has grown by much.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use super::device;
use super::mirror::Mirror;
use crate::error::{Error, Kind, Result};
use crate::opencl::Buffer;
use crate::tensor::{Block, DType, HostMemory, Layout, Memory, Place, View};

/// Kernels index with 32 bits.
pub const MOST_DEVICE_ELEMENTS: usize = i32::MAX as usize;
/// Growth below this never starts a collection.
const SLACK_BYTES: u64 = 128 << 20;

/// What a device block holds.
pub struct Allocation {
    pub buffer: Buffer,
    /// An operation that should have written it failed.
    pub is_lost: AtomicBool,
    pub(super) mirror: Mirror,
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

static COLLECTOR: OnceLock<fn()> = OnceLock::new();

/// `collect` frees the calling thread's unreachable tensors. It runs inside [`allocate`], so hold no lock across that.
pub fn set_collector(collect: fn()) {
    COLLECTOR.get_or_init(|| collect);
}

/// A device block's values are undefined, and a host block's are zero.
pub fn allocate(dtype: DType, place: Place, len: usize) -> Result<Arc<Block>> {
    static HOST_WATERMARK: AtomicU64 = AtomicU64::new(0);
    let bytes = len.saturating_mul(dtype.bytes());
    let memory = if len == 0 {
        Memory::None
    } else if place == Place::Host {
        let in_use = || HostMemory::in_use() as u64;
        Memory::Host(under_pressure(&HOST_WATERMARK, in_use, || (), || HostMemory::allocate(bytes))?)
    } else if len > MOST_DEVICE_ELEMENTS {
        let message = format!("{len} elements are too many for one block of device memory: the limit is 2^31 - 1");
        return Err(Error::new(Kind::Memory, message));
    } else {
        let device = device(place)?;
        let in_use = || device.driver.memory().in_use;
        let buffer = under_pressure(&device.watermark, in_use, || device.submit(), || device.driver.allocate(bytes))?;
        let (is_lost, mirror) = Default::default();
        Memory::Device(Box::new(Allocation { buffer, is_lost, mirror }))
    };
    Ok(Block::new(dtype, place, len, memory))
}

/// `watermark` is what the last collection left in use. Recorded work holds on to its operands until `submit`.
fn under_pressure<T>(
    watermark: &AtomicU64,
    in_use: impl Fn() -> u64,
    submit: impl Fn(),
    attempt: impl Fn() -> Result<T>,
) -> Result<T> {
    let reclaim = || {
        COLLECTOR.get().iter().for_each(|collect| collect());
        submit();
        watermark.store(in_use(), Ordering::Relaxed);
    };
    let level = watermark.load(Ordering::Relaxed);
    let has_grown = || in_use() > level + SLACK_BYTES.max(level / 2);
    // A collection walks all of Lua's heap, and is of no use against scratch memory.
    if has_grown() {
        submit();
        if has_grown() {
            reclaim();
        }
    }
    attempt().or_else(|error| {
        if error.kind != Kind::Memory {
            return Err(error);
        }
        reclaim();
        attempt()
    })
}

/// A dense view of a new block.
pub fn scratch(dtype: DType, place: Place, sizes: &[usize]) -> Result<View> {
    let layout = Layout::dense(sizes, 0)?;
    View::new(allocate(dtype, place, layout.len())?, layout)
}

impl View {
    /// A dense view of a new block, of this view's type and in its place.
    pub fn scratch(&self, sizes: &[usize]) -> Result<View> {
        scratch(self.dtype(), self.place(), sizes)
    }
}
