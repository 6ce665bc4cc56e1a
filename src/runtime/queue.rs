//! The queue of operations that have been called for and not yet submitted.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;
use parking_lot::{Condvar, Mutex};

use super::epilogues::Epilogues;
use super::mirror;
use super::runs::{OpenRun, Rules, Run};
use crate::op::{Access, Map};
use crate::opencl::Pace;
use crate::schedule::Task;

/// Past these, or past the work that the device's pace allows, the recording thread helps to submit.
const MOST_WAITING_RUNS: usize = 256;
const MOST_WAITING_BYTES: usize = 64 << 20;
/// Waking a thread takes as long as ten launches, so where cores are to spare it first polls for this long.
const POLLING: Duration = Duration::from_micros(500);

#[derive(Default)]
struct Runs {
    open: OpenRun,
    /// How many tasks there have been.
    count: u64,
    epilogues: Epilogues,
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
    rules: Rules,
}

impl Queue {
    pub fn new(device_is_cpu: bool, has_bundles: bool) -> Self {
        let may_poll = !device_is_cpu && std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 2);
        let (runs, waiting, run_waits) = Default::default();
        Self { runs, waiting, run_waits, rules: Rules { may_poll, has_bundles } }
    }

    fn end_run(&self, runs: &mut Runs) {
        if !runs.open.run.tasks.is_empty() {
            let run = std::mem::replace(&mut runs.open, OpenRun::after(runs.count)).run;
            runs.waiting_work += run.work;
            runs.waiting_bytes += run.host_bytes;
            runs.waiting.push_back(run);
            self.waiting.store(runs.waiting.len(), Ordering::Relaxed);
        }
    }

    pub fn push(&self, mut task: Task, pace: &Pace) -> Progress {
        let mut runs = self.runs.lock();
        if let Task::Kernel(second) = &mut task
            && let Some(Task::Kernel(first)) = runs.open.run.tasks.pop_if(|last| last.pairs_with(second))
        {
            runs.open.run.work -= first.work;
            second.join_after(first);
        }
        let ends_before = runs.open.ends_before(&task, self.rules);
        if ends_before {
            self.end_run(&mut runs);
        }
        runs.count += 1;
        task.each_operand(|view, access| {
            if access != Access::Read {
                mirror::note_write(view, &task, runs.count);
            }
        });
        let Runs { open, epilogues, .. } = &mut *runs;
        let ends_after = open.add(task, self.rules, epilogues);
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
        match self.runs.lock().open.run.tasks.pop_if(|task| matches!(task, Task::Map(map) if wanted(map))) {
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
        if first.is_some() || !self.rules.may_poll {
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
