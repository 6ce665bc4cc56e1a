//! MultiMarginCriterion and MultiLabelMarginCriterion.

use super::criteria::total;
use super::host::margins::Shares;
use super::row_grid::{RowGrid, row_family};
use super::shapes::{dense, first_if_unbatched};
use crate::error::{Result, ensure};
use crate::math::checks::check_exact_indices;
use crate::op::{Family, Grid, Kernel};
use crate::runtime;
use crate::tensor::{Tensor, View};

static MARGINS: Family = row_family!(without_halves "margins": "margins.cl");

pub enum Hinge<'a> {
    /// One right class for each sample.
    Single { power: f64, margin: f64, weights: Option<View> },
    /// A list of them, ended by 0. `is_target` is set to mark the classes listed.
    Multiple { is_target: Option<&'a Tensor> },
}

pub struct Margins<'a> {
    pub hinge: Hinge<'a>,
    pub input: View,
    pub target: View,
    pub averages: bool,
    /// The 2016 fork of nn always sums over the samples, and takes `averages` to be about the classes.
    pub is_legacy: bool,
}

impl Margins<'_> {
    pub fn forward(&self, output: &Tensor) -> Result<()> {
        runtime::run(total(output, &self.shares(false)?)?)
    }

    pub fn backward(&self, grad_input: &Tensor) -> Result<()> {
        let slopes = self.shares(true)?;
        grad_input.result_like(&self.input)?.assign(slopes)
    }

    /// For each score, its part of the loss or the derivative by it.
    fn shares(&self, is_gradient: bool) -> Result<View> {
        let input = &self.input;
        ensure!((1..=2).contains(&input.rank()), "the input must have 1 or 2 dimensions, not size {}", input.shape());
        let (scores, result) = (input.contiguous()?, input.accumulators(input.sizes())?);
        let (elements, classes) = (input.len(), input.size(input.rank() - 1));
        let [summed, averaged] = if self.is_legacy { [1, classes] } else { [classes, elements] };
        let (samples, scale) = (elements / classes, 1.0 / if self.averages { averaged } else { summed } as f64);
        check_exact_indices(&self.target, classes)?;

        let on_host = Shares { result: &result, scores: &scores, classes, scale, is_gradient };
        match &self.hinge {
            Hinge::Single { power, margin, weights } => {
                const SITE: &str = "nn.MultiMarginCriterion: target";
                ensure!(*power == 1.0 || *power == 2.0, "p must be 1 or 2, not {power}");
                let targets = dense("the target", &first_if_unbatched(&self.target, input)?, &[samples])?;
                let weights = weights.as_ref().map(|weights| dense("the weights", weights, &[classes])).transpose()?;
                if input.is_on_host() {
                    on_host.single(&targets, weights.as_ref(), *margin, *power == 2.0, SITE)?;
                    return Ok(result);
                }
                let spread = RowGrid::new(input, samples, classes, 1)?;
                let kernel =
                    Kernel::new(MARGINS.program(), "multi_margin", spread.grid).input(&scores).indices(&targets);
                let kernel =
                    kernel.input(weights.as_ref()).output(&result).uint(samples).uint(classes).uint(spread.width);
                let kernel =
                    kernel.uint(weights.is_some().into()).uint((*power == 2.0).into()).uint(is_gradient.into());
                runtime::launch(kernel.number(*margin).number(scale).faults(SITE))?;
            }
            Hinge::Multiple { is_target } => {
                const SITE: &str = "nn.MultiLabelMarginCriterion: target";
                let (labels, counts) =
                    (dense("the target", &self.target, input.sizes())?, input.accumulators(input.sizes())?);
                if input.is_on_host() {
                    on_host.multiple(&labels, &counts, SITE)?;
                } else {
                    let kernel = |entry| Kernel::new(MARGINS.program(), entry, Grid::Items(elements));
                    let count = kernel("count_labels").indices(&labels).output(&counts).uint(elements).uint(classes);
                    runtime::launch(count.faults(SITE))?;
                    let hinge =
                        kernel("multi_label_margin").input(&scores).indices(&labels).input(&counts).output(&result);
                    runtime::launch(
                        hinge.uint(elements).uint(classes).uint(is_gradient.into()).number(scale).faults(SITE),
                    )?;
                }
                if let Some(is_target) = is_target.filter(|_| !is_gradient) {
                    is_target.result_like(input)?.assign(counts.expr().min(1.0))?;
                }
            }
        }
        Ok(result)
    }
}
