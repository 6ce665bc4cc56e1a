//! Bilinear sampling of images at the points of a grid.

use super::host::sampler as host;
use super::planes::{Planes, dense, write};
use crate::error::{Result, ensure};
use crate::op::{Family, Grid, Kernel};
use crate::runtime;
use crate::tensor::{Tensor, View};

static SAMPLER: Family = Family::without_halves("sampler", &[include_str!("../../../kernels/spatial/sampler.cl")]);

fn output_planes(input: &View, grid: &View) -> Result<Planes> {
    ensure!(
        input.rank() == 4 && grid.rank() == 4 && grid.size(0) == input.size(0) && grid.size(3) == 2,
        "expected an input of batch x planes x height x width and a grid of batch x rows x columns x 2, got {} and {}",
        input.shape(),
        grid.shape()
    );
    Planes::images(input.sizes(), 2)?.resized(&grid.sizes()[1..3])
}

fn kernel(entry: &'static str, items: usize, input: &View, grid: &View) -> Kernel {
    let shape = [input.size(1), grid.size(1) * grid.size(2), input.size(2), input.size(3)];
    Kernel::new(SAMPLER.program(), entry, Grid::Items(items)).uint(items).words(shape.map(|n| n as u32)).input(grid)
}

pub fn forward(input: &View, grid: &View, output: &Tensor) -> Result<()> {
    let output = output.result(&output_planes(input, grid)?.sizes, input)?;
    if input.is_on_host() {
        return host::forward(input, grid, &output);
    }
    write(kernel("forward", output.len(), input, &grid.contiguous()?).input(&input.contiguous()?), &output)
}

pub fn backward(input: &View, grid: &View, grad_output: &View, grad_input: &Tensor, grad_grid: &Tensor) -> Result<()> {
    let planes = output_planes(input, grid)?;
    let grad_output = dense("gradOutput", grad_output, &planes.sizes)?;
    let (input, grid) = (input.contiguous()?, grid.contiguous()?);
    let [grad_input, grad_grid] = Tensor::results([grad_input, grad_grid], [input.sizes(), grid.sizes()], &input)?;
    if input.is_on_host() {
        return host::backward(&input, &grid, &grad_output, &grad_input, &grad_grid);
    }
    grad_input.write_densely(false, &[&input, &grid, &grad_output, &grad_grid], |grad_input| {
        grad_input.assign(0.0)?;
        runtime::launch(kernel("grad_input", planes.count(), &input, &grid).input(&grad_output).update(grad_input))?;
        write(kernel("grad_grid", grid.len() / 2, &input, &grid).input(&input).input(&grad_output), &grad_grid)
    })
}
