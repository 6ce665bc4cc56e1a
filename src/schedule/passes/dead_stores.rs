//! Leaves out the stores that nothing reads.

use crate::op::Access;
use crate::schedule::graph::{Graph, Unit};
use crate::schedule::operation::Operation;
use crate::tensor::View;

/// Drops a map whose whole result is overwritten before it is read, such as `output:zero()` before a copy.
pub fn drop_overwritten_maps(graph: &mut Graph) {
    // A reader between the two would keep them from merging.
    graph.merge_neighbours(|first, second| {
        let (map, kept) = (first.as_single()?.as_map()?, second.as_single()?);
        overwrites(&kept.operation, &map.out).then(|| Unit::Single(kept.clone()))
    });
}

fn overwrites(operation: &Operation, view: &View) -> bool {
    let operands = operation.operands();
    let mut overlapping = operands.iter().filter(|(own, _)| own.overlaps(view)).peekable();
    overlapping.peek().is_some() && overlapping.all(|(own, access)| *access == Access::Write && own.is(view))
}

/// A group does not store a temporary that only its own maps read.
pub fn keep_temporaries_in_registers(graph: &mut Graph) {
    for id in graph.ids() {
        let mut unit = graph.take(id);
        if let Unit::Group(group) = &mut unit {
            group.keep_in_registers(|view| graph.is_private(view, &[id]));
        }
        graph.put(id, unit);
    }
}
