//! Where the windows of a pooling lie.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::planes::{LAST_EXACT_INDEX, LONGEST, Planes, Walk, three};
use crate::codegen::divisor;
use crate::error::{Result, ensure};
use crate::op::{Access, Family, Kernel, TypeOf};
use crate::runtime;
use crate::tensor::{DType, Dims, Shape, View};

static POOLING: Family = Family::new(
    "pooling",
    &[
        include_str!("../../../kernels/divisor.cl"),
        include_str!("../../../kernels/spatial/walk.cl"),
        include_str!("../../../kernels/spatial/pooling.cl"),
    ],
);

/// Windows and strides up to this size become constants of a program.
const LARGEST_CONSTANT: usize = 4;
/// A bound on the error with which floats place a fractional window, as a share of the input's size.
const FRACTIONAL_ROUNDING: f64 = 4.0 * f32::EPSILON as f64;

/// A window that moves in even steps.
#[derive(Clone)]
pub struct Sliding {
    pub sizes: Dims,
    pub strides: Dims,
    pub padding: Dims,
    pub dilation: Dims,
}

impl Sliding {
    /// Adds an innermost dimension, along which nothing is pooled.
    pub fn over_features(mut self) -> Self {
        self.sizes.push(1);
        self.strides.push(1);
        self.padding.push(0);
        self.dilation.push(1);
        self
    }

    pub(super) fn check(&self) -> Result<()> {
        let Self { sizes, strides, padding, dilation } = self;
        let (sizes_text, strides_text, dilation_text) = (Shape(sizes), Shape(strides), Shape(dilation));
        ensure!(
            sizes.iter().chain(strides).chain(dilation).all(|&number| number > 0),
            "kernel size {sizes_text}, stride {strides_text} and dilation {dilation_text} must be greater than zero"
        );
        ensure!(
            (0..sizes.len()).all(|d| self.span(d).max(strides[d]).max(padding[d]).max(dilation[d]) <= LONGEST),
            "kernel size {sizes_text}, stride {strides_text}, padding {} or dilation {dilation_text} is too large",
            Shape(padding)
        );
        Ok(())
    }

    /// From the first tap to the last.
    pub(super) fn span(&self, d: usize) -> usize {
        (self.sizes[d] - 1).saturating_mul(self.dilation[d]).saturating_add(1)
    }

    /// How many windows there are along each dimension. With `ceil`, the last may hang over the edge.
    pub(super) fn counts(&self, extent: &[usize], ceil: bool) -> Result<Dims> {
        self.check()?;
        let count = |d: usize| {
            let room = extent[d] + 2 * self.padding[d] + if ceil { self.strides[d] - 1 } else { 0 };
            room.checked_sub(self.span(d)).map_or(0, |room| room / self.strides[d] + 1)
        };
        let counts: Dims = (0..extent.len()).map(count).collect();
        ensure!(
            !counts.contains(&0),
            "an input of {} with padding {} is too small for a kernel of {}",
            Shape(extent),
            Shape(&self.padding),
            Shape(&self.sizes)
        );
        Ok(counts)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Spacing {
    Regular,
    Adaptive,
    /// Adaptive, with the edges rounded in single precision, as Torch's maximum pooling has them.
    RoundedAdaptive,
    Fractional,
}

/// One window along one dimension.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub first: usize,
    /// How many of its taps are in the input; and how many in the input or its padding.
    pub count: usize,
    pub padded_count: usize,
}

impl Span {
    #[inline(always)]
    pub fn inputs(self, dilation: usize) -> impl Iterator<Item = usize> {
        (0..self.count).map(move |tap| self.first + tap * dilation)
    }
}

pub struct Windows {
    pub(super) input: Planes,
    pub(super) output: Planes,
    sliding: Sliding,
    spacing: Spacing,
}

impl Windows {
    pub fn regular(input: Planes, sliding: Sliding, ceil: bool) -> Result<Self> {
        let mut counts = sliding.counts(input.extent(), ceil)?;
        let Sliding { sizes, strides, padding, .. } = &sliding;
        ensure!(
            padding.iter().zip(sizes).all(|(&padding, &size)| padding <= size / 2),
            "padding {} must be at most half of the kernel size {}",
            Shape(padding),
            Shape(sizes)
        );
        // Torch drops a last window that starts past the input, but only if some dimension is padded.
        if padding.iter().any(|&padding| padding > 0) {
            for (d, count) in counts.iter_mut().enumerate() {
                *count -= usize::from((*count - 1) * strides[d] >= input.extent()[d] + padding[d]);
            }
        }
        Ok(Self { output: input.resized(&counts)?, input, sliding, spacing: Spacing::Regular })
    }

