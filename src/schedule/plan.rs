//! A plan: the steps that the executor takes for a run, and how the graph's units become them.

use std::hash::Hash;
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use super::graph::{Graph, Lowered, Unit};
use super::group::Group;
use super::launch::Launch;
use super::passes::{self, batches, bundles, channels, rows};
use super::slot::{Node, SlotUse};
use super::special::{Purpose, Special};
use crate::codegen::Profile;
use crate::codegen::map::{ENTRY, General, Handover, MapKernel};
use crate::op::{Contraction, Pass, Signature};
use crate::tensor::View;

/// Planning takes time in the square of the number of operations, so a longer run is planned in parts.
const MOST_OPERATIONS: usize = 2048;

pub struct Plan {
    pub steps: Vec<Step>,
    pub uses: Vec<SlotUse>,
}

pub struct Step {
    pub work: Work,
    /// The operations that it does, in order.
    pub nodes: Vec<Node>,
    pub filters: Option<FilterUse>,
}

pub enum Work {
    /// The step's one operation needs no kernel, or has none yet: an upload, a contraction that must be lowered again,
    /// or a map that is too large for any kernel.
    Unplanned,
    Kernel(Launch),
    /// If the driver refuses one of the launches, the contraction is lowered again.
    Contraction(Vec<Launch>),
    /// Either of the two stands in for the other if the driver refuses it.
    Group {
        general: Launch,
        special: Special,
    },
    /// The parts run one by one until the special program is built, or if the driver refuses it. The bits are the same.
    Fused {
        special: Special,
        parts: Vec<Step>,
    },
}

/// A convolution's use of its weights.
pub struct FilterUse {
    pub weights: View,
    pub is_forward: bool,
    /// The scratch memory that the first launch fills from the weights alone, and that launch's program, if keeping
    /// that memory would save much of the work.
    pub transformed: Option<(View, u128)>,
}

impl Plan {
    pub fn new(mut nodes: Vec<Node>, uses: &[SlotUse], profile: &Profile) -> Self {
        let mut steps = Vec::new();
        while !nodes.is_empty() {
            let rest = nodes.split_off(nodes.len().min(MOST_OPERATIONS));
            // A later part may read what is temporary in the whole.
            let uses_in_part =
                |usage: &SlotUse| SlotUse { is_temporary: usage.is_temporary && rest.is_empty(), ..*usage };
            let mut graph = Graph::new(nodes, &uses.iter().map(uses_in_part).collect::<Vec<_>>());
            passes::run_all(&mut graph, profile);
            steps.extend(graph.order().into_iter().map(|id| Step::of(graph.take(id), profile)));
            nodes = rest;
        }
        Self { steps, uses: uses.to_vec() }
    }
}

impl Step {
    fn of(unit: Unit, profile: &Profile) -> Self {
        match unit {
            Unit::Single(node) => Self::single(node),
            Unit::Contraction(lowered) => Self::contraction(&lowered),
            Unit::Group(group) => Self::group(&group, &Arc::new(MapKernel::new(group.fused(), profile))),
            Unit::Epilogue(lowered, group, handover) => Self::epilogue(&lowered, &group, handover, profile),
            Unit::Channels { node, group, operand } => {
                let special = channels::special(&node, &group, operand, profile);
                Self::fused(special, vec![Self::single(node), Self::of(Unit::Group(group), profile)])
            }
            Unit::Rows { count, stages } => {
                let special = rows::special(count, &stages, profile);
                Self::fused(special, stages.into_iter().map(|stage| Self::of(stage, profile)).collect())
            }
            Unit::Batch(members) => {
                Self::fused(batches::special(&members), members.iter().map(Self::contraction).collect())
            }
            Unit::Bundle(items) => {
                Self::fused(bundles::special(&items, profile), items.iter().map(Self::contraction).collect())
            }
        }
    }

    fn single(node: Node) -> Self {
        let launch = node.as_kernel().map(|kernel| Launch::of_kernel(kernel, &node.scalars, false));
        Self { work: launch.map_or(Work::Unplanned, Work::Kernel), nodes: vec![node], filters: None }
    }

    fn contraction(lowered: &Lowered) -> Self {
        let Lowered { node, launches } = lowered;
        let kernels = launches.kernels.iter().map(|kernel| Launch::of_kernel(kernel, &node.scalars, true));
        Self { work: Work::Contraction(kernels.collect()), nodes: vec![node.clone()], filters: filter_use(lowered) }
    }

    fn group(group: &Group, kernel: &Arc<MapKernel>) -> Self {
        let General { program, capacity, grid, work } = kernel.general;
        let mut general = Launch::new(Some(program.clone()), ENTRY, grid, work);
        general.add_group(group, kernel, capacity.operands, capacity.words);
        let mut own = Launch::new(None, ENTRY, kernel.specialised_grid(), kernel.work());
        own.add_group(group, kernel, group.operands.len(), kernel.specialised_words());
        let source = kernel.clone();
        let special = Special {
            id: kernel.id,
            signature: Signature::FLOATS,
            purpose: Purpose::Group,
            elements: kernel.elements(),
            program: Box::new(move || source.specialised()),
            launches: vec![own],
        };
        Self { work: Work::Group { general, special }, nodes: group.maps.clone(), filters: None }
    }

    fn epilogue(lowered: &Lowered, group: &Group, handover: Handover, profile: &Profile) -> Self {
        let map = Arc::new(MapKernel::new(group.fused(), profile));
        let kernels = &lowered.launches.kernels;
        let mut launches = Vec::new();
        for kernel in kernels {
            let mut launch = Launch::of_kernel(kernel, &lowered.node.scalars, true);
            if kernel.takes_map {
                launch.program = None;
                launch.add_group(group, &map, group.operands.len(), map.specialised_words());
            }
            launches.push(launch);
        }
        let mut parts = vec![Self::contraction(lowered), Self::group(group, &map)];
        if matches!(handover, Handover::Input { .. }) {
            parts.reverse();
        }

        let carrier = kernels.iter().find(|kernel| kernel.takes_map).expect("an epilogue has a kernel to run in");
        let (program, signature, elements) = (carrier.program.clone(), carrier.signature(), map.elements());
        let mut hasher = Xxh3::new();
        (program.key(signature), map.id, elements, map.has_rows_of_fours(), handover).hash(&mut hasher);
        let replaces = matches!(lowered.op(), Contraction::Convolution(_))
            && kernels.iter().all(|kernel| kernel.takes_map || kernel.program.id != program.id);
        let purpose = if replaces { Purpose::Replacement(program.key(signature)) } else { Purpose::Fusion };
        let program = Box::new(move || map.called_by(&program, handover));
        let special = Special { id: hasher.digest128(), signature, purpose, elements, program, launches };
        Self { filters: filter_use(lowered), ..Self::fused(special, parts) }
    }

    fn fused(special: Special, parts: Vec<Self>) -> Self {
        let nodes = parts.iter().flat_map(|part| part.nodes.iter().cloned()).collect();
        Self { work: Work::Fused { special, parts }, nodes, filters: None }
    }
}

fn filter_use(lowered: &Lowered) -> Option<FilterUse> {
    let Contraction::Convolution(op) = lowered.op() else { return None };
    let first_launch = lowered.launches.kernels.first().filter(|_| lowered.launches.is_worth_keeping);
    let transformed = lowered.node.operation.scratch().first().cloned().zip(first_launch.map(|first| first.program.id));
    let reads_weights = !matches!(op.pass, Pass::GradWeight(_));
    reads_weights.then(|| FilterUse { weights: op.weight.clone(), is_forward: op.pass == Pass::Forward, transformed })
}
