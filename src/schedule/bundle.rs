//! Small products that are being gathered into one launch, with the sums and copies around them.
//!
//! Its items either do not depend on one another, or form a chain: results of one size, of which each uses the earlier
//! ones element by element. A product that reads a copy made in the same launch reads the original instead.

use std::sync::Arc;

use super::bundle_epilogue::BundleEpilogue;
use super::task::Task;
use crate::codegen::Profile;
use crate::codegen::gemm::Tile;
use crate::codegen::gemm::bundle::{self, ITEM_WORDS, MOST_BUFFERS, MOST_ITEMS, Operation, SCALE_WORDS, START_WORDS};
use crate::op::{Access, Contraction, Fold, Grid, Map, Measure, Primitive, Program, Term};
use crate::tensor::View;

/// A product of more multiply-adds than this outlasts its launch on any device.
const MOST_WORK: f64 = (1 << 25) as f64;
const MOST_SUMMED_ROWS: usize = 512;
const MOST_MAPPED_ELEMENTS: usize = 1 << 18;

/// Where a launch finds a matrix: so many elements after the start of an operand of a task.
#[derive(Clone, Copy)]
pub(super) struct Source {
    task: usize,
    operand: usize,
    shift: usize,
}

impl Source {
    fn view(self, tasks: &[Task]) -> &View {
        tasks[self.task].operands()[self.operand]
    }
}

#[derive(Clone)]
pub(super) struct Item {
    task: usize,
    operation: Operation,
    /// The matrices a, b, c and out. One that the operation does not have is `out` again.
    pub matrices: [(View, Source); 4],
    /// The task of the first item of its chain.
    pub chain: usize,
}

pub(super) const OUT: usize = 3;

/// What a map would be in a bundle.
fn operation_of(map: &Map) -> Option<Operation> {
    match map.expr.terms() {
        _ if map.out.rank() != 2 || map.out.len() > MOST_MAPPED_ELEMENTS => None,
        [Term::Load(_)] => Some(Operation::Copy),
        [Term::Load(_), Term::Load(_), Term::Apply(Primitive::Plus)] => Some(Operation::Sum),
        _ => None,
    }
}

/// A quick test, which accepts every task that a bundle could take.
pub fn may_be_bundled(task: &Task) -> bool {
    match task {
        Task::Map(map) => operation_of(map).is_some(),
        Task::Contraction(queued) if queued.scratch.is_empty() => match &queued.op {
            Contraction::Gemm(_) => queued.op.multiply_adds() <= MOST_WORK,
            Contraction::Reduce(op) => op.x.rank() == 2 && op.out.size(0) == 1 && op.x.size(0) <= MOST_SUMMED_ROWS,
            Contraction::Convolution(_) => false,
        },
        _ => false,
    }
}

impl Item {
    fn new(number: usize, task: &Task) -> Option<Self> {
        let operands = task.operands();
        let last = operands.len() - 1;
        let (operation, numbers) = match task {
            _ if !may_be_bundled(task) => return None,
            Task::Map(map) => (operation_of(map)?, [0, 1, last, last]),
            Task::Contraction(queued) => match &queued.op {
                Contraction::Reduce(op) => {
                    let is_plain_sum = op.fold == Fold::Sum && op.y.is_none() && op.measure == Measure::Value;
                    (is_plain_sum && op.out.size(1) == op.x.size(1)).then_some((Operation::ColumnSums, [0, 1, 1, 1]))?
                }
                _ => (Operation::Product, [0, 1, 2, last]),
            },
            _ => return None,
        };
        let matrix = |slot: usize| {
            let (view, source) = (operands[numbers[slot]], Source { task: number, operand: numbers[slot], shift: 0 });
            let matrix = match operation {
                Operation::Product if slot == 1 => view.select(0, 0).and_then(|view| view.transpose(0, 1)),
                Operation::Product => view.select(0, 0),
                Operation::ColumnSums => Ok(view.clone()),
                _ => view.reshape(operands[last].sizes()),
            };
            Some((matrix.ok().filter(bundle::fits)?, source))
        };
        Some(Self {
            task: number,
            operation,
            matrices: [matrix(0)?, matrix(1)?, matrix(2)?, matrix(OUT)?],
            chain: number,
        })
    }

