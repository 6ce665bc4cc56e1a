//! The tasks that have been called for and not yet submitted. The queue only appends them, and cuts them into runs,
//! which are planned and submitted one by one.
//!
//! Where a run ends changes no result. A longer one has more to fuse, and a shorter one lets the device start sooner.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;
use parking_lot::{Condvar, Mutex};

use crate::opencl::Pace;
use crate::runtime::state::mirror;
use crate::schedule::Task;

/// A run that has this many operations, or this many multiply-adds, is worth submitting.
const FULL_RUN: usize = 128;
const HEAVY_WORK: f64 = 1e9;
/// A run ends at once when it has this many operations, or this much to upload.
const LONGEST_RUN: usize = 512;
const HEAVY_BYTES: usize = 1 << 20;
/// A heavy run also ends when nothing has been added to it for this long.
const PATIENCE: Duration = Duration::from_millis(1);

/// Past these, or past the work that the device's pace allows, the calling thread helps to submit.
const MOST_WAITING_RUNS: usize = 64;
const MOST_WAITING_BYTES: usize = 64 << 20;
/// Waking a thread takes as long as ten launches, so where cores are to spare it first polls for this long.
const POLLING: Duration = Duration::from_micros(500);

/// A number for the calling thread, from 1.
pub fn this_thread() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    thread_local!(static NUMBER: u64 = COUNT.fetch_add(1, Ordering::Relaxed) + 1);
    NUMBER.with(|number| *number)
}

/// Consecutive tasks of one thread.
#[derive(Default)]
pub struct Run {
    pub tasks: Vec<Task>,
    pub thread: u64,
    /// The number of the last task before it.
    pub follows: u64,
    /// An estimate, in multiply-adds.
    pub work: f64,
    operations: usize,
    host_bytes: usize,
}

impl Run {
    fn is_heavy(&self) -> bool {
        self.work >= HEAVY_WORK
    }

    /// A run that is worth submitting ends before the next task that needs a launch of its own. So does a run before
    /// a large task, so that a read of its results need not wait for that.
    fn ends_before(&self, task: &Task, work: f64) -> bool {
        let is_large = work >= HEAVY_WORK || task.operation_count() >= FULL_RUN;
        let is_due = self.is_heavy() || self.operations >= FULL_RUN || is_large;
        is_due && !task.is_fusible() && !self.tasks.last().is_some_and(Task::awaits_partner)
    }

    /// A long replay is a run by itself, for which it has a plan already.
    fn ends_after(&self, task: &Task, pace: &Pace) -> bool {
        let is_long_replay = task.operation_count() >= FULL_RUN && !task.awaits_partner();
        let is_too_heavy = self.work > pace.backlog() && self.tasks.len() >= FULL_RUN / 8;
        is_long_replay || is_too_heavy || self.operations >= LONGEST_RUN || self.host_bytes >= HEAVY_BYTES
    }
}

#[derive(Default)]
struct Runs {
    /// The run that tasks are being added to.
    open: Run,
    /// How many tasks there have been.
    count: u64,
    waiting: VecDeque<Run>,
    waiting_work: f64,
    waiting_bytes: usize,
    /// A thread is ending, and may be taking the process with it.
    is_settling: bool,
}

/// What the thread that has added a task must do next.
#[derive(PartialEq)]
pub enum Progress {
    CarryOn,
    WakeSubmitter,
    /// So much is waiting that it must help to submit it.
    HelpToSubmit,
}

pub struct Queue {
    runs: CachePadded<Mutex<Runs>>,
    /// The length of `waiting`, for polling without the lock, and without taking its cache line from the caller.
    waiting: CachePadded<AtomicUsize>,
    has_news: Condvar,
    may_poll: bool,
}

impl Queue {
    pub fn new(device_is_cpu: bool) -> Self {
        let may_poll = !device_is_cpu && std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 2);
        let (runs, waiting, has_news) = Default::default();
        Self { runs, waiting, has_news, may_poll }
    }

    fn end_run(&self, runs: &mut Runs) {
        if !runs.open.tasks.is_empty() {
            let next = Run { follows: runs.count, tasks: Vec::with_capacity(runs.open.tasks.len()), ..Run::default() };
            let run = std::mem::replace(&mut runs.open, next);
            runs.waiting_work += run.work;
            runs.waiting_bytes += run.host_bytes;
            runs.waiting.push_back(run);
            self.waiting.store(runs.waiting.len(), Ordering::Relaxed);
        }
    }

    pub fn push(&self, task: Task, pace: &Pace) -> Progress {
        let (thread, work) = (this_thread(), task.work());
        let mut runs = self.runs.lock();
        let (were_waiting, was_heavy) = (runs.waiting.len(), runs.open.is_heavy());
        if runs.open.thread != thread || runs.open.ends_before(&task, work) {
            self.end_run(&mut runs);
        }
        runs.count += 1;
        runs.is_settling = false;
        mirror::note_writes(&task, runs.count);
        let open = &mut runs.open;
        open.thread = thread;
        open.work += work;
        open.operations += task.operation_count();
        open.host_bytes += task.host_bytes();
        let ends_after = open.ends_after(&task, pace);
        open.tasks.push(task);
        if ends_after {
            self.end_run(&mut runs);
        }

        if runs.waiting.len() == were_waiting {
            return if runs.open.is_heavy() && !was_heavy { Progress::WakeSubmitter } else { Progress::CarryOn };
        }
        let is_full = runs.waiting.len() > MOST_WAITING_RUNS
            || runs.waiting_bytes > MOST_WAITING_BYTES
            || runs.waiting_work > pace.backlog();
        if is_full { Progress::HelpToSubmit } else { Progress::WakeSubmitter }
    }

    /// Ends the open run, so that it can be submitted.
    pub fn cut(&self) {
        self.end_run(&mut self.runs.lock());
    }

    /// Keeps the submitting thread from starting the open run by itself, until the next task comes.
    pub fn stop_cutting(&self) {
        self.runs.lock().is_settling = true;
    }

    pub fn wake_submitter(&self) {
        self.has_news.notify_one();
    }

    pub fn next_run(&self) -> Option<Run> {
        let mut runs = self.runs.lock();
        let run = runs.waiting.pop_front()?;
        runs.waiting_work = if runs.waiting.is_empty() { 0.0 } else { runs.waiting_work - run.work };
        runs.waiting_bytes -= run.host_bytes;
        self.waiting.store(runs.waiting.len(), Ordering::Relaxed);
        Some(run)
    }

    /// Tries until there is a result, for as long as polling is worth it.
    pub fn poll<T>(&self, attempt: impl Fn() -> Option<T>) -> Option<T> {
        let first = attempt();
        if first.is_some() || !self.may_poll {
            return first;
        }
        let start = Instant::now();
        let pauses = std::iter::repeat_with(std::hint::spin_loop);
        pauses.take_while(|()| start.elapsed() < POLLING).find_map(|()| attempt())
    }

    /// Waits until a run has ended. It ends a heavy one itself if the program has turned to other things.
    pub fn wait_for_run(&self) {
        if self.poll(|| (self.waiting.load(Ordering::Relaxed) > 0).then_some(())).is_some() {
            return;
        }
        let mut runs = self.runs.lock();
        while runs.waiting.is_empty() {
            let count = runs.count;
            if !runs.open.is_heavy() || runs.is_settling {
                self.has_news.wait(&mut runs);
            } else if self.has_news.wait_for(&mut runs, PATIENCE).timed_out()
                && runs.count == count
                && !runs.is_settling
            {
                self.end_run(&mut runs);
            }
        }
    }
}
