//! The tiles that a device uses: one of each class, from a table or from `cltorch.tune()`.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::RwLock;

use super::matrix::Addressing;
use super::tile::Core::{self, Blocked, General, Portable, Split, Tf32};
use super::tile::Tile;
use crate::codegen::{GpuFamily, Profile, Style};
use crate::tensor::DType;

/// Tiles that stand in for one another. The first that the device allows and its family can afford serves
/// until another has been measured.
pub struct TileClass {
    pub name: &'static str,
    /// Multiply-adds a nanosecond on one compute unit of an H100, which on other devices is right only in proportion.
    pub rate: f32,
    tiles: &'static [Tile],
}

const fn tile(core: Core, [m, n, k]: [usize; 3], [part_m, part_n, slices]: [usize; 3]) -> Tile {
    Tile { core, m, n, k, part: (part_m, part_n), slices, stages: 2, warpgroups: false }
}

/// Each warp takes 16 rows of this many columns.
const fn for_warpgroups([m, n]: [usize; 2], columns: usize, stages: usize) -> Tile {
    Tile { stages, warpgroups: true, ..tile(Split, [m, n, 32], [16, columns, 1]) }
}

/// Needs nothing of the device, and little private memory.
pub const LAST_RESORT: Tile = tile(Blocked, [16, 16, 32], [4, 16, 1]);

/// It takes nearly all of the 255 registers that NVIDIA allows a work-item.
const NVIDIA_ONLY: Tile = tile(Portable, [128, 128, 16], [16, 8, 1]);

const CPU_CLASSES: &[TileClass] = &[TileClass {
    name: "blocks",
    rate: 25.0,
    tiles: &[
        tile(Blocked, [120, 16, 256], [5, 16, 1]),
        tile(Blocked, [120, 16, 256], [6, 16, 1]),
        tile(Blocked, [120, 16, 256], [4, 16, 1]),
        tile(Blocked, [120, 16, 256], [10, 16, 1]),
        tile(Blocked, [240, 16, 128], [5, 16, 1]),
        tile(Blocked, [60, 16, 256], [2, 16, 1]),
    ],
}];

#[rustfmt::skip]
const GPU_CLASSES: &[TileClass] = &[
    TileClass { name: "small", rate: 55.0, tiles: &[
        tile(General, [16, 16, 128], [4, 4, 16]),
        tile(General, [16, 16, 64], [4, 4, 16]),
        tile(General, [16, 16, 32], [4, 4, 4]),
    ] },
    TileClass { name: "thin", rate: 60.0, tiles: &[
        tile(Portable, [8, 128, 8], [4, 4, 1]),
        tile(Portable, [8, 128, 16], [4, 4, 1]),
        tile(Portable, [8, 64, 16], [4, 4, 2]),
    ] },
    TileClass { name: "slim", rate: 80.0, tiles: &[
        tile(Portable, [16, 64, 32], [4, 8, 4]),
        tile(Portable, [16, 128, 16], [4, 4, 1]),
    ] },
    TileClass { name: "compact", rate: 100.0, tiles: &[tile(Portable, [32, 64, 32], [4, 8, 4])] },
    TileClass { name: "narrow", rate: 135.0, tiles: &[
        tile(Portable, [32, 128, 16], [4, 8, 1]),
        tile(Portable, [32, 128, 8], [8, 8, 1]),
        tile(Portable, [32, 128, 8], [4, 8, 1]),
        tile(Portable, [32, 64, 16], [4, 4, 1]),
    ] },
    TileClass { name: "medium", rate: 138.0, tiles: &[
        tile(Portable, [64, 64, 32], [8, 8, 4]),
        tile(Portable, [64, 64, 16], [8, 4, 1]),
        tile(Portable, [64, 64, 8], [8, 8, 1]),
        tile(Portable, [64, 64, 16], [4, 4, 1]),
    ] },
    TileClass { name: "wide", rate: 185.0, tiles: &[
        tile(Portable, [64, 128, 16], [8, 8, 1]),
        tile(Portable, [64, 128, 8], [8, 8, 1]),
        tile(Portable, [64, 128, 16], [4, 8, 1]),
    ] },
    TileClass { name: "large", rate: 205.0, tiles: &[
        NVIDIA_ONLY,
        tile(Portable, [128, 128, 16], [8, 8, 1]),
        tile(Portable, [128, 128, 8], [8, 8, 1]),
        tile(Portable, [128, 128, 8], [16, 8, 1]),
    ] },
    TileClass { name: "tensor-slim", rate: 92.0, tiles: &[tile(Split, [16, 128, 16], [16, 32, 1])] },
    TileClass { name: "tensor-compact", rate: 102.0, tiles: &[
        tile(Split, [32, 32, 64], [16, 16, 1]),
        tile(Split, [32, 64, 32], [16, 32, 1]),
    ] },
    TileClass { name: "tensor-deep", rate: 125.0, tiles: &[Tile { stages: 3, ..tile(Split, [32, 32, 64], [16, 16, 1]) }] },
    TileClass { name: "tensor-narrow", rate: 165.0, tiles: &[tile(Split, [32, 128, 16], [32, 32, 1])] },
    TileClass { name: "tensor-medium", rate: 212.0, tiles: &[
        tile(Split, [64, 64, 32], [32, 32, 1]),
        tile(Split, [64, 64, 16], [32, 32, 1]),
    ] },
    TileClass { name: "tensor-wide", rate: 225.0, tiles: &[
        tile(Split, [64, 128, 16], [64, 32, 1]),
        tile(Split, [64, 128, 16], [32, 64, 1]),
    ] },
    TileClass { name: "tensor-large", rate: 255.0, tiles: &[
        tile(Split, [128, 128, 16], [64, 64, 1]),
        tile(Split, [128, 128, 16], [64, 32, 1]),
    ] },
    TileClass { name: "warpgroup-medium", rate: 272.0, tiles: &[for_warpgroups([64, 64], 64, 2)] },
    TileClass { name: "warpgroup-wide", rate: 285.0, tiles: &[for_warpgroups([64, 128], 128, 2)] },
    TileClass { name: "warpgroup-tall", rate: 310.0, tiles: &[for_warpgroups([128, 64], 64, 2)] },
    TileClass { name: "warpgroup-large", rate: 356.0, tiles: &[for_warpgroups([128, 128], 128, 3)] },
];

