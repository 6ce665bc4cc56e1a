//! Where the tiles lie, and how they and the filters become layers.

use std::ops::Range;

use pulp::Simd;

use super::transforms::{LANES, Lanes, Vector, times_a, times_bt, times_g, transform, with_simd};
use super::{COST_OF_A_FILTER, COST_OF_A_TILE, LAYERS, PLANES_AT_ONCE};
use crate::cpu::convolution::shape::{Axis, Shape};
use crate::cpu::parallel::{for_each, ranges};
use crate::cpu::workspace::Shared;
use crate::op::Pass;
use crate::prefetch::prefetch;

/// The tiles of a row that are copied at once.
pub const STRIP: usize = 16;

/// The forward pass, or the input's gradient seen as one with the filters turned around.
#[derive(Clone, Copy)]
pub struct Plan {
    pub height: Axis,
    pub width: Axis,
    pub source_planes: usize,
    pub result_planes: usize,
    /// From a filter to that of the next source plane, and to that of the next result plane.
    filter_steps: [usize; 2],
    is_turned: bool,
    /// Down and across a plane, and in the whole batch.
    down: usize,
    across: usize,
    pub tiles: usize,
}

/// Tiles side by side.
pub struct Strip {
    pub sample: usize,
    pub top: usize,
    pub left: usize,
    /// Their rows in the layers.
    pub rows: Range<usize>,
}

/// The elements from one layer to the next. An odd number of cache lines keeps the layers in different cache sets.
pub fn layer_len(rows: usize, columns: usize) -> usize {
    ((rows * columns).div_ceil(LANES) | 1) * LANES
}

impl Plan {
    pub fn new(shape: &Shape, pass: Pass) -> Option<Self> {
        let [depth, height, width] = shape.axes;
        let is_plain = |axis: Axis| [axis.taps, axis.stride, axis.dilation] == [3, 1, 1];
        let is_flat = [depth.sources, depth.results, depth.taps] == [1; 3] && depth.start == 0;
        if !(shape.groups == 1 && is_flat && is_plain(height) && is_plain(width)) {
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

    /// The same tiles, of the result's planes.
    pub fn of_results(&self) -> Self {
        let own = |axis: Axis| Axis { sources: axis.results, start: 0, ..axis };
        Self { height: own(self.height), width: own(self.width), source_planes: self.result_planes, ..*self }
    }

    /// With the filters transformed so many times.
    pub fn cost(&self, rounds: usize) -> f64 {
        let [sources, results] = [self.pitch(), self.of_results().pitch()].map(|count| count as f64);
        let for_a_tile = 1.1 * LAYERS as f64 * sources * results + COST_OF_A_TILE * (sources + results);
        self.tiles as f64 * for_a_tile + rounds as f64 * COST_OF_A_FILTER * sources * results
    }

    /// The columns of a layer of tiles.
    pub fn pitch(&self) -> usize {
        self.source_planes.next_multiple_of(LANES)
    }

    /// The transformed filters of `PLANES_AT_ONCE` result planes.
    pub fn filters_len(&self) -> usize {
        LAYERS * layer_len(self.source_planes, PLANES_AT_ONCE)
    }

    pub fn strips(&self, tiles: Range<usize>) -> Vec<Strip> {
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
    pub fn transform_filters<S: Simd>(&self, simd: S, weight: &[f32], planes: Range<usize>, layers: &mut [f32]) {
        const AT_ONCE: usize = 16;
        let (layer_len, [source_step, result_step]) = (layers.len() / LAYERS, self.filter_steps);
        let mut staged = [[[Lanes::default(); 9]; PLANES_AT_ONCE / LANES]; AT_ONCE];
        for sources in ranges(self.source_planes, AT_ONCE) {
            // In the order of the weight's memory, asking early for the filters that come next.
            let (outer, inner) =
                if self.is_turned { (sources.len(), planes.len()) } else { (planes.len(), sources.len()) };
            for (i, j) in (0..outer).flat_map(|i| (0..inner).map(move |j| (i, j))) {
                let (source, plane) = if self.is_turned { (i, j) } else { (j, i) };
                let start = (planes.start + plane) * result_step + (sources.start + source) * source_step;
                prefetch(weight.as_ptr().wrapping_add(start + AT_ONCE * source_step));
                for (lanes, &tap) in staged[source][plane / LANES].iter_mut().zip(&weight[start..start + 9]) {
                    lanes.0[plane % LANES] = tap;
                }
            }
            for (filters, source) in staged.iter().zip(sources) {
                for (filter, column) in filters.iter().zip((0..planes.len()).step_by(LANES)) {
                    let layers = &mut layers[source * PLANES_AT_ONCE + column..];
                    transform!(simd: S, times_g, 3 to 6, |y, x| {
                        &filter[if self.is_turned { 8 - (3 * y + x) } else { 3 * y + x }].0
                    } => layers[(6 * y + x) * layer_len..]);
                }
            }
        }
    }

    /// Fills the columns of `LANES` planes from `first` on: from tiles of inputs, or of gradients if `SIDE` is 4.
    ///
    /// # Safety
    /// No other thread may use those columns.
    #[inline(always)]
    unsafe fn transform_tiles<S: Simd, const SIDE: usize>(
        &self,
        simd: S,
        source: &[f32],
        strips: &[Strip],
        first: usize,
        layers: Shared<f32>,
    ) {
        let layer_len = layers.len / LAYERS;
        let (width, area) = (self.width.sources, self.height.sources * self.width.sources);
        let mut staged = [[Lanes::default(); 4 * STRIP + 2]; SIDE];
        for strip in strips {
            let (left, length) = (self.width.position(strip.left, 0), 4 * strip.rows.len() + SIDE - 4);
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
                    // The strip below is read soon.
                    values
                        .iter()
                        .step_by(LANES)
                        .for_each(|value| prefetch(std::ptr::from_ref(value).wrapping_add(4 * width)));
                    staged[inside.clone()].iter_mut().zip(values).for_each(|(lanes, &value)| lanes.0[lane] = value);
                }
            }
            for (tile, row) in strip.rows.clone().enumerate() {
                let place = row * self.pitch() + first;
                // SAFETY: the caller's promise.
                let cells = |y: usize, x: usize| unsafe { layers.part((6 * y + x) * layer_len + place, LANES) };
                if SIDE == 6 {
                    transform!(simd: S, times_bt, 6 to 6, |y, x| staged[y][4 * tile + x].0 => cells(y, x));
                } else {
                    transform!(simd: S, times_a, 4 to 6, |y, x| staged[y][4 * tile + x].0 => cells(y, x));
                }
            }
        }
    }

    /// Fills the layers from some strips of every plane.
    pub fn fill_layers<const SIDE: usize>(&self, source: &[f32], strips: &[Strip], layers: &mut [f32]) {
        let (work, layers) = (COST_OF_A_TILE * (layers.len() / LAYERS) as f64, Shared::new(layers));
        for_each((0..self.source_planes).step_by(LANES), work, |first| {
            // SAFETY: no other piece has these planes.
            unsafe { with_simd!(simd => self.transform_tiles::<_, SIDE>(simd, source, strips, first, layers)) };
        });
    }
}
