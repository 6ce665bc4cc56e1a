//! Runs operations with a tile of the caller's choosing, and compares them with the host.

use std::sync::Arc;

use crate::codegen::gemm::Tile;
use crate::codegen::{Lower, Profile, Target};
use crate::cpu::{self, Compute};
use crate::error::Result;
use crate::op::{Expr, Kernel, Operation, Program};
use crate::runtime::{self, Device};
use crate::tensor::{DType, Layout, Place, View};

/// A device whose products are planned otherwise than they would be.
pub struct Trial {
    pub device: &'static Device,
    pub profile: Profile,
    /// The tile, and the most ranges that k is split into.
    pub pinned: Option<(Tile, usize)>,
}

impl Target for Trial {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn pinned_tile(&self) -> Option<(Tile, usize)> {
        self.pinned
    }

    fn scratch(&self, sizes: &[usize]) -> Result<View> {
        self.device.scratch(sizes)
    }

    fn launch(&self, kernel: Kernel) -> Result<()> {
        self.device.launch(kernel)
    }

    fn assign(&self, out: &View, expr: Expr) -> Result<()> {
        self.device.assign(out, expr)
    }

    fn fits(&self, program: &Arc<Program>, entry: &str, group_size: usize) -> Result<bool> {
        self.device.fits(program, entry, group_size)
    }
}

impl Trial {
    pub fn new(device: &'static Device, tile: Tile, splits: usize) -> Self {
        Self { device, profile: device.profile.clone(), pinned: Some((tile, splits)) }
    }

    /// Runs an operation on host tensors both here and there. Gives all of the result's block from each, so that a
    /// stray write shows too. Operands must not share a block, but for the result and an addend.
    pub fn outcomes(&self, mut op: impl Operation + Compute + Lower + Clone) -> Result<(Vec<f32>, Vec<f64>)> {
        let mut twin = op.clone();
        let expected = whole_block(op.operands()[0].1)?;
        let found = self.copy_of(&expected)?;
        for (_, view) in twin.operands() {
            let block = if view.same_block(&expected) { found.clone() } else { self.copy_of(&whole_block(view)?)? };
            *view = block.with(view.layout().clone())?;
        }
        twin.lower(self)?;
        op.compute()?;
        Ok((runtime::download(&found)?, cpu::read(&expected)?))
    }

    /// The length of the difference between the outcomes, over the length of the host's.
    pub fn error(&self, op: impl Operation + Compute + Lower + Clone) -> Result<f64> {
        let (found, expected) = self.outcomes(op)?;
        let difference: f64 = found.iter().zip(&expected).map(|(&x, y)| (f64::from(x) - y).powi(2)).sum();
        Ok((difference / expected.iter().map(|y| y * y).sum::<f64>().max(f64::MIN_POSITIVE)).sqrt())
    }

    fn copy_of(&self, view: &View) -> Result<View> {
        let copy = self.scratch(view.sizes())?;
        runtime::copy(&copy, view)?;
        Ok(copy)
    }
}

fn whole_block(view: &View) -> Result<View> {
    view.with(Layout::dense(&[view.block().len], 0)?)
}

/// Doubles on the host, from -1 to 1, that floats hold exactly.
pub fn random_tensor(sizes: &[usize], rng: &mut fastrand::Rng) -> Result<View> {
    let view = runtime::scratch(DType::Double, Place::Host, sizes)?;
    cpu::write(&view, &(0..view.len()).map(|_| (2.0 * rng.f64() - 1.0) as f32).collect::<Vec<_>>())?;
    Ok(view)
}
