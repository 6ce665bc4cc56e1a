//! Folds a zero fill or a copy into the product that adds to it: `y:copy(bias):addmm(a, b)` becomes one operation.

use crate::op::{Contraction, Gemm, Map};
use crate::schedule::graph::{Graph, Unit};
use crate::schedule::operation::Operation;
use crate::schedule::slot::Node;
use crate::tensor::View;

pub fn fold_into_products(graph: &mut Graph) {
    graph.merge_neighbours(|first, second| folded(first.as_single()?.as_map()?, second.as_single()?).map(Unit::Single));
}

fn folded(setup: &Map, product: &Node) -> Option<Node> {
    let queued = product.as_contraction()?;
    let Contraction::Gemm(gemm) = &queued.op else { return None };
    let accumulates = gemm.c.as_ref().is_some_and(|c| c.is(&gemm.out)) && gemm.beta.is_finite();
    if !accumulates || !setup.out.is(&gemm.out) {
        return None;
    }
    let c = if setup.expr.as_scalar() == Some(0.0) { None } else { Some(source_of_copy(setup, gemm)?) };
    let mut queued = queued.clone();
    queued.op = Contraction::Gemm(Gemm { beta: if c.is_some() { gemm.beta } else { 0.0 }, c, ..gemm.clone() });
    Some(Node::new(Operation::Contraction(Box::new(queued)), product.scalars.clone()))
}

fn source_of_copy(copy: &Map, gemm: &Gemm) -> Option<View> {
    copy.expr.as_view().filter(|source| source.dtype() == gemm.out.dtype())?.reshape(gemm.out.sizes()).ok()
}
