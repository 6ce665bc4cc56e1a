//! Convolution over one to three spatial dimensions, and its two gradients.
//!
//! A transposed convolution is the same three with their roles changed: its forward pass is `grad_input`, its
//! gradInput is `forward`, and its gradWeight is `grad_weight` with input and gradOutput exchanged.

use smallvec::smallvec;

use super::{Operands, Operation, Role};
use crate::error::{Result, ensure};
use crate::tensor::{Dims, Shape, View};

/// How the kernel moves over the input. Each list has one entry for each spatial dimension, outermost first.
#[derive(Clone, Debug)]
pub struct Geometry {
    pub strides: Dims,
    /// Zeros on either side of the input.
    pub padding: Dims,
    pub dilation: Dims,
    /// The planes fall into this many sets, each convolved by itself.
    pub groups: usize,
    /// Whether the output may stop short of the last windows, as when a transposed convolution's output is adjusted
    /// by a stride or more.
    pub cropped: bool,
}

impl Geometry {
    pub fn new(strides: &[usize], padding: &[usize]) -> Self {
        let dilation = smallvec![1; strides.len()];
        Self { strides: strides.into(), padding: padding.into(), dilation, groups: 1, cropped: false }
    }

    pub fn dilated(self, dilation: &[usize]) -> Self {
        Self { dilation: dilation.into(), ..self }
    }

    pub fn grouped(self, groups: usize) -> Self {
        Self { groups, ..self }
    }

    pub fn cropped(self) -> Self {
        Self { cropped: true, ..self }
    }

    pub fn rank(&self) -> usize {
        self.strides.len()
    }

    /// The output's sizes, for an input of batch x planes x spatial sizes, and a weight of output planes x
    /// planes of a group x kernel sizes.
    pub fn output_sizes(&self, input: &[usize], weight: &[usize]) -> Result<Dims> {
        let (rank, shapes) = (self.rank(), (Shape(input), Shape(weight)));
        ensure!(
            (1..=3).contains(&rank) && self.padding.len() == rank && self.dilation.len() == rank,
            "a convolution has 1 to 3 spatial dimensions, each with a stride, a padding and a dilation"
        );
        ensure!(
            input.len() == rank + 2 && weight.len() == rank + 2,
            "expected an input and a weight of {} dimensions, got {} and {}",
            rank + 2,
            shapes.0,
            shapes.1
        );
        ensure!(
            self.groups > 0 && weight[0].is_multiple_of(self.groups),
            "{} output planes do not divide into {} groups",
            weight[0],
            self.groups
        );
        ensure!(
            input[1] == weight[1] * self.groups,
            "expected an input of {} planes for a weight of {}, got {}",
            weight[1] * self.groups,
            shapes.1,
            shapes.0
        );
        let mut sizes: Dims = smallvec![input[0], weight[0]];
        for d in 0..rank {
            let (kernel, stride, dilation) = (weight[d + 2], self.strides[d], self.dilation[d]);
            ensure!(
                kernel > 0 && stride > 0 && dilation > 0,
                "kernel size {}, stride {} and dilation {} must be greater than zero",
                Shape(&weight[2..]),
                Shape(&self.strides),
                Shape(&self.dilation)
            );
            let padded = self.padding[d].saturating_mul(2).saturating_add(input[d + 2]);
            let span = (kernel - 1).saturating_mul(dilation).saturating_add(1);
            ensure!(
                padded.max(stride).max(dilation) <= i32::MAX as usize,
                "padding {}, stride {} or dilation {} is too large",
                Shape(&self.padding),
                Shape(&self.strides),
                Shape(&self.dilation)
            );
            ensure!(
                span <= padded,
                "an input of {} with padding {} is too small for a kernel of {} with dilation {}",
                shapes.0,
                Shape(&self.padding),
                Shape(&weight[2..]),
                Shape(&self.dilation)
            );
            sizes.push((padded - span) / stride + 1);
        }
        Ok(sizes)
    }
}

/// Which of a convolution's three tensors is computed from the other two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pass {
    Forward,
    GradInput,
    /// Adds this multiple of the gradient to what `weight` holds.
    GradWeight(f64),
}

