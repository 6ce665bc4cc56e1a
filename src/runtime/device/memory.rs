//! Allocation, on the host and on devices.

use std::sync::Arc;

use super::list::device;
use crate::error::{Error, Kind, Result, ensure};
use crate::runtime::device::Device;
use crate::runtime::state::allocation::device_memory;
use crate::runtime::state::capture;
use crate::runtime::state::pressure::{History, Pressure};
use crate::tensor::{Block, DType, HostMemory, Layout, Memory, Place, View};

/// Kernels index with 32 bits.
const MOST_DEVICE_ELEMENTS: usize = i32::MAX as usize;

pub(in crate::runtime) fn check_operand(place: Place, view: &View) -> Result<()> {
    ensure!(
        view.place() == place,
        "the tensors are on different devices, {place} and {}: copy one of them across first",
        view.place()
    );
    ensure!(
        place == Place::Host || view.len() <= MOST_DEVICE_ELEMENTS,
        "a tensor of size {} has more elements than a device can walk: the limit is 2^31 - 1",
        view.shape()
    );
    Ok(())
}

/// A device block's values are undefined, and a host block's are zero.
pub fn allocate(dtype: DType, place: Place, len: usize) -> Result<Arc<Block>> {
    static HOST_HISTORY: History = History::new();
    let bytes = len.saturating_mul(dtype.bytes());
    let memory = if len == 0 {
        Memory::None
    } else if place == Place::Host {
        let in_use = || HostMemory::in_use() as u64;
        let pressure = Pressure { history: &HOST_HISTORY, total: u64::MAX, in_use: &in_use, submit: &|| () };
        Memory::Host(pressure.allocate(|| HostMemory::allocate(bytes))?)
    } else if len > MOST_DEVICE_ELEMENTS {
        let message = format!("{len} elements are too many for one block of device memory: the limit is 2^31 - 1");
        return Err(Error::new(Kind::Memory, message));
    } else {
        let device = device(place)?;
        ensure!(
            dtype != DType::Double || device.profile.has_doubles,
            "{} has no double precision: use a ClTensor, or a DoubleTensor on the host",
            device.driver.info().name
        );
        let in_use = || device.driver.memory().in_use;
        let (history, total) = (&device.collections, device.driver.info().global_memory);
        let pressure = Pressure { history, total, in_use: &in_use, submit: &|| device.submit_queue() };
        let attempt = || pressure.allocate(|| device.buffer_for_block(bytes));
        device_memory(attempt().or_else(|error| if device.filters.release() { attempt() } else { Err(error) })?)
    };
    let block = Block::new(dtype, place, len, memory);
    capture::note_allocation(&block);
    Ok(block)
}

/// A dense view of a new block.
pub fn scratch(dtype: DType, place: Place, sizes: &[usize]) -> Result<View> {
    let layout = Layout::dense(sizes, 0)?;
    View::new(allocate(dtype, place, layout.len())?, layout)
}

/// A host vector for one transfer to or from a device.
///
/// # Safety
/// Every element must be written before any is read.
pub(in crate::runtime) unsafe fn transfer_buffer(device: &Device, dtype: DType, len: usize) -> Result<View> {
    let bytes = len * dtype.bytes();
    let memory = Memory::Host(match device.driver.pinned(bytes) {
        // SAFETY: the memory is page-aligned, has this many bytes, and is ours for as long as `pinned` lives.
        Some(pinned) => unsafe { HostMemory::lent(pinned.start(), Box::new(pinned)) },
        // SAFETY: the caller's promise.
        None => unsafe { HostMemory::for_transfer(bytes) }?,
    });
    View::new(Block::new(dtype, Place::Host, len, memory), Layout::dense(&[len], 0)?)
}

impl View {
    /// A dense view of a new block, of this view's type and in its place.
    pub fn scratch(&self, sizes: &[usize]) -> Result<View> {
        scratch(self.dtype(), self.place(), sizes)
    }
}
