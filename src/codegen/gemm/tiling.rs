//! Chooses a tile for a product, and how to share the work out, by estimating the time of each way.

use std::fmt;
use std::sync::Arc;

use super::matrix::Addressing;
use super::mode::MathMode;
use super::presets::{LAST_RESORT, Preset, TileClass, generation, presets, wide_presets};
use super::tile::{Core, Tile};
use crate::codegen::method::{Method, Winners, is_benchmarking, shape_key, winners};
use crate::codegen::{MOST_COUNTERS, Profile};
use crate::op::Contraction;
use crate::tensor::{Arithmetic, DType};

/// How many work-groups for each compute unit a product may be split into, along k.
const LOADS: [usize; 8] = [1, 2, 3, 4, 6, 8, 12, 16];

/// A tile, and one of the [`LOADS`] or 0 for a product that is not split.
#[derive(Clone, Copy, PartialEq)]
pub struct TileOption {
    preset: Preset,
    load: usize,
}

impl TileOption {
    pub fn all(profile: &Profile) -> impl Iterator<Item = Self> {
        let presets =
            |class: &'static TileClass| class.candidates(profile).map(|tile| Preset { tile, rate: class.rate });
        let options = |preset| [0].into_iter().chain(LOADS).map(move |load| Self { preset, load });
        TileClass::all(profile).iter().flat_map(presets).flat_map(options)
    }
}

impl fmt::Display for TileOption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.preset.tile, self.load)
    }
}

/// Which tiles GEMMs may use.
#[derive(Clone)]
pub struct TileChoice {
    presets: Arc<[Preset]>,
    generation: u32,
    mode: MathMode,
    /// What the driver would not build or launch for an element type.
    pub refused: Vec<(Tile, DType)>,
    /// The tile that must be used, and the most ranges to split k into, while one is being tried out.
    pinned: Option<(Tile, usize)>,
    /// What is used wherever the math mode and the element type allow it.
    preferred: Option<TileOption>,
    /// While benchmarking is on, the methods that it has chosen.
    winners: Option<Arc<Winners>>,
}

impl TileChoice {
    pub fn current(profile: &Profile) -> Self {
        let (generation, mode) = (generation(), MathMode::current());
        let winners = winners(profile).filter(|_| is_benchmarking());
        Self {
            presets: presets(profile),
            generation,
            mode,
            refused: Vec::new(),
            pinned: None,
            preferred: None,
            winners,
        }
    }

    /// False once the math mode or benchmarking has been set, or a device tuned.
    pub fn is_current(&self) -> bool {
        self.mode == MathMode::current() && self.generation == generation()
    }

    pub fn refusing(&self, tiles: &[(Tile, DType)]) -> Self {
        let added = tiles.iter().filter(|tile| !self.refused.contains(tile));
        Self { refused: self.refused.iter().chain(added).copied().collect(), ..self.clone() }
    }

    pub fn pinning(self, pinned: Option<(Tile, usize)>) -> Self {
        Self { pinned, ..self }
    }

    pub fn preferring(&self, option: TileOption) -> Self {
        Self { preferred: Some(option), ..self.clone() }
    }

    pub fn method_for(&self, op: &Contraction) -> Method {
        let winner = |winners: &Arc<Winners>| winners.get(&shape_key(op, self.mode)).copied();
        self.winners.as_ref().and_then(winner).unwrap_or(Method::Estimated)
    }

    /// The multiply-adds a nanosecond of one compute unit, without tensor cores.
    pub fn portable_rate(&self, profile: &Profile, dtype: DType) -> f32 {
        let portable = self.presets_for(profile, dtype).iter().filter(|preset| !preset.tile.uses_tensor_cores());
        portable.map(|preset| preset.rate).fold(1.0, f32::max)
    }

    fn presets_for(&self, profile: &Profile, dtype: DType) -> &[Preset] {
        if dtype.arithmetic() == Arithmetic::Float { &self.presets } else { wide_presets(profile) }
    }

    /// Whether kernels may use kernels/arrivals.cl.
    pub fn allows_arrivals(&self, profile: &Profile) -> bool {
        self.mode.allows_arrivals(profile)
    }

    /// Whether a convolution may be other than one product. Once the driver has refused a kernel that is within the
    /// limits that it reports, none is.
    pub fn allows_special_kernels(&self) -> bool {
        self.pinned.is_none() && self.refused.iter().all(|(tile, _)| tile.is_deep())
    }

