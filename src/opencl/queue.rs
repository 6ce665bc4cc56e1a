//! The in-order command queue, and the host memory that its uploads are still reading.

use super::api::{Api, Failure, Handle, Owned, Status, call, check, create, query};
use super::info::Address;
use opencl3::event::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};
use std::collections::VecDeque;
use std::ptr::{null, null_mut};

const MOST_UPLOADS: usize = 1024;
const MOST_UPLOAD_BYTES: usize = 256 << 20;

struct Upload {
    event: Owned,
    data: Vec<f32>,
}

pub struct Queue {
    api: &'static Api,
    queue: Owned,
    uploads: VecDeque<Upload>,
    upload_bytes: usize,
    /// A command failed after it was accepted. Nobody knows what that spoiled, so no later result is trusted.
    lost: Option<Failure>,
}

impl Queue {
    pub fn new(Address { api, device, .. }: Address, context: Handle) -> Status<Self> {
        // SAFETY: the context was made for this device. The new reference goes to `Owned`.
        let queue =
            unsafe { Owned::new(create!(api, clCreateCommandQueue(context, device, 0))?, api.clReleaseCommandQueue) };
        Ok(Self { api, queue, uploads: VecDeque::new(), upload_bytes: 0, lost: None })
    }

    pub fn launch(&mut self, kernel: Handle, global: &[usize; 3], local: &[usize; 3]) -> Status {
        let (queue, global, local) = (self.queue.handle, global.as_ptr(), local.as_ptr());
        // SAFETY: both arrays have three sizes. What a kernel does stays on the device, within its author's care.
        unsafe {
            call!(self.api, clEnqueueNDRangeKernel(queue, kernel, 3, null(), global, local, 0, null(), null_mut()))
        }
    }

    /// Writes a few bytes, which makes a driver that allocates at first use do so now.
    pub fn touch(&mut self, memory: Handle) -> Status {
        static ZERO: [f32; 1] = [0.0];
        // SAFETY: the data are static.
        unsafe { self.enqueue_write(memory, 0, &ZERO, null_mut()) }
    }

    /// # Safety
    /// `data` must stay as it is until the command has ended, and `event` is null or a place for a handle.
    unsafe fn enqueue_write(&mut self, memory: Handle, offset: usize, data: &[f32], event: *mut Handle) -> Status {
        let (queue, size, data) = (self.queue.handle, size_of_val(data), data.as_ptr().cast());
        // SAFETY: the caller's promise; the driver checks the range against the buffer.
        unsafe {
            call!(self.api, clEnqueueWriteBuffer(queue, memory, CL_NON_BLOCKING, offset, size, data, 0, null(), event))
        }
    }

    /// Takes `data` if it succeeds. `offset` is in bytes.
    pub fn write(&mut self, memory: Handle, offset: usize, data: &mut Vec<f32>) -> Status {
        self.retire_uploads()?;
        while let Some(oldest) = self.uploads.front()
            && (self.uploads.len() >= MOST_UPLOADS || self.upload_bytes > MOST_UPLOAD_BYTES)
        {
            // SAFETY: one event, which we hold.
            unsafe { call!(self.api, clWaitForEvents(1, &oldest.event.handle)) }?;
            self.retire_oldest();
        }
        let mut event = Handle::NULL;
        // SAFETY: the elements stay where they are, in `uploads`, until the event has ended. The event goes to `Owned`.
        let event = unsafe {
            self.enqueue_write(memory, offset, data, &mut event)?;
            Owned::new(event, self.api.clReleaseEvent)
        };
        self.upload_bytes += size_of_val(data.as_slice());
        self.uploads.push_back(Upload { event, data: std::mem::take(data) });
        Ok(())
    }

    fn retire_oldest(&mut self) {
        self.upload_bytes -= self.uploads.pop_front().map_or(0, |upload| size_of_val(upload.data.as_slice()));
    }

    /// Frees the data of the uploads that have ended, and reports a command that failed.
    fn retire_uploads(&mut self) -> Status {
        while let Some(oldest) = self.uploads.front() {
            // SAFETY: we hold the event.
            let state: i32 =
                unsafe { query!(self.api, clGetEventInfo(oldest.event.handle, CL_EVENT_COMMAND_EXECUTION_STATUS)) }?;
            if state > CL_COMPLETE {
                break;
            }
            self.lost = self.lost.or(check("an earlier upload", state).err());
            self.retire_oldest();
        }
        self.lost.map_or(Ok(()), Err)
    }

    /// Each part is a buffer, an offset in bytes and a destination that is not empty.
    pub fn read<'a>(&mut self, parts: impl Iterator<Item = (Handle, usize, &'a mut [f32])>) -> Status {
        let (api, queue) = (self.api, self.queue.handle);
        let mut parts = parts.peekable();
        while let Some((memory, offset, data)) = parts.next() {
            let blocking = if parts.peek().is_some() { CL_NON_BLOCKING } else { CL_BLOCKING };
            let (size, data) = (size_of_val(data), data.as_mut_ptr().cast());
            // SAFETY: the destinations outlive this function, which waits before it returns: for the last read, which
            // the others precede, or else for the whole queue.
            let read = unsafe {
                call!(api, clEnqueueReadBuffer(queue, memory, blocking, offset, size, data, 0, null(), null_mut()))
            };
            if read.is_err() {
                return self.finish().and(read);
            }
        }
        self.retire_uploads()
    }

    pub fn flush(&mut self) -> Status {
        // SAFETY: we hold the queue.
        unsafe { call!(self.api, clFlush(self.queue.handle)) }
    }

    pub fn finish(&mut self) -> Status {
        // SAFETY: we hold the queue.
        unsafe { call!(self.api, clFinish(self.queue.handle)) }?;
        self.retire_uploads()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.finish().is_err() {
            // The driver may still be reading them.
            std::mem::forget(std::mem::take(&mut self.uploads));
        }
    }
}
