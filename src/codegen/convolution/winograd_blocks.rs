//! Lowers a CPU's 3 x 3 convolutions to kernels/convolution/winograd_blocks.cl.
//!
//! The tiles of all the images go through in chunks that stay in the caches. One launch transforms a chunk of the
//! source, and the next does the rest. The filters are transformed again for each block of a chunk, which is quicker
//! than reading the transformed ones from memory.

use super::images::{describe, extent, image_family, in_three_dimensions, source_and_target, steps, with_bias};
use crate::codegen::{Launches, Lowering};
use crate::error::Result;
use crate::op::{Access, Convolution, Family, Grid, Kernel, Pass, Scalar, TypeOf};
use crate::tensor::{DType, View};

static WINOGRAD: Family = image_family!("winograd", "../prefetch.cl", "winograd_matrices.cl", "winograd_blocks.cl");

const LAYERS: usize = 36;
const TILE_SIDE: usize = 4;
/// How many terms, and how many of the target's channels, the kernels take together.
const LANES: usize = 8;
const PANEL: usize = 16;
/// The terms whose filters a job transforms at a time, and the most tiles in a block. Together they take 370 KiB.
const ROUND: usize = 64;
const MOST_BLOCK_TILES: usize = 96;
/// The floats of the transformed source that a chunk has for each compute unit.
const CHUNK_A_UNIT: usize = 1 << 18;
/// The kernels take up to this many tiles more than a block has.
const SPARE: usize = 3;
/// So many jobs for each compute unit keep all of them busy until near the end of a launch.
const JOBS_A_UNIT: usize = 4;

/// The sizes of one group's work.
struct Sizes {
    groups: usize,
    /// The channels of the source, once for each frame of a filter.
    terms: usize,
    /// Those of the target.
    channels: usize,
    /// The tiles down and across an image, and in all the images.
    down: usize,
    across: usize,
    tiles: usize,
}

impl Sizes {
    fn of(op: &Convolution) -> Self {
        let ([source, target], groups) = (source_and_target(op), op.geometry.groups);
        let ([frames, height, width], [taps, ..]) = (extent(target), extent(&op.weight));
        let (down, across) = (height.div_ceil(TILE_SIDE), width.div_ceil(TILE_SIDE));
        let (terms, channels) = (source.size(1) / groups * taps, target.size(1) / groups);
        Self { groups, terms, channels, down, across, tiles: target.size(0) * frames * down * across }
    }

    fn eights(&self) -> usize {
        self.terms.div_ceil(LANES)
    }

    /// Those of all the groups.
    fn panels(&self) -> usize {
        self.groups * self.channels.div_ceil(PANEL)
    }

    /// An estimate of the time, in multiply-adds at a product's rate.
    fn work(&self) -> f64 {
        // What it costs to transform a tile of one channel, and one filter.
        const TILE: usize = 500;
        const FILTER: usize = 200;
        let (terms, channels) = (LANES * self.eights(), self.channels.next_multiple_of(PANEL));
        let a_tile = LAYERS * terms * channels + TILE * (terms + self.channels.next_multiple_of(LANES));
        let filters = FILTER * terms * channels * self.tiles.div_ceil(MOST_BLOCK_TILES);
        self.groups as f64 * (self.tiles.max(SPARE + 1) as f64 * a_tile as f64 + filters as f64)
    }
}

/// Whether it should be quicker than the implicit GEMM and the direct kernels.
pub fn pays(op: &Convolution) -> bool {
    // With the few channels at which the choice is close, those take this many times as long as a plain product.
    const SLOWNESS: f64 = 4.0;
    // Light work is not worth building another program for.
    const LEAST_WORK: f64 = (1 << 22) as f64;
    op.multiply_adds() >= LEAST_WORK && Sizes::of(op).work() < SLOWNESS * op.multiply_adds()
}

/// How the tiles are cut into blocks, and the blocks gathered into chunks.
struct Blocking {
    block_tiles: usize,
    chunk_blocks: usize,
    /// How many tiles a layer of a block has room for.
    pitch: usize,
}

impl Blocking {
    fn new(sizes: &Sizes, compute_units: usize) -> Self {
        // Smaller blocks spend much of their time on the filters.
        const LEAST_BLOCK_TILES: usize = 24;
        let least_blocks = (JOBS_A_UNIT * compute_units).div_ceil(sizes.panels());
        let blocks = sizes.tiles.div_ceil(MOST_BLOCK_TILES).max(least_blocks.min(sizes.tiles / LEAST_BLOCK_TILES));
        let block_tiles = sizes.tiles.div_ceil(blocks).next_multiple_of(2);
        let blocks = sizes.tiles.div_ceil(block_tiles);
        // An odd number of cache lines, so that the layers do not crowd into a few of the cache's sets.
        let pitch = (block_tiles + SPARE).next_multiple_of(2) | 2;
        let block_floats = sizes.groups * sizes.eights() * LAYERS * pitch * LANES;
        let most_blocks = (CHUNK_A_UNIT * compute_units / block_floats).max(least_blocks);
        Self { block_tiles, chunk_blocks: blocks.div_ceil(blocks.div_ceil(most_blocks)), pitch }
    }
}

