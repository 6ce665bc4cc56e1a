//! The sums over each channel for batch normalisation. They are made in doubles, in one order.

use super::{Real, loops, updating_loops, with_real};
use crate::error::Result;
use crate::nn::shapes::around;
use crate::tensor::View;

/// For each channel, the sum of `term(channel, a, b)` over the elements of two slices that are samples x channels x plane.
#[inline(always)]
fn sums<T: Real>(
    [a, b]: [&[T]; 2],
    [_, channels, plane]: [usize; 3],
    term: impl Fn(usize, f64, f64) -> f64,
) -> Vec<f64> {
    const LANES: usize = 8;
    let mut totals = vec![0.0; channels];
    for (a, b) in a.chunks(channels * plane).zip(b.chunks(channels * plane)) {
        if plane == 1 {
            for (channel, (total, (a, b))) in totals.iter_mut().zip(a.iter().zip(b)).enumerate() {
                *total += term(channel, a.to_real(), b.to_real());
            }
            continue;
        }
        for (channel, (a, b)) in a.chunks(plane).zip(b.chunks(plane)).enumerate() {
            // Several sums need not wait for one another.
            let ((a, a_rest), (b, b_rest), mut lanes) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>(), [0.0; LANES]);
            for (a, b) in a.iter().zip(b) {
                (0..LANES).for_each(|lane| lanes[lane] += term(channel, a[lane].to_real(), b[lane].to_real()));
            }
            let rest = a_rest.iter().zip(b_rest).map(|(a, b)| term(channel, a.to_real(), b.to_real()));
            totals[channel] += lanes.into_iter().chain(rest).sum::<f64>();
        }
    }
    totals
}

/// Saves each channel's mean and one over its standard deviation, and moves the running mean and variance.
pub fn moments(input: &View, [mean, scale]: [&View; 2], running: &[View; 2], momentum: f64, eps: f64) -> Result<()> {
    let (shape, count) = (around(input, 1), (input.len() / input.size(1)) as f64);
    let results = [mean, scale, &running[0], &running[1]];
    with_real!(input.dtype(), T => updating_loops([input], results, |[x], [mean, scale, running_mean, running_variance]| {
        let means: Vec<f64> = sums::<T>([x, x], shape, |_, x, _| x).iter().map(|sum| sum / count).collect();
        let spreads = sums([x, x], shape, |channel, x, _| (x - means[channel]).powi(2));
        let moved = |average: T, value: f64| (momentum * value + (1.0 - momentum) * average as f64) as T;
        for (channel, spread) in spreads.into_iter().enumerate() {
            mean[channel] = means[channel] as T;
            scale[channel] = if spread == 0.0 && eps == 0.0 { 0.0 } else { (spread / count + eps).sqrt().recip() as T };
            running_mean[channel] = moved(running_mean[channel], means[channel]);
            running_variance[channel] = moved(running_variance[channel], spread / (count - 1.0));
        }
        Ok(())
    }))
}

/// `both`, 2 x channels, gets the sum of the gradient and that of its product with the centred input.
pub fn projections(input: &View, gradient: &View, mean: &View, both: &View) -> Result<()> {
    let shape = around(input, 1);
    with_real!(input.dtype(), T => loops([input, gradient, mean], [both], |[x, gradient, mean], [both]| {
        let plain = sums::<T>([gradient, gradient], shape, |_, gradient, _| gradient);
        let products = sums([x, gradient], shape, |channel, x, gradient| (x - mean[channel] as f64) * gradient);
        both.iter_mut().zip(plain.into_iter().chain(products)).for_each(|(result, sum)| *result = sum as T);
        Ok(())
    }))
}
