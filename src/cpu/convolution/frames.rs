//! Convolution of frames x features, as temporal layers store them. A window's frames are adjacent in memory, so the
//! products need no copies.

use crate::cpu::{Compute, assign};
use crate::error::Result;
use crate::op::{Convolution, Gemm, Map, Pass};
use crate::tensor::{Layout, View};

/// Each sample makes its own products, which are slow with fewer frames than this.
const LEAST_FRAMES: usize = 16;

pub fn applies(Convolution { geometry, input, weight, output, .. }: &Convolution) -> bool {
    let is_by_frames = |view: &View| view.transpose(1, 2).is_ok_and(|frames| frames.is_contiguous());
    let is_plain = geometry.rank() == 1 && [geometry.groups, geometry.dilation[0], geometry.padding[0]] == [1, 1, 0];
    is_plain
        && input.size(1) > 1
        && [input, weight, output].into_iter().all(is_by_frames)
        && (output.size(2) >= LEAST_FRAMES || output.size(0) == 1)
}

pub fn run(op: &Convolution) -> Result<()> {
    let (samples, features, frames) = (op.input.size(0), op.input.size(1), op.output.size(2));
    let (width, step) = (op.weight.size(2) * features, op.geometry.strides[0] * features);
    let windows = Layout::new(&[samples, frames, width], &[op.input.stride(0), step, 1], op.input.offset())?;
    let (windows, outputs) = (op.input.with(windows)?, op.output.transpose(1, 2)?);
    let filters = op.weight.transpose(1, 2)?.reshape(&[1, op.weight.size(0), width])?;
    let add = |out: &View, scale: f64, a: &View, b: &View| Gemm::new(out, scale, a, b)?.plus(1.0, out)?.compute();

    if let Pass::GradWeight(scale) = op.pass {
        return (0..samples).try_for_each(|sample| {
            add(&filters, scale, &outputs.narrow(0, sample, 1)?.transpose(1, 2)?, &windows.narrow(0, sample, 1)?)
        });
    }
    let (result, filters) = (op.result().transpose(1, 2)?, filters.expand(&[samples, op.weight.size(0), width])?);
    let start = op.bias.as_ref().map_or(Ok(0.0.into()), |bias| bias.along(2, result.sizes()).map(Into::into))?;
    assign(&Map::new(result, start)?)?;
    if op.pass == Pass::Forward {
        return add(&outputs, 1.0, &windows, &filters.transpose(1, 2)?);
    }
    // Windows overlap, but not within one stride of their starts.
    (0..width).step_by(step).try_for_each(|first| {
        let part = |view: &View| view.narrow(2, first, step.min(width - first));
        add(&part(&windows)?, 1.0, &outputs, &part(&filters)?)
    })
}
