//! Runs a group inside the kernel of the product or convolution whose result it reads, or of the reduction that reads
//! its result. That saves a launch, and a trip through memory.

use crate::codegen::Profile;
use crate::codegen::map::{MapKernel, SharedTensor};
use crate::op::{Access, Contraction};
use crate::schedule::dependencies::conflict;
use crate::schedule::graph::{Graph, Lowered, Unit, UnitId};
use crate::schedule::group::Group;
use crate::schedule::passes::bundles::is_column_sums;
use crate::tensor::View;

pub fn make_epilogues(graph: &mut Graph, profile: &Profile) {
    for id in graph.order() {
        for earlier in graph.predecessors(id) {
            let Some(shared) = shared_tensor(graph, earlier, id, profile) else { continue };
            let unit = match (graph.take(earlier), graph.take(id)) {
                (Unit::Contraction(lowered), Unit::Group(group)) | (Unit::Group(group), Unit::Contraction(lowered)) => {
                    Unit::Epilogue(lowered, group, shared)
                }
                _ => unreachable!("an epilogue joins a contraction and a group"),
            };
            graph.merge(earlier, id, unit);
        }
    }
}

fn shared_tensor(graph: &Graph, first: UnitId, second: UnitId, profile: &Profile) -> Option<SharedTensor> {
    if !graph.can_merge(first, second) {
        return None;
    }
    match (graph.unit(first)?, graph.unit(second)?) {
        (Unit::Contraction(lowered), Unit::Group(group)) => {
            let (operand, map) = shared_operand(lowered, group, lowered.op().product()?, profile)?;
            map.loads(operand).then(|| SharedTensor { operand, is_result: true, is_stored: !map.stores(operand) })
        }
        (Unit::Group(group), Unit::Contraction(lowered)) if !is_column_sums(lowered, profile) => {
            let Contraction::Reduce(reduce) = lowered.op() else { return None };
            let (operand, map) = shared_operand(lowered, group, &reduce.x, profile)?;
            let is_stored = !graph.is_private(&reduce.x, &[first, second]);
            map.stores(operand).then_some(SharedTensor { operand, is_result: false, is_stored })
        }
        _ => None,
    }
}

/// The number of `shared` among the group's operands, if the group can run in the contraction's kernel as that walks
/// over `shared`, and the two conflict in nothing else.
fn shared_operand(lowered: &Lowered, group: &Group, shared: &View, profile: &Profile) -> Option<(usize, MapKernel)> {
    let carrier = lowered.launches.kernels.iter().find(|kernel| kernel.takes_map)?;
    let overlapping: Vec<_> = group.tensors().filter(|&(_, own)| conflict(own, (shared, Access::Write))).collect();
    let [(operand, (own, _))] = overlapping[..] else { return None };
    if !own.is(shared) || !shared.is_contiguous() {
        return None;
    }
    // An addend that is the result is read just before each element is stored.
    let addend =
        if let Contraction::Gemm(gemm) = lowered.op() { gemm.c.as_ref().filter(|c| c.is(shared)) } else { None };
    let is_shared = |view: &View| std::ptr::eq(view, shared) || addend.is_some_and(|addend| std::ptr::eq(view, addend));
    let mut others = lowered.node.operation.operands().into_iter().filter(|(view, _)| !is_shared(view));
    if others.any(|other| group.tensors().any(|(_, own)| conflict(own, other))) {
        return None;
    }
    let map = MapKernel::new(group.fused(), profile);
    map.can_be_epilogue(operand, carrier).then_some((operand, map))
}
