//! Submits planned runs to the driver, and reads results back.
//!
//! By the time a launch fails, the call that recorded it has returned. So the error is kept for the next read, and
//! what the launch should have written is marked as lost, as is everything computed from that.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;

use lru::LruCache;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::Device;
use super::builds::MOST_PROGRAMS;
use super::faults::{Faults, Report};
use super::heat::Heat;
use super::memory::allocation;
use super::stats::{Counter, tally};
use crate::codegen::Style;
use crate::codegen::map::{ENTRY, MOST_OPERANDS};
use crate::error::{Error, Kind, Result, invalid};
use crate::op::{Access, Argument, Grid, Kernel, Program};
use crate::opencl::{self, Arg};
use crate::schedule::{FusedStep, PlanCache, Step, Task};
use crate::tensor::View;

type Args<'a> = SmallVec<[Arg<'a>; MOST_OPERANDS + 1]>;

pub struct Executor {
    plans: PlanCache,
    heat: Heat,
    kernels: Kernels,
    faults: Faults,
    failure: Option<Error>,
    /// Some launch has failed, so blocks may be lost.
    tracks_losses: bool,
}

impl Executor {
    pub fn new(driver: &opencl::Device) -> Result<Self> {
        Ok(Self {
            plans: PlanCache::default(),
            heat: Heat::default(),
            kernels: Kernels(LruCache::with_hasher(MOST_PROGRAMS, FxBuildHasher)),
            faults: Faults::new(driver)?,
            failure: None,
            tracks_losses: false,
        })
    }

    pub fn run(&mut self, device: &'static Device, mut tasks: Vec<Task>) {
        if catch_unwind(AssertUnwindSafe(|| self.run_planned(device, &mut tasks))).is_err() {
            self.fail(Error::new(Kind::Driver, "internal error while submitting work"));
            tasks.iter().for_each(|task| track_loss(task, true));
        }
    }

    fn run_planned(&mut self, device: &'static Device, tasks: &mut [Task]) {
        for step in &self.plans.plan(tasks, &device.profile).0 {
            let outcome = match *step {
                Step::Fused(ref step) => self.launch_fused(device, step, tasks),
                Step::Single(task) | Step::Oversized(task) => match &mut tasks[task] {
                    Task::Kernel(kernel) => self.launch(device, kernel),
                    Task::Upload(view, values) => {
                        tally(Counter::Uploads);
                        device.driver.write(&allocation(view).buffer, view.offset(), std::mem::take(values))
                    }
                    Task::Map(map) => Err(invalid!("a tensor of size {} has too many dimensions", map.out.shape())),
                },
            };
            let failed = outcome.map_err(|error| self.fail(error)).is_err();
            if self.tracks_losses {
                step.tasks().iter().for_each(|&task| track_loss(&tasks[task], failed));
            }
        }
    }

    fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
        self.tracks_losses = true;
    }

    fn launch_fused(&mut self, device: &'static Device, step: &FusedStep, tasks: &[Task]) -> Result<()> {
        let (map, unused) = (&step.kernel, &self.faults.buffer);
        let offsets = step.operands(tasks).map(|view| view.map_or(0, |view| view.offset()));
        let words = map.words(offsets, step.scalar_words(tasks));
        let buffers =
            || step.operands(tasks).map(|view| Arg::Buffer(view.map_or(unused, |view| &allocation(view).buffer)));

        if let Some(program) = self.heat.choose(device, map) {
            let words = Arg::Bytes(bytemuck::cast_slice(&words[..map.specialised_words()]));
            let args: Args = buffers().chain([words]).collect();
            match self.kernels.launch(device, &program, ENTRY, map.specialised_grid(), &args) {
                Ok(()) => return Ok(()),
                Err(error) => log::warn!("{} stays on the general kernel: {error}", program.name),
            }
            self.heat.refuse(map);
        }
        let padded = buffers().chain(std::iter::repeat_with(|| Arg::Buffer(unused))).take(MOST_OPERANDS);
        let args: Args = padded.chain([Arg::Bytes(bytemuck::cast_slice(&words))]).collect();
        let (program, grid) = map.general(&device.profile);
        self.kernels.launch(device, program, ENTRY, grid, &args)
    }

    fn launch(&mut self, device: &Device, kernel: &Kernel) -> Result<()> {
        let second_word = |argument: &Argument| match argument {
            Argument::Tensor(view, _) => view.offset() as u32,
            Argument::Faults(what) => self.faults.arm(what),
            Argument::Absent | Argument::Words(_) => 0,
        };
        let second_words: SmallVec<[u32; 24]> = kernel.arguments.iter().map(second_word).collect();
        let mut args = Args::new();
        for (argument, word) in kernel.arguments.iter().zip(&second_words) {
            let word = Arg::Bytes(bytemuck::bytes_of(word));
            match argument {
                Argument::Tensor(view, _) => args.extend([Arg::Buffer(&allocation(view).buffer), word]),
                Argument::Absent | Argument::Faults(_) => args.extend([Arg::Buffer(&self.faults.buffer), word]),
                Argument::Words(words) => args.push(Arg::Bytes(bytemuck::cast_slice(words))),
            }
        }
        self.kernels.launch(device, &kernel.program, &kernel.entry, kernel.grid, &args)
    }

    pub fn largest_group(&mut self, device: &Device, program: &Program, entry: &str) -> Result<usize> {
        Ok(self.kernels.get(device, program, entry)?.0.max_group_size())
    }

    /// Waits for all that was submitted, and fills `values` from the view's block, starting at the given index.
    pub fn read(&mut self, device: &Device, wanted: Option<(&View, usize, &mut [f32])>) -> Result<()> {
        if let Some(error) = self.failure.take() {
            return Err(error);
        }
        let mut report = Report::default();
        let mut parts = SmallVec::<[_; 2]>::new();
        if self.faults.is_armed {
            parts.push((&self.faults.buffer, 0, &mut report[..]));
        }
        match wanted {
            Some((view, ..)) if allocation(view).is_lost.load(Ordering::Relaxed) => {
                return Err(Error::new(
                    Kind::Driver,
                    "the tensor has no values, as an operation that computed it failed",
                ));
            }
            Some((view, start, values)) => {
                tally(Counter::Readbacks);
                parts.push((&allocation(view).buffer, start, values));
            }
            None => device.driver.finish()?,
        }
        if !parts.is_empty() {
            device.driver.read(&mut parts)?;
        }
        drop(parts);
        self.faults.check(&device.driver, report)
    }
}

fn track_loss(task: &Task, failed: bool) {
    let mut lost = failed;
    task.each_operand(|view, access| {
        lost |= access != Access::Write && allocation(view).is_lost.load(Ordering::Relaxed)
    });
    task.each_operand(|view, access| {
        if access != Access::Read && (lost || view.covers_block()) {
            allocation(view).set_lost(lost);
        }
    });
}

/// The driver's kernel objects, with the names that profiles show.
struct Kernels(LruCache<u128, (opencl::Kernel, String), FxBuildHasher>);

impl Kernels {
    fn get(&mut self, device: &Device, program: &Program, entry: &str) -> Result<&mut (opencl::Kernel, String)> {
        let label = || {
            if program.name.starts_with(entry) { program.name.clone() } else { format!("{}: {entry}", program.name) }
        };
        let key = program.id ^ u128::from(xxh3_64(entry.as_bytes()));
        self.0.try_get_or_insert_mut(key, || Ok((device.kernel(program, entry)?, label())))
    }

    fn launch(&mut self, device: &Device, program: &Program, entry: &str, grid: Grid, args: &[Arg]) -> Result<()> {
        let (kernel, label) = self.get(device, program, entry)?;
        let largest = kernel.max_group_size().max(1);
        let allowed = |size: usize| [1 << size.min(largest).min(device.profile.group_limit).max(1).ilog2(), 1, 1];
        let (count, size) = match grid {
            Grid::Items(items) => {
                let size = allowed(if device.profile.style == Style::Cpu { 64 } else { 128 });
                ([items.div_ceil(size[0]), 1, 1], size)
            }
            Grid::Groups { count, size } => (count, allowed(size)),
            Grid::Exact { count, size } => (count, size),
        };
        if count.contains(&0) {
            return Ok(());
        }
        tally(Counter::Launches);
        device.driver.launch(kernel, args, [0, 1, 2].map(|axis| count[axis] * size[axis]), size, label)
    }
}
