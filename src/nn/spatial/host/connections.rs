//! Moves filters between a list, with one for each row of a connection table, and a dense array.

use crate::cpu;
use crate::error::Result;
use crate::nn::host::{checked_index, updating_loops, with_real};
use crate::nn::spatial::Connections;
use crate::nn::spatial::connections::{DensePass, FAULT};
use crate::tensor::View;

/// The input plane and the output plane of each row, from 0.
fn pairs(connections: &Connections) -> Result<Vec<[usize; 2]>> {
    let checked = |row: &[f64]| {
        Ok([checked_index(row[0], connections.inputs, FAULT)?, checked_index(row[1], connections.outputs, FAULT)?])
    };
    cpu::read::<f64>(&connections.table)?.chunks(2).map(checked).collect()
}

/// Adds each filter of the list to its place among the dense `filters`, or with `collects` the other way round.
pub fn exchange(connections: &Connections, list: &View, filters: &View, collects: bool) -> Result<()> {
    let (pairs, taps, planes) = (pairs(connections)?, list.len() / list.size(0), filters.size(1));
    let [source, result] = if collects { [filters, list] } else { [list, filters] };
    with_real!(list.dtype(), T => updating_loops::<T, 1, 1>([source], [result], |[source], [result]| {
        for (row, [input, output]) in pairs.into_iter().enumerate() {
            let dense = output * planes + input;
            let [from, to] = if collects { [dense, row] } else { [row, dense] };
            result[to * taps..][..taps].iter_mut().zip(&source[from * taps..]).for_each(|(sum, tap)| *sum += tap);
        }
        Ok(())
    }))
}

/// Computes each element that is not finite again, from the planes that are connected to its own.
pub fn mend(connections: &Connections, list: &View, pass: &DensePass) -> Result<()> {
    let DensePass { source, result, bias, strides, is_forward, is_transposed } = *pass;
    // Along one dimension, the source's position that meets a position of the result at a tap.
    let met = |d: usize, position: usize, tap: usize| {
        let found = if is_forward != is_transposed {
            position * strides[d] + tap
        } else {
            position.checked_sub(tap).filter(|distance| distance.is_multiple_of(strides[d]))? / strides[d]
        };
        (found < source.size(d + 2)).then_some(found)
    };
    let (planes, height, width) = (result.size(1), result.size(2), result.size(3));
    let (own, columns, taps) = (usize::from(is_forward), list.size(2), list.len() / list.size(0));
    let inputs = [source, list, bias.unwrap_or(list)];
    with_real!(list.dtype(), T => updating_loops::<T, 3, 1>(inputs, [result], |[values, filters, biases], [result]| {
        if result.iter().fold(true, |all, value| all & value.is_finite()) {
            return Ok(());
        }
        let pairs = pairs(connections)?;
        for (at, sum) in result.iter_mut().enumerate().filter(|(_, sum)| !sum.is_finite()) {
            let (x, y) = (at % width, at / width % height);
            let (plane, sample) = (at / (width * height) % planes, at / (width * height * planes));
            *sum = if bias.is_some() { biases[plane] } else { 0.0 };
            for (pair, filter) in pairs.iter().zip(filters.chunks(taps)).filter(|(pair, _)| pair[own] == plane) {
                let other = sample * source.size(1) + pair[1 - own];
                for (tap, weight) in filter.iter().enumerate() {
                    if let (Some(y), Some(x)) = (met(0, y, tap / columns), met(1, x, tap % columns)) {
                        *sum += weight * values[(other * source.size(2) + y) * source.size(3) + x];
                    }
                }
            }
        }
        Ok(())
    }))
}
