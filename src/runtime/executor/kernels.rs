//! The driver's kernel objects, and single launches of them.

use lru::LruCache;
use rustc_hash::FxBuildHasher;
use xxhash_rust::xxh3::xxh3_64;

use super::builds::MOST_PROGRAMS;
use super::context::Context;
use crate::codegen::Style;
use crate::error::{Error, Kind, Result};
use crate::op::{Grid, Program};
use crate::opencl::{self, Arg, Dispatch};
use crate::runtime::state::stats::{Counter, tally};
use crate::schedule::Launch;

/// Each with the name that profiles show.
pub struct Kernels(LruCache<u128, (opencl::Kernel, String), FxBuildHasher>);

impl Default for Kernels {
    fn default() -> Self {
        Self(LruCache::with_hasher(MOST_PROGRAMS, FxBuildHasher))
    }
}

impl Kernels {
    pub fn launch(&mut self, device: &Context, program: &Program, launch: &Launch, args: &[Arg]) -> Result<()> {
        let (&Launch { signature, grid, work, .. }, entry) = (launch, &*launch.entry);
        let label = || {
            if program.name.starts_with(entry) { program.name.clone() } else { format!("{}: {entry}", program.name) }
        };
        let key = program.key(signature) ^ (u128::from(xxh3_64(entry.as_bytes())) << 64);
        let (kernel, label) =
            self.0.try_get_or_insert_mut(key, || Result::Ok((device.kernel(program, signature, entry)?, label())))?;

        let largest = kernel.max_group_size().max(1);
        let allowed = |size: usize| [1 << size.min(largest).min(device.profile.group_limit).max(1).ilog2(), 1, 1];
        let (count, local) = match grid {
            Grid::Items(items) => {
                let size = allowed(if device.profile.style == Style::Cpu { 64 } else { 128 });
                ([items.div_ceil(size[0]), 1, 1], size)
            }
            Grid::Groups { count, size } => (count, allowed(size)),
            Grid::Exact { count, size } => (count, size),
            Grid::Divisible { count, size } => ([count, 1, 1], [size, 1, 1]),
        };
        if count.contains(&0) {
            return Ok(());
        }
        // NVIDIA's driver gives every kernel a limit of 256, and yet launches one that is built for more.
        if local[0] > largest && device.profile.nvidia.is_none() {
            let message = format!("{label}: the driver allows it {largest} work-items, not {}", local[0]);
            return Err(Error::new(Kind::Driver, message));
        }
        tally(Counter::Launches);
        let global = [0, 1, 2].map(|axis| count[axis] * local[axis]);
        let is_divisible = matches!(grid, Grid::Items(_) | Grid::Divisible { .. });
        device.driver.launch(kernel, args, &Dispatch { global, local, label, work, is_divisible })
    }
}
