//! The values of small device blocks, kept from an upload or a read so that the next read need not wait.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::allocation::allocation;
use crate::cpu::{self, Cells};
use crate::error::Result;
use crate::op::{Expr, Map};
use crate::schedule::{Operation, Task};
use crate::tensor::{Block, HostMemory, Layout, Memory, Place, View};

pub const MIRRORED_ELEMENTS: usize = 1 << 14;
/// A write of up to this many known values is made to the mirror too, so that `t[i] = t[j] + 1` never waits.
const MOST_PATCHED: usize = 64;

pub fn version(view: &View) -> u64 {
    view.block().version.load(Relaxed)
}

/// `version` is the task's number in the device's queue. Call it under the lock of that queue.
pub fn note_writes(task: &Task, version: u64) {
    match task {
        Task::Operation(Operation::Upload { to, from }) if to.len() <= MIRRORED_ELEMENTS && to.covers_block() => {
            remember(to, version, from);
        }
        Task::Operation(Operation::Upload { to, from }) if to.len() <= MOST_PATCHED => patch(to, version, from.expr()),
        Task::Operation(Operation::Map(Map { out, expr }))
            if expr.as_scalar().is_some() && out.len() <= MOST_PATCHED =>
        {
            patch(out, version, expr.clone());
        }
        _ => {}
    }
    task.each_written_block(|block| block.version.store(version, Relaxed));
}

/// Writes values to the mirror of a view's block, if that is current. If anything fails, the next read waits instead.
fn patch(view: &View, next_version: u64, values: Expr) {
    let mut mirror = allocation(view).mirror.lock();
    let Some((_, block)) = mirror.take_if(|(kept, _)| *kept == version(view)) else { return };
    let write = || {
        // An upload or a read may still be using the block.
        let block = if Arc::strong_count(&block) == 1 { block } else { duplicate(&block)? };
        cpu::assign(&Map::new(View::new(block.clone(), view.layout().clone())?, values)?)?;
        Result::Ok((next_version, block))
    };
    *mirror = write().ok();
}

fn duplicate(block: &Arc<Block>) -> Result<Arc<Block>> {
    let memory = Memory::Host(HostMemory::allocate(block.len * block.dtype.bytes())?);
    let copy = Block::new(block.dtype, Place::Host, block.len, memory);
    let whole = |block: &Arc<Block>| View::new(block.clone(), Layout::dense(&[block.len], 0)?);
    Cells::of(&whole(&copy)?)?.copy_from(Cells::of(&whole(block)?)?);
    Ok(copy)
}

/// `copy` is on the host, and nothing else will write to it again.
pub fn remember(view: &View, version: u64, copy: &View) {
    *allocation(view).mirror.lock() = Some((version, copy.block().clone()));
}

/// The same elements on the host, if nothing has written to the view's block since they were kept.
pub fn current(view: &View) -> Option<View> {
    let mirror = allocation(view).mirror.lock();
    let (_, block) = mirror.as_ref().filter(|(kept, _)| *kept == version(view))?;
    View::new(block.clone(), view.layout().clone()).ok()
}
