//! Submits planned runs to the driver, and reads results back.
//!
//! By the time a launch fails, the call that recorded it has returned. So the error is kept for the next read, and
//! what the launch should have written is marked as lost, as is everything computed from that.

mod attached;
mod builds;
mod bundles;
mod context;
mod faults;
mod kernels;
mod specialiser;
mod tiles;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use self::attached::Attached;
pub use self::builds::compiling_thread;
pub use self::context::Context;
use self::faults::{Faults, Report};
use self::kernels::{Kernels, Launch};
use self::specialiser::Specialiser;
use super::allocation::allocation;
use super::stats::{Counter, tally};
use crate::codegen::Lowering;
use crate::codegen::gemm::LAST_RESORT;
use crate::codegen::map::{ENTRY, General, MOST_OPERANDS};
use crate::cpu::Cells;
use crate::error::{Error, Kind, Result, invalid};
use crate::op::{Access, Argument, Kernel, Program, Signature};
use crate::opencl::{self, Arg};
use crate::schedule::{FusedStep, PlanCache, QueuedContraction, Step, Task};
use crate::tensor::{DType, View};

type Args<'a> = SmallVec<[Arg<'a>; MOST_OPERANDS + 1]>;

pub struct Executor {
    plans: PlanCache,
    specialiser: Specialiser,
    kernels: Kernels,
    faults: Faults,
    failure: Option<Error>,
    /// Some launch has failed, so blocks may be lost.
    tracks_losses: bool,
    /// The general kernels that the driver has refused.
    refused_general: FxHashSet<u128>,
    has_refused_tiles: bool,
    has_refused_bundles: bool,
    /// The work that has been submitted since the last milestone or read.
    unmarked_work: f64,
    /// What milestones write to.
    spare: opencl::Buffer,
}

impl Executor {
    pub fn new(driver: &opencl::Device) -> Result<Self> {
        Ok(Self {
            plans: PlanCache::default(),
            specialiser: Specialiser::default(),
            kernels: Kernels::default(),
            faults: Faults::new(driver)?,
            failure: None,
            tracks_losses: false,
            refused_general: FxHashSet::default(),
            has_refused_tiles: false,
            has_refused_bundles: false,
            unmarked_work: 0.0,
            spare: driver.allocate(4)?,
        })
    }

    /// Places a milestone before a run if the device would otherwise go too long without one. While there may be an
    /// error to report, reads must go the ordinary way.
    pub fn add_milestone_before(&mut self, device: &Context, last_task: u64, work: f64) {
        self.unmarked_work += work;
        let is_due = self.unmarked_work >= device.driver.pace().slice() / 4.0;
        if is_due && device.has_threads && !self.faults.is_armed && !self.tracks_losses {
            device.driver.add_milestone(last_task, &self.spare);
            self.unmarked_work = work;
        }
    }

    pub fn run(&mut self, device: &'static Context, tasks: Vec<Task>) {
        if catch_unwind(AssertUnwindSafe(|| self.run_planned(device, &tasks))).is_err() {
            self.fail(Error::new(Kind::Driver, "internal error while submitting work"));
            tasks.iter().for_each(|task| track_loss(task, true));
        }
    }

