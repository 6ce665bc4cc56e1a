//! Scanning, sorting and searching lines.

use std::ops::Range;

use super::accumulator::{Accumulator, with_accumulator};
use super::{Cells, Compute, Cursor, RUN, parallel};
use crate::error::Result;
use crate::op::{Scan, Search, Sort, WORK_OF_AN_ELEMENT};
use crate::tensor::{View, zeroed};

/// With `dim` last, a row-major walk goes through one line after another.
fn by_lines<const N: usize>(views: [&View; N], dim: usize) -> Result<[View; N]> {
    let turned = views.into_iter().map(|view| view.transpose(dim, view.rank() - 1)).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|at| turned[at].clone()))
}

fn line_count(view: &View, dim: usize) -> usize {
    view.len() / view.size(dim)
}

impl Compute for Scan {
    fn compute(&self) -> Result<()> {
        with_accumulator!(self.x.dtype().is_integer(), A => scan::<A>(self))
    }
}

fn scan<A: Accumulator>(op: &Scan) -> Result<()> {
    let ([x, out], length) = (by_lines([&op.x, &op.out], op.dim)?, op.x.size(op.dim));
    each_piece(line_count(&op.x, op.dim), length, 2.0 * WORK_OF_AN_ELEMENT, |lines| {
        let (mut x, mut out) = (Cursor::at(&x, lines.start * length)?, Cursor::at(&out, lines.start * length)?);
        let (mut values, mut held, mut left) = ([A::default(); RUN], A::identity(op.fold), length);
        for run in parallel::ranges(lines.len() * length, RUN) {
            let values = &mut values[..run.len()];
            x.read(Cells::over(values));
            for value in values.iter_mut() {
                if left == 0 {
                    (held, left) = (A::identity(op.fold), length);
                }
                (held, left) = (held.folded(op.fold, *value), left - 1);
                *value = held;
            }
            out.write(Cells::over(values));
        }
        Ok(())
    })
}

/// Shares ranges of lines between threads. `work` is that of one element.
fn each_piece(lines: usize, length: usize, work: f64, visit: impl Fn(Range<usize>) -> Result<()> + Sync) -> Result<()> {
    const PIECE: usize = 1 << 13;
    parallel::try_for_each(parallel::ranges(lines, PIECE.div_ceil(length)), work * (lines * length) as f64, visit)
}

impl Compute for Sort {
    fn compute(&self) -> Result<()> {
        if self.x.dtype().is_integer() {
            sort(self, |value: i64| value as u64 ^ (1 << 63))
        } else {
            sort(self, real_key)
        }
    }
}

/// Orders as the number does, with both zeros equal and NaN last.
fn real_key(value: f64) -> u64 {
    let bits = if value.is_nan() { f64::NAN.abs() } else { value + 0.0 }.to_bits();
    if bits >> 63 == 0 { bits | (1 << 63) } else { !bits }
}

fn sort<A: Accumulator>(op: &Sort, key: impl Fn(A) -> u64 + Sync) -> Result<()> {
    let [x, out, positions] = by_lines([&op.x, &op.out, &op.positions], op.dim)?;
    let (length, kept) = (op.x.size(op.dim), op.out.size(op.dim));
    let reversal = if op.descending { u64::MAX } else { 0 };
    each_piece(line_count(&op.x, op.dim), length, 20.0 * WORK_OF_AN_ELEMENT, |lines| {
        let (mut values, mut order) = (zeroed::<A>(lines.len() * length)?, zeroed::<u128>(length)?);
        let (mut sorted, mut places) = (zeroed::<A>(lines.len() * kept)?, zeroed::<i64>(lines.len() * kept)?);
        Cursor::at(&x, lines.start * length)?.read(Cells::over(&mut values));
        for (line, (sorted, places)) in values.chunks(length).zip(sorted.chunks_mut(kept).zip(places.chunks_mut(kept)))
        {
            // The position below the key makes the sort stable.
            for ((entry, &value), at) in order.iter_mut().zip(line).zip(0u64..) {
                *entry = u128::from(key(value) ^ reversal) << 64 | u128::from(at);
            }
            put_in_order(&mut order, op.skipped..kept);
            for ((value, place), &entry) in sorted.iter_mut().zip(places).zip(&order) {
                (*value, *place) = (line[entry as u64 as usize], entry as i64 + 1);
            }
        }
        Cursor::at(&out, lines.start * kept)?.write(Cells::over(&mut sorted));
        Cursor::at(&positions, lines.start * kept)?.write(Cells::over(&mut places));
        Ok(())
    })
}

/// Puts the entries of these ranks in their places, with the smaller ones before them in any order.
fn put_in_order(order: &mut [u128], Range { start: skipped, end: kept }: Range<usize>) {
    const SHORT: usize = 16;
    if order.len() <= SHORT {
        return order.sort_unstable();
    }
    if kept < order.len() {
        order.select_nth_unstable(kept - 1);
    }
    if (1..kept - 1).contains(&skipped) || (skipped > 0 && kept == order.len()) {
        order[..kept].select_nth_unstable(skipped);
    }
    order[skipped..kept].sort_unstable();
}

impl Compute for Search {
    fn compute(&self) -> Result<()> {
        with_accumulator!(self.sorted.dtype().is_integer() && self.bounds.dtype().is_integer(), A => search::<A>(self))
    }
}

fn search<A: Accumulator>(op: &Search) -> Result<()> {
    let [sorted, bounds, out] = by_lines([&op.sorted, &op.bounds, &op.out], op.dim)?;
    let (mut sorted, mut bounds, mut out) = (Cursor::new(&sorted)?, Cursor::new(&bounds)?, Cursor::new(&out)?);
    let (mut line, mut limits) = (zeroed::<A>(op.sorted.size(op.dim))?, zeroed::<A>(op.bounds.size(op.dim))?);
    let mut counts = zeroed::<i64>(limits.len())?;
    for _ in 0..line_count(&op.sorted, op.dim) {
        sorted.read(Cells::over(&mut line));
        bounds.read(Cells::over(&mut limits));
        for (count, &bound) in counts.iter_mut().zip(&limits) {
            *count = line.partition_point(|&value| value < bound || (op.inclusive && value == bound)) as i64;
        }
        out.write(Cells::over(&mut counts));
    }
    Ok(())
}
