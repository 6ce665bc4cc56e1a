//! An open device: one context, one in-order queue and one pool of memory.

use super::api::{BufferOffset, Failure, Owned, Status, create, serialise_calls};
use super::catalog;
use super::info::{Address, DeviceInfo};
use super::milestones::Milestones;
use super::pace::Pace;
use super::pinned::{LEAST_BYTES, Mapped, PINNED_BYTES, Pinned, PinnedPool};
use super::pool::{Buffer, Class, MemoryUsage, Pool, size_class};
use super::profiler::{Switch, Track, timed, trace};
use super::program::{Arg, Kernel, Program};
use super::queue::{CommandQueue, Dispatch, Source, bytes_of};
use super::watchdog::Watchdog;
use crate::environment::setting;
use crate::error::{Error, Kind, Result, ensure, invalid};
use bytesize::ByteSize;
use opencl3::error_codes::{CL_INVALID_OPERATION, CL_OUT_OF_RESOURCES};
use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE};
use opencl3::types::CL_BLOCKING;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::ptr::{null, null_mut};
use std::sync::{Arc, OnceLock};

pub struct Device {
    index: usize,
    info: &'static DeviceInfo,
    /// Locked after the pool, when both are.
    queue: Mutex<CommandQueue>,
    milestones: Milestones,
    pool: Pool,
    pinned: PinnedPool,
    /// Made for the first small read. Only the queue uses it.
    for_small_reads: OnceLock<Option<Mapped>>,
    pace: Arc<Pace>,
    watchdog: Watchdog,
    context: Owned,
}

impl Device {
    pub fn open(index: usize) -> Result<Self> {
        Self::new(index, catalog::info(index)?)
    }

    pub(super) fn new(index: usize, info: &'static DeviceInfo) -> Result<Self> {
        if info.is_simulator() {
            serialise_calls();
        }
        let pool = Pool::new(memory_limit()?.min(info.global_memory), info.integrated);
        let refused = |failure| Error::new(Kind::Driver, format!("cannot open {}: {failure}", info.name));
        let Address { api, device, .. } = info.address;
        // The device implies its platform, and a loader refuses one that it did not find itself.
        // SAFETY: one device, no properties and no callback. The new reference goes to `Owned`.
        let context = unsafe {
            let context = create!(api, clCreateContext(null(), 1, &device, null(), null_mut())).map_err(refused)?;
            Owned::new(context, api.clReleaseContext)
        };
        let pace = Arc::new(Pace::new(info));
        let queue = Mutex::new(CommandQueue::new(info, index, context.handle, pace.clone()).map_err(refused)?);
        log::debug!("opened device {}, {}", index + 1, info.name);
        Ok(Self {
            index,
            info,
            queue,
            milestones: Milestones::default(),
            pool,
            pinned: PinnedPool::default(),
            for_small_reads: OnceLock::new(),
            pace,
            watchdog: Watchdog::new(info)?,
            context,
        })
    }

