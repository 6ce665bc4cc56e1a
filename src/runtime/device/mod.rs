//! One open device. Calls join its queue, and a second thread submits each ended run while Lua goes on. A thread that
//! needs a result submits all that is left itself.

pub mod list;
pub mod memory;
pub mod queue;

use std::ops::Deref;
use std::sync::{Once, Weak};

use crossbeam_utils::CachePadded;
use parking_lot::{Mutex, MutexGuard};

use self::queue::{Progress, Queue, this_thread};
use crate::error::Result;
use crate::opencl::DeviceKind;
use crate::runtime::executor::{Context, Executor, compiling_thread};
use crate::runtime::state::capture;
use crate::runtime::state::pressure::History;
use crate::schedule::{Operation, Task};
use crate::tensor::Block;

/// A device stays open for the life of the process, and all threads share it.
pub struct Device {
    context: Context,
    queue: Queue,
    executor: CachePadded<Mutex<Executor>>,
    submitter: Once,
    pub(in crate::runtime) collections: History,
    /// The scratch memory that queued contractions hold.
    pub(in crate::runtime) workspaces: Mutex<Vec<Weak<Block>>>,
}

impl Deref for Device {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

impl Device {
    pub(in crate::runtime) fn new(context: Context) -> Result<Self> {
        Ok(Self {
            queue: Queue::new(context.driver.info().kind == DeviceKind::Cpu),
            executor: Mutex::new(Executor::new(&context.driver)?).into(),
            submitter: Once::new(),
            collections: History::new(),
            workspaces: Mutex::default(),
            context,
        })
    }

    /// Every operand must be on this device.
    pub(in crate::runtime) fn enqueue(&'static self, operation: Operation) {
        capture::note_operation(self.place(), &operation);
        self.enqueue_task(Task::Operation(operation));
    }

    pub(in crate::runtime) fn enqueue_task(&'static self, task: Task) {
        let progress = self.queue.push(task, self.driver.pace());
        if !self.settings.fuse {
            return self.submit_queue();
        }
        if progress != Progress::CarryOn {
            self.hand_over(progress);
        }
    }

    /// Lets the device start on what is queued, while the calling thread goes on.
    pub fn end_run(&'static self) {
        self.queue.cut();
        self.hand_over(Progress::WakeSubmitter);
    }

    fn hand_over(&'static self, progress: Progress) {
        if progress == Progress::HelpToSubmit || !self.has_threads {
            self.start_device(self.submit_waiting());
        }
        if self.has_threads {
            // Without the thread, runs are submitted when they pile up or are needed.
            let spawn = || _ = compiling_thread("cltorch submit").spawn(|| self.submit_forever());
            self.submitter.call_once(spawn);
            self.queue.wake_submitter();
        }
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
            executor.run(self, run.thread, run.tasks);
        }
        executor
    }

    pub(in crate::runtime) fn submit_all(&'static self) -> MutexGuard<'static, Executor> {
        self.queue.cut();
        self.submit_waiting()
    }

    /// Hands all that is queued to the driver, without waiting for it to run.
    pub fn submit(&'static self) {
        let mut executor = self.submit_all();
        executor.finish_merges(self, this_thread(), None);
        self.start_device(executor);
    }

    /// Likewise, but merges stay open. So it changes no rounding, and may be called at any moment.
    pub(in crate::runtime) fn submit_queue(&'static self) {
        self.start_device(self.submit_all());
    }

    /// Has the driver start on what it was given. If it cannot, the next wait says so.
    fn start_device(&self, _executor: MutexGuard<Executor>) {
        let _ = self.driver.flush();
    }

    /// Waits for all that is queued, and raises what went wrong since the last read.
    pub fn synchronize(&'static self) -> Result<()> {
        self.submit_all().read(self, this_thread(), None)
    }

    /// Waits until no other thread is inside the driver on our behalf.
    pub(in crate::runtime) fn settle(&'static self) {
        self.queue.stop_cutting();
        let _executor = self.submit_waiting();
        self.builds.wait_for_background();
        let _ = self.driver.finish();
    }
}
