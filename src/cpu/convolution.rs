//! Convolution by its definition, one term at a time: the oracle for the kernels, and far too slow for more.

use super::{Compute, read, write};
use crate::error::Result;
use crate::op::{Convolution, Pass};

impl Compute for Convolution {
    fn compute(&self) -> Result<()> {
        let result = self.result();
        let (input, weight, output) =
            (read::<f64>(&self.input)?, read::<f64>(&self.weight)?, read::<f64>(&self.output)?);
        let mut sums = match (self.pass, &self.bias) {
            (Pass::GradWeight(_), _) => weight.clone(),
            (_, Some(bias)) => read(&bias.along(1, result.sizes())?)?,
            (_, None) => vec![0.0; result.len()],
        };
        for_each_term(self, |i, w, o| match self.pass {
            Pass::Forward => sums[o] += input[i] * weight[w],
            Pass::GradInput => sums[i] += output[o] * weight[w],
            Pass::GradWeight(scale) => sums[w] += scale * input[i] * output[o],
        });
        write(result, &sums)
    }
}

/// Visits the row-major positions in the input, the weight and the output that meet in a term.
fn for_each_term(convolution: &Convolution, mut visit: impl FnMut(usize, usize, usize)) {
    let Convolution { geometry, input, weight, output, .. } = convolution;
    if output.is_empty() || weight.is_empty() {
        return;
    }
    let filter_len = weight.len() / weight.size(0);
    let filters: Vec<_> = (0..filter_len).map(|position| coordinates(position, &weight.sizes()[1..])).collect();
    for o in 0..output.len() {
        let at = coordinates(o, output.sizes());
        let first_plane = at[1] / (output.size(1) / geometry.groups) * weight.size(1);
        for (position, tap) in filters.iter().enumerate() {
            let i = (0..geometry.rank()).try_fold(at[0] * input.size(1) + first_plane + tap[0], |i, d| {
                let padded = at[d + 2] * geometry.strides[d] + tap[d + 1] * geometry.dilation[d];
                let x = padded.checked_sub(geometry.padding[d]).filter(|&x| x < input.size(d + 2))?;
                Some(i * input.size(d + 2) + x)
            });
            if let Some(i) = i {
                visit(i, at[1] * filter_len + position, o);
            }
        }
    }
}

fn coordinates(mut position: usize, sizes: &[usize]) -> Vec<usize> {
    let mut digits = sizes.to_vec();
    for digit in digits.iter_mut().rev() {
        (position, *digit) = (position / *digit, position % *digit);
    }
    digits
}
