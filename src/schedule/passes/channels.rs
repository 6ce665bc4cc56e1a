//! Runs a group inside the kernel that makes the sums over each channel which it uses, as in batch normalisation. That
//! saves a launch.

use std::hash::Hash;

use xxhash_rust::xxh3::Xxh3;

use crate::codegen::Profile;
use crate::codegen::map::{Handover, MapKernel};
use crate::op::{Access, Program};
use crate::schedule::dependencies::{Operand, conflict};
use crate::schedule::graph::{Graph, Unit, UnitId};
use crate::schedule::group::Group;
use crate::schedule::launch::Launch;
use crate::schedule::slot::Node;
use crate::schedule::special::{Purpose, Special};
use crate::tensor::View;

pub fn fuse_by_channels(graph: &mut Graph, profile: &Profile) {
    let order = graph.order();
    for &id in &order {
        for earlier in graph.predecessors(id) {
            let (Some(Unit::Single(node)), Some(Unit::Group(group))) = (graph.unit(earlier), graph.unit(id)) else {
                continue;
            };
            let Some(operand) = walked_operand(node, group, profile).filter(|_| graph.can_merge(earlier, id)) else {
                continue;
            };
            let unit = Unit::Channels { node: node.clone(), group: group.clone(), operand };
            graph.merge(earlier, id, unit);
            for &other in &order {
                add_other_reader(graph, id, other, profile);
            }
        }
    }
}

/// Lets an unrelated group run in the kernel too if it reads the same tensor, as does a Concat's copy of its input.
fn add_other_reader(graph: &mut Graph, id: UnitId, other: UnitId, profile: &Profile) {
    let (Some(Unit::Channels { node, group, operand }), Some(Unit::Group(added))) = (graph.unit(id), graph.unit(other))
    else {
        return;
    };
    let walked = group.operands[*operand].view.as_ref();
    let reads_it = added.tensors().any(|(_, (view, _))| walked.is_some_and(|walked| walked.is(view)));
    if reads_it
        && graph.are_independent(id, other)
        && let Some(group) = group.followed_by(&added.maps, profile)
        && let Some(operand) = walked_operand(node, &group, profile)
    {
        graph.merge(other, id, Unit::Channels { node: node.clone(), group, operand });
    }
}

/// The number of the kernel's first tensor among the group's operands, if the group can run in the kernel.
fn walked_operand(node: &Node, group: &Group, profile: &Profile) -> Option<usize> {
    let kernel = node.as_kernel().filter(|kernel| kernel.maps_channels)?;
    let (walked, _) = kernel.tensors().next()?;
    let (operand, _) = group.tensors().find(|(_, (view, _))| view.is(walked))?;
    let is_safe = |own: Operand| {
        kernel.tensors().all(|other| !conflict(own, other) || reads_sums_of_its_channel(own, other, walked))
    };
    let can_fuse = group.tensors().all(|(_, own)| is_safe(own));
    (can_fuse && MapKernel::new(group.fused(), profile).can_be_epilogue(operand, kernel)).then_some(operand)
}

/// The kernel saves what it only writes before the group runs. That is rows with a value for each channel, of which a
/// work-group can see only those of its own.
fn reads_sums_of_its_channel((view, access): Operand, (sums, sums_access): Operand, walked: &View) -> bool {
    let channels = walked.size(1);
    let rows = sums.len() / channels;
    let spread_row = |row: usize| sums.reshape(&[rows, channels])?.select(0, row)?.along(1, walked.sizes());
    (access, sums_access) == (Access::Read, Access::Write)
        && (0..rows).any(|row| spread_row(row).is_ok_and(|spread| spread.is(view)))
}

/// The one launch of a kernel with a group in it.
pub fn special(node: &Node, group: &Group, operand: usize, profile: &Profile) -> Special {
    let kernel = node.as_kernel().expect("the group runs in a kernel");
    let map = MapKernel::new(group.fused(), profile);
    let mut launch = Launch::of_kernel(kernel, &node.scalars, false);
    (launch.program, launch.work) = (None, launch.work + map.work());
    launch.add_group(group, &map, group.operands.len(), map.specialised_words());

    let (carrier, entry, signature, elements) =
        (kernel.program.clone(), kernel.entry.clone(), kernel.signature(), map.elements());
    let mut hasher = Xxh3::new();
    (carrier.key(signature), &entry, map.id, map.has_rows_of_fours(), operand).hash(&mut hasher);
    let program = Box::new(move || {
        let alone = Program::new(&carrier.name, format!("#define CARRIER_{entry}\n{}", carrier.text));
        map.called_by(&alone, Handover::Input { operand, is_stored: true })
    });
    Special { id: hasher.digest128(), signature, purpose: Purpose::Fusion, elements, program, launches: vec![launch] }
}
