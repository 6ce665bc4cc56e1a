//! Convolution without unfolding, for groups with so few output planes that unfolding would be most of the work.
//!
//! A block of each source plane is *staged*: copied with its padding, and split by the remainders of its positions under
//! the stride. Each tap is then one offset for the whole block, which is walked as one long row. The results that fall
//! in the gaps between its real rows are dropped.

use std::array::from_fn;

use super::runs::Runs;
use super::shape::{Axis, Shape, coordinates};
use super::{PIECES, Task, part_count, sum_in_parts};
use crate::cpu::matrix::Float;
use crate::cpu::parallel::{ranges, try_for_each};
use crate::cpu::vectorised;
use crate::cpu::workspace::{Shared, with_arrays};
use crate::error::Result;
use crate::op::Pass;

/// The results that are summed in registers together.
const LANES: usize = 32;
/// A block is made smaller until the staged planes of a group have about this many elements.
const STAGED: usize = 1 << 16;
/// Above this many, as with a huge dilation, the method is not used.
const MOST_STAGED: f64 = (1 << 24) as f64;

/// Along one dimension, results that all read the source alike.
#[derive(Clone, Copy)]
struct Line {
    axis: Axis,
    /// Result `r` is at `first_place + r * place_step`, and tap `t` at `first_tap + t * tap_step` of the filter.
    first_place: usize,
    place_step: usize,
    first_tap: usize,
    tap_step: isize,
}

impl Line {
    fn forward(axis: Axis) -> Self {
        Self { axis, first_place: 0, place_step: 1, first_tap: 0, tap_step: 1 }
    }

    /// The inputs with one remainder under the stride meet every so many taps. Their gradient is a convolution of
    /// gradOutput at stride 1, with those taps in reverse. There may be none.
    fn backward(forward: Axis, remainder: usize) -> Self {
        let (stride, period) = (forward.stride as isize, forward.tap_period());
        let distance = |tap: usize| remainder as isize - forward.position(0, tap);
        let last_tap = (0..forward.taps).rev().take(period).find(|&tap| distance(tap) % stride == 0);
        let axis = Axis {
            sources: forward.results,
            results: (forward.sources - remainder).div_ceil(forward.stride),
            taps: last_tap.map_or(0, |last| last / period + 1),
            start: last_tap.map_or(0, |last| distance(last) / stride),
            stride: 1,
            dilation: period * forward.dilation / forward.stride,
        };
        let (first_tap, tap_step) = (last_tap.unwrap_or(0), -(period as isize));
        Self { axis, first_place: remainder, place_step: forward.stride, first_tap, tap_step }
    }

    fn part(mut self, first: usize, most: usize) -> Self {
        self.axis.start = self.axis.position(first, 0);
        self.axis.results = most.min(self.axis.results.saturating_sub(first));
        self.first_place += first * self.place_step;
        self
    }

    /// How many remainders under the stride the taps read.
    fn phases(&self) -> usize {
        self.axis.taps.min(self.axis.tap_period())
    }

    fn staged_len(&self) -> usize {
        self.axis.results + self.axis.taps.saturating_sub(1) * self.axis.dilation / self.axis.stride
    }
}

/// A block of results, and where it lies in the planes and in the scratch arrays.
struct Block {
    staging: Runs,
    results: Runs,
    /// The elements of one staged plane.
    staged_len: usize,
    /// The long row, in whole steps of `LANES`.
    row_len: usize,
    /// For each tap, its offset in a staged plane and its place in a filter.
    taps: Vec<(usize, usize)>,
}

