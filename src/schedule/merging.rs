//! Merges products that add to one matrix time after time, as a weight's gradient over the steps of a sequence.
//!
//! Each has too few terms to keep a GPU busy. So from the second on, their factors are copied side by side, and one long
//! product follows once there is no more room or something else needs the matrix. The sums of a factor's rows, which
//! are a bias's gradient, are merged along with them.
//!
//! A merge spans several runs, so this is a stage of its own, which rewrites each run before it is planned. Only the
//! program's calls decide where a merge ends, and not where runs do, so its rounding is the same every time.

use std::sync::Arc;

use super::operation::{Operation, QueuedContraction, scratch_needs};
use super::task::{Replay, Task};
use crate::codegen::Profile;
use crate::codegen::gemm::{TileChoice, bundle};
use crate::error::Result;
use crate::op::{Contraction, Fold, Gemm, Map, Measure, Reduce};
use crate::tensor::{Block, DType, View, WeakView};

/// A product of more terms is quick enough by itself.
const MOST_TERMS: usize = 512;
const FEWEST_MERGED: usize = 4;
const MOST_MERGED: usize = 32;
/// The copies take at most this many times the memory of the matrix.
const MOST_MEMORY: usize = 8;
const MOST_MATRICES: usize = 32;

/// A product that adds to its result, and that would be quicker as part of a longer one.
struct Candidate<'a> {
    gemm: &'a Gemm,
    tiles: &'a Arc<TileChoice>,
    /// How many terms the longer product may have.
    room: usize,
}

fn candidate(operation: &Operation) -> Option<Candidate<'_>> {
    let Operation::Contraction(queued) = operation else { return None };
    let Contraction::Gemm(gemm) = &queued.op else { return None };
    let [batches, m, n, k] = gemm.dimensions();
    let count = (MOST_MEMORY * m * n / ((m + n) * k)).min(MOST_MERGED);
    let accumulates = gemm.beta == 1.0 && gemm.c.as_ref().is_some_and(|c| c.is(&gemm.out));
    let can_be_bundled = queued.scratch.is_empty() && m * n * k <= bundle::MOST_MULTIPLY_ADDS;
    let pays = batches == 1 && k <= MOST_TERMS && count >= FEWEST_MERGED && !can_be_bundled;
    let candidate = Candidate { gemm, tiles: &queued.tiles, room: count * k };
    (accumulates && pays && gemm.out.dtype() == DType::Float).then_some(candidate)
}

pub fn is_mergeable(operation: &Operation) -> bool {
    candidate(operation).is_some()
}

/// The tasks that replace a run, and what it takes to make them.
pub struct Rewritten<'a> {
    pub tasks: Vec<Task>,
    pub profile: &'a Profile,
    pub allocate: &'a dyn Fn(DType, &[usize]) -> Result<View>,
}

impl Rewritten<'_> {
    fn push(&mut self, operation: Operation) {
        self.tasks.push(Task::Operation(operation));
    }
}

/// Products that have been called for and not yet queued.
struct Pending {
    out: View,
    alpha: f64,
    tiles: Arc<TileChoice>,
    /// The copies of the transposed left factors and of the right ones. Each has a row for each term.
    factors: [View; 2],
    terms: usize,
    /// The sum of the first so many rows of the left copy, with its result and scale.
    row_sums: Option<(Reduce, usize)>,
}

impl Pending {
    /// The maps that copy a product's factors, if it can join.
    fn add(&mut self, gemm: &Gemm, tiles: &Arc<TileChoice>) -> Option<[Map; 2]> {
        let terms = gemm.a.size(2);
        let copy = |to: &View, from: Result<View>| Map::new(to.narrow(0, self.terms, terms)?, from?.into());
        let left = copy(&self.factors[0], gemm.a.select(0, 0).and_then(|a| a.transpose(0, 1))).ok()?;
        let right = copy(&self.factors[1], gemm.b.select(0, 0)).ok()?;
        (gemm.alpha == self.alpha && Arc::ptr_eq(tiles, &self.tiles)).then(|| {
            self.terms += terms;
            [left, right]
        })
    }