    /// About how many times as fast as at float's precision a large product of this type is.
    pub fn speedup(&self, profile: &Profile, dtype: DType) -> f64 {
        match self.mode {
            _ if !profile.has_tensor_cores() => 1.0,
            MathMode::Portable => 1.0,
            _ if dtype == DType::Half => 3.0,
            MathMode::Tf32 => 1.3,
            MathMode::Fp32 => 1.0,
        }
    }

    pub fn at_full_precision(&self) -> Self {
        Self { mode: if self.mode == MathMode::Tf32 { MathMode::Fp32 } else { self.mode }, ..self.clone() }
    }

    /// Tells apart the choices that one device's queue has had.
    pub fn version(&self) -> u32 {
        self.generation << 12 | (self.refused.len() as u32) << 2 | self.mode as u32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sizes {
    pub batches: usize,
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub dtype: DType,
}

/// Each work-group takes a block of the result and `depth` terms of its sums.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    pub tile: Tile,
    pub block: (usize, usize),
    pub depth: usize,
    /// The product is split, and its own launch adds up the ranges.
    pub finishes: bool,
    /// An estimate, in nanoseconds.
    pub time: f32,
}

// The constants of the cost model were fitted to times measured on an H100. Only their proportions matter elsewhere.

/// The launch that adds up the partial sums of a split product, in nanoseconds.
const COMBINING_LAUNCH: f32 = 6000.0;
/// What adding them up takes the product's last work-group instead: at least, and for each sum that it reads.
const FINISHING: f32 = 1000.0;
const FINISHING_A_SUM: f32 = 0.08;
/// Writing one partial sum and reading it back, in nanoseconds of one compute unit.
const PARTIAL_SUM: f32 = 0.5;
/// A compute unit needs several blocks to be busy, so the first one costs this much of a block more.
const FIRST_BLOCK: f32 = 0.75;
/// Starting a block and storing it cost as much as this many terms, and one more for each 256 results in it.
const BLOCK_OVERHEAD: usize = 16;
/// A tile that has a compute unit to itself has no other block to hide those behind, and pays this many terms.
const LONE_BLOCK_OVERHEAD: usize = 120;
/// A launch whose tile is for tensor cores, and this large, takes this many nanoseconds longer to start and to end.
const LEAST_SLOW_STARTER: usize = 64 * 64;
const SLOW_START: f32 = 3000.0;
/// On a CPU, packing a row or a column of a block costs as much as computing this many results.
const PACKING: usize = 8;

/// Bounds the memory that partial sums take, in floats.
const MOST_PARTIAL_SUMS: usize = 1 << 24;
/// With fewer terms, the error of splitting operands would stand out beside that of adding up.
const LEAST_TENSOR_DEPTH: usize = 32;

/// From this many terms, adding up in floats has a larger error than [`Core::LongSplit`] adds.
const LONG_SUM: usize = 1024;

impl Sizes {
    pub fn work(self) -> f32 {
        (self.batches * self.m * self.n) as f32 * self.k as f32
    }

    /// The depth of each of at most `splits` ranges, in whole multiples of `unit`.
    fn depth(self, splits: usize, unit: usize) -> usize {
        let affordable = MOST_PARTIAL_SUMS / (self.batches * self.m * self.n);
        self.k.div_ceil(splits.min(affordable).max(1)).next_multiple_of(unit)
    }

    fn blocks(self, tile: Tile) -> usize {
        self.batches * self.m.div_ceil(tile.m) * self.n.div_ceil(tile.n)
    }

