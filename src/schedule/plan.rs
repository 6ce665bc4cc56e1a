//! Orders, fuses and lowers a run of tasks.
//!
//! Maps wait in open groups, which never depend on one another. A task that depends on a group either joins it or
//! closes it; any other task goes ahead of it. So the maps on either side of an unrelated product still fuse.
//! Small products wait likewise, in one open bundle. It never depends on an open group, but a group may depend on it,
//! and is then closed after it. So products on either side of a map that uses the first can still share a launch.

use super::attach::{self, AttachedStep};
use super::bundle::{Bundle, BundleStep};
use super::group::{Group, Hazard};
use super::lower::lower;
use super::task::{Site, Task};
use crate::codegen::map::{MOST_WORDS, MapKernel};
use crate::codegen::{Profile, Style};
use crate::op::Kernel;
use crate::tensor::{Arithmetic, View};

const MOST_OPEN_GROUPS: usize = 8;

/// It holds no buffer, offset or scalar, and so serves every run of the same structure.
pub struct Plan(pub Vec<Step>);

pub enum Step {
    /// The number of a task that the executor takes as it is.
    Single(usize),
    /// A contraction. Its kernels give each tensor by its number among the task's operands.
    Lowered {
        task: usize,
        kernels: Vec<Kernel<usize>>,
    },
    Fused(Box<FusedStep>),
    Attached(Box<AttachedStep>),
    Bundled(Box<BundleStep>),
    /// A map too long for any kernel.
    Oversized(usize),
}

pub struct FusedStep {
    pub kernel: MapKernel,
    pub(super) tasks: Vec<usize>,
    operands: Vec<Option<Site>>,
    scalars: Vec<(Site, Arithmetic)>,
}

impl Step {
    pub fn tasks(&self) -> &[usize] {
        match self {
            Self::Single(task) | Self::Lowered { task, .. } | Self::Oversized(task) => std::slice::from_ref(task),
            Self::Fused(step) => &step.tasks,
            Self::Attached(step) => &step.tasks,
            Self::Bundled(step) => &step.tasks,
        }
    }
}

impl FusedStep {
    /// `None` for an operand that needs no buffer.
    pub fn operands<'a>(&self, tasks: &'a [Task]) -> impl Iterator<Item = Option<&'a View>> {
        self.operands.iter().map(|site| site.map(|site| site.view(tasks)))
    }

    /// The argument that follows the buffers, with these tasks' offsets and scalars.
    pub fn words(&self, tasks: &[Task]) -> [u32; MOST_WORDS] {
        let offsets = self.operands(tasks).map(|view| view.map_or(0, |view| view.offset()));
        self.kernel.words(offsets, self.scalars.iter().flat_map(|(site, arithmetic)| site.words(tasks, *arithmetic)))
    }
}

struct Planner<'a, F> {
    tasks: &'a [Task],
    profile: &'a Profile,
    final_task: F,
    open: Vec<Group<'a>>,
    bundle: Bundle,
    steps: Vec<Step>,
}

impl Plan {
    /// For a view that nothing outside these tasks can reach, `final_task` gives the last task to touch its block.
    pub fn new(tasks: &[Task], profile: &Profile, final_task: impl Fn(&View) -> Option<usize>) -> Self {
        let mut planner =
            Planner { tasks, profile, final_task, open: Vec::new(), bundle: Bundle::default(), steps: Vec::new() };
        tasks.iter().enumerate().for_each(|(number, task)| planner.add(number, task));
        planner.close(|_| true);
        planner.close_bundle();
        Self(planner.steps)
    }
}

