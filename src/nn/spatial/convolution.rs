//! Every convolution layer is [`Convolution`] on suitable views of its tensors.

use smallvec::smallvec;

use super::connections::DensePass;
use super::planes::{LONGEST, is_batch};
use super::{Connections, Sliding};
use crate::error::{Result, ensure};
use crate::nn::shapes::check_sizes;
use crate::op::{Convolution, Fold, Geometry, Reduce};
use crate::runtime;
use crate::tensor::{Dims, Shape, Tensor, View};

/// How a layer stores its weight. The kernel's dimensions may be merged with the one before them.
pub enum Filters {
    /// Output planes x input planes x kernel.
    ByOutput,
    /// Input planes x output planes x kernel.
    ByInput,
    /// Output features x (kernel x input features).
    Frames,
    /// Multiplier x planes x kernel: each plane makes its own run of outputs. The bias is multiplier x planes.
    DepthWise,
    /// Features x 1 x kernel.
    Rows,
    /// One filter for each connection.
    Listed(Connections),
}

pub struct Convolver {
    pub sliding: Sliding,
    pub filters: Filters,
    /// Whether the data is frames x features, rather than planes first.
    pub features_last: bool,
    /// For a transposed convolution, what is added to each side of its output.
    pub adjustment: Option<Dims>,
    /// The planes fall into this many sets, each convolved by itself. The weight's second dimension spans one set.
    pub groups: usize,
}

/// A layer fitted to an input. All is in the order batch x planes x spatial sizes.
struct Fitted {
    input: View,
    filters: View,
    geometry: Geometry,
    output: Dims,
}

impl Convolver {
    pub fn forward(&self, input: &View, weight: &View, bias: Option<&View>, output: &Tensor) -> Result<()> {
        let fitted = self.fit(input, weight, true)?;
        let bias = bias.map(|bias| self.bias("bias", bias, &fitted)?.reshaped(&[bias.len()])).transpose()?;
        let output = self.standard(&output.result(&self.outer_sizes(&fitted, input), input)?)?;
        let pass = if self.adjustment.is_some() { Convolution::grad_input } else { Convolution::forward };
        runtime::convolve(pass(&output, &fitted.input, &fitted.filters, &fitted.geometry)?.biased(bias.as_ref())?)?;
        self.mend(weight, &fitted, &fitted.input, &output, bias.as_ref(), true)
    }

    pub fn grad_input(&self, input: &View, grad_output: &View, weight: &View, grad_input: &Tensor) -> Result<()> {
        let fitted = self.fit(input, weight, true)?;
        check_sizes("gradOutput", grad_output, &self.outer_sizes(&fitted, input))?;
        let (grad_input, grad_output) = (self.standard(&grad_input.result_like(input)?)?, self.standard(grad_output)?);
        let pass = if self.adjustment.is_some() { Convolution::forward } else { Convolution::grad_input };
        runtime::convolve(pass(&grad_input, &grad_output, &fitted.filters, &fitted.geometry)?)?;
        self.mend(weight, &fitted, &grad_output, &grad_input, None, false)
    }

    /// Finishes a pass of a layer with a table of connections.
    fn mend(
        &self,
        weight: &View,
        fitted: &Fitted,
        source: &View,
        result: &View,
        bias: Option<&View>,
        is_forward: bool,
    ) -> Result<()> {
        let Filters::Listed(connections) = &self.filters else { return Ok(()) };
        let (strides, is_transposed) = (&self.sliding.strides[..], self.adjustment.is_some());
        let filters = if is_transposed { fitted.filters.transpose(0, 1)? } else { fitted.filters.clone() };
        connections.mend(weight, &filters, &DensePass { source, result, bias, strides, is_forward, is_transposed })
    }

    /// Adds `scale` times their gradients to `weight` and `bias`.
    pub fn accumulate(
        &self,
        input: &View,
        grad_output: &View,
        scale: f64,
        weight: &View,
        bias: Option<&View>,
    ) -> Result<()> {
        let fitted = self.fit(input, weight, false)?;
        check_sizes("gradOutput", grad_output, &self.outer_sizes(&fitted, input))?;
        let bias = bias.map(|bias| self.bias("gradBias", bias, &fitted)).transpose()?;
        let (Fitted { input, filters, geometry, .. }, grad_output) = (&fitted, &self.standard(grad_output)?);
        let (wide, narrow) = if self.adjustment.is_some() { (grad_output, input) } else { (input, grad_output) };
        runtime::convolve(Convolution::grad_weight(filters, scale, wide, narrow, geometry)?)?;
        if !filters.same_block(weight) {
            self.store(filters, weight)?;
        }
        let Some(bias) = bias else { return Ok(()) };
        let sums = bias.reshaped(&[bias.len()])?;
        accumulate_along(&sums, 1, scale, grad_output)?;
        bias.assign(sums)
    }

    fn rank(&self) -> usize {
        self.sliding.sizes.len()
    }

    /// An input or an output, as batch x planes x spatial sizes.
    fn standard(&self, view: &View) -> Result<View> {
        let batch = if is_batch(view.sizes(), self.rank())? { view.clone() } else { view.unsqueeze(0)? };
        if self.features_last { batch.transpose(1, 2) } else { Ok(batch) }
    }

    /// The output's sizes, arranged like those of `input`.
    fn outer_sizes(&self, fitted: &Fitted, input: &View) -> Dims {
        let mut sizes = fitted.output.clone();
        if self.features_last {
            sizes.swap(1, 2);
        }
        sizes[sizes.len() - input.rank()..].into()
    }