impl Block {
    /// `extent` is that of a plane of results, and `kernel` that of a filter.
    fn new(lines: [Line; 3], extent: [usize; 3], kernel: [usize; 3]) -> Self {
        let (axes, phases, sides) = (lines.map(|l| l.axis), lines.map(|l| l.phases()), lines.map(|l| l.staged_len()));
        let (volume, phase_count) = (sides.iter().product::<usize>(), phases.iter().product::<usize>());
        let flat = |[z, y, x]: [usize; 3], sides: [usize; 3]| (z * sides[1] + y) * sides[2] + x;
        let rows = |[depth, height, _]: [usize; 3]| (0..depth).flat_map(move |z| (0..height).map(move |y| [z, y, 0]));

        let mut staging = Runs::new(axes[2].stride);
        for phase in 0..phase_count {
            let taps = coordinates(phase, phases);
            let shifts: [_; 3] = from_fn(|d| (taps[d] * axes[d].dilation % axes[d].stride) as isize);
            for row in rows(sides) {
                let first = from_fn(|d| axes[d].position(row[d], 0) + shifts[d]);
                staging.push_row(phase * volume + flat(row, sides), 0, &axes, first, sides[2]);
            }
        }
        let (mut results, counts) = (Runs::new(lines[2].place_step), axes.map(|axis| axis.results));
        for row in rows(counts) {
            let place = from_fn(|d| lines[d].first_place + row[d] * lines[d].place_step);
            results.push(flat(row, sides), flat(place, extent), counts[2]);
        }
        let tap_counts = axes.map(|axis| axis.taps);
        let locate = |tap: usize| {
            let tap = coordinates(tap, tap_counts);
            let phase = flat(from_fn(|d| tap[d] % phases[d]), phases);
            let shift = flat(from_fn(|d| tap[d] * axes[d].dilation / axes[d].stride), sides);
            let place = from_fn(|d| lines[d].first_tap.wrapping_add_signed(tap[d] as isize * lines[d].tap_step));
            (phase * volume + shift, flat(place, kernel))
        };
        let taps = (0..tap_counts.iter().product()).map(locate).collect();
        let row_len = (flat(counts.map(|count| count - 1), sides) + 1).next_multiple_of(LANES);
        Self { staging, results, staged_len: phase_count * volume, row_len, taps }
    }

    /// The long row's last step may read past the last plane.
    fn room_for(&self, planes: usize) -> usize {
        planes * self.staged_len + LANES
    }

    /// Where the padding falls, `staged` must hold zeros already.
    fn stage<T: Float>(&self, staged: &mut [T], source: &[T], area: usize) {
        for (at, plane) in source.chunks(area).enumerate() {
            self.staging.gather(&mut staged[at * self.staged_len..], plane);
        }
    }
}

/// A pass, as the planes of a group that it reads and those that it walks in blocks.
struct Plan {
    /// Every line of each dimension. There are several only in the gradient of an input under a stride.
    lines: [Vec<Line>; 3],
    source_planes: usize,
    result_planes: usize,
    extent: [usize; 3],
    block_sides: [usize; 3],
}

impl Plan {
    fn new(shape: &Shape, pass: Pass) -> Self {
        let is_backward = pass == Pass::GradInput;
        let lines = shape.axes.map(|axis| match is_backward {
            true => (0..axis.stride.min(axis.sources)).map(|remainder| Line::backward(axis, remainder)).collect(),
            false => vec![Line::forward(axis)],
        });
        let [source_planes, result_planes] =
            if is_backward { [shape.outputs, shape.inputs] } else { [shape.inputs, shape.outputs] };
        let extent = shape.axes.map(|axis| if is_backward { axis.sources } else { axis.results });
        let block_sides = from_fn(|d| lines[d][0].axis.results);
        let mut plan = Self { lines, source_planes, result_planes, extent, block_sides };
        for (d, least) in [2, 16, 128].into_iter().enumerate() {
            while plan.staged_len() > STAGED as f64 && plan.block_sides[d] >= 2 * least {
                plan.block_sides[d] = plan.block_sides[d].div_ceil(2);
            }
        }
        plan
    }

    /// The most along one dimension, for any line.
    fn longest(&self, d: usize, length: impl Fn(Line) -> usize) -> f64 {
        self.lines[d].iter().map(|line| length(line.part(0, self.block_sides[d]))).max().unwrap_or(0) as f64
    }

    fn staged_len(&self) -> f64 {
        let sides = (0..3).map(|d| self.longest(d, |line| line.phases().max(1) * line.staged_len()));
        self.source_planes as f64 * sides.product::<f64>()
    }

    /// A *region* is the same block of every line.
    fn regions(&self) -> [usize; 3] {
        from_fn(|d| self.lines[d][0].axis.results.div_ceil(self.block_sides[d]))
    }

