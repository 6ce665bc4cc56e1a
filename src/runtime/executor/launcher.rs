//! Takes the steps of a plan, and finds another way for one that the driver refuses.
//!
//! By the time a launch fails, the call that queued it has returned. So the error is kept for the next read, and
//! what the launch should have written is marked as lost, as is everything computed from that.

use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::context::Context;
use super::faults::Faults;
use super::filters::Advice;
use super::kernels::Kernels;
use super::specialiser::Specialiser;
use crate::codegen::gemm::LAST_RESORT;
use crate::codegen::{Lowering, Profile};
use crate::cpu::Cells;
use crate::error::{Error, Kind, Result, invalid};
use crate::op::{Access, Program};
use crate::opencl::{self, Arg, Buffer};
use crate::runtime::state::allocation::{Allocation, allocation};
use crate::runtime::state::stats::{Counter, tally};
use crate::schedule::{
    Bindings, FilterUse, Launch, Operation, Parameter, Plan, PlanCache, Purpose, QueuedContraction, Slot, Special,
    Step, Task, Work,
};
use crate::tensor::{DType, View};

/// No more filters are kept once the device's memory is this full.
const MOST_FULL_FOR_FILTERS: f64 = 0.25;

pub struct Launcher {
    pub faults: Faults,
    pub failure: Option<Error>,
    /// A buffer for the pointers that kernels do not follow, and for milestones to write to.
    pub spare: Buffer,
    specialiser: Specialiser,
    kernels: Kernels,
    /// Room for the arguments of one launch.
    words: Vec<u32>,
    /// Some launch has failed, so blocks may be lost.
    tracks_losses: bool,
    /// The general kernels that the driver has refused.
    refused_general: FxHashSet<u128>,
    has_refused_tiles: bool,
}

/// What the steps of one plan run with.
#[derive(Clone, Copy)]
struct Scope<'a> {
    device: &'static Context,
    thread: u64,
    bindings: &'a Bindings,
    /// The slot of a convolution's transformed filters, and the kept memory that replaces it.
    filters: Option<(usize, &'a View)>,
    /// That memory has been filled already, so the convolution's first launch is left out.
    are_filters_ready: bool,
}

impl<'a> Scope<'a> {
    fn buffer(&self, slot: usize) -> &'a Buffer {
        match self.filters {
            Some((replaced, kept)) if replaced == slot => &allocation(kept).buffer,
            _ => &Allocation::of(&self.bindings.slots[slot].block).buffer,
        }
    }

    /// For a launch that has a `Parameter::Common`. It is chosen by Boyer and Moore's majority vote.
    fn common_buffer(&self, launch: &Launch) -> Option<&'a Buffer> {
        let [Parameter::Common, others @ ..] = &launch.parameters[..] else { return None };
        let (mut leader, mut lead) = (None, 0);
        for parameter in others {
            let Parameter::Buffer(slot) = *parameter else { continue };
            let buffer = self.buffer(slot);
            if lead == 0 {
                leader = Some(buffer);
            }
            lead += if leader.is_some_and(|leader| leader.has_pointer_of(buffer)) { 1 } else { -1 };
        }
        leader
    }
}

impl Launcher {
    pub fn new(driver: &opencl::Device) -> Result<Self> {
        Ok(Self {
            faults: Faults::default(),
            failure: None,
            spare: driver.allocate(4)?,
            specialiser: Specialiser::default(),
            kernels: Kernels::default(),
            words: Vec::new(),
            tracks_losses: false,
            refused_general: FxHashSet::default(),
            has_refused_tiles: false,
        })
    }

    pub fn may_have_errors(&self) -> bool {
        self.tracks_losses || self.faults.may_have_any()
    }

    pub fn run(&mut self, device: &'static Context, thread: u64, plan: &Plan, bindings: &Bindings) {
        let may_follow = self.faults.has_others_than(thread);
        for (slot, usage) in bindings.slots.iter().zip(&plan.uses).filter(|(_, usage)| !usage.is_scratch) {
            let allocation = Allocation::of(&slot.block);
            if may_follow {
                self.faults.follow(thread, allocation.writer.load(Relaxed));
            }
            if usage.is_written {
                allocation.writer.store(thread, Relaxed);
                allocation.forget_weights();
            }
        }

        let scope = Scope { device, thread, bindings, filters: None, are_filters_ready: false };
        for step in &plan.steps {
            let is_constant = |usage: &&FilterUse| !plan.uses[Slot::locate(&usage.weights).0].is_written;
            let outcome = match step.filters.as_ref().filter(is_constant) {
                Some(usage) if !self.has_refused_tiles && !self.tracks_losses => self.convolve(scope, step, usage),
                _ => self.take_step(scope, step),
            };
            let has_failed = outcome.map_err(|error| self.fail(error)).is_err();
            if self.tracks_losses {
                step.nodes.iter().for_each(|node| track_loss(&bindings.operation(node), has_failed));
            }
        }
    }

