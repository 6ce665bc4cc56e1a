//! Winograd's F(4 x 4, 3 x 3) (Lavin and Gray, 2016), at the points that kernels/convolution/winograd.cl uses.
//!
//! A tile of 6 x 6 inputs d and a filter g give 4 x 4 outputs as At [(G g Gt) * (Bt d B)] A. Summed over planes, that
//! is 36 matrix products of tiles x source planes by source planes x result planes. Each transformed tensor is 36
//! *layers* of such a matrix, and the transforms take `LANES` planes at once.

use std::array::from_fn;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::shape::{Axis, Shape};
use super::transforms::{LANES, Lanes, times_at, times_bt, times_g, transform};
use super::{PIECES, Task};
use crate::cpu::matrix::{Float, Matrix};
use crate::cpu::parallel::{for_each, ranges, try_for_each};
use crate::cpu::vectorised;
use crate::cpu::workspace::{Shared, with_arrays};
use crate::error::Result;
use crate::op::Pass;

const LAYERS: usize = 36;
/// The result planes of one product.
const PLANES_AT_ONCE: usize = 2 * LANES;
/// The tiles of a piece, where all pieces share the transformed filters.
const TILES_AT_ONCE: usize = 48;
/// The most elements of transformed filters or tiles that pieces share.
const MOST_SHARED: usize = 5 << 19;
/// The tiles of a row that are copied at once.
const STRIP: usize = 8;

/// The forward pass, or the input's gradient seen as one with the filters turned around.
struct Plan {
    height: Axis,
    width: Axis,
    source_planes: usize,
    result_planes: usize,
    /// From a filter to that of the next source plane, and to that of the next result plane.
    filter_steps: [usize; 2],
    is_turned: bool,
    /// Down and across a plane, and in the whole batch.
    down: usize,
    across: usize,
    tiles: usize,
}

/// Tiles side by side.
struct Strip {
    sample: usize,
    top: usize,
    left: usize,
    /// Their rows in the layers.
    rows: Range<usize>,
}

/// The elements from one layer to the next. An odd number of cache lines keeps the layers in different cache sets.
fn layer_len(rows: usize, columns: usize) -> usize {
    ((rows * columns).div_ceil(LANES) | 1) * LANES
}

impl Plan {
    fn new(shape: &Shape, pass: Pass) -> Option<Self> {
        let [depth, height, width] = shape.axes;
        let is_plain = |axis: Axis| [axis.taps, axis.stride, axis.dilation] == [3, 1, 1];
        let is_flat = [depth.sources, depth.results, depth.taps] == [1; 3] && depth.start == 0;
        if !(shape.groups == 1 && is_flat && is_plain(height) && is_plain(width)) || matches!(pass, Pass::GradWeight(_))
        {
            return None;
        }
        let is_turned = pass == Pass::GradInput;
        let turned = |axis: Axis| Axis { sources: axis.results, results: axis.sources, start: -2 - axis.start, ..axis };
        let ([height, width], [source_planes, result_planes], filter_steps) = match is_turned {
            true => ([turned(height), turned(width)], [shape.outputs, shape.inputs], [9 * shape.inputs, 9]),
            false => ([height, width], [shape.inputs, shape.outputs], [9, 9 * shape.inputs]),
        };
        let (down, across) = (height.results.div_ceil(4), width.results.div_ceil(4));
        let tiles = shape.samples * down * across;
        Some(Self { height, width, source_planes, result_planes, filter_steps, is_turned, down, across, tiles })
    }

    /// The columns of a layer of tiles.
    fn pitch(&self) -> usize {
        self.source_planes.next_multiple_of(LANES)
    }

    /// The transformed filters of `PLANES_AT_ONCE` result planes.
    fn filters_len(&self) -> usize {
        LAYERS * layer_len(self.source_planes, PLANES_AT_ONCE)
    }

    fn strips(&self, tiles: Range<usize>) -> Vec<Strip> {
        let (mut strips, mut tile) = (Vec::new(), tiles.start);
        while tile < tiles.end {
            let (row, column) = (tile / self.across, tile % self.across);
            let (first, count) = (tile - tiles.start, STRIP.min(self.across - column).min(tiles.end - tile));
            let (sample, top) = (row / self.down, 4 * (row % self.down));
            strips.push(Strip { sample, top, left: 4 * column, rows: first..first + count });
            tile += count;
        }
        strips
    }

