//! The shapes that the product kernels can be built in, and the programs that they make.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use super::matrix::{Addressing, Matrix};
use crate::codegen::Profile;
use crate::op::{Family, Program};
use crate::tensor::DType;

macro_rules! source {
    ($name:literal) => {
        include_str!(concat!("../../../kernels/gemm/", $name, ".cl"))
    };
}

const NO_EPILOGUE: &str = include_str!("../../../kernels/map/no_epilogue.cl");
const PREFETCH: &str = include_str!("../../../kernels/prefetch.cl");

static BLOCKED: Family =
    Family::new("gemm", &[NO_EPILOGUE, PREFETCH, source!("matrix"), source!("combine"), source!("blocked")]);
static COMBINE: Family = Family::new("gemm", &[NO_EPILOGUE, source!("matrix"), source!("combine")]);

/// The tiled product, with these further files.
macro_rules! tiled_family {
    ($($name:literal),*) => {
        Family::new(
            "gemm",
            &[
                NO_EPILOGUE,
                include_str!("../../../kernels/arrivals.cl"),
                source!("matrix"),
                source!("ptx"),
                "#define SIDE(name) A_##name",
                source!("loader"),
                "#define SIDE(name) B_##name",
                source!("loader"),
                source!("fma"),
                source!("mma"),
                $(source!($name),)*
                source!("ranges"),
                source!("store"),
                source!("tiled"),
                source!("bundle"),
            ],
        )
    };
}

static TILED: Family = tiled_family!();
static IN_WARPGROUPS: Family = tiled_family!("warpgroup_ptx", "warpgroups");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Core {
    /// One work-item to a block, for CPUs and for devices that allow no larger work-groups.
    Blocked,
    /// Local-memory tiles, in one program for every layout of the operands.
    General,
    /// Local-memory tiles, with a program for each layout.
    Portable,
    /// NVIDIA's tensor cores at the accuracy of float.
    Split,
    /// The same with two instructions in place of three, for sums so long that its small error is lost in theirs.
    LongSplit,
    /// NVIDIA's tensor cores on operands rounded to TF32.
    Tf32,
    /// NVIDIA's tensor cores on halves.
    Half,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    pub core: Core,
    pub m: usize,
    pub n: usize,
    pub k: usize,
    /// The rows and columns of sums that a work-item keeps, or on tensor cores a warp.
    pub part: (usize, usize),
    /// The sets of work-items that share out `k`.
    pub slices: usize,
    /// How many pairs of tiles local memory holds.
    pub stages: usize,
    /// Whether four warps together drive the tensor cores, as only compute capability 9.0 allows.
    pub warpgroups: bool,
}

impl fmt::Display for Tile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { core, m, n, k, part, slices, stages, warpgroups } = self;
        write!(f, "{}-{m}x{n}x{k}-{}x{}x{slices}", format!("{core:?}").to_lowercase(), part.0, part.1)?;
        if *stages > 2 {
            write!(f, "-{stages}stages")?;
        }
        if *warpgroups { write!(f, "-warpgroups") } else { Ok(()) }
    }
}

/// How a work-group reads one operand. kernels/gemm/loader.cl explains the fields, and has the same codes.
struct Loader {
    order: Order,
    spread: usize,
    vector: usize,
    access: LoadAccess,
}

#[derive(Clone, Copy)]
enum Order {
    AlongRows = 0,
    AlongK = 1,
    Either = 2,
}

#[derive(Clone, Copy)]
enum LoadAccess {
    Strided = 0,
    Gathered = 1,
    Clipped = 2,
}

impl Tile {
    pub fn uses_tensor_cores(&self) -> bool {
        matches!(self.core, Core::Split | Core::LongSplit | Core::Tf32 | Core::Half)
    }

    /// It takes more local memory than NVIDIA's driver reports, though less than the card has.
    pub fn is_deep(&self) -> bool {
        self.stages > 2 || self.warpgroups
    }

    /// Whether its kernel can add up the ranges of a split product itself: see kernels/gemm/ranges.cl.
    pub fn can_finish(&self) -> bool {
        self.uses_tensor_cores()
    }

    /// Whether it is on NVIDIA's cards, and with few sums to a work-item.
    pub fn has_spare_registers(&self) -> bool {
        self.uses_tensor_cores() && self.m * self.n <= 8 * self.threads()
    }

    /// See kernels/gemm/tiled.cl.
    pub fn is_staggered(&self) -> bool {
        self.warpgroups && self.part.1 == 128 && self.m == 128
    }

    pub fn threads(&self) -> usize {
        let parts = self.m / self.part.0 * (self.n / self.part.1);
        match self.core {
            Core::Blocked => 1,
            Core::General | Core::Portable => parts * self.slices,
            Core::Split | Core::LongSplit | Core::Tf32 | Core::Half => parts * 32,
        }
    }

    /// An upper bound on the floats in all stages of both operands.
    fn stage_floats(&self) -> usize {
        if self.core == Core::Half {
            return (self.m + self.n) * (self.k + 8);
        }
        let padding = if self.uses_tensor_cores() { 4 * (self.m + self.n).max(4 * self.k) } else { 8 * self.k };
        self.stages * ((self.m + self.n) * self.k + padding)
    }

