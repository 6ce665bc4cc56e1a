//! The in-order command queue, and the commands in it that the host must follow to their end.

use super::api::{Api, BufferOffset, Failure, Handle, Owned, Status, call, check, create_queue, query};
use super::info::{Address, DeviceInfo};
use super::milestones::Milestone;
use super::pace::Pace;
use super::pinned::Mapped;
use super::profiler::{self, Switch};
use cl3::event::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS};
use cl3::event::{CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START};
use opencl3::error_codes::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
use opencl3::error_codes::{CL_INVALID_OPERATION, CL_MEM_OBJECT_ALLOCATION_FAILURE};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};
use std::collections::VecDeque;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::{Duration, Instant};

const MOST_FOLLOWED: usize = 1024;
const MOST_UPLOAD_BYTES: usize = 128 << 20;
/// A driver may take launches without end, at over a kilobyte each, however far behind its device is.
const MOST_LAUNCHES: usize = 4096;

/// The bytes of an upload, which the queue keeps until the driver has read them.
pub type Source = Box<dyn AsRef<[u8]> + Send>;

#[derive(Clone, Copy)]
pub struct Dispatch<'a> {
    /// In work-items: a multiple of `local`.
    pub global: [usize; 3],
    pub local: [usize; 3],
    pub label: &'a str,
    /// An estimate, in multiply-adds.
    pub work: f64,
    /// Whether ranges of the first dimension may be launched apart, each with a global offset.
    pub is_divisible: bool,
}

/// Some launches in a row.
#[derive(Clone, Copy, Default)]
struct Interval {
    launches: usize,
    work: f64,
}

/// An upload, the last launch of an interval, or any command while profiling. Only these are polled or waited for,
/// which is slow.
struct Followed {
    event: Arc<Owned>,
    /// The events of the launches since the last followed command, to be checked once this one has ended.
    earlier: Vec<Arc<Owned>>,
    /// What the driver may still be reading.
    source: Option<Source>,
    interval: Interval,
    /// Its name in the profile, and when it was queued.
    profiled: Option<(Box<str>, Duration)>,
}

pub struct CommandQueue {
    api: &'static Api,
    device: Handle,
    device_index: usize,
    context: Handle,
    queue: Owned,
    profiling: bool,
    /// One moment, on the profiler's clock and on the device's.
    clocks: Option<(Duration, u64)>,
    /// The length of a tick of the device's clock.
    tick_nanos: f64,
    followed: VecDeque<Followed>,
    /// Whether every launch has an event.
    checks_launches: bool,
    /// Those since the last followed command.
    unchecked: Vec<Arc<Owned>>,
    upload_bytes: usize,
    /// Those that end in a followed command, and the launches since the last of them.
    intervals: VecDeque<Interval>,
    unfollowed: Interval,
    /// When the last interval ended, if we saw it end.
    last_interval_end: Option<Instant>,
    pace: Arc<Pace>,
    /// A command failed after it was accepted. Nobody knows what that spoiled, so no later result is trusted.
    lost: Option<Failure>,
}

pub fn bytes_of(source: &Source) -> &[u8] {
    (**source).as_ref()
}

/// OpenCL's ticks are nanoseconds, but Apple's driver for its own processors counts at 24 MHz.
fn tick_nanos(info: &DeviceInfo) -> f64 {
    let is_apple_silicon = cfg!(all(target_os = "macos", target_arch = "aarch64"));
    if is_apple_silicon && info.platform_name == "Apple" { 125.0 / 3.0 } else { 1.0 }
}

impl CommandQueue {
    pub fn new(info: &DeviceInfo, device_index: usize, context: Handle, pace: Arc<Pace>) -> Status<Self> {
        let Address { api, device, .. } = info.address;
        Ok(Self {
            api,
            device,
            device_index,
            context,
            queue: create_queue(api, context, device, false)?,
            profiling: false,
            clocks: None,
            tick_nanos: tick_nanos(info),
            followed: VecDeque::new(),
            checks_launches: info.may_fail_silently(),
            unchecked: Vec::new(),
            upload_bytes: 0,
            intervals: VecDeque::new(),
            unfollowed: Interval::default(),
            last_interval_end: None,
            pace,
            lost: None,
        })
    }

