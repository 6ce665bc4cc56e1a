//! Reductions. Each result takes its elements in row-major order, as in Torch, unless there are very many.

use std::cell::Cell;

use smallvec::{SmallVec, smallvec};

use super::accumulator::{Accumulator, with_accumulator};
use super::workspace::scratch;
use super::{Cells, Compute, Cursor, RUN, parallel, vectorised};
use crate::error::Result;
use crate::op::{Fold, Measure, Pairing, Reduce, WORK_OF_AN_ELEMENT};
use crate::tensor::{DType, Dims};

/// With this many results side by side in memory, it pays to fold them together.
const LEAST_LANES: usize = 4;
/// It also pays if each has fewer elements than this.
const SHALLOW: usize = 8;
/// From this many elements on, a sum is kept in several lanes, and so no longer has Torch's last bits.
const DEEP: usize = 1 << 16;
/// A piece of a large reduction has at least this many elements, and there are at most so many pieces.
const PIECE: usize = 1 << 16;
const MOST_PIECES: usize = 64;
const SHORTEST_RUN: usize = 128;

impl Compute for Reduce {
    fn compute(&self) -> Result<()> {
        let pieces = (self.x.len() / PIECE).min(MOST_PIECES);
        if pieces < 2 {
            return fold_piece(self);
        }
        // Cutting a dimension must leave long runs of adjacent elements.
        let most_parts =
            |dim: usize| self.x.size(dim).min(self.x.size(dim) * self.x.stride(dim).max(1) / SHORTEST_RUN).min(pieces);
        let best = |folds: bool| {
            let dims = (0..self.x.rank()).rev().filter(|&dim| self.folds(dim) == folds);
            dims.map(|dim| (dim, most_parts(dim))).max_by_key(|&(_, parts)| parts).unwrap_or((0, 0))
        };
        let (kept, folded) = (best(false), best(true));
        if self.positions.is_none() && self.depth() >= DEEP && folded.1 > 4 * kept.1 {
            return fold_in_parts(self, folded.0, folded.1);
        }
        let (dim, parts) = kept;
        if parts < 2 {
            return fold_piece(self);
        }
        let ranges = parallel::ranges(self.x.size(dim), self.x.size(dim).div_ceil(parts));
        parallel::try_for_each(ranges, work(self), |range| {
            fold_piece(&self.rearranged(|view| view.narrow(dim, range.start, range.len()))?)
        })
    }
}

fn work(op: &Reduce) -> f64 {
    WORK_OF_AN_ELEMENT * op.x.len() as f64
}

fn is_integer(op: &Reduce) -> bool {
    op.x.dtype().is_integer() && op.out.dtype().is_integer()
}

/// Folds parts of dimension `dim` by themselves, and then their results.
fn fold_in_parts(op: &Reduce, dim: usize, parts: usize) -> Result<()> {
    let ranges = parallel::ranges(op.x.size(dim), op.x.size(dim).div_ceil(parts));
    let mut sizes = Dims::from(op.out.sizes());
    sizes[dim] = ranges.len();
    let partial = scratch(if is_integer(op) { DType::Long } else { DType::Double }, &sizes)?;
    parallel::try_for_each(ranges.enumerate(), work(op), |(part, range)| {
        let inputs =
            Reduce { out: op.x.clone(), ..op.clone() }.rearranged(|view| view.narrow(dim, range.start, range.len()))?;
        fold_piece_as(&Reduce { out: partial.narrow(dim, part, 1)?, ..inputs }.scaled(1.0, 0.0), true)
    })?;
    fold_piece(&Reduce::new(op.fold, &op.out, &partial)?.scaled(op.alpha, op.beta))
}

fn fold_piece(op: &Reduce) -> Result<()> {
    // A double sum that is rounded to a float all but never shows its order, and Torch leaves that of an inner product
    // to BLAS.
    fold_piece_as(op, op.y.is_some() || op.out.dtype() != DType::Double || op.depth() >= DEEP)
}

