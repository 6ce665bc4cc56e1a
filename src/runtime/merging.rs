//! Merges products that add to one matrix time after time, as a weight's gradient over the steps of a sequence.
//!
//! Each has too few terms to keep a GPU busy. So from the second on, their factors are copied side by side, and one long
//! product is queued once there is no more room or something else needs the matrix. The sums of a factor's rows, which
//! are a bias's gradient, are merged along with them. Only the program's calls decide where a merge ends, so its
//! rounding is the same on every run.

use std::sync::Arc;

use super::executor::Context;
use super::mirror;
use crate::codegen::gemm::TileChoice;
use crate::error::Result;
use crate::op::{Contraction, Fold, Gemm, Map, Measure, Reduce};
use crate::schedule::{QueuedContraction, Task, may_be_bundled, scratch_needs};
use crate::tensor::{DType, View, WeakView};

/// A product of more terms is quick enough by itself.
const MOST_TERMS: usize = 512;
const FEWEST_MERGED: usize = 4;
const MOST_MERGED: usize = 32;
/// The copies take at most this many times the memory of the matrix.
const MOST_MEMORY: usize = 8;
const MOST_MATRICES: usize = 32;

/// How many terms a merged product may have, if this one should be part of one.
fn room_for(task: &Task) -> Option<(&Gemm, &Arc<TileChoice>, usize)> {
    let Task::Contraction(queued) = task else { return None };
    let Contraction::Gemm(gemm) = &queued.op else { return None };
    let accumulates = gemm.beta == 1.0 && gemm.c.as_ref().is_some_and(|c| c.is(&gemm.out));
    let [batches, m, n, k] = gemm.dimensions();
    let count = (MOST_MEMORY * m * n / ((m + n) * k)).min(MOST_MERGED);
    let pays = batches == 1 && k <= MOST_TERMS && count >= FEWEST_MERGED && !may_be_bundled(task);
    (accumulates && pays && gemm.out.dtype() == DType::Float).then_some((gemm, &queued.tiles, count * k))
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
        let is_plain = op.fold == Fold::Sum && op.y.is_none() && op.measure == Measure::Value && op.beta == 1.0;
        let is_of_rows = latest.equals(&op.x) && op.out.sizes() == [1, op.x.size(1)];
        let carries_on = match &self.row_sums {
            _ if !(is_plain && is_of_rows) || op.out.overlaps(&self.out) => false,
            Some((own, rows)) => own.out.is(&op.out) && own.alpha == op.alpha && rows + op.x.size(0) == self.terms,
            None => op.x.size(0) == self.terms,
        };
        if carries_on {
            mirror::forget(&op.out);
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
    fn finish(self, device: &Context, enqueue: &mut dyn FnMut(Task)) {
        for op in self.operations().expect("the copies have the shapes of the factors") {
            let needs = scratch_needs(&op, &device.profile, &self.tiles).map(|(needs, _)| needs).unwrap_or_default();
            let scratch =
                needs.iter().map_while(|(dtype, sizes)| device.scratch_without_collecting(*dtype, sizes).ok());
            let (tiles, scratch) = (self.tiles.clone(), scratch.collect());
            enqueue(Task::Contraction(Box::new(QueuedContraction { op, structure: 0, tiles, scratch, kept: None })));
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
}

#[derive(Default)]
pub struct Merger {
    totals: Vec<Total>,
    /// If the latest task was a product that has been put off: its transposed left factor. Its total is the last.
    latest: Option<WeakView>,
}

impl Merger {
    /// Whether a task can pass by an idle merger.
    pub fn ignores(task: &Task) -> bool {
        room_for(task).is_none()
    }

    pub fn is_idle(&self) -> bool {
        self.totals.is_empty()
    }

    /// Queues what must come before a task, and then the task or what stands for it. Says whether it was the task.
    pub fn pass(&mut self, device: &Context, task: Task, enqueue: &mut dyn FnMut(Task)) -> bool {
        let latest = self.latest.take();
        if let (Some(latest), Task::Contraction(queued)) = (&latest, &task)
            && let (Contraction::Reduce(op), Some((own, others))) = (&queued.op, self.totals.split_last_mut())
            && !others.iter().any(|other| other.overlaps(&op.out))
            && own.pending.as_mut().is_some_and(|pending| pending.add_row_sums(op, latest))
        {
            return false;
        }

        let candidate = room_for(&task);
        let own = candidate.and_then(|(gemm, ..)| {
            let at = self.totals.iter().position(|total| total.matrix.equals(&gemm.out))?;
            let is_read = [&gemm.a, &gemm.b].into_iter().any(|factor| self.totals[at].overlaps(factor));
            (!is_read).then(|| self.totals.remove(at))
        });
        task.each_operand(|view, _| self.finish_if(device, |total| total.overlaps(view), enqueue));
        let Some((gemm, tiles, room)) = candidate else {
            enqueue(task);
            return true;
        };

        let (pending, copies) = own.and_then(|own| join(device, own.pending, gemm, tiles, room, enqueue)).unzip();
        if self.totals.len() == MOST_MATRICES {
            self.totals.remove(0).pending.into_iter().for_each(|oldest| oldest.finish(device, enqueue));
        }
        self.totals.push(Total { matrix: WeakView::of(&gemm.out), pending });
        let Some(copies) = copies else {
            enqueue(task);
            return true;
        };
        self.latest = copies[0].expr.as_view().map(WeakView::of);
        copies.into_iter().for_each(|copy| enqueue(Task::Map(copy)));
        false
    }

    /// Queues what has been put off for the block of a view, or with none for every block.
    pub fn finish(&mut self, device: &Context, view: Option<&View>, enqueue: &mut dyn FnMut(Task)) {
        let is_in_block = |total: &Total, view: &View| {
            total.matrix.same_block(view) || total.row_sums().is_some_and(|sums| sums.same_block(view))
        };
        self.finish_if(device, |total| view.is_none_or(|view| is_in_block(total, view)), enqueue);
    }

    fn finish_if(&mut self, device: &Context, is_due: impl Fn(&Total) -> bool, enqueue: &mut dyn FnMut(Task)) {
        for total in self.totals.extract_if(.., |total| is_due(total)) {
            self.latest = None;
            total.pending.into_iter().for_each(|pending| pending.finish(device, enqueue));
        }
    }
}

/// Adds a product to those that are pending, or finishes those and starts anew. `None` if memory is short.
fn join(
    device: &Context,
    pending: Option<Pending>,
    gemm: &Gemm,
    tiles: &Arc<TileChoice>,
    room: usize,
    enqueue: &mut dyn FnMut(Task),
) -> Option<(Pending, [Map; 2])> {
    let mut kept = None;
    if let Some(mut pending) = pending {
        if let Some(copies) = pending.add(gemm, tiles) {
            return Some((pending, copies));
        }
        // The product is queued before the next copies, so they can take the same memory.
        kept = Some(pending.factors.clone()).filter(|[left, _]| left.size(0) == room);
        pending.finish(device, enqueue);
    }
    let copy = |dim: usize| device.scratch_without_collecting(DType::Float, &[room, gemm.out.size(dim)]).ok();
    let factors = kept.or_else(|| Some([copy(1)?, copy(2)?]))?;
    let out = gemm.out.clone();
    let mut pending = Pending { out, alpha: gemm.alpha, tiles: tiles.clone(), factors, terms: 0, row_sums: None };
    pending.add(gemm, tiles).map(|copies| (pending, copies))
}
