//! SoftMax and LogSoftMax: one launch each way, which the likelihood shares where it can. A few long rows take two.

use super::host;
use super::row_grid::{RowGrid, row_family};
use super::shapes::{around, dense};
use crate::codegen::Style;
use crate::error::{Result, ensure};
use crate::op::{Access, Family, Grid, Kernel, KernelPair, TypeOf};
use crate::runtime;
use crate::tensor::{Tensor, View};

/// Shared with the likelihood, which nearly always follows, so that the two cost one build.
pub(super) static CLASSIFIER: Family = row_family!(new "classifier": "softmax.cl", "likelihood.cl", "classifier.cl");
static LONG_ROWS: Family = row_family!(new "softmax": "long_softmax.cl");
static WITH_LIKELIHOOD: KernelPair = KernelPair { second: "likelihood", entry: "softmax_likelihood" };

/// The least that a work-group takes of a row that several share, and how many work-groups keep a compute unit busy.
const LEAST_PART: usize = 4096;
const GROUPS_A_UNIT: usize = 8;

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
        if first.is_on_host() {
            let (rows, result) =
                (host::softmax::Rows { classes, inner, is_log: self.is_log }, result.result_like(first)?);
            return match inputs {
                [output, gradient] => rows.backward(&result, output, gradient),
                _ => rows.forward(&result, first),
            };
        }
        let profile = &runtime::device(first.place())?.profile;
        let parts = (GROUPS_A_UNIT * profile.compute_units / outer).min(classes / LEAST_PART);
        if entry == "softmax" && inner == 1 && parts > 2 && profile.style == Style::Gpu {
            return self.in_parts(result, first, [outer, classes, parts], profile.group_limit);
        }
        let spread = RowGrid::new(first, outer * inner, classes, inner)?;
        let joinable = spread.in_one_group(outer * inner, classes).filter(|_| self.is_log && entry == "softmax");
        let (pair, spread) = (joinable.is_some().then_some(&WITH_LIKELIHOOD), joinable.unwrap_or(spread));
        let job = [outer * inner, classes, inner, spread.width, self.is_log.into()].map(|word| word as u32);
        result.result_like(first)?.write_densely(false, inputs, |result| {
            let kernel = Kernel::new(CLASSIFIER.program(), entry, spread.grid).joining(pair);
            runtime::launch(inputs.iter().fold(kernel, |kernel, &input| kernel.input(input)).output(result).words(job))
        })
    }

    fn in_parts(self, result: &Tensor, input: &View, [rows, classes, parts]: [usize; 3], size: usize) -> Result<()> {
        let length = classes.div_ceil(parts).next_multiple_of(size);
        let parts = classes.div_ceil(length);
        let sums = runtime::scratch(input.dtype().widened(), input.place(), &[rows, parts, 2])?;
        let job = [classes, parts, length, self.is_log.into()].map(|word| word as u32);
        let start = |entry, access| {
            let kernel = Kernel::new(LONG_ROWS.program(), entry, Grid::Groups { count: [rows * parts, 1, 1], size });
            kernel.input(input).tensor(&sums, access, TypeOf::Itself)
        };
        runtime::launch(start("sum_parts", Access::Write).words(job))?;
        result.result_like(input)?.write_densely(false, &[input], |result| {
            runtime::launch(start("normalise_parts", Access::Read).output(result).words(job))
        })
    }
}