    fn blocks_of(&self, region: usize, shape: &Shape) -> impl Iterator<Item = Block> {
        let (at, counts) = (coordinates(region, self.regions()), self.lines.each_ref().map(Vec::len));
        let kernel = shape.axes.map(|axis| axis.taps);
        (0..counts.iter().product()).filter_map(move |choice| {
            let (choice, sides) = (coordinates(choice, counts), self.block_sides);
            let lines: [Line; 3] = from_fn(|d| self.lines[d][choice[d]].part(at[d] * sides[d], sides[d]));
            lines.iter().all(|line| line.axis.results > 0).then(|| Block::new(lines, self.extent, kernel))
        })
    }
}

pub fn cost(shape: &Shape, pass: Pass) -> f64 {
    /// From here on a product is quicker, whatever the other sizes.
    const MOST_OUTPUTS: usize = 32;
    const COST_OF_A_TERM: f64 = 2.0;
    const COST_OF_A_COPY: f64 = 10.0;
    const COST_OF_A_RUN: f64 = 200.0;
    if shape.outputs > MOST_OUTPUTS {
        return f64::INFINITY;
    }
    let plan = Plan::new(shape, pass);
    if plan.staged_len() > MOST_STAGED {
        return f64::INFINITY;
    }
    let [_, height, width] = from_fn(|d| plan.longest(d, |line| line.staged_len()));
    let [depth, rows, columns] = plan.block_sides.map(|side| side as f64);
    let row_len = (((depth - 1.0) * height + rows - 1.0) * width + columns + LANES as f64 / 2.0).max(LANES as f64);
    let blocks = plan.lines.iter().map(|lines| lines.len() as f64).product::<f64>();
    let copied = blocks * (plan.staged_len() + plan.result_planes as f64 * row_len);
    let terms = (shape.weight_len() / shape.groups) as f64 * row_len;
    let regions = plan.regions().iter().product::<usize>() as f64 * (shape.samples * shape.groups) as f64;
    regions * (COST_OF_A_TERM * terms + copied * (COST_OF_A_COPY + COST_OF_A_RUN / width))
}

pub fn run<T: Float>(task: &Task<T>, result: &mut [T]) -> Result<()> {
    let plan = Plan::new(task.shape, task.pass);
    match task.pass {
        Pass::GradWeight(scale) => grad_weight(task, &plan, T::from_real(scale), result),
        _ => correlate(task, &plan, Shared::new(result)),
    }
}

/// The forward pass or the input's gradient. A piece has one region, of some groups of some samples.
fn correlate<T: Float>(task: &Task<T>, plan: &Plan, result: Shared<T>) -> Result<()> {
    let (shape, [source, weight], taps) = (task.shape, task.factors, task.shape.taps());
    let (sets, regions) = (shape.samples * shape.groups, plan.regions().iter().product::<usize>());
    let (source_area, area) = (source.len() / sets / plan.source_planes, plan.extent.iter().product::<usize>());
    let [result_step, source_step] =
        if task.pass == Pass::Forward { [shape.inputs * taps, taps] } else { [taps, shape.inputs * taps] };
    let pieces = ((task.work() / 1e6) as usize).clamp(1, 2 * PIECES);
    let sets_at_once = (sets * regions).div_ceil(pieces).min(sets);
    try_for_each(0..sets.div_ceil(sets_at_once) * regions, task.work(), |piece| {
        let first_set = piece / regions * sets_at_once;
        plan.blocks_of(piece % regions, shape).try_for_each(|block| {
            with_arrays([block.room_for(plan.source_planes), block.row_len], |[staged, sums]| {
                staged.fill(T::default());
                for set in first_set..sets.min(first_set + sets_at_once) {
                    let (group, set_len) = (set % shape.groups, plan.source_planes * source_area);
                    block.stage(staged, &source[set * set_len..][..set_len], source_area);
                    for plane in 0..plan.result_planes {
                        let filters = &weight[group * shape.outputs * shape.inputs * taps + plane * result_step..];
                        sum_taps(&block, staged, plan.source_planes, (filters, source_step), sums);
                        let (start, bias) =
                            ((set * plan.result_planes + plane) * area, task.bias(group * plan.result_planes + plane));
                        // SAFETY: no other piece has this region of this plane.
                        unsafe { block.results.scatter(sums, result, start, |_, sum| sum + bias) };
                    }
                }
            })
        })
    })
}