/// With `in_lanes`, a sum may be added up in several lanes.
fn fold_piece_as(op: &Reduce, in_lanes: bool) -> Result<()> {
    let is_shallow = op.depth() < SHALLOW && op.out.len() > SHALLOW * SHALLOW;
    let dims = (0..op.x.rank()).filter(|&dim| op.x.size(dim) > 1 && !(is_shallow && op.folds(dim)));
    let innermost = dims.min_by_key(|&dim| op.x.stride(dim));
    let Some(dim) = innermost.filter(|&dim| !op.folds(dim) && op.x.size(dim) >= LEAST_LANES) else {
        return with_accumulator!(is_integer(op), A => fold::<A>(op, None, in_lanes));
    };
    parallel::ranges(op.x.size(dim), RUN).try_for_each(|range| {
        let piece = op.rearranged(|view| view.narrow(dim, range.start, range.len()))?;
        with_accumulator!(is_integer(op), A => fold::<A>(&piece, Some(dim), in_lanes))
    })
}

/// The values that are folded in, a run at a time.
struct Terms<'a> {
    x: Cursor<'a>,
    y: Option<(Pairing, Cursor<'a>)>,
    measure: Measure,
    buffers: [Cells<'a>; 2],
}

impl<'a> Terms<'a> {
    #[inline(always)]
    fn next<A: Accumulator>(&mut self, count: usize) -> &'a [Cell<A>] {
        #[inline(always)]
        fn combine<'a, A: Copy>(to: &'a [Cell<A>], [a, b]: [&[Cell<A>]; 2], f: impl Fn(A, A) -> A) -> &'a [Cell<A>] {
            to.iter().zip(a.iter().zip(b)).for_each(|(to, (a, b))| to.set(f(a.get(), b.get())));
            to
        }
        let [own, other] = self.buffers.map(|buffer| buffer.part(0, count));
        let (mut values, own) = (self.x.next(own).typed::<A>(), own.typed::<A>());
        if let Some((pairing, y)) = &mut self.y {
            let pair = [values, y.next(other).typed()];
            values =
                if *pairing == Pairing::Times { combine(own, pair, A::times) } else { combine(own, pair, A::minus) };
        }
        match self.measure {
            Measure::Value => values,
            Measure::Power(0.0) => combine(own, [values; 2], |v, _| A::from_integer((v != A::default()).into())),
            Measure::Power(1.0) => combine(own, [values; 2], |v, _| v.magnitude()),
            Measure::Power(2.0) => combine(own, [values; 2], A::times),
            Measure::Power(power) => combine(own, [values; 2], |v, _| A::from_real(v.to_real().abs().powf(power))),
        }
    }
}

/// With `across`, the results along that dimension are folded side by side, and otherwise one after another.
fn fold<A: Accumulator>(op: &Reduce, across: Option<usize>, in_lanes: bool) -> Result<()> {
    let mut order: Dims = (0..op.x.rank()).collect();
    order.sort_by_key(|&dim| (Some(dim) == across, op.folds(dim)));
    let op = op.rearranged(|view| view.permute(&order))?;
    let (depth, results) = (op.depth(), op.out.len());
    let lanes = if across.is_some() { op.x.size(op.x.rank() - 1) } else { RUN.min(results) };
    let width = if across.is_some() { lanes * (RUN / lanes).min(depth) } else { RUN.min(depth) };

    let mut buffers: [SmallVec<[A; 16]>; 2] = [smallvec![A::default(); width], smallvec![A::default(); width]];
    let y = op.y.as_ref().map(|(pairing, y)| Cursor::new(y).map(|y| (*pairing, y))).transpose()?;
    let buffers = buffers.each_mut().map(|buffer| Cells::over(buffer));
    let mut terms = Terms { x: Cursor::new(&op.x)?, y, measure: op.measure, buffers };
    let mut results_out = Results::new(&op)?;
    for first in (0..results).step_by(lanes) {
        let count = lanes.min(results - first);
        let mut held: SmallVec<[A; 8]> = smallvec![A::identity(op.fold); count];
        let mut places: SmallVec<[i64; 8]> = smallvec![1; count];
        if across.is_some() {
            vectorised(
                #[inline(always)]
                || {
                    for rows in parallel::ranges(depth, width / lanes) {
                        for (values, place) in terms.next(count * rows.len()).chunks_exact(count).zip(rows) {
                            fold_across(op.fold, &mut held, &mut places, values, place as i64 + 1);
                        }
                    }
                },
            );
        } else {
            for (held, place) in held.iter_mut().zip(&mut places) {
                for start in (0..depth).step_by(RUN) {
                    let values = terms.next(RUN.min(depth - start));
                    if op.fold == Fold::Sum && in_lanes {
                        *held = held.plus(sum_in_lanes(values));
                    } else {
                        fold_along(op.fold, held, place, values, start as i64 + 1);
                    }
                }
            }
        }
        results_out.store(&op, &mut held, &mut places);
    }
    Ok(())
}

