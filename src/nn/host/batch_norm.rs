//! Batch normalisation of tensors that are samples x channels x plane. Sums are made in doubles, in one order.

use super::{Real, loops, sum_of, updating_loops, with_real};
use crate::cpu::{self, parallel, vectorised};
use crate::error::Result;
use crate::nn::shapes::around;
use crate::op::WORK_OF_AN_ELEMENT;
use crate::tensor::{Element, View};

#[derive(Clone, Copy)]
struct Channels {
    count: usize,
    plane: usize,
}

impl Channels {
    fn of(input: &View) -> Self {
        let [_, count, plane] = around(input, 1);
        Self { count, plane }
    }

    /// For each channel, the sum of `term` over its elements of `a` and `b`. That is also given the channel's `centre`.
    fn sums<T: Real>(self, [a, b]: [&[T]; 2], centres: &[f64], term: impl Fn(f64, f64, f64) -> f64 + Sync) -> Vec<f64> {
        let (mut totals, sample) = (vec![0.0; self.count], self.count * self.plane);
        if self.plane == 1 {
            for (a, b) in a.chunks(sample).zip(b.chunks(sample)) {
                for ((total, &centre), (a, b)) in totals.iter_mut().zip(centres).zip(a.iter().zip(b)) {
                    *total += term(a.to_real(), b.to_real(), centre);
                }
            }
            return totals;
        }
        parallel::for_each(totals.iter_mut().enumerate(), WORK_OF_AN_ELEMENT * a.len() as f64, |(channel, total)| {
            vectorised(
                #[inline(always)]
                || {
                    let centre = centres[channel];
                    for start in (channel * self.plane..a.len()).step_by(sample) {
                        *total +=
                            sum_of([&a[start..][..self.plane], &b[start..][..self.plane]], |a, b| term(a, b, centre));
                    }
                },
            );
        });
        totals
    }

    /// Sets each element of `result` from those of `a` and `b`, and from its channel's `numbers`.
    fn map<T: Real, const N: usize>(
        self,
        result: &mut [T],
        [a, b]: [&[T]; 2],
        numbers: &[[T; N]],
        value: impl Fn(T, T, [T; N]) -> T + Sync,
    ) {
        let (size, work) = (if self.plane == 1 { self.count } else { self.plane }, WORK_OF_AN_ELEMENT * a.len() as f64);
        let pieces = result.chunks_mut(size).zip(a.chunks(size).zip(b.chunks(size))).enumerate();
        parallel::for_each(pieces, work, |(piece, (result, (a, b)))| {
            vectorised(
                #[inline(always)]
                || {
                    let elements = result.iter_mut().zip(a.iter().zip(b));
                    if self.plane == 1 {
                        elements.zip(numbers).for_each(|((result, (&a, &b)), &numbers)| *result = value(a, b, numbers));
                    } else {
                        let numbers = numbers[piece % self.count];
                        elements.for_each(|(result, (&a, &b))| *result = value(a, b, numbers));
                    }
                },
            );
        });
    }
}

/// Saves each channel's mean and one over its standard deviation, and moves the running mean and variance.
pub fn moments(input: &View, [mean, scale]: [&View; 2], running: &[View; 2], momentum: f64, eps: f64) -> Result<()> {
    let (channels, count) = (Channels::of(input), (input.len() / input.size(1)) as f64);
    let results = [mean, scale, &running[0], &running[1]];
    with_real!(input.dtype(), T => updating_loops([input], results, |[x], results| {
        let [mean, scale, running_mean, running_variance] = results;
        let mut means = channels.sums::<T>([x, x], &vec![0.0; channels.count], |x, _, _| x);
        means.iter_mut().for_each(|sum| *sum /= count);
        let spreads = channels.sums([x, x], &means, |x, _, mean| (x - mean) * (x - mean));
        let moved = |average: T, value: f64| (momentum * value + (1.0 - momentum) * average.to_real()) as T;
        for (channel, spread) in spreads.into_iter().enumerate() {
            mean[channel] = means[channel] as T;
            scale[channel] = if spread == 0.0 && eps == 0.0 { 0.0 } else { (spread / count + eps).sqrt().recip() as T };
            running_mean[channel] = moved(running_mean[channel], means[channel]);
            running_variance[channel] = moved(running_variance[channel], spread / (count - 1.0));
        }
        Ok(())
    }))
}

