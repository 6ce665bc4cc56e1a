//! Lowers depthwise convolutions, and others with few output channels, to kernels/convolution/direct.cl.

use std::sync::Arc;

use super::images::{Sliding, describe, image_family, with_bias};
use crate::codegen::{Launches, Lowering, Profile, Style, reduce};
use crate::error::Result;
use crate::op::{Convolution, Family, Fold, Grid, Kernel, Pass, Program, Reduce};

static DIRECT: Family = image_family!("direct convolution", "direct.cl");

/// These bound the registers that a work-item needs.
const MOST_OUTPUTS: usize = 4;
const MOST_TAPS_DOWN: usize = 11;
const MOST_SUMMED_TAPS: usize = 49;
const MOST_STRIDE: usize = 2;
/// Less work than this, in multiply-adds, is not worth building another program for.
const LEAST_WORK: f64 = (1 << 21) as f64;

/// The channels that a group computes, and those that it computes them from.
fn channels(op: &Convolution) -> [usize; 2] {
    let (outputs, inputs) = (op.weight.size(0) / op.geometry.groups, op.weight.size(1));
    if op.pass == Pass::GradInput { [inputs, outputs] } else { [outputs, inputs] }
}

pub fn takes(op: &Convolution) -> bool {
    let ([outputs, inputs], strides) = (channels(op), &op.geometry.strides);
    let fits = op.weight.size(2) <= MOST_TAPS_DOWN && strides.iter().all(|&stride| stride <= MOST_STRIDE);
    fits && match op.pass {
        Pass::Forward => outputs <= MOST_OUTPUTS,
        Pass::GradInput => outputs <= MOST_OUTPUTS && strides[..] == [1, 1],
        Pass::GradWeight(_) => outputs * inputs == 1 && op.weight.size(2) * op.weight.size(3) <= MOST_SUMMED_TAPS,
    }
}

/// About how many work-items keep a device busy.
fn wanted_items(profile: &Profile) -> usize {
    profile.compute_units * if profile.style == Style::Gpu { 1024 } else { 64 }
}

/// A product can share out the sums of few results, and these kernels cannot.
pub fn pays(op: &Convolution, profile: &Profile) -> bool {
    let has_many_results = op.geometry.groups > 1 || items(op, profile) >= wanted_items(profile) / 16;
    op.multiply_adds() >= LEAST_WORK && has_many_results
}

fn rows_an_item(op: &Convolution, profile: &Profile) -> usize {
    // A CPU has only 16 vector registers.
    let is_short_of_registers = profile.style == Style::Cpu && channels(op)[0] > 1;
    if is_short_of_registers || op.geometry.strides[0] > 1 { 4 } else { 8 }
}

fn items(op: &Convolution, profile: &Profile) -> usize {
    let result = if op.pass == Pass::GradInput { &op.input } else { &op.output };
    let per_image = result.size(2).div_ceil(rows_an_item(op, profile)) * result.size(3).div_ceil(profile.lanes());
    result.size(0) * op.geometry.groups * per_image
}

fn program(op: &Convolution, profile: &Profile) -> Arc<Program> {
    let defines = [
        ("TAPS_DOWN", op.weight.size(2)),
        ("TAPS_ACROSS", op.weight.size(3)),
        ("STRIDE_DOWN", op.geometry.strides[0]),
        ("OUTPUTS", channels(op)[0]),
        ("ROWS", rows_an_item(op, profile)),
        ("MOST_SUMMED_TAPS", MOST_SUMMED_TAPS),
    ];
    DIRECT.with(&defines.map(|(name, value)| (name, value as i64)))
}

pub fn launches(op: &Convolution, lowering: &mut Lowering) -> Result<Launches> {
    let (profile, Sliding { source, corner, taps }) = (lowering.profile, Sliding::of(op));
    let (weight, groups, images) = (&op.weight, op.geometry.groups, source.size(0));
    let windows = [images, groups, channels(op)[1], op.geometry.strides[1]].map(|word| word as u32);
    let windows = windows.into_iter().chain(corner.map(|start| start as u32));

    let Pass::GradWeight(scale) = op.pass else {
        let [output, channel] = if op.pass == Pass::GradInput { [1, 0] } else { [0, 1] }.map(|dim| weight.stride(dim));
        let filters = [weight.size(0) / groups * weight.stride(0), output, channel].map(|step| step as u32);
        let kernel = Kernel::new(program(op, profile), "convolve", Grid::Items(items(op, profile)));
        let kernel = with_bias(kernel.input(source).input(weight).output(op.result()), op.bias.as_ref());
        let kernel = kernel.words(describe(source)).words(describe(op.result())).words(windows);
        let kernel = kernel.words(filters.into_iter().chain(taps.map(|step| step as u32)));
        let work = kernel.work + op.multiply_adds();
        return Ok(Launches { kernels: vec![kernel.costing(work).taking_map(true)], ..Launches::default() });
    };

    let (width, items_a_set) = (op.output.size(3), groups * op.output.size(3).div_ceil(profile.lanes()));
    let sets = (2 * wanted_items(profile)).div_ceil(items_a_set).min(images);
    let partial =
        (lowering.scratch)(weight.dtype().widened(), &[groups, weight.size(2), weight.size(3), sets * width])?;
    let kernel = Kernel::new(program(op, profile), "correlate", Grid::Items(sets * items_a_set));
    let kernel = kernel.input(source).input(&op.output).output(&partial).uint(sets);
    let total = Reduce::new(Fold::Sum, &weight.select(1, 0)?.unsqueeze(3)?, &partial)?.scaled(scale, 1.0);
    let mut launches = reduce::launches(&total, lowering)?;
    launches.kernels.iter_mut().for_each(|kernel| kernel.takes_map = false);
    launches.kernels.insert(0, kernel.words(describe(source)).words(describe(&op.output)).words(windows));
    Ok(launches)
}
