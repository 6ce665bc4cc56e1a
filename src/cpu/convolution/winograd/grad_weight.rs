//! The weight's gradient, as Gt [(A y At) * (Bt d B)] G summed over the tiles y of gradOutput.

use std::ops::Range;

use pulp::Simd;

use super::plan::{Plan, layer_len};
use super::transforms::{LANES, Lanes, Vector, times_gt, transform, with_simd};
use super::{LAYERS, MOST_SHARED, PLANES_AT_ONCE, is_finite};
use crate::cpu::convolution::shape::Shape;
use crate::cpu::convolution::{Task, part_count, sum_in_parts};
use crate::cpu::matrix::Matrix;
use crate::cpu::parallel::{ranges, try_for_each};
use crate::cpu::workspace::with_arrays;
use crate::error::Result;

/// The tiles that are transformed at once.
fn round_len(plan: &Plan) -> usize {
    let planes = plan.pitch() + plan.of_results().pitch();
    plan.tiles.div_ceil(plan.tiles.div_ceil((MOST_SHARED / LAYERS / planes).clamp(16, 2 * planes)))
}

/// How often filters are transformed back.
pub fn rounds(plan: &Plan) -> usize {
    plan.tiles.div_ceil(round_len(plan))
}

/// With few planes, threads share the rounds. With many, they share each round's planes.
fn parts(plan: &Plan, shape: &Shape) -> usize {
    let pieces = plan.result_planes.div_ceil(PLANES_AT_ONCE);
    Some(part_count(shape, 1, rounds(plan))).filter(|&parts| parts >= pieces).unwrap_or(1)
}

/// Says whether both factors are finite, and does nothing otherwise.
pub fn run(plan: &Plan, task: &Task<f32>, scale: f32, result: &mut [f32]) -> Result<bool> {
    if !task.factors.into_iter().all(is_finite) {
        return Ok(false);
    }
    let (parts, length) = (parts(plan, task.shape), round_len(plan));
    sum_in_parts(result, parts, |sums| {
        try_for_each(sums.chunks_mut(task.shape.weight_len()).enumerate(), plan.cost(rounds(plan)), |(part, sums)| {
            let mut own = ranges(plan.tiles, length).skip(part).step_by(parts);
            own.try_for_each(|tiles| add_round(plan, task, tiles, scale, sums))
        })
    })?;
    Ok(true)
}

fn add_round(plan: &Plan, task: &Task<f32>, tiles: Range<usize>, scale: f32, sums: &mut [f32]) -> Result<()> {
    let (count, strips, outputs) = (tiles.len(), plan.strips(tiles), plan.of_results());
    let lengths = [plan.pitch(), outputs.pitch()].map(|columns| layer_len(count, columns));
    with_arrays(lengths.map(|length| LAYERS * length), |[inputs, gradients]| {
        plan.fill_layers::<6>(task.factors[0], &strips, inputs);
        outputs.fill_layers::<4>(task.factors[1], &strips, gradients);
        let pieces =
            ranges(plan.result_planes, PLANES_AT_ONCE).zip(sums.chunks_mut(PLANES_AT_ONCE * 9 * plan.source_planes));
        try_for_each(pieces, plan.cost(1) * count as f64 / plan.tiles as f64, |(planes, sums)| {
            let length = layer_len(planes.len(), plan.pitch());
            with_arrays([LAYERS * length], |[layers]| {
                for (at, layer) in layers.chunks_mut(length).enumerate() {
                    let gradients = &gradients[at * lengths[1] + planes.start..];
                    let inputs = Matrix::new(&inputs[at * lengths[0]..], count, plan.pitch(), plan.pitch());
                    Matrix::new(gradients, count, planes.len(), outputs.pitch())
                        .transposed()
                        .multiply(inputs, layer, false);
                }
                with_simd!(simd => add_filters(simd, plan, layers, scale, sums));
            })
        })
    })?
}

/// The layers have a row for each output plane that `sums` has.
#[inline(always)]
fn add_filters<S: Simd>(simd: S, plan: &Plan, layers: &[f32], scale: f32, sums: &mut [f32]) {
    let layer_len = layers.len() / LAYERS;
    for (row, sums) in sums.chunks_mut(9 * plan.source_planes).enumerate() {
        for (block, sums) in sums.chunks_mut(9 * LANES).enumerate() {
            let (layers, mut taps) = (&layers[row * plan.pitch() + block * LANES..], [Lanes::default(); 9]);
            transform!(simd: S, times_gt, 6 to 3, |y, x| layers[(6 * y + x) * layer_len..] => taps[3 * y + x].0);
            for (lane, filter) in (0..LANES).zip(sums.as_chunks_mut::<9>().0) {
                filter.iter_mut().zip(&taps).for_each(|(sum, lanes)| *sum += scale * lanes.0[lane]);
            }
        }
    }
}
