//! Fuses a group that takes whole rows of a matrix with one that takes slices of their columns.
//!
//! An LSTM adds up its gates as one matrix, and its cell then reads four slices of that. Going backward, the cell
//! writes four slices, which are then copied as one matrix. Cut into one map for each slice, the sum or the copy has as
//! many elements as the cell, and runs in the cell's kernel.

use crate::codegen::Profile;
use crate::op::Term;
use crate::schedule::dependencies::conflict;
use crate::schedule::graph::{Graph, Unit};
use crate::schedule::group::Group;
use crate::schedule::operation::Operation;
use crate::schedule::slot::Node;

/// More would not fit in one kernel.
const MOST_SLICES: usize = 4;

pub fn fuse_across_slices(graph: &mut Graph, profile: &Profile) {
    graph.merge_neighbours(|first, second| fused(first, second, profile).map(Unit::Group));
}

fn fused(first: &Unit, second: &Unit, profile: &Profile) -> Option<Group> {
    let (Unit::Group(earlier), Unit::Group(later)) = (first, second) else { return None };
    if earlier.elements() > later.elements() {
        Group::of(&sliced(earlier, later)?, profile)?.followed_by(&later.maps, profile)
    } else {
        earlier.followed_by(&sliced(later, earlier)?, profile)
    }
}

/// The maps of `whole`, cut into slices like those that `part` takes of one of its operands.
fn sliced(whole: &Group, part: &Group) -> Option<Vec<Node>> {
    let count = whole.elements() / part.elements();
    if !(2..=MOST_SLICES).contains(&count) || count * part.elements() != whole.elements() {
        return None;
    }
    let (_, (slice, _)) = part.tensors().find(|&(_, own)| whole.tensors().any(|(_, other)| conflict(own, other)))?;
    let &(width, _) = slice.axes().first()?;
    let sizes = [part.elements() / width, count, width];

    let mut slices = Vec::new();
    for node in &whole.maps {
        // A slice has other positions than the whole.
        if node.as_map()?.expr.terms().iter().any(|term| matches!(term, Term::Position | Term::Random(_))) {
            return None;
        }
        for number in 0..count {
            let (mut slice, mut is_cut) = (Operation::clone(&node.operation), true);
            slice.change_operands(|view| match view.reshape(&sizes).and_then(|cut| cut.select(1, number)) {
                Ok(columns) => *view = columns,
                Err(_) => is_cut = false,
            });
            slices.push(is_cut.then(|| Node::new(slice, node.scalars.clone()))?);
        }
    }
    Some(slices)
}
