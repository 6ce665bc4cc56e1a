//! IndexLinear: a linear layer over keys and values, with a row of weights for each key.

use super::host;
use super::linear::add_rows;
use super::rows::{Rows, check_matrix};
use super::shapes::{conformed, dense};
use crate::codegen::Style;
use crate::error::{Result, ensure};
use crate::op::{Family, Grid, Kernel, check_indexable};
use crate::runtime;
use crate::tensor::{Class, Tensor, View};

static INDEX_LINEAR: Family =
    Family::without_halves("IndexLinear", &[include_str!("../../kernels/nn/index_linear.cl")]);

pub(super) const SITE: &str = "nn.IndexLinear: key";
/// How many columns normalisation puts before the weights.
pub(super) const STATISTICS: usize = 4;
/// They hold a key's largest magnitude, its inverse, the scale of the learning rate, and the shift of its values.
pub(super) const LARGEST: usize = 0;
pub(super) const INVERSE: usize = 1;
pub(super) const RATE: usize = 2;
pub(super) const SHIFT: usize = 3;

pub struct IndexLinear {
    keys: Rows,
    weight: View,
    bias: View,
}

/// The entries of a batch, one sample after the other.
pub struct Batch {
    pub values: View,
    /// How many entries there are up to the end of each sample.
    pub ends: View,
}

impl Batch {
    fn samples(&self) -> Result<Rows> {
        Rows::bags(&self.ends, 0, self.values.len(), "nn.IndexLinear: sample")
    }
}

impl IndexLinear {
    /// `keys + offset` count rows from 0.
    pub fn new(keys: &View, offset: f64, weight: View, bias: View) -> Result<Self> {
        check_matrix("the weight", &weight)?;
        ensure!(
            bias.rank() == 1 && [bias.len(), bias.len() + STATISTICS].contains(&weight.size(1)),
            "a bias of size {} does not go with a weight of size {}",
            bias.shape(),
            weight.shape()
        );
        let largest_key = (weight.size(0) as f64 - offset.min(0.0) - 1.0) as usize;
        check_indexable(Class::of(keys.dtype().widened(), keys.place()), largest_key)?;
        let rows = keys.accumulators(keys.sizes())?;
        rows.assign(keys.expr() + (offset + 1.0))?;
        Ok(Self { keys: Rows::new(&rows, SITE)?, weight, bias })
    }

    fn is_normalised(&self) -> bool {
        self.weight.size(1) != self.bias.len()
    }

    fn gradient_sizes(&self) -> [usize; 2] {
        [self.keys.count(), self.bias.len() * (1 + usize::from(self.is_normalised()))]
    }

    fn launch(&self, entry: &'static str, other: &View, rest: impl FnOnce(Kernel) -> Kernel) -> Result<()> {
        let is_cpu = runtime::device(self.weight.place())?.profile.style == Style::Cpu;
        let (keys, owners) =
            (&self.keys.indices, if is_cpu { 4 } else { self.keys.count().next_power_of_two().min(4096) });
        let table = [keys.len(), self.weight.size(0), self.weight.size(1), self.bias.len(), owners];
        self.weight.write_densely(true, &[other], |weight| {
            let kernel = Kernel::new(INDEX_LINEAR.program(), entry, Grid::Items(owners)).indices(keys).update(weight);
            runtime::launch(rest(kernel.words(table.map(|word| word as u32)).faults(SITE)))
        })
    }

    fn values(&self, batch: &Batch) -> Result<View> {
        conformed("the values", &batch.values, &[self.keys.count()])
    }

    pub fn forward(&self, output: &Tensor, normalised: &Tensor, batch: &Batch, trains: bool) -> Result<()> {
        let (mut values, outputs) = (self.values(batch)?, self.bias.len());
        let samples = batch.samples()?;
        if self.is_normalised() {
            values = values.duplicate()?;
            if values.is_on_host() {
                host::index_linear::normalise(&self.keys.indices, &self.weight, &values, trains)?;
            } else {
                self.launch("normalise", &values, |kernel| kernel.update(&values).uint(trains.into()))?;
            }
            normalised.result_like(&values)?.assign(&values)?;
        }
        let products = self.keys.take(&self.weight.narrow(1, self.weight.size(1) - outputs, outputs)?)?;
        products.assign(products.expr() * values.along(0, products.sizes())?)?;
        let output = output.result(&[batch.ends.len(), outputs], &self.weight)?;
        output.assign(self.bias.along(1, output.sizes())?)?;
        samples.add(&output, &products, 1.0, 0)
    }

    /// Adds to the gradient of the bias, and gives a row of weight gradients for each entry.
    pub fn gradients(&self, grad_bias: &View, batch: &Batch, grad_output: &View, scale: f64) -> Result<View> {
        let (values, outputs) = (self.values(batch)?, self.bias.len());
        let gradient = conformed("gradOutput", grad_output, &[batch.ends.len(), outputs])?;
        let (of_entries, result) = (batch.samples()?.take(&gradient)?, gradient.scratch(&self.gradient_sizes())?);
        if self.is_normalised() {
            result.narrow(1, 0, outputs)?.assign(of_entries.expr() * scale)?;
        }
        let of_weights = result.narrow(1, result.size(1) - outputs, outputs)?;
        of_weights.assign(of_entries.expr() * scale * values.along(0, of_entries.sizes())?)?;
        add_rows(grad_bias, &gradient, scale).map(|()| result)
    }

    pub fn descend(&self, gradients: &View, grad_bias: &View, rate: f64, decay: f64) -> Result<()> {
        let gradients = dense("gradWeight", gradients, &self.gradient_sizes())?;
        self.bias.assign(self.bias.expr() - grad_bias.expr() * rate)?;
        if gradients.is_on_host() {
            return host::index_linear::descend(
                &self.keys.indices,
                &self.weight,
                &gradients,
                self.bias.len(),
                [rate, decay],
            );
        }
        self.launch("descend", &gradients, |kernel| kernel.input(&gradients).number(rate).number(decay))
    }

    /// Both of those at once.
    pub fn learn(&self, batch: &Batch, grad_output: &View, rate: f64, decay: f64) -> Result<()> {
        let grad_bias = self.bias.computed(0.0)?;
        self.descend(&self.gradients(&grad_bias, batch, grad_output, 1.0)?, &grad_bias, rate, decay)?;
        if !self.is_normalised() {
            return Ok(());
        }
        self.keys.put(&self.weight.narrow(1, RATE, 1)?, &self.keys.indices.unsqueeze(1)?.computed(0.0)?)
    }
}
