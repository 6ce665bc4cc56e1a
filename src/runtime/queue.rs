//! The queue of operations that have been called for and not yet submitted, and the rules that cut it into runs.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;
use parking_lot::{Condvar, Mutex};

use super::mirror;
use crate::op::{Access, Map};
use crate::opencl::Pace;
use crate::schedule::{Task, may_be_bundled};

/// A run this long ends where a chain of [`CHAIN`] maps does: little fusion is lost there, and a loop is cut at the
/// same places in each pass, so its plans are reused. A thread that polls takes shorter runs too, and lone kernels.
const SHORT_RUN: usize = 12;
const CHAIN: usize = 4;
/// A run that has this many tasks, writes this many elements or does this many multiply-adds ends after its next kernel.
/// A kernel with that much work also starts a run, so that a read of what came before need not wait for it.
const LONG_RUN: usize = 48;
const HEAVY_RUN: usize = 1 << 22;
const HEAVY_WORK: f64 = 1e9;
/// So does one with this much to upload, which then moves while the host prepares more.
const HEAVY_BYTES: usize = 1 << 20;
/// A run of nothing but maps ends at either of these.
const LONGEST_RUN: usize = 512;
const HEAVIEST_WORK: f64 = 1e11;
/// Past these, or past the work that the device's pace allows, the recording thread helps to submit.
const MOST_WAITING_RUNS: usize = 256;
const MOST_WAITING_BYTES: usize = 64 << 20;
/// Waking a thread takes as long as ten launches, so where cores are to spare it first polls for this long.
const POLLING: Duration = Duration::from_micros(500);

#[derive(Default)]
pub struct Run {
    pub tasks: Vec<Task>,
    /// An estimate, in multiply-adds.
    pub work: f64,
    host_bytes: usize,
    /// The number of the last task before it.
    pub follows: u64,
}

#[derive(Default)]
struct Runs {
    recording: Run,
    /// How many tasks there have been.
    count: u64,
    elements_written: usize,
    /// How many maps the recording ends in.
    chain: usize,
    /// It ends in tasks that may share a launch, and so should not be parted.
    is_bundling: bool,
    waiting: VecDeque<Run>,
    waiting_work: f64,
    waiting_bytes: usize,
}

/// What a recorded task has led to.
#[derive(PartialEq)]
pub enum Progress {
    Recording,
    RunEnded,
    /// So much is waiting that the recording thread must help to submit it.
    BacklogFull,
}

pub struct Queue {
    runs: CachePadded<Mutex<Runs>>,
    /// The length of `waiting`, for polling without the lock, and without taking its cache line from the recorder.
    waiting: CachePadded<AtomicUsize>,
    run_waits: Condvar,
    may_poll: bool,
    has_bundles: bool,
}

impl Queue {
    pub fn new(device_is_cpu: bool, has_bundles: bool) -> Self {
        let may_poll = !device_is_cpu && std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 2);
        let (runs, waiting, run_waits) = Default::default();
        Self { runs, waiting, run_waits, may_poll, has_bundles }
    }

    fn end_run(&self, runs: &mut Runs) {
        if !runs.recording.tasks.is_empty() {
            let run = std::mem::replace(&mut runs.recording, Run { follows: runs.count, ..Run::default() });
            runs.waiting_work += run.work;
            runs.waiting_bytes += run.host_bytes;
            runs.waiting.push_back(run);
            (runs.elements_written, runs.chain, runs.is_bundling) = (0, 0, false);
            self.waiting.store(runs.waiting.len(), Ordering::Relaxed);
        }
    }

    pub fn push(&self, mut task: Task, pace: &Pace) -> Progress {
        let mut runs = self.runs.lock();
        if let Task::Kernel(second) = &mut task
            && let Some(Task::Kernel(first)) = runs.recording.tasks.pop_if(|last| last.pairs_with(second))
        {
            runs.recording.work -= first.work;
            second.join_after(first);
        }
        let (task_work, awaits_partner) =
            (task.work(), matches!(&task, Task::Kernel(kernel) if kernel.awaits_partner()));
        let is_map = matches!(task, Task::Map(_));
        let is_bundled = self.has_bundles && (!is_map || runs.is_bundling) && may_be_bundled(&task);
        let is_short = runs.recording.tasks.len() < SHORT_RUN;
        let ends_bundle = runs.is_bundling && !is_short;
        let ends_chain = !is_map && runs.chain >= CHAIN && (self.may_poll || !is_short);
        let ends_before = !is_bundled && (ends_bundle || ends_chain) || !is_map && task_work >= HEAVY_WORK;
        if ends_before {
            self.end_run(&mut runs);
        }
        runs.count += 1;
        task.each_operand(|view, access| {
            if access != Access::Read {
                runs.elements_written += view.len();
                mirror::note_write(view, &task, runs.count);
            }
        });
        runs.is_bundling = is_bundled;
        runs.chain = if is_map { runs.chain + 1 } else { 0 };
        runs.recording.work += task_work;
        runs.recording.host_bytes += task.host_bytes();
        runs.recording.tasks.push(task);
        // Only what the tasks are decides where a run ends, so that a loop is cut at the same places in each pass.
        let (length, work) = (runs.recording.tasks.len(), runs.recording.work);
        let is_long = length >= LONG_RUN
            || runs.elements_written >= HEAVY_RUN
            || work >= HEAVY_WORK
            || runs.recording.host_bytes >= HEAVY_BYTES;
        let is_lone = self.may_poll && length == 1;
        let may_end = !is_map && !is_bundled && !awaits_partner;
        let ends_after = ((is_long || is_lone) && may_end) || length >= LONGEST_RUN || work >= HEAVIEST_WORK;
        if ends_after {
            self.end_run(&mut runs);
        }
        if !ends_before && !ends_after {
            return Progress::Recording;
        }
        let is_full = runs.waiting.len() > MOST_WAITING_RUNS
            || runs.waiting_bytes > MOST_WAITING_BYTES
            || runs.waiting_work > pace.backlog();
        if is_full { Progress::BacklogFull } else { Progress::RunEnded }
    }

    /// Ends the run that is being recorded, so that it can be submitted.
    pub fn cut(&self) {
        self.end_run(&mut self.runs.lock());
    }

    /// Takes the latest task back, if it is a map that `wanted` accepts.
    pub fn pop_map_if(&self, wanted: impl FnOnce(&Map) -> bool) -> Option<Map> {
        match self.runs.lock().recording.tasks.pop_if(|task| matches!(task, Task::Map(map) if wanted(map))) {
            Some(Task::Map(map)) => Some(map),
            _ => None,
        }
    }

    pub fn wake_submitter(&self) {
        self.run_waits.notify_one();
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

    pub fn wait_for_run(&self) {
        if self.poll(|| (self.waiting.load(Ordering::Relaxed) > 0).then_some(())).is_none() {
            self.run_waits.wait_while(&mut self.runs.lock(), |runs| runs.waiting.is_empty());
        }
    }
}
