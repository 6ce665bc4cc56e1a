//! Convolution as products of the filters with patches that are unfolded into columns, a few hundred at a time.
//!
//! Columns are numbered through all the samples, so that small images make wide products too.

use std::ops::Range;

use super::runs::Runs;
use super::shape::{Shape, coordinates};
use super::{PIECES, Task, part_count, sum_in_parts};
use crate::cpu::matrix::{Float, Matrix};
use crate::cpu::parallel::{ranges, try_for_each};
use crate::cpu::workspace::{Shared, with_arrays};
use crate::error::Result;
use crate::op::Pass;

/// The columns of a usual product.
const COLUMNS: usize = 256;
/// The elements that are unfolded at a time, which should stay in the second-level cache.
const UNFOLDED: usize = 1 << 16;
/// A piece that has fewer rows of its product spends too long on its other factor.
const LEAST_ROWS: usize = 64;

pub fn cost(shape: &Shape) -> f64 {
    const COST_OF_UNFOLDING: f64 = 14.0;
    const COST_OF_A_RUN: f64 = 200.0;
    let unfolded = (shape.weight_len() / shape.outputs) as f64 * (shape.samples * shape.output_area()) as f64;
    let width = shape.axes[2];
    let run = if shape.taps() == 1 && width.stride == 1 { shape.output_area() } else { width.results };
    unfolded * (shape.outputs as f64 + COST_OF_UNFOLDING + COST_OF_A_RUN / run as f64)
}

pub fn run<T: Float>(task: &Task<T>, result: &mut [T]) -> Result<()> {
    match task.pass {
        Pass::Forward => forward(task, Shared::new(result)),
        Pass::GradInput => grad_input(task, Shared::new(result)),
        Pass::GradWeight(scale) => grad_weight(task, T::from_real(scale), result),
    }
}

/// Where some columns lie in the first group's first plane, of the input and of the output.
struct Columns {
    /// The scratch array has a row for each tap.
    patches: Runs,
    outputs: Runs,
}

impl Columns {
    fn new(shape: &Shape, columns: Range<usize>) -> Self {
        let (axes, area) = (&shape.axes, shape.output_area());
        let (mut rows, mut outputs, mut column) = (Vec::new(), Runs::new(1), columns.start);
        while column < columns.end {
            let (sample, at) = (column / area, coordinates(column % area, axes.map(|axis| axis.results)));
            let count = (axes[2].results - at[2]).min(columns.end - column);
            rows.push((column - columns.start, shape.input_plane(sample, 0, 0), at, count));
            outputs.push(column - columns.start, shape.output_plane(sample, 0, 0) + column % area, count);
            column += count;
        }
        let mut patches = Runs::new(axes[2].stride);
        for tap in 0..shape.taps() {
            let offsets = coordinates(tap, axes.map(|axis| axis.taps));
            for &(column, plane, at, count) in &rows {
                let first = [0, 1, 2].map(|d| axes[d].position(at[d], offsets[d]));
                patches.push_row(tap * columns.len() + column, plane, axes, first, count);
            }
        }
        Self { patches, outputs }
    }
}

/// The length of even parts of `total`, which are no longer than about `most`, and multiples of `step`.
fn even_part(total: usize, most: usize, step: usize) -> usize {
    total.div_ceil(total.div_ceil(most.max(1))).next_multiple_of(step).min(total)
}

/// How many of `columns`, and how many input planes, are unfolded at a time.
fn block_sizes(shape: &Shape, columns: usize) -> (usize, usize) {
    // Long runs are quicker to copy, which matters where there is little arithmetic for each element.
    let wanted = (UNFOLDED / shape.outputs.max(8 * shape.taps())).min(columns / 4).max(COLUMNS);
    let width = even_part(columns, wanted.min(4 * COLUMNS).min(16 * UNFOLDED / shape.taps()), 16);
    (width, even_part(shape.inputs, UNFOLDED / width / shape.taps(), 1))
}

/// Part of a group's filters, as a matrix of output planes x the taps of input planes.
fn filters<'a, T: Float>(shape: &Shape, weight: &'a [T], group: usize, inputs: &Range<usize>) -> Matrix<'a, T> {
    let (taps, pitch) = (shape.taps(), shape.inputs * shape.taps());
    Matrix::new(
        &weight[group * shape.outputs * pitch + inputs.start * taps..],
        shape.outputs,
        inputs.len() * taps,
        pitch,
    )
}

