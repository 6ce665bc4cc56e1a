//! Lets a read overtake queued work that it does not depend on.
//!
//! A milestone is an event in the device's queue, with the number of the last task before it. Memory that no later
//! task writes can be read once the event has ended, through a second queue.

use std::collections::VecDeque;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use cl3::event::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS};
use opencl3::types::CL_BLOCKING;
use parking_lot::Mutex;

use super::api::{Api, BufferOffset, Handle, Owned, Status, call, check, create_queue, query};

/// A later milestone serves in place of one that is dropped.
const MOST_MILESTONES: usize = 64;

pub(super) struct Milestone {
    pub last_task: u64,
    pub event: Arc<Owned>,
    /// The commands before it that were not yet known to have succeeded.
    pub earlier: Vec<Arc<Owned>>,
}

#[derive(Default)]
pub(super) struct Milestones {
    list: Mutex<VecDeque<Arc<Milestone>>>,
    second_queue: Mutex<Option<Owned>>,
}

impl Milestones {
    pub fn add(&self, milestone: Milestone) {
        let mut list = self.list.lock();
        if list.len() == MOST_MILESTONES {
            list.pop_front();
        }
        list.push_back(Arc::new(milestone));
    }

    pub fn clear(&self) {
        self.list.lock().clear();
    }

    /// The first that follows a task.
    pub fn after(&self, task: u64) -> Option<Arc<Milestone>> {
        self.list.lock().iter().find(|milestone| milestone.last_task >= task).cloned()
    }

    /// Waits for a milestone, and then fills `data`.
    pub fn read(
        &self,
        (api, context, device): (&Api, Handle, Handle),
        milestone: &Milestone,
        (memory, offset): BufferOffset,
        data: &mut [u8],
    ) -> Status {
        // SAFETY: one event, which we hold.
        unsafe { call!(api, clWaitForEvents(1, &milestone.event.handle)) }?;
        for event in &milestone.earlier {
            // SAFETY: we hold the event.
            let state: i32 = unsafe { query!(api, clGetEventInfo(event.handle, CL_EVENT_COMMAND_EXECUTION_STATUS)) }?;
            check("an earlier command", state.min(CL_COMPLETE))?;
        }
        let mut slot = self.second_queue.lock();
        let queue = match &*slot {
            Some(queue) => queue.handle,
            None => slot.insert(create_queue(api, context, device, false)?).handle,
        };
        let (size, bytes) = (data.len(), data.as_mut_ptr().cast());
        // SAFETY: the read blocks, so `data` outlives it.
        unsafe {
            call!(api, clEnqueueReadBuffer(queue, memory, CL_BLOCKING, offset, size, bytes, 0, null(), null_mut()))
        }
    }
}
