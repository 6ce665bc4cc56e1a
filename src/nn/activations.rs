//! Element-wise layers.

use super::formula::{Formula, Value, formula};
use super::shapes::conformed;
use crate::error::{Result, ensure};
use crate::op::{Fold, Pairing, Reduce};
use crate::runtime;
use crate::tensor::{Dims, Tensor, View};

#[derive(Clone, Copy)]
pub struct Passes {
    pub forward: Formula<1>,
    /// From the output's gradient, and the input or the output.
    pub backward: Formula<2>,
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
        forward: Formula<1>,
        backward: Formula<2>,
    ) -> Self {
        let passes = Passes { forward, backward };
        Self { name, settings, apart: passes, in_place: passes, keeps_output: false }
    }

    const fn in_place(self, forward: Formula<1>, backward: Formula<2>) -> Self {
        Self { in_place: Passes { forward, backward }, ..self }
    }

    const fn reading_output(self) -> Self {
        Self { keeps_output: true, ..self }
    }
}

/// `value` where `x` is positive, and `slope * value` elsewhere.
#[inline(always)]
fn leak<V: Value>(x: V, value: V, slope: impl Into<V>) -> V {
    x.greater(0.0).choose(value.clone(), value * slope.into())
}

/// As [`leak`], but a NaN counts as positive.
#[inline(always)]
fn leak_unless_nan<V: Value>(x: V, value: V, slope: f64) -> V {
    x.at_most(0.0).choose(value.clone() * slope.into(), value)
}

#[inline(always)]
fn beyond<V: Value>(x: V, lambda: f64, value: V) -> V {
    x.abs().greater(lambda).choose(value, 0.0)
}

/// `log(1 + exp(x))`, without overflow.
#[inline(always)]
pub fn soft_plus<V: Value>(x: V) -> V {
    x.clone().max(0.0) + (-x.abs()).exp().log1p()
}

/// Scales a value by the first setting where an input is at most zero.
pub const LEAK: Formula<2> = formula!(|[value, x], [slope, _]| leak_unless_nan(x, value, slope));

pub const ACTIVATIONS: &[Activation] = &[
    Activation::new("Tanh", &[], formula!(|[x], _| x.tanh()), formula!(|[g, y], _| g * (1.0 - y.square())))
        .reading_output(),
    Activation::new("Sigmoid", &[], formula!(|[x], _| x.sigmoid()), formula!(|[g, y], _| g * ((1.0 - y.clone()) * y)))
        .reading_output(),
    Activation::new(
        "Abs",
        &[],
        formula!(|[x], _| x.abs()),
        formula!(|[g, x], _| x.at_least(0.0).choose(g.clone(), -g)),
    ),
    Activation::new("Square", &[], formula!(|[x], _| x.square()), formula!(|[g, x], _| g * x * 2.0)),
    Activation::new(
        "Sqrt",
        &["eps"],
        formula!(|[x], [eps, _]| (x + eps).sqrt()),
        formula!(|[g, y], _| y.clone().choose(g / y * 0.5, 0.0)),
    )
    .reading_output(),
    Activation::new(
        "Threshold",
        &["threshold", "val"],
        formula!(|[x], [threshold, value]| x.clone().greater(threshold).choose(x, value)),
        formula!(|[g, x], [threshold, _]| x.greater(threshold).choose(g, 0.0)),
    )
    .in_place(
        formula!(|[x], [threshold, value]| x.clone().at_most(threshold).choose(value, x)),
        formula!(|[g, x], [threshold, _]| x.at_most(threshold).choose(0.0, g)),
    ),
    Activation::new(
        "LeakyReLU",
        &["negval"],
        formula!(|[x], [slope, _]| leak(x.clone(), x, slope)),
        formula!(|[g, x], [slope, _]| leak(x, g, slope)),
    )
    .in_place(formula!(|[x], [slope, _]| leak(x.clone(), x, slope)), LEAK),
    Activation::new(
        "ELU",
        &["alpha"],
        formula!(|[x], [alpha, _]| x.clone().at_most(0.0).choose((x.clone().exp() - 1.0) * alpha, x)),
        formula!(|[g, y], [alpha, _]| y.clone().at_most(0.0).choose((y + alpha) * g.clone(), g)),
    )
    .reading_output(),
    Activation::new(
        "HardTanh",
        &["min", "max"],
        formula!(|[x], [low, high]| x.min(high).max(low)),
        formula!(|[g, x], [low, high]| (x.clone().at_most(low) + x.at_least(high)).choose(0.0, g)),
    ),
    Activation::new(
        "HardShrink",
        &["lambda"],
        formula!(|[x], [lambda, _]| beyond(x.clone(), lambda, x)),
        formula!(|[g, x], [lambda, _]| beyond(x, lambda, g)),
    ),
    Activation::new(
        "SoftShrink",
        &["lambda"],
        formula!(|[x], [lambda, _]| beyond(x.clone(), lambda, x.clone() - x.min(lambda).max(-lambda))),
        formula!(|[g, x], [lambda, _]| beyond(x, lambda, g)),
    ),
    Activation::new(
        "SoftPlus",
        &["beta", "threshold"],
        formula!(|[x], [beta, limit]| (x.clone() * beta).greater(limit).choose(x.clone(), soft_plus(x * beta) / beta)),
        formula!(|[g, y], [beta, limit]| {
            (y.clone() * beta).greater(limit).choose(g.clone(), (1.0 - (y * -beta).exp()) * g)
        }),
    )
    .reading_output(),
    Activation::new("LogSigmoid", &[], formula!(|[x], _| -soft_plus(-x)), formula!(|[g, x], _| g * (-x).sigmoid())),
];

/// Lets `write` set `result`, with the sizes of `like`. Given `in_place`, it overwrites that, and `result` shares it.
pub fn deliver(
    result: &Tensor,
    like: &View,
    in_place: Option<&Tensor>,
    write: impl FnOnce(&View) -> Result<()>,
) -> Result<()> {
    let Some(overwritten) = in_place else { return write(&result.result_like(like)?) };
    write(&overwritten.view()?)?;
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
        result.result_like(&self.input)?.assign(leak(self.input.expr(), value.expr(), slopes))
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
