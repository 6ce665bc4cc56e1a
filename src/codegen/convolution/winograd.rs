//! Lowers a GPU's 3 x 3 convolutions to the transforms of kernels/convolution/winograd.cl, around batched products.
//!
//! The tiles of all the images go through in chunks, which bounds the workspace. The filters are transformed first,
//! which a plan may spare. Each group has products of its own. A volume's frames count as images, and
//! the frames of its filters as more channels of the source.

use super::images::{
    describe, extent, has_aligned_rows, image_family, in_three_dimensions, source_and_target, steps, with_bias,
};
use crate::codegen::gemm::{Matrix, Product};
use crate::codegen::{Launches, Lowering};
use crate::error::Result;
use crate::op::{Convolution, Family, Grid, Kernel, Pass, Scalar};
use crate::tensor::{Arithmetic, DType, Layout, View};

static WINOGRAD: Family = image_family!("winograd", "winograd_matrices.cl", "winograd.cl");

const LAYERS: usize = 36;
const TILE_SIDE: usize = 4;
/// A chunk is a multiple of this many tiles, which suits the products' vectors.
const TILE_UNIT: usize = 16;

/// The sizes of the work, in which `inputs` and `outputs` are the columns and the rows of a group's transformed
/// filters: the channels of the forward pass, those of the source once for each frame of a filter.
struct Tiling {
    inputs: usize,
    outputs: usize,
    groups: usize,
    /// Images, and tiles down and across each.
    counts: [usize; 3],
    chunks: usize,
    chunk_tiles: usize,
}

impl Tiling {
    fn new(op: &Convolution) -> Self {
        let ([_, target], groups) = (source_and_target(op), op.geometry.groups);
        let ([frames, height, width], [taps, ..]) = (extent(target), extent(&op.weight));
        let counts = [target.size(0) * frames, height.div_ceil(TILE_SIDE), width.div_ceil(TILE_SIDE)];
        let (outputs, inputs, tiles) =
            (op.weight.size(0) / groups, op.weight.size(1), counts.iter().product::<usize>());
        let (outputs, inputs) =
            if op.pass == Pass::GradInput { (outputs * taps, inputs) } else { (outputs, inputs * taps) };
        // In floats. A GPU needs large chunks, but they take no more than half the memory of the tensors.
        let workspace = ((op.input.len() + op.output.len()) / 2).clamp(10 << 20, 128 << 20);
        // Each chunk reads all of the filters again, so it should be no smaller than they are.
        let most_tiles =
            (workspace / (LAYERS * groups * (inputs + outputs))).max(inputs * outputs / (inputs + outputs));
        let chunk_tiles = tiles.div_ceil(tiles.div_ceil(most_tiles.max(1))).next_multiple_of(TILE_UNIT);
        Self { inputs, outputs, groups, counts, chunks: tiles.div_ceil(chunk_tiles), chunk_tiles }
    }

    /// The kernels' `Tiling`, for the source or for the target.
    fn describe(&self, op: &Convolution, chunk: usize, is_source: bool) -> impl Iterator<Item = u32> {
        let [front, top, left] = in_three_dimensions(&op.geometry.padding, 0).map(|padding| padding as i32);
        let starts = match op.pass {
            _ if !is_source => [0; 4],
            Pass::GradInput => [top - 2, left - 2, front, -1],
            _ => [-top, -left, -front, 1],
        };
        let (frames, taps) = (extent(source_and_target(op)[1])[0], if is_source { extent(&op.weight)[0] } else { 1 });
        let counts = self.counts.into_iter().chain([chunk * self.chunk_tiles, frames, taps]);
        counts.map(|count| count as u32).chain(starts.map(|start| start as u32))
    }
}

/// The kernels' `Filters`. A gradInput is a forward pass with flipped filters.
fn describe_filters(op: &Convolution) -> [u32; 7] {
    let (weight, [taps, ..], [deep, down, across]) = (&op.weight, extent(&op.weight), steps(&op.weight));
    let words = match op.pass {
        Pass::GradInput => [
            weight.stride(0),
            weight.stride(1),
            taps,
            deep,
            2 * (down + across),
            down.wrapping_neg(),
            across.wrapping_neg(),
        ],
        _ => [weight.stride(0), if taps > 1 { deep } else { weight.stride(1) }, 1, 0, 0, down, across],
    };
    words.map(|word| word as u32)
}

pub fn takes(op: &Convolution) -> bool {
    const MOST_FILTERS: usize = 1 << 22;
    const MOST_CHANNELS: usize = 1 << 14;
    let (weight, geometry, [taps, height, width]) = (&op.weight, &op.geometry, extent(&op.weight));
    [height, width] == [3, 3]
        && geometry.strides.iter().chain(&geometry.dilation).all(|&step| step == 1)
        && (taps == 1 || weight.stride(1) == taps * weight.stride(2))
        && op.input.dtype().arithmetic() == Arithmetic::Float
        && weight.size(0) * weight.size(1) * taps <= MOST_FILTERS
        && (op.input.size(1) + op.output.size(1)) * taps <= MOST_CHANNELS
}

