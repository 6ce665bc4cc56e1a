//! Batch normalisation. Kernels make the sums; the rest is element-wise, and so fuses with the next layer.

use super::row_grid::{RowGrid, row_family};
use super::shapes::{around, check_sizes, conformed, dense};
use crate::error::{Result, ensure};
use crate::op::{Expr, Family, Fold, Kernel, Reduce};
use crate::runtime;
use crate::tensor::{Tensor, View};

static BATCH_NORM: Family = row_family!(new "batch normalisation": "batch_norm.cl");

/// How each channel is cut into parts: see the struct of this name in the kernels.
struct Planes {
    words: [u32; 10],
    parts: usize,
    rows: RowGrid,
}

impl Planes {
    /// Planes smaller than this are walked across the samples.
    const SMALL_PLANE: usize = 8;
    const LARGEST_PART: usize = 8192;
    const MEMBER_ELEMENTS: usize = 64;

    fn new(input: &View) -> Result<Self> {
        let [samples, channels, plane] = around(input, 1);
        let (of_samples, of_plane) = ((samples, channels * plane), (plane, 1));
        let ((lines, line_stride), (length, step), longest) = match plane < Self::SMALL_PLANE {
            true => (of_plane, of_samples, 64),
            false => (of_samples, of_plane, Self::LARGEST_PART),
        };
        let span = length.div_ceil(length.div_ceil(longest));
        let depth = (Self::LARGEST_PART / span).min(lines).clamp(1, 8);
        let parts = lines.div_ceil(depth) * length.div_ceil(span);
        // On a GPU, few work-items to a part spend little on barriers, and 32 still read whole cache lines.
        let width = (depth * span / Self::MEMBER_ELEMENTS).max(span.min(32));
        let rows = match step {
            1 => RowGrid::with_width(input, channels * parts, width)?,
            _ => RowGrid::new(input, channels * parts, span, step)?,
        };
        let words = [channels, plane, lines, line_stride, length, step, depth, span, parts, rows.width];
        Ok(Self { words: words.map(|word| word as u32), parts, rows })
    }
}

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

    /// A value for each channel, repeated over the input.
    fn spread(&self, name: &str, vector: &View) -> Result<Expr> {
        Ok(conformed(name, vector, &self.channels())?.along(1, self.input.sizes())?.into())
    }

    fn weighted(&self, value: Expr) -> Result<Expr> {
        let Some(weight) = &self.weight else { return Ok(value) };
        Ok(value * self.spread("the weight", weight)?)
    }

    /// The mean, and one over the standard deviation.
    fn statistics(&self, [mean, scale]: [&Tensor; 2]) -> Result<[View; 2]> {
        let [running_mean, variance] = &self.running;
        if !self.is_training {
            let scale = variance.accumulators(variance.sizes())?;
            scale.assign(1.0 / (variance.expr() + self.eps).sqrt())?;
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

        let planes = Planes::new(input)?;
        let partials = input.accumulators(&[3, channels, planes.parts])?;
        let parts = Kernel::new(BATCH_NORM.program(), "part_moments", planes.rows.grid);
        runtime::launch(parts.input(input).output(&partials).words(planes.words))?;
        let rows = RowGrid::new(input, channels, planes.parts, 1)?;
        let join = Kernel::new(BATCH_NORM.program(), "channel_moments", rows.grid).input(&partials);
        let join = join.output(&mean).output(&scale).update(vectors[2]).update(vectors[3]);
        runtime::launch(join.words(planes.words).uint(rows.width).number(momentum).number(self.eps))
    }

    pub fn forward(&self, output: &Tensor, bias: Option<View>, saved: [&Tensor; 2], momentum: f64) -> Result<()> {
        // Checked before the running averages move.
        let (bias, _) = (bias.map(|bias| self.spread("the bias", &bias)).transpose()?, self.weighted(1.0.into())?);
        if self.is_training {
            self.measure(saved, momentum)?;
        }
        let [mean, scale] = self.statistics(saved)?;
        let centred = self.input.expr() - self.spread("the mean", &mean)?;
        let scaled = self.weighted(centred * self.spread("the deviation", &scale)?)?;
        output.result_like(&self.input)?.assign(bias.into_iter().fold(scaled, |value, bias| value + bias))
    }

    /// For each channel, the sum of the gradient and of its product with the centred input.
    fn projections(&self, gradient: &View, mean: &View) -> Result<[View; 2]> {
        let (planes, [channels]) = (Planes::new(&self.input)?, self.channels());
        let (partials, sums) =
            (mean.accumulators(&[2, channels, planes.parts])?, mean.accumulators(&[2, channels, 1])?);
        let kernel = Kernel::new(BATCH_NORM.program(), "part_projections", planes.rows.grid).input(&self.input);
        runtime::launch(kernel.input(gradient).input(mean).output(&partials).words(planes.words))?;
        runtime::run(Reduce::new(Fold::Sum, &sums, &partials)?)?;
        Ok([sums.select(0, 0)?, sums.select(0, 1)?])
    }

    pub fn backward(&self, wanted: &Gradients, grad_output: &View, saved: [&Tensor; 2]) -> Result<()> {
        check_sizes("gradOutput", grad_output, self.input.sizes())?;
        for (name, sum) in [("gradWeight", &wanted.weight), ("gradBias", &wanted.bias)] {
            sum.iter().try_for_each(|sum| check_sizes(name, sum, &self.channels()))?;
        }
        let (gradient, [mean, scale]) = (grad_output.contiguous()?, self.statistics(saved)?);
        let spread = |vector: &View| self.spread("a statistic", vector);
        let factor = self.weighted(spread(&scale)?)?;

        let mut slope = gradient.expr();
        if self.is_training || wanted.weight.is_some() || wanted.bias.is_some() {
            let [sum, product] = self.projections(&gradient, &mean)?;
            for (total, part) in [(&wanted.weight, product.expr() * &scale), (&wanted.bias, sum.expr())] {
                total.iter().try_for_each(|total| total.assign(total.expr() + part.clone() * wanted.scale))?;
            }
            if self.is_training {
                let along = (self.input.expr() - spread(&mean)?) * spread(&product)? * spread(&scale)?.square();
                slope = slope - (spread(&sum)? + along) * (mean.len() as f64 / gradient.len() as f64);
            }
        }
        wanted.input.map_or(Ok(()), |grad_input| grad_input.result_like(&self.input)?.assign(slope * factor))
    }
}