    fn band_floats(&self, band: usize) -> usize {
        self.slices * band * (self.n + 8)
    }

    /// The rows of sums that leave together: as many as fit where the operands were, and enough for every work-item
    /// to have one to write.
    fn band(&self) -> usize {
        let mut band = self.m;
        while band > self.part.0.max(self.threads() / self.n) && self.band_floats(band) > self.stage_floats() {
            band /= 2;
        }
        band
    }

    /// Whether the limits that the device reports allow it.
    pub fn suits(&self, profile: &Profile, addressing: Addressing, dtype: DType) -> bool {
        if self.core == Core::Blocked {
            return true;
        }
        let place_words = if addressing == Addressing::Wide { 4 } else { 2 };
        let tables = place_words * (self.m + self.n + 4 * self.k) + self.m;
        let bytes = dtype.widened().bytes() * self.stage_floats().max(self.band_floats(self.band())) + 4 * tables;
        self.threads() <= profile.group_limit
            && if self.is_deep() { matches!(profile.nvidia, Some((9 | 10, _))) } else { bytes < profile.local_memory }
            && (!self.is_deep() || dtype == DType::Float)
            && (!self.warpgroups || profile.nvidia == Some((9, 0)))
            && (profile.has_tensor_cores() || !self.uses_tensor_cores())
    }

    fn loader(&self, matrix: &Matrix, rows: usize, batches: usize, addressing: Addressing) -> Loader {
        let threads = self.threads();
        if self.core == Core::General {
            let access = if addressing == Addressing::Plain { LoadAccess::Strided } else { LoadAccess::Clipped };
            return Loader { order: Order::Either, spread: threads.isqrt(), vector: 1, access };
        }
        let along_k = matrix.columns.waste() < matrix.rows.waste();
        let vector = if matrix.comes_in_fours(along_k, batches) && rows * self.k >= 4 * threads { 4 } else { 1 };
        let spread = if along_k { (self.k / vector).min(32) } else { threads / (rows / vector).min(threads) };
        let access = match (matrix.is_plain(), matrix.is_clipped()) {
            (true, _) => LoadAccess::Strided,
            (false, false) => LoadAccess::Gathered,
            (false, true) => LoadAccess::Clipped,
        };
        let order = if along_k { Order::AlongK } else { Order::AlongRows };
        Loader { order, spread: spread.max(threads / rows), vector, access }
    }

    /// Whether its work-items can share out a result in pieces of four.
    pub fn can_store_fours(&self) -> bool {
        !matches!(self.core, Core::Blocked | Core::General) && self.band() * self.n >= 4 * self.threads()
    }

    pub fn program(
        &self,
        [a, b]: [&Matrix; 2],
        batches: usize,
        addressing: Addressing,
        stores_fours: bool,
    ) -> Arc<Program> {
        let mut defines: SmallVec<[(&str, i64); 24]> = SmallVec::new();
        let mut define = |names: &[&'static str], values: &[usize]| {
            defines.extend(names.iter().zip(values).map(|(&name, &value)| (name, value as i64)));
        };
        define(
            &["TILE_M", "TILE_K", "PART_M", "WINDOWED", "WIDE_POSITIONS"],
            &[
                self.m,
                self.k,
                self.part.0,
                (addressing > Addressing::Plain).into(),
                (addressing == Addressing::Wide).into(),
            ],
        );
        let mma = match self.core {
            Core::Blocked => return BLOCKED.with(&defines),
            Core::General | Core::Portable => 0,
            Core::Split => 3,
            Core::LongSplit => 2,
            Core::Tf32 | Core::Half => 1,
        };
        define(
            &["TILE_N", "PART_N", "SLICES", "THREADS", "BAND", "MMA", "HALF_TILES"],
            &[self.n, self.part.1, self.slices, self.threads(), self.band(), mma, (self.core == Core::Half).into()],
        );
        define(&["STAGES", "OUT_VECTOR"], &[self.stages, if stores_fours { 4 } else { 1 }]);
        define(
            &["WARPGROUPS", "STAGGERED", "FINISHES"],
            &[self.warpgroups, self.is_staggered(), self.can_finish()].map(usize::from),
        );
        for (names, matrix, rows) in [
            (["A_ORDER", "A_SPREAD", "A_VECTOR", "A_ACCESS"], a, self.m),
            (["B_ORDER", "B_SPREAD", "B_VECTOR", "B_ACCESS"], b, self.n),
        ] {
            let Loader { order, spread, vector, access } = self.loader(matrix, rows, batches, addressing);
            define(&names, &[order as usize, spread, vector, access as usize]);
        }
        if self.warpgroups { IN_WARPGROUPS.with(&defines) } else { TILED.with(&defines) }
    }

    /// The program with kernels/gemm/combine.cl that goes with `product`. Tiled products share theirs.
    pub fn combining_program(&self, product: &Arc<Program>, addressing: Addressing) -> Arc<Program> {
        if self.core == Core::Blocked {
            return product.clone();
        }
        COMBINE.with(&[
            ("WINDOWED", (addressing > Addressing::Plain).into()),
            ("WIDE_POSITIONS", (addressing == Addressing::Wide).into()),
            ("THREADS", self.threads() as i64),
        ])
    }
}
