//! The forward pass and the input's gradient. Pieces share the transformed filters or tiles, whichever are smaller.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use pulp::Simd;

use super::plan::{Plan, STRIP, Strip, layer_len};
use super::transforms::{LANES, Lanes, Vector, times_at, transform, with_simd};
use super::{COST_OF_A_FILTER, LAYERS, MOST_SHARED, PLANES_AT_ONCE, is_finite};
use crate::cpu::convolution::Task;
use crate::cpu::matrix::Matrix;
use crate::cpu::parallel::{for_each, ranges, try_for_each};
use crate::cpu::workspace::{Shared, with_arrays};
use crate::error::Result;

/// The tiles of a piece, where all pieces share the transformed filters.
const TILES_AT_ONCE: usize = 48;

/// It does if they fit, and that gives at least as many pieces.
fn shares_filters(plan: &Plan) -> bool {
    let blocks = plan.result_planes.div_ceil(PLANES_AT_ONCE);
    blocks * plan.filters_len() <= MOST_SHARED && plan.tiles >= TILES_AT_ONCE * blocks
}

/// How often the filters are transformed.
pub fn rounds(plan: &Plan) -> usize {
    if shares_filters(plan) { 1 } else { plan.tiles.div_ceil((MOST_SHARED / LAYERS / plan.pitch()).clamp(16, 512)) }
}

/// Says whether every result is finite.
pub fn run(plan: Plan, task: &Task<f32>, result: &mut [f32]) -> Result<bool> {
    let work = plan.cost(rounds(&plan));
    let run = Run { plan, task, result: Shared::new(result), is_finite: AtomicBool::new(true) };
    if shares_filters(&plan) { run.sharing_filters(work) } else { run.sharing_tiles(work) }?;
    Ok(run.is_finite.into_inner())
}

/// One pass, under way.
struct Run<'a> {
    plan: Plan,
    task: &'a Task<'a, f32>,
    result: Shared<'a, f32>,
    is_finite: AtomicBool,
}

impl Run<'_> {
    fn transform_filters(&self, planes: Range<usize>, layers: &mut [f32]) {
        with_simd!(simd => self.plan.transform_filters(simd, self.task.factors[1], planes, layers));
    }

    /// Multiplies transformed tiles and filters, and stores the results.
    ///
    /// # Safety
    /// No other thread may have these tiles of these planes.
    unsafe fn finish(&self, strips: &[Strip], tiles: &[f32], planes: Range<usize>, filters: &[f32], sums: &mut [f32]) {
        let (depth, count) = (self.plan.source_planes, strips.last().map_or(0, |strip| strip.rows.end));
        let (width, layer_len) = (planes.len().next_multiple_of(LANES), sums.len() / LAYERS);
        let factors = tiles.chunks(tiles.len() / LAYERS).zip(filters.chunks(filters.len() / LAYERS));
        for ((tiles, filters), sums) in factors.zip(sums.chunks_mut(layer_len)) {
            let filters = Matrix::new(filters, depth, width, PLANES_AT_ONCE);
            Matrix::new(tiles, count, depth, self.plan.pitch()).multiply(filters, sums, false);
        }
        for first in planes.clone().step_by(LANES) {
            let (sums, planes) = (&sums[first - planes.start..], first..planes.end.min(first + LANES));
            // SAFETY: the caller's promise.
            unsafe { with_simd!(simd => self.store_results(simd, strips, planes, sums, [layer_len, width])) };
        }
    }

    /// # Safety
    /// As for [`Self::finish`].
    #[inline(always)]
    unsafe fn store_results<S: Simd>(
        &self,
        simd: S,
        strips: &[Strip],
        planes: Range<usize>,
        sums: &[f32],
        [layer_len, pitch]: [usize; 2],
    ) {
        let (height, width) = (self.plan.height.results, self.plan.width.results);
        let mut staged = [[Lanes::default(); 4 * STRIP]; 4];
        for strip in strips {
            for (tile, row) in strip.rows.clone().enumerate() {
                let sums = &sums[row * pitch..];
                transform!(simd: S, times_at, 6 to 4, |y, x| sums[(6 * y + x) * layer_len..] => staged[y][4 * tile + x].0);
            }
            let length = (4 * strip.rows.len()).min(width - strip.left);
            for (y, staged) in (strip.top..height).zip(&staged) {
                if !is_finite(bytemuck::cast_slice(&staged[..length])) {
                    self.is_finite.store(false, Ordering::Relaxed);
                }
                for (lane, plane) in (0..LANES).zip(planes.clone()) {
                    let start = ((strip.sample * self.plan.result_planes + plane) * height + y) * width + strip.left;
                    // SAFETY: the caller's promise.
                    let values = unsafe { self.result.part(start, length) };
                    let bias = self.task.bias(plane);
                    values.iter_mut().zip(staged).for_each(|(value, lanes)| *value = lanes.0[lane] + bias);
                }
            }
        }
    }

    /// Transforms all the filters first. A piece then has some tiles.
    fn sharing_filters(&self, work: f64) -> Result<()> {
        let (plan, blocks) = (&self.plan, ranges(self.plan.result_planes, PLANES_AT_ONCE));
        with_arrays([blocks.len() * plan.filters_len()], |[filters]| {
            let filter_work = COST_OF_A_FILTER * (plan.source_planes * plan.result_planes) as f64;
            for_each(blocks.clone().zip(filters.chunks_mut(plan.filters_len())), filter_work, |(planes, layers)| {
                self.transform_filters(planes, layers);
            });
            try_for_each(ranges(plan.tiles, TILES_AT_ONCE), work, |tiles| {
                let lengths = [plan.pitch(), PLANES_AT_ONCE].map(|columns| layer_len(tiles.len(), columns));
                let strips = plan.strips(tiles);
                with_arrays(lengths.map(|length| LAYERS * length), |[tiles, sums]| {
                    plan.fill_layers::<6>(self.task.factors[0], &strips, tiles);
                    for (planes, filters) in blocks.clone().zip(filters.chunks(plan.filters_len())) {
                        // SAFETY: no other piece has these tiles.
                        unsafe { self.finish(&strips, tiles, planes, filters, sums) };
                    }
                })
            })
        })?
    }

    /// Transforms as many tiles as there is room for first. A piece then has some result planes.
    fn sharing_tiles(&self, work: f64) -> Result<()> {
        let plan = &self.plan;
        let rounds = rounds(plan);
        ranges(plan.tiles, plan.tiles.div_ceil(rounds)).try_for_each(|tiles| {
            let lengths = [plan.pitch(), PLANES_AT_ONCE].map(|columns| layer_len(tiles.len(), columns));
            let strips = plan.strips(tiles);
            with_arrays([LAYERS * lengths[0]], |[tiles]| {
                plan.fill_layers::<6>(self.task.factors[0], &strips, tiles);
                try_for_each(ranges(plan.result_planes, PLANES_AT_ONCE), work / rounds as f64, |planes| {
                    with_arrays([plan.filters_len(), LAYERS * lengths[1]], |[filters, sums]| {
                        self.transform_filters(planes.clone(), filters);
                        // SAFETY: no other piece has these planes.
                        unsafe { self.finish(&strips, tiles, planes, filters, sums) };
                    })
                })
            })?
        })
    }
}