    /// The nanoseconds in which the product's own launch adds up ranges of this depth, if that is the quicker way.
    fn finishing_time(self, tile: Tile, depth: usize) -> Option<f32> {
        let (splits, blocks) = (self.k.div_ceil(depth), self.blocks(tile));
        let sums_a_block = splits * tile.m * tile.n;
        let time = FINISHING + FINISHING_A_SUM * sums_a_block as f32;
        let fits = blocks <= MOST_COUNTERS && blocks * sums_a_block <= MOST_PARTIAL_SUMS;
        (splits > 1 && tile.can_finish() && fits && time < COMBINING_LAUNCH).then_some(time)
    }
}

impl Tiling {
    /// The quickest tiling with any tile that is allowed.
    pub fn choose(profile: &Profile, tiles: &TileChoice, sizes: Sizes, addressing: Addressing) -> Self {
        if let Some((tile, splits)) = tiles.pinned {
            return Self::pinned(profile, sizes, tile, splits);
        }
        let TileChoice { mode, refused, .. } = tiles;
        let tensor_cores = *mode != MathMode::Portable && sizes.k >= LEAST_TENSOR_DEPTH;
        let is_allowed = |Preset { tile, .. }: &Preset| {
            !refused.contains(&(*tile, sizes.dtype))
                && (tensor_cores || !tile.uses_tensor_cores())
                && tile.suits(profile, addressing, sizes.dtype)
        };
        let adapted = |preset: &Preset| match (sizes.dtype, mode) {
            (DType::Half, _) => preset.in_halves(),
            (_, MathMode::Tf32) => preset.in_tf32(),
            _ if sizes.k >= LONG_SUM => preset.for_long_sums(),
            _ => *preset,
        };
        let quickest = |presets: &[Preset], most: usize, loads: &[usize]| {
            let forms =
                presets.iter().map(adapted).flat_map(|preset| [preset].into_iter().chain(preset.deepened(profile)));
            let timed = forms.filter(is_allowed).take(most).map(|preset| Self::timed(profile, sizes, preset, loads));
            timed.min_by(|a, b| a.time.total_cmp(&b.time))
        };
        if let Some(TileOption { preset, load }) = tiles.preferred
            && sizes.dtype.arithmetic() == Arithmetic::Float
            && let Some(tiling) = quickest(&[preset], usize::MAX, &[load])
        {
            return tiling;
        }
        let loads = [&[0][..], if sizes.k > 128 { &LOADS[..] } else { &[] }].concat();
        // Light products all go to the first class, since another program would take longer to build than they to run.
        let is_light = sizes.work() <= (profile.compute_units << 17).max(1 << 22) as f32;
        let best = quickest(tiles.presets_for(profile, sizes.dtype), if is_light { 1 } else { usize::MAX }, &loads);
        best.unwrap_or_else(|| Self::in_blocks(profile, sizes, LAST_RESORT))
    }

    fn pinned(profile: &Profile, sizes: Sizes, tile: Tile, splits: usize) -> Self {
        let block =
            if tile.core == Core::Blocked { Self::in_blocks(profile, sizes, tile).block } else { (tile.m, tile.n) };
        let depth = sizes.depth(splits, tile.k);
        Self { tile, block, depth, finishes: sizes.finishing_time(tile, depth).is_some(), time: f32::INFINITY }
    }

    /// The best tiling with one tile, at one of these loads.
    fn timed(profile: &Profile, sizes: Sizes, Preset { tile, rate }: Preset, loads: &[usize]) -> Self {
        let units = profile.compute_units;
        if tile.core == Core::Blocked {
            return Self { time: sizes.work() / (rate * units as f32), ..Self::in_blocks(profile, sizes, tile) };
        }
        let blocks = sizes.blocks(tile);
        let start = if tile.uses_tensor_cores() && tile.m * tile.n >= LEAST_SLOW_STARTER { SLOW_START } else { 0.0 };
        let timed = |splits: usize| {
            let depth = sizes.depth(splits, tile.k.max(LEAST_TENSOR_DEPTH));
            let splits = sizes.k.div_ceil(depth);
            let partial_sums = (sizes.batches * sizes.m * sizes.n * splits) as f32;
            let finishing = sizes.finishing_time(tile, depth);
            let combining = finishing.unwrap_or(COMBINING_LAUNCH) + PARTIAL_SUM * partial_sums / units as f32;
            let combining = if splits > 1 { combining } else { 0.0 };
            let time = start + effort(tile, (blocks * splits).div_ceil(units), depth) / rate + combining;
            Self { tile, block: (tile.m, tile.n), depth, finishes: finishing.is_some(), time }
        };
        let tilings = loads.iter().map(|load| timed((load * units / blocks).max(1)));
        tilings.min_by(|a, b| a.time.total_cmp(&b.time)).unwrap_or_else(|| timed(1))
    }

