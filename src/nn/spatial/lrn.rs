//! Local response normalisation across planes.

use super::planes::{LONGEST, Planes, dense, finish, write};
use crate::error::{Result, ensure};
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
        let kernel = self.kernel("forward", input)?.number(self.k).input(&input.contiguous()?);
        let [output, scale] = Tensor::results([output, scale], [input.sizes(); 2], input)?;
        ensure!(!output.overlaps(&scale), "the output and the scale must be different tensors");
        finish(kernel, &output, false, |kernel, output| write(kernel.output(output), &scale))
    }

    pub fn backward(&self, input: &View, [output, scale, grad_output]: [&View; 3], grad_input: &Tensor) -> Result<()> {
        let mut kernel = self.kernel("backward", input)?;
        for (name, view) in [("input", input), ("output", output), ("scale", scale), ("gradOutput", grad_output)] {
            kernel = kernel.input(&dense(name, view, input.sizes())?);
        }
        write(kernel, &grad_input.result_like(input)?)
    }

    fn kernel(&self, entry: &'static str, input: &View) -> Result<Kernel> {
        let (area, planes) = (Planes::images(input.sizes(), 2)?.area(), input.size(input.rank() - 3));
        ensure!(self.size > 0, "the size must be greater than zero");
        ensure!(planes <= LONGEST, "an input of {} has too many planes: the limit is 2^28", input.shape());
        let runs = planes.div_ceil(RUN);
        let items = input.len() / planes * runs;
        let shape = [items, area, runs, planes, planes.min((self.size - 1) / 2), planes.min(self.size / 2)];
        let kernel = Kernel::new(LRN.program(), entry, Grid::Items(items));
        Ok(kernel.words(shape.map(|word| word as u32)).number(self.alpha / self.size as f64).number(self.beta))
    }
}