    /// The widest windows that can have given this output, for a maximum's gradient when their size is not known.
    pub fn widest(input: Planes, output: &[usize], mut sliding: Sliding) -> Result<Self> {
        let output = input.resized(output)?;
        sliding.check()?;
        for (d, size) in sliding.sizes.iter_mut().enumerate() {
            let (room, stride) = (input.extent()[d] + 2 * sliding.padding[d], sliding.strides[d]);
            *size = (room + stride - 1).saturating_sub((output.extent()[d] - 1) * stride);
        }
        sliding.check()?;
        Ok(Self { input, output, sliding, spacing: Spacing::Regular })
    }

    /// Windows that share the input evenly between the outputs.
    pub fn adaptive(input: Planes, output: &[usize], for_maximum: bool) -> Result<Self> {
        let spacing = if for_maximum { Spacing::RoundedAdaptive } else { Spacing::Adaptive };
        Self::irregular(input, output, smallvec![1; output.len()], spacing)
    }

    /// Windows of a fixed size, placed by a random number for each plane and dimension.
    pub fn fractional(input: Planes, output: &[usize], sizes: Dims) -> Result<Self> {
        ensure!(
            (0..sizes.len()).all(|d| sizes[d] + output[d] <= input.extent()[d] + 1),
            "an input of {} is too small for an output of {} with pools of {}",
            Shape(input.extent()),
            Shape(output),
            Shape(&sizes)
        );
        Self::irregular(input, output, sizes, Spacing::Fractional)
    }

    fn irregular(input: Planes, output: &[usize], sizes: Dims, spacing: Spacing) -> Result<Self> {
        let ones: Dims = smallvec![1; sizes.len()];
        let sliding = Sliding { strides: ones.clone(), padding: smallvec![0; sizes.len()], dilation: ones, sizes };
        sliding.check()?;
        ensure!(
            input.extent().iter().chain(output).all(|&size| size <= LAST_EXACT_INDEX),
            "cannot pool {} to {}: the limit is 2^24 a side",
            Shape(input.extent()),
            Shape(output)
        );
        Ok(Self { output: input.resized(output)?, input, sliding, spacing })
    }

    pub(super) fn is_fractional(&self) -> bool {
        self.spacing == Spacing::Fractional
    }

    /// Whether there is one window, and it is the plane.
    pub(super) fn is_whole(&self) -> bool {
        let is_exact = self.sliding.sizes[..] == *self.input.extent() && self.sliding.padding.iter().all(|&p| p == 0);
        self.output.area() == 1 && (self.spacing == Spacing::Adaptive || self.spacing == Spacing::Regular && is_exact)
    }

    pub(super) fn dilation(&self) -> [usize; 3] {
        three(&self.sliding.dilation, 1)
    }

    /// The windows along dimension `d` of three. `sample` is the random number that places fractional ones.
    pub(super) fn spans(&self, d: usize, sample: f32) -> impl Iterator<Item = Span> {
        let Sliding { sizes, strides, padding, dilation } = &self.sliding;
        let [input, output, size, stride, dilation] =
            [self.input.extent(), self.output.extent(), sizes, strides, dilation].map(|list| three(list, 1)[d]);
        let (axis, padding) = (Axis { input, output, size }, three(padding, 0)[d]);
        (0..output).map(move |o| match self.spacing {
            Spacing::Regular => {
                let start = o * stride;
                let taps_before = |end: usize| match dilation {
                    1 => end.saturating_sub(start),
                    _ => end.saturating_sub(start).div_ceil(dilation),
                };
                let (skipped, reached) = (taps_before(padding), taps_before(padding + input).min(size));
                let padded_count = taps_before(input + 2 * padding).clamp(1, size);
                Span {
                    first: start + skipped * dilation - padding,
                    count: reached.saturating_sub(skipped),
                    padded_count,
                }
            }
            Spacing::Fractional => Span { first: axis.fractional_start(o, sample), count: size, padded_count: size },
            _ => {
                let window = axis.window(self.spacing, o);
                Span { first: window.start, count: window.len(), padded_count: window.len() }
            }
        })
    }

