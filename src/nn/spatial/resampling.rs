//! Padding by reflection or replication, and upsampling.

use smallvec::SmallVec;

use super::host::resampling as host;
use super::planes::{LONGEST, Planes, Walk, dense, three, write};
use crate::error::{Result, ensure};
use crate::op::{Family, Kernel};
use crate::tensor::{Dims, Shape, Tensor, View};

static RESAMPLING: Family = Family::new(
    "resampling",
    &[
        include_str!("../../../kernels/divisor.cl"),
        include_str!("../../../kernels/spatial/walk.cl"),
        include_str!("../../../kernels/spatial/resampling.cl"),
    ],
);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    Reflect,
    Replicate,
    Nearest,
    Linear,
}

/// Where an output comes from along one dimension: the input `first`, and a share `blend` of the next one.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub first: u32,
    pub blend: f32,
}

/// The inputs for each output of a linear interpolation. As in Torch, it has single precision for every type.
fn ratio(input: usize, output: usize) -> f32 {
    if output > 1 { (input - 1) as f32 / (output - 1) as f32 } else { 0.0 }
}

pub struct Resampling {
    pub(super) input: Planes,
    pub(super) output: Planes,
    rule: Rule,
    /// For each dimension, the padding in front or the scale.
    amounts: [i64; 3],
}

impl Resampling {
    /// `margins` go before and after each dimension; a negative one crops.
    pub fn padding(input: Planes, margins: &[[i64; 2]], reflects: bool) -> Result<Self> {
        let mut extent = Dims::new();
        for (&size, &[before, after]) in input.extent().iter().zip(margins) {
            let (side, image) = (size as i64, Shape(input.extent()));
            ensure!(before.abs().max(after.abs()) <= LONGEST as i64, "padding of {before} and {after} is too large");
            ensure!(side + before + after > 0, "padding of {before} and {after} leaves nothing of an input of {image}");
            ensure!(
                !reflects || before.max(after) < side,
                "padding of {before} and {after} must be less than the side of {size} that it reflects, in {image}"
            );
            extent.push((side + before + after) as usize);
        }
        let amounts = three(margins, [0, 0]).map(|[before, _]| before);
        let rule = if reflects { Rule::Reflect } else { Rule::Replicate };
        Ok(Self { output: input.resized(&extent)?, input, rule, amounts })
    }

    pub fn nearest(input: Planes, scale: usize) -> Result<Self> {
        ensure!(scale > 0, "the scale must be greater than zero");
        let extent: Dims = input.extent().iter().map(|size| size.saturating_mul(scale)).collect();
        let amounts = three(&[scale as i64; 3][..extent.len()], 1);
        Ok(Self { output: input.resized(&extent)?, input, rule: Rule::Nearest, amounts })
    }

    /// Bilinear or trilinear, with the corners of input and output aligned.
    pub fn linear(input: Planes, extent: &[usize]) -> Result<Self> {
        Ok(Self { output: input.resized(extent)?, input, rule: Rule::Linear, amounts: [0; 3] })
    }

    pub fn forward(&self, input: &View, output: &Tensor) -> Result<()> {
        let output = output.result(&self.output.sizes, input)?;
        if input.is_on_host() {
            return host::forward(self, input, &output);
        }
        write(self.kernel("forward", &self.input, &self.output).input(&input.contiguous()?), &output)
    }

    pub fn backward(&self, grad_output: &View, grad_input: &Tensor) -> Result<()> {
        let grad_output = dense("gradOutput", grad_output, &self.output.sizes)?;
        let grad_input = grad_input.result(&self.input.sizes, &grad_output)?;
        if grad_output.is_on_host() {
            return host::backward(self, &grad_output, &grad_input);
        }
        write(self.kernel("backward", &self.output, &self.input).input(&grad_output), &grad_input)
    }

    pub(super) fn blends(&self) -> bool {
        self.rule == Rule::Linear
    }

    /// For each output along dimension `d` of three.
    pub(super) fn origins(&self, d: usize) -> impl Iterator<Item = Origin> {
        let (input, output) = (three(self.input.extent(), 1)[d], three(self.output.extent(), 1)[d]);
        let (last, amount, ratio) = (input as i64 - 1, self.amounts[d], ratio(input, output));
        (0..output as i64).map(move |o| {
            let position = ratio * o as f32;
            let first = match self.rule {
                Rule::Reflect if o - amount > last => 2 * last - (o - amount),
                Rule::Reflect => (o - amount).abs(),
                Rule::Replicate => (o - amount).clamp(0, last),
                Rule::Nearest => o / amount,
                Rule::Linear => (position as i64).min(last),
            };
            let blend = if self.blends() && first < last { position - first as f32 } else { 0.0 };
            Origin { first: first as u32, blend }
        })
    }

    fn kernel(&self, entry: &'static str, source: &Planes, result: &Planes) -> Kernel {
        let (inputs, outputs) = (three(self.input.extent(), 1), three(self.output.extent(), 1));
        let mut words = SmallVec::<[u32; 16]>::new();
        for ((input, output), amount) in inputs.into_iter().zip(outputs).zip(self.amounts) {
            words.extend([input as u32, output as u32, amount as u32, ratio(input, output).to_bits()]);
        }
        words.push(self.rule as u32);
        Walk { source, result, is_uniform: true }.kernel(&RESAMPLING, entry, &[("RULE", self.rule as i64)]).words(words)
    }
}
