//! Operations in, kernel launches out, shaped for a device's profile.

mod contraction;
mod convolution;
mod divisor;
mod family;
pub mod gemm;
mod lines;
pub mod map;
pub mod method;
mod profile;
mod reduce;
mod types;

pub use contraction::{Launches, Lowering};
pub use convolution::Algorithm;
pub use divisor::divisor;
pub use family::GpuFamily;
pub use profile::{Profile, Style};

use crate::error::Result;
use crate::op::{Contraction, Expr, Kernel};
use crate::tensor::{DType, View};

/// How many jobs one launch may finish through kernels/arrivals.cl.
pub const MOST_COUNTERS: usize = 4096;

/// The device that an operation is being lowered for. Work is queued in the order of the calls.
pub trait Target {
    fn profile(&self) -> &Profile;

    /// Dense and uninitialised. It returns to the pool once the launches that use it are submitted.
    fn scratch(&self, dtype: DType, sizes: &[usize]) -> Result<View>;

    fn launch(&self, kernel: Kernel) -> Result<()>;

    fn assign(&self, out: &View, expr: Expr) -> Result<()>;

    /// Takes one that [`Lowering::launches`] can lower.
    fn contract(&self, op: Contraction) -> Result<()>;

    /// A contiguous copy of this type.
    fn copy(&self, view: &View, dtype: DType) -> Result<View> {
        let copy = self.scratch(dtype, view.sizes())?;
        self.assign(&copy, view.expr())?;
        Ok(copy)
    }

    /// The view itself if it is contiguous, and otherwise a contiguous copy.
    fn contiguous(&self, view: &View) -> Result<View> {
        if view.is_contiguous() { Ok(view.clone()) } else { self.copy(view, view.dtype()) }
    }
}

pub trait Lower {
    /// Queues the operation as the maps, kernels and contractions that a queue holds. Every operand is on the
    /// target's device.
    fn lower(self, target: &dyn Target) -> Result<()>;
}