    #[inline(always)]
    fn transform_filters<T: Float>(&self, weight: &[T], planes: Range<usize>, layers: &mut [T]) {
        const AT_ONCE: usize = 8;
        let (layer_len, [source_step, result_step]) = (layers.len() / LAYERS, self.filter_steps);
        for first in planes.clone().step_by(LANES) {
            let mut filters = [[Lanes::<T>::default(); 9]; AT_ONCE];
            for sources in ranges(self.source_planes, AT_ONCE) {
                for (lane, plane) in (0..LANES).zip(first..planes.end) {
                    for (filter, source) in filters.iter_mut().zip(sources.clone()) {
                        let taps = &weight[plane * result_step + source * source_step..][..9];
                        filter.iter_mut().zip(taps).for_each(|(lanes, &tap)| lanes.0[lane] = tap);
                    }
                }
                for (filter, source) in filters.iter_mut().zip(sources) {
                    let tap = |y: usize, x: usize| filter[if self.is_turned { 8 - (3 * y + x) } else { 3 * y + x }];
                    let layers = &mut layers[source * PLANES_AT_ONCE + first - planes.start..];
                    transform(times_g, tap, |y, x, lanes| lanes.store(&mut layers[(6 * y + x) * layer_len..]));
                }
            }
        }
    }

    /// `store` is given a place in a layer's matrix, the layer's number, and what goes there.
    #[inline(always)]
    fn transform_tiles<T: Float>(
        &self,
        source: &[T],
        strips: &[Strip],
        first: usize,
        mut store: impl FnMut(usize, usize, Lanes<T>),
    ) {
        let (width, area) = (self.width.sources, self.height.sources * self.width.sources);
        let mut staged = [[Lanes::<T>::default(); 4 * STRIP + 2]; 6];
        for strip in strips {
            let (left, length) = (self.width.position(strip.left, 0), 4 * strip.rows.len() + 2);
            let within = |column: isize| (column - left).clamp(0, length as isize) as usize;
            let inside = within(0)..within(width as isize);
            for (y, staged) in staged.iter_mut().enumerate() {
                let Some(y) = self.height.inside(self.height.position(strip.top, y)).filter(|_| !inside.is_empty())
                else {
                    staged[..length].fill(Lanes::default());
                    continue;
                };
                staged[..inside.start].fill(Lanes::default());
                staged[inside.end..length].fill(Lanes::default());
                for (lane, plane) in (0..LANES).zip(first..self.source_planes) {
                    let start = (strip.sample * self.source_planes + plane) * area + y * width + left.max(0) as usize;
                    let values = &source[start..][..inside.len()];
                    staged[inside.clone()].iter_mut().zip(values).for_each(|(lanes, &value)| lanes.0[lane] = value);
                }
            }
            for (tile, row) in strip.rows.clone().enumerate() {
                let place = row * self.pitch() + first;
                transform(times_bt, |y, x| staged[y][4 * tile + x], |y, x, lanes| store(place, 6 * y + x, lanes));
            }
        }
    }
}

/// One pass, under way.
struct Run<'a, T> {
    plan: Plan,
    task: &'a Task<'a, T>,
    result: Shared<'a, T>,
    is_finite: AtomicBool,
}