/// For doubles and integers, whose sums take twice the registers. These are not tuned.
pub fn wide_presets(profile: &Profile) -> &'static [Preset] {
    const CPU: &[Preset] = &[Preset { tile: tile(Blocked, [60, 16, 256], [4, 16, 1]), rate: 12.0 }];
    const GPU: &[Preset] = &[
        Preset { tile: tile(General, [16, 16, 32], [4, 4, 4]), rate: 25.0 },
        Preset { tile: tile(Portable, [64, 64, 8], [4, 4, 1]), rate: 50.0 },
    ];
    match profile.style {
        Style::Gpu => GPU,
        Style::Cpu if TileClass::all(profile).is_empty() => &[],
        Style::Cpu => CPU,
    }
}

/// Tiles of at most 32 sums to a work-item, which spill no registers on Intel's GPUs, and take little enough local
/// memory for GCN to run two waves on each SIMD. `scripts/portability kernels` checks both.
const MODEST_TILES: &[Tile] = &[
    tile(General, [16, 16, 64], [4, 4, 16]),
    tile(General, [16, 16, 32], [4, 4, 4]),
    tile(Portable, [8, 128, 8], [4, 4, 1]),
    tile(Portable, [16, 128, 16], [4, 4, 1]),
    tile(Portable, [32, 128, 8], [4, 8, 1]),
    tile(Portable, [64, 64, 16], [8, 4, 1]),
    tile(Portable, [64, 128, 16], [4, 8, 1]),
];

fn can_afford(family: GpuFamily, candidate: Tile) -> bool {
    let is_modest = candidate.core == Blocked || MODEST_TILES.contains(&candidate);
    match family {
        GpuFamily::Nvidia => true,
        GpuFamily::Rdna => candidate != NVIDIA_ONLY,
        GpuFamily::Gcn => is_modest || candidate == tile(Portable, [128, 128, 8], [8, 8, 1]),
        GpuFamily::Intel | GpuFamily::Apple | GpuFamily::Other => is_modest,
    }
}