    /// Has `command` enqueue itself, given the queue and null or the place for its event. If it succeeds, `source` is
    /// taken, and kept until it has ended. A `launch` gives the interval that it ends, or an empty one.
    #[inline]
    fn enqueue(
        &mut self,
        label: &str,
        source: &mut Option<Source>,
        launch: Option<Interval>,
        command: impl FnOnce(Handle, *mut Handle) -> Status,
    ) -> Status {
        if Switch::Profiling.is_on() != self.profiling {
            // A queue's properties are fixed, and one that profiles is slower.
            self.finish()?;
            self.queue = create_queue(self.api, self.context, self.device, !self.profiling)?;
            (self.profiling, self.clocks) = (!self.profiling, None);
        }
        let interval = launch.unwrap_or_default();
        let is_followed = source.is_some() || interval.launches > 0 || self.profiling;
        if is_followed {
            self.make_room()?;
        } else if launch.is_none() || !self.checks_launches {
            return command(self.queue.handle, null_mut());
        }
        let profiled = self.profiling.then(|| (label.into(), profiler::now()));
        let mut event = Handle::NULL;
        command(self.queue.handle, &mut event)?;
        // SAFETY: the command succeeded, so it left a new reference to its event.
        let event = Arc::new(unsafe { Owned::new(event, self.api.clReleaseEvent) });
        if !is_followed {
            self.unchecked.push(event);
            return Ok(());
        }
        self.upload_bytes += source.as_ref().map_or(0, |source| bytes_of(source).len());
        self.intervals.extend((interval.launches > 0).then_some(interval));
        let earlier = std::mem::take(&mut self.unchecked);
        self.followed.push_back(Followed { event, earlier, source: source.take(), interval, profiled });
        Ok(())
    }

    /// Whether the driver holds too much. One interval is always left to it, so that the device never runs dry.
    fn is_full(&self) -> bool {
        let launches: usize = self.intervals.iter().map(|interval| interval.launches).sum();
        let work: f64 = self.intervals.iter().map(|interval| interval.work).sum();
        self.followed.len() >= MOST_FOLLOWED
            || self.upload_bytes > MOST_UPLOAD_BYTES
            || (self.intervals.len() > 1 && (launches >= MOST_LAUNCHES || work > self.pace.backlog()))
    }

    fn make_room(&mut self) -> Status {
        self.retire()?;
        while let Some(oldest) = self.followed.front()
            && self.is_full()
        {
            // SAFETY: one event, which we hold.
            unsafe { call!(self.api, clWaitForEvents(1, &oldest.event.handle)) }?;
            // Having waited for the ends of two intervals in a row, we know how long the second took.
            let (interval, started, now) = (oldest.interval, self.last_interval_end, Instant::now());
            self.retire_oldest()?;
            if interval.launches > 0 {
                self.last_interval_end = Some(now);
            }
            if let Some(started) = started.filter(|_| interval.work >= self.pace.slice() / 2.0) {
                self.pace.observe(interval.work, now - started);
            }
        }
        self.lost.map_or(Ok(()), Err)
    }

    /// Lets go of the followed commands that have ended, and reports one that failed.
    fn retire(&mut self) -> Status {
        while let Some(oldest) = self.followed.front() {
            let state = self.state(&oldest.event)?;
            if state > CL_COMPLETE {
                break;
            }
            self.lost = self.lost.or(check("an earlier command", state).err());
            self.retire_oldest()?;
        }
        self.lost.map_or(Ok(()), Err)
    }

    /// Like `retire`, after a wait for every command.
    fn retire_all(&mut self) -> Status {
        self.unfollowed = Interval::default();
        self.lost = self.lost.or(self.first_failure(&self.unchecked)?);
        self.unchecked.clear();
        self.retire()
    }

    fn state(&self, event: &Owned) -> Status<i32> {
        // SAFETY: we hold the event.
        unsafe { query!(self.api, clGetEventInfo(event.handle, CL_EVENT_COMMAND_EXECUTION_STATUS)) }
    }

