//! SoftMax and LogSoftMax: one launch each way, which the likelihood shares where it can.

use super::row_grid::{RowGrid, row_family};
use super::shapes::{around, dense};
use crate::error::{Result, ensure};
use crate::op::{Family, Joint, Kernel};
use crate::runtime;
use crate::tensor::{Tensor, View};

/// Shared with the likelihood, which nearly always follows, so that the two cost one build.
pub(super) static CLASSIFIER: Family = row_family!(new "classifier": "softmax.cl", "likelihood.cl", "classifier.cl");
static WITH_LIKELIHOOD: Joint = Joint { second: "likelihood", entry: "softmax_likelihood" };

#[derive(Clone, Copy)]
pub struct SoftMax {
    pub is_log: bool,
}

impl SoftMax {
    pub fn forward(self, output: &Tensor, input: &View) -> Result<()> {
        self.launch("softmax", output, &[&input.contiguous()?])
    }

    pub fn backward(self, grad_input: &Tensor, output: &View, grad_output: &View) -> Result<()> {
        let gradient = dense("gradOutput", grad_output, output.sizes())?;
        self.launch("softmax_gradient", grad_input, &[&output.contiguous()?, &gradient])
    }

    fn launch(self, entry: &'static str, result: &Tensor, inputs: &[&View]) -> Result<()> {
        let first = inputs[0];
        ensure!((1..=4).contains(&first.rank()), "expected 1 to 4 dimensions, not a tensor of size {}", first.shape());
        // Tensors of 2 and 4 dimensions are batches.
        let [outer, classes, inner] = around(first, 1 - first.rank() % 2);
        let spread = RowGrid::new(first, outer * inner, classes, inner)?;
        let joinable = spread.in_one_group(outer * inner, classes).filter(|_| self.is_log && entry == "softmax");
        let (joint, spread) = (joinable.is_some().then_some(&WITH_LIKELIHOOD), joinable.unwrap_or(spread));
        let job = [outer * inner, classes, inner, spread.width, self.is_log.into()].map(|word| word as u32);
        result.result_like(first)?.write_densely(false, inputs, |result| {
            let kernel = Kernel::new(CLASSIFIER.program(), entry, spread.grid).joining(joint);
            runtime::launch(inputs.iter().fold(kernel, |kernel, &input| kernel.input(input)).output(result).words(job))
        })
    }
}