    /// Takes a sum over the rows of `latest`, the left factor that was copied last, if it carries on the earlier ones.
    fn add_row_sums(&mut self, op: &Reduce, latest: &WeakView) -> bool {
        let is_plain = op.fold == Fold::Sum
            && op.y.is_none()
            && op.positions.is_none()
            && op.measure == Measure::Value
            && op.beta == 1.0;
        let is_of_rows = latest.equals(&op.x) && op.out.sizes() == [1, op.x.size(1)];
        if !is_plain || !is_of_rows || op.out.overlaps(&self.out) {
            return false;
        }
        let carries_on = match &self.row_sums {
            Some((own, rows)) => own.out.is(&op.out) && own.alpha == op.alpha && rows + op.x.size(0) == self.terms,
            None => op.x.size(0) == self.terms,
        };
        if carries_on {
            self.row_sums = Some((Reduce { x: self.factors[0].clone(), ..op.clone() }, self.terms));
        }
        carries_on
    }

    fn operations(&self) -> Result<Vec<Contraction>> {
        let [left, right] = self.factors.each_ref().map(|copy| copy.narrow(0, 0, self.terms));
        let product = Gemm::new(&self.out.select(0, 0)?, self.alpha, &left?.transpose(0, 1)?, &right?)?;
        let mut operations = vec![Contraction::Gemm(product.plus(1.0, &self.out)?)];
        if let Some((sums, rows)) = &self.row_sums {
            operations.push(Contraction::Reduce(Reduce { x: sums.x.narrow(0, 0, *rows)?, ..sums.clone() }));
        }
        Ok(operations)
    }

    /// What memory it lacks here, the executor asks for again.
    fn finish(self, run: &mut Rewritten) {
        for op in self.operations().expect("the copies have the shapes of the factors") {
            let needs = scratch_needs(&op, run.profile, &self.tiles).map(|(needs, _)| needs).unwrap_or_default();
            let scratch = needs.iter().map_while(|(dtype, sizes)| (run.allocate)(*dtype, sizes).ok()).collect();
            run.push(Operation::Contraction(Box::new(QueuedContraction { op, tiles: self.tiles.clone(), scratch })));
        }
    }
}

/// A matrix that products have added to, and that nothing else has used since.
struct Total {
    matrix: WeakView,
    pending: Option<Pending>,
}

impl Total {
    fn row_sums(&self) -> Option<&View> {
        self.pending.as_ref()?.row_sums.as_ref().map(|(sums, _)| &sums.out)
    }

    fn overlaps(&self, view: &View) -> bool {
        self.matrix.overlaps(view) || self.row_sums().is_some_and(|sums| sums.overlaps(view))
    }

    fn is_in(&self, block: &Arc<Block>) -> bool {
        self.matrix.is_in(block) || self.row_sums().is_some_and(|sums| Arc::ptr_eq(sums.block(), block))
    }

    fn finish(self, run: &mut Rewritten) {
        self.pending.into_iter().for_each(|pending| pending.finish(run));
    }
}

#[derive(Default)]
pub struct Merger {
    totals: Vec<Total>,
    /// If the latest operation was a product that has been put off: its transposed left factor. Its total is the last.
    latest: Option<WeakView>,
}

impl Merger {
    pub fn has_put_off_work(&self) -> bool {
        self.totals.iter().any(|total| total.pending.is_some())
    }

    /// Appends what must come before a task, and then the task or what stands for it.
    pub fn pass(&mut self, task: Task, run: &mut Rewritten) {
        match task {
            Task::Operation(operation) => self.pass_operation(operation, run),
            Task::Replay(replay) if self.is_affected_by(&replay) => {
                replay.operations().for_each(|operation| self.pass_operation(operation, run));
            }
            Task::Replay(replay) => {
                self.latest = None;
                run.tasks.push(Task::Replay(replay));
            }
        }
    }