    /// A kernel of kernels/spatial/pooling.cl, with its arguments as far as the table, on the device of `near`.
    pub(super) fn kernel(&self, entry: &'static str, is_forward: bool, near: &View) -> Result<Kernel> {
        let Sliding { sizes, strides, padding, dilation } = &self.sliding;
        let (inputs, outputs) = (three(self.input.extent(), 1), three(self.output.extent(), 1));
        let (sizes, strides, padding, dilation) =
            (three(sizes, 1), three(strides, 1), three(padding, 0), three(dilation, 1));
        let axis = |d: usize| Axis { input: inputs[d], output: outputs[d], size: sizes[d] };
        let spacing = match self.spacing {
            Spacing::Regular => 0,
            Spacing::Adaptive | Spacing::RoundedAdaptive if (0..3).all(|d| axis(d).is_even(self.spacing)) => 3,
            Spacing::Fractional if is_forward => 2,
            _ => 1,
        };

        let (mut words, mut table) = (SmallVec::<[u32; 44]>::new(), Vec::new());
        for d in 0..3 {
            let axis = axis(d);
            let numbers = [inputs[d], outputs[d], sizes[d], strides[d], padding[d], dilation[d], table.len() / 2];
            words.extend(numbers.map(|number| number as u32).into_iter().chain([axis.ratio().to_bits()]));
            words.extend([inputs[d], outputs[d]].into_iter().flat_map(divisor));
            if spacing == 1 {
                axis.tabulate(self.spacing, &mut table);
            }
        }
        words.extend([spacing, self.input.extent().len() as u32]);
        let uploaded = runtime::scratch(DType::Int, near.place(), &[table.len()])?;
        if !table.is_empty() {
            runtime::upload(&uploaded, table)?;
        }

        let constants =
            [("SIZE_Y", sizes[1]), ("SIZE_X", sizes[2]), ("STRIDE_Y", strides[1]), ("STRIDE_X", strides[2])];
        let is_common = spacing == 0 && dilation == [1; 3] && constants.iter().all(|pair| pair.1 <= LARGEST_CONSTANT);
        let is_over_frames = spacing == 0 && [sizes[2], strides[2]] == [1; 2] && outputs[2] == inputs[2];
        let constants = match (is_common, is_over_frames) {
            (true, _) => &constants.map(|(name, value)| (name, value as i64))[..],
            (false, true) => &[("OVER_FRAMES", 1)],
            (false, false) => &[],
        };
        let (source, result) = if is_forward { (&self.input, &self.output) } else { (&self.output, &self.input) };
        let walk = Walk { source, result, is_uniform: spacing != 2 };
        Ok(walk.kernel(&POOLING, entry, constants).words(words).tensor(&uploaded, Access::Read, TypeOf::Itself))
    }
}

/// One dimension of windows that do not move in even steps.
struct Axis {
    input: usize,
    output: usize,
    size: usize,
}

impl Axis {
    /// The mean stride of fractional windows.
    fn ratio(&self) -> f32 {
        self.input.saturating_sub(self.size) as f32 / (self.output - 1).max(1) as f32
    }

    fn fractional_start(&self, o: usize, sample: f32) -> usize {
        let (last, sample) = (self.input - self.size, sample.clamp(0.0, 1.0));
        let scaled = |position: f32| (position * self.ratio()) as usize;
        if o + 1 == self.output { last } else { last.min(scaled(o as f32 + sample) - scaled(sample)) }
    }

    /// Both ends grow with `o`. For fractional windows, it holds every input that one can reach.
    fn window(&self, spacing: Spacing, o: usize) -> Range<usize> {
        let Self { input, output, size } = *self;
        let rounded = |o: usize| o as f32 / output as f32 * input as f32;
        match spacing {
            Spacing::RoundedAdaptive => rounded(o) as usize..input.min(rounded(o + 1).ceil() as usize),
            Spacing::Fractional => {
                // A window starts less than one step from its mean position.
                let (last, error) = (input - size, FRACTIONAL_ROUNDING * input as f64);
                let mean = if o + 1 == output { last as f64 } else { o as f64 * f64::from(self.ratio()) };
                last.min((mean - error) as usize)..input.min((mean + 1.0 + error) as usize + size)
            }
            _ => o * input / output..((o + 1) * input).div_ceil(output),
        }
    }

    /// Whether the kernels can work the windows out in 32-bit integers, and so need no table.
    fn is_even(&self, spacing: Spacing) -> bool {
        (self.input + 1) * (self.output + 1) <= i32::MAX as usize
            && (0..self.output).all(|o| self.window(spacing, o) == self.window(Spacing::Adaptive, o))
    }

    /// Appends the start and length of each window, and then those of the windows that hold each input.
    fn tabulate(&self, spacing: Spacing, table: &mut Vec<i32>) {
        let windows: Vec<_> = (0..self.output).map(|o| self.window(spacing, o)).collect();
        let covering = |i: usize| windows.partition_point(|w| w.end <= i)..windows.partition_point(|w| w.start <= i);
        let ranges = windows.iter().cloned().chain((0..self.input).map(covering));
        table.extend(ranges.flat_map(|range| [range.start as i32, range.len() as i32]));
    }
}