/// A pass over an input, whose channels have these means, scales (one over the standard deviation) and weights.
pub struct Pass<'a> {
    input: &'a View,
    means: Vec<f64>,
    scales: Vec<f64>,
    weights: Vec<f64>,
}

fn read_or(vector: Option<&View>, default: f64, count: usize) -> Result<Vec<f64>> {
    vector.map_or_else(|| Ok(vec![default; count]), cpu::read)
}

impl<'a> Pass<'a> {
    pub fn new(input: &'a View, [mean, scale]: &[View; 2], weight: Option<&View>) -> Result<Self> {
        let weights = read_or(weight, 1.0, mean.len())?;
        Ok(Self { input, means: cpu::read(mean)?, scales: cpu::read(scale)?, weights })
    }

    pub fn forward(&self, output: &View, bias: Option<&View>) -> Result<()> {
        let biases = read_or(bias, 0.0, self.means.len())?;
        let numbers = (0..biases.len()).map(|at| [self.means[at], self.scales[at], self.weights[at], biases[at]]);
        with_real!(self.input.dtype(), T => loops([self.input], [output], |[x], [y]| {
            let numbers: Vec<[T; 4]> = numbers.map(|numbers| numbers.map(|number| number as T)).collect();
            let value = |x: T, _, [mean, scale, weight, bias]: [T; 4]| (x - mean) * scale * weight + bias;
            Channels::of(self.input).map(y, [x, x], &numbers, value);
            Ok(())
        }))
    }

    /// For each channel, the sum of the gradient and that of its product with the centred input.
    pub fn projections(&self, gradient: &View) -> Result<[Vec<f64>; 2]> {
        let (channels, mut both) = (Channels::of(self.input), [Vec::new(), Vec::new()]);
        with_real!(self.input.dtype(), T => loops([self.input, gradient], [], |[x, gradient], []| {
            both[0] = channels.sums::<T>([gradient, gradient], &self.means, |gradient, _, _| gradient);
            both[1] = channels.sums([x, gradient], &self.means, |x, gradient, mean| (x - mean) * gradient);
            Ok(())
        }))?;
        Ok(both)
    }

    /// Adds `rate` times their gradients to those of the weight and the bias.
    pub fn accumulate(&self, totals: [Option<&View>; 2], [sums, products]: &[Vec<f64>; 2], rate: f64) -> Result<()> {
        let add = |total: Option<&View>, part: &dyn Fn(usize) -> f64| {
            let Some(total) = total else { return Ok(()) };
            let values = cpu::read::<f64>(total)?.into_iter().enumerate();
            cpu::write(total, values.map(|(channel, value)| value + part(channel) * rate).collect())
        };
        add(totals[0], &|channel| products[channel] * self.scales[channel])?;
        add(totals[1], &|channel| sums[channel])
    }

    /// `projections` are given in training, when the statistics depend on the input too.
    pub fn backward(&self, grad_input: &View, gradient: &View, projections: Option<&[Vec<f64>; 2]>) -> Result<()> {
        let (channels, share) = (Channels::of(self.input), self.means.len() as f64 / self.input.len() as f64);
        let numbers = (0..channels.count).map(|at| {
            let [sum, product] = projections.map_or([0.0; 2], |[sums, products]| [sums[at], products[at]]);
            let scale = self.scales[at];
            [self.means[at], sum * share, product * scale * scale * share, scale * self.weights[at]]
        });
        with_real!(self.input.dtype(), T => loops([self.input, gradient], [grad_input], |sources, [result]| {
            let numbers: Vec<[T; 4]> = numbers.map(|numbers| numbers.map(|number| number as T)).collect();
            match projections {
                None => channels.map(result, sources, &numbers, |_, gradient, [.., factor]| gradient * factor),
                Some(_) => channels.map(result, sources, &numbers, |x, gradient, [mean, shift, slope, factor]| {
                    (gradient - shift - (x - mean) * slope) * factor
                }),
            }
            Ok(())
        }))
    }
}