/// Views may have any strides, so frames x planes data needs only a transpose.
#[derive(Clone)]
pub struct Convolution {
    pub pass: Pass,
    pub geometry: Geometry,
    /// Batch x planes x spatial sizes; or its gradient.
    pub input: View,
    /// Output planes x planes of a group x kernel sizes; or its gradient.
    pub weight: View,
    /// Batch x output planes x spatial sizes; or its gradient.
    pub output: View,
    /// A vector that is added along the planes of the result.
    pub bias: Option<View>,
}

impl Convolution {
    pub fn forward(output: &View, input: &View, weight: &View, geometry: &Geometry) -> Result<Self> {
        Self::new(Pass::Forward, geometry, [input, weight, output])
    }

    pub fn grad_input(grad_input: &View, grad_output: &View, weight: &View, geometry: &Geometry) -> Result<Self> {
        Self::new(Pass::GradInput, geometry, [grad_input, weight, grad_output])
    }

    /// `grad_weight += scale * gradient`
    pub fn grad_weight(
        grad_weight: &View,
        scale: f64,
        input: &View,
        grad_output: &View,
        geometry: &Geometry,
    ) -> Result<Self> {
        Self::new(Pass::GradWeight(scale), geometry, [input, grad_weight, grad_output])
    }

    fn new(pass: Pass, geometry: &Geometry, [input, weight, output]: [&View; 3]) -> Result<Self> {
        let expected = geometry.output_sizes(input.sizes(), weight.sizes())?;
        let fits =
            |d: usize| output.size(d) == expected[d] || geometry.cropped && d > 1 && output.size(d) < expected[d];
        ensure!(
            output.rank() == expected.len() && (0..expected.len()).all(fits),
            "an input of {} and a weight of {} make an output of {}, not {}",
            input.shape(),
            weight.shape(),
            Shape(&expected),
            output.shape()
        );
        let (input, weight, output) = (input.clone(), weight.clone(), output.clone());
        Ok(Self { pass, geometry: geometry.clone(), input, weight, output, bias: None })
    }

    /// Adds a bias to the result of `forward` or `grad_input`. Takes a `&View` or an `Option` of one.
    pub fn biased<'a>(mut self, bias: impl Into<Option<&'a View>>) -> Result<Self> {
        let Some(bias) = bias.into() else { return Ok(self) };
        ensure!(!matches!(self.pass, Pass::GradWeight(_)), "a weight's gradient takes no bias");
        let planes = self.result().size(1);
        ensure!(bias.sizes() == [planes], "expected a bias of size {planes}, got {}", bias.shape());
        self.bias = Some(bias.clone());
        Ok(self)
    }

    /// The two tensors that the result is computed from.
    pub fn factors(&self) -> [&View; 2] {
        match self.pass {
            Pass::Forward => [&self.input, &self.weight],
            Pass::GradInput => [&self.output, &self.weight],
            Pass::GradWeight(_) => [&self.input, &self.output],
        }
    }

    /// Under a stride, an input position meets only every so many taps of the kernel along spatial dimension `d`.
    pub fn tap_period(&self, d: usize) -> usize {
        self.geometry.strides[d] / greatest_common_divisor(self.geometry.strides[d], self.geometry.dilation[d])
    }

    /// Whether this is a gradInput of which some positions meet no tap at all.
    pub fn skips_inputs(&self) -> bool {
        let skips = |d: usize| self.tap_period(d).min(self.weight.size(d + 2)) < self.geometry.strides[d];
        self.pass == Pass::GradInput && (0..self.geometry.rank()).any(skips)
    }

    pub fn multiply_adds(&self) -> f64 {
        self.output.len() as f64 * (self.weight.len() / self.weight.size(0)) as f64
    }

    pub fn result(&self) -> &View {
        match self.pass {
            Pass::Forward => &self.output,
            Pass::GradInput => &self.input,
            Pass::GradWeight(_) => &self.weight,
        }
    }
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

impl Operation for Convolution {
    fn operands(&mut self) -> Operands<'_> {
        let (result, first, second) = match self.pass {
            Pass::Forward => (&mut self.output, &mut self.input, &mut self.weight),
            Pass::GradInput => (&mut self.input, &mut self.output, &mut self.weight),
            Pass::GradWeight(_) => (&mut self.weight, &mut self.input, &mut self.output),
        };
        let mut operands: Operands = smallvec![(Role::Output, result), (Role::Input, first), (Role::Input, second)];
        operands.extend(self.bias.as_mut().map(|bias| (Role::Input, bias)));
        operands
    }
}
