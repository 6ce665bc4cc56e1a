//! Lowers 3 x 3 convolutions to the transforms of kernels/convolution/winograd.cl, around batched matrix products.
//!
//! The tiles of all the images go through in chunks, which bounds the workspace. The filters are transformed first,
//! which src/runtime/filters.rs may spare.

use super::images::{Sliding, describe, image_family, with_bias};
use crate::codegen::gemm::{Matrix, Product};
use crate::codegen::{Launches, Lowering, Profile, Style};
use crate::error::Result;
use crate::op::{Convolution, Family, Grid, Kernel, Pass, Scalar};
use crate::tensor::{Arithmetic, DType, Layout, View};

static WINOGRAD: Family = image_family!("winograd", "winograd.cl");

const LAYERS: usize = 36;
const TILE_SIDE: usize = 4;
/// A chunk is a multiple of this many tiles, which suits the products' vectors.
const TILE_UNIT: usize = 16;

/// The sizes of the work, in which `inputs` and `outputs` are channels of the forward pass.
struct Tiling {
    inputs: usize,
    outputs: usize,
    /// Images, and tiles down and across each.
    counts: [usize; 3],
    chunks: usize,
    chunk_tiles: usize,
}

impl Tiling {
    fn new(op: &Convolution, profile: &Profile) -> Self {
        let tiled = if op.pass == Pass::GradInput { &op.input } else { &op.output };
        let counts = [tiled.size(0), tiled.size(2).div_ceil(TILE_SIDE), tiled.size(3).div_ceil(TILE_SIDE)];
        let (outputs, inputs, tiles) = (op.weight.size(0), op.weight.size(1), counts.iter().product::<usize>());
        // In floats. A CPU's chunk stays in its caches. A GPU needs larger ones, but no more than half the tensors.
        let workspace = match profile.style {
            Style::Cpu => 2 << 20,
            Style::Gpu => ((op.input.len() + op.output.len()) / 2).clamp(10 << 20, 128 << 20),
        };
        // Each chunk reads all of the filters again, so it should be no smaller than they are.
        let most_tiles = (workspace / (LAYERS * (inputs + outputs))).max(inputs * outputs / (inputs + outputs));
        let chunk_tiles = tiles.div_ceil(tiles.div_ceil(most_tiles.max(1))).next_multiple_of(TILE_UNIT);
        Self { inputs, outputs, counts, chunks: tiles.div_ceil(chunk_tiles), chunk_tiles }
    }

    /// The kernels' `Tiling`.
    fn describe(&self, chunk: usize, corner: [i32; 2]) -> impl Iterator<Item = u32> {
        let counts = self.counts.into_iter().chain([chunk * self.chunk_tiles]).map(|count| count as u32);
        counts.chain(corner.map(|start| start as u32))
    }
}

pub fn takes(op: &Convolution) -> bool {
    const MOST_FILTERS: usize = 1 << 22;
    const MOST_CHANNELS: usize = 1 << 14;
    op.weight.sizes()[2..] == [3, 3]
        && op.geometry.strides[..] == [1, 1]
        && op.geometry.groups == 1
        && op.input.dtype().arithmetic() == Arithmetic::Float
        && op.weight.size(0) * op.weight.size(1) <= MOST_FILTERS
        && op.weight.size(0) + op.weight.size(1) <= MOST_CHANNELS
}

/// Compares estimates of time, in multiply-adds, with the implicit GEMM's.
pub fn pays(op: &Convolution, lowering: &Lowering) -> bool {
    // Devices of one style have about the same ratio of arithmetic to bandwidth, and of a launch's time to a unit's rate.
    const LAUNCH_A_UNIT: f64 = 1.2e6;
    // Products that are this deep are half as quick as deeper ones.
    const SHALLOW: f64 = 16.0;
    let (profile, tiling) = (lowering.profile, Tiling::new(op, lowering.profile));
    let float_moved = if profile.style == Style::Gpu { 30.0 } else { 16.0 };
    let [inputs, outputs, chunks, layers] = [tiling.inputs, tiling.outputs, tiling.chunks, LAYERS].map(|n| n as f64);
    let tiles = chunks * tiling.chunk_tiles as f64;
    let products = layers * tiles * (inputs + SHALLOW) * (outputs + SHALLOW);
    let traffic = (2.0 * layers + 16.0) * tiles * (inputs + outputs) + layers * inputs * outputs * (1.0 + chunks);
    let launches = 3.0 * chunks * LAUNCH_A_UNIT * profile.compute_units as f64;
    products + float_moved * traffic + launches
        < 1.1 * op.multiply_adds() / lowering.tiles.speedup(profile, op.input.dtype())
}

/// Scratch memory for a transformed tensor. Its strides are no powers of two, which would crowd into few cache sets.
fn layers(lowering: &mut Lowering, rows: usize, columns: usize) -> Result<View> {
    let row_stride = columns.next_multiple_of(16) | if lowering.profile.style == Style::Cpu { 16 } else { 0 };
    let layer_stride = (rows * row_stride).next_multiple_of(64) + 16;
    let memory = (lowering.scratch)(DType::Float, &[LAYERS * layer_stride])?;
    memory.with(Layout::new(&[LAYERS, rows, columns], &[layer_stride, row_stride, 1], 0)?)
}