    pub fn info(&self) -> &'static DeviceInfo {
        self.info
    }

    pub fn pace(&self) -> &Pace {
        &self.pace
    }

    /// Whether it has abandoned work that it had accepted, after which nothing runs on it.
    pub fn is_lost(&self) -> bool {
        self.queue.lock().is_lost()
    }

    /// A buffer that starts where a kernel's pointer to it does.
    pub fn allocate(&self, bytes: usize) -> Result<Buffer> {
        self.allocate_in_pool(bytes, false)
    }

    /// A buffer that may be a part of a slab, so that kernels must add its `start`.
    pub fn allocate_in_slab(&self, bytes: usize) -> Result<Buffer> {
        self.allocate_in_pool(bytes, true)
    }

    fn allocate_in_pool(&self, bytes: usize, may_share: bool) -> Result<Buffer> {
        let largest = self.info.max_allocation.min(isize::MAX as u64) as usize;
        if bytes > largest {
            let limit = format!("the largest buffer that it allows is {}", ByteSize(largest as u64));
            return Err(self.out_of_memory(bytes, &limit));
        }
        trace(self.index, "allocate", bytes);
        let exact = Class { capacity: bytes.max(1).next_multiple_of(size_of::<f32>()), may_share };
        let rounded = Class { capacity: size_class(bytes).min(largest), may_share };
        // The simulator sees an overrun only if it leaves the buffer.
        let class = if self.info.is_simulator() { exact } else { rounded };
        if let Some(buffer) = self.pool.reuse(class) {
            return Ok(buffer);
        }
        let create = |bytes| timed(Track::Host, "allocate", "", || self.create_buffer(bytes));
        let grow = |class| self.pool.grow(class, create);
        let first = grow(class);
        // When memory is short, rounding up must not be what makes a request fail.
        let created = match first {
            Ok(None) => self.pool.reuse(exact).map_or_else(|| grow(exact), |buffer| Ok(Some(buffer))),
            Err(failure) if may_be_memory(failure) => self.reclaim(failure).and_then(|()| grow(exact)),
            _ => first,
        };
        match created {
            Ok(Some(buffer)) => Ok(buffer),
            Ok(None) if self.memory().total < self.info.global_memory => {
                Err(self.out_of_memory(bytes, "the limit is CLTORCH_MEMORY_LIMIT"))
            }
            Ok(None) => Err(self.out_of_memory(bytes, "the device is full")),
            Err(failure) if may_be_memory(failure) => Err(self.out_of_memory(bytes, &failure.to_string())),
            Err(failure) => Err(self.explain("allocating memory", failure)),
        }
    }

    fn create_buffer(&self, bytes: usize) -> Status<Owned> {
        let api = self.info.address.api;
        // SAFETY: no host memory is involved. The new reference goes to `Owned`.
        let memory = unsafe {
            let memory = create!(api, clCreateBuffer(self.context.handle, CL_MEM_READ_WRITE, bytes, null_mut()))?;
            Owned::new(memory, api.clReleaseMemObject)
        };
        self.queue.lock().touch(memory.handle)?;
        Ok(memory)
    }

    /// A mapped buffer for a transfer of this size, if that would be quicker than new memory and one can be had.
    pub fn pinned(&self, bytes: usize) -> Option<Pinned> {
        if self.info.is_simulator() { None } else { self.pinned.take(bytes, || self.map_buffer(PINNED_BYTES)) }
    }

    /// Mapping waits for its queue, so it has one of its own.
    fn map_buffer(&self, bytes: usize) -> Option<Mapped> {
        let Address { api, device, .. } = self.info.address;
        let (map, context) = (api.clEnqueueMapBuffer?, self.context.handle);
        let (kind, access) = (CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: no host memory or event is passed in, the whole buffer is mapped, and each new reference goes to `Owned`.
        unsafe {
            let queue =
                Owned::new(create!(api, clCreateCommandQueue(context, device, 0)).ok()?, api.clReleaseCommandQueue);
            let buffer = create!(api, clCreateBuffer(context, kind, bytes, null_mut())).ok()?;
            let buffer = Owned::new(buffer, api.clReleaseMemObject);
            let start = map(queue.handle, buffer.handle, CL_BLOCKING, access, 0, bytes, 0, null(), null_mut(), &mut 0);
            (!start.is_null()).then(|| Mapped { address: start.expose_provenance(), buffer })
        }
    }

    /// Gives the driver back all that it can have. It frees a buffer only once the commands that use it have ended.
    fn reclaim(&self, cause: Failure) -> Status {
        log::debug!("{cause}: emptying the pool to try again");
        self.pool.empty();
        self.queue.lock().finish()
    }

    /// Runs a command, and once more if a driver that allocates late had no memory for it.
    fn submit(
        &self,
        what: &str,
        retry: fn(Failure) -> bool,
        mut command: impl FnMut(&mut CommandQueue) -> Status,
    ) -> Result<()> {
        let first = command(&mut self.queue.lock());
        match first {
            Err(failure) if retry(failure) => self.reclaim(failure).and_then(|()| command(&mut self.queue.lock())),
            _ => first,
        }
        .map_err(|failure| self.explain(what, failure))
    }

    #[cold]
    fn explain(&self, what: &str, failure: Failure) -> Error {
        let name = &self.info.name;
        if self.is_lost() {
            let advice = "What the device holds can no longer be trusted: restart from a checkpoint";
            let cause = if failure.is_out_of_memory() { ", for lack of memory" } else { "" };
            Error::new(Kind::Driver, format!("{what}: {name} abandoned queued work{cause} ({failure}). {advice}"))
        } else if failure.is_out_of_memory() {
            let in_use = ByteSize(self.memory().in_use);
            Error::new(Kind::Memory, format!("{what}: out of memory on {name}, with {in_use} in use ({failure})"))
        } else {
            Error::new(Kind::Driver, format!("{what} on {name}: {failure}"))
        }
    }

    #[cold]
    fn out_of_memory(&self, bytes: usize, cause: &str) -> Error {
        let MemoryUsage { in_use, total, .. } = self.memory();
        let [asked, available, in_use, total] = [bytes as u64, total - in_use, in_use, total].map(ByteSize);
        let figures = format!("asked for {asked}, with {in_use} in use and {available} of {total} available");
        Error::new(Kind::Memory, format!("out of memory on {}: {figures} ({cause})", self.info.name))
    }

    pub fn memory(&self) -> MemoryUsage {
        self.pool.usage()
    }

    pub fn empty_pool(&self) {
        self.pool.empty();
    }

    pub fn reset_peak(&self) {
        self.pool.reset_peak();
    }

    /// Builds a program, or loads it from the disk cache. `name` is for messages.
    pub fn build(&self, name: &str, source: &str) -> Result<Program> {
        timed(Track::Compiler, "build", name, || Program::build(self.info, self.context.handle, name, source))
    }

    /// Queues a kernel, whose grid must not be empty.
    pub fn launch(&self, kernel: &mut Kernel, args: &[Arg], dispatch: &Dispatch) -> Result<()> {
        timed(Track::Host, "launch", dispatch.label, || {
            if dispatch.is_divisible && !self.watchdog.allows(dispatch.work, kernel.rate) {
                return self.launch_in_pieces(kernel, args, dispatch);
            }
            if kernel.on_trial || Switch::Finish.is_on() {
                self.wait(dispatch.label)?;
                return self.launch_and_wait(kernel, args, dispatch, 0);
            }
            self.submit(dispatch.label, may_be_memory, |queue| queue.launch(kernel.bind(args)?, dispatch, 0))
        })
    }

    #[cold]
    fn launch_in_pieces(&self, kernel: &mut Kernel, args: &[Arg], whole: &Dispatch) -> Result<()> {
        self.wait(whole.label)?;
        let (size, groups, mut rate) = (whole.local[0], whole.global[0] / whole.local[0], kernel.rate);
        self.watchdog.run_in_pieces(groups, whole.work, &mut rate, |range| {
            let mut piece = Dispatch { work: whole.work * range.len() as f64 / groups as f64, ..*whole };
            piece.global[0] = range.len() * size;
            let outcome = self.launch_and_wait(kernel, args, &piece, range.start * size);
            if range.start == 0 { outcome } else { outcome.map_err(incomplete) }
        })?;
        kernel.rate = rate;
        Ok(())
    }

    /// The queue must be idle, so that a failure is this launch's own.
    #[cold]
    fn launch_and_wait(&self, kernel: &mut Kernel, args: &[Arg], dispatch: &Dispatch, first: usize) -> Result<()> {
        let label = dispatch.label;
        self.submit(label, may_be_memory, |queue| queue.launch(kernel.bind(args)?, dispatch, first))?;
        let outcome = self.wait(label);
        if self.info.refuses_on_events() && self.queue.lock().take_refusal() {
            return Err(self.explain(label, Failure { call: "the launch", code: CL_INVALID_OPERATION }));
        }
        kernel.on_trial &= outcome.is_err();
        outcome.map_err(incomplete)
    }

    /// Queues an upload, without waiting for it. `offset` is in bytes.
    pub fn write(&self, buffer: &Buffer, offset: usize, source: Source) -> Result<()> {
        let size = bytes_of(&source).len();
        if size == 0 {
            return Ok(());
        }
        let (place, mut source) = (place(buffer, offset, size)?, Some(source));
        trace(self.index, "copy to device", size);
        timed(Track::Host, "copy to device", "", || {
            self.submit("writing data", may_be_memory, |queue| queue.write(place, &mut source))
        })
    }

    /// Downloads each part from its buffer and offset in bytes, waiting once for them all.
    pub fn read(&self, parts: &mut [(&Buffer, usize, &mut [u8])]) -> Result<()> {
        let mut reads = SmallVec::<[_; 4]>::new();
        for (buffer, offset, data) in parts.iter_mut().filter(|part| !part.2.is_empty()) {
            trace(self.index, "copy to host", size_of_val(*data));
            reads.push((place(buffer, *offset, data.len())?, &mut **data));
        }
        self.milestones.clear();
        // All but the last are copied once more.
        reads.sort_by_key(|(_, data)| data.len());
        let is_small = reads.iter().map(|(_, data)| data.len()).sum::<usize>() <= LEAST_BYTES;
        let map = || self.for_small_reads.get_or_init(|| self.map_buffer(LEAST_BYTES)).as_ref();
        let pinned = (is_small && !self.info.is_simulator()).then(map).flatten();
        let read = |queue: &mut CommandQueue| match pinned {
            // SAFETY: it is made for this queue alone, and dropped after it.
            Some(pinned) => unsafe { queue.read_through(pinned, &mut reads) },
            None => queue.read(&mut reads),
        };
        // CL_OUT_OF_RESOURCES is no reason to try again here: it is how drivers report that an earlier kernel failed.
        timed(Track::Host, "wait and copy to host", "", || self.submit("reading data", Failure::is_out_of_memory, read))
    }

    /// Notes that every task up to `last_task` is in the queue by now. It overwrites four bytes of `spare`.
    pub fn add_milestone(&self, last_task: u64, spare: &Buffer) {
        if let Some(milestone) = self.queue.lock().milestone(last_task, (spare.handle(), spare.start())) {
            self.milestones.add(milestone);
        }
    }

    /// Downloads what `writer` was the last task to write, without waiting for the work after the next milestone.
    /// False if there is none, or if anything goes wrong: an ordinary read then says what.
    pub fn read_early(&self, writer: u64, buffer: &Buffer, offset: usize, data: &mut [u8]) -> bool {
        let (Some(milestone), Ok(from)) = (self.milestones.after(writer), place(buffer, offset, data.len())) else {
            return false;
        };
        let Address { api, device, .. } = self.info.address;
        trace(self.index, "copy to host", data.len());
        let read = || self.milestones.read((api, self.context.handle, device), &milestone, from, data);
        timed(Track::Host, "wait and copy to host", "", read).is_ok()
    }

    /// Has the device start on what is queued.
    pub fn flush(&self) -> Result<()> {
        self.run("starting the queue", CommandQueue::flush)
    }

    /// Waits for all that is queued.
    pub fn finish(&self) -> Result<()> {
        timed(Track::Host, "wait", "", || self.wait("waiting for the queue"))
    }

    fn wait(&self, what: &str) -> Result<()> {
        self.milestones.clear();
        self.run(what, CommandQueue::finish)
    }

    fn run(&self, what: &str, command: impl FnOnce(&mut CommandQueue) -> Status) -> Result<()> {
        let status = command(&mut self.queue.lock());
        status.map_err(|failure| self.explain(what, failure))
    }
}

/// CL_OUT_OF_RESOURCES is what some drivers say for a lack of memory, and others for a kernel that went wrong.
fn may_be_memory(failure: Failure) -> bool {
    failure.is_out_of_memory() || failure.code == CL_OUT_OF_RESOURCES
}

fn incomplete(error: Error) -> Error {
    Error::new(Kind::Incomplete, error.to_string())
}

fn place(buffer: &Buffer, offset: usize, bytes: usize) -> Result<BufferOffset> {
    let room = buffer.capacity();
    ensure!(offset.saturating_add(bytes) <= room, "{bytes} bytes from {offset} do not fit a buffer of {room}");
    Ok((buffer.handle(), buffer.start() + offset))
}

fn memory_limit() -> Result<u64> {
    let Some(limit) = setting("CLTORCH_MEMORY_LIMIT") else { return Ok(u64::MAX) };
    let limit = limit.to_string_lossy();
    let size = limit.trim().parse::<ByteSize>();
    size.map(|size| size.0)
        .map_err(|_| invalid!("CLTORCH_MEMORY_LIMIT is \"{limit}\", not a size such as 512MiB or 2GB"))
}
