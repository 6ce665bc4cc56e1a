//! The dependency graph that the passes work on. It starts with a unit for each operation. A pass merges units, and
//! each unit that is left at the end becomes one step of the plan.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::dependencies;
use super::group::Group;
use super::slot::{Node, Slot, SlotUse};
use crate::codegen::Launches;
use crate::codegen::map::Handover;
use crate::op::Contraction;
use crate::tensor::View;

pub enum Unit {
    /// An operation that no pass has changed.
    Single(Node),
    Contraction(Lowered),
    /// Maps that share a kernel.
    Group(Group),
    /// A group that runs inside a contraction's kernel.
    Epilogue(Lowered, Group, Handover),
    /// A kernel that sums over each channel of a tensor, and then runs a group. That tensor is this operand of the group.
    Channels {
        node: Node,
        group: Group,
        operand: usize,
    },
    /// Products and groups that one work-group for each row takes one after the other.
    Rows {
        count: usize,
        stages: Vec<Unit>,
    },
    /// Small products and sums that share a launch, and do not depend on one another.
    Bundle(Vec<Lowered>),
    /// Larger products of the same sizes, likewise.
    Batch(Vec<Lowered>),
}

impl Unit {
    pub fn as_single(&self) -> Option<&Node> {
        if let Self::Single(node) = self { Some(node) } else { None }
    }

    /// Those of a unit that has nothing else.
    pub fn contractions(&self) -> &[Lowered] {
        match self {
            Self::Contraction(lowered) => std::slice::from_ref(lowered),
            Self::Bundle(all) | Self::Batch(all) => all,
            _ => &[],
        }
    }

    pub fn into_contractions(self) -> Vec<Lowered> {
        match self {
            Self::Contraction(lowered) => vec![lowered],
            Self::Bundle(all) | Self::Batch(all) => all,
            _ => Vec::new(),
        }
    }
}

/// A contraction, with its kernels.
pub struct Lowered {
    pub node: Node,
    pub launches: Launches,
}

impl Lowered {
    pub fn op(&self) -> &Contraction {
        &self.node.as_contraction().expect("only contractions are lowered").op
    }
}

/// A unit is known by the number of one of its operations.
pub type UnitId = usize;

type Units = SmallVec<[UnitId; 8]>;

struct Vertex {
    unit: Option<Unit>,
    /// The numbers of its operations.
    members: Vec<usize>,
    /// The units that it must follow, and those that must follow it, directly or not.
    earlier: FixedBitSet,
    later: FixedBitSet,
}

pub struct Graph {
    vertices: Vec<Vertex>,
    /// For each operation, its unit and the operations that it depends on.
    unit_of: Vec<UnitId>,
    dependencies: Vec<Vec<usize>>,
    /// For each slot that nothing reads afterwards, the operations that use it.
    users_of_temporary: Vec<Option<Vec<usize>>>,
}

impl Graph {
    pub fn new(nodes: Vec<Node>, uses: &[SlotUse]) -> Self {
        let (count, dependencies) = (nodes.len(), dependencies::find(&nodes));
        let mut users_of_temporary: Vec<_> = uses.iter().map(|usage| usage.is_temporary.then(Vec::new)).collect();
        let mut vertices: Vec<Vertex> = Vec::with_capacity(count);
        for (number, node) in nodes.into_iter().enumerate() {
            node.operation.each_operand(|view, _| {
                if let Some(users) = &mut users_of_temporary[Slot::locate(view).0] {
                    users.push(number);
                }
            });
            let (mut earlier, later) = (FixedBitSet::with_capacity(count), FixedBitSet::with_capacity(count));
            for &other in &dependencies[number] {
                earlier.insert(other);
                earlier.union_with(&vertices[other].earlier);
            }
            earlier.ones().for_each(|other| vertices[other].later.insert(number));
            vertices.push(Vertex { unit: Some(Unit::Single(node)), members: vec![number], earlier, later });
        }
        Self { vertices, unit_of: (0..count).collect(), dependencies, users_of_temporary }
    }

    /// `None` once it has been merged into another.
    pub fn unit(&self, id: UnitId) -> Option<&Unit> {
        self.vertices[id].unit.as_ref()
    }

    /// Takes a unit's contents out, for `put` or `merge` to replace.
    pub fn take(&mut self, id: UnitId) -> Unit {
        self.vertices[id].unit.take().expect("the unit has not been merged into another")
    }

    pub fn put(&mut self, id: UnitId, unit: Unit) {
        self.vertices[id].unit = Some(unit);
    }

    pub fn members(&self, id: UnitId) -> &[usize] {
        &self.vertices[id].members
    }

