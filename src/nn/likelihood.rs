//! ClassNLLCriterion and its spatial form: one launch each way.

use super::host::likelihood::Targets;
use super::row_grid::RowGrid;
use super::shapes::{around, dense, first_if_unbatched};
use super::softmax::CLASSIFIER;
use crate::error::{Result, ensure};
use crate::math::checks::check_exact_indices;
use crate::op::{Access, Fold, Kernel, KernelPair, Reduce, TypeOf};
use crate::runtime;
use crate::tensor::{Tensor, View};

/// More samples than this are summed in parts.
const CHUNK: usize = 8192;

static WITH_SOFTMAX: KernelPair = KernelPair { second: "softmax_gradient", entry: "likelihood_softmax_gradient" };

pub struct Likelihood {
    /// Starts the message about a target that is out of range.
    pub site: &'static str,
    pub is_spatial: bool,
    pub input: View,
    pub target: View,
    pub weights: Option<View>,
    pub averages: bool,
    /// Samples with this target do not count; NaN matches none.
    pub ignored: f64,
}

/// The checked and contiguous operands.
struct Samples {
    targets: View,
    weights: Option<View>,
    classes: usize,
    inner: usize,
    job: [u32; 7],
    /// `None` if no target can be out of range.
    site: Option<&'static str>,
}

impl Likelihood {
    fn samples(&self) -> Result<Samples> {
        let (input, rank) = (&self.input, self.input.rank());
        if self.is_spatial {
            ensure!(rank == 4, "the input must be batch x classes x height x width, not {}", input.shape());
            super::shapes::check_sizes("the target", &self.target, &[input.size(0), input.size(2), input.size(3)])?;
        } else {
            ensure!(rank == 1 || rank == 2, "the input must have 1 or 2 dimensions, not size {}", input.shape());
        }
        let [outer, classes, inner] = around(input, usize::from(rank > 1));
        let targets = dense("the target", &first_if_unbatched(&self.target, input)?, &[outer * inner])?;
        check_exact_indices(&targets, classes)?;
        let weights = self.weights.as_ref().map(|weights| dense("the weights", weights, &[classes])).transpose()?;
        let [a, b, c] = [targets.len(), classes, inner].map(|word| word as u32);
        let (ignores, ignored) = (self.ignored.is_finite().into(), self.ignored as i32 as u32);
        let job = [a, b, c, weights.is_some().into(), self.averages.into(), ignores, ignored];
        let is_good = |target: f64| (1.0..=classes as f64).contains(&target) || target == self.ignored;
        let site = (targets.is_on_host() || !targets.is_known_to(is_good)).then_some(self.site);
        Ok(Samples { targets, weights, classes, inner, job, site })
    }

    fn on_host<'a>(&self, samples: &'a Samples) -> Targets<'a> {
        let Samples { targets, weights, classes, inner, .. } = samples;
        let (weights, ignored) = (weights.as_ref(), self.ignored);
        Targets { targets, weights, classes: *classes, inner: *inner, ignored, site: self.site }
    }

    pub fn forward(&self, loss: &Tensor, total_weight: &Tensor) -> Result<()> {
        let (samples, scores) = (self.samples()?, self.input.contiguous()?);
        let [loss, total] = Tensor::results([loss, total_weight], [&[1]; 2], &scores)?;
        ensure!(!loss.overlaps(&total), "the output and the total weight must be different tensors");
        if scores.is_on_host() {
            return self.on_host(&samples).loss([&loss, &total], &scores, self.averages);
        }
        let (count, parts) = (samples.targets.len(), samples.targets.len().div_ceil(CHUNK));
        let spread = RowGrid::new(&scores, parts, 4 * count.min(CHUNK), 1)?;
        let launch = |loss: &View, total: &View| {
            let kernel = Kernel::new(CLASSIFIER.program(), "likelihood", spread.grid).input(&scores);
            let kernel = kernel.indices(&samples.targets).input(samples.weights.as_ref()).output(loss).output(total);
            runtime::launch(kernel.words(samples.job).uint(parts).uint(CHUNK).uint(spread.width).faults(samples.site))
        };
        if parts == 1 {
            return launch(&loss, &total);
        }
        let (losses, totals) = (scores.accumulators(&[parts])?, scores.accumulators(&[parts])?);
        launch(&losses, &totals)?;
        let (sum, mass) = (losses.scratch(&[1])?, losses.scratch(&[1])?);
        runtime::run(Reduce::new(Fold::Sum, &sum, &losses)?)?;
        runtime::run(Reduce::new(Fold::Sum, &mass, &totals)?)?;
        total.assign(&mass)?;
        loss.assign(if self.averages { sum.expr() / mass.expr().choose(&mass, 1.0) } else { sum.into() })
    }

    pub fn backward(&self, grad_input: &Tensor, total_weight: &View) -> Result<()> {
        let (samples, total) = (self.samples()?, dense("the total weight", total_weight, &[1])?);
        let total = total.converted(self.input.dtype().widened())?;
        let inputs: Vec<&View> = [&samples.targets, &total].into_iter().chain(&samples.weights).collect();
        grad_input.result_like(&self.input)?.write_densely(false, &inputs, |gradient| {
            if gradient.is_on_host() {
                return self.on_host(&samples).gradient(gradient, total.first()?, self.averages);
            }
            let spread = RowGrid::new(&total, samples.targets.len(), samples.classes, samples.inner)?;
            let kernel =
                Kernel::new(CLASSIFIER.program(), "likelihood_gradient", spread.grid).indices(&samples.targets);
            let kernel =
                kernel.input(samples.weights.as_ref()).tensor(&total, Access::Read, TypeOf::Itself).output(gradient);
            runtime::launch(
                kernel.words(samples.job).uint(spread.width).faults(samples.site).joining(Some(&WITH_SOFTMAX)),
            )
        })
    }
}
