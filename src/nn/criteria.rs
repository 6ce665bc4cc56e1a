//! Criteria that add up a loss for each element.

use super::activations::soft_plus;
use super::formula::{Formula, Value, formula};
use super::shapes::{check_filled, conformed};
use crate::error::Result;
use crate::math::checks::{Allowed, check_values};
use crate::op::{Fold, Measure, Pairing, Reduce};
use crate::runtime;
use crate::tensor::{Dims, Tensor, View};

/// Its formulas take the input and the target, and the margin as their first setting.
pub struct Criterion {
    pub name: &'static str,
    /// The slots that follow `sizeAverage` in its argument lists.
    pub settings: &'static str,
    loss: Formula<2>,
    slope: Formula<2>,
    /// If the loss is `|input - target|` to some power, that power. A reduction computes such a loss by itself.
    power: Option<f64>,
}

impl Criterion {
    const fn new(name: &'static str, settings: &'static str, loss: Formula<2>, slope: Formula<2>) -> Self {
        Self { name, settings, loss, slope, power: None }
    }

    const fn of_power(self, power: f64) -> Self {
        Self { power: Some(power), ..self }
    }
}

/// Keeps the logarithms of the binary cross entropy finite.
const TINY: f64 = 1e-12;

pub const CRITERIA: &[Criterion] = &[
    Criterion::new("MSECriterion", "", formula!(|[x, t], _| (x - t).square()), formula!(|[x, t], _| (x - t) * 2.0))
        .of_power(2.0),
    Criterion::new(
        "AbsCriterion",
        "",
        formula!(|[x, t], _| (x - t).abs()),
        formula!(|[x, t], _| x.at_least(t).choose(1.0, -1.0)),
    )
    .of_power(1.0),
    Criterion::new(
        "SmoothL1Criterion",
        "",
        formula!(|[x, t], _| {
            let gap = (x - t).abs();
            gap.clone().less(1.0).choose(gap.clone().square() * 0.5, gap - 0.5)
        }),
        formula!(|[x, t], _| clamped_to_one(x - t)),
    ),
    Criterion::new(
        "BCECriterion",
        "weights:tensor|nil",
        formula!(|[x, t], _| (t.clone() - 1.0) * (1.0 - x.clone() + TINY).log() - t * (x + TINY).log()),
        formula!(|[x, t], _| (x.clone() - t) / ((1.0 - x.clone() + TINY) * (x + TINY))),
    ),
    Criterion::new(
        "DistKLDivCriterion",
        "",
        formula!(|[x, t], _| t.clone().greater(0.0).choose((t.clone().log() - x) * t, 0.0)),
        formula!(|[_, t], _| -t.max(0.0)),
    ),
    Criterion::new(
        "MarginCriterion",
        "margin:number",
        formula!(|[x, t], [margin, _]| (margin - x * t).max(0.0)),
        formula!(|[x, t], [margin, _]| (x * t.clone()).less(margin).choose(-t, 0.0)),
    ),
    Criterion::new(
        "SoftMarginCriterion",
        "",
        formula!(|[x, t], _| soft_plus(-x * t)),
        formula!(|[x, t], _| (-x * t.clone()).sigmoid() * -t),
    ),
];

/// A NaN stays one.
#[inline(always)]
fn clamped_to_one<V: Value>(x: V) -> V {
    V::from(-1.0).max(V::from(1.0).min(x))
}

pub struct Operands {
    pub input: View,
    pub target: View,
    /// One for each element.
    pub weights: Option<View>,
    pub averages: bool,
    pub margin: f64,
}

impl Operands {
    fn scale(&self) -> f64 {
        if self.averages { 1.0 / self.input.len() as f64 } else { 1.0 }
    }

    fn target(&self) -> Result<View> {
        check_filled("the input", &self.input)?;
        conformed("the target", &self.target, self.input.sizes())
    }

    /// Sets `result` to a formula's values, each times its weight and `factor`.
    fn evaluate(&self, result: &View, formula: &Formula<2>, target: &View, factor: Option<f64>) -> Result<()> {
        let (operands, settings) = ([&self.input, target], [self.margin, 0.0]);
        let Some(weights) = &self.weights else { return formula.assign(result, operands, settings, factor) };
        let weighted = formula.of(operands, settings) * conformed("the weights", weights, self.input.sizes())?;
        result.assign(factor.into_iter().fold(weighted, |value, factor| value * factor))
    }
}

/// The sum of all of `terms`, into a tensor that becomes one number.
pub fn total(output: &Tensor, terms: &View) -> Result<Reduce> {
    check_filled("the input", terms)?;
    let ones: Dims = terms.sizes().iter().map(|_| 1).collect();
    Reduce::new(Fold::Sum, &output.result(&[1], terms)?.reshape(&ones)?, terms)
}

impl Criterion {
    pub fn forward(&self, output: &Tensor, operands: &Operands) -> Result<()> {
        let input = &operands.input;
        if self.name == "BCECriterion" {
            check_values(input, Allowed::Between(0.0, 1.0), "the input of BCECriterion must be from 0 to 1, not {}")?;
        }
        let target = operands.target()?;
        if operands.weights.is_none()
            && let Some(sum) = self.loss.quick_sum([input, &target], [operands.margin, 0.0])?
        {
            return output.result(&[1], input)?.fill(sum * operands.scale());
        }
        let sum = match self.power {
            Some(power) => total(output, input)?.paired(Pairing::Minus, &target)?.measured(Measure::Power(power)),
            None => {
                let terms = input.accumulators(input.sizes())?;
                operands.evaluate(&terms, &self.loss, &target, None)?;
                total(output, &terms)?
            }
        };
        runtime::run(sum.scaled(operands.scale(), 0.0))
    }

    pub fn backward(&self, grad_input: &Tensor, operands: &Operands) -> Result<()> {
        let target = operands.target()?;
        operands.evaluate(&grad_input.result_like(&operands.input)?, &self.slope, &target, Some(operands.scale()))
    }
}

pub fn l1_cost(output: &Tensor, input: &View) -> Result<()> {
    runtime::run(total(output, input)?.measured(Measure::Power(1.0)))
}

pub fn l1_cost_gradient(grad_input: &Tensor, input: &View) -> Result<()> {
    const SIGN: Formula<1> = formula!(|[x], _| x.clone().greater(0.0) - x.less(0.0));
    SIGN.assign(&grad_input.result_like(input)?, [input], [0.0; 2], None)
}
