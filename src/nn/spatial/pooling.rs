//! Maximum and average pooling.

use super::Windows;
use super::host::pooling as host;
use super::planes::{dense, finish, write};
use crate::error::{Result, ensure};
use crate::op::{Fold, Reduce, check_indexable};
use crate::runtime;
use crate::tensor::{Class, Tensor, View};

pub(super) const INDEX_FAULT: &str = "nn max pooling: index";

/// What the sum of a window is divided by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Divisor {
    One,
    PaddedSize,
    Size,
}

impl Windows {
    /// `indices` gets the position of each maximum in its plane, from 1. Fractional windows need `samples`.
    pub fn maximum(&self, input: &View, samples: Option<&View>, output: &Tensor, indices: &Tensor) -> Result<()> {
        check_indexable(indices.class, self.input.area())?;
        let needed = if self.is_fractional() { self.input.count() * self.input.extent().len() } else { 0 };
        let given = samples.map_or(0, |samples| samples.len());
        ensure!(given == needed, "expected {needed} random samples, one for each plane and dimension, got {given}");
        let (input, samples) = (input.contiguous()?, samples.map(View::contiguous).transpose()?);
        let [output, indices] = Tensor::results([output, indices], [&self.output.sizes; 2], &input)?;
        ensure!(!output.overlaps(&indices), "the output and the indices must be different tensors");
        if input.is_on_host() {
            return host::maximum(self, &input, samples.as_ref(), &output, &indices);
        }
        let kernel = self.kernel("max_forward", true, &input)?.input(samples.as_ref()).input(&input);
        finish(kernel, &output, false, |kernel, output| {
            finish(kernel.output(output), &indices, false, |kernel, indices| {
                runtime::launch(kernel.output_indices(indices))
            })
        })
    }

    pub fn maximum_gradient(&self, grad_output: &View, indices: &View, grad_input: &Tensor) -> Result<()> {
        check_indexable(Class::of(indices.dtype(), indices.place()), self.input.area())?;
        let grad_output = dense("gradOutput", grad_output, &self.output.sizes)?;
        let indices = dense("indices", indices, &self.output.sizes)?;
        let grad_input = grad_input.result(&self.input.sizes, &grad_output)?;
        if grad_output.is_on_host() {
            return host::maximum_gradient(self, &grad_output, &indices, &grad_input);
        }
        let kernel = self.kernel("max_backward", false, &grad_output)?.indices(&indices).input(&grad_output);
        finish(kernel, &grad_input, false, |kernel, grad_input| {
            runtime::launch(kernel.output(grad_input).faults(INDEX_FAULT))
        })
    }

    /// Turns the indices of maxima on a device into all their rows and then all their columns, within their windows.
    pub fn to_rows_and_columns(&self, positions: &View, indices: &Tensor) -> Result<()> {
        let positions = dense("indices", positions, &self.output.sizes)?;
        let indices = indices.result(&[&[2], &self.output.sizes[..]].concat(), &positions)?;
        let kernel = self.kernel("to_rows_and_columns", true, &positions)?.indices(&positions);
        finish(kernel, &indices, false, |kernel, indices| {
            runtime::launch(kernel.output_indices(&indices.select(0, 0)?).output_indices(&indices.select(0, 1)?))
        })
    }

    /// The inverse of [`Self::to_rows_and_columns`].
    pub fn to_positions(&self, indices: &View) -> Result<View> {
        let indices = dense("indices", indices, &[&[2], &self.output.sizes[..]].concat())?;
        check_indexable(Class::of(indices.dtype(), indices.place()), self.input.area())?;
        let (rows, columns) = (indices.select(0, 0)?, indices.select(0, 1)?);
        let positions = indices.scratch(&self.output.sizes)?;
        let kernel = self.kernel("to_positions", true, &indices)?.indices(&rows).indices(&columns);
        runtime::launch(kernel.output_indices(&positions)).map(|()| positions)
    }

    pub fn average(&self, divisor: Divisor, input: &View, output: &Tensor) -> Result<()> {
        self.sum_into(divisor, input, &output.result(&self.output.sizes, input)?)
    }

    pub fn average_gradient(&self, divisor: Divisor, grad_output: &View, grad_input: &Tensor) -> Result<()> {
        let grad_output = dense("gradOutput", grad_output, &self.output.sizes)?;
        self.spread_into(divisor, &grad_output, &grad_input.result(&self.input.sizes, &grad_output)?)
    }

    /// The sum of each window, in a new view.
    pub(super) fn sums(&self, input: &View) -> Result<View> {
        let sums = input.scratch(&self.output.sizes)?;
        self.sum_into(Divisor::One, input, &sums).map(|()| sums)
    }

    fn sum_into(&self, divisor: Divisor, input: &View, output: &View) -> Result<()> {
        // A reduction shares each plane between many work-items.
        if self.is_whole() && input.sizes() == &self.input.sizes[..] {
            let count = if divisor == Divisor::One { 1 } else { self.input.area() };
            return runtime::run(Reduce::new(Fold::Sum, output, input)?.scaled(1.0 / count as f64, 0.0));
        }
        if input.is_on_host() {
            return host::sum(self, divisor, input, output);
        }
        write(self.kernel("sum_forward", true, input)?.int(divisor as i32).input(&input.contiguous()?), output)
    }

    /// Each input gets the sum of the dense `shares` of the windows that hold it.
    pub(super) fn spread_into(&self, divisor: Divisor, shares: &View, result: &View) -> Result<()> {
        if shares.is_on_host() {
            return host::spread(self, divisor, shares, result);
        }
        write(self.kernel("sum_backward", false, shares)?.int(divisor as i32).input(shares), result)
    }
}