impl<T: Float> Run<'_, T> {
    fn transform_filters(&self, planes: Range<usize>, layers: &mut [T]) {
        vectorised(
            #[inline(always)]
            || self.plan.transform_filters(self.task.factors[1], planes, layers),
        );
    }

    /// Fills the columns of `LANES` planes from `first` on.
    ///
    /// # Safety
    /// No other thread may use those columns.
    unsafe fn transform_tiles(&self, strips: &[Strip], first: usize, layers: Shared<T>, layer_len: usize) {
        // SAFETY: the caller's promise.
        let store =
            |place, layer, lanes: Lanes<T>| lanes.store(unsafe { layers.part(layer * layer_len + place, LANES) });
        vectorised(
            #[inline(always)]
            || self.plan.transform_tiles(self.task.factors[0], strips, first, store),
        );
    }

    /// Multiplies transformed tiles and filters, and stores the results.
    ///
    /// # Safety
    /// No other thread may have these tiles of these planes.
    unsafe fn finish(&self, strips: &[Strip], tiles: &[T], planes: Range<usize>, filters: &[T], sums: &mut [T]) {
        let (depth, count) = (self.plan.source_planes, strips.last().map_or(0, |strip| strip.rows.end));
        let (width, layer_len) = (planes.len().next_multiple_of(LANES), sums.len() / LAYERS);
        let factors = tiles.chunks(tiles.len() / LAYERS).zip(filters.chunks(filters.len() / LAYERS));
        for ((tiles, filters), sums) in factors.zip(sums.chunks_mut(layer_len)) {
            let filters = Matrix::new(filters, depth, width, PLANES_AT_ONCE);
            Matrix::new(tiles, count, depth, self.plan.pitch()).multiply(filters, sums, false);
        }
        for first in planes.clone().step_by(LANES) {
            let (sums, planes) = (&sums[first - planes.start..], first..planes.end.min(first + LANES));
            vectorised(
                #[inline(always)]
                // SAFETY: the caller's promise.
                || unsafe { self.store_results(strips, planes, sums, [layer_len, width]) },
            );
        }
    }

    /// # Safety
    /// As for [`Self::finish`].
    #[inline(always)]
    unsafe fn store_results(&self, strips: &[Strip], planes: Range<usize>, sums: &[T], [layer_len, pitch]: [usize; 2]) {
        let (height, width) = (self.plan.height.results, self.plan.width.results);
        let bias = Lanes(from_fn(|lane| self.task.bias(planes.start + lane)));
        // It stays zero unless some result is not finite.
        let mut check = Lanes::<T>::default();
        let mut staged = [[Lanes::<T>::default(); 4 * STRIP]; 4];
        for strip in strips {
            for (tile, row) in strip.rows.clone().enumerate() {
                let sum = |y: usize, x: usize| Lanes::load(&sums[(6 * y + x) * layer_len + row * pitch..]);
                transform(times_at, sum, |y, x, lanes| {
                    check = check + lanes * 0.0;
                    staged[y][4 * tile + x] = lanes + bias;
                });
            }
            let length = (4 * strip.rows.len()).min(width - strip.left);
            for (y, staged) in (strip.top..height).zip(&staged) {
                for (lane, plane) in (0..LANES).zip(planes.clone()) {
                    let start = ((strip.sample * self.plan.result_planes + plane) * height + y) * width + strip.left;
                    // SAFETY: the caller's promise.
                    let values = unsafe { self.result.part(start, length) };
                    values.iter_mut().zip(staged).for_each(|(value, lanes)| *value = lanes.0[lane]);
                }
            }
        }
        if check.0.iter().any(|&lane| lane != T::default()) {
            self.is_finite.store(false, Ordering::Relaxed);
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
                    for first in (0..plan.source_planes).step_by(LANES) {
                        // SAFETY: the array is this thread's own.
                        unsafe { self.transform_tiles(&strips, first, Shared::new(tiles), lengths[0]) };
                    }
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
        let rounds = plan.tiles.div_ceil(plan.most_shared_tiles());
        ranges(plan.tiles, plan.tiles.div_ceil(rounds)).try_for_each(|tiles| {
            let lengths = [plan.pitch(), PLANES_AT_ONCE].map(|columns| layer_len(tiles.len(), columns));
            let (tile_work, strips) = (COST_OF_A_TILE * lengths[0] as f64, plan.strips(tiles));
            with_arrays([LAYERS * lengths[0]], |[tiles]| {
                let layers = Shared::new(tiles);
                for_each((0..plan.source_planes).step_by(LANES), tile_work, |first| {
                    // SAFETY: no other piece has these planes.
                    unsafe { self.transform_tiles(&strips, first, layers, lengths[0]) };
                });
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

/// Of the transforms: for one filter, and for one tile of one plane.
const COST_OF_A_FILTER: f64 = 350.0;
const COST_OF_A_TILE: f64 = 600.0;

impl Plan {
    fn most_shared_tiles(&self) -> usize {
        (MOST_SHARED / LAYERS / self.pitch()).clamp(16, 512)
    }

    fn shares_filters(&self) -> bool {
        let fits = self.result_planes.div_ceil(PLANES_AT_ONCE) * self.filters_len() <= MOST_SHARED;
        fits && self.tiles * PLANES_AT_ONCE >= TILES_AT_ONCE * self.result_planes.min(PIECES * PLANES_AT_ONCE)
    }

    fn cost(&self) -> f64 {
        let [sources, results] = [self.pitch(), self.result_planes.next_multiple_of(LANES)].map(|count| count as f64);
        let rounds = if self.shares_filters() { 1 } else { self.tiles.div_ceil(self.most_shared_tiles()) };
        let for_a_tile = 1.1 * LAYERS as f64 * sources * results + COST_OF_A_TILE * (sources + results);
        self.tiles as f64 * for_a_tile + rounds as f64 * COST_OF_A_FILTER * sources * results
    }
}

pub fn cost(shape: &Shape, pass: Pass) -> f64 {
    Plan::new(shape, pass).map_or(f64::INFINITY, |plan| plan.cost())
}

/// Says whether it could take this convolution, and every result is finite.
pub fn run<T: Float>(task: &Task<T>, result: &mut [T]) -> Result<bool> {
    let Some(plan) = Plan::new(task.shape, task.pass) else { return Ok(false) };
    let (work, shares_filters) = (plan.cost(), plan.shares_filters());
    let run = Run { plan, task, result: Shared::new(result), is_finite: AtomicBool::new(true) };
    if shares_filters { run.sharing_filters(work) } else { run.sharing_tiles(work) }?;
    Ok(run.is_finite.into_inner())
}
