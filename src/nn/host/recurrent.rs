//! One step of the recurrent layers' cells, over a whole batch. kernels/recurrent.cl says what each tensor holds.

use crate::error::Result;
use crate::nn::recurrent::{Gradients, Sequence};
use crate::op::Expr;
use crate::tensor::View;

/// The blocks that lie side by side in a matrix of batch x (gates * hidden).
fn blocks(matrix: &View, hidden: usize) -> Result<Vec<View>> {
    (0..matrix.size(1)).step_by(hidden).map(|start| matrix.narrow(1, start, hidden)).collect()
}

/// The state before a step. An initial one that is absent is zero.
fn before(states: &View, initial: &Option<View>, step: usize) -> Result<Expr> {
    Ok(if step > 0 { states.select(1, step - 1)?.into() } else { initial.as_ref().map_or(0.0.into(), Expr::from) })
}

/// `product` is that of the state before with the recurrent weights, unless the state is zero.
pub fn forward_step(sequence: &Sequence, product: Option<&View>, step: usize) -> Result<()> {
    let (output, hidden) = (sequence.output.select(1, step)?, sequence.output.size(2));
    let gates = blocks(&sequence.gates.select(1, step)?, hidden)?;
    let products = product.map(|product| blocks(product, hidden)).transpose()?;
    let recurrent = |gate: usize| products.as_ref().map_or(0.0.into(), |products| products[gate].expr());
    let sum = |gate: usize| gates[gate].expr() + recurrent(gate);
    match (&gates[..], &sequence.memory) {
        ([reset, update, candidate], Some(memory)) => {
            reset.assign(sum(0).sigmoid())?;
            update.assign(sum(1).sigmoid())?;
            candidate.assign((candidate.expr() + reset.expr() * recurrent(2)).tanh())?;
            memory.select(1, step)?.assign(recurrent(2))?;
            output.assign((before(&sequence.output, &sequence.h0, step)? - candidate) * update + candidate)
        }
        ([admit, keep, show, candidate], Some(memory)) => {
            (0..3).try_for_each(|gate| gates[gate].assign(sum(gate).sigmoid()))?;
            candidate.assign(sum(3).tanh())?;
            let cell = memory.select(1, step)?;
            cell.assign(keep.expr() * before(memory, &sequence.c0, step)? + admit.expr() * candidate)?;
            output.assign(cell.expr().tanh() * show)
        }
        _ => output.assign(sum(0).tanh()),
    }
}

/// `product` is the gradient that the next step sends through the weights, if there is a next step.
pub fn backward_step(sequence: &Sequence, gradients: &Gradients, product: Option<&View>, step: usize) -> Result<()> {
    let (hidden, carry) = (sequence.output.size(2), &gradients.carry);
    let of_step = |view: &View| blocks(&view.select(1, step)?, hidden);
    let (gates, slopes) = (of_step(&sequence.gates)?, of_step(&gradients.gates)?);
    let gradient = product.into_iter().fold(gradients.output.select(1, step)?.expr(), |own, sent| own + sent);
    let carried: Expr = if product.is_some() || gradients.has_carry { carry.into() } else { 0.0.into() };
    let (sigmoid_slope, tanh_slope) = (|y: &View| (1.0 - y.expr()) * y, |y: &View| 1.0 - y.expr().square());
    match (&gates[..], &sequence.memory) {
        ([reset, update, candidate], Some(memory)) => {
            let (total, old) = (gradient + carried, before(&sequence.output, &sequence.h0, step)?);
            slopes[2].assign(total.clone() * (1.0 - update.expr()) * tanh_slope(candidate))?;
            slopes[1].assign(total.clone() * (old - candidate) * sigmoid_slope(update))?;
            slopes[0].assign(slopes[2].expr() * memory.select(1, step)? * sigmoid_slope(reset))?;
            carry.assign(total * update)?;
            let Some(recurrent) = gradients.recurrent.as_ref().map(of_step).transpose()? else { return Ok(()) };
            recurrent[0].assign(&slopes[0])?;
            recurrent[1].assign(&slopes[1])?;
            recurrent[2].assign(slopes[2].expr() * reset)
        }
        ([admit, keep, show, candidate], Some(memory)) => {
            let squashed = carry.computed(memory.select(1, step)?.expr().tanh())?;
            slopes[2].assign(gradient.clone() * &squashed * sigmoid_slope(show))?;
            // For a moment it holds the whole gradient of this step's cell.
            carry.assign(carried + gradient * show * tanh_slope(&squashed))?;
            slopes[0].assign(carry.expr() * candidate * sigmoid_slope(admit))?;
            slopes[1].assign(carry.expr() * before(memory, &sequence.c0, step)? * sigmoid_slope(keep))?;
            slopes[3].assign(carry.expr() * admit * tanh_slope(candidate))?;
            carry.assign(carry.expr() * keep)
        }
        _ => slopes[0].assign(gradient * tanh_slope(&sequence.output.select(1, step)?)),
    }
}
