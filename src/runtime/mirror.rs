//! The values of small device blocks, kept from an upload or a read so that the next read need not wait.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::memory::allocation;
use crate::schedule::Task;
use crate::tensor::View;

pub const MIRRORED_ELEMENTS: usize = 1 << 14;

/// A block's values at one of its versions.
pub type Mirror = Mutex<Option<(u64, Arc<[f32]>)>>;

pub fn version(view: &View) -> u64 {
    view.block().version.load(Relaxed)
}

/// Call it under the lock of the device's queue.
pub fn note_write(view: &View, task: &Task) {
    let version = version(view) + 1;
    view.block().version.store(version, Relaxed);
    if let Task::Upload(_, values) = task
        && values.len() <= MIRRORED_ELEMENTS
        && view.covers_block()
    {
        remember(view, version, values[..].into());
    }
}

pub fn remember(view: &View, version: u64, values: Arc<[f32]>) {
    *allocation(view).mirror.lock() = Some((version, values));
}

/// All the values of the view's block, if nothing has written to it since they were kept.
pub fn current(view: &View) -> Option<Arc<[f32]>> {
    let mirror = allocation(view).mirror.lock();
    mirror.as_ref().filter(|(kept, _)| *kept == version(view)).map(|(_, values)| values.clone())
}