impl TileClass {
    pub fn all(profile: &Profile) -> &'static [Self] {
        match profile.style {
            Style::Gpu => GPU_CLASSES,
            // A GPU that is made to act as a CPU would set a block's private memory aside for every possible thread.
            Style::Cpu if profile.nvidia.is_some() => &[],
            Style::Cpu => CPU_CLASSES,
        }
    }

    pub fn candidates(&self, profile: &Profile) -> impl Iterator<Item = Tile> {
        self.tiles.iter().copied().filter(|tile| tile.suits(profile, Addressing::Windowed, DType::Float))
    }

    fn untuned(&self, profile: &Profile) -> Option<Preset> {
        let tile = self.candidates(profile).find(|&tile| can_afford(profile.family, tile))?;
        // Outside the data centre, tensor cores do TF32 no faster than the ordinary units do float.
        let is_slow = tile.core == Split && !matches!(profile.nvidia, Some((8, 0) | (9 | 10, _)));
        Some(Preset { tile, rate: if is_slow { 0.4 * self.rate } else { self.rate } })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Preset {
    pub tile: Tile,
    /// As in [`TileClass`].
    pub rate: f32,
}

impl Preset {
    /// A third of the tensor cores' work, but all of the reading, which larger tiles do less of.
    pub fn in_tf32(self) -> Self {
        let gain = if self.tile.warpgroups { 1.35 } else { 1.6 + (self.tile.m * self.tile.n) as f32 / 32768.0 };
        let rounded = Self { tile: Tile { core: Tf32, ..self.tile }, rate: gain * self.rate };
        if self.tile.core == Split { rounded } else { self }
    }

    /// The same with a deeper pipeline, if that is quicker. It is for the largest TF32 tile, which waits for memory, on
    /// the cards that have room for two such work-groups in a compute unit.
    pub fn deepened(self, profile: &Profile) -> Option<Self> {
        let tile = Tile { k: 32, stages: 3, ..self.tile };
        let pays = tile.core == Tf32 && tile.m == 128 && !tile.warpgroups;
        (pays && tile.suits(profile, Addressing::Windowed, DType::Float))
            .then_some(Self { tile, rate: 1.15 * self.rate })
    }

    /// Two thirds of the tensor cores' work. Tiles that mostly wait for memory gain nothing by that.
    pub fn for_long_sums(self) -> Self {
        let gain = if self.tile.m * self.tile.n > 4096 { 1.14 } else { 1.08 };
        let shortened = Self { tile: Tile { core: Core::LongSplit, ..self.tile }, rate: gain * self.rate };
        let gains = self.tile.is_staggered() || !self.tile.is_deep();
        if self.tile.core == Split && gains { shortened } else { self }
    }

    /// Twice as deep a tile fits in the same local memory.
    pub fn in_halves(self) -> Self {
        let gain = 3.0 + (self.tile.m * self.tile.n) as f32 / 8192.0;
        let halved = Self { tile: Tile { core: Core::Half, k: 32, ..self.tile }, rate: gain * self.rate };
        if self.tile.core == Split && !self.tile.is_deep() { halved } else { self }
    }
}

static GENERATION: AtomicU32 = AtomicU32::new(0);

/// Changes whenever some device's presets do, or the methods that timing has chosen for it.
pub fn generation() -> u32 {
    GENERATION.load(Ordering::Relaxed)
}

pub fn advance_generation() {
    GENERATION.fetch_add(1, Ordering::Relaxed);
}

static MEASURED: RwLock<Vec<(Profile, Arc<[Preset]>)>> = RwLock::new(Vec::new());

/// At most one preset of each class, in the order of the classes. Measured rates do not compare with those of the
/// table, so the two are never mixed.
pub fn presets(profile: &Profile) -> Arc<[Preset]> {
    let untuned = || TileClass::all(profile).iter().filter_map(|class| class.untuned(profile)).collect();
    measured(profile).unwrap_or_else(untuned)
}

pub fn is_tuned(profile: &Profile) -> bool {
    measured(profile).is_some()
}

fn measured(profile: &Profile) -> Option<Arc<[Preset]>> {
    let all = MEASURED.read();
    all.iter().find(|(known, _)| tuning_key(known) == tuning_key(profile)).map(|(_, presets)| presets.clone())
}

/// Devices with the same key share their tuning.
pub fn tuning_key(profile: &Profile) -> (Style, usize, &str) {
    (profile.style, profile.group_limit, &profile.device)
}

/// Puts to use the first candidate of each class that `rate_of` has a rate for. If it has none for the first class,
/// which serves any product, the device goes back to the table.
pub fn use_measured(profile: &Profile, rate_of: impl Fn(Tile) -> Option<f32>) {
    let preset = |tile| Some(Preset { tile, rate: rate_of(tile).filter(|rate| rate.is_finite() && *rate > 0.0)? });
    let classes = TileClass::all(profile);
    let presets: Vec<_> = classes.iter().filter_map(|class| class.candidates(profile).find_map(preset)).collect();
    let mut all = MEASURED.write();
    all.retain(|(other, _)| tuning_key(other) != tuning_key(profile));
    if presets.first().is_some_and(|first| classes[0].tiles.contains(&first.tile)) {
        all.push((profile.clone(), presets.into()));
    }
    advance_generation();
}
