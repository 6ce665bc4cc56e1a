//! Fuses a whole sequence of small products and maps into one launch, if they treat each row by itself.
//!
//! The rows are the samples of a batch. A work-group takes one of them through every stage, such as all the layers of a
//! recurrent network's time step, and so waits only for itself. Each work-group reads all the weights, so this pays
//! only while reading a product's weights takes less time than a launch. On a CPU, each core takes a share of the rows.

use std::hash::Hash;

use xxhash_rust::xxh3::Xxh3;

use crate::codegen::gemm::{Core, Tile, bundle};
use crate::codegen::map::rows::{self, Address, ColumnSums, RowKernel, RowProduct, Stage};
use crate::codegen::{Profile, Style};
use crate::op::{Access, Contraction, Gemm, Signature};
use crate::schedule::dependencies::{Operand, can_share_a_row, conflict};
use crate::schedule::graph::{Graph, Lowered, Unit, UnitId};
use crate::schedule::launch::{Launch, Parameter};
use crate::schedule::special::{Purpose, Special};
use crate::tensor::{Arithmetic, DType, View};

pub fn fuse_by_rows(graph: &mut Graph, profile: &Profile) {
    for seed in graph.order() {
        let Some(Unit::Contraction(lowered)) = graph.unit(seed) else { continue };
        let Some((gemm, _)) = product(lowered, profile) else { continue };
        let rows = gemm.out.size(1);
        // Outward from the product, so that each candidate finds those between it and the product taken already.
        let order = graph.order();
        let (before, after) = order.split_at(order.iter().position(|&id| id == seed).unwrap_or_default());
        let mut stages = vec![graph.take(seed)];
        for &id in before.iter().rev() {
            try_to_add(graph, id, seed, &mut stages, 0, rows, profile);
        }
        for &id in &after[1..] {
            let end = stages.len();
            try_to_add(graph, id, seed, &mut stages, end, rows, profile);
        }
        graph.put(seed, if stages.len() == 1 { stages.remove(0) } else { Unit::Rows { count: rows, stages } });
    }
}

/// Moves a unit into the `stages` of `sequence`, at the place `at`, if it fits there.
fn try_to_add(
    graph: &mut Graph,
    id: UnitId,
    sequence: UnitId,
    stages: &mut Vec<Unit>,
    at: usize,
    rows: usize,
    profile: &Profile,
) {
    let Some(unit) = graph.unit(id) else { return };
    let fits = stages.len() < rows::MOST_STAGES
        && graph.can_merge(id, sequence)
        && can_be_stage(unit, rows, profile)
        && stages.iter().all(|stage| keep_to_own_rows(stage, unit, rows))
        && Arguments::of(stages.iter().chain([unit]), profile).fit();
    if fits {
        stages.insert(at, graph.take(id));
        graph.merge(id, sequence, Unit::Rows { count: rows, stages: Vec::new() });
    }
}

/// A product that can be a stage, and the tile of its own kernel.
fn product<'a>(lowered: &'a Lowered, profile: &Profile) -> Option<(&'a Gemm, Tile)> {
    let Contraction::Gemm(gemm) = lowered.op() else { return None };
    let launches = &lowered.launches;
    let tile = match profile.style {
        Style::Gpu => bundle::small_tile(gemm, launches),
        Style::Cpu => launches.tile.filter(|tile| tile.core == Core::Blocked && launches.kernels.len() == 1),
    }?;
    RowProduct::suits(gemm, profile).then_some((gemm, tile))
}

fn can_be_stage(unit: &Unit, rows: usize, profile: &Profile) -> bool {
    match unit {
        Unit::Contraction(lowered) => match lowered.op() {
            Contraction::Reduce(op) => {
                profile.style == Style::Cpu && lowered.launches.kernels.len() == 1 && ColumnSums::suits(op, rows)
            }
            _ => product(lowered, profile).is_some_and(|(gemm, _)| gemm.out.size(1) == rows),
        },
        Unit::Group(group) => {
            group.elements().is_multiple_of(rows)
                && group.elements() / rows <= rows::MOST_MAPPED_WIDTH
                && group.fused().element_types().iter().all(|&dtype| dtype == DType::Float)
        }
        _ => false,
    }
}

