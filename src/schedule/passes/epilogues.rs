//! Runs a group inside the kernel of the product or convolution whose result it reads, or of the reduction that reads
//! its result. That saves a launch, and mostly a trip through memory too.

use std::cmp::Reverse;

use crate::codegen::Profile;
use crate::codegen::gemm::Core;
use crate::codegen::map::{Handover, MapKernel};
use crate::op::{Access, Contraction, Kernel};
use crate::schedule::dependencies::conflict;
use crate::schedule::graph::{Graph, Lowered, Unit, UnitId};
use crate::schedule::group::Group;
use crate::schedule::passes::bundles::is_column_sums;
use crate::tensor::View;

/// A group with more elements streams through memory faster in a launch of its own than after a product's stores.
const MOST_ELEMENTS_AFTER_STORE: usize = 1 << 19;
/// Where most compute units would be idle, a work-group may run the group for no more elements than this.
const MOST_ELEMENTS_FOR_A_FEW_GROUPS: usize = 1 << 10;

pub fn make_epilogues(graph: &mut Graph, profile: &Profile) {
    for id in graph.order() {
        // The product that must wait longest gets the group, or else the smallest. The others can then share a launch.
        let mut predecessors = graph.predecessors(id);
        predecessors.sort_by_key(|&earlier| (Reverse(graph.count_earlier(earlier)), work_of(graph, earlier)));
        for earlier in predecessors {
            let Some(handover) = handover(graph, earlier, id, profile) else { continue };
            let unit = match (graph.take(earlier), graph.take(id)) {
                (Unit::Contraction(lowered), Unit::Group(group)) | (Unit::Group(group), Unit::Contraction(lowered)) => {
                    Unit::Epilogue(lowered, group, handover)
                }
                _ => unreachable!("an epilogue joins a contraction and a group"),
            };
            graph.merge(earlier, id, unit);
        }
    }
}

fn work_of(graph: &Graph, id: UnitId) -> u64 {
    let contractions = graph.unit(id).map_or(&[][..], Unit::contractions);
    contractions.iter().map(|lowered| lowered.op().multiply_adds() as u64).sum()
}

fn handover(graph: &Graph, first: UnitId, second: UnitId, profile: &Profile) -> Option<Handover> {
    if !graph.can_merge(first, second) {
        return None;
    }
    match (graph.unit(first)?, graph.unit(second)?) {
        (Unit::Contraction(lowered), Unit::Group(group)) => {
            let meeting = Meeting::new(lowered, group, lowered.op().product()?, profile)?;
            let in_registers = meeting.shared_operand().filter(|&operand| meeting.map.loads(operand));
            in_registers
                .map(|operand| Handover::Result { operand, is_stored: !meeting.map.stores(operand) })
                .or_else(|| meeting.after_store(lowered, profile))
        }
        (Unit::Group(group), Unit::Contraction(lowered)) if !is_column_sums(lowered, profile) => {
            let Contraction::Reduce(reduce) = lowered.op() else { return None };
            let meeting = Meeting::new(lowered, group, &reduce.x, profile)?;
            let operand = meeting.shared_operand().filter(|&operand| meeting.map.stores(operand))?;
            Some(Handover::Input { operand, is_stored: !graph.is_private(&reduce.x, &[first, second]) })
        }
        _ => None,
    }
}

/// A contraction and a group that conflict in one contiguous tensor, and in nothing else.
struct Meeting<'a> {
    shared: &'a View,
    /// The group's operands that overlap it, each with its number.
    overlapping: Vec<(usize, &'a View)>,
    carrier: &'a Kernel,
    map: MapKernel,
}

impl<'a> Meeting<'a> {
    fn new(lowered: &'a Lowered, group: &'a Group, shared: &'a View, profile: &Profile) -> Option<Self> {
        let carrier = lowered.launches.kernels.iter().find(|kernel| kernel.takes_map)?;
        // An addend that is the result is read just before each element is stored.
        let addend =
            if let Contraction::Gemm(gemm) = lowered.op() { gemm.c.as_ref().filter(|c| c.is(shared)) } else { None };
        let is_shared = |view: &View| std::ptr::eq(view, shared) || addend.is_some_and(|c| std::ptr::eq(view, c));
        let mut others = lowered.node.operation.operands().into_iter().filter(|(view, _)| !is_shared(view));
        if !shared.is_contiguous() || others.any(|other| group.tensors().any(|(_, own)| conflict(own, other))) {
            return None;
        }
        let overlapping = group.tensors().filter(|&(_, own)| conflict(own, (shared, Access::Write)));
        let overlapping: Vec<_> = overlapping.map(|(number, (view, _))| (number, view)).collect();
        (!overlapping.is_empty()).then(|| Self {
            shared,
            overlapping,
            carrier,
            map: MapKernel::new(group.fused(), profile),
        })
    }

    /// The group's number for the tensor, if the group can run in the kernel as that walks over the tensor.
    fn shared_operand(&self) -> Option<usize> {
        let [(operand, own)] = self.overlapping[..] else { return None };
        (own.is(self.shared) && self.map.can_be_epilogue(operand, self.carrier)).then_some(operand)
    }

    /// For a product in one tiled launch, whose result the group takes as equal slices of the columns.
    fn after_store(&self, lowered: &Lowered, profile: &Profile) -> Option<Handover> {
        let (Contraction::Gemm(gemm), [_]) = (lowered.op(), &lowered.launches.kernels[..]) else { return None };
        let tile = lowered.launches.tile.filter(|tile| tile.core != Core::Blocked)?;
        let [1, rows, columns, _] = gemm.dimensions() else { return None };
        let (width, slices) = (self.map.elements() / rows, rows * columns / self.map.elements());
        let is_slice = |&(operand, view): &(usize, &View)| {
            let start = view.offset().checked_sub(self.shared.offset());
            start.is_some_and(|start| start.is_multiple_of(width) && start < columns)
                && self.map.walks_rows(operand, width, columns)
        };
        let fits = slices * width == columns
            && rows * width == self.map.elements()
            && self.map.elements() <= MOST_ELEMENTS_AFTER_STORE
            && self.overlapping.iter().all(is_slice)
            && self.map.can_be_called_by(self.carrier);
        // One work-group runs the group for a whole tile, also where several have shared the tile's sums.
        let fills_device = rows.div_ceil(tile.m) * columns.div_ceil(tile.n) >= profile.compute_units / 2;
        let pays = fills_device || tile.m * tile.n <= slices * MOST_ELEMENTS_FOR_A_FEW_GROUPS;
        // Neighbouring columns of the right factor may be read four at a time.
        let runs: &[usize] = if gemm.b.stride(2) == 1 { &[16, 8, 4] } else { &[16, 8, 4, 2, 1] };
        let run = runs.iter().find(|&&run| width.is_multiple_of(run) && tile.n.is_multiple_of(run * slices));
        run.filter(|_| fits && pays).map(|&run| Handover::AfterStore { slices, run })
    }
}
