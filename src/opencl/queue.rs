//! The in-order command queue, and the commands in it that the host must follow to their end.

use super::api::{Api, Failure, Handle, Owned, Status, call, check, create, query};
use super::info::Address;
use super::recorder::{self, Switch};
use cl3::event::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS};
use cl3::event::{CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START};
use opencl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
use opencl3::error_codes::{CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_MEM_OBJECT_ALLOCATION_FAILURE};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};
use std::collections::VecDeque;
use std::ptr::{null, null_mut};
use std::time::Duration;

const MOST_FOLLOWED: usize = 1024;
const MOST_UPLOAD_BYTES: usize = 256 << 20;
/// A driver may take launches without end, at over a kilobyte each, however far behind its device is.
const MOST_UNAWAITED_LAUNCHES: usize = 4096;

/// An upload, or any command while profiling. Others have no event, as that would slow them.
struct Followed {
    event: Owned,
    /// What the driver may still be reading.
    data: Vec<f32>,
    /// Its name in the profile, and when it was queued.
    profiled: Option<(Box<str>, Duration)>,
}

/// A place in a buffer, in bytes.
pub type Place = (Handle, usize);

pub struct Queue {
    api: &'static Api,
    device: Handle,
    device_index: usize,
    context: Handle,
    queue: Owned,
    profiling: bool,
    /// One moment, on the recorder's clock and on the device's.
    clocks: Option<(Duration, u64)>,
    followed: VecDeque<Followed>,
    upload_bytes: usize,
    unawaited_launches: usize,
    /// A command failed after it was accepted. Nobody knows what that spoiled, so no later result is trusted.
    lost: Option<Failure>,
}

/// A queue keeps its context alive.
fn create_queue(api: &Api, context: Handle, device: Handle, profiling: bool) -> Status<Owned> {
    let properties = if profiling { CL_QUEUE_PROFILING_ENABLE } else { 0 };
    // SAFETY: the context was made for this device. The new reference goes to `Owned`.
    unsafe {
        Ok(Owned::new(create!(api, clCreateCommandQueue(context, device, properties))?, api.clReleaseCommandQueue))
    }
}

impl Queue {
    pub fn new(Address { api, device, .. }: Address, device_index: usize, context: Handle) -> Status<Self> {
        Ok(Self {
            api,
            device,
            device_index,
            context,
            queue: create_queue(api, context, device, false)?,
            profiling: false,
            clocks: None,
            followed: VecDeque::new(),
            upload_bytes: 0,
            unawaited_launches: 0,
            lost: None,
        })
    }

    /// Has `command` enqueue itself, given the queue and null or the place for its event. If it succeeds, `data` is
    /// taken, and kept until it has ended.
    #[inline]
    fn enqueue(
        &mut self,
        label: &str,
        data: &mut Vec<f32>,
        command: impl FnOnce(Handle, *mut Handle) -> Status,
    ) -> Status {
        if Switch::Profiling.is_on() != self.profiling {
            // A queue's properties are fixed, and one that profiles is slower.
            self.finish()?;
            self.queue = create_queue(self.api, self.context, self.device, !self.profiling)?;
            (self.profiling, self.clocks) = (!self.profiling, None);
        }
        if data.is_empty() && !self.profiling {
            return command(self.queue.handle, null_mut());
        }
        self.make_room()?;
        let profiled = self.profiling.then(|| (label.into(), recorder::now()));
        let mut event = Handle::NULL;
        command(self.queue.handle, &mut event)?;
        // SAFETY: the command succeeded, so it left a new reference to its event.
        let event = unsafe { Owned::new(event, self.api.clReleaseEvent) };
        self.upload_bytes += size_of_val(data.as_slice());
        self.followed.push_back(Followed { event, data: std::mem::take(data), profiled });
        Ok(())
    }

    fn make_room(&mut self) -> Status {
        self.retire()?;
        while let Some(oldest) = self.followed.front()
            && (self.followed.len() >= MOST_FOLLOWED || self.upload_bytes > MOST_UPLOAD_BYTES)
        {
            // SAFETY: one event, which we hold.
            unsafe { call!(self.api, clWaitForEvents(1, &oldest.event.handle)) }?;
            self.retire_oldest();
        }
        Ok(())
    }

    /// Lets go of the followed commands that have ended, and reports one that failed.
    fn retire(&mut self) -> Status {
        while let Some(oldest) = self.followed.front() {
            // SAFETY: we hold the event.
            let state: i32 =
                unsafe { query!(self.api, clGetEventInfo(oldest.event.handle, CL_EVENT_COMMAND_EXECUTION_STATUS)) }?;
            if state > CL_COMPLETE {
                break;
            }
            self.lost = self.lost.or(check("an earlier command", state).err());
            self.retire_oldest();
        }
        self.lost.map_or(Ok(()), Err)
    }

    fn retire_oldest(&mut self) {
        let Some(Followed { event, data, profiled }) = self.followed.pop_front() else { return };
        self.upload_bytes -= size_of_val(data.as_slice());
        if let Some((label, queued)) = profiled
            && let Err(failure) = self.record(&event, &label, queued)
        {
            log::debug!("{label} is missing from the profile: {failure}");
        }
    }

