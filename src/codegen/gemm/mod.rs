//! Lowers matrix products. Convolutions come down to the same [`Product`].

pub mod batch;
pub mod bundle;
mod matrix;
mod mode;
mod presets;
mod product;
mod tile;
mod tiling;

pub(super) use matrix::{Axis, Bound, Digit, Matrix};
pub use mode::MathMode;
pub use presets::{LAST_RESORT, Preset, TileClass, advance_generation, is_tuned, presets, tuning_key, use_measured};
pub(super) use product::Product;
pub use tile::{Core, Tile};
pub use tiling::{TileChoice, TileOption, effort};

use super::{Lower, Target};
use crate::error::Result;
use crate::op::{Contraction, Fold, Gemm, Pairing, Reduce};

impl Lower for Gemm {
    fn lower(self, target: &dyn Target) -> Result<()> {
        if self.out.is_empty() {
            return Ok(());
        }
        if self.a.is_empty() {
            return target.assign(&self.out, self.c.as_ref().map_or(0.0.into(), |c| c.expr() * self.beta));
        }
        // A batch of inner products would fill one element of each tile.
        if self.out.sizes()[1..] == [1, 1] && self.c.is_none() && !self.out.dtype().is_integer() {
            let sums = Reduce::new(Fold::Sum, &self.out, &self.a)?.paired(Pairing::Times, &self.b.transpose(1, 2)?)?;
            return sums.scaled(self.alpha, 0.0).lower(target);
        }
        target.contract(Contraction::Gemm(self))
    }
}

impl<'a> From<&'a Gemm> for Product<'a> {
    fn from(Gemm { out, a, b, c, alpha, beta }: &'a Gemm) -> Self {
        let product = Self::new(out.size(0), Matrix::of(out), Matrix::of(a), Matrix::of(b).transposed());
        Self { may_join_batch: true, ..product.plus([*alpha, *beta], c.as_ref().map(Matrix::of)) }
    }
}
