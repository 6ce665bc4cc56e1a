//! What the Winograd and the direct kernels share: the host's half of kernels/convolution/images.cl.

use crate::op::{Access, Convolution, Kernel, Pass, TypeOf};
use crate::tensor::View;

/// A [`crate::op::Family`] of the kernels in this file of kernels/convolution.
macro_rules! image_family {
    ($name:literal, $file:literal) => {
        $crate::op::Family::new(
            $name,
            &[
                include_str!("../../../kernels/map/unattached.cl"),
                include_str!("../../../kernels/lanes.cl"),
                include_str!("../../../kernels/convolution/images.cl"),
                include_str!(concat!("../../../kernels/convolution/", $file)),
            ],
        )
    };
}

pub(super) use image_family;

/// Whether it is in two dimensions, on real numbers, with contiguous rows and no dilation.
pub fn are_plain(op: &Convolution) -> bool {
    const MOST_PADDING: usize = 1 << 16;
    op.geometry.dilation[..] == [1, 1]
        && op.geometry.padding.iter().all(|&padding| padding <= MOST_PADDING)
        && !op.input.dtype().is_integer()
        && [&op.input, &op.output].iter().all(|view| view.stride(3) == 1 || view.size(3) == 1)
}

/// The kernels' `Images`.
pub fn describe(view: &View) -> [u32; 6] {
    let span = view.end() - view.offset();
    [view.size(2), view.size(3), view.stride(0), view.stride(1), view.stride(2), span].map(|word| word as u32)
}

/// A forward pass, or with a stride of 1 a gradInput, which is the same with flipped filters.
pub struct Sliding<'a> {
    pub source: &'a View,
    /// The row and the column of the source where the first window starts.
    pub corner: [i32; 2],
    /// Where the first tap is within a filter, and the steps to the next row of taps and to the next column.
    pub taps: [i32; 3],
}

impl<'a> Sliding<'a> {
    pub fn of(op: &'a Convolution) -> Self {
        let [padding, last, steps]: [[i32; 2]; 3] = [
            [0, 1].map(|d| op.geometry.padding[d] as i32),
            [2, 3].map(|d| op.weight.size(d) as i32 - 1),
            [2, 3].map(|d| op.weight.stride(d) as i32),
        ];
        if op.pass != Pass::GradInput {
            return Self { source: &op.input, corner: padding.map(|padding| -padding), taps: [0, steps[0], steps[1]] };
        }
        let taps = [last[0] * steps[0] + last[1] * steps[1], -steps[0], -steps[1]];
        Self { source: &op.output, corner: [0, 1].map(|d| padding[d] - last[d]), taps }
    }
}

/// Adds the parameters `bias`, `has_bias` and `bias_stride`.
pub fn with_bias(kernel: Kernel, bias: Option<&View>) -> Kernel {
    let stride = bias.map_or(0, |bias| bias.stride(0));
    kernel.tensor(bias, Access::Read, TypeOf::Output).uint(bias.is_some().into()).uint(stride)
}