/// The kernels' `Chunk`.
fn describe_chunk(op: &Convolution, sizes: &Sizes, blocking: &Blocking, first: usize, tiles: usize) -> Vec<u32> {
    let [front, top, left] = in_three_dimensions(&op.geometry.padding, 0).map(|padding| padding as i32);
    let starts = if op.pass == Pass::GradInput { [top - 2, left - 2, front, -1] } else { [-top, -left, -front, 1] };
    let (frames, taps) = (extent(source_and_target(op)[1])[0], extent(&op.weight)[0]);
    let tiling = [sizes.groups, frames, sizes.down, sizes.across, first, tiles, blocking.block_tiles, blocking.pitch];
    let source = [sizes.terms as u32, taps as u32].into_iter().chain(starts.map(|start| start as u32));
    let target = [sizes.channels as u32, 1, 0, 0, 0, 0];
    tiling.into_iter().map(|word| word as u32).chain(source).chain(target).collect()
}

/// The kernels' `Filters`. A gradInput is a forward pass with flipped filters.
fn describe_filters(op: &Convolution) -> [u32; 7] {
    let (weight, [deep, down, across]) = (&op.weight, steps(&op.weight));
    let is_flipped = op.pass == Pass::GradInput;
    let (source, target) = if is_flipped { (0, 1) } else { (1, 0) };
    let group = weight.size(0) / op.geometry.groups * weight.stride(0);
    [group, weight.stride(source), weight.stride(target), deep, down, across, is_flipped.into()].map(|word| word as u32)
}

/// Adds `SCRATCH` parameters.
fn with_scratch(kernel: Kernel, views: &[(&View, Access)]) -> Kernel {
    views.iter().fold(kernel, |kernel, &(view, access)| kernel.tensor(view, access, TypeOf::Itself))
}

pub fn launches(op: &Convolution, lowering: &mut Lowering) -> Result<Launches> {
    let (sizes, units) = (Sizes::of(op), lowering.profile.compute_units);
    let blocking = Blocking::new(&sizes, units);
    let Blocking { block_tiles, chunk_blocks, pitch } = blocking;
    let [source, target] = source_and_target(op);
    let volumetric = op.geometry.rank() == 3;
    let program = WINOGRAD.with(&[("VOLUMETRIC", volumetric.into()), ("ROUND", ROUND as i64), ("SPARE", SPARE as i64)]);
    let kernel = |entry, items| Kernel::new(program.clone(), entry, Grid::Groups { count: [items, 1, 1], size: 1 });

    // A gradWeight with few panels shares out their terms too.
    let ranges = match op.pass {
        Pass::GradWeight(_) => units.div_ceil(chunk_blocks * sizes.panels()).min(sizes.eights()),
        _ => 1,
    };
    let workers = units.min(chunk_blocks * sizes.panels() * ranges);
    let mut scratch = |sizes: &[usize]| (lowering.scratch)(DType::Float, &[sizes.iter().product()]);
    let transformed = scratch(&[chunk_blocks, sizes.groups, sizes.eights(), LAYERS, pitch, LANES])?;
    let workspace = scratch(&[workers, LAYERS, pitch + ROUND + 1, PANEL])?;
    let counter = scratch(&[1])?;
    let partial = match op.pass {
        Pass::GradWeight(_) => Some(scratch(&[chunk_blocks, sizes.panels(), LANES * sizes.eights(), 9, PANEL])?),
        _ => None,
    };
    let job_scratch = [(&transformed, Access::Read), (&workspace, Access::Update), (&counter, Access::Update)];

    let (mut kernels, chunk_tiles) = (Vec::new(), chunk_blocks * block_tiles);
    for first in (0..sizes.tiles).step_by(chunk_tiles) {
        let tiles = chunk_tiles.min(sizes.tiles - first);
        let chunk = describe_chunk(op, &sizes, &blocking, first, tiles);
        let items = tiles.div_ceil(block_tiles) * sizes.groups * sizes.eights();
        let transform = kernel("transform_source", items).input(source);
        let transform = with_scratch(transform, &[(&transformed, Access::Update), (&counter, Access::Write)]);
        kernels.push(transform.words(describe(source)).words(chunk.clone()));

        let jobs = if let Some(partial) = &partial {
            let correlate = with_scratch(kernel("correlate", workers).input(target), &[(partial, Access::Update)]);
            with_scratch(correlate, &job_scratch).uint(ranges).words(describe(target))
        } else {
            let multiply = with_bias(kernel("multiply", workers).input(&op.weight).output(target), op.bias.as_ref());
            with_scratch(multiply, &job_scratch).words(describe(target)).words(describe_filters(op)).taking_map(true)
        };
        kernels.push(jobs.words(chunk).costing(sizes.work() * tiles as f64 / sizes.tiles as f64));
    }
    if let (Some(partial), Pass::GradWeight(scale)) = (&partial, op.pass) {
        let accumulate = with_scratch(kernel("accumulate_filters", sizes.panels()), &[(partial, Access::Read)]);
        let [scale, _] = Scalar::scales([scale, 1.0]);
        let first_chunk = describe_chunk(op, &sizes, &blocking, 0, chunk_tiles.min(sizes.tiles));
        kernels.push(accumulate.update(&op.weight).number(scale).words(describe_filters(op)).words(first_chunk));
    }
    let rate = lowering.tiles.portable_rate(lowering.profile, DType::Float);
    Ok(Launches { kernels, time: sizes.work() as f32 / (rate * units as f32), ..Launches::default() })
}
