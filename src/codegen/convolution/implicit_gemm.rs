//! Lowers each pass of a convolution to one matrix product, whose operands are windows onto the tensors.

use crate::codegen::gemm::{Axis, Bound, Digit, Matrix, Product};
use crate::op::{Convolution, Pass};
use crate::tensor::View;

/// Whether no position of a gradInput meets any tap.
pub fn misses_every_input(convolution: &Convolution) -> bool {
    (0..convolution.geometry.rank()).any(|d| Phases::new(convolution, d).coarse_count == 0)
}

pub fn product(convolution: &Convolution) -> Product<'_> {
    match convolution.pass {
        Pass::Forward => forward(convolution),
        Pass::GradInput => grad_input(convolution),
        Pass::GradWeight(scale) => grad_weight(convolution, scale),
    }
}

/// Output planes x pixels = filters (output planes x taps) times patches (pixels x taps).
fn forward(convolution: &Convolution) -> Product<'_> {
    let out = outputs(convolution);
    let c = biases(convolution, &out);
    Product::new(convolution.geometry.groups, out, filters(convolution).reused(), patches(convolution))
        .plus([1.0; 2], c)
}

/// Output planes x taps = gradOutput (output planes x pixels) times patches (taps x pixels).
fn grad_weight(convolution: &Convolution, scale: f64) -> Product<'_> {
    let (a, b) = (outputs(convolution), patches(convolution).transposed());
    let product = Product::new(convolution.geometry.groups, filters(convolution), a, b);
    product.plus([scale, 1.0], Some(filters(convolution)))
}

/// One spatial dimension of gradInput. Under a stride, an input position meets only every so many taps of the
/// kernel. So positions are written `coarse * stride + phase * dilation - padding`, and each phase becomes a plane
/// of a convolution without a stride, over the taps `phase + tap * period`.
struct Phases {
    count: usize,
    period: usize,
    taps: usize,
    /// How far back in the output the next tap looks.
    lag: usize,
    first_coarse: i64,
    coarse_count: usize,
}

impl Phases {
    fn new(convolution: &Convolution, d: usize) -> Self {
        let Convolution { geometry, input, weight, .. } = convolution;
        let (stride, dilation, padding) = (geometry.strides[d], geometry.dilation[d], geometry.padding[d] as i64);
        let (period, kernel) = (convolution.tap_period(d), weight.size(d + 2));
        let count = period.min(kernel);
        let first_coarse = -(((count - 1) * dilation) as i64 - padding).div_euclid(stride as i64);
        let last_coarse = (input.size(d + 2) as i64 - 1 + padding) / stride as i64;
        let coarse_count = (last_coarse + 1 - first_coarse).max(0) as usize;
        Self {
            count,
            period,
            taps: kernel.div_ceil(period),
            lag: dilation / (stride / period),
            first_coarse,
            coarse_count,
        }
    }
}

/// (Planes, phases) x coarse pixels = weights ((planes, phases) x taps) times gradOutput (coarse pixels x taps).
fn grad_input(convolution: &Convolution) -> Product<'_> {
    let Convolution { geometry, input, weight, output, .. } = convolution;
    let phases: Vec<_> = (0..geometry.rank()).map(|d| Phases::new(convolution, d)).collect();
    let (planes, output_planes) = (weight.size(1), weight.size(0) / geometry.groups);
    let first_coarse = |d: usize| phases[d].first_coarse;

    let rows = axis(weight, 1, planes, |d| (phases[d].count, 1), false);
    let columns = axis(weight, 0, output_planes, |d| (phases[d].taps, phases[d].period as i64), planes_last(output));
    let a = window(weight, output_planes * weight.stride(0), rows, columns, |_| 0).reused();

    let rows = axis(output, 0, output.size(0), |d| (phases[d].coarse_count, 1), false);
    let columns = axis(output, 1, output_planes, |d| (phases[d].taps, -(phases[d].lag as i64)), planes_last(output));
    let b = window(output, output_planes * output.stride(1), rows, columns, first_coarse);

    let stride = |d: usize| geometry.strides[d] as i64;
    let rows = axis(input, 1, planes, |d| (phases[d].count, geometry.dilation[d] as i64), false);
    let columns = axis(input, 0, input.size(0), |d| (phases[d].coarse_count, stride(d)), false);
    let start = |d| first_coarse(d) * stride(d) - geometry.padding[d] as i64;
    let out = window(input, planes * input.stride(1), rows, columns, start);

    let c = biases(convolution, &out);
    Product { partial: convolution.skips_inputs(), ..Product::new(geometry.groups, out, a, b).plus([1.0; 2], c) }
}

