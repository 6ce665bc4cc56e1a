//! Batch normalisation. Kernels make the sums; the rest is element-wise, and so fuses with the next layer.

use super::batch_norm_sums as sums;
use super::host;
use super::shapes::{check_sizes, conformed, dense};
use crate::codegen::Style;
use crate::error::{Result, ensure};
use crate::op::Expr;
use crate::runtime;
use crate::tensor::{Place, Tensor, View};

/// Up to this many elements, working the scale out again for each costs a GPU less than another launch does.
const MOST_RESCALED: usize = 1 << 21;

pub struct BatchNorm {
    /// Contiguous, with the channels in its second dimension.
    input: View,
    weight: Option<View>,
    /// Mean and variance.
    running: [View; 2],
    is_training: bool,
    eps: f64,
}

/// The results that a backward pass is asked for.
pub struct Gradients<'a> {
    pub input: Option<&'a Tensor>,
    pub weight: Option<View>,
    pub bias: Option<View>,
    /// Of those of the weight and the bias.
    pub scale: f64,
}

impl BatchNorm {
    pub fn new(input: &View, weight: Option<View>, running: [View; 2], is_training: bool, eps: f64) -> Result<Self> {
        ensure!(input.rank() >= 2, "the input must be batch x features, not of size {}", input.shape());
        check_sizes("running_mean", &running[0], &[input.size(1)])?;
        check_sizes("running_var", &running[1], &[input.size(1)])?;
        Ok(Self { input: input.contiguous()?, weight, running, is_training, eps })
    }

    fn channels(&self) -> [usize; 1] {
        [self.input.size(1)]
    }

    fn check_vector(&self, name: &str, vector: Option<&View>) -> Result<()> {
        vector.map_or(Ok(()), |vector| conformed(name, vector, &self.channels()).map(drop))
    }

    /// A value for each channel, repeated over the input.
    fn spread(&self, name: &str, vector: &View) -> Result<Expr> {
        Ok(conformed(name, vector, &self.channels())?.along(1, self.input.sizes())?.into())
    }

    fn weighted(&self, value: Expr) -> Result<Expr> {
        let Some(weight) = &self.weight else { return Ok(value) };
        Ok(value * self.spread("the weight", weight)?)
    }

    fn scale_for(&self, variance: Expr) -> Expr {
        1.0 / (variance + self.eps).sqrt()
    }

    /// The mean, and one over the standard deviation.
    fn statistics(&self, [mean, scale]: [&Tensor; 2]) -> Result<[View; 2]> {
        let [running_mean, variance] = &self.running;
        if !self.is_training {
            let scale = variance.accumulators(variance.sizes())?;
            scale.assign(self.scale_for(variance.expr()))?;
            return Ok([running_mean.contiguous()?, scale]);
        }
        Ok([dense("save_mean", &mean.view()?, &self.channels())?, dense("save_std", &scale.view()?, &self.channels())?])
    }

    fn measure(&self, saved: [&Tensor; 2], momentum: f64) -> Result<()> {
        let (input, [channels]) = (&self.input, self.channels());
        let [mean, scale] = Tensor::results(saved, [&[channels]; 2], input)?;
        let vectors = [&mean, &scale, &self.running[0], &self.running[1]];
        let is_apart =
            |at: usize| vectors[at].is_contiguous() && !vectors[..at].iter().any(|v| v.overlaps(vectors[at]));
        ensure!((0..vectors.len()).all(is_apart), "the saved and running statistics must be separate and contiguous");

        if input.is_on_host() {
            return host::batch_norm::moments(input, [&mean, &scale], &self.running, momentum, self.eps);
        }
        let kernel = sums::moments(input)?.output(&mean).output(&scale).update(vectors[2]).update(vectors[3]);
        runtime::launch(kernel.number(momentum).number(self.eps))
    }

    /// The mean and the scale for a forward pass, repeated over the input.
    fn spread_statistics(&self, saved: [&Tensor; 2]) -> Result<[Expr; 2]> {
        let is_on_gpu =
            self.input.place() != Place::Host && runtime::device(self.input.place())?.profile.style == Style::Gpu;
        if !self.is_training && is_on_gpu && self.input.len() <= MOST_RESCALED {
            let [mean, variance] = &self.running;
            return Ok([self.spread("the mean", mean)?, self.scale_for(self.spread("the variance", variance)?)]);
        }
        let [mean, scale] = self.statistics(saved)?;
        Ok([self.spread("the mean", &mean)?, self.spread("the deviation", &scale)?])
    }

