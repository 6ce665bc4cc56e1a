//! Maxima and sums over windows. A row of the output takes in one row of the input after another.

use smallvec::SmallVec;

use super::work_of;
use crate::cpu::parallel;
use crate::error::Result;
use crate::nn::host::{Real, checked_index, loops, with_real};
use crate::nn::spatial::planes::three;
use crate::nn::spatial::pooling::INDEX_FAULT;
use crate::nn::spatial::windows::Span;
use crate::nn::spatial::{Divisor, Windows};
use crate::tensor::View;

/// The windows of one plane, along its depth, height and width.
struct Plane {
    spans: [SmallVec<[Span; 16]>; 3],
    dilation: [usize; 3],
    extent: [usize; 3],
    /// Each column of the output reads only its own, as in a pooling over frames.
    keeps_columns: bool,
}

impl Plane {
    /// `samples` place fractional windows, and start with the innermost dimension's.
    fn new<T: Real>(windows: &Windows, samples: &[T]) -> Self {
        let sample = |d: usize| samples.get(2 - d).map_or(0.0, |sample| sample.to_real() as f32);
        let spans: [SmallVec<_>; 3] = [0, 1, 2].map(|d| windows.spans(d, sample(d)).collect());
        let keeps_columns = spans[2].iter().enumerate().all(|(x, span): (_, &Span)| [span.first, span.count] == [x, 1]);
        Self { spans, keeps_columns, dilation: windows.dilation(), extent: three(windows.input.extent(), 1) }
    }

    fn width(&self) -> usize {
        self.spans[2].len()
    }

    /// The depth and height of the windows of each row of the output.
    fn rows(&self) -> impl Iterator<Item = [Span; 2]> {
        self.spans[0].iter().flat_map(|&z| self.spans[1].iter().map(move |&y| [z, y]))
    }

    /// Gives where each input row of those windows starts.
    #[inline(always)]
    fn each_input_row(&self, [depth, height]: [Span; 2], mut visit: impl FnMut(usize)) {
        for z in depth.inputs(self.dilation[0]) {
            height.inputs(self.dilation[1]).for_each(|y| visit((z * self.extent[1] + y) * self.extent[2]));
        }
    }

    /// What the sum of each window of a row is divided by.
    fn divisors<T: Real>(&self, divisor: Divisor, [depth, height]: [Span; 2]) -> impl Iterator<Item = T> {
        let side = move |span: &Span| match divisor {
            Divisor::One => 1,
            Divisor::PaddedSize => span.padded_count,
            Divisor::Size => span.count.max(1),
        };
        let outer = side(&depth) * side(&height);
        self.spans[2].iter().map(move |span| T::from_integer((outer * side(span)) as i64))
    }

    /// As in Torch, NaNs are passed over, and a window with nothing above the lowest finite number gets index 0.
    fn maximum<T: Real>(&self, input: &[T], output: &mut [T], indices: &mut [i64]) {
        output.fill(T::min_value());
        indices.fill(0);
        let results = output.chunks_mut(self.width()).zip(indices.chunks_mut(self.width()));
        for (row, (output, indices)) in self.rows().zip(results) {
            self.each_input_row(row, |start| {
                if self.keeps_columns {
                    let inputs = input[start..].iter().zip(start as i64 + 1..);
                    for ((best, index), (&value, place)) in output.iter_mut().zip(indices.iter_mut()).zip(inputs) {
                        *index = std::hint::select_unpredictable(value > *best, place, *index);
                        *best = if value > *best { value } else { *best };
                    }
                    return;
                }
                for ((best, index), span) in output.iter_mut().zip(indices.iter_mut()).zip(&self.spans[2]) {
                    let mut held = (*best, *index);
                    for x in span.inputs(self.dilation[2]) {
                        let value = input[start + x];
                        held.1 = std::hint::select_unpredictable(value > held.0, (start + x + 1) as i64, held.1);
                        held.0 = if value > held.0 { value } else { held.0 };
                    }
                    (*best, *index) = held;
                }
            });
        }
    }

    fn sum<T: Real>(&self, divisor: Divisor, input: &[T], output: &mut [T]) {
        output.fill(T::zero());
        for (row, output) in self.rows().zip(output.chunks_mut(self.width())) {
            self.each_input_row(row, |start| {
                for (sum, span) in output.iter_mut().zip(&self.spans[2]) {
                    *sum = span.inputs(self.dilation[2]).fold(*sum, |sum, x| sum + input[start + x]);
                }
            });
            output.iter_mut().zip(self.divisors(divisor, row)).for_each(|(sum, count)| *sum /= count);
        }
    }