/// Fills a matrix of the taps of input planes x columns. Where the padding falls, `unfolded` must hold zeros already.
fn unfold<'a, T: Float>(
    shape: &Shape,
    input: &[T],
    (group, planes): (usize, &Range<usize>),
    (columns, width): (&Columns, usize),
    unfolded: &'a mut [T],
) -> Matrix<'a, T> {
    for (plane, rows) in planes.clone().zip(unfolded.chunks_mut(shape.taps() * width)) {
        columns.patches.gather(rows, &input[shape.input_plane(0, group, plane)..]);
    }
    Matrix::new(unfolded, planes.len() * shape.taps(), width, width)
}

/// Some columns of a group's gradOutput, as a matrix of output planes x columns.
fn gradients<'a, T: Float>(
    shape: &Shape,
    grad_output: &[T],
    group: usize,
    (columns, width): (&Columns, usize),
    copy: &'a mut [T],
) -> Matrix<'a, T> {
    for (plane, row) in copy.chunks_mut(width).take(shape.outputs).enumerate() {
        columns.outputs.gather(row, &grad_output[shape.output_plane(0, group, plane)..]);
    }
    Matrix::new(copy, shape.outputs, width, width)
}

/// Consecutive ranges of `length` within a range.
fn within(whole: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    ranges(whole.len(), length).map(move |part| whole.start + part.start..whole.start + part.end)
}

/// Part `index` of `total`, where each has `length`.
fn nth(index: usize, length: usize, total: usize) -> Range<usize> {
    total.min(index * length)..total.min((index + 1) * length)
}

/// A piece has some columns of some output planes.
fn forward<T: Float>(task: &Task<T>, output: Shared<T>) -> Result<()> {
    let (shape, [input, weight]) = (task.shape, task.factors);
    let total = shape.samples * shape.output_area();
    let (width, depth) = block_sizes(shape, total);
    let across = total.div_ceil(width);
    let height = even_part(shape.outputs, (shape.outputs * across).div_ceil(PIECES).clamp(4 * LEAST_ROWS, 1024), 1);
    let down = shape.outputs.div_ceil(height);
    let groups_at_once = even_part(shape.groups, (shape.groups * across * down).div_ceil(PIECES), 1);
    try_for_each(0..shape.groups.div_ceil(groups_at_once) * down * across, task.work(), |piece| {
        let (range, planes) = (nth(piece % across, width, total), nth(piece / across % down, height, shape.outputs));
        let (width, columns) = (range.len(), Columns::new(shape, range));
        with_arrays([depth * shape.taps() * width, planes.len() * width], |[unfolded, sums]| {
            unfolded.fill(T::default());
            for group in nth(piece / across / down, groups_at_once, shape.groups) {
                for inputs in ranges(shape.inputs, depth) {
                    let patches = unfold(shape, input, (group, &inputs), (&columns, width), unfolded);
                    let filters = filters(shape, weight, group, &inputs).part(planes.clone(), 0..patches.rows);
                    filters.multiply(patches, sums, inputs.start > 0);
                }
                for (plane, sums) in planes.clone().zip(sums.chunks(width)) {
                    let (start, bias) = (shape.output_plane(0, group, plane), task.bias(group * shape.outputs + plane));
                    // SAFETY: no other piece has these columns of this plane.
                    unsafe { columns.outputs.scatter(sums, output, start, |_, sum| sum + bias) };
                }
            }
        })
    })
}

/// How many input planes a piece takes, if there are `others` pieces for each such share.
fn planes_of_a_piece(shape: &Shape, others: usize) -> usize {
    even_part(shape.inputs, (shape.inputs * others).div_ceil(PIECES).max(2 * LEAST_ROWS / shape.taps()), 1)
}