    fn record(&mut self, event: &Owned, label: &str, queued: Duration) -> Status {
        let api = self.api;
        // SAFETY: we hold the event.
        let stamp = |name| -> Status<u64> { unsafe { query!(api, clGetEventProfilingInfo(event.handle, name)) } };
        let (start, end) = (stamp(CL_PROFILING_COMMAND_START)?, stamp(CL_PROFILING_COMMAND_END)?);
        let (host, device) = match self.clocks {
            Some(clocks) => clocks,
            None => *self.clocks.insert((queued, stamp(CL_PROFILING_COMMAND_QUEUED)?)),
        };
        let between = |earlier: u64, later: u64| Duration::from_nanos(later.saturating_sub(earlier));
        recorder::record_command(self.device_index, label, host + between(device, start), between(start, end));
        Ok(())
    }

    pub fn launch(&mut self, kernel: Handle, global: &[usize; 3], local: &[usize; 3], label: &str) -> Status {
        if self.unawaited_launches >= MOST_UNAWAITED_LAUNCHES {
            self.finish()?;
        }
        self.unawaited_launches += 1;
        let (api, global, local) = (self.api, global.as_ptr(), local.as_ptr());
        // SAFETY: both arrays have three sizes. What a kernel does to its buffers is within its author's care.
        self.enqueue(label, &mut Vec::new(), |queue, event| unsafe {
            call!(api, clEnqueueNDRangeKernel(queue, kernel, 3, null(), global, local, 0, null(), event))
        })
    }

    /// Writes a few bytes, which makes a driver that allocates at first use do so now.
    pub fn touch(&mut self, memory: Handle) -> Status {
        static ZERO: [u8; 4] = [0; 4];
        let (queue, bytes) = (self.queue.handle, ZERO.as_ptr().cast());
        // SAFETY: the four bytes are static.
        unsafe {
            call!(self.api, clEnqueueWriteBuffer(queue, memory, CL_NON_BLOCKING, 0, 4, bytes, 0, null(), null_mut()))
        }
    }

    /// Takes `data`, which is not empty, if it succeeds.
    pub fn write(&mut self, (memory, offset): Place, data: &mut Vec<f32>) -> Status {
        let (api, size, bytes) = (self.api, size_of_val(data.as_slice()), data.as_ptr().cast());
        // SAFETY: `enqueue` keeps the elements where they are until the command has ended.
        self.enqueue("copy to device", data, |queue, event| unsafe {
            call!(api, clEnqueueWriteBuffer(queue, memory, CL_NON_BLOCKING, offset, size, bytes, 0, null(), event))
        })
    }

    /// # Safety
    /// Unless it waits, `data` must stay alive and untouched until the command has ended.
    unsafe fn enqueue_read(&mut self, (memory, offset): Place, data: &mut [f32], blocking: u32) -> Status {
        let (api, size, bytes) = (self.api, size_of_val(data), data.as_mut_ptr().cast());
        // SAFETY: the caller's promise.
        self.enqueue("copy to host", &mut Vec::new(), |queue, event| unsafe {
            call!(api, clEnqueueReadBuffer(queue, memory, blocking, offset, size, bytes, 0, null(), event))
        })
    }

    /// Fills destinations that are not empty, and waits once, for the last.
    pub fn read(&mut self, parts: &mut [(Place, &mut [f32])]) -> Status {
        let Some(((last_place, last), others)) = parts.split_last_mut() else { return Ok(()) };
        // If the wait fails there is no knowing when the driver will write the others, so they go to memory that can
        // be abandoned.
        let mut staged: Vec<Vec<f32>> = others.iter().map(|(_, data)| vec![0.0; data.len()]).collect();
        // SAFETY: `staged` is used or freed only after a wait has succeeded.
        let read = unsafe {
            (others.iter().zip(&mut staged))
                .try_for_each(|((place, _), data)| self.enqueue_read(*place, data, CL_NON_BLOCKING))
                .and_then(|()| self.enqueue_read(*last_place, last, CL_BLOCKING))
        };
        if read.is_err() {
            if self.finish().is_err() {
                std::mem::forget(staged);
            }
            return read;
        }
        for ((_, data), staged) in others.iter_mut().zip(staged) {
            data.copy_from_slice(&staged);
        }
        self.unawaited_launches = 0;
        self.retire()
    }

    pub fn flush(&mut self) -> Status {
        // SAFETY: we hold the queue.
        unsafe { call!(self.api, clFlush(self.queue.handle)) }.inspect_err(|&failure| self.note_loss(failure))
    }

    pub fn finish(&mut self) -> Status {
        // SAFETY: we hold the queue.
        unsafe { call!(self.api, clFinish(self.queue.handle)) }.inspect_err(|&failure| self.note_loss(failure))?;
        self.unawaited_launches = 0;
        self.retire()
    }

    /// A flush or a wait has no buffer or event of its own, so these codes speak of a command that was accepted.
    fn note_loss(&mut self, failure: Failure) {
        if matches!(failure.code, CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
            self.lost.get_or_insert(failure);
        }
    }

    pub fn is_lost(&self) -> bool {
        self.lost.is_some()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.finish().is_err() {
            // The driver may still be reading their data.
            std::mem::forget(std::mem::take(&mut self.followed));
        }
    }
}
