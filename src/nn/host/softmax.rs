//! SoftMax and LogSoftMax over the middle dimension of views that are outer x classes x inner.

use crate::error::Result;
use crate::op::{Fold, Pairing, Reduce};
use crate::runtime;
use crate::tensor::View;

/// The fold of each row, or of its products with those of `factors`.
fn fold_rows(fold: Fold, values: &View, factors: Option<&View>) -> Result<View> {
    let folded = values.accumulators(&[values.size(0), 1, values.size(2)])?;
    let reduce = Reduce::new(fold, &folded, values)?;
    runtime::run(factors.into_iter().try_fold(reduce, |reduce, factors| reduce.paired(Pairing::Times, factors))?)?;
    Ok(folded)
}

pub fn forward(is_log: bool, output: &View, input: &View) -> Result<()> {
    let shifted = input.expr() - fold_rows(Fold::Max, input, None)?.expand(input.sizes())?;
    let powers = input.accumulators(input.sizes())?;
    powers.assign(shifted.clone().exp())?;
    let totals = fold_rows(Fold::Sum, &powers, None)?;
    if !is_log {
        return output.assign(powers.expr() / totals.expand(input.sizes())?);
    }
    totals.assign(totals.expr().log())?;
    output.assign(shifted - totals.expand(input.sizes())?)
}

pub fn backward(is_log: bool, grad_input: &View, output: &View, grad_output: &View) -> Result<()> {
    let totals = fold_rows(Fold::Sum, grad_output, (!is_log).then_some(output))?.expand(output.sizes())?;
    grad_input.assign(match is_log {
        true => grad_output.expr() - output.expr().exp() * totals,
        false => output.expr() * (grad_output.expr() - totals),
    })
}