/// Patches overlap, so a piece has whole input planes, of a few samples.
fn grad_input<T: Float>(task: &Task<T>, result: Shared<T>) -> Result<()> {
    let (shape, [grad_output, weight], area) = (task.shape, task.factors, task.shape.output_area());
    let samples_at_once = even_part(shape.samples, COLUMNS / area, 1);
    let (width, depth) = block_sizes(shape, samples_at_once * area);
    let batches = shape.samples.div_ceil(samples_at_once);
    let share = planes_of_a_piece(shape, batches * shape.groups);
    let (shares, depth) = (shape.inputs.div_ceil(share), even_part(share, depth, 1));
    let groups_at_once = even_part(shape.groups, (shape.groups * batches * shares).div_ceil(PIECES), 1);
    try_for_each(0..shape.groups.div_ceil(groups_at_once) * batches * shares, task.work(), |piece| {
        let planes = nth(piece % shares, share, shape.inputs);
        let samples = nth(piece / shares % batches, samples_at_once, shape.samples);
        let groups = nth(piece / shares / batches, groups_at_once, shape.groups);
        for (sample, group) in samples.clone().flat_map(|sample| groups.clone().map(move |group| (sample, group))) {
            for plane in planes.clone() {
                // SAFETY: no other piece has this plane.
                let values = unsafe { result.part(shape.input_plane(sample, group, plane), shape.input_area()) };
                values.fill(task.bias(group * shape.inputs + plane));
            }
        }
        with_arrays([depth * shape.taps() * width, shape.outputs * width], |[unfolded, copy]| {
            for range in within(samples.start * area..samples.end * area, width) {
                let (width, columns) = (range.len(), Columns::new(shape, range));
                for group in groups.clone() {
                    let gradients = gradients(shape, grad_output, group, (&columns, width), copy);
                    for inputs in within(planes.clone(), depth) {
                        filters(shape, weight, group, &inputs).transposed().multiply(gradients, unfolded, false);
                        for (plane, rows) in inputs.zip(unfolded.chunks(shape.taps() * width)) {
                            let start = shape.input_plane(0, group, plane);
                            // SAFETY: no other piece has this plane of these samples.
                            unsafe { columns.patches.scatter(rows, result, start, |sum, term| sum + term) };
                        }
                    }
                }
            }
        })
    })
}

/// A piece has the filters of some input planes, and adds up one part of the columns.
fn grad_weight<T: Float>(task: &Task<T>, scale: T, result: &mut [T]) -> Result<()> {
    let (shape, [input, grad_output]) = (task.shape, task.factors);
    let (total, taps) = (shape.samples * shape.output_area(), shape.taps());
    let (width, depth) = block_sizes(shape, total);
    let blocks = total.div_ceil(width);
    let parts = part_count(shape, 1, blocks / 4);
    let (part_len, share) = (blocks.div_ceil(parts) * width, planes_of_a_piece(shape, parts * shape.groups));
    let (shares, depth) = (shape.inputs.div_ceil(share), even_part(share, depth, 1));
    let groups_at_once = even_part(shape.groups, (shape.groups * parts * shares).div_ceil(PIECES), 1);
    sum_in_parts(result, parts, |sums| {
        let sums = Shared::new(sums);
        try_for_each(0..shape.groups.div_ceil(groups_at_once) * parts * shares, task.work(), |piece| {
            let (planes, part) = (nth(piece % shares, share, shape.inputs), piece / shares % parts);
            with_arrays([depth * taps * width, shape.outputs * width], |[unfolded, copy]| {
                for range in within(nth(part, part_len, total), width) {
                    let (width, columns) = (range.len(), Columns::new(shape, range));
                    unfolded.fill(T::default());
                    for group in nth(piece / shares / parts, groups_at_once, shape.groups) {
                        let gradients = gradients(shape, grad_output, group, (&columns, width), copy);
                        let first = (part * shape.groups + group) * shape.outputs;
                        let filters = Matrix::shared(sums, shape.inputs * taps);
                        for inputs in within(planes.clone(), depth) {
                            let patches = unfold(shape, input, (group, &inputs), (&columns, width), unfolded);
                            let own =
                                filters.part(first..first + shape.outputs, inputs.start * taps..inputs.end * taps);
                            // SAFETY: no other piece has these filters in this part.
                            unsafe { own.set_product(scale, gradients, patches.transposed(), true) };
                        }
                    }
                }
            })
        })
    })
}
