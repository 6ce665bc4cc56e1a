//! SoftMax and LogSoftMax: one launch each way.

use super::shapes::{around, dense};
use super::team::{Teams, team_family};
use crate::error::{Result, ensure};
use crate::op::{Family, Kernel};
use crate::runtime;
use crate::tensor::{Tensor, View};

/// Shared with the likelihood, which nearly always follows, so that the two cost one build.
pub(super) static CLASSIFIER: Family = team_family!(new "classifier": "softmax.cl", "likelihood.cl");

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
        let teams = Teams::new(first, outer * inner, classes, inner)?;
        let job = [outer * inner, classes, inner, teams.width, self.is_log.into()].map(|word| word as u32);
        result.result_like(first)?.write_densely(false, inputs, |result| {
            let kernel = Kernel::new(CLASSIFIER.program(), entry, teams.grid);
            runtime::launch(inputs.iter().fold(kernel, |kernel, &input| kernel.input(input)).output(result).words(job))
        })
    }
}
