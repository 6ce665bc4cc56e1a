//! One open device. Calls join its queue, and a second thread submits each ended run while Lua goes on. A thread that
//! needs a result submits all that is left itself.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Once, Weak};

use crossbeam_utils::CachePadded;
use parking_lot::{Mutex, MutexGuard};

use super::allocation::allocation;
use super::executor::{Context, Executor, compiling_thread};
use super::merging::Merger;
use super::pressure::History;
use super::queue::{Progress, Queue};
use super::recorder;
use crate::codegen::Style;
use crate::error::Result;
use crate::op::Map;
use crate::opencl::DeviceKind;
use crate::schedule::Task;
use crate::tensor::{Block, Layout, View};

/// A device stays open for the life of the process, and all threads share it.
pub struct Device {
    context: Context,
    merger: Mutex<Merger>,
    /// False while tasks need not go through the merger.
    is_merging: AtomicBool,
    /// False while the queue does not end in the latest call.
    has_queued_latest: AtomicBool,
    queue: Queue,
    executor: CachePadded<Mutex<Executor>>,
    submitter: Once,
    pub(super) collections: History,
    /// The scratch memory that queued contractions hold.
    pub(super) workspaces: Mutex<Vec<Weak<Block>>>,
    /// The blocks of weights for which transformed filters are kept.
    pub(super) filter_holders: Mutex<Vec<Weak<Block>>>,
}

impl Deref for Device {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

impl Device {
    pub(super) fn new(context: Context) -> Result<Self> {
        Ok(Self {
            merger: Mutex::default(),
            is_merging: false.into(),
            has_queued_latest: true.into(),
            queue: Queue::new(context.driver.info().kind == DeviceKind::Cpu, context.profile.style == Style::Gpu),
            executor: Mutex::new(Executor::new(&context.driver)?).into(),
            submitter: Once::new(),
            collections: History::new(),
            workspaces: Mutex::default(),
            filter_holders: Mutex::default(),
            context,
        })
    }

    /// Every operand must be on this device.
    pub(super) fn record(&'static self, task: Task) {
        recorder::note_task(self.place(), &task);
        let may_merge = self.settings.fuse && self.profile.style == Style::Gpu;
        if self.is_merging.load(Relaxed) || (may_merge && !Merger::ignores(&task)) {
            let is_queued = self.with_merger(|merger, enqueue| merger.pass(self, task, enqueue));
            return self.has_queued_latest.store(is_queued, Relaxed);
        }
        self.has_queued_latest.store(true, Relaxed);
        self.enqueue(task);
    }

    fn with_merger<R>(&'static self, work: impl FnOnce(&mut Merger, &mut dyn FnMut(Task)) -> R) -> R {
        let mut merger = self.merger.lock();
        let result = work(&mut merger, &mut |task| self.enqueue(task));
        self.is_merging.store(!merger.is_idle(), Relaxed);
        result
    }

    /// Queues the merged products that write to the block of a view, or with none all of them.
    pub(super) fn finish_merging(&'static self, view: Option<&View>) {
        if self.is_merging.load(Relaxed) {
            self.with_merger(|merger, enqueue| merger.finish(self, view, enqueue));
        }
    }

    fn enqueue(&'static self, task: Task) {
        let progress = self.queue.push(task, self.driver.pace());
        if !self.settings.fuse {
            return self.submit_queue();
        }
        if progress == Progress::Recording {
            return;
        }
        if progress == Progress::BacklogFull || !self.has_threads {
            return self.start_device(self.submit_waiting());
        }
        // Without the thread, runs are submitted when they pile up or are needed.
        let spawn = || _ = compiling_thread("cltorch submit").spawn(|| self.submit_forever());
        self.submitter.call_once(spawn);
        self.queue.wake_submitter();
    }

    /// Takes the latest task back, if it is a map that `wanted` accepts.
    pub(super) fn retract(&self, wanted: impl FnOnce(&Map) -> bool) -> Option<Map> {
        recorder::retracting(self.place(), || {
            self.queue.pop_map_if(|map| self.has_queued_latest.load(Relaxed) && wanted(map))
        })
    }

    fn submit_forever(&'static self) {
        loop {
            self.queue.wait_for_run();
            self.start_device(self.submit_waiting());
        }
    }

    /// A run leaves the queue only under the executor's lock, which keeps runs in order.
    fn submit_waiting(&'static self) -> MutexGuard<'static, Executor> {
        let mut executor = self.queue.poll(|| self.executor.try_lock()).unwrap_or_else(|| self.executor.lock());
        while let Some(run) = self.queue.next_run() {
            executor.add_milestone_before(self, run.follows, run.work);
            executor.run(self, run.tasks);
        }
        executor
    }

    pub(super) fn submit_all(&'static self) -> MutexGuard<'static, Executor> {
        self.queue.cut();
        self.submit_waiting()
    }

    /// Hands everything recorded to the driver, without waiting for it to run.
    pub fn submit(&'static self) {
        self.finish_merging(None);
        self.submit_queue();
    }

    /// Likewise, but merges stay open. So it changes no rounding, and may be called at any moment.
    pub(super) fn submit_queue(&'static self) {
        self.start_device(self.submit_all());
    }

    /// Has the driver start on what it was given. If it cannot, the next wait says so.
    fn start_device(&self, _executor: MutexGuard<Executor>) {
        let _ = self.driver.flush();
    }

    /// Waits for everything recorded, and raises what went wrong since the last read.
    pub fn synchronize(&'static self) -> Result<()> {
        self.finish_merging(None);
        self.submit_all().read(self, None)
    }

    /// Lets go of all the transformed filters that are kept, and says whether there may have been any.
    pub(super) fn release_filters(&self) -> bool {
        let holders = std::mem::take(&mut *self.filter_holders.lock());
        for block in holders.iter().filter_map(|block| View::new(block.upgrade()?, Layout::default()).ok()) {
            allocation(&block).weights.lock().clear();
        }
        !holders.is_empty()
    }

    /// Waits until no other thread is inside the driver on our behalf.
    pub(super) fn settle(&'static self) {
        let _executor = self.submit_waiting();
        self.builds.wait_for_background();
        let _ = self.driver.finish();
    }
}