/// The filters of successive planes are `step` apart.
fn sum_taps<T: Float>(block: &Block, staged: &[T], planes: usize, (filters, step): (&[T], usize), sums: &mut [T]) {
    if block.taps.is_empty() {
        return sums.fill(T::default());
    }
    vectorised(
        #[inline(always)]
        || {
            for (at, sums) in sums.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                let mut lanes = [T::default(); LANES];
                for plane in 0..planes {
                    let (values, filter) = (&staged[plane * block.staged_len + at * LANES..], &filters[plane * step..]);
                    for &(offset, tap) in &block.taps {
                        let (values, weight) = (&values[offset..offset + LANES], filter[tap]);
                        lanes.iter_mut().zip(values).for_each(|(sum, &value)| *sum = *sum + weight * value);
                    }
                }
                *sums = lanes;
            }
        },
    );
}

/// A piece has the filters of some groups, and adds up one part of the regions and samples.
fn grad_weight<T: Float>(task: &Task<T>, plan: &Plan, scale: T, result: &mut [T]) -> Result<()> {
    let (shape, [input, grad_output]) = (task.shape, task.factors);
    let terms = plan.regions().iter().product::<usize>() * shape.samples;
    let groups_at_once = shape.groups.div_ceil(((task.work() / 1e6) as usize).clamp(1, PIECES));
    let parts = part_count(shape, shape.groups.div_ceil(groups_at_once), terms);
    let (group_len, filter_len) = (shape.weight_len() / shape.groups, shape.inputs * shape.taps());
    sum_in_parts(result, parts, |sums| {
        let pieces =
            sums.chunks_mut(shape.weight_len()).zip(ranges(terms, terms.div_ceil(parts))).flat_map(|(sums, terms)| {
                let groups = sums.chunks_mut(groups_at_once * group_len).zip(ranges(shape.groups, groups_at_once));
                groups.map(move |(sums, groups)| (sums, groups, terms.clone()))
            });
        try_for_each(pieces.collect::<Vec<_>>().into_iter(), task.work(), |(sums, groups, terms)| {
            for region in terms.start / shape.samples..terms.end.div_ceil(shape.samples) {
                let first = region * shape.samples;
                let samples = terms.start.saturating_sub(first)..shape.samples.min(terms.end - first);
                let block = plan.blocks_of(region, shape).next().expect("a forward region has one block");
                with_arrays([block.room_for(shape.inputs), block.row_len], |[staged, gradients]| {
                    staged.fill(T::default());
                    gradients.fill(T::default());
                    for sample in samples {
                        for (group, sums) in groups.clone().zip(sums.chunks_mut(group_len)) {
                            let planes = shape.input_plane(sample, group, 0)..shape.input_plane(sample, group + 1, 0);
                            block.stage(staged, &input[planes], shape.input_area());
                            for (plane, sums) in sums.chunks_mut(filter_len).enumerate() {
                                block
                                    .results
                                    .gather(gradients, &grad_output[shape.output_plane(sample, group, plane)..]);
                                add_inner_products(&block, staged, gradients, scale, sums);
                            }
                        }
                    }
                })?;
            }
            Ok(())
        })
    })
}

/// Adds to the filters of one output plane.
fn add_inner_products<T: Float>(block: &Block, staged: &[T], gradients: &[T], scale: T, sums: &mut [T]) {
    vectorised(
        #[inline(always)]
        || {
            for (plane, sums) in sums.chunks_mut(block.taps.len()).enumerate() {
                for &(offset, tap) in &block.taps {
                    let values = staged[plane * block.staged_len + offset..].as_chunks::<LANES>().0;
                    let mut lanes = [T::default(); LANES];
                    for (values, gradients) in values.iter().zip(gradients.as_chunks::<LANES>().0) {
                        for lane in 0..LANES {
                            lanes[lane] = lanes[lane] + values[lane] * gradients[lane];
                        }
                    }
                    // Otherwise the compiler shapes the loop above to suit the sums below.
                    let lanes = std::hint::black_box(lanes);
                    let eight: [T; 8] = from_fn(|i| (lanes[i] + lanes[i + 8]) + (lanes[i + 16] + lanes[i + 24]));
                    let four: [T; 4] = from_fn(|i| eight[i] + eight[i + 4]);
                    sums[tap] = sums[tap] + scale * ((four[0] + four[2]) + (four[1] + four[3]));
                }
            }
        },
    );
}