/// A launch with a work-item for each part of a transformed tensor. `arguments` adds all but the last.
fn transform(
    entry: &'static str,
    layers: &View,
    profile: &Profile,
    arguments: impl FnOnce(Kernel) -> Kernel,
) -> Kernel {
    let grid = Grid::Items(layers.size(1) * layers.size(2).div_ceil(profile.lanes()));
    let words = [layers.size(1), layers.size(2), layers.stride(1), layers.stride(0)].map(|word| word as u32);
    let work = 2.0 * crate::op::WORK_OF_AN_ELEMENT * layers.len() as f64;
    arguments(Kernel::new(WINOGRAD.program(), entry, grid)).words(words).costing(work)
}

/// Adds the launches of a product for each chunk. They all use the same partial sums.
struct Products<'a, 'b> {
    lowering: &'a mut Lowering<'b>,
    partial_sums: Option<View>,
    launches: Launches,
}

impl Products<'_, '_> {
    fn add(&mut self, product: &Product) -> Result<()> {
        let Self { lowering: Lowering { profile, tiles, scratch }, partial_sums, launches } = self;
        let scratch = &mut |dtype, sizes: &[usize]| match partial_sums {
            Some(kept) => Ok(View::clone(kept)),
            None => scratch(dtype, sizes).inspect(|made| *partial_sums = Some(made.clone())),
        };
        // The transforms would amplify TF32's rounding.
        let added = product.launches(&mut Lowering { profile, tiles: &tiles.at_full_precision(), scratch })?;
        launches.kernels.extend(added.kernels.into_iter().map(|kernel| kernel.taking_map(false)));
        launches.tile = added.tile;
        Ok(())
    }

    fn push(&mut self, kernel: Kernel) {
        self.launches.kernels.push(kernel);
    }
}

pub fn launches(op: &Convolution, lowering: &mut Lowering) -> Result<Launches> {
    let (profile, tiling) = (lowering.profile, Tiling::new(op, lowering.profile));
    let Sliding { source, corner, taps } = Sliding::of(op);
    let filters = layers(lowering, tiling.outputs, tiling.inputs)?;
    let inputs = layers(lowering, tiling.inputs, tiling.chunk_tiles)?;
    let outputs = layers(lowering, tiling.outputs, tiling.chunk_tiles)?;
    let steps = || [0, 1].map(|dim| op.weight.stride(dim) as u32).into_iter().chain(taps.map(|step| step as u32));
    let read_tiles = |entry, images: &View, layers: &View, chunk: usize, corner: [i32; 2]| {
        transform(entry, layers, profile, |kernel| {
            kernel.input(images).output(layers).words(describe(images)).words(tiling.describe(chunk, corner))
        })
    };
    let mut products = Products { lowering, partial_sums: None, launches: Launches::default() };

    if let Pass::GradWeight(scale) = op.pass {
        let first = Product::new(LAYERS, Matrix::of(&filters), Matrix::of(&outputs), Matrix::of(&inputs));
        let later = Product { c: Some(Matrix::of(&filters)), beta: 1.0.into(), ..first.clone() };
        for chunk in 0..tiling.chunks {
            products.push(read_tiles("transform_input", source, &inputs, chunk, corner));
            products.push(read_tiles("transform_gradient", &op.output, &outputs, chunk, [0, 0]));
            products.add(if chunk == 0 { &first } else { &later })?;
        }
        let [scale, _] = Scalar::scales([scale, 1.0]);
        let arguments = |kernel: Kernel| kernel.input(&filters).update(&op.weight).number(scale).words(steps());
        products.push(transform("accumulate_filters", &filters, profile, arguments));
        return Ok(products.launches);
    }

    let (result, is_forward) = (op.result(), op.pass == Pass::Forward);
    let (from, to) = if is_forward { (&inputs, &outputs) } else { (&outputs, &inputs) };
    let weights = if is_forward { Matrix::of(&filters) } else { Matrix::of(&filters).transposed() };
    let product = Product::new(LAYERS, Matrix::of(to), weights, Matrix::of(from).transposed());
    let is_aligned = result.strides()[..3].iter().chain([&result.offset()]).all(|step| step % 4 == 0);
    let arguments = |kernel: Kernel| kernel.input(&op.weight).output(&filters).words(steps());
    let tiles = tiling.chunks * tiling.chunk_tiles;
    products.launches.is_worth_keeping = 4 * tiling.inputs * tiling.outputs >= (tiling.inputs + tiling.outputs) * tiles;
    products.push(transform("transform_filters", &filters, profile, arguments));
    for chunk in 0..tiling.chunks {
        products.push(read_tiles("transform_input", source, from, chunk, corner));
        products.add(&product)?;
        products.push(transform("restore_output", to, profile, |kernel| {
            let kernel = with_bias(kernel.input(to).output(result), op.bias.as_ref()).uint(is_aligned.into());
            kernel.words(describe(result)).words(tiling.describe(chunk, [0, 0])).taking_map(true)
        }));
    }
    Ok(products.launches)
}