    fn first_failure(&self, launches: &[Arc<Owned>]) -> Status<Option<Failure>> {
        for event in launches {
            let code = self.state(event)?;
            if code < CL_COMPLETE {
                return Ok(Some(Failure { call: "an earlier launch", code }));
            }
        }
        Ok(None)
    }

    fn retire_oldest(&mut self) -> Status {
        let earlier = self.followed.front().map_or(&[][..], |oldest| &oldest.earlier);
        self.lost = self.lost.or(self.first_failure(earlier)?);
        let Some(Followed { event, source, interval, profiled, .. }) = self.followed.pop_front() else { return Ok(()) };
        self.upload_bytes -= source.as_ref().map_or(0, |source| bytes_of(source).len());
        if interval.launches > 0 {
            self.intervals.pop_front();
            self.last_interval_end = None;
        }
        if let Some((label, queued)) = profiled
            && let Err(failure) = self.add_to_profile(&event, &label, queued)
        {
            log::debug!("{label} is missing from the profile: {failure}");
        }
        Ok(())
    }

    fn add_to_profile(&mut self, event: &Owned, label: &str, queued: Duration) -> Status {
        let api = self.api;
        // SAFETY: we hold the event.
        let stamp = |name| -> Status<u64> { unsafe { query!(api, clGetEventProfilingInfo(event.handle, name)) } };
        let (start, end) = (stamp(CL_PROFILING_COMMAND_START)?, stamp(CL_PROFILING_COMMAND_END)?);
        let (host, device) = match self.clocks {
            Some(clocks) => clocks,
            None => *self.clocks.insert((queued, stamp(CL_PROFILING_COMMAND_QUEUED)?)),
        };
        let between =
            |earlier: u64, later: u64| Duration::from_nanos(later.saturating_sub(earlier)).mul_f64(self.tick_nanos);
        profiler::add_command(self.device_index, label, host + between(device, start), between(start, end));
        Ok(())
    }