    /// Whether each element of the result uses only the same element of this matrix.
    pub fn is_by_element(&self, slot: usize) -> bool {
        match self.operation {
            Operation::Product => slot > 1,
            Operation::ColumnSums => slot > 0,
            _ => true,
        }
    }

    pub fn out(&self) -> &View {
        &self.matrices[OUT].0
    }

    /// `Some(true)` if this must follow `earlier` in a chain, and `None` if it must wait for a later launch.
    fn follows(&self, earlier: &Self) -> Option<bool> {
        let pairs = (0..=OUT).map(|slot| (slot, OUT)).chain((0..OUT).map(|slot| (OUT, slot)));
        let mut follows = false;
        for (own_slot, other_slot) in pairs {
            let (own, other) = (&self.matrices[own_slot].0, &earlier.matrices[other_slot].0);
            if own.overlaps(other) {
                let are_by_element = self.is_by_element(own_slot) && earlier.is_by_element(other_slot);
                follows = (are_by_element && own.sizes() == other.sizes() && own.same_walk(other)).then_some(true)?;
            }
        }
        Some(follows)
    }

    /// The same elements as `view` in what this item copies from, if it is a copy that writes them all.
    fn original_of(&self, view: &View) -> Option<(View, Source)> {
        let ((original, source), copy) = (&self.matrices[0], self.out());
        let are_dense = self.operation == Operation::Copy && original.is_contiguous() && copy.is_contiguous();
        let shift = view.offset().checked_sub(copy.offset()).filter(|_| are_dense && view.end() <= copy.end())?;
        let shifted = original.with(view.starting_at(original.offset() + shift)).ok()?;
        Some((shifted, Source { shift: source.shift + shift, ..*source }))
    }
}

#[derive(Clone, Default)]
pub struct Bundle {
    pub(super) items: Vec<Item>,
    /// That of its products.
    kernel: Option<(Tile, Arc<Program>)>,
}

impl Bundle {
    pub fn tasks(&self) -> Vec<usize> {
        self.items.iter().map(|item| item.task).collect()
    }

    pub fn has_product(&self) -> bool {
        self.kernel.is_some()
    }

    /// Whether a task must wait for it.
    pub fn blocks(&self, task: &Task) -> bool {
        let mut blocks = false;
        task.each_operand(|view, access| {
            let first = if access == Access::Read { OUT } else { 0 };
            blocks |= self.items.iter().flat_map(|item| &item.matrices[first..]).any(|(own, _)| own.overlaps(view));
        });
        blocks
    }

    /// The bundle with one more task, if it can take it.
    pub fn with(&self, number: usize, task: &Task, profile: &Profile) -> Option<Self> {
        let (mut item, mut bundle) = (Item::new(number, task).filter(|_| self.items.len() < MOST_ITEMS)?, self.clone());
        if let Task::Contraction(queued) = task
            && let Contraction::Gemm(gemm) = &queued.op
        {
            let tile = bundle::tile_for(gemm, profile, &queued.tiles)?;
            if bundle.kernel.get_or_insert_with(|| (tile, bundle::program(tile, gemm))).0 != tile {
                return None;
            }
        }
        for slot in 0..OUT {
            let view = &item.matrices[slot].0;
            let writer = self.items.iter().rfind(|earlier| !item.is_by_element(slot) && earlier.out().overlaps(view));
            if let Some(writer) = writer {
                item.matrices[slot] = writer.original_of(view)?;
            }
        }
        // Its result must not be what it reads in place of a copy.
        if (0..OUT).any(|slot| !item.is_by_element(slot) && item.matrices[slot].0.overlaps(item.out())) {
            return None;
        }
        let mut joined = vec![item.chain];
        for earlier in &self.items {
            joined.extend(item.follows(earlier)?.then_some(earlier.chain));
        }
        bundle.items.push(item);
        let first = joined.iter().copied().min()?;
        bundle.items.iter_mut().filter(|item| joined.contains(&item.chain)).for_each(|item| item.chain = first);
        (bundle.buffers().len() <= MOST_BUFFERS).then_some(bundle)
    }

