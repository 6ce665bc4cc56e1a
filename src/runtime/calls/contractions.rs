//! Queues contractions, with the scratch memory that they will need.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::error::Result;
use crate::op::Contraction;
use crate::runtime::device::Device;
use crate::runtime::device::memory::scratch;
use crate::schedule::{Operation, QueuedContraction};
use crate::tensor::{Block, DType, Layout, View};

pub fn queue_contraction(device: &'static Device, op: Contraction) -> Result<()> {
    // The builds start now, so that those of a whole network run side by side.
    let (tiles, needs) = device
        .tiles
        .choice_and_needs(&op, &device.profile, |program, signature| _ = device.prepare(program, signature))?;
    let mut scratch = SmallVec::new();
    for (dtype, sizes) in &needs {
        scratch.push(workspace(device, *dtype, sizes, &scratch)?);
    }
    device.enqueue(Operation::Contraction(Box::new(QueuedContraction { op, tiles, scratch })));
    Ok(())
}

/// Scratch memory that is none of `taken`: that of a queued contraction if it will do, so that a long queue takes no
/// more memory than a short one.
pub(in crate::runtime) fn workspace(device: &Device, dtype: DType, sizes: &[usize], taken: &[View]) -> Result<View> {
    let layout = Layout::dense(sizes, 0)?;
    let is_free = |block: &Arc<Block>| !taken.iter().any(|view| Arc::ptr_eq(view.block(), block));
    let fits = |block: &Arc<Block>| block.dtype == dtype && block.len >= layout.len() && is_free(block);
    let mut workspaces = device.workspaces.lock();
    workspaces.retain(|block| block.strong_count() > 0);
    let held = workspaces.iter().filter_map(|block| block.upgrade()).filter(fits).min_by_key(|block| block.len);
    // Allocating may collect garbage, which must not be done under a lock.
    drop(workspaces);
    if let Some(block) = held {
        return View::new(block, layout);
    }
    let made = scratch(dtype, device.place(), sizes)?;
    device.workspaces.lock().push(Arc::downgrade(made.block()));
    Ok(made)
}
