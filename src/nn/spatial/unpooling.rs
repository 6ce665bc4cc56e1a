//! Puts values back where a maximum pooling found them.

use super::host::unpooling as host;
use super::planes::{Planes, dense, finish};
use crate::error::Result;
use crate::nn::shapes::check_sizes;
use crate::op::{Access, Family, Grid, Kernel, TypeOf, check_indexable};
use crate::runtime;
use crate::tensor::{Class, DType, Tensor, View};

static UNPOOLING: Family = Family::new("unpooling", &[include_str!("../../../kernels/spatial/unpooling.cl")]);

pub(super) const FAULT: &str = "nn max unpooling: index";

/// The planes that the indices point into.
fn large_planes(input: &View, indices: &View, extent: &[usize]) -> Result<Planes> {
    let large = Planes::images(input.sizes(), extent.len())?.resized(extent)?;
    check_indexable(Class::of(indices.dtype(), indices.place()), large.area())?;
    check_sizes("indices", indices, input.sizes()).map(|()| large)
}

/// A kernel over the indices, with its arguments as far as those.
fn over_indices(entry: &'static str, indices: &View, large: &Planes) -> Result<Kernel> {
    let kernel = Kernel::new(UNPOOLING.program(), entry, Grid::Items(indices.len())).uint(indices.len());
    Ok(kernel.uint(indices.len() / large.count()).uint(large.area()).indices(&indices.contiguous()?))
}

/// `extent` is the output's spatial sizes.
pub fn forward(input: &View, indices: &View, extent: &[usize], output: &Tensor) -> Result<()> {
    let large = large_planes(input, indices, extent)?;
    let output = output.result(&large.sizes, input)?;
    if input.is_on_host() {
        return host::forward(&large, input, indices, &output);
    }
    let (claim, input) = (over_indices("claim", indices, &large)?, input.contiguous()?);
    output.write_densely(false, &[&input, indices], |output| {
        // The kernels use these as integers, whose zero is that of a float.
        let claims = runtime::scratch(DType::Float, output.place(), output.sizes())?;
        claims.assign(0.0)?;
        runtime::launch(claim.tensor(&claims, Access::Update, TypeOf::Itself).faults(FAULT))?;
        let resolve = Kernel::new(UNPOOLING.program(), "resolve", Grid::Items(output.len()));
        runtime::launch(
            resolve.uint(output.len()).tensor(&claims, Access::Read, TypeOf::Itself).input(&input).output(output),
        )
    })
}

pub fn backward(input: &View, indices: &View, extent: &[usize], grad_output: &View, grad_input: &Tensor) -> Result<()> {
    let large = large_planes(input, indices, extent)?;
    let (grad_output, grad_input) = (dense("gradOutput", grad_output, &large.sizes)?, grad_input.result_like(input)?);
    if input.is_on_host() {
        return host::backward(&large, &grad_output, indices, &grad_input);
    }
    let kernel = over_indices("backward", indices, &large)?.input(&grad_output);
    finish(kernel, &grad_input, false, |kernel, grad_input| runtime::launch(kernel.output(grad_input).faults(FAULT)))
}
