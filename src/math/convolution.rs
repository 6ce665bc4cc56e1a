//! `conv2`, `conv3`, `xcorr2` and `xcorr3`.

use smallvec::smallvec;

use crate::error::{Result, ensure, invalid};
use crate::op::{Convolution, Expr, Gather, Geometry};
use crate::runtime;
use crate::tensor::{Dims, Tensor, View};

pub struct Filtering {
    /// The number of spatial dimensions.
    pub rank: usize,
    /// A convolution turns its kernel around, and a cross-correlation does not.
    pub flips: bool,
    /// Whether every overlap of kernel and input gives an output, or only those where the kernel is wholly inside.
    pub is_full: bool,
}

impl Filtering {
    /// Of one picture and one kernel; of as many of each, in pairs; or of pictures and a bank of kernels for each output.
    pub fn run(&self, out: &Tensor, x: &View, kernel: &View) -> Result<()> {
        let (input, weight, groups) = match (x.rank().checked_sub(self.rank), kernel.rank().checked_sub(self.rank)) {
            (Some(0), Some(0)) => (x.unsqueeze(0)?, kernel.unsqueeze(0)?.unsqueeze(0)?, 1),
            (Some(1), Some(1)) => (x.clone(), kernel.unsqueeze(1)?, kernel.size(0)),
            (Some(1), Some(2)) => (x.clone(), kernel.clone(), 1),
            _ => {
                return Err(invalid!(
                    "an input of size {} does not go with a kernel of size {}",
                    x.shape(),
                    kernel.shape()
                ));
            }
        };
        let extent = &weight.sizes()[2..];
        ensure!(
            self.is_full || extent.iter().zip(&input.sizes()[1..]).all(|(kernel, input)| kernel <= input),
            "an input of size {} is smaller than a kernel of size {}",
            x.shape(),
            kernel.shape()
        );
        let padding: Dims = extent.iter().map(|size| if self.is_full { size - 1 } else { 0 }).collect();
        let strides: Dims = smallvec![1; self.rank];
        let (geometry, input) = (Geometry::new(&strides, &padding).grouped(groups), input.unsqueeze(0)?);
        let sizes = geometry.output_sizes(input.sizes(), weight.sizes())?;
        let weight = if self.flips { flipped(&weight)? } else { weight };
        let out = out.result(&sizes[sizes.len() - x.rank()..], x)?.reshape(&sizes)?;
        runtime::run(Convolution::forward(&out, &input, &weight, &geometry)?)
    }
}

/// Reverses every spatial dimension of a weight.
fn flipped(weight: &View) -> Result<View> {
    let filters = weight.size(0) * weight.size(1);
    let rows = weight.reshaped(&[filters, weight.len() / filters])?;
    let (reversed, order) = (rows.scratch(rows.sizes())?, rows.counters(&[rows.size(1)], rows.size(1))?);
    order.assign(rows.size(1) as f64 - Expr::position())?;
    runtime::run(Gather::new(&reversed, &rows, 1, &order.along(1, rows.sizes())?)?)?;
    reversed.reshape(weight.sizes())
}
