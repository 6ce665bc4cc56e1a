//! SparseLinear: a linear layer whose input lists its non-zero values.

use super::linear::add_rows;
use super::rows::{Rows, check_matrix};
use super::shapes::{check_sizes, conformed};
use crate::error::{Result, ensure, invalid};
use crate::op::{Fold, Pairing, Reduce};
use crate::runtime;
use crate::tensor::{Tensor, View};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    /// entries x (sample, feature, value)
    Coordinates,
    /// samples x entries x (feature, value)
    Padded(usize),
    /// entries x (feature, value), from the 2016 fork of nn
    Single,
}

pub struct Entries {
    format: Format,
    samples: Rows,
    features: Rows,
    /// A column.
    values: View,
}

/// The weights with a row for each feature.
fn by_feature(weight: &View) -> Result<View> {
    check_matrix("the weight", weight)?;
    weight.transpose(0, 1)
}

impl Entries {
    pub fn new(input: &View) -> Result<Self> {
        let (format, width) = match *input.sizes() {
            [_, 3] => (Format::Coordinates, 3),
            [samples, _, 2] => (Format::Padded(samples), 2),
            [_, 2] => (Format::Single, 2),
            _ => return Err(invalid!("the input must be n x 3, n x 2 or batch x n x 2, not {}", input.shape())),
        };
        let table = input.reshaped(&[input.len() / width, width])?;
        let (features, values) = (table.narrow(1, width - 2, 1)?, table.narrow(1, width - 1, 1)?);
        let samples = match format {
            Format::Coordinates => table.narrow(1, 0, 1)?,
            Format::Single => values.computed(1.0)?,
            Format::Padded(count) => input.counting(count)?.along(0, &input.sizes()[..2])?,
        };

        // An entry of value 0 is padding, whose feature may be anything: it takes that of a real entry.
        let (real, highest) = (values.computed(values.expr().choose(&features, 1.0))?, input.scratch(&[1, 1])?);
        runtime::run(Reduce::new(Fold::Max, &highest, &real)?)?;
        real.assign(values.expr().choose(&features, highest.expand(real.sizes())?))?;
        let (samples, features) =
            (Rows::new(&samples, "nn.SparseLinear: sample")?, Rows::new(&real, "nn.SparseLinear: index")?);
        Ok(Self { format, samples, features, values })
    }

    fn times_values(&self, rows: View) -> Result<View> {
        rows.assign(rows.expr() * self.values.expand(rows.sizes())?).map(|()| rows)
    }

    /// Given coordinates, the output must already have a row for each sample.
    pub fn forward(&self, output: &Tensor, weight: &View, bias: &View) -> Result<()> {
        let (products, outputs) = (self.times_values(self.features.take(&by_feature(weight)?)?)?, weight.size(0));
        check_sizes("the bias", bias, &[outputs])?;
        let output = match self.format {
            Format::Coordinates => output.view()?,
            Format::Padded(samples) => output.result(&[samples, outputs], weight)?,
            Format::Single => output.result(&[outputs], weight)?.unsqueeze(0)?,
        };
        check_matrix("the output", &output)?;
        output.assign(bias.along(1, output.sizes())?)?;
        self.samples.add(&output, &products, 1.0, 0)
    }

    /// Only the 2016 fork of nn asks for this.
    pub fn backward(&self, grad_input: &Tensor, grad_output: &View, weight: &View) -> Result<()> {
        ensure!(self.format == Format::Single, "the input must be n x 2");
        let picked = self.features.take(&by_feature(weight)?)?;
        let gradient = conformed("gradOutput", grad_output, &[weight.size(0)])?.along(1, picked.sizes())?;
        let result = grad_input.result(&[self.values.len(), 2], weight)?;
        result.narrow(1, 0, 1)?.assign(&self.features.indices)?;
        runtime::run(Reduce::new(Fold::Sum, &result.narrow(1, 1, 1)?, &picked)?.paired(Pairing::Times, &gradient)?)
    }

    /// Each pair is a weight and a bias.
    pub fn accumulate(
        &self,
        sums: [&View; 2],
        own: [&View; 2],
        grad_output: &View,
        [decay, scale]: [f64; 2],
    ) -> Result<()> {
        let ([grad_weight, grad_bias], [weight, bias], table) = (sums, own, by_feature(sums[0])?);
        check_sizes("the weight", weight, grad_weight.sizes())?;
        let gradient =
            conformed("gradOutput", grad_output, &[(grad_output.len() / table.size(1)).max(1), table.size(1)])?;
        add_rows(grad_bias, &gradient, scale)?;
        self.features.add(&table, &self.times_values(self.samples.take(&gradient)?)?, scale, 0)?;
        if decay == 0.0 {
            Ok(())
        } else if self.format == Format::Single {
            self.features.add(&table, &self.features.take(&by_feature(weight)?)?, decay, 0)?;
            grad_bias.assign(grad_bias.expr() + bias.expr() * decay)
        } else {
            grad_weight.assign(grad_weight.expr() + weight.expr() * decay)
        }
    }

    /// Touches only the features of these entries.
    pub fn zero(&self, [grad_weight, grad_bias]: [&View; 2]) -> Result<()> {
        let table = by_feature(grad_weight)?;
        let zeros = table.scratch(&[self.values.len(), table.size(1)])?;
        zeros.assign(0.0)?;
        grad_bias.assign(0.0)?;
        self.features.put(&table, &zeros)
    }

    /// Likewise.
    pub fn descend(&self, [weight, bias]: [&View; 2], [grad_weight, grad_bias]: [&View; 2], rate: f64) -> Result<()> {
        check_sizes("gradWeight", grad_weight, weight.sizes())?;
        let table = by_feature(weight)?;
        let moved = self.features.take(&table)?;
        moved.assign(moved.expr() - self.features.take(&by_feature(grad_weight)?)?.expr() * rate)?;
        bias.assign(bias.expr() - grad_bias.expr() * rate)?;
        self.features.put(&table, &moved)
    }
}
