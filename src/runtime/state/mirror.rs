//! The values of small device blocks, kept from an upload or a read so that the next read need not wait.

use std::sync::atomic::Ordering::Relaxed;

use super::allocation::allocation;
use crate::schedule::{Operation, Task};
use crate::tensor::View;

pub const MIRRORED_ELEMENTS: usize = 1 << 14;

pub fn version(view: &View) -> u64 {
    view.block().version.load(Relaxed)
}

/// `version` is the task's number in the device's queue. Call it under the lock of that queue.
pub fn note_writes(task: &Task, version: u64) {
    task.each_written_block(|block| block.version.store(version, Relaxed));
    if let Task::Operation(Operation::Upload { to, from }) = task
        && to.len() <= MIRRORED_ELEMENTS
        && to.covers_block()
    {
        remember(to, version, from);
    }
}

/// `copy` is on the host, and nothing will write to it again.
pub fn remember(view: &View, version: u64, copy: &View) {
    *allocation(view).mirror.lock() = Some((version, copy.block().clone()));
}

/// The same elements on the host, if nothing has written to the view's block since they were kept.
pub fn current(view: &View) -> Option<View> {
    let mirror = allocation(view).mirror.lock();
    let (_, block) = mirror.as_ref().filter(|(kept, _)| *kept == version(view))?;
    View::new(block.clone(), view.layout().clone()).ok()
}
