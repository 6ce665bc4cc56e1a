//! Products of a matrix and a vector. Several rows or columns are taken at a time, so that they share the loads and
//! stores of the vectors, and their additions need not wait for one another.

use std::array::from_fn;
use std::cell::Cell;
use std::ops::{Add, Mul};

use super::{Cells, read, vectorised, write};
use crate::error::Result;
use crate::tensor::{Element, View};

/// How many rows or columns are taken together.
const BLOCK: usize = 4;
/// How many partial sums a row has.
const LANES: usize = 8;

pub trait Real: Element + Add<Output = Self> + Mul<Output = Self> {}
impl Real for f32 {}
impl Real for f64 {}

/// `out += alpha * matrix * vector`. The rows or the columns of the matrix are contiguous.
pub fn gemv<T: Real>(out: &View, alpha: T, matrix: &View, vector: &View) -> Result<()> {
    let (cells, mut sums) = (Cells::of(matrix)?.typed::<T>(), read::<T>(out)?);
    let mut copy = if vector.is_contiguous() { Vec::new() } else { read::<T>(vector)? };
    let vector =
        if copy.is_empty() { Cells::of(vector)?.part(vector.offset(), vector.len()) } else { Cells::over(&mut copy) };
    let vector = vector.typed::<T>();
    let outer = if matrix.stride(1) == 1 { 0 } else { 1 };
    let (start, stride, length) = (matrix.offset(), matrix.stride(outer), matrix.size(1 - outer));
    let line = |at: usize| &cells[start + at * stride..][..length];
    let (count, in_blocks) = (matrix.size(outer), matrix.size(outer) / BLOCK * BLOCK);
    vectorised(
        #[inline(always)]
        || {
            for at in (0..in_blocks).step_by(BLOCK) {
                let lines: [_; BLOCK] = from_fn(|i| line(at + i));
                match outer {
                    0 => add_rows(&mut sums[at..], alpha, lines, vector),
                    _ => add_columns(&mut sums, alpha, lines, &vector[at..]),
                }
            }
            for at in in_blocks..count {
                match outer {
                    0 => add_rows(&mut sums[at..], alpha, [line(at)], vector),
                    _ => add_columns(&mut sums, alpha, [line(at)], &vector[at..]),
                }
            }
        },
    );
    write(out, sums)
}

/// Adds to each of the first `N` sums its row's inner product with the vector.
#[inline(always)]
fn add_rows<T: Real, const N: usize>(sums: &mut [T], alpha: T, rows: [&[Cell<T>]; N], vector: &[Cell<T>]) {
    let (chunks, rest) = vector.as_chunks::<LANES>();
    let row_chunks: [_; N] = from_fn(|i| &rows[i].as_chunks::<LANES>().0[..chunks.len()]);
    let mut partial = [[T::default(); LANES]; N];
    for (at, factors) in chunks.iter().enumerate() {
        for (lanes, row) in partial.iter_mut().zip(row_chunks) {
            *lanes = from_fn(|lane| lanes[lane] + row[at][lane].get() * factors[lane].get());
        }
    }
    // Otherwise the compiler vectorises the loop above across the rows, to suit the sums below, at a third of the speed.
    let partial = std::hint::black_box(partial);
    for ((sum, lanes), row) in sums.iter_mut().zip(partial).zip(rows) {
        let halves: [T; LANES / 2] = from_fn(|lane| lanes[lane] + lanes[lane + LANES / 2]);
        let whole = (halves[0] + halves[2]) + (halves[1] + halves[3]);
        let last = row[vector.len() - rest.len()..].iter().zip(rest);
        *sum = *sum + alpha * last.fold(whole, |total, (a, b)| total + a.get() * b.get());
    }
}

/// Adds the columns to the sums in order, each times its one of the first `N` factors.
#[inline(always)]
fn add_columns<T: Real, const N: usize>(sums: &mut [T], alpha: T, columns: [&[Cell<T>]; N], factors: &[Cell<T>]) {
    let factors: [T; N] = from_fn(|i| alpha * factors[i].get());
    let columns: [_; N] = from_fn(|i| &columns[i][..sums.len()]);
    for (row, sum) in sums.iter_mut().enumerate() {
        *sum = (0..N).fold(*sum, |total, i| total + factors[i] * columns[i][row].get());
    }
}
