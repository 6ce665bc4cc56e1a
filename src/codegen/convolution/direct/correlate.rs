//! The filters' gradient: the host's half of kernels/convolution/correlate.cl.

use super::cost::Work;
use super::windows::Windows;
use super::{registers, threads};
use crate::codegen::convolution::images::{describe, image_family};
use crate::codegen::{Lowering, MOST_COUNTERS, Style, divisor};
use crate::error::Result;
use crate::op::{Access, Family, Grid, Kernel, Scalar, TypeOf};

static CORRELATE: Family = image_family!("direct convolution", "../arrivals.cl", "windows.cl", "correlate.cl");

/// The kernel adds up its work-items' sums in teams of this size.
const TEAM: usize = 16;
/// Bounds the memory that the ranges' gradients take, in numbers.
const MOST_PARTIAL_SUMS: usize = 1 << 24;
/// A work-item adds no more terms than this to one sum, which keeps floats accurate.
const LONGEST_SUM: usize = 2048;
/// One work-group adds up this many partial sums in the time of a second launch.
const MOST_FINISHED_SUMS: usize = 1 << 15;
/// The most multiply-adds in the unrolled part of the kernel.
const MOST_UNROLLED: usize = 1200;

fn sums(windows: &Windows, [rows, columns]: [usize; 2]) -> usize {
    windows.block.outputs * windows.block.inputs * rows * columns
}

fn registers_needed(windows: &Windows, held: [usize; 2]) -> usize {
    let (block, [line, _]) = (windows.block, windows.line_and_reads(held[1]));
    sums(windows, held) + block.inputs * windows.rows_read(held[0]) * line + block.columns * block.outputs.min(4)
}

/// The rows and columns of taps that a work-group takes: as many as there are registers for, in equal parts.
fn held_taps(windows: &Windows) -> Option<[usize; 2]> {
    let (block, [_, down, across]) = (windows.block, windows.axes);
    let fits = |&held: &[usize; 2]| {
        (block.columns == 1 || held[1] == across.taps)
            && sums(windows, held) * block.rows * block.columns <= MOST_UNROLLED
            && registers_needed(windows, held) <= registers(windows)
    };
    let equal_parts =
        |taps: usize| (1..=taps.min(11)).rev().filter(move |held| taps.div_ceil(taps.div_ceil(*held)) == *held);
    let shapes = equal_parts(across.taps).flat_map(|columns| equal_parts(down.taps).map(move |rows| [rows, columns]));
    shapes.filter(fits).min_by_key(|[rows, columns]| down.taps.div_ceil(*rows) * across.taps.div_ceil(*columns))
}

pub fn suits(windows: &Windows) -> bool {
    let has_teams = windows.profile.style == Style::Cpu || threads(windows.profile) >= TEAM;
    has_teams && held_taps(windows).is_some()
}

/// How the work is shared out among work-groups.
struct Shares {
    held: [usize; 2],
    input_blocks: usize,
    /// The work-groups for each range of pixels.
    parts: usize,
    ranges: usize,
    range_length: usize,
}

impl Shares {
    fn new(windows: &Windows) -> Self {
        let (block, [deep, down, across], profile) = (windows.block, windows.axes, windows.profile);
        let (held, input_blocks) = (held_taps(windows).unwrap_or([1, 1]), windows.inputs.div_ceil(block.inputs));
        let tap_parts = deep.taps * down.taps.div_ceil(held[0]) * across.taps.div_ceil(held[1]);
        let parts = windows.op.geometry.groups * windows.output_blocks() * input_blocks * tap_parts;
        let (strips, size) = (windows.strips(), threads(profile));
        let wanted = (block.load * profile.compute_units / parts)
            .max(strips.div_ceil(size * LONGEST_SUM / (block.rows * block.columns)));
        let ranges = wanted.min(MOST_PARTIAL_SUMS / windows.op.weight.len()).max(1);
        let range_length = strips.div_ceil(ranges).next_multiple_of(size);
        Self { held, input_blocks, parts, ranges: strips.div_ceil(range_length), range_length }
    }
}

pub fn work(windows: &Windows) -> Work {
    let (block, size) = (windows.block, threads(windows.profile));
    let Shares { held, parts, ranges, range_length, .. } = Shares::new(windows);
    let (sums, [_, line_reads]) = (sums(windows, held), windows.line_and_reads(held[1]));
    let reads = (block.inputs * windows.rows_read(held[0]) * line_reads) as f32;
    let gradients = (block.outputs * block.rows) as f32;
    Work {
        items: parts * ranges * size,
        steps: range_length / size,
        instructions_a_step: (sums * block.rows * block.columns) as f32 + 3.5 * reads + 3.0 * gradients + 40.0,
        lines_a_step: reads * windows.lines_read(true) + gradients * windows.lines_read(false),
        other_instructions: 10.0 * sums as f32 + 300.0,
        registers: registers_needed(windows, held),
        prefetches: false,
        elements: windows.source.len() + windows.target.len(),
        has_second_launch: ranges > 1,
    }
}

pub fn kernels(windows: &Windows, scale: f64, lowering: &mut Lowering) -> Result<Vec<Kernel>> {
    let (Windows { op, source, target, block, .. }, weight) = (windows, &windows.op.weight);
    let Shares { held, input_blocks, parts, ranges, range_length } = Shares::new(windows);
    let mut defines = windows.defines(held);
    let padded_sums = sums(windows, held).next_multiple_of(TEAM);
    let finishes = ranges > 1
        && lowering.tiles.allows_arrivals(windows.profile)
        && parts <= MOST_COUNTERS
        && ranges * padded_sums <= MOST_FINISHED_SUMS;
    defines.extend([
        ("HAS_WHOLE_STRIPS", windows.has_whole_strips().into()),
        ("INPUTS", block.inputs as i64),
        ("FINISHES", finishes.into()),
    ]);
    let (program, [scale, _]) = (CORRELATE.with(&defines), Scalar::scales([scale, 1.0]));

    let sizes = if finishes { vec![parts, ranges, padded_sums] } else { [&[ranges], weight.sizes()].concat() };
    let partial = (ranges > 1).then(|| (lowering.scratch)(weight.dtype().widened(), &sizes)).transpose()?;
    let (own_partial, partial) = if finishes { (partial, None) } else { (None, partial) };
    let grid = Grid::Divisible { count: parts * ranges, size: threads(windows.profile) };
    let kernel = Kernel::new(program.clone(), "correlate", grid).input(*source).input(*target);
    let (kernel, filters) = match &partial {
        Some(partial) => (kernel.output(partial), windows.describe_filters(&partial.select(0, 0)?)),
        None => (kernel.update(weight), windows.describe_filters(weight)),
    };
    let shares = [windows.strips(), range_length, if finishes { parts } else { weight.len() }].map(|word| word as u32);
    let kernel = kernel.number(scale).words(describe(source)).words(describe(target)).words(windows.describe());
    let kernel = kernel.words(filters).words(shares.into_iter().chain(divisor(ranges)).chain(divisor(input_blocks)));
    let kernel = own_partial.iter().fold(kernel, |kernel, sums| kernel.tensor(sums, Access::Write, TypeOf::Itself));
    let work = kernel.work + op.multiply_adds();

    let adding = partial.map(|partial| {
        let kernel = Kernel::new(program, "add_ranges", Grid::Items(weight.len())).input(&partial).update(weight);
        kernel
            .number(scale)
            .uint(weight.len())
            .uint(ranges)
            .uint(windows.inputs)
            .words(windows.describe_filters(weight))
    });
    Ok([kernel.costing(work)].into_iter().chain(adding).collect())
}
