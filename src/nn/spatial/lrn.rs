//! Local response normalisation across planes.

use super::host::lrn as host;
use super::planes::{LONGEST, Planes, finish, write};
use crate::error::{Result, ensure};
use crate::nn::shapes::check_sizes;
use crate::op::{Family, Grid, Kernel};
use crate::tensor::{Tensor, View};

static LRN: Family = Family::without_halves("lrn", &[include_str!("../../../kernels/spatial/lrn.cl")]);

/// The planes of one work-item: a `float8`.
const RUN: usize = 8;

/// `output = input / scale^beta`, where `scale = k + alpha * ` the mean square over `size` neighbouring planes.
pub struct Lrn {
    pub size: usize,
    pub alpha: f64,
    pub beta: f64,
    pub k: f64,
}

impl Lrn {
    pub fn forward(&self, input: &View, output: &Tensor, scale: &Tensor) -> Result<()> {
        self.check(input)?;
        let [output, scale] = Tensor::results([output, scale], [input.sizes(); 2], input)?;
        ensure!(!output.overlaps(&scale), "the output and the scale must be different tensors");
        if input.is_on_host() {
            return host::forward(self, input, &output, &scale);
        }
        let kernel = self.kernel("forward", input).number(self.k).input(&input.contiguous()?);
        finish(kernel, &output, false, |kernel, output| write(kernel.output(output), &scale))
    }

    pub fn backward(&self, input: &View, [output, scale, grad_output]: [&View; 3], grad_input: &Tensor) -> Result<()> {
        self.check(input)?;
        for (name, view) in [("output", output), ("scale", scale), ("gradOutput", grad_output)] {
            check_sizes(name, view, input.sizes())?;
        }
        let (inputs, grad_input) = ([input, output, scale, grad_output], grad_input.result_like(input)?);
        if input.is_on_host() {
            return host::backward(self, inputs, &grad_input);
        }
        let mut kernel = self.kernel("backward", input);
        for view in inputs {
            kernel = kernel.input(&view.contiguous()?);
        }
        write(kernel, &grad_input)
    }

    fn check(&self, input: &View) -> Result<()> {
        Planes::images(input.sizes(), 2)?;
        ensure!(self.size > 0, "the size must be greater than zero");
        let planes = input.size(input.rank() - 3);
        ensure!(planes <= LONGEST, "an input of {} has too many planes: the limit is 2^28", input.shape());
        Ok(())
    }

    fn kernel(&self, entry: &'static str, input: &View) -> Kernel {
        let last = &input.sizes()[input.rank() - 3..];
        let (planes, area) = (last[0], last[1] * last[2]);
        let runs = planes.div_ceil(RUN);
        let items = input.len() / planes * runs;
        let shape = [items, area, runs, planes, planes.min((self.size - 1) / 2), planes.min(self.size / 2)];
        let kernel = Kernel::new(LRN.program(), entry, Grid::Items(items));
        kernel.words(shape.map(|word| word as u32)).number(self.alpha / self.size as f64).number(self.beta)
    }
}
