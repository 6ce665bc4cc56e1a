//! Joins two hand-written kernels where their program has one that does the work of both, as for LogSoftMax and the
//! likelihood.

use crate::op::{Access, Kernel};
use crate::schedule::dependencies::{Operand, conflict};
use crate::schedule::graph::{Graph, Unit};
use crate::schedule::operation::Operation;
use crate::schedule::slot::Node;

pub fn join_kernels(graph: &mut Graph) {
    graph.merge_neighbours(|first, second| joined(first.as_single()?, second.as_single()?).map(Unit::Single));
}

fn joined(earlier: &Node, later: &Node) -> Option<Node> {
    let (first, second) = (earlier.as_kernel()?, later.as_kernel()?);
    (first.is_partner(second) && only_hands_over_result(first, second)).then(|| {
        let scalars = earlier.scalars.iter().chain(&later.scalars).copied();
        Node::new(Operation::Kernel(first.joined_with(second)), scalars.collect())
    })
}

/// Whether the second kernel reads the first one's result, and the two conflict in nothing else.
fn only_hands_over_result(first: &Kernel, second: &Kernel) -> bool {
    let Some((result, _)) = first.tensors().find(|(_, access)| *access != Access::Read) else { return false };
    let is_result =
        |(view, access): Operand| access == Access::Read && view.is(result) && view.sizes() == result.sizes();
    let is_apart = |operand: Operand| !first.tensors().any(|own| conflict(own, operand));
    second.tensors().any(is_result) && second.tensors().all(|operand| is_result(operand) || is_apart(operand))
}
