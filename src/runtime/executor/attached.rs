//! Launches a contraction together with the element-wise group that is attached to it.

use super::{Context, Executor, contraction, is_current, is_refusal};
use crate::codegen::map::MOST_WORDS;
use crate::error::Result;
use crate::op::{Kernel, Program};
use crate::opencl::{Arg, Buffer};
use crate::runtime::allocation::allocation;
use crate::schedule::{AttachedStep, FusedStep, Task, host};

/// A group that runs inside a kernel, with the program that has both.
pub(super) struct Attached<'a> {
    pub program: &'a Program,
    step: &'a FusedStep,
    tasks: &'a [Task],
    words: [u32; MOST_WORDS],
}

impl<'a> Attached<'a> {
    pub fn new(program: &'a Program, step: &'a FusedStep, tasks: &'a [Task]) -> Self {
        Self { program, step, tasks, words: step.words(tasks) }
    }

    /// Those that follow the kernel's own.
    pub fn arguments(&'a self, unused: &'a Buffer) -> impl Iterator<Item = Arg<'a>> {
        let buffers =
            self.step.operands(self.tasks).map(move |view| view.map_or(unused, |view| &allocation(view).buffer));
        buffers
            .map(Arg::Buffer)
            .chain([Arg::Bytes(bytemuck::cast_slice(&self.words[..self.step.kernel.specialised_words()]))])
    }
}

impl Executor {
    /// Until the joint program is built, or if the driver refuses it, the contraction and the group run apart.
    pub(super) fn launch_attached(
        &mut self,
        device: &'static Context,
        step: &AttachedStep,
        tasks: &[Task],
    ) -> Result<()> {
        let joint = host(&step.kernels).filter(|_| !self.has_refused_tiles || is_current(device, &tasks[step.task]));
        let choose = |host: &Kernel<usize>| {
            let program = || step.map.kernel.called_by(&host.program, Some(step.attachment), &[]);
            self.specialiser.choose_joint(device, (step.id, host.signature()), &step.map.kernel, program)
        };
        if let Some(joint) = joint.and_then(choose) {
            let mut has_mapped = false;
            match self.launch_jointly(device, step, &joint, tasks, &mut has_mapped) {
                Err(error) if is_refusal(device, &error) && !has_mapped => {
                    log::warn!("{} is left out: {error}", joint.name)
                }
                outcome => return outcome,
            }
            self.specialiser.refuse(step.id);
        }
        if !step.attachment.is_result {
            self.launch_fused(device, &step.map, tasks)?;
        }
        self.launch_lowered(device, &step.kernels, &tasks[step.task])?;
        if step.attachment.is_result { self.launch_fused(device, &step.map, tasks) } else { Ok(()) }
    }

    /// Sets `has_mapped` once the group has run on some elements, after which it must not run on them again.
    fn launch_jointly(
        &mut self,
        device: &Context,
        step: &AttachedStep,
        joint: &Program,
        tasks: &[Task],
        has_mapped: &mut bool,
    ) -> Result<()> {
        let (task, map) = (&tasks[step.task], &step.map);
        let (operands, scales) = (task.operands(), Some(contraction(task).op.scales()));
        let attached = Attached::new(joint, map, tasks);
        contraction(task).launch_each(&step.kernels, |kernel| {
            let attached = kernel.takes_map.then_some(&attached);
            self.launch_with(device, kernel, |&number| operands[number], scales, attached)?;
            *has_mapped |= kernel.takes_map;
            #[cfg(test)]
            device.joint_launches.fetch_add(kernel.takes_map.into(), std::sync::atomic::Ordering::Relaxed);
            Ok(())
        })
    }
}