    /// The units that this one depends on directly, the latest first.
    pub fn predecessors(&self, id: UnitId) -> Units {
        let operations = self.members(id).iter().flat_map(|&member| &self.dependencies[member]);
        let mut units: Units = operations.map(|&other| self.unit_of[other]).filter(|&unit| unit != id).collect();
        units.sort_unstable_by_key(|&unit| Reverse(unit));
        units.dedup();
        units
    }

    /// Whether `second` depends on `first`, directly or not.
    pub fn precedes(&self, first: UnitId, second: UnitId) -> bool {
        self.vertices[second].earlier.contains(first)
    }

    /// How many units it depends on, directly or not.
    pub fn count_earlier(&self, id: UnitId) -> usize {
        self.vertices[id].earlier.count_ones(..)
    }

    pub fn are_independent(&self, first: UnitId, second: UnitId) -> bool {
        !self.precedes(first, second) && !self.precedes(second, first)
    }

    /// Whether two units can become one. They cannot if a third must run between them.
    pub fn can_merge(&self, first: UnitId, second: UnitId) -> bool {
        let (first, second) = (&self.vertices[first], &self.vertices[second]);
        first.later.is_disjoint(&second.earlier) && second.later.is_disjoint(&first.earlier)
    }

    /// Replaces two units by one, which has the id `kept` and the dependencies of both.
    pub fn merge(&mut self, gone: UnitId, kept: UnitId, unit: Unit) {
        let empty = Vertex { unit: None, members: Vec::new(), earlier: FixedBitSet::new(), later: FixedBitSet::new() };
        let Vertex { mut members, mut earlier, mut later, .. } = std::mem::replace(&mut self.vertices[gone], empty);
        members.iter().for_each(|&member| self.unit_of[member] = kept);
        members.append(&mut self.vertices[kept].members);
        earlier.union_with(&self.vertices[kept].earlier);
        later.union_with(&self.vertices[kept].later);
        for set in [&mut earlier, &mut later] {
            set.remove(gone);
            set.remove(kept);
        }
        let link = |own: &mut FixedBitSet, others: &FixedBitSet| {
            own.union_with(others);
            own.insert(kept);
            own.remove(gone);
        };
        earlier.ones().for_each(|other| link(&mut self.vertices[other].later, &later));
        later.ones().for_each(|other| link(&mut self.vertices[other].earlier, &earlier));
        self.vertices[kept] = Vertex { unit: Some(unit), members, earlier, later };
    }

    /// Offers each unit to `join` with each one that it depends on directly and can merge with, the earlier of the two
    /// first. Where that gives a unit, it takes the place of both.
    pub fn merge_neighbours(&mut self, join: impl Fn(&Unit, &Unit) -> Option<Unit>) {
        for id in self.order() {
            for earlier in self.predecessors(id) {
                let both = self.unit(earlier).zip(self.unit(id)).filter(|_| self.can_merge(earlier, id));
                if let Some(joined) = both.and_then(|(first, second)| join(first, second)) {
                    self.merge(earlier, id, joined);
                }
            }
        }
    }

    /// The units that are left, in no useful order.
    pub fn ids(&self) -> Vec<UnitId> {
        (0..self.vertices.len()).filter(|&id| !self.members(id).is_empty()).collect()
    }

    /// The units in an order in which they can run. It stays as close as it can to the order of the calls.
    pub fn order(&self) -> Vec<UnitId> {
        let units = self.ids();
        let (mut waits_for, mut followers) = (vec![0; self.vertices.len()], vec![Units::new(); self.vertices.len()]);
        for &id in &units {
            for predecessor in self.predecessors(id) {
                waits_for[id] += 1;
                followers[predecessor].push(id);
            }
        }
        let entry = |id: UnitId| Reverse((self.members(id).iter().min().copied(), id));
        let mut ready: BinaryHeap<_> = units.into_iter().filter(|&id| waits_for[id] == 0).map(entry).collect();
        let mut order = Vec::new();
        while let Some(Reverse((_, id))) = ready.pop() {
            order.push(id);
            for &follower in &followers[id] {
                waits_for[follower] -= 1;
                ready.extend((waits_for[follower] == 0).then(|| entry(follower)));
            }
        }
        order
    }

    /// Whether nothing outside these units can read what they write to a view.
    pub fn is_private(&self, view: &View, units: &[UnitId]) -> bool {
        let Some(users) = &self.users_of_temporary[Slot::locate(view).0] else { return false };
        let is_inside = |user: &&usize| units.contains(&self.unit_of[**user]);
        users.iter().skip_while(|user| !is_inside(user)).all(|user| is_inside(&user))
    }
}
