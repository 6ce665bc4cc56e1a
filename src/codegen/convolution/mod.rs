//! Lowers convolutions, each by the algorithm that should be quickest for it.

mod direct;
mod images;
mod implicit_gemm;
mod winograd;
mod winograd_blocks;

pub use direct::Block;

use super::method::Method;
use super::{Launches, Lower, Lowering, Profile, Style, Target};
use crate::error::Result;
use crate::op::{Contraction, Convolution, Expr, Pass};
use crate::tensor::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    /// One matrix product over windows onto the tensors. It takes every convolution.
    ImplicitGemm,
    /// For 3 x 3 filters: a quarter of the multiplications, for more memory traffic.
    Winograd,
    /// For few channels in a group.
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
        if has_many_small_groups(&self) && !images::are_plain(&self) && !self.input.dtype().is_integer() {
            return through_contiguous_copies(self, target);
        }
        target.contract(Contraction::Convolution(self))
    }
}

/// Whether a product would be so empty that the direct kernels are worth copies of the tensors.
fn has_many_small_groups(op: &Convolution) -> bool {
    const LEAST_GROUPS: usize = 8;
    const MOST_FILTERS_A_GROUP: usize = 4;
    const LEAST_ELEMENTS: usize = 1 << 18;
    op.geometry.groups >= LEAST_GROUPS
        && op.weight.size(0) * op.weight.size(1) <= MOST_FILTERS_A_GROUP * op.geometry.groups
        && op.output.len() >= LEAST_ELEMENTS
}

fn through_contiguous_copies(op: Convolution, target: &dyn Target) -> Result<()> {
    let stand_in = |view: &View, is_result: bool| match is_result {
        true => target.scratch(view.dtype(), view.sizes()),
        false => target.contiguous(view),
    };
    let (input, output) =
        (stand_in(&op.input, op.pass == Pass::GradInput)?, stand_in(&op.output, op.pass == Pass::Forward)?);
    let plain = Convolution { input, output, ..op.clone() };
    let result = plain.result().clone();
    // A gradInput that skips some inputs has filled those already.
    if op.skips_inputs() {
        target.assign(&result, op.result().expr())?;
    }
    target.contract(Contraction::Convolution(plain))?;
    if matches!(op.pass, Pass::GradWeight(_)) { Ok(()) } else { target.assign(op.result(), result.into()) }
}

fn fill_with_bias(convolution: &Convolution, target: &dyn Target) -> Result<()> {
    let result = convolution.result();
    let bias = convolution.bias.as_ref().map(|bias| bias.along(1, result.sizes())).transpose()?;
    target.assign(result, bias.map_or(0.0.into(), Expr::from))
}

pub fn launches(op: &Convolution, method: Method, lowering: &mut Lowering) -> Result<Launches> {
    let has_choice = lowering.tiles.allows_special_kernels() && images::are_plain(op);
    let (may_be_direct, may_be_winograd) = (has_choice && direct::takes(op), has_choice && winograd::takes(op));
    let product = implicit_gemm::product(op);
    match method {
        Method::Product(option) => return lowering.with_tile(option, |own| product.launches(own)),
        Method::Winograd(option) if may_be_winograd => {
            return lowering.with_tile(option, |own| winograd_launches(op, own));
        }
        Method::Direct(block) if may_be_direct && block.suits(op, lowering.profile) => {
            return direct::launches(op, block, lowering);
        }
        _ => {}
    }

    let asked = lowering.profile.convolution;
    let is_wanted = |algorithm, pays: bool| asked.map_or(pays, |asked| asked == algorithm);
    let is_cpu = lowering.profile.style == Style::Cpu;
    let winograd_pays = || if is_cpu { winograd_blocks::pays(op) } else { winograd::pays(op, lowering) };
    let is_winograd_wanted = may_be_winograd && is_wanted(Algorithm::Winograd, winograd_pays());
    // A CPU's estimate for Winograd's algorithm has been compared with both of the others.
    if may_be_direct
        && !(is_cpu && is_winograd_wanted)
        && is_wanted(Algorithm::Direct, direct::may_pay(op, lowering.profile))
        && let Some((block, time)) = direct::best_block(op, lowering)
        && is_wanted(Algorithm::Direct, direct_pays(op, time, product.time(lowering), lowering.profile))
    {
        return direct::launches(op, block, lowering);
    }
    if is_winograd_wanted { winograd_launches(op, lowering) } else { product.launches(lowering) }
}

fn winograd_launches(op: &Convolution, lowering: &mut Lowering) -> Result<Launches> {
    match lowering.profile.style {
        Style::Cpu => winograd_blocks::launches(op, lowering),
        Style::Gpu => winograd::launches(op, lowering),
    }
}

/// Compares times in nanoseconds. Light work is not worth building another program for.
fn direct_pays(op: &Convolution, direct_time: f32, product_time: f32, profile: &Profile) -> bool {
    const LEAST_GAIN: f32 = 2000.0;
    // A CPU's product takes as long for one output channel as for several, which its estimate leaves out.
    const LEAST_CPU_WORK: f64 = (1 << 21) as f64;
    match profile.style {
        Style::Gpu => direct_time + LEAST_GAIN < product_time,
        Style::Cpu => op.multiply_adds() * op.geometry.groups.min(8) as f64 >= LEAST_CPU_WORK,
    }
}
