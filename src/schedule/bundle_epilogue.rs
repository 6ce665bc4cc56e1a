//! Lets a fused group end a chain of a bundle, as a recurrent cell ends the products that give its gates.
//!
//! The group may read the chain's results whole, or in two or four slices of their columns. Each work-group then takes
//! the same columns of every slice, so that it has computed all that its share of the group reads.

use std::hash::Hash;

use xxhash_rust::xxh3::Xxh3;

use super::bundle::{Bundle, BundleStep, OUT};
use super::plan::FusedStep;
use super::task::Task;
use crate::codegen::gemm::bundle::{self, Slices};
use crate::tensor::{Dims, Layout, View};

pub struct BundleEpilogue {
    pub map: FusedStep,
    pub slices: Slices,
    /// The number of the first item of its chain.
    pub item: usize,
    /// Equal for bundles that share a joint program.
    pub id: u128,
}

/// Whether the group walks over an operand row by row, and that is one slice of a result.
fn is_slice(map: &FusedStep, (number, view): (usize, &View), result: &View, slices: Slices) -> bool {
    let fused = map.kernel.fused();
    let outermost_first = |dims: &Dims| dims.iter().rev().copied().collect::<Dims>();
    let walk = Layout::new(&outermost_first(&fused.sizes), &outermost_first(&fused.strides[number]), view.offset());
    let mut candidates =
        (0..slices.count).filter_map(|slice| result.narrow(1, slice * slices.width, slices.width).ok());
    result.is_contiguous() && walk.is_ok_and(|walk| candidates.any(|slice| slice.same_walk(&walk)))
}

impl Bundle {
    /// The chain that a group can end, by its first task, and how the group reads its results.
    fn chain_for(&self, map: &FusedStep, tasks: &[Task]) -> Option<(usize, Slices)> {
        let mut found = None;
        for (number, view) in map.operands(tasks).enumerate().filter_map(|(number, view)| Some((number, view?))) {
            for (item, slot) in self.items.iter().flat_map(|item| (0..=OUT).map(move |slot| (item, slot))) {
                let matrix = &item.matrices[slot].0;
                if !matrix.overlaps(view) || (slot != OUT && !map.kernel.stores(number)) {
                    continue;
                }
                let own = (item.chain, Slices::new(matrix, view.len())?);
                let fits = item.is_by_element(slot) && is_slice(map, (number, view), matrix, own.1);
                (fits && *found.get_or_insert(own) == own).then_some(())?;
            }
        }
        // The kernel shares out the columns of every item alike.
        found.filter(|(_, slices)| {
            slices.count == 1 || self.items.iter().all(|item| item.out().size(1) == slices.count * slices.width)
        })
    }

    /// The step for the bundle and a group that must follow it, or else the group again.
    pub fn step_with(&self, map: FusedStep, tasks: &[Task]) -> Result<BundleStep, Box<FusedStep>> {
        let step = self.step().filter(|step| bundle::has_room_for(&map.kernel, self.items.len(), step.buffer_count()));
        let Some((mut step, (chain, slices))) = step.zip(self.chain_for(&map, tasks)) else { return Err(map.into()) };
        let mut hasher = Xxh3::new();
        (step.program.id, map.kernel.id, slices).hash(&mut hasher);
        let item = self.items.iter().position(|item| item.chain == chain).unwrap_or_default();
        step.tasks.extend(&map.tasks);
        step.epilogue = Some(BundleEpilogue { map, slices, item, id: hasher.digest128() });
        Ok(step)
    }
}