/// Several sums need not wait for one another.
#[inline(always)]
fn sum_in_lanes<A: Accumulator>(values: &[Cell<A>]) -> A {
    let (mut sums, chunks) = ([A::default(); 8], values.chunks_exact(8));
    let rest = chunks.remainder().iter().map(Cell::get);
    chunks.for_each(|chunk| sums.iter_mut().zip(chunk).for_each(|(sum, value)| *sum = sum.plus(value.get())));
    sums.into_iter().chain(rest).fold(A::default(), A::plus)
}

/// `values` are at the positions from `first` on.
#[inline(always)]
fn fold_along<A: Accumulator>(fold: Fold, held: &mut A, place: &mut i64, values: &[Cell<A>], first: i64) {
    let values = values.iter().map(Cell::get);
    match fold {
        Fold::Sum => *held = values.fold(*held, A::plus),
        Fold::Product => *held = values.fold(*held, A::times),
        Fold::Max | Fold::Min => {
            // Most runs after the first have no new extreme, and a loop without branches finds that out quickly.
            if first > 1 && !values.clone().fold(false, |any, value| any | value.beats(*held, fold == Fold::Max)) {
                return;
            }
            for (at, value) in (first..).zip(values) {
                if value.beats(*held, fold == Fold::Max) {
                    (*held, *place) = (value, at);
                }
            }
        }
    }
}

/// `values` are all at position `at`, of different results.
#[inline(always)]
fn fold_across<A: Accumulator>(fold: Fold, held: &mut [A], places: &mut [i64], values: &[Cell<A>], at: i64) {
    let pairs = held.iter_mut().zip(values.iter().map(Cell::get));
    match fold {
        Fold::Sum => pairs.for_each(|(held, value)| *held = held.plus(value)),
        Fold::Product => pairs.for_each(|(held, value)| *held = held.times(value)),
        Fold::Max | Fold::Min => {
            for ((held, value), place) in pairs.zip(places) {
                if value.beats(*held, fold == Fold::Max) {
                    (*held, *place) = (value, at);
                }
            }
        }
    }
}

struct Results<'a> {
    before: Cursor<'a>,
    out: Cursor<'a>,
    positions: Option<Cursor<'a>>,
}

impl<'a> Results<'a> {
    fn new(op: &'a Reduce) -> Result<Self> {
        let positions = op.positions.as_ref().map(Cursor::new).transpose()?;
        Ok(Self { before: Cursor::new(&op.out)?, out: Cursor::new(&op.out)?, positions })
    }

    fn store<A: Accumulator>(&mut self, op: &Reduce, held: &mut [A], places: &mut [i64]) {
        held.iter_mut().for_each(|value| *value = value.times(A::from_real(op.alpha)));
        if op.beta != 0.0 {
            let mut before: SmallVec<[A; 8]> = smallvec![A::default(); held.len()];
            self.before.read(Cells::over(&mut before));
            held.iter_mut().zip(before).for_each(|(value, old)| *value = value.plus(old.times(A::from_real(op.beta))));
        }
        self.out.write(Cells::over(held));
        if let Some(positions) = &mut self.positions {
            positions.write(Cells::over(places));
        }
    }
}