    /// Work-items are numbered from `first` in the first dimension.
    pub fn launch(&mut self, kernel: Handle, dispatch: &Dispatch, first: usize) -> Status {
        let interval = Interval { launches: self.unfollowed.launches + 1, work: self.unfollowed.work + dispatch.work };
        let ends_interval = interval.launches >= MOST_LAUNCHES / 4 || interval.work >= self.pace.slice();
        let (followed, unfollowed) =
            if ends_interval { (interval, Interval::default()) } else { (Interval::default(), interval) };
        let (api, global, local) = (self.api, dispatch.global.as_ptr(), dispatch.local.as_ptr());
        let offset = [first, 0, 0];
        let offset = if first == 0 { null() } else { offset.as_ptr() };
        // SAFETY: the arrays have three sizes. What a kernel does to its buffers is within its author's care.
        self.enqueue(dispatch.label, &mut None, Some(followed), |queue, event| unsafe {
            call!(api, clEnqueueNDRangeKernel(queue, kernel, 3, offset, global, local, 0, null(), event))
        })?;
        self.unfollowed = unfollowed;
        if interval.work >= self.pace.slice() {
            // A watchdog times all that a driver submits at once. If this fails, the next wait says so.
            let _ = self.flush();
        }
        Ok(())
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

    /// Takes `source`, which is not empty, if it succeeds.
    pub fn write(&mut self, (memory, offset): BufferOffset, source: &mut Option<Source>) -> Status {
        let data = source.as_ref().map_or(&[][..], bytes_of);
        let (api, size, bytes) = (self.api, data.len(), data.as_ptr().cast());
        // SAFETY: `enqueue` keeps the bytes where they are until the command has ended.
        self.enqueue("copy to device", source, None, |queue, event| unsafe {
            call!(api, clEnqueueWriteBuffer(queue, memory, CL_NON_BLOCKING, offset, size, bytes, 0, null(), event))
        })
    }

    /// Marks the end of what is queued so far, by writing a word to `spare`. `None` where that would mislead.
    pub fn milestone(&mut self, last_task: u64, spare: BufferOffset) -> Option<Milestone> {
        (!self.profiling && self.write(spare, &mut Some(Box::new([0; 4]))).is_ok() && self.flush().is_ok())
            .then_some(())?;
        let events = self.followed.iter().flat_map(|command| command.earlier.iter().chain([&command.event]));
        Some(Milestone { last_task, event: self.followed.back()?.event.clone(), earlier: events.cloned().collect() })
    }

    /// # Safety
    /// The `size` bytes at `to` must stay alive and untouched until the command has ended.
    unsafe fn enqueue_read(&mut self, from: BufferOffset, to: *mut u8, size: usize, blocking: u32) -> Status {
        let (api, (memory, offset), bytes) = (self.api, from, to.cast());
        // SAFETY: the caller's promise.
        self.enqueue("copy to host", &mut None, None, |queue, event| unsafe {
            call!(api, clEnqueueReadBuffer(queue, memory, blocking, offset, size, bytes, 0, null(), event))
        })
    }

    /// As [`Self::read`], by way of pinned memory that has room for all the parts. A driver may wait for each read into
    /// ordinary memory by itself, which doubles the time that a value and a fault flag take.
    ///
    /// # Safety
    /// Only this queue uses `pinned`, which outlives it.
    pub unsafe fn read_through(&mut self, pinned: &Mapped, parts: &mut [(BufferOffset, &mut [u8])]) -> Status {
        let (count, mut next) = (parts.len(), pinned.start().as_ptr());
        for (number, (place, data)) in parts.iter().enumerate() {
            let blocking = if number + 1 == count { CL_BLOCKING } else { CL_NON_BLOCKING };
            // SAFETY: the part is inside the pinned memory, which is always there for the driver to write to.
            unsafe {
                self.enqueue_read(*place, next, data.len(), blocking)?;
                next = next.add(data.len());
            }
        }
        for (_, data) in parts.iter_mut().rev() {
            // SAFETY: the queue is in order, so every read has ended.
            unsafe {
                next = next.sub(data.len());
                next.copy_to_nonoverlapping(data.as_mut_ptr(), data.len());
            }
        }
        self.retire_all()
    }

    /// Fills destinations that are not empty, and waits once, for the last.
    pub fn read(&mut self, parts: &mut [(BufferOffset, &mut [u8])]) -> Status {
        let Some(((last_place, last), others)) = parts.split_last_mut() else { return Ok(()) };
        // If the wait fails there is no knowing when the driver will write the others, so they go to memory that can
        // be abandoned.
        let mut staged: Vec<Vec<u8>> = others.iter().map(|(_, data)| vec![0; data.len()]).collect();
        // SAFETY: `staged` is used or freed only after a wait has succeeded.
        let read = unsafe {
            (others.iter().zip(&mut staged))
                .try_for_each(|((place, _), data)| {
                    self.enqueue_read(*place, data.as_mut_ptr(), data.len(), CL_NON_BLOCKING)
                })
                .and_then(|()| self.enqueue_read(*last_place, last.as_mut_ptr(), last.len(), CL_BLOCKING))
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
        self.retire_all()
    }

    pub fn flush(&mut self) -> Status {
        // SAFETY: we hold the queue.
        unsafe { call!(self.api, clFlush(self.queue.handle)) }.inspect_err(|&failure| self.note_loss(failure))
    }

    pub fn finish(&mut self) -> Status {
        // SAFETY: we hold the queue.
        unsafe { call!(self.api, clFinish(self.queue.handle)) }.inspect_err(|&failure| self.note_loss(failure))?;
        self.retire_all()
    }

    /// A flush or a wait has no buffer or event of its own, so these codes speak of a command that was accepted.
    fn note_loss(&mut self, failure: Failure) {
        if matches!(failure.code, CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
            self.lost.get_or_insert(failure);
        }
    }

    /// Whether the one launch since the last wait was never started. Then nothing is lost.
    pub fn take_refusal(&mut self) -> bool {
        self.lost.take_if(|failure| failure.code == CL_INVALID_OPERATION).is_some()
    }

    pub fn is_lost(&self) -> bool {
        self.lost.is_some()
    }
}

impl Drop for CommandQueue {
    fn drop(&mut self) {
        if self.finish().is_err() {
            // The driver may still be reading their data.
            std::mem::forget(std::mem::take(&mut self.followed));
        }
    }
}