impl<'a, F: Fn(&View) -> Option<usize>> Planner<'a, F> {
    fn add(&mut self, number: usize, task: &'a Task) {
        if self.profile.style == Style::Gpu && self.add_to_bundle(number, task) {
            return;
        }
        let mut hazards = self.hazards(task);
        let Task::Map(map) = task else {
            self.close(|at| hazards[at] != Hazard::None);
            if self.bundle.blocks(task) {
                self.close_bundle();
            }
            return self.add_alone(number);
        };

        let (elements, instructions) = (map.out.len(), map.instructions(self.profile.widest_arithmetic()));
        let joined = [Hazard::SamePosition, Hazard::None].into_iter().find_map(|wanted| {
            let mut candidates =
                (0..hazards.len()).filter(|&at| hazards[at] == wanted && self.open[at].elements() == elements);
            candidates.find_map(|at| Some((at, self.open[at].with(number, map, &instructions)?)))
        });
        let group = match joined {
            Some((at, group)) => {
                self.open.remove(at);
                hazards.remove(at);
                Some(group)
            }
            None => Group::new(elements).with(number, map, &instructions),
        };
        self.close(|at| hazards[at] != Hazard::None || (at == 0 && hazards.len() == MOST_OPEN_GROUPS));
        match group {
            Some(group) => self.open.push(group),
            None => {
                self.close_bundle();
                self.steps.push(Step::Oversized(number));
            }
        }
    }

    fn hazards(&self, task: &Task) -> Vec<Hazard> {
        self.open.iter().map(|group| group.hazard(task)).collect()
    }

    fn add_alone(&mut self, number: usize) {
        let Some(kernels) = lower(&self.tasks[number], self.profile) else {
            return self.steps.push(Step::Single(number));
        };
        let is_final = |view: &View| (self.final_task)(view) == Some(number);
        attach::push_contraction(&mut self.steps, (number, kernels), self.tasks, is_final);
    }

    /// Says whether it did. A map joins only to carry on from a product there.
    fn add_to_bundle(&mut self, number: usize, task: &Task) -> bool {
        let hazards = self.hazards(task);
        let awaited = || self.open.iter().zip(&hazards).filter(|(_, hazard)| **hazard != Hazard::None);
        let (tasks, profile) = (self.tasks, self.profile);
        let with = |bundle: Bundle, number: usize| bundle.with(number, &tasks[number], profile);
        if matches!(task, Task::Map(_)) {
            let carries_on = self.bundle.has_product() && self.bundle.blocks(task) && awaited().count() == 0;
            let extended = carries_on.then(|| with(self.bundle.clone(), number)).flatten();
            return extended.map(|extended| self.bundle = extended).is_some();
        }
        let Some(alone) = with(Bundle::default(), number) else { return false };

        // The maps that it waits for may be copies that need no launch of their own.
        let mut with_awaited = awaited().flat_map(|(group, _)| &group.tasks).copied().chain([number]);
        if let Some(extended) = with_awaited.try_fold(self.bundle.clone(), with).filter(Bundle::has_product) {
            drop(with_awaited);
            let mut hazards = hazards.iter();
            self.open.retain(|_| hazards.next() == Some(&Hazard::None));
            self.bundle = extended;
            return true;
        }
        drop(with_awaited);
        self.close(|at| hazards[at] != Hazard::None);
        let extended = with(self.bundle.clone(), number);
        if extended.is_none() {
            self.close_bundle();
        }
        self.bundle = extended.unwrap_or(alone);
        true
    }

    /// One that is no step holds only contractions.
    fn close_bundle(&mut self) {
        let bundle = std::mem::take(&mut self.bundle);
        match bundle.step() {
            Some(step) => self.steps.push(Step::Bundled(Box::new(step))),
            None => bundle.tasks().into_iter().for_each(|number| self.add_alone(number)),
        }
    }

    fn close(&mut self, chosen: impl Fn(usize) -> bool) {
        for (at, group) in std::mem::take(&mut self.open).into_iter().enumerate() {
            if !chosen(at) {
                self.open.push(group);
                continue;
            }
            let is_final = |view: &View| (self.final_task)(view).is_some_and(|last| group.tasks.contains(&last));
            let (kernel, operands) = (MapKernel::new(group.fused(is_final), self.profile), group.sites());
            self.add_group(FusedStep { kernel, operands, tasks: group.tasks, scalars: group.scalars });
        }
    }

    fn add_group(&mut self, mut group: FusedStep) {
        if group.tasks.iter().any(|&task| self.bundle.blocks(&self.tasks[task])) {
            match self.bundle.step_with(group, self.tasks) {
                Ok(step) => {
                    self.bundle = Bundle::default();
                    return self.steps.push(Step::Bundled(Box::new(step)));
                }
                Err(same) => group = *same,
            }
            self.close_bundle();
        }
        attach::push_group(&mut self.steps, group, self.tasks);
    }
}
