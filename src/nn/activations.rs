//! Element-wise layers.

use super::shapes::conformed;
use crate::error::{Result, ensure};
use crate::op::{Expr, Fold, Pairing, Reduce};
use crate::runtime;
use crate::tensor::{Dims, Tensor, View};

/// The values of an activation's settings, in order.
pub type Settings = [f64; 2];

#[derive(Clone, Copy)]
pub struct Passes {
    pub forward: fn(Expr, Settings) -> Expr,
    /// From the output's gradient, and the input or the output.
    pub backward: fn(Expr, Expr, Settings) -> Expr,
}

/// Each treats NaN as Torch7's CPU does, which for some is otherwise in place.
pub struct Activation {
    pub name: &'static str,
    pub settings: &'static [&'static str],
    pub apart: Passes,
    pub in_place: Passes,
    /// The backward pass is given the output.
    pub keeps_output: bool,
}

impl Activation {
    const fn new(
        name: &'static str,
        settings: &'static [&'static str],
        forward: fn(Expr, Settings) -> Expr,
        backward: fn(Expr, Expr, Settings) -> Expr,
    ) -> Self {
        let passes = Passes { forward, backward };
        Self { name, settings, apart: passes, in_place: passes, keeps_output: false }
    }

    const fn in_place(self, forward: fn(Expr, Settings) -> Expr, backward: fn(Expr, Expr, Settings) -> Expr) -> Self {
        Self { in_place: Passes { forward, backward }, ..self }
    }

    const fn reading_output(self) -> Self {
        Self { keeps_output: true, ..self }
    }
}

/// `value` where `x` is positive, and `slope * value` elsewhere.
pub fn leak(x: Expr, value: Expr, slope: impl Into<Expr>) -> Expr {
    x.greater(0.0).choose(&value, value.clone() * slope)
}

/// As [`leak`], but a NaN counts as positive.
pub fn leak_unless_nan(x: Expr, value: Expr, slope: f64) -> Expr {
    x.at_most(0.0).choose(value.clone() * slope, value)
}

fn beyond(x: Expr, lambda: f64, value: Expr) -> Expr {
    x.abs().greater(lambda).choose(value, 0.0)
}

pub const ACTIVATIONS: &[Activation] = &[
    Activation::new("Tanh", &[], |x, _| x.tanh(), |g, y, _| g * (1.0 - y.square())).reading_output(),
    Activation::new("Sigmoid", &[], |x, _| x.sigmoid(), |g, y, _| g * ((1.0 - y.clone()) * y)).reading_output(),
    Activation::new("Abs", &[], |x, _| x.abs(), |g, x, _| x.at_least(0.0).choose(&g, -g.clone())),
    Activation::new("Square", &[], |x, _| x.square(), |g, x, _| g * x * 2.0),
    Activation::new("Sqrt", &["eps"], |x, [eps, _]| (x + eps).sqrt(), |g, y, _| y.clone().choose(g / y * 0.5, 0.0))
        .reading_output(),
    Activation::new(
        "Threshold",
        &["threshold", "val"],
        |x, [threshold, value]| x.clone().greater(threshold).choose(x, value),
        |g, x, [threshold, _]| x.greater(threshold).choose(g, 0.0),
    )
    .in_place(
        |x, [threshold, value]| x.clone().at_most(threshold).choose(value, x),
        |g, x, [threshold, _]| x.at_most(threshold).choose(0.0, g),
    ),
    Activation::new(
        "LeakyReLU",
        &["negval"],
        |x, [slope, _]| leak(x.clone(), x, slope),
        |g, x, [slope, _]| leak(x, g, slope),
    )
    .in_place(|x, [slope, _]| leak(x.clone(), x, slope), |g, x, [slope, _]| leak_unless_nan(x, g, slope)),
    Activation::new(
        "ELU",
        &["alpha"],
        |x, [alpha, _]| x.clone().at_most(0.0).choose((x.clone().exp() - 1.0) * alpha, x),
        |g, y, [alpha, _]| y.clone().at_most(0.0).choose((y + alpha) * &g, g),
    )
    .reading_output(),
    Activation::new(
        "HardTanh",
        &["min", "max"],
        |x, [low, high]| x.min(high).max(low),
        |g, x, [low, high]| (x.clone().at_most(low) + x.at_least(high)).choose(0.0, g),
    ),
    Activation::new(
        "HardShrink",
        &["lambda"],
        |x, [lambda, _]| beyond(x.clone(), lambda, x),
        |g, x, [lambda, _]| beyond(x, lambda, g),
    ),
    Activation::new(
        "SoftShrink",
        &["lambda"],
        |x, [lambda, _]| beyond(x.clone(), lambda, x.clone() - x.min(lambda).max(-lambda)),
        |g, x, [lambda, _]| beyond(x, lambda, g),
    ),
    Activation::new(
        "SoftPlus",
        &["beta", "threshold"],
        |x, [beta, threshold]| (x.clone() * beta).greater(threshold).choose(&x, soft_plus(x.clone() * beta) / beta),
        |g, y, [beta, threshold]| (y.clone() * beta).greater(threshold).choose(&g, (1.0 - (y * -beta).exp()) * &g),
    )
    .reading_output(),
    Activation::new("LogSigmoid", &[], |x, _| -soft_plus(-x), |g, x, _| g * (-x).sigmoid()),
];