    /// For tasks whose planning or submission has panicked.
    pub fn abandon(&mut self, tasks: &[Task]) {
        self.fail(Error::new(Kind::Driver, "internal error while submitting work"));
        tasks.iter().for_each(|task| task.each_written_block(|block| Allocation::of(block).set_lost(true)));
    }

    fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
        self.tracks_losses = true;
    }

    /// Takes a convolution's step, with its transformed filters in memory that is kept, if that pays.
    fn convolve(&mut self, scope: Scope, step: &Step, usage: &FilterUse) -> Result<()> {
        let (device, weights) = (scope.device, scope.bindings.view(&usage.weights));
        let advice = device.filters.note_use(&weights, usage.is_forward, usage.transformed.as_ref());
        let Some((scratch, program)) = &usage.transformed else { return self.take_step(scope, step) };
        let slot = Slot::locate(scratch).0;
        let wanted = device.driver.memory().in_use + (scratch.len() * scratch.dtype().bytes()) as u64;
        let has_room = wanted as f64 <= MOST_FULL_FOR_FILTERS * device.driver.info().global_memory as f64;
        if let Advice::Reuse(kept) = &advice {
            return self.take_step(Scope { filters: Some((slot, kept)), are_filters_ready: true, ..scope }, step);
        }
        let should_keep = matches!(advice, Advice::TransformAndKeep) && has_room;
        let kept =
            should_keep.then(|| device.scratch_without_collecting(scratch.dtype(), scratch.sizes()).ok()).flatten();
        self.take_step(Scope { filters: kept.as_ref().map(|kept| (slot, kept)), ..scope }, step)?;
        // A convolution that was lowered again has not filled that memory.
        kept.into_iter()
            .filter(|_| !self.has_refused_tiles)
            .for_each(|kept| device.filters.keep(&weights, kept, *program));
        Ok(())
    }

    fn take_step(&mut self, scope: Scope, step: &Step) -> Result<()> {
        match &step.work {
            Work::Unplanned => self.do_unplanned(scope, step),
            Work::Kernel(launch) => self.launch(scope, launch, None),
            Work::Contraction(_) if self.is_outdated(scope.device, step) => self.do_unplanned(scope, step),
            Work::Contraction(launches) => {
                let needed = &launches[usize::from(scope.are_filters_ready)..];
                match needed.iter().try_for_each(|launch| self.launch(scope, launch, None)) {
                    Err(error) if is_refusal(scope.device, &error) => self.do_unplanned(scope, step),
                    outcome => outcome,
                }
            }
            Work::Group { general, special } => self.launch_group(scope, general, special),
            Work::Fused { special, parts } => {
                if !self.is_outdated(scope.device, step) && self.try_special(scope, special)? {
                    return Ok(());
                }
                parts.iter().try_for_each(|part| self.take_step(scope, part))
            }
        }
    }

    /// Whether the driver has refused a tile since one of the step's contractions was queued.
    fn is_outdated(&self, device: &Context, step: &Step) -> bool {
        let mut contractions = step.nodes.iter().filter_map(|node| node.as_contraction());
        self.has_refused_tiles && contractions.any(|queued| queued.tiles.refused != device.tiles.refused())
    }

    /// Says whether it has run. It has not if its program is not built yet, or if the driver refuses that.
    fn try_special(&mut self, scope: Scope, special: &Special) -> Result<bool> {
        let is_bundle = special.purpose == Purpose::Bundle;
        let Some(program) = self.specialiser.choose(scope.device, special, 0.0, is_bundle) else { return Ok(false) };
        // Once the special program has run on some elements, the parts must not run on them again.
        let mut has_started = false;
        for launch in &special.launches[usize::from(scope.are_filters_ready)..] {
            match self.launch(scope, launch, Some(&program)) {
                Err(error) if is_refusal(scope.device, &error) && !has_started => {
                    log::warn!("{} is left out: {error}", program.name);
                    self.specialiser.refuse(special);
                    return Ok(false);
                }
                outcome => outcome?,
            }
            has_started |= launch.program.is_none();
        }
        #[cfg(test)]
        scope.device.fused_launches.fetch_add((!is_bundle).into(), Relaxed);
        Ok(true)
    }

    fn launch_group(&mut self, scope: Scope, general: &Launch, special: &Special) -> Result<()> {
        let general_id = general.program.as_ref().map_or(0, |program| program.id);
        let lacks_general = self.refused_general.contains(&general_id);
        if let Some(own) = self.specialiser.choose(scope.device, special, general.work, lacks_general) {
            match self.launch(scope, &special.launches[0], Some(&own)) {
                Err(error) if error.kind != Kind::Incomplete => {
                    log::warn!("{} stays on the general kernel: {error}", own.name)
                }
                outcome => return outcome,
            }
            self.specialiser.refuse(special);
        }
        let Err(error) = self.launch(scope, general, None) else { return Ok(()) };
        if !is_refusal(scope.device, &error)
            || self.launch(scope, &special.launches[0], Some(&(special.program)())).is_err()
        {
            return Err(error);
        }
        log::warn!("every group gets a kernel of its own from now on: {error}");
        self.refused_general.insert(general_id);
        Ok(())
    }

    fn do_unplanned(&mut self, scope: Scope, step: &Step) -> Result<()> {
        match scope.bindings.operation(&step.nodes[0]) {
            Operation::Upload { to, from } => {
                tally(Counter::Uploads);
                let offset = to.offset() * to.dtype().bytes();
                scope.device.driver.write(&allocation(&to).buffer, offset, Box::new(UploadBytes(from)))
            }
            Operation::Contraction(queued) => self.lower_and_launch(scope, &queued),
            Operation::Map(map) => Err(invalid!("a tensor of size {} has too many dimensions", map.out.shape())),
            Operation::Kernel(_) => unreachable!("every kernel is planned"),
        }
    }

    /// Tries one tile after another. Those that the driver refuses are remembered, once another has served.
    #[cold]
    fn lower_and_launch(&mut self, scope: Scope, queued: &QueuedContraction) -> Result<()> {
        let device = scope.device;
        let mut tiles = queued.tiles.refusing(&device.tiles.refused());
        let mut dtype = DType::Float;
        queued.op.each_operand(|view, _| dtype = view.dtype());
        loop {
            let scratch = &mut |dtype, sizes: &[usize]| device.scratch_without_collecting(dtype, sizes);
            let launches = Lowering { profile: &device.profile, tiles: &tiles, scratch }.launches(&queued.op)?;
            let mut kernels = launches.kernels.into_iter().map(Operation::Kernel);
            match (kernels.try_for_each(|kernel| self.do_at_once(scope, kernel, &device.profile)), launches.tile) {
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

    fn do_at_once(&mut self, scope: Scope, operation: Operation, profile: &Profile) -> Result<()> {
        PlanCache::default().with_plan(&[Task::Operation(operation)], profile, |plan, bindings| {
            let scope = Scope { bindings, filters: None, are_filters_ready: false, ..scope };
            plan.steps.iter().try_for_each(|step| self.take_step(scope, step))
        })
    }

    /// `special` is the program for a launch that has none of its own.
    fn launch(&mut self, scope: Scope, launch: &Launch, special: Option<&Program>) -> Result<()> {
        let Self { faults, kernels, words, spare, .. } = self;
        let mut can_fault = false;
        let base_of = |slot: usize| {
            let Slot { block, base } = &scope.bindings.slots[slot];
            scope.buffer(slot).start() / block.dtype.bytes() + base
        };
        launch.bind(scope.bindings, words, base_of, |what| {
            can_fault = true;
            faults.site(what)
        });
        let flag = if can_fault { faults.arm(&scope.device.driver, scope.thread)? } else { &*spare };
        let common = scope.common_buffer(launch);
        let argument = |parameter: &Parameter| match *parameter {
            Parameter::Buffer(slot) => match (scope.buffer(slot), common) {
                (buffer, Some(common)) if buffer.has_pointer_of(common) => Arg::Optional(buffer),
                (buffer, _) => Arg::Buffer(buffer),
            },
            Parameter::Common => Arg::Buffer(common.unwrap_or(spare)),
            Parameter::Spare => Arg::Buffer(spare),
            Parameter::Unused => Arg::Optional(spare),
            Parameter::Faults => Arg::Buffer(flag),
            Parameter::Words(ref range) => Arg::Bytes(bytemuck::cast_slice(&words[range.clone()])),
        };
        let arguments: SmallVec<[Arg; 40]> = launch.parameters.iter().map(argument).collect();
        let program = launch.program.as_deref().or(special).expect("a special launch is given its program");
        kernels.launch(scope.device, program, launch, &arguments)
    }
}

fn track_loss(operation: &Operation, has_failed: bool) {
    let mut is_lost = has_failed;
    operation.each_operand(|view, access| is_lost |= access != Access::Write && allocation(view).is_lost.load(Relaxed));
    operation.each_operand(|view, access| {
        if access != Access::Read && (is_lost || view.covers_block()) {
            allocation(view).set_lost(is_lost);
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
