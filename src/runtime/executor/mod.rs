//! Takes runs through the planner, submits their plans to the driver, and reads results back.

mod builds;
mod context;
mod faults;
mod filters;
mod kernels;
mod launcher;
mod specialiser;
mod tiles;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

pub use self::builds::compiling_thread;
pub use self::context::Context;
use self::faults::Report;
use self::launcher::Launcher;
use crate::codegen::Style;
use crate::cpu::Cells;
use crate::error::{Error, Kind, Result};
use crate::opencl;
use crate::runtime::state::allocation::allocation;
use crate::runtime::state::stats::{Counter, tally};
use crate::schedule::{Merger, PlanCache, Rewritten, Task};
use crate::tensor::{Block, View};

pub struct Executor {
    merger: Merger,
    plans: PlanCache,
    launcher: Launcher,
    /// The work that has been submitted since the last milestone or read.
    unmarked_work: f64,
}

impl Executor {
    pub fn new(driver: &opencl::Device) -> Result<Self> {
        Ok(Self {
            merger: Merger::default(),
            plans: PlanCache::default(),
            launcher: Launcher::new(driver)?,
            unmarked_work: 0.0,
        })
    }

    /// Places a milestone before a run if the device would otherwise go too long without one. While there may be an
    /// error to report, or work that has been put off, reads must go the ordinary way.
    pub fn add_milestone_before(&mut self, device: &Context, last_task: u64, work: f64) {
        self.unmarked_work += work;
        let is_due = self.unmarked_work >= device.driver.pace().slice() / 4.0;
        if is_due && device.has_threads && !self.launcher.may_have_errors() && !self.merger.has_put_off_work() {
            device.driver.add_milestone(last_task, &self.launcher.spare);
            self.unmarked_work = work;
        }
    }

    pub fn run(&mut self, device: &'static Context, thread: u64, tasks: Vec<Task>) {
        if device.settings.fuse && device.profile.style == Style::Gpu {
            self.rewrite_and_run(device, thread, |merger, run| {
                tasks.into_iter().for_each(|task| merger.pass(task, run))
            });
        } else {
            self.plan_and_run(device, thread, &tasks);
        }
    }

    /// Submits the merged products that write to a block, or with none all of them.
    pub fn finish_merges(&mut self, device: &'static Context, thread: u64, block: Option<&Arc<Block>>) {
        self.rewrite_and_run(device, thread, |merger, run| merger.finish(block, run));
    }

    fn rewrite_and_run(
        &mut self,
        device: &'static Context,
        thread: u64,
        rewrite: impl FnOnce(&mut Merger, &mut Rewritten),
    ) {
        let allocate = &|dtype, sizes: &[usize]| device.scratch_without_collecting(dtype, sizes);
        let mut run = Rewritten { tasks: Vec::new(), profile: &device.profile, allocate };
        rewrite(&mut self.merger, &mut run);
        if !run.tasks.is_empty() {
            self.plan_and_run(device, thread, &run.tasks);
        }
    }

    fn plan_and_run(&mut self, device: &'static Context, thread: u64, tasks: &[Task]) {
        let Self { plans, launcher, .. } = self;
        let run =
            || plans.with_plan(tasks, &device.profile, |plan, bindings| launcher.run(device, thread, plan, bindings));
        if catch_unwind(AssertUnwindSafe(run)).is_err() {
            launcher.abandon(tasks);
        }
    }

    /// Waits for all that was submitted, and copies the bytes of a contiguous view to as many on the host.
    pub fn read(&mut self, device: &'static Context, thread: u64, wanted: Option<(&View, Cells)>) -> Result<()> {
        self.finish_merges(device, thread, wanted.as_ref().map(|(view, _)| view.block()));
        if let Some(error) = self.launcher.failure.take() {
            return Err(error);
        }
        self.unmarked_work = 0.0;
        let faults = &mut self.launcher.faults;
        if let Some((view, _)) = &wanted {
            if allocation(view).is_lost.load(Relaxed) {
                return Err(Error::new(
                    Kind::Driver,
                    "the tensor has no values, as an operation that computed it failed",
                ));
            }
            faults.follow(thread, allocation(view).writer.load(Relaxed));
        }

        let mut reports: SmallVec<[Report; 1]> = faults.flags_of(thread).map(|_| Report::default()).collect();
        let flags = faults.flags_of(thread).zip(&mut reports);
        let mut parts: SmallVec<[_; 2]> =
            flags.map(|(flag, report)| (flag, 0, bytemuck::bytes_of_mut(report))).collect();
        if let Some((view, destination)) = wanted {
            tally(Counter::Readbacks);
            // SAFETY: this thread does nothing else until the read has ended, and other threads order their own
            // accesses to a tensor that they share.
            let bytes = unsafe { destination.bytes_mut() };
            parts.push((&allocation(view).buffer, view.offset() * view.dtype().bytes(), bytes));
        }
        // The queue is in order, so a read waits for all before it.
        if parts.is_empty() { device.driver.finish() } else { device.driver.read(&mut parts) }?;
        drop(parts);
        faults.check(&device.driver, thread, &reports)
    }
}
