//! Convolution by its definition, a row of the output at a time. It serves integers and halves, and is the oracle for
//! the other methods.

use crate::cpu::accumulator::Accumulator;
use crate::cpu::{read, write};
use crate::error::Result;
use crate::op::{Convolution, Pass};
use crate::tensor::{Dims, zeroed};

pub fn convolve<A: Accumulator>(op: &Convolution) -> Result<()> {
    let result = op.result();
    let mut sums: Vec<A> = match (op.pass, &op.bias) {
        (Pass::GradWeight(_), _) => read(result)?,
        (_, Some(bias)) => read(&bias.along(1, result.sizes())?)?,
        (_, None) => zeroed(result.len())?,
    };
    let [first, second] = op.factors();
    let (first, second) = (read::<A>(first)?, read::<A>(second)?);
    let step = op.geometry.strides[op.geometry.rank() - 1];
    for_each_row(op, |Terms { input, weight, output, count }| match op.pass {
        Pass::Forward if step == 1 => {
            let terms = sums[output..][..count].iter_mut().zip(&first[input..]);
            terms.for_each(|(sum, &x)| *sum = sum.plus(x.times(second[weight])));
        }
        Pass::Forward => {
            let terms = sums[output..][..count].iter_mut().zip(first[input..].iter().step_by(step));
            terms.for_each(|(sum, &x)| *sum = sum.plus(x.times(second[weight])));
        }
        Pass::GradInput => {
            let terms = sums[input..].iter_mut().step_by(step).zip(&first[output..][..count]);
            terms.for_each(|(sum, &gradient)| *sum = sum.plus(gradient.times(second[weight])));
        }
        Pass::GradWeight(scale) => {
            let terms = first[input..].iter().step_by(step).zip(&second[output..][..count]);
            let total = terms.fold(A::default(), |total, (&x, &gradient)| total.plus(x.times(gradient)));
            sums[weight] = sums[weight].plus(total.times(A::from_real(scale)));
        }
    });
    write(result, sums)
}

/// Row-major positions: one weight joins `count` adjacent outputs with as many inputs, a stride apart.
struct Terms {
    input: usize,
    weight: usize,
    output: usize,
    count: usize,
}

fn for_each_row(Convolution { geometry, input, weight, output, .. }: &Convolution, mut visit: impl FnMut(Terms)) {
    if output.is_empty() || weight.is_empty() {
        return;
    }
    let (last, filter_len) = (geometry.rank() - 1, weight.len() / weight.size(0));
    let taps: Vec<_> = (0..filter_len).map(|position| coordinates(position, &weight.sizes()[1..])).collect();
    let (width, stride, padding) = (output.size(last + 2), geometry.strides[last], geometry.padding[last]);
    for row in 0..output.len() / width {
        let at = coordinates(row, &output.sizes()[..last + 2]);
        let first_channel = at[1] / (output.size(1) / geometry.groups) * weight.size(1);
        for (position, tap) in taps.iter().enumerate() {
            let input_row = (0..last).try_fold(at[0] * input.size(1) + first_channel + tap[0], |row, d| {
                let padded = at[d + 2] * geometry.strides[d] + tap[d + 1] * geometry.dilation[d];
                let x = padded.checked_sub(geometry.padding[d]).filter(|&x| x < input.size(d + 2))?;
                Some(row * input.size(d + 2) + x)
            });
            // The outputs of the row whose input for this tap is not in the padding.
            let shift = tap[last + 1] * geometry.dilation[last];
            let first = padding.saturating_sub(shift).div_ceil(stride);
            let end = (input.size(last + 2) + padding).saturating_sub(shift).div_ceil(stride).min(width);
            if let Some(input_row) = input_row.filter(|_| first < end) {
                let input = input_row * input.size(last + 2) + first * stride + shift - padding;
                visit(Terms {
                    input,
                    weight: at[1] * filter_len + position,
                    output: row * width + first,
                    count: end - first,
                });
            }
        }
    }
}

fn coordinates(mut position: usize, sizes: &[usize]) -> Dims {
    let mut digits = Dims::from_slice(sizes);
    for digit in digits.iter_mut().rev() {
        (position, *digit) = (position / *digit, position % *digit);
    }
    digits
}
