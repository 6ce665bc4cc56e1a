//! The deferred queue. Calls are recorded into a run; a long run is handed to a second thread, which submits it while
//! Lua goes on. A thread that needs a result submits all that is left itself.

use std::collections::VecDeque;
use std::sync::Once;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::Device;
use super::executor::Executor;
use super::memory::allocation;
use crate::error::Result;
use crate::op::{Access, Map};
use crate::schedule::Task;

/// A run that has this many tasks, or writes this many elements, ends after its next kernel, where no fusion is lost.
const LONG_RUN: usize = 128;
const HEAVY_RUN: usize = 1 << 22;
/// A run of nothing but maps and uploads ends here.
const LONGEST_RUN: usize = 512;
/// Past this, the recording thread helps to submit.
const MOST_WAITING_RUNS: usize = 16;

#[derive(Default)]
struct Runs {
    recording: Vec<Task>,
    elements_written: usize,
    waiting: VecDeque<Vec<Task>>,
}

impl Runs {
    fn end_run(&mut self) {
        if !self.recording.is_empty() {
            self.waiting.push_back(std::mem::replace(&mut self.recording, Vec::with_capacity(LONG_RUN / 2)));
            self.elements_written = 0;
        }
    }
}

pub struct Queue {
    runs: Mutex<Runs>,
    run_waits: Condvar,
    submitter: Once,
}

impl Default for Queue {
    fn default() -> Self {
        Self { runs: Mutex::default(), run_waits: Condvar::new(), submitter: Once::new() }
    }
}

impl Device {
    /// Every operand must be on this device.
    pub(super) fn record(&'static self, task: Task) {
        let mut runs = self.queue.runs.lock();
        task.each_operand(|view, access| {
            if access != Access::Read {
                runs.elements_written += view.len();
                allocation(view).note_write(&task);
            }
        });
        let is_long = runs.recording.len() >= LONG_RUN || runs.elements_written >= HEAVY_RUN;
        let ends_run = (is_long && !matches!(task, Task::Map(_))) || runs.recording.len() >= LONGEST_RUN;
        runs.recording.push(task);
        if !ends_run && self.settings.fuse {
            return;
        }
        runs.end_run();
        let is_behind = runs.waiting.len() > MOST_WAITING_RUNS;
        drop(runs);
        if is_behind || !self.settings.fuse || !self.has_threads {
            return drop(self.submit_waiting());
        }
        // Without the thread, runs are submitted when they pile up or are needed.
        let spawn = || _ = std::thread::Builder::new().name("cltorch submit".into()).spawn(|| self.submit_forever());
        self.queue.submitter.call_once(spawn);
        self.queue.run_waits.notify_one();
    }

    /// Takes the latest task back, if it is a map that `wanted` accepts.
    pub(super) fn retract(&self, wanted: impl FnOnce(&Map) -> bool) -> Option<Map> {
        match self.queue.runs.lock().recording.pop_if(|task| matches!(task, Task::Map(map) if wanted(map))) {
            Some(Task::Map(map)) => Some(map),
            _ => None,
        }
    }

    fn submit_forever(&'static self) {
        loop {
            self.queue.run_waits.wait_while(&mut self.queue.runs.lock(), |runs| runs.waiting.is_empty());
            drop(self.submit_waiting());
        }
    }

    /// A run leaves the queue only under the executor's lock, which keeps runs in order.
    fn submit_waiting(&'static self) -> MutexGuard<'static, Executor> {
        let mut executor = self.executor.lock();
        while let Some(run) = self.next_run() {
            executor.run(self, run);
        }
        executor
    }

    fn next_run(&self) -> Option<Vec<Task>> {
        self.queue.runs.lock().waiting.pop_front()
    }

    pub(super) fn submit_all(&'static self) -> MutexGuard<'static, Executor> {
        self.queue.runs.lock().end_run();
        self.submit_waiting()
    }

    /// Hands everything recorded to the driver, without waiting for it to run.
    pub fn submit(&'static self) {
        drop(self.submit_all());
    }

    /// Waits for everything recorded, and raises what went wrong since the last read.
    pub fn synchronize(&'static self) -> Result<()> {
        self.submit_all().read(self, None)
    }

    /// Waits until no other thread is inside the driver on our behalf.
    pub(super) fn settle(&'static self) {
        let _executor = self.submit_waiting();
        self.builds.wait_for_background();
        let _ = self.driver.finish();
    }
}