/// Compares estimates of time, in multiply-adds, with the implicit GEMM's.
pub fn pays(op: &Convolution, lowering: &Lowering) -> bool {
    // GPUs have about the same ratio of arithmetic to bandwidth, and of a launch's time to a unit's rate.
    const LAUNCH_A_UNIT: f64 = 1.2e6;
    // Products that are this deep are half as quick as deeper ones.
    const SHALLOW: f64 = 16.0;
    const FLOAT_MOVED: f64 = 30.0;
    let (profile, tiling) = (lowering.profile, Tiling::new(op));
    let [inputs, outputs, chunks, layers] = [tiling.inputs, tiling.outputs, tiling.chunks, LAYERS].map(|n| n as f64);
    let tiles = chunks * tiling.chunk_tiles as f64;
    let products = layers * tiles * (inputs + SHALLOW) * (outputs + SHALLOW);
    let traffic = (2.0 * layers + 16.0) * tiles * (inputs + outputs) + layers * inputs * outputs * (1.0 + chunks);
    let launches = 3.0 * chunks * LAUNCH_A_UNIT * profile.compute_units as f64;
    tiling.groups as f64 * (products + FLOAT_MOVED * traffic) + launches
        < 1.1 * op.multiply_adds() / lowering.tiles.speedup(profile, op.input.dtype())
}

/// Scratch memory for a transformed tensor, as (layers x groups) x rows x columns. Its strides are no powers of two if
/// that can be helped, since those would crowd into few cache sets.
fn layers(lowering: &mut Lowering, groups: usize, rows: usize, columns: usize) -> Result<View> {
    let row_stride = columns.next_multiple_of(16);
    let matrix_stride = if groups > 1 { rows * row_stride } else { (rows * row_stride).next_multiple_of(64) + 16 };
    let memory = (lowering.scratch)(DType::Float, &[LAYERS * groups * matrix_stride])?;
    memory.with(Layout::new(&[LAYERS * groups, rows, columns], &[matrix_stride, row_stride, 1], 0)?)
}

/// A launch with a work-item for each part of a transformed tensor. `arguments` adds all but the last.
fn transform(entry: &'static str, op: &Convolution, layers: &View, arguments: impl FnOnce(Kernel) -> Kernel) -> Kernel {
    let (rows, layer_stride) = (op.geometry.groups * layers.size(1), op.geometry.groups * layers.stride(0));
    let grid = Grid::Items(rows * layers.size(2));
    let words = [rows, layers.size(2), layers.stride(1), layer_stride].map(|word| word as u32);
    let work = 2.0 * crate::op::WORK_OF_AN_ELEMENT * layers.len() as f64;
    let program = WINOGRAD.with(&[("VOLUMETRIC", (op.geometry.rank() == 3).into())]);
    arguments(Kernel::new(program, entry, grid)).words(words).costing(work)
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
        launches.time += added.time;
        Ok(())
    }

    fn push(&mut self, kernel: Kernel) {
        /// A transform's launch, and one unit of its work on one compute unit, in nanoseconds.
        const LAUNCH: f32 = 2500.0;
        const WORK: f32 = 0.007;
        self.launches.time += LAUNCH + WORK * kernel.work as f32 / self.lowering.profile.compute_units as f32;
        self.launches.kernels.push(kernel);
    }
}

pub fn launches(op: &Convolution, lowering: &mut Lowering) -> Result<Launches> {
    let tiling = Tiling::new(op);
    let [source, _] = source_and_target(op);
    let filters = layers(lowering, tiling.groups, tiling.outputs, tiling.inputs)?;
    let inputs = layers(lowering, tiling.groups, tiling.inputs, tiling.chunk_tiles)?;
    let outputs = layers(lowering, tiling.groups, tiling.outputs, tiling.chunk_tiles)?;
    let read_tiles = |entry, images: &View, layers: &View, chunk: usize, is_source: bool| {
        transform(entry, op, layers, |kernel| {
            kernel.input(images).output(layers).words(describe(images)).words(tiling.describe(op, chunk, is_source))
        })
    };
    let mut products = Products { lowering, partial_sums: None, launches: Launches::default() };

    if let Pass::GradWeight(scale) = op.pass {
        let first = Product::new(filters.size(0), Matrix::of(&filters), Matrix::of(&outputs), Matrix::of(&inputs));
        let later = Product { c: Some(Matrix::of(&filters)), beta: 1.0.into(), ..first.clone() };
        for chunk in 0..tiling.chunks {
            products.push(read_tiles("transform_input", source, &inputs, chunk, true));
            products.push(read_tiles("transform_gradient", &op.output, &outputs, chunk, false));
            products.add(if chunk == 0 { &first } else { &later })?;
        }
        let [scale, _] = Scalar::scales([scale, 1.0]);
        let arguments =
            |kernel: Kernel| kernel.input(&filters).update(&op.weight).number(scale).words(describe_filters(op));
        products.push(transform("accumulate_filters", op, &filters, arguments));
        return Ok(products.launches);
    }

    let (result, is_forward) = (op.result(), op.pass == Pass::Forward);
    let (from, to) = if is_forward { (&inputs, &outputs) } else { (&outputs, &inputs) };
    let weights = if is_forward { Matrix::of(&filters) } else { Matrix::of(&filters).transposed() };
    let product = Product::new(filters.size(0), Matrix::of(to), weights, Matrix::of(from).transposed());
    let is_aligned = has_aligned_rows(result);
    let arguments = |kernel: Kernel| kernel.input(&op.weight).output(&filters).words(describe_filters(op));
    let tiles = tiling.chunks * tiling.chunk_tiles;
    products.launches.is_worth_keeping = 4 * tiling.inputs * tiling.outputs >= (tiling.inputs + tiling.outputs) * tiles;
    products.push(transform("transform_filters", op, &filters, arguments));
    for chunk in 0..tiling.chunks {
        products.push(read_tiles("transform_input", source, from, chunk, true));
        products.add(&product)?;
        products.push(transform("restore_output", op, to, |kernel| {
            let kernel = with_bias(kernel.input(to).output(result), op.bias.as_ref()).uint(is_aligned.into());
            kernel.words(describe(result)).words(tiling.describe(op, chunk, false)).taking_map(true)
        }));
    }
    Ok(products.launches)
}
