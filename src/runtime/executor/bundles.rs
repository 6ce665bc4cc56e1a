//! Launches bundles of small products.

use smallvec::SmallVec;

use super::attached::Attached;
use super::kernels::Launch;
use super::{Context, Executor, is_refusal};
use crate::codegen::gemm::bundle::{self, ITEM_WORDS, JOINT_BUFFERS, JOINT_ITEMS, MOST_BUFFERS, MOST_ITEMS};
use crate::error::Result;
use crate::op::Signature;
use crate::opencl::Arg;
use crate::runtime::allocation::allocation;
use crate::schedule::{BundleEpilogue, BundleStep, Task};

impl Executor {
    /// If the driver refuses the kernel, the tasks run one by one, now and from then on.
    pub(super) fn launch_bundle(&mut self, device: &'static Context, step: &BundleStep, tasks: &[Task]) -> Result<()> {
        if !self.has_refused_bundles {
            if let Some(outcome) = step.epilogue.as_ref().and_then(|own| self.try_jointly(device, step, own, tasks)) {
                return outcome;
            }
            match (self.launch_items(device, step, tasks, None), &step.epilogue) {
                (Err(error), _) if is_refusal(device, &error) => log::warn!("small products run one by one: {error}"),
                (Ok(()), Some(epilogue)) => return self.launch_fused(device, &epilogue.map, tasks),
                (outcome, _) => return outcome,
            }
        }
        self.has_refused_bundles = true;
        step.tasks.iter().for_each(|&task| self.run_planned(device, &tasks[task..=task]));
        Ok(())
    }

    /// `None` if nothing has run, as the joint program is not built yet or the driver refuses it.
    fn try_jointly(
        &mut self,
        device: &'static Context,
        step: &BundleStep,
        BundleEpilogue { map, slices, item, id }: &BundleEpilogue,
        tasks: &[Task],
    ) -> Option<Result<()>> {
        let program = || bundle::joint_program(&step.program, &map.kernel, *slices);
        let joint = self.specialiser.choose_joint(device, (*id, Signature::FLOATS), &map.kernel, program)?;
        match self.launch_items(device, step, tasks, Some((&Attached::new(&joint, map, tasks), *item))) {
            Err(error) if is_refusal(device, &error) => log::warn!("{} is left out: {error}", joint.name),
            outcome => return Some(outcome),
        }
        self.specialiser.refuse(*id);
        None
    }

    /// An epilogue comes with the first item of its chain.
    fn launch_items(
        &mut self,
        device: &Context,
        step: &BundleStep,
        tasks: &[Task],
        epilogue: Option<(&Attached, usize)>,
    ) -> Result<()> {
        let (mut table, unused) = (step.words(tasks), &self.faults.buffer);
        let (mut program, mut items, mut buffers) = (&*step.program, MOST_ITEMS, MOST_BUFFERS);
        if let Some((attached, item)) = epilogue {
            bundle::add_epilogue(&mut table, step.item_count(), item);
            (program, items, buffers) = (attached.program, JOINT_ITEMS, JOINT_BUFFERS);
        }
        let used = step.buffers(tasks).map(|view| Arg::Buffer(&allocation(view).buffer));
        let mut args: SmallVec<[Arg; 2 * MOST_BUFFERS]> =
            used.chain(std::iter::repeat_with(|| Arg::Unused(unused))).take(buffers).collect();
        args.push(Arg::Bytes(bytemuck::cast_slice(&table[..items * ITEM_WORDS])));
        args.extend(epilogue.iter().flat_map(|(attached, _)| attached.arguments(unused)));
        let work = step.tasks.iter().map(|&task| tasks[task].work()).sum();
        let launch = Launch { program, signature: Signature::FLOATS, entry: bundle::ENTRY, grid: step.grid, work };
        self.kernels.launch(device, launch, &args)?;
        #[cfg(test)]
        device.joint_launches.fetch_add(epilogue.is_some().into(), std::sync::atomic::Ordering::Relaxed);
        Ok(())
    }
}
