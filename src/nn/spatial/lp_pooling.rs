//! The p-norm of windows that slide along the features.

use smallvec::smallvec;

use super::{Divisor, Planes, Sliding, Windows};
use crate::error::{Result, ensure};
use crate::nn::shapes::check_sizes;
use crate::tensor::{Dims, Tensor, View};

pub struct LpPooling {
    windows: Windows,
    output: Dims,
    power: f64,
}

impl LpPooling {
    pub fn new(input: &View, power: f64, width: usize, stride: usize, is_batch: bool) -> Result<Self> {
        let dim = usize::from(is_batch);
        ensure!(
            (dim + 1..=dim + 3).contains(&input.rank()),
            "expected an input of {} to {} dimensions, got {}",
            dim + 1,
            dim + 3,
            input.shape()
        );
        let (samples, rest) = (input.sizes()[..dim].iter().product(), input.sizes()[dim + 1..].iter().product());
        let sliding = Sliding {
            sizes: smallvec![width],
            strides: smallvec![stride],
            padding: smallvec![0],
            dilation: smallvec![1],
        };
        let planes = Planes::sequences(&[samples, input.size(dim), rest])?;
        let windows = Windows::regular(planes, sliding.over_features(), false)?;
        let mut output = Dims::from(input.sizes());
        output[dim] = windows.output.extent()[0];
        Ok(Self { windows, output, power })
    }

    pub fn forward(&self, input: &View, output: &Tensor) -> Result<()> {
        let sums = self.windows.sums(&input.computed(input.expr().pow(self.power))?)?;
        output.result(&self.output, input)?.assign(sums.expr().pow(1.0 / self.power))
    }

    /// A window whose norm is zero passes no gradient.
    pub fn backward(&self, input: &View, output: &View, grad_output: &View, grad_input: &Tensor) -> Result<()> {
        check_sizes("output", output, &self.output)?;
        check_sizes("gradOutput", grad_output, &self.output)?;
        let shares = output.expr().choose(grad_output.expr() * output.expr().pow(1.0 - self.power), 0.0);
        let sums = input.scratch(input.sizes())?;
        self.windows.spread_into(Divisor::One, &output.computed(shares)?, &sums)?;
        grad_input.result_like(input)?.assign(sums.expr().choose(sums.expr() * input.expr().pow(self.power - 1.0), 0.0))
    }
}
