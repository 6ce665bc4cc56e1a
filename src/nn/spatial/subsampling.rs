//! Sum pooling, with a learnt gain and bias for each plane or feature.

use super::convolution::accumulate_along;
use super::{Divisor, Windows};
use crate::error::Result;
use crate::nn::shapes::check_sizes;
use crate::tensor::{Tensor, View};

pub struct Subsampling {
    pub windows: Windows,
    /// The dimension that the parameters run along.
    pub dim: usize,
}

impl Subsampling {
    /// A parameter, repeated to the size of the output.
    fn repeated(&self, name: &str, parameter: &View) -> Result<View> {
        let sizes = &self.windows.output.sizes;
        check_sizes(name, parameter, &[sizes[self.dim]])?;
        parameter.along(self.dim, sizes)
    }

    pub fn forward(&self, input: &View, weight: &View, bias: &View, output: &Tensor) -> Result<()> {
        let (weight, bias) = (self.repeated("weight", weight)?, self.repeated("bias", bias)?);
        let sums = self.windows.sums(input)?;
        output.result_like(&sums)?.assign(sums.expr() * weight + bias)
    }

    pub fn grad_input(&self, grad_output: &View, weight: &View, grad_input: &Tensor) -> Result<()> {
        check_sizes("gradOutput", grad_output, &self.windows.output.sizes)?;
        let shares = grad_output.computed(grad_output.expr() * self.repeated("weight", weight)?)?;
        self.windows.spread_into(Divisor::One, &shares, &grad_input.result(&self.windows.input.sizes, &shares)?)
    }

    pub fn accumulate(&self, input: &View, grad_output: &View, scale: f64, weight: &View, bias: &View) -> Result<()> {
        check_sizes("gradOutput", grad_output, &self.windows.output.sizes)?;
        self.repeated("gradWeight", weight).and(self.repeated("gradBias", bias))?;
        let products = self.windows.sums(input)?;
        products.assign(products.expr() * grad_output)?;
        accumulate_along(weight, self.dim, scale, &products)?;
        accumulate_along(bias, self.dim, scale, grad_output)
    }
}