    fn spread<T: Real>(&self, divisor: Divisor, sums: &[T], result: &mut [T]) {
        result.fill(T::zero());
        let mut shares = SmallVec::<[T; 64]>::new();
        for (row, sums) in self.rows().zip(sums.chunks(self.width())) {
            shares.clear();
            shares.extend(sums.iter().zip(self.divisors(divisor, row)).map(|(&sum, count)| sum / count));
            self.each_input_row(row, |start| {
                for (&share, span) in shares.iter().zip(&self.spans[2]) {
                    span.inputs(self.dilation[2]).for_each(|x| result[start + x] += share);
                }
            });
        }
    }
}

fn work(windows: &Windows) -> f64 {
    work_of(windows.input.count() * (windows.input.area() + 2 * windows.output.area()))
}

/// `samples` is for fractional windows.
pub fn maximum(windows: &Windows, input: &View, samples: Option<&View>, output: &View, indices: &View) -> Result<()> {
    let (inputs, outputs, rank) = (windows.input.area(), windows.output.area(), windows.input.extent().len());
    with_real!(input.dtype(), T => loops::<T, 2, 1>([input, samples.unwrap_or(input)], [output], |[input, samples], [output]| {
        let common = (!windows.is_fractional()).then(|| Plane::new::<T>(windows, &[]));
        loops([], [indices], |[], [indices]| {
            let planes = input.chunks(inputs).zip(output.chunks_mut(outputs).zip(indices.chunks_mut(outputs)));
            parallel::for_each(planes.enumerate(), work(windows), |(at, (input, (output, indices)))| match &common {
                Some(plane) => plane.maximum(input, output, indices),
                None => Plane::new(windows, &samples[at * rank..][..rank]).maximum(input, output, indices),
            });
            Ok(())
        })
    }))
}

pub fn maximum_gradient(windows: &Windows, grad_output: &View, indices: &View, grad_input: &View) -> Result<()> {
    let (inputs, outputs) = (windows.input.area(), windows.output.area());
    with_real!(grad_output.dtype(), T => loops::<T, 1, 1>([grad_output], [grad_input], |[gradients], [result]| {
        loops::<i64, 1, 0>([indices], [], |[indices], []| {
            let planes = result.chunks_mut(inputs).zip(gradients.chunks(outputs).zip(indices.chunks(outputs)));
            parallel::try_for_each(planes, work(windows) / 2.0, |(result, (gradients, indices))| {
                result.fill(0.0);
                for (&gradient, &index) in gradients.iter().zip(indices).filter(|(_, index)| **index != 0) {
                    match result.get_mut((index as usize).wrapping_sub(1)) {
                        Some(sum) => *sum += gradient,
                        None => _ = checked_index(index as f64, inputs, INDEX_FAULT)?,
                    }
                }
                Ok(())
            })
        })
    }))
}

pub fn sum(windows: &Windows, divisor: Divisor, input: &View, output: &View) -> Result<()> {
    with_real!(input.dtype(), T => loops::<T, 1, 1>([input], [output], |[input], [output]| {
        let plane = Plane::new::<T>(windows, &[]);
        let planes = input.chunks(windows.input.area()).zip(output.chunks_mut(windows.output.area()));
        parallel::for_each(planes, work(windows), |(input, output)| plane.sum(divisor, input, output));
        Ok(())
    }))
}

/// Each input gets the sum of the shares of the windows that hold it.
pub fn spread(windows: &Windows, divisor: Divisor, shares: &View, result: &View) -> Result<()> {
    if windows.is_whole() {
        let (sizes, area) = ([shares.len(), windows.input.area()], windows.input.area() as f64);
        return result.assign(shares.along(0, &sizes)?.expr() / if divisor == Divisor::One { 1.0 } else { area });
    }
    with_real!(shares.dtype(), T => loops::<T, 1, 1>([shares], [result], |[shares], [result]| {
        let plane = Plane::new::<T>(windows, &[]);
        let planes = shares.chunks(windows.output.area()).zip(result.chunks_mut(windows.input.area()));
        parallel::for_each(planes, work(windows), |(shares, result)| plane.spread(divisor, shares, result));
        Ok(())
    }))
}
