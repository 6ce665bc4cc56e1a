//! Operations in, kernel launches out, shaped for a device's profile.

mod convolution;
pub mod gemm;
mod lines;
pub mod map;
mod profile;
mod reduce;

use std::sync::Arc;

pub use profile::{Profile, Style};

use crate::error::Result;
use crate::op::{Expr, Kernel, Program};
use crate::tensor::View;

/// The device that an operation is being lowered for. Work is recorded in the order of the calls.
pub trait Target {
    fn profile(&self) -> &Profile;

    /// The tile that products must use, and the most ranges to split k into, while one is being tried out.
    fn pinned_tile(&self) -> Option<(gemm::Tile, usize)> {
        None
    }

    /// Dense and uninitialised. It returns to the pool once the launches that use it are submitted.
    fn scratch(&self, sizes: &[usize]) -> Result<View>;

    fn launch(&self, kernel: Kernel) -> Result<()>;

    fn assign(&self, out: &View, expr: Expr) -> Result<()>;

    /// Whether the kernel can have work-groups of this size. It waits for the build, and fails if that does.
    fn fits(&self, program: &Arc<Program>, entry: &str, group_size: usize) -> Result<bool>;

    /// The view itself if it is contiguous, and otherwise a contiguous copy.
    fn contiguous(&self, view: &View) -> Result<View> {
        if view.is_contiguous() {
            return Ok(view.clone());
        }
        let copy = self.scratch(view.sizes())?;
        self.assign(&copy, view.expr())?;
        Ok(copy)
    }
}

pub trait Lower {
    /// Every operand is on the target's device.
    fn lower(&self, target: &dyn Target) -> Result<()>;
}
