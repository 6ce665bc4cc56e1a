//! Products of a matrix and a vector. Several rows or columns are taken at a time, so that they share the loads and
//! stores of the vectors, and their additions need not wait for one another.

use std::array::from_fn;
use std::cell::Cell;

use super::matrix::Float;
use super::{Cells, parallel, read, vectorised, write};
use crate::error::Result;
use crate::op::WORK_OF_AN_ELEMENT;
use crate::tensor::View;

/// How many rows or columns are taken together.
const BLOCK: usize = 4;
/// How many partial sums a row has.
const LANES: usize = 8;
/// A piece of the work has about this many elements of the matrix.
const PIECE: usize = 1 << 17;
/// And if the columns are contiguous, at least this many rows.
const LEAST_COLUMN: usize = 512;

/// `out += alpha * matrix * vector`. The rows or the columns of the matrix are contiguous.
pub fn gemv<T: Float>(out: &View, alpha: f64, matrix: &View, vector: &View) -> Result<()> {
    if matrix.len() <= PIECE {
        return add_product(out, T::from_real(alpha), matrix, vector);
    }
    let least = if matrix.stride(1) == 1 { BLOCK } else { LEAST_COLUMN };
    let pieces = parallel::ranges(matrix.size(0), PIECE.div_ceil(matrix.size(1)).next_multiple_of(least));
    parallel::try_for_each(pieces, WORK_OF_AN_ELEMENT / 2.0 * matrix.len() as f64, |rows| {
        let part = |view: &View| view.narrow(0, rows.start, rows.len());
        add_product(&part(out)?, T::from_real(alpha), &part(matrix)?, vector)
    })
}

fn add_product<T: Float>(out: &View, alpha: T, matrix: &View, vector: &View) -> Result<()> {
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
fn add_rows<T: Float, const N: usize>(sums: &mut [T], alpha: T, rows: [&[Cell<T>]; N], vector: &[Cell<T>]) {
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
fn add_columns<T: Float, const N: usize>(sums: &mut [T], alpha: T, columns: [&[Cell<T>]; N], factors: &[Cell<T>]) {
    let factors: [T; N] = from_fn(|i| alpha * factors[i].get());
    let columns: [_; N] = from_fn(|i| &columns[i][..sums.len()]);
    for (row, sum) in sums.iter_mut().enumerate() {
        *sum = (0..N).fold(*sum, |total, i| total + factors[i] * columns[i][row].get());
    }
}
