//! What the Winograd and the direct kernels share: the host's half of kernels/convolution/images.cl.

use crate::op::{Access, Convolution, Kernel, Pass, TypeOf};
use crate::tensor::View;

/// A [`crate::op::Family`] of the kernels in these files of kernels/convolution.
macro_rules! image_family {
    ($name:literal, $($file:literal),+) => {
        $crate::op::Family::new(
            $name,
            &[
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/map/no_epilogue.cl")),
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/lanes.cl")),
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/divisor.cl")),
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/convolution/images.cl")),
                $(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/convolution/", $file))),+
            ],
        )
    };
}

pub(super) use image_family;

/// Whether it is on real numbers, with contiguous rows.
pub fn are_plain(op: &Convolution) -> bool {
    const MOST_PADDING: usize = 1 << 16;
    let last = op.geometry.rank() + 1;
    op.geometry.padding.iter().all(|&padding| padding <= MOST_PADDING)
        && !op.input.dtype().is_integer()
        && [&op.input, &op.output].iter().all(|view| view.stride(last) == 1 || view.size(last) == 1)
}

/// The depth, height and width among a list of spatial settings, with `absent` for the outer ones that it lacks.
pub fn in_three_dimensions(settings: &[usize], absent: usize) -> [usize; 3] {
    let mut all = [absent; 3];
    all[3 - settings.len()..].copy_from_slice(settings);
    all
}

/// The depth, height and width of images or of filters.
pub fn extent(view: &View) -> [usize; 3] {
    in_three_dimensions(&view.sizes()[2..], 1)
}

/// The steps between their frames, rows and columns.
pub fn steps(view: &View) -> [usize; 3] {
    in_three_dimensions(&view.strides()[2..], 0)
}

/// The kernels' `Images`.
pub fn describe(view: &View) -> [u32; 8] {
    let ([depth, height, width], [frame, row, _]) = (extent(view), steps(view));
    [depth, height, width, view.stride(0), view.stride(1), frame, row, view.end() - view.offset()]
        .map(|word| word as u32)
}

/// The images that a pass slides its windows over, and those that have a pixel for each window.
pub fn source_and_target(op: &Convolution) -> [&View; 2] {
    if op.pass == Pass::GradInput { [&op.output, &op.input] } else { [&op.input, &op.output] }
}

/// Adds the parameters `bias`, `has_bias` and `bias_stride`.
pub fn with_bias(kernel: Kernel, bias: Option<&View>) -> Kernel {
    let stride = bias.map_or(0, |bias| bias.stride(0));
    kernel.tensor(bias, Access::Read, TypeOf::Output).uint(bias.is_some().into()).uint(stride)
}

/// Whether every row starts on a multiple of four elements.
pub fn has_aligned_rows(view: &View) -> bool {
    view.offset().is_multiple_of(4)
        && (0..view.rank() - 1).all(|d| view.size(d) == 1 || view.stride(d).is_multiple_of(4))
}

/// Whether every row consists of aligned fours.
pub fn comes_in_fours(view: &View) -> bool {
    has_aligned_rows(view) && view.size(view.rank() - 1).is_multiple_of(4)
}
