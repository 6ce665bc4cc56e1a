//! On a GPU, lets independent products of the same sizes share a launch, if each is too small to keep the device busy.
//! The layers of a recurrent network multiply their states in this way at each time step.

use xxhash_rust::xxh3::xxh3_128;

use crate::codegen::Profile;
use crate::codegen::gemm::batch;
use crate::op::Contraction;
use crate::schedule::graph::{Graph, Lowered, Unit, UnitId};
use crate::schedule::launch::Launch;
use crate::schedule::special::{Purpose, Special};

/// How many earlier products are tried for each.
const MOST_CANDIDATES: usize = 8;

pub fn batch_alike_products(graph: &mut Graph, profile: &Profile) {
    let mut candidates: Vec<UnitId> = Vec::new();
    for id in graph.order() {
        let Some(Unit::Contraction(lowered)) = graph.unit(id) else { continue };
        let is_product = matches!(lowered.op(), Contraction::Gemm(_));
        let Some(kernel) = batch::member(&lowered.launches, profile).filter(|_| is_product) else { continue };
        let can_take = |&other: &UnitId| {
            let members = graph.unit(other).map_or(&[][..], Unit::contractions);
            members.len() < batch::MOST_MEMBERS
                && batch::are_alike(&members[0].launches.kernels[0], kernel)
                && graph.are_independent(other, id)
        };
        match candidates[candidates.len().saturating_sub(MOST_CANDIDATES)..].iter().copied().find(can_take) {
            Some(other) => {
                let members = [graph.take(other), graph.take(id)].into_iter().flat_map(Unit::into_contractions);
                graph.merge(id, other, Unit::Batch(members.collect()));
            }
            None => candidates.push(id),
        }
    }
}

pub fn special(members: &[Lowered]) -> Special {
    let kernel = batch::kernel(&Vec::from_iter(members.iter().map(|member| &member.launches.kernels[0])));
    let scales: Vec<usize> = members.iter().flat_map(|member| member.node.scalars.iter().copied()).collect();
    let mut launch = Launch::of_kernel(&kernel, &scales, true);
    launch.program = None;
    let single = kernel.program.clone();
    Special {
        id: xxh3_128(&kernel.program.key(launch.signature).to_le_bytes()),
        signature: launch.signature,
        purpose: Purpose::Fusion,
        elements: kernel.tensors().map(|(view, _)| view.len()).sum(),
        program: Box::new(move || batch::program(&single)),
        launches: vec![launch],
    }
}
