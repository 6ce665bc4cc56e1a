//! The steps of IndexLinear whose results depend on the order of the entries with one key.

use super::{Real, updating_loops, with_real};
use crate::cpu;
use crate::error::Result;
use crate::nn::index_linear::{INVERSE, LARGEST, RATE, SHIFT, SITE, STATISTICS};
use crate::tensor::View;

/// The weight's row for each entry, from 0.
fn rows(keys: &View, weight: &View) -> Result<impl Iterator<Item = usize>> {
    cpu::check_indices(keys, weight.size(0), SITE)?;
    Ok(cpu::read::<i64>(keys)?.into_iter().map(|key| key as usize - 1))
}

/// Divides each value by the largest that its key has had.
pub fn normalise(keys: &View, weight: &View, values: &View, trains: bool) -> Result<()> {
    fn normalise_entry<T: Real>(row: &mut [T], value: &mut T, trains: bool) {
        if trains {
            if value.abs() > row[LARGEST] {
                (row[LARGEST], row[INVERSE]) = (value.abs(), value.abs().recip());
            }
            row[RATE] = T::one();
        }
        *value = if value.abs() > row[LARGEST] { value.signum() } else { *value * row[INVERSE] } + row[SHIFT];
    }
    let (rows, columns) = (rows(keys, weight)?, weight.size(1));
    with_real!(weight.dtype(), T => updating_loops([], [weight, values], |[], [weight, values]| {
        for (row, value) in rows.zip(values) {
            normalise_entry::<T>(&mut weight[row * columns..][..columns], value, trains);
        }
        Ok(())
    }))
}

/// With normalisation, an entry has two rows of gradients: the output's own, and then the weights'.
pub fn descend(keys: &View, weight: &View, gradients: &View, outputs: usize, [rate, decay]: [f64; 2]) -> Result<()> {
    fn descend_entry<T: Real>(row: &mut [T], gradients: &[T], outputs: usize, [rate, decay]: [T; 2]) {
        let (statistics, weights) = row.split_at_mut(row.len() - outputs);
        let (of_output, of_weights) = gradients.split_at(gradients.len() - outputs);
        let gain = if statistics.len() == STATISTICS { statistics[RATE] } else { T::one() };
        for (&gradient, &weight) in of_output.iter().zip(weights.iter()) {
            statistics[SHIFT] -= gradient * weight * rate * gain;
        }
        for (weight, &gradient) in weights.iter_mut().zip(of_weights) {
            *weight -= gain * (decay * *weight + rate * gradient);
        }
    }
    let (rows, columns, width) = (rows(keys, weight)?, weight.size(1), gradients.size(1));
    with_real!(weight.dtype(), T => updating_loops([gradients], [weight], |[gradients], [weight]| {
        for (row, gradients) in rows.zip(gradients.chunks(width)) {
            descend_entry::<T>(&mut weight[row * columns..][..columns], gradients, outputs, [rate as T, decay as T]);
        }
        Ok(())
    }))
}