/// A stage's operands, each with whether every row reads all of it.
fn operands(stage: &Unit) -> Vec<(Operand<'_>, bool)> {
    match stage {
        Unit::Group(group) => group.tensors().map(|(_, operand)| (operand, false)).collect(),
        Unit::Contraction(lowered) => {
            if let Contraction::Reduce(op) = lowered.op() {
                return vec![((&op.x, Access::Read), true), ((&op.out, Access::Update), false)];
            }
            let Contraction::Gemm(Gemm { out, a, b, c, .. }) = lowered.op() else { return Vec::new() };
            let by_rows = [a].into_iter().chain(c).map(|view| ((view, Access::Read), false));
            by_rows.chain([((b, Access::Read), true), ((out, Access::Write), false)]).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether no row of one stage depends on another row of the other.
fn keep_to_own_rows(first: &Unit, second: &Unit, rows: usize) -> bool {
    let others = operands(second);
    operands(first).into_iter().all(|(own, is_whole)| {
        others.iter().all(|&(other, other_is_whole)| match is_whole || other_is_whole {
            true => !conflict(own, other),
            false => can_share_a_row(own, other, rows),
        })
    })
}

/// What the kernel of some stages is given: a buffer for each block, and then words for offsets and scalars.
#[derive(Default)]
struct Arguments<'a> {
    buffers: Vec<&'a View>,
    /// Each with the number of its word.
    offsets: Vec<(usize, &'a View)>,
    /// For each stage, the first word of its scalars.
    scalars: Vec<usize>,
    words: usize,
    stages: Vec<Stage>,
}

impl<'a> Arguments<'a> {
    fn of(stages: impl Iterator<Item = &'a Unit>, profile: &Profile) -> Self {
        // On a CPU, the first word is the number of rows.
        let mut arguments = Self { words: (profile.style == Style::Cpu).into(), ..Self::default() };
        stages.for_each(|stage| arguments.add(stage, profile));
        arguments
    }

    fn add(&mut self, stage: &'a Unit, profile: &Profile) {
        let first_scalar = self.words;
        self.scalars.push(first_scalar);
        let described = match stage {
            Unit::Group(group) => {
                let fused = group.fused();
                self.words += fused.scalar_words;
                let addresses =
                    group.operands.iter().map(|operand| operand.view.as_ref().map(|view| self.address(view)));
                Stage::Maps { addresses: addresses.collect(), first_scalar, fused }
            }
            Unit::Contraction(lowered) => {
                self.words += 2;
                if let Contraction::Reduce(op) = lowered.op() {
                    Stage::ColumnSums(ColumnSums::new(op, first_scalar, |view| self.address(view)))
                } else {
                    let (gemm, tile) = product(lowered, profile).expect("only such products become stages");
                    Stage::Product(RowProduct::new(gemm, tile, first_scalar, |view| self.address(view)))
                }
            }
            _ => unreachable!("only groups and contractions become stages"),
        };
        self.stages.push(described);
    }

    fn address(&mut self, view: &'a View) -> Address {
        let buffer = self.buffers.iter().position(|known| known.same_block(view)).unwrap_or_else(|| {
            self.buffers.push(view);
            self.buffers.len() - 1
        });
        let known = self.offsets.iter().find(|(_, known)| known.same_block(view) && known.offset() == view.offset());
        let offset_word = known.map(|(word, _)| *word).unwrap_or_else(|| {
            self.offsets.push((self.words, view));
            self.words += 1;
            self.words - 1
        });
        Address { buffer, offset_word }
    }

    fn fit(&self) -> bool {
        rows::fits(self.buffers.len(), self.words)
    }
}

pub fn special(rows: usize, stages: &[Unit], profile: &Profile) -> Special {
    let Arguments { buffers, offsets, scalars, words, stages: described } = Arguments::of(stages.iter(), profile);
    let kernel = RowKernel::new(described, rows, buffers.len(), words, profile);
    let mut launch = Launch::new(None, rows::ENTRY, kernel.grid(rows, profile), 0.0);
    launch.parameters.push(Parameter::Common);
    buffers.iter().for_each(|view| launch.add_buffer(Some(view)));
    let mut given = vec![0; words];
    if profile.style == Style::Cpu {
        given[0] = rows as u32;
    }
    let start = launch.add_words(&given);
    offsets.iter().for_each(|(word, view)| launch.bind_offset(start + word, view));
    let mut elements = 0;
    for (stage, first_scalar) in stages.iter().zip(scalars) {
        if let Unit::Group(group) = stage {
            launch.bind_scalars_of(group, start + first_scalar);
            launch.work += group.maps.iter().map(|map| map.operation.work()).sum::<f64>();
            elements += group.elements();
        } else if let Unit::Contraction(Lowered { node, .. }) = stage {
            for (at, &source) in (start + first_scalar..).zip(&node.scalars) {
                launch.bind_scalar(at, source, Arithmetic::Float);
            }
            launch.work += node.operation.work();
        }
    }
    let mut hasher = Xxh3::new();
    kernel.hash(&mut hasher);
    Special {
        id: hasher.digest128(),
        signature: Signature::FLOATS,
        purpose: Purpose::Rows,
        elements,
        program: Box::new(move || kernel.program()),
        launches: vec![launch],
    }
}
