//! Puts values back where a maximum pooling found them.

use super::planes::{Planes, dense, finish};
use crate::error::Result;
use crate::op::{Access, Family, Grid, Kernel, TypeOf, check_indexable};
use crate::runtime;
use crate::tensor::{Class, DType, Tensor, View};

static UNPOOLING: Family = Family::new("unpooling", &[include_str!("../../../kernels/spatial/unpooling.cl")]);

const FAULT: &str = "nn max unpooling: index";

/// A kernel over the indices, with its arguments as far as those; and the planes that they point into.
fn over_indices(entry: &'static str, input: &View, indices: &View, extent: &[usize]) -> Result<(Kernel, Planes)> {
    let small = Planes::images(input.sizes(), extent.len())?;
    let large = small.resized(extent)?;
    check_indexable(Class::of(indices.dtype(), indices.place()), large.area())?;
    let kernel = Kernel::new(UNPOOLING.program(), entry, Grid::Items(input.len())).uint(input.len());
    Ok((kernel.uint(small.area()).uint(large.area()).indices(&dense("indices", indices, input.sizes())?), large))
}

/// `extent` is the output's spatial sizes.
pub fn forward(input: &View, indices: &View, extent: &[usize], output: &Tensor) -> Result<()> {
    let (claim, large) = over_indices("claim", input, indices, extent)?;
    let input = input.contiguous()?;
    output.result(&large.sizes, &input)?.write_densely(false, &[&input, indices], |output| {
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
    let (kernel, large) = over_indices("backward", input, indices, extent)?;
    let kernel = kernel.input(&dense("gradOutput", grad_output, &large.sizes)?);
    finish(kernel, &grad_input.result_like(input)?, false, |kernel, grad_input| {
        runtime::launch(kernel.output(grad_input).faults(FAULT))
    })
}