    /// Blocks as large as will give every core the same share: each copies the rows and the columns that it needs.
    fn in_blocks(profile: &Profile, sizes: Sizes, tile: Tile) -> Self {
        const WIDEST: usize = 512;
        let Sizes { batches, m, n, k, .. } = sizes;
        let units = profile.compute_units;
        let (least_down, least_across) = (m.div_ceil(tile.m), n.div_ceil(WIDEST));
        let fewest = batches * least_down * least_across;
        let splits = if k > 4 * (m + n).max(tile.k) { units.div_ceil(fewest) } else { 1 };
        let layers = batches * splits;
        let block = |down: usize| {
            let across = (layers * down * least_across).next_multiple_of(units).div_ceil(layers * down);
            (m.div_ceil(down).next_multiple_of(tile.part.0), n.div_ceil(across).next_multiple_of(tile.n))
        };
        let time = |&(rows, columns): &(usize, usize)| {
            (layers * m.div_ceil(rows) * n.div_ceil(columns)).div_ceil(units)
                * (rows * columns + PACKING * (rows + columns))
        };
        let ways = [least_down, least_down + 1, 2 * least_down, 4 * least_down];
        let block = ways.into_iter().map(block).min_by_key(time).unwrap_or((tile.m, tile.n));
        Self { tile, block, depth: sizes.depth(splits, 8), finishes: false, time: sizes.work() / units as f32 }
    }
}

/// The time that a compute unit takes over `load` blocks, in multiply-adds at its full rate.
pub fn effort(tile: Tile, load: usize, depth: usize) -> f32 {
    let area = tile.m * tile.n;
    if tile.is_staggered() {
        return (load * area) as f32 * (depth + LONE_BLOCK_OVERHEAD) as f32;
    }
    (load as f32 + FIRST_BLOCK) * area as f32 * (depth + BLOCK_OVERHEAD + area / 256) as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codegen::{GpuFamily, Style};

    fn card(name: &str, group_limit: usize, local_kib: usize, nvidia: Option<(u32, u32)>) -> Profile {
        let (style, device, local_memory) = (Style::Gpu, name.into(), local_kib << 10);
        let family = if nvidia.is_some() { GpuFamily::Nvidia } else { GpuFamily::Other };
        Profile {
            style,
            family,
            device,
            compute_units: 132,
            group_limit,
            local_memory,
            nvidia,
            has_doubles: true,
            convolution: None,
        }
    }

    fn choose(profile: &Profile, [m, n, k]: [usize; 3]) -> Tiling {
        let sizes = Sizes { batches: 1, m, n, k, dtype: DType::Float };
        Tiling::choose(profile, &TileChoice::current(profile), sizes, Addressing::Plain)
    }

    #[test]
    fn tensor_cores_are_the_default_only_where_they_are_faster() {
        for (capability, expected) in [((9, 0), Core::LongSplit), ((8, 6), Core::Portable), ((7, 5), Core::Portable)] {
            let profile = card(&format!("{capability:?}"), 256, 48, Some(capability));
            assert_eq!(choose(&profile, [4096; 3]).tile.core, expected);
        }
    }

    #[test]
    fn warpgroups_serve_only_compute_capability_9() {
        for capability in [(8, 0), (9, 0), (10, 0), (12, 0)] {
            let profile = card(&format!("{capability:?}"), 256, 48, Some(capability));
            assert_eq!(choose(&profile, [4096; 3]).tile.warpgroups, capability == (9, 0));
        }
    }

    #[test]
    fn a_launch_adds_up_few_ranges_itself_and_only_on_tensor_cores() {
        let (hopper, other) = (card("hopper", 256, 48, Some((9, 0))), card("other", 256, 48, None));
        let (few_ranges, many_ranges) = ([256, 196, 2304], [64, 64, 3_000_000]);
        assert!(choose(&hopper, few_ranges).finishes);
        assert!(!choose(&hopper, many_ranges).finishes && !choose(&other, few_ranges).finishes);
    }

    #[test]
    fn a_recurrent_step_takes_one_launch_of_one_program() {
        let profile = card("any", 256, 48, Some((9, 0)));
        for sizes in [[50, 512, 128], [50, 512, 65], [50, 128, 512], [50, 65, 512], [512, 65, 50], [1, 512, 128]] {
            let tiling = choose(&profile, sizes);
            assert!(tiling.tile.core == Core::General && tiling.depth >= sizes[2], "{sizes:?} gets {tiling:?}");
        }
    }

    #[test]
    fn long_sums_fill_the_device_within_its_limits() {
        for (group_limit, local_kib) in [(256, 32), (128, 16), (64, 32), (1, 32)] {
            let profile = card("limited", group_limit, local_kib, None);
            let Tiling { tile, block, depth, .. } = choose(&profile, [64, 27, 3_000_000]);
            let splits = 3_000_000usize.div_ceil(depth);
            assert!(tile.threads() <= group_limit && 64 * 27 * splits <= MOST_PARTIAL_SUMS);
            assert!(64usize.div_ceil(block.0) * 27usize.div_ceil(block.1) * splits >= profile.compute_units);
        }
    }
}