    /// Unless `reads` is set, the filters are for adding to, and then for [`Self::store`].
    fn fit(&self, input: &View, weight: &View, reads: bool) -> Result<Fitted> {
        let Sliding { strides, padding, dilation, .. } = &self.sliding;
        self.sliding.check()?;
        let input = self.standard(input)?;
        let filters = self.by_output(weight, input.size(1), reads)?;
        // Layers with a filter for each plane have as many groups as planes.
        let groups = if self.adjustment.is_some() { self.groups } else { input.size(1) / filters.size(1) };
        let geometry = Geometry::new(strides, padding).dilated(dilation).grouped(groups);
        let Some(adjustment) = &self.adjustment else {
            let output = geometry.output_sizes(input.sizes(), filters.sizes())?;
            return Ok(Fitted { input, filters, geometry, output });
        };

        let mut output: Dims = smallvec![input.size(0), filters.size(0) * groups];
        for (d, &extra) in adjustment.iter().enumerate() {
            ensure!(
                extra < strides[d].max(dilation[d]),
                "the output adjustment {} must be smaller than the stride {} or the dilation",
                Shape(adjustment),
                Shape(strides)
            );
            let full = (input.size(d + 2) - 1).saturating_mul(strides[d]).saturating_add(self.sliding.span(d) + extra);
            ensure!(
                (1..=LONGEST).contains(&full.saturating_sub(2 * padding[d])),
                "an input of {} with stride {} and padding {} makes an output that is empty or too large",
                input.shape(),
                Shape(strides),
                Shape(padding)
            );
            output.push(full - 2 * padding[d]);
        }
        let is_cropped = adjustment.iter().zip(strides).any(|(extra, stride)| extra >= stride);
        let geometry = if is_cropped { geometry.cropped() } else { geometry };
        Ok(Fitted { input, filters: filters.transpose(0, 1)?, geometry, output })
    }

    /// The weight as output planes x planes of a group x kernel sizes; a copy if no view of it is that.
    fn by_output(&self, weight: &View, planes: usize, reads: bool) -> Result<View> {
        if let Filters::Listed(connections) = &self.filters {
            let filters = connections.zeros(weight, planes)?;
            return if reads { connections.spread(weight, &filters).map(|()| filters) } else { Ok(filters) };
        }
        let kernel = &self.sliding.sizes[..];
        let taps = kernel.iter().fold(1usize, |taps, &size| taps.saturating_mul(size));
        let first = weight.sizes().first().map_or(1, |&first| first);
        let second = weight.len() / first / taps;
        ensure!(
            weight.rank() > 1 && second > 0 && first * second * taps == weight.len(),
            "a weight of size {} does not hold kernels of {}",
            weight.shape(),
            Shape(kernel)
        );
        ensure!(
            self.groups > 0 && first.is_multiple_of(self.groups),
            "a weight of size {} does not divide into {} groups",
            weight.shape(),
            self.groups
        );
        let expected =
            if matches!(self.filters, Filters::ByInput | Filters::Rows) { first } else { second * self.groups };
        ensure!(
            planes == expected,
            "expected an input of {expected} {} for a weight of size {}, got {planes}",
            if self.rank() == 1 { "features" } else { "planes" },
            weight.shape()
        );
        let shaped = |view: &View, leading: [usize; 2]| view.reshaped(&[&leading, kernel].concat());
        match self.filters {
            Filters::ByInput => shaped(weight, [first, second])?.transpose(0, 1),
            Filters::Frames => weight.reshaped(&[first, taps, second])?.transpose(1, 2),
            Filters::DepthWise => shaped(&shaped(weight, [first, second])?.transpose(0, 1)?, [first * second, 1]),
            Filters::Rows => shaped(weight, [first * second, 1]),
            _ => shaped(weight, [first, second]),
        }
    }

    /// Brings filters that had to be copied back to the weight.
    fn store(&self, filters: &View, weight: &View) -> Result<()> {
        let filters = if self.adjustment.is_some() { filters.transpose(0, 1)? } else { filters.clone() };
        match &self.filters {
            Filters::Listed(connections) => connections.collect(&filters, weight),
            Filters::ByInput => weight.assign(filters.transpose(0, 1)?),
            Filters::Frames => weight.assign(filters.transpose(1, 2)?),
            Filters::DepthWise => {
                let (multiplier, planes) = (weight.size(0), filters.size(0) / weight.size(0));
                weight.assign(filters.reshape(&[planes, multiplier, filters.len() / filters.size(0)])?.transpose(0, 1)?)
            }
            Filters::ByOutput | Filters::Rows => weight.assign(filters),
        }
    }

    /// A view of the bias whose elements are in the order of the output planes.
    fn bias(&self, name: &str, bias: &View, fitted: &Fitted) -> Result<View> {
        let (planes, outputs) = (fitted.input.size(1), fitted.output[1]);
        if matches!(self.filters, Filters::DepthWise) {
            return check_sizes(name, bias, &[outputs / planes, planes]).and_then(|()| bias.transpose(0, 1));
        }
        check_sizes(name, bias, &[outputs]).map(|()| bias.clone())
    }
}

/// Adds to a vector `scale` times the sums of `terms` over every dimension but `dim`.
pub(super) fn accumulate_along(vector: &View, dim: usize, scale: f64, terms: &View) -> Result<()> {
    let thin: Dims = (0..terms.rank()).map(|d| if d == dim { vector.len() } else { 1 }).collect();
    runtime::run(Reduce::new(Fold::Sum, &vector.reshape(&thin)?, terms)?.scaled(scale, 1.0))
}