/// `log(1 + exp(x))`, without overflow.
pub fn soft_plus(x: Expr) -> Expr {
    x.clone().max(0.0) + (-x.abs()).exp().log1p()
}

/// Sets `result` to `expr`, with the sizes of `like`; or, given `in_place`, overwrites that and makes `result` share it.
pub fn deliver(result: &Tensor, like: &View, in_place: Option<&Tensor>, expr: Expr) -> Result<()> {
    let Some(overwritten) = in_place else { return result.result_like(like)?.assign(expr) };
    overwritten.view()?.assign(expr)?;
    let (storage, layout) = overwritten.parts();
    result.set(storage, layout);
    Ok(())
}

/// PReLU: a learnt slope below zero, either one for all or one for each plane.
pub struct Parametric {
    input: View,
    /// The rank of the input, with size 1 wherever a slope is shared.
    thin: Dims,
}

impl Parametric {
    pub fn new(input: View, planes: usize) -> Result<Self> {
        ensure!(!input.is_empty(), "the input is empty");
        let dim = usize::from(input.rank() > 1);
        ensure!(planes == 0 || input.size(dim) == planes, "expected {planes} planes, not size {}", input.shape());
        let thin = (0..input.rank()).map(|d| if d == dim { planes.max(1) } else { 1 }).collect();
        Ok(Self { input, thin })
    }

    /// Scales the input itself for the forward pass, and the output's gradient for the backward pass.
    pub fn apply(&self, result: &Tensor, value: &View, weight: &View) -> Result<()> {
        let slopes = conformed("the weight", weight, &self.thin)?.expand(self.input.sizes())?;
        deliver(result, &self.input, None, leak(self.input.expr(), value.expr(), slopes))
    }

    pub fn accumulate(&self, grad_weight: &View, grad_output: &View, scale: f64) -> Result<()> {
        let gradient = conformed("gradOutput", grad_output, self.input.sizes())?;
        let below = self.input.computed(self.input.expr().min(0.0))?;
        let sum = Reduce::new(Fold::Sum, &grad_weight.reshape(&self.thin)?, &below)?;
        runtime::run(sum.paired(Pairing::Times, &gradient)?.scaled(scale, 1.0))
    }
}

/// The gated linear unit: the first half of a dimension, times the sigmoid of the second.
pub mod gated {
    use super::*;

    fn halves(view: &View, dim: usize) -> Result<[View; 2]> {
        view.check_dim(dim)?;
        let half = view.size(dim) / 2;
        ensure!(2 * half == view.size(dim), "dimension {} of size {} cannot be halved", dim + 1, view.shape());
        Ok([view.narrow(dim, 0, half)?, view.narrow(dim, half, half)?])
    }

    pub fn forward(output: &Tensor, input: &View, dim: usize) -> Result<()> {
        let [value, gate] = halves(input, dim)?;
        output.result_like(&value)?.assign(gate.expr().sigmoid() * &value)
    }

    pub fn backward(grad_input: &Tensor, input: &View, grad_output: &View, dim: usize) -> Result<()> {
        let [value, gate] = halves(input, dim)?;
        let (gradient, open) = (conformed("gradOutput", grad_output, value.sizes())?, gate.expr().sigmoid());
        let [of_value, of_gate] = halves(&grad_input.result_like(input)?, dim)?;
        of_gate.assign((1.0 - open.clone()) * &open * &gradient * value)?;
        of_value.assign(open * gradient)
    }
}
