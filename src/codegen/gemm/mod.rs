//! Lowers matrix products.

use super::{Lower, Target};
use crate::error::Result;
use crate::op::{Fold, Gemm, Pairing, Reduce};

impl Lower for Gemm {
    fn lower(&self, target: &dyn Target) -> Result<()> {
        let [batch, m, n, k] = self.dimensions();
        if let Some(c) = &self.c {
            target.assign(&self.out, c.expr())?;
        }
        let a = self.a.unsqueeze(2)?.expand(&[batch, m, n, k])?;
        let b = self.b.transpose(1, 2)?.unsqueeze(1)?.expand(&[batch, m, n, k])?;
        let sum = Reduce::new(Fold::Sum, &self.out.unsqueeze(3)?, &a)?.paired(Pairing::Times, &b)?;
        sum.scaled(self.alpha, self.beta).lower(target)
    }
}
