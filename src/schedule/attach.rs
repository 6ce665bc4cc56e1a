//! Joins a fused group to the contraction whose result it reads, or to the reduction that reads its result.
//!
//! That saves a launch, and a trip through memory. The step keeps both halves, which run one after the other until the
//! joint program is built. Both ways give the same bits.

use std::hash::Hash;

use xxhash_rust::xxh3::Xxh3;

use super::plan::{FusedStep, Step};
use super::task::Task;
use crate::codegen::map::Attachment;
use crate::op::{Access, Contraction, Kernel};
use crate::tensor::View;

/// How many steps may lie between a contraction and its epilogue, as the weights' gradients do in a backward pass.
const MOST_PASSED: usize = 8;

pub struct AttachedStep {
    /// The contraction, and its kernels as in [`Step::Lowered`].
    pub task: usize,
    pub kernels: Vec<Kernel<usize>>,
    pub map: FusedStep,
    pub attachment: Attachment,
    /// Equal for steps that share a joint program and have as many elements.
    pub id: u128,
    pub(super) tasks: Vec<usize>,
}

/// The first of the kernels that would run the group. They share a program.
pub fn host(kernels: &[Kernel<usize>]) -> Option<&Kernel<usize>> {
    kernels.iter().find(|kernel| kernel.takes_map)
}

impl AttachedStep {
    /// With fewer, the trip through memory that it saves is not worth waiting for.
    pub const LEAST_WORTHWHILE_ELEMENTS: usize = 1 << 15;

    fn step(task: usize, kernels: Vec<Kernel<usize>>, map: FusedStep, attachment: Attachment) -> Step {
        let mut hasher = Xxh3::new();
        let program = host(&kernels).map(|host| host.program.key(host.signature()));
        (program, map.kernel.id, map.kernel.elements(), map.kernel.has_rows_of_fours(), attachment).hash(&mut hasher);
        let mut tasks = map.tasks.clone();
        tasks.insert(if attachment.is_result { 0 } else { tasks.len() }, task);
        Step::Attached(Box::new(Self { task, kernels, map, attachment, id: hasher.digest128(), tasks }))
    }
}

/// Whether an operand of the task conflicts with one of the group's.
fn conflicts(map: &FusedStep, tasks: &[Task], view: &View, access: Access) -> bool {
    map.operands(tasks).enumerate().any(|(number, own)| {
        own.is_some_and(|own| own.overlaps(view)) && (access != Access::Read || map.kernel.stores(number))
    })
}

/// The number of `shared` among the group's operands, if the two meet in nothing else.
fn meeting(map: &FusedStep, tasks: &[Task], op: &Contraction, shared: &View, host: &Kernel<usize>) -> Option<usize> {
    let mut overlapping =
        map.operands(tasks).enumerate().filter(|(_, own)| own.is_some_and(|own| own.overlaps(shared)));
    let (operand, own) = overlapping.next()?;
    let mut is_alone = overlapping.next().is_none() && own?.is(shared) && shared.is_contiguous();
    // An addend that is the result is read just before each element is stored.
    let addend = if let Contraction::Gemm(gemm) = op { gemm.c.as_ref().filter(|c| c.is(shared)) } else { None };
    let is_shared = |view: &View| std::ptr::eq(view, shared) || addend.is_some_and(|addend| std::ptr::eq(view, addend));
    op.each_operand(|view, access| is_alone &= is_shared(view) || !conflicts(map, tasks, view, access));
    (is_alone && map.kernel.can_attach(operand, host)).then_some(operand)
}

/// Whether some operand of the steps' tasks passes a test.
fn any_operand(steps: &[Step], tasks: &[Task], test: impl Fn(&View, Access) -> bool) -> bool {
    let mut found = false;
    for &task in steps.iter().flat_map(Step::tasks) {
        tasks[task].each_operand(|view, access| found = found || test(view, access));
    }
    found
}

/// Adds a group to the steps, as an epilogue if it can be one. The steps between the two must all be free to run after
/// the group, or all before the contraction.
pub fn push_group(steps: &mut Vec<Step>, map: FusedStep, tasks: &[Task]) {
    for at in (0..steps.len()).rev().take(MOST_PASSED + 1) {
        if let Step::Lowered { task, kernels } = &steps[at]
            && let Task::Contraction(queued) = &tasks[*task]
            && let Some((result, host)) = queued.op.product().zip(host(kernels))
            && let Some(operand) = meeting(&map, tasks, &queued.op, result, host)
            && map.kernel.loads(operand)
        {
            let (own, between) = steps[at..].split_at(1);
            let conflicts_with_own = |view: &View, access: Access| {
                any_operand(own, tasks, |other, its| {
                    (access, its) != (Access::Read, Access::Read) && other.overlaps(view)
                })
            };
            let place = if !any_operand(between, tasks, |view, access| conflicts(&map, tasks, view, access)) {
                at
            } else if !any_operand(between, tasks, conflicts_with_own) {
                steps.len() - 1
            } else {
                break;
            };
            let attachment = Attachment { operand, is_result: true, is_stored: !map.kernel.stores(operand) };
            let joint = AttachedStep::step(*task, kernels.clone(), map, attachment);
            steps.remove(at);
            return steps.insert(place, joint);
        }
    }
    steps.push(Step::Fused(Box::new(map)));
}

/// Adds a contraction to the steps. A reduction takes over the group just before it, if that computes its input.
/// `is_final` says that no later task can read a view.
pub fn push_contraction(
    steps: &mut Vec<Step>,
    (task, kernels): (usize, Vec<Kernel<usize>>),
    tasks: &[Task],
    is_final: impl Fn(&View) -> bool,
) {
    if let Task::Contraction(queued) = &tasks[task]
        && let (Contraction::Reduce(reduce), Some(Step::Fused(map))) = (&queued.op, steps.last())
        && let Some(operand) = host(&kernels).and_then(|host| meeting(map, tasks, &queued.op, &reduce.x, host))
        && map.kernel.stores(operand)
        && let Some(Step::Fused(map)) = steps.pop()
    {
        let is_only_reader = is_final(&reduce.x) && map.tasks.last().is_some_and(|last| last + 1 == task);
        let attachment = Attachment { operand, is_result: false, is_stored: !is_only_reader };
        return steps.push(AttachedStep::step(task, kernels, *map, attachment));
    }
    steps.push(Step::Lowered { task, kernels });
}