/// Pixels x taps of the input.
fn patches(Convolution { geometry, input, weight, output, .. }: &Convolution) -> Matrix<'_> {
    let planes = weight.size(1);
    let rows = axis(input, 0, input.size(0), |d| (output.size(d + 2), geometry.strides[d] as i64), false);
    let columns = axis(input, 1, planes, |d| (weight.size(d + 2), geometry.dilation[d] as i64), planes_last(input));
    window(input, planes * input.stride(1), rows, columns, |d| -(geometry.padding[d] as i64))
}

/// Output planes x taps of the weight.
fn filters(Convolution { geometry, input, weight, .. }: &Convolution) -> Matrix<'_> {
    let planes = weight.size(0) / geometry.groups;
    let columns = axis(weight, 1, weight.size(1), |d| (weight.size(d + 2), 1), planes_last(input));
    Matrix::new(weight, planes * weight.stride(0), Axis::linear(planes, weight.stride(0)), columns)
}

/// Output planes x pixels of the output.
fn outputs(Convolution { geometry, output, .. }: &Convolution) -> Matrix<'_> {
    let planes = output.size(1) / geometry.groups;
    let columns = axis(output, 0, output.size(0), |d| (output.size(d + 2), 1), false);
    Matrix::new(output, planes * output.stride(1), Axis::linear(planes, output.stride(1)), columns)
}

/// The bias, repeated to the shape of `out`, whose rows count planes first.
fn biases<'a>(convolution: &'a Convolution, out: &Matrix) -> Option<Matrix<'a>> {
    let bias = convolution.bias.as_ref()?;
    let planes = bias.len() / convolution.geometry.groups;
    let rows = [Digit::plain(planes, bias.stride(0)), Digit::plain(out.rows.len() / planes, 0)];
    Some(Matrix::new(bias, planes * bias.stride(0), rows.into_iter().collect(), Axis::linear(out.columns.len(), 0)))
}

/// Whether the planes of a pixel are neighbours in memory, in which case taps should count planes fastest.
fn planes_last(view: &View) -> bool {
    view.stride(1) < view.stride(view.rank() - 1)
}

/// Counts `count` indices of dimension `dim`, and for each of them (or, with `dim_last`, the other way round) the
/// spatial dimensions, as many times and in such steps as `spatial` says.
fn axis(view: &View, dim: usize, count: usize, spatial: impl Fn(usize) -> (usize, i64), dim_last: bool) -> Axis {
    let plain = Digit::plain(count, view.stride(dim));
    let moving = (0..view.rank() - 2).map(|d| {
        let (size, step) = spatial(d);
        Digit { size, stride: step * view.stride(d + 2) as i64, dim: d, step }
    });
    if dim_last { moving.chain([plain]).collect() } else { [plain].into_iter().chain(moving).collect() }
}

/// A matrix whose first element is at the spatial coordinates `start`, and which is zero outside the view.
fn window(view: &View, batch_stride: usize, rows: Axis, columns: Axis, start: impl Fn(usize) -> i64) -> Matrix<'_> {
    let bounds = (0..view.rank() - 2).map(|d| Bound { dim: d, start: start(d), size: view.size(d + 2) as i64 });
    let origin = (0..view.rank() - 2).map(|d| start(d) * view.stride(d + 2) as i64).sum();
    Matrix::new(view, batch_stride, rows, columns).clipped(origin, bounds)
}
