//! Lowers convolutions, each by the algorithm that should be quickest for it.

mod direct;
mod images;
mod implicit_gemm;
mod winograd;

use super::{Launches, Lower, Lowering, Target};
use crate::error::Result;
use crate::op::{Contraction, Convolution, Expr, Pass};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    /// One matrix product over windows onto the tensors. It takes every convolution.
    ImplicitGemm,
    /// For 3 x 3 filters: a quarter of the multiplications, for more memory traffic.
    Winograd,
    /// For few output channels in a group.
    Direct,
}

impl Lower for Convolution {
    fn lower(self, target: &dyn Target) -> Result<()> {
        let has_no_terms = self.input.is_empty() || self.weight.is_empty() || self.output.is_empty();
        if self.result().is_empty() || (has_no_terms && matches!(self.pass, Pass::GradWeight(_))) {
            return Ok(());
        }
        if has_no_terms || self.skips_inputs() {
            fill_with_bias(&self, target)?;
            if has_no_terms || implicit_gemm::misses_every_input(&self) {
                return Ok(());
            }
        }
        target.contract(Contraction::Convolution(self))
    }
}

fn fill_with_bias(convolution: &Convolution, target: &dyn Target) -> Result<()> {
    let result = convolution.result();
    let bias = convolution.bias.as_ref().map(|bias| bias.along(1, result.sizes())).transpose()?;
    target.assign(result, bias.map_or(0.0.into(), Expr::from))
}

pub fn launches(op: &Convolution, lowering: &mut Lowering) -> Result<Launches> {
    let asked = lowering.profile.convolution;
    let is_wanted = |algorithm, pays: bool| asked.map_or(pays, |asked| asked == algorithm);
    if lowering.tiles.allows_special_kernels() && images::are_plain(op) {
        if direct::takes(op) && is_wanted(Algorithm::Direct, direct::pays(op, lowering.profile)) {
            return direct::launches(op, lowering);
        }
        if winograd::takes(op) && is_wanted(Algorithm::Winograd, winograd::pays(op, lowering)) {
            return winograd::launches(op, lowering);
        }
    }
    implicit_gemm::product(op).launches(lowering)
}