    /// Appends what has been put off for a block, or with none for every block.
    pub fn finish(&mut self, block: Option<&Arc<Block>>, run: &mut Rewritten) {
        self.finish_if(|total| block.is_none_or(|block| total.is_in(block)), run);
    }

    fn is_affected_by(&self, Replay { captured, bindings }: &Replay) -> bool {
        let uses = |total: &Total| bindings.slots.iter().any(|slot| total.is_in(&slot.block));
        captured.has_mergeable_products || self.totals.iter().any(uses)
    }

    fn pass_operation(&mut self, operation: Operation, run: &mut Rewritten) {
        if self.latest.take().is_some_and(|latest| self.takes_row_sums(&operation, &latest)) {
            return;
        }
        let candidate = candidate(&operation);
        let own_total = candidate.as_ref().and_then(|candidate| self.take_total_of(candidate.gemm));
        operation.each_operand(|view, _| self.finish_if(|total| total.overlaps(view), run));
        let Some(candidate) = candidate else { return run.push(operation) };

        // The first product for a matrix runs as it is, since no other may follow.
        let (pending, copies) = own_total.and_then(|total| join(total.pending, &candidate, run)).unzip();
        if self.totals.len() == MOST_MATRICES {
            self.totals.remove(0).finish(run);
        }
        self.totals.push(Total { matrix: WeakView::of(&candidate.gemm.out), pending });
        let Some(copies) = copies else { return run.push(operation) };
        self.latest = copies[0].expr.as_view().map(WeakView::of);
        copies.into_iter().for_each(|copy| run.push(Operation::Map(copy)));
    }

    /// Whether an operation adds up the rows of the latest product's factor, and has joined that product's merge.
    fn takes_row_sums(&mut self, operation: &Operation, latest: &WeakView) -> bool {
        let Operation::Contraction(queued) = operation else { return false };
        let (Contraction::Reduce(sums), Some((own, others))) = (&queued.op, self.totals.split_last_mut()) else {
            return false;
        };
        !others.iter().any(|other| other.overlaps(&sums.out))
            && own.pending.as_mut().is_some_and(|pending| pending.add_row_sums(sums, latest))
    }

    /// The total that a product adds to, unless the product also reads it.
    fn take_total_of(&mut self, gemm: &Gemm) -> Option<Total> {
        let at = self.totals.iter().position(|total| total.matrix.equals(&gemm.out))?;
        let is_read = self.totals[at].overlaps(&gemm.a) || self.totals[at].overlaps(&gemm.b);
        (!is_read).then(|| self.totals.remove(at))
    }

    fn finish_if(&mut self, is_due: impl Fn(&Total) -> bool, run: &mut Rewritten) {
        for total in self.totals.extract_if(.., |total| is_due(total)) {
            self.latest = None;
            total.finish(run);
        }
    }
}

/// Adds a product to those that are pending, or finishes those and starts anew. `None` if memory is short.
fn join(pending: Option<Pending>, candidate: &Candidate, run: &mut Rewritten) -> Option<(Pending, [Map; 2])> {
    let Candidate { gemm, tiles, room } = *candidate;
    let mut kept = None;
    if let Some(mut pending) = pending {
        if let Some(copies) = pending.add(gemm, tiles) {
            return Some((pending, copies));
        }
        // The product runs before the next copies, so they can take the same memory.
        kept = Some(pending.factors.clone()).filter(|[left, _]| left.size(0) == room);
        pending.finish(run);
    }
    let copy = |dim: usize| (run.allocate)(DType::Float, &[room, gemm.out.size(dim)]).ok();
    let factors = kept.or_else(|| Some([copy(1)?, copy(2)?]))?;
    let out = gemm.out.clone();
    let mut pending = Pending { out, alpha: gemm.alpha, tiles: tiles.clone(), factors, terms: 0, row_sums: None };
    pending.add(gemm, tiles).map(|copies| (pending, copies))
}
