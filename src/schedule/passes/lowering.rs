//! Chooses the kernels of each contraction, and makes each map a group of one. The later passes work on those.

use crate::codegen::Profile;
use crate::schedule::graph::{Graph, Lowered, Unit};
use crate::schedule::group::Group;
use crate::schedule::operation::Operation;
use crate::schedule::slot::Node;

pub fn lower(graph: &mut Graph, profile: &Profile) {
    for id in graph.ids() {
        let unit = match graph.take(id) {
            Unit::Single(node) => lowered(node, profile),
            other => other,
        };
        graph.put(id, unit);
    }
}

/// What cannot be lowered here is left to the executor, which asks for other scratch memory or reports the error.
fn lowered(node: Node, profile: &Profile) -> Unit {
    match &*node.operation {
        Operation::Map(_) => Group::of(std::slice::from_ref(&node), profile).map_or(Unit::Single(node), Unit::Group),
        Operation::Contraction(queued) => match queued.lower(profile) {
            Ok(launches) => Unit::Contraction(Lowered { node, launches }),
            Err(_) => Unit::Single(node),
        },
        _ => Unit::Single(node),
    }
}
