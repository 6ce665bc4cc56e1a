//! Lowers matrix products. Convolutions come down to the same [`Product`].

mod matrix;
mod mode;
mod plan;
mod presets;
mod product;
mod tile;

pub(super) use matrix::{Axis, Bound, Digit, Matrix};
pub use mode::MathMode;
pub use plan::effort;
#[cfg(test)]
pub use presets::LAST_RESORT;
pub use presets::{Kind, Preset, adopt, presets};
pub(super) use product::Product;
pub use tile::{Core, Tile};

use super::{Lower, Target};
use crate::error::Result;
use crate::op::Gemm;

impl Lower for Gemm {
    fn lower(&self, target: &dyn Target) -> Result<()> {
        if self.out.is_empty() {
            return Ok(());
        }
        if self.a.is_empty() {
            return target.assign(&self.out, self.c.as_ref().map_or(0.0.into(), |c| c.expr() * self.beta));
        }
        Product::from(self).lower(target)
    }
}

impl<'a> From<&'a Gemm> for Product<'a> {
    fn from(Gemm { out, a, b, c, alpha, beta }: &'a Gemm) -> Self {
        let product = Self::new(out.size(0), Matrix::of(out), Matrix::of(a), Matrix::of(b).transposed());
        product.scaled(*alpha).plus(*beta, c.as_ref().map(Matrix::of))
    }
}
