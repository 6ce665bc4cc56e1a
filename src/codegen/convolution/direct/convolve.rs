//! The forward pass and gradInput: the host's half of kernels/convolution/direct.cl.

use super::cost::Work;
use super::windows::Windows;
use super::{registers, threads};
use crate::codegen::convolution::images::{describe, image_family, with_bias};
use crate::codegen::{GpuFamily, Style, divisor};
use crate::op::{Family, Grid, Kernel};

static CONVOLVE: Family = image_family!("direct convolution", "windows.cl", "direct.cl");

/// The local memory for staged filters, in numbers.
const MOST_STAGED: usize = 1536;
/// The most registers that the inputs of an epilogue take.
const MOST_FOR_A_MAP: usize = 64;
/// The most multiply-adds in the unrolled part of the kernel.
const MOST_UNROLLED: usize = 800;

/// The rows of a filter that are taken together. A taller one is taken in equal parts.
fn held_down(windows: &Windows) -> usize {
    // With more, Intel's compiler spills registers in a kernel that has an epilogue.
    let most = if windows.profile.family == GpuFamily::Intel { 7 } else { 11 };
    let slots = windows.axes[1].slots;
    slots.div_ceil(slots.div_ceil(most))
}

/// For how many input channels the filters are kept in local memory: none, if each work-item reads only a few.
fn staged_inputs(windows: &Windows) -> usize {
    let taps: usize = windows.axes.iter().map(|axis| axis.taps).product();
    let pays = windows.profile.style == Style::Gpu && windows.inputs * windows.block.outputs > 1;
    if pays { MOST_STAGED / (taps * windows.block.outputs.next_multiple_of(4)) } else { 0 }
}

/// The columns of a filter that are taken together: all of them if there is room, or else one.
fn held_across(windows: &Windows) -> usize {
    let (block, across) = (windows.block, windows.axes[2]);
    let has_room = unrolled(windows, across.slots) <= MOST_UNROLLED
        && registers_needed(windows, across.slots, 1) <= most_registers(windows);
    match windows.profile.style {
        _ if block.columns > 1 => across.taps,
        Style::Gpu if has_room => across.slots,
        _ => 1,
    }
}

/// The multiply-adds of one step that takes so many slots across.
fn unrolled(windows: &Windows, slots: usize) -> usize {
    sums(windows) * held_down(windows) * slots
}

fn sums(windows: &Windows) -> usize {
    windows.block.outputs * windows.block.rows * windows.block.columns
}

/// With the pixels of so many steps.
fn registers_needed(windows: &Windows, held_across: usize, steps: usize) -> usize {
    let [line, _] = windows.line_and_reads(held_across);
    sums(windows) + windows.block.outputs + steps * line * windows.rows_read(held_down(windows))
}

fn most_registers(windows: &Windows) -> usize {
    registers(windows).min(150)
}

fn steps(windows: &Windows) -> usize {
    let [deep, down, across] = windows.axes.map(|axis| axis.slots);
    windows.inputs * deep * down.div_ceil(held_down(windows)) * across.div_ceil(held_across(windows))
}

fn prefetches(windows: &Windows) -> bool {
    let has_room = registers_needed(windows, held_across(windows), 2) <= most_registers(windows);
    windows.profile.style == Style::Gpu && steps(windows) > 1 && has_room
}

pub fn suits(windows: &Windows) -> bool {
    const MOST_SUMS: usize = 96;
    let fits = sums(windows) <= MOST_SUMS
        && unrolled(windows, held_across(windows).min(windows.axes[2].slots)) <= 2 * MOST_UNROLLED
        && registers_needed(windows, held_across(windows), 1) <= most_registers(windows);
    windows.block.inputs == 1 && (fits || sums(windows) == 1)
}

fn block_count(windows: &Windows) -> usize {
    windows.op.geometry.groups * windows.output_blocks()
}

pub fn work(windows: &Windows) -> Work {
    let (block, down, across) = (windows.block, held_down(windows), held_across(windows));
    let (is_staged, prefetches) = (staged_inputs(windows) > 0, prefetches(windows));
    let [pixels, reads] = windows.line_and_reads(across).map(|count| (count * windows.rows_read(down)) as f32);
    let factors = (down * across * if is_staged { block.outputs.div_ceil(4) } else { block.outputs }) as f32;
    let reading = 3.5 * reads + if prefetches { pixels } else { 0.0 } + factors * if is_staged { 1.0 } else { 3.0 };
    let storing = (block.outputs * block.rows) as f32 * (5.0 + 3.0 * windows.lines_read(false));
    let strips = windows.strips().next_multiple_of(if is_staged { threads(windows.profile) } else { 1 });
    Work {
        items: block_count(windows) * strips,
        steps: steps(windows),
        instructions_a_step: unrolled(windows, across.min(windows.axes[2].slots)) as f32 + reading + 10.0,
        lines_a_step: reads * windows.lines_read(true) + factors,
        other_instructions: storing + if is_staged { 250.0 } else { 80.0 },
        registers: registers_needed(windows, across, 1 + usize::from(prefetches)),
        prefetches,
        elements: windows.source.len() + windows.target.len(),
        has_second_launch: false,
    }
}

pub fn kernel(windows: &Windows) -> Kernel {
    let Windows { op, source, target, profile, .. } = *windows;
    let (staged, size) = (staged_inputs(windows), threads(profile));
    let mut defines = windows.defines([held_down(windows), held_across(windows)]);
    let needed = registers_needed(windows, held_across(windows), 1 + usize::from(prefetches(windows)));
    let for_map = most_registers(windows).saturating_sub(needed).min(MOST_FOR_A_MAP);
    defines.extend([
        ("STAGED_INPUTS", staged as i64),
        ("PREFETCHES", prefetches(windows).into()),
        ("MAP_REGISTERS", for_map as i64),
    ]);
    let shares = windows.strips().div_ceil(size);
    let grid = match staged {
        0 => Grid::Items(block_count(windows) * windows.strips()),
        _ => Grid::Divisible { count: block_count(windows) * shares, size },
    };
    let kernel = Kernel::new(CONVOLVE.with(&defines), "convolve", grid).input(source).input(&op.weight).output(target);
    let kernel = with_bias(kernel, op.bias.as_ref()).words(describe(source)).words(describe(target));
    let kernel = kernel.words(windows.describe()).words(windows.describe_filters(&op.weight)).words(divisor(shares));
    let work = kernel.work + op.multiply_adds();
    // A CPU's maps go over runs of neighbours.
    kernel.costing(work).taking_map(profile.style == Style::Gpu || windows.lane_spacing() == 1)
}