    fn buffers(&self) -> Vec<&(View, Source)> {
        let mut buffers: Vec<&(View, Source)> = Vec::new();
        for matrix in self.items.iter().flat_map(|item| &item.matrices) {
            if !buffers.iter().any(|known| known.0.same_block(&matrix.0)) {
                buffers.push(matrix);
            }
        }
        buffers
    }

    /// `None` unless it has a product and something more.
    pub fn step(&self) -> Option<BundleStep> {
        let ((tile, program), buffers) = (self.kernel.clone().filter(|_| self.items.len() > 1)?, self.buffers());
        let (mut words, mut starts, mut groups) = ([0; MOST_ITEMS * ITEM_WORDS], Vec::<(usize, usize)>::new(), 0);
        for (item, words) in self.items.iter().zip(words.chunks_mut(ITEM_WORDS)) {
            if !starts.iter().any(|(chain, _)| *chain == item.chain) {
                starts.push((item.chain, groups));
                groups += bundle::groups(tile, item.out());
            }
            let (_, first_group) = starts.iter().find(|(chain, _)| *chain == item.chain)?;
            let buffer_of = |view: &View| buffers.iter().position(|known| known.0.same_block(view)).unwrap_or_default();
            let operands = item.matrices.each_ref().map(|(view, _)| (view, buffer_of(view) as u8));
            words.copy_from_slice(&bundle::item_words(item.operation, *first_group, operands));
        }
        Some(BundleStep {
            program,
            grid: Grid::Exact { count: [groups, 1, 1], size: [tile.threads(), 1, 1] },
            tasks: self.tasks(),
            epilogue: None,
            words,
            buffers: buffers.iter().map(|(_, source)| *source).collect(),
            sources: self.items.iter().map(|item| item.matrices.each_ref().map(|(_, source)| *source)).collect(),
        })
    }
}

pub struct BundleStep {
    pub program: Arc<Program>,
    pub grid: Grid,
    /// Those of the items, and then those of the epilogue.
    pub tasks: Vec<usize>,
    pub epilogue: Option<BundleEpilogue>,
    words: [u32; MOST_ITEMS * ITEM_WORDS],
    buffers: Vec<Source>,
    sources: Vec<[Source; 4]>,
}

impl BundleStep {
    pub fn item_count(&self) -> usize {
        self.sources.len()
    }

    pub fn buffer_count(&self) -> usize {
        self.buffers.len()
    }

    pub fn buffers<'a>(&self, tasks: &'a [Task]) -> impl Iterator<Item = &'a View> {
        self.buffers.iter().map(|source| source.view(tasks))
    }

    /// The table of items, with these tasks' offsets and scales.
    pub fn words(&self, tasks: &[Task]) -> [u32; MOST_ITEMS * ITEM_WORDS] {
        let mut table = self.words;
        for ((words, sources), &task) in table.chunks_mut(ITEM_WORDS).zip(&self.sources).zip(&self.tasks) {
            for (at, source) in START_WORDS.into_iter().zip(sources) {
                words[at] = (source.view(tasks).offset() + source.shift) as u32;
            }
            if let Task::Contraction(queued) = &tasks[task] {
                SCALE_WORDS
                    .into_iter()
                    .zip(queued.op.scales())
                    .for_each(|(at, scale)| words[at] = (scale as f32).to_bits());
            }
        }
        table
    }
}
