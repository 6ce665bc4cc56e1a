//! Cuts the stream of tasks into runs, which are planned and submitted one by one.
//!
//! A run ends early so that the device can start, and late so that its tasks can share launches. Only what the tasks are
//! decides it, so a loop is cut at the same places in each pass.

use super::epilogues::{Epilogues, reduces};
use crate::op::Access;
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
/// Any run ends at either of these.
const LONGEST_RUN: usize = 512;
const HEAVIEST_WORK: f64 = 1e11;

#[derive(Default)]
pub struct Run {
    pub tasks: Vec<Task>,
    /// An estimate, in multiply-adds.
    pub work: f64,
    pub host_bytes: usize,
    /// The number of the last task before it.
    pub follows: u64,
}

/// The run that is being recorded.
#[derive(Default)]
pub struct OpenRun {
    pub run: Run,
    elements_written: usize,
    /// How many maps it ends in.
    chain: usize,
    /// It ends in tasks that may share a launch, and so should not be parted.
    is_bundling: bool,
    /// While it waits for a contraction's map: how many more tasks other than maps it takes first.
    awaited_gap: Option<usize>,
    /// It would have ended, but for that.
    is_overdue: bool,
}

/// What decides where a device's runs end.
#[derive(Clone, Copy)]
pub struct Rules {
    /// The submitting thread polls, so short runs cost little.
    pub may_poll: bool,
    pub has_bundles: bool,
}

impl OpenRun {
    pub fn after(last_task: u64) -> Self {
        Self { run: Run { follows: last_task, ..Run::default() }, ..Self::default() }
    }

    fn may_bundle(&self, task: &Task, rules: Rules) -> bool {
        rules.has_bundles && (self.is_bundling || !matches!(task, Task::Map(_))) && may_be_bundled(task)
    }

    /// Whether a task uses what the last map writes, and that does more than copy.
    fn feeds(&self, task: &Task) -> bool {
        let Some(Task::Map(map)) = self.run.tasks.last() else { return false };
        let mut feeds = false;
        task.each_operand(|view, _| feeds |= view.overlaps(&map.out));
        feeds && map.expr.as_view().is_none()
    }

    pub fn ends_before(&self, task: &Task, rules: Rules) -> bool {
        if matches!(task, Task::Map(_)) || self.awaited_gap.is_some_and(|gap| gap > 0) {
            return false;
        }
        let length = self.run.tasks.len();
        let has_chain = self.chain >= CHAIN && (rules.may_poll || length >= SHORT_RUN);
        if self.may_bundle(task, rules) {
            // A small product that needs nothing of the maps before it may still share a launch with earlier ones.
            let starts_bundle = (has_chain || length >= SHORT_RUN) && self.feeds(task);
            return starts_bundle || self.is_overdue || (self.chain > 0 && length >= LONG_RUN);
        }
        let takes_map = matches!(self.run.tasks.last(), Some(Task::Map(map)) if reduces(task, map));
        let ends_bundle = self.is_bundling && length >= SHORT_RUN;
        !takes_map && (has_chain || ends_bundle || self.is_overdue || task.work() >= HEAVY_WORK)
    }

    /// Adds a task, and says whether the run ends with it.
    pub fn add(&mut self, task: Task, rules: Rules, epilogues: &mut Epilogues) -> bool {
        let (is_map, is_bundled) = (matches!(task, Task::Map(_)), self.may_bundle(&task, rules));
        let awaits_partner = matches!(&task, Task::Kernel(kernel) if kernel.awaits_partner());
        let own_gap = epilogues.note(&task).filter(|_| !is_bundled);
        if !is_map {
            self.awaited_gap = self.awaited_gap.and_then(|gap| gap.checked_sub(1)).or(own_gap);
        }
        task.each_operand(|view, access| self.elements_written += if access == Access::Read { 0 } else { view.len() });
        self.is_bundling = is_bundled;
        self.chain = if is_map { self.chain + 1 } else { 0 };
        self.run.work += task.work();
        self.run.host_bytes += task.host_bytes();
        self.run.tasks.push(task);

        let (length, work) = (self.run.tasks.len(), self.run.work);
        let is_long = length >= LONG_RUN
            || self.elements_written >= HEAVY_RUN
            || work >= HEAVY_WORK
            || self.run.host_bytes >= HEAVY_BYTES;
        let is_lone = rules.may_poll && length == 1;
        let is_due = (is_long || is_lone) && !is_map && !is_bundled && !awaits_partner;
        self.is_overdue |= is_due;
        length >= LONGEST_RUN || (self.awaited_gap.is_none() && (is_due || work >= HEAVIEST_WORK))
    }
}
