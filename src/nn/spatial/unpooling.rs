//! Puts values back where a maximum pooling found them.

use super::planes::{Planes, dense, finish};
use crate::error::Result;
use crate::op::{Family, Grid, Kernel};
use crate::runtime;
use crate::tensor::{Tensor, View};

static UNPOOLING: Family = Family::new("unpooling", &[include_str!("../../../kernels/spatial/unpooling.cl")]);

const FAULT: &str = "nn max unpooling: index";

/// A kernel over the indices, with its arguments as far as those; and the planes that they point into.
fn over_indices(entry: &'static str, input: &View, indices: &View, extent: &[usize]) -> Result<(Kernel, Planes)> {
    let small = Planes::images(input.sizes(), extent.len())?;
    let large = small.resized(extent)?;
    large.check_indexable()?;
    let kernel = Kernel::new(UNPOOLING.program(), entry, Grid::Items(input.len())).uint(input.len());
    Ok((kernel.uint(small.area()).uint(large.area()).input(&dense("indices", indices, input.sizes())?), large))
}

/// `extent` is the output's spatial sizes.
pub fn forward(input: &View, indices: &View, extent: &[usize], output: &Tensor) -> Result<()> {
    let (claim, large) = over_indices("claim", input, indices, extent)?;
    let input = input.contiguous()?;
    output.result(&large.sizes, &input)?.write_densely(false, &[&input, indices], |output| {
        output.assign(0.0)?;
        runtime::launch(claim.update(output).faults(FAULT))?;
        let resolve = Kernel::new(UNPOOLING.program(), "resolve", Grid::Items(output.len()));
        runtime::launch(resolve.uint(output.len()).input(&input).update(output))
    })
}

pub fn backward(input: &View, indices: &View, extent: &[usize], grad_output: &View, grad_input: &Tensor) -> Result<()> {
    let (kernel, large) = over_indices("backward", input, indices, extent)?;
    let kernel = kernel.input(&dense("gradOutput", grad_output, &large.sizes)?);
    finish(kernel, &grad_input.result_like(input)?, false, |kernel, grad_input| {
        runtime::launch(kernel.output(grad_input).faults(FAULT))
    })
}