    pub fn forward(&self, output: &Tensor, bias: Option<View>, saved: [&Tensor; 2], momentum: f64) -> Result<()> {
        // Checked before the running averages move.
        self.check_vector("the bias", bias.as_ref())?;
        self.check_vector("the weight", self.weight.as_ref())?;
        if self.is_training {
            self.measure(saved, momentum)?;
        }
        if self.input.is_on_host() {
            let pass = host::batch_norm::Pass::new(&self.input, &self.statistics(saved)?, self.weight.as_ref())?;
            return pass.forward(&output.result_like(&self.input)?, bias.as_ref());
        }
        let bias = bias.map(|bias| self.spread("the bias", &bias)).transpose()?;
        let [mean, scale] = self.spread_statistics(saved)?;
        let scaled = self.weighted((self.input.expr() - mean) * scale)?;
        output.result_like(&self.input)?.assign(bias.into_iter().fold(scaled, |value, bias| value + bias))
    }

    /// For each channel, the sum of the gradient and of its product with the centred input. The parameters' gradients
    /// follow from those, and are added to what is `wanted`.
    fn projections(&self, wanted: &Gradients, gradient: &View, [mean, scale]: [&View; 2]) -> Result<[View; 2]> {
        let [channels] = self.channels();
        let both = self.input.accumulators(&[2, channels])?;
        let is_plain = |total: &View| {
            let is_apart = [&self.input, gradient, mean, scale].iter().all(|other| !other.overlaps(total));
            is_apart && total.is_contiguous() && total.dtype() == both.dtype()
        };
        let totals = wanted.weight.as_ref().zip(wanted.bias.as_ref());
        let totals = totals.filter(|(weight, bias)| is_plain(weight) && is_plain(bias) && !weight.overlaps(bias));
        let kernel = sums::projections(&self.input, gradient, mean)?.output(&both).uint(channels);
        let kernel = kernel.uint(totals.is_some().into()).number(wanted.scale).input(totals.and(Some(scale)));
        runtime::launch(kernel.update(totals.unzip().0).update(totals.unzip().1))?;

        let [sum, product] = [both.select(0, 0)?, both.select(0, 1)?];
        if totals.is_none() {
            for (total, part) in [(&wanted.weight, product.expr() * scale), (&wanted.bias, sum.expr())] {
                total.iter().try_for_each(|total| total.assign(total.expr() + part.clone() * wanted.scale))?;
            }
        }
        Ok([sum, product])
    }

    fn backward_on_host(&self, wanted: &Gradients, gradient: &View, statistics: &[View; 2]) -> Result<()> {
        let pass = host::batch_norm::Pass::new(&self.input, statistics, self.weight.as_ref())?;
        let projections = pass.projections(gradient)?;
        pass.accumulate([wanted.weight.as_ref(), wanted.bias.as_ref()], &projections, wanted.scale)?;
        let Some(grad_input) = wanted.input else { return Ok(()) };
        pass.backward(&grad_input.result_like(&self.input)?, gradient, self.is_training.then_some(&projections))
    }

    pub fn backward(&self, wanted: &Gradients, grad_output: &View, saved: [&Tensor; 2]) -> Result<()> {
        check_sizes("gradOutput", grad_output, self.input.sizes())?;
        for (name, sum) in [("gradWeight", &wanted.weight), ("gradBias", &wanted.bias)] {
            sum.iter().try_for_each(|sum| check_sizes(name, sum, &self.channels()))?;
        }
        let (gradient, [mean, scale]) = (grad_output.contiguous()?, self.statistics(saved)?);
        self.check_vector("the weight", self.weight.as_ref())?;
        if self.input.is_on_host() {
            return self.backward_on_host(wanted, &gradient, &[mean, scale]);
        }
        let spread = |vector: &View| self.spread("a statistic", vector);
        let factor = self.weighted(spread(&scale)?)?;

        let mut slope = gradient.expr();
        if self.is_training || wanted.weight.is_some() || wanted.bias.is_some() {
            let [sum, product] = self.projections(wanted, &gradient, [&mean, &scale])?;
            if self.is_training {
                let along = (self.input.expr() - spread(&mean)?) * spread(&product)? * spread(&scale)?.square();
                slope = slope - (spread(&sum)? + along) * (mean.len() as f64 / gradient.len() as f64);
            }
        }
        wanted.input.map_or(Ok(()), |grad_input| grad_input.result_like(&self.input)?.assign(slope * factor))
    }
}