    fn run_planned(&mut self, device: &'static Context, tasks: &[Task]) {
        for step in &self.plans.plan(tasks, &device.profile).0 {
            let outcome = match step {
                Step::Fused(step) => self.launch_fused(device, step, tasks),
                Step::Attached(step) => self.launch_attached(device, step, tasks),
                Step::Bundled(step) => self.launch_bundle(device, step, tasks),
                Step::Lowered { task, kernels } => self.launch_lowered(device, kernels, &tasks[*task]),
                Step::Single(task) | Step::Oversized(task) => self.launch_single(device, &tasks[*task]),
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

    fn launch_single(&mut self, device: &'static Context, task: &Task) -> Result<()> {
        match task {
            Task::Kernel(kernel) => self.launch(device, kernel, |view| view, None),
            Task::Contraction(queued) => self.lower_and_launch(device, queued),
            Task::Upload { to, from } => {
                tally(Counter::Uploads);
                let offset = to.offset() * to.dtype().bytes();
                device.driver.write(&allocation(to).buffer, offset, Box::new(UploadBytes(from.clone())))
            }
            Task::Map(map) => Err(invalid!("a tensor of size {} has too many dimensions", map.out.shape())),
        }
    }

    /// The general and the specialised kernel each stand in for the other if the driver refuses it.
    fn launch_fused(&mut self, device: &'static Context, step: &FusedStep, tasks: &[Task]) -> Result<()> {
        let (map, unused) = (&step.kernel, &self.faults.buffer);
        let words = step.words(tasks);
        let buffers =
            || step.operands(tasks).map(|view| Arg::Buffer(view.map_or(unused, |view| &allocation(view).buffer)));
        let (signature, entry, work) = (Signature::FLOATS, ENTRY, map.work());
        let specialised = |kernels: &mut Kernels, program: &Program| {
            let words = Arg::Bytes(bytemuck::cast_slice(&words[..map.specialised_words()]));
            let args: Args = buffers().chain([words]).collect();
            kernels.launch(device, Launch { program, signature, entry, grid: map.specialised_grid(), work }, &args)
        };

        let General { program, capacity, grid, work } = map.general;
        if let Some(own) = self.specialiser.choose(device, map, self.refused_general.contains(&program.id)) {
            match specialised(&mut self.kernels, &own) {
                Ok(()) => return Ok(()),
                Err(error) if error.kind == Kind::Incomplete => return Err(error),
                Err(error) => log::warn!("{} stays on the general kernel: {error}", own.name),
            }
            self.specialiser.refuse(map.id);
        }
        let padded = buffers().chain(std::iter::repeat_with(|| Arg::Unused(unused))).take(capacity.operands);
        let args: Args = padded.chain([Arg::Bytes(bytemuck::cast_slice(&words[..capacity.words]))]).collect();
        match self.kernels.launch(device, Launch { program, signature, entry, grid, work }, &args) {
            Err(error) if is_refusal(device, &error) && specialised(&mut self.kernels, &map.specialised()).is_ok() => {
                log::warn!("every group gets a kernel of its own from now on: {error}");
                self.refused_general.insert(program.id);
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn launch_lowered(&mut self, device: &'static Context, kernels: &[Kernel<usize>], task: &Task) -> Result<()> {
        let queued = contraction(task);
        let (operands, scales) = (task.operands(), Some(queued.op.scales()));
        if self.has_refused_tiles && !is_current(device, task) {
            return self.lower_and_launch(device, queued);
        }
        match queued.launch_each(kernels, |kernel| self.launch(device, kernel, |&number| operands[number], scales)) {
            Err(error) if is_refusal(device, &error) => self.lower_and_launch(device, queued),
            outcome => outcome,
        }
    }

    /// Tries one tile after another. Those that the driver refuses are remembered, once another has served.
    #[cold]
    fn lower_and_launch(&mut self, device: &'static Context, queued: &QueuedContraction) -> Result<()> {
        let mut tiles = queued.tiles.refusing(&device.tiles.refused());
        let mut dtype = DType::Float;
        queued.op.each_operand(|view, _| dtype = view.dtype());
        loop {
            let scratch = &mut |dtype, sizes: &[usize]| device.scratch_without_collecting(dtype, sizes);
            let launches = Lowering { profile: &device.profile, tiles: &tiles, scratch }.launches(&queued.op)?;
            let launch = |kernel| self.launch(device, kernel, |view| view, None);
            match (launches.kernels.iter().try_for_each(launch), launches.tile) {
                (Ok(()), _) => break,
                (Err(error), Some(tile)) if is_refusal(device, &error) && tile != LAST_RESORT => {
                    log::warn!("the tile {tile} is left out: {error}");
                    tiles = tiles.refusing(&[(tile, dtype)]);
                }
                // A direct convolution has no tile. Refusing any one makes it a product.
                (Err(error), None) if is_refusal(device, &error) && tiles.allows_special_kernels() => {
                    log::warn!("convolutions are products from now on: {error}");
                    tiles = tiles.refusing(&[(LAST_RESORT, dtype)]);
                }
                (Err(error), _) => return Err(error),
            }
        }
        self.has_refused_tiles |= !tiles.refused.is_empty();
        device.tiles.refuse(&tiles.refused);
        Ok(())
    }

    /// `view_of` finds each tensor, and `scales` replace those of the contraction that the kernel was planned for.
    fn launch<'a, T>(
        &mut self,
        device: &Context,
        kernel: &'a Kernel<T>,
        view_of: impl Fn(&'a T) -> &'a View,
        scales: Option<[f64; 2]>,
    ) -> Result<()> {
        self.launch_with(device, kernel, view_of, scales, None)
    }

    fn launch_with<'a, T>(
        &mut self,
        device: &Context,
        kernel: &'a Kernel<T>,
        view_of: impl Fn(&'a T) -> &'a View,
        scales: Option<[f64; 2]>,
        attached: Option<&Attached>,
    ) -> Result<()> {
        let signature = kernel.signature();
        let arithmetic = signature.input.arithmetic();
        let bound_words = |argument: &'a Argument<T>| match argument {
            Argument::Tensor(tensor, ..) => [view_of(tensor).offset() as u32, 0],
            Argument::Faults(what) => [self.faults.arm(what), 0],
            Argument::Number(scalar) => {
                arithmetic.encode(scalar.scale.zip(scales).map_or(scalar.value, |(which, scales)| scales[which]))
            }
            Argument::Absent | Argument::Words(_) => [0; 2],
        };
        let bound_words: SmallVec<[[u32; 2]; 24]> = kernel.arguments.iter().map(bound_words).collect();
        let mut args = Args::new();
        for (argument, words) in kernel.arguments.iter().zip(&bound_words) {
            let word = Arg::Bytes(bytemuck::bytes_of(&words[0]));
            match argument {
                Argument::Tensor(tensor, ..) => args.extend([Arg::Buffer(&allocation(view_of(tensor)).buffer), word]),
                Argument::Absent | Argument::Faults(_) => args.extend([Arg::Buffer(&self.faults.buffer), word]),
                Argument::Number(_) => args.push(Arg::Bytes(bytemuck::cast_slice(&words[..arithmetic.words()]))),
                Argument::Words(words) => args.push(Arg::Bytes(bytemuck::cast_slice(words))),
            }
        }
        if let Some(attached) = attached {
            args.extend(attached.arguments(&self.faults.buffer));
        }
        let Kernel { entry, grid, work, .. } = kernel;
        let program = attached.map_or(&*kernel.program, |attached| attached.program);
        self.kernels.launch(device, Launch { program, signature, entry, grid: *grid, work: *work }, &args)
    }

    /// Waits for all that was submitted, and copies the bytes of a contiguous view to as many on the host.
    pub fn read(&mut self, device: &Context, wanted: Option<(&View, Cells)>) -> Result<()> {
        if let Some(error) = self.failure.take() {
            return Err(error);
        }
        self.unmarked_work = 0.0;
        let mut report = Report::default();
        let mut parts = SmallVec::<[_; 2]>::new();
        if self.faults.is_armed {
            parts.push((&self.faults.buffer, 0, bytemuck::bytes_of_mut(&mut report)));
        }
        match wanted {
            Some((view, ..)) if allocation(view).is_lost.load(Ordering::Relaxed) => {
                return Err(Error::new(
                    Kind::Driver,
                    "the tensor has no values, as an operation that computed it failed",
                ));
            }
            Some((view, destination)) => {
                tally(Counter::Readbacks);
                // SAFETY: this thread does nothing else until the read has ended, and other threads order their own
                // accesses to a tensor that they share.
                let bytes = unsafe { destination.bytes_mut() };
                parts.push((&allocation(view).buffer, view.offset() * view.dtype().bytes(), bytes));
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

fn contraction(task: &Task) -> &QueuedContraction {
    let Task::Contraction(queued) = task else { unreachable!("a plan fits only tasks of its own structure") };
    queued
}

/// Whether the driver has refused no tile since a contraction was queued.
fn is_current(device: &Context, task: &Task) -> bool {
    device.tiles.refused() == contraction(task).tiles.refused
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

/// Whether another kernel may do where one has failed.
fn is_refusal(device: &Context, error: &Error) -> bool {
    error.kind == Kind::Driver && !device.driver.is_lost()
}

/// The host's side of an upload.
struct UploadBytes(View);

impl AsRef<[u8]> for UploadBytes {
    fn as_ref(&self) -> &[u8] {
        let (start, bytes) = (Cells::of(&self.0).map(|cells| cells.address(0)), self.0.len() * self.0.dtype().bytes());
        // SAFETY: the view covers a host block, which has been filled, and which nothing writes again.
        start.map_or(&[], |start| unsafe { std::slice::from_raw_parts(start, bytes) })
    }
}
