//! Scanning, sorting and searching lines.

use super::accumulator::{Accumulator, with_accumulator};
use super::{Cells, Compute, Cursor, RUN};
use crate::error::Result;
use crate::op::{Scan, Search, Sort};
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
    let (mut x, mut out, mut values) = (Cursor::new(&x)?, Cursor::new(&out)?, [A::default(); RUN]);
    for _ in 0..line_count(&op.x, op.dim) {
        let mut held = A::identity(op.fold);
        for start in (0..length).step_by(RUN) {
            let values = &mut values[..RUN.min(length - start)];
            x.read(Cells::over(values));
            for value in values.iter_mut() {
                held = held.folded(op.fold, *value);
                *value = held;
            }
            out.write(Cells::over(values));
        }
    }
    Ok(())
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

fn sort<A: Accumulator>(op: &Sort, key: impl Fn(A) -> u64) -> Result<()> {
    let [x, out, positions] = by_lines([&op.x, &op.out, &op.positions], op.dim)?;
    let (mut x, mut out, mut positions) = (Cursor::new(&x)?, Cursor::new(&out)?, Cursor::new(&positions)?);
    let (length, kept) = (op.x.size(op.dim), op.out.size(op.dim));
    let (mut line, mut order) = (zeroed::<A>(length)?, zeroed::<u128>(length)?);
    let (mut values, mut places) = ([A::default(); RUN], [0i64; RUN]);
    let reversal = if op.descending { u64::MAX } else { 0 };
    for _ in 0..line_count(&op.x, op.dim) {
        x.read(Cells::over(&mut line));
        // The position below the key makes the sort stable.
        for ((entry, &value), at) in order.iter_mut().zip(&line).zip(0u64..) {
            *entry = u128::from(key(value) ^ reversal) << 64 | u128::from(at);
        }
        if kept < length {
            order.select_nth_unstable(kept - 1);
        }
        if (1..kept - 1).contains(&op.skipped) || (op.skipped > 0 && kept == length) {
            order[..kept].select_nth_unstable(op.skipped);
        }
        order[op.skipped..kept].sort_unstable();
        for run in order[..kept].chunks(RUN) {
            for ((value, place), &entry) in values.iter_mut().zip(&mut places).zip(run) {
                (*value, *place) = (line[entry as u64 as usize], entry as i64 + 1);
            }
            out.write(Cells::over(&mut values[..run.len()]));
            positions.write(Cells::over(&mut places[..run.len()]));
        }
    }
    Ok(())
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
