//! Reductions. Each result takes its elements in row-major order, as in Torch.

use std::cell::Cell;

use smallvec::{SmallVec, smallvec};

use super::accumulator::{Accumulator, with_accumulator};
use super::{Cells, Compute, Cursor, RUN, vectorised};
use crate::error::Result;
use crate::op::{Fold, Measure, Pairing, Reduce};
use crate::tensor::Dims;

/// With this many results side by side in memory, it pays to fold them together.
const LEAST_LANES: usize = 4;

impl Compute for Reduce {
    fn compute(&self) -> Result<()> {
        let is_integer = self.x.dtype().is_integer() && self.out.dtype().is_integer();
        let dims = (0..self.x.rank()).filter(|&dim| self.x.size(dim) > 1);
        let innermost = dims.min_by_key(|&dim| self.x.stride(dim));
        let Some(dim) = innermost.filter(|&dim| !self.folds(dim) && self.x.size(dim) >= LEAST_LANES) else {
            return with_accumulator!(is_integer, A => fold::<A>(self, None));
        };
        (0..self.x.size(dim)).step_by(RUN).try_for_each(|start| {
            let piece = self.rearranged(|view| view.narrow(dim, start, RUN.min(self.x.size(dim) - start)))?;
            with_accumulator!(is_integer, A => fold::<A>(&piece, Some(dim)))
        })
    }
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
fn fold<A: Accumulator>(op: &Reduce, across: Option<usize>) -> Result<()> {
    let mut order: Dims = (0..op.x.rank()).collect();
    order.sort_by_key(|&dim| (Some(dim) == across, op.folds(dim)));
    let op = op.rearranged(|view| view.permute(&order))?;
    let (depth, results) = (op.depth(), op.out.len());
    let lanes = if across.is_some() { op.x.size(op.x.rank() - 1) } else { RUN.min(results) };
    let width = if across.is_some() { lanes } else { RUN.min(depth) };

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
                    for place in 1..=depth {
                        fold_across(op.fold, &mut held, &mut places, terms.next(count), place as i64);
                    }
                },
            );
        } else {
            for (held, place) in held.iter_mut().zip(&mut places) {
                for start in (0..depth).step_by(RUN) {
                    let values = terms.next(RUN.min(depth - start));
                    if op.fold == Fold::Sum && op.y.is_some() {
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

/// For inner products, whose order Torch leaves to BLAS. Several sums need not wait for one another.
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
