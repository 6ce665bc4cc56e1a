//! Kernels that users write: statements applied to each element, and whole kernels.

use std::sync::Arc;

use super::pointwise::check_counts;
use crate::error::{Result, ensure, invalid};
use crate::op::{Access, Grid, Kernel, Program, Signature, TypeOf};
use crate::runtime::{self, Device};
use crate::tensor::{DType, Storage, Tensor, View};

/// The length of `sizes` and `strides` in `THClTensorInfoCl`.
const DESCRIBED_DIMENSIONS: usize = 25;
const DEFAULT_GROUP: usize = 64;

/// Runs an OpenCL C statement on each element `x` of `out`, with `y` and `z` from up to two inputs.
pub fn apply(out: &View, inputs: &[View], statement: &str) -> Result<()> {
    inputs.iter().try_for_each(|input| check_counts(out, input))?;
    ensure!(!out.overlaps_itself(), "the result, of size {}, repeats its elements", out.shape());
    let template = include_str!("../../kernels/apply.cl");
    let text = format!("#define INPUTS {}\n{}", inputs.len(), template.replace("$STATEMENT", statement));
    let program = Program::new("apply_on_gpu", text);
    let signature = Signature { input: out.dtype(), output: out.dtype(), ..Signature::FLOATS };
    runtime::device(out.place())?.kernel(&program, signature, "apply")?;
    if out.is_empty() {
        return Ok(());
    }
    let inputs = inputs.iter().map(View::contiguous).collect::<Result<Vec<_>>>()?;
    out.write_densely(true, &inputs.iter().collect::<Vec<_>>(), |out| {
        let kernel = Kernel::new(program, "apply", Grid::Items(out.len())).update(out);
        runtime::launch(kernel.input(inputs.first()).input(inputs.get(1)).uint(out.len()))
    })
}

/// Builds at once, so that a mistake is reported by the call that made it. Gives the largest work-group.
pub fn compile(device: &Device, program: &Program, entry: &str) -> Result<usize> {
    Ok(device.kernel(program, Signature::FLOATS, entry)?.max_group_size())
}

pub enum Parameter {
    Int(i32),
    Float(f64),
    Input(Arc<Tensor>),
    Output(Arc<Tensor>),
}

/// Runs a kernel made by lua/cltorch/kernel.lua. Its last parameter holds a `THClTensorInfoCl` for each tensor.
pub fn run(program: Arc<Program>, parameters: &[Parameter], groups: Option<usize>, size: Option<usize>) -> Result<()> {
    let first = parameters.iter().find_map(|given| if let Parameter::Output(out) = given { Some(out) } else { None });
    let first = first.ok_or_else(|| invalid!("a kernel needs an output or inout tensor"))?.view()?;
    let device = runtime::device(first.place())?;
    let largest = compile(device, &program, &program.name)?;
    let size = size.unwrap_or(DEFAULT_GROUP.min(largest));
    ensure!((1..=largest).contains(&size), "workgroupSize must be from 1 to {largest} on this device, not {size}");
    let groups = groups.unwrap_or(first.len().div_ceil(size));
    ensure!(groups.saturating_mul(size) <= u32::MAX as usize, "{groups} work-groups of {size} are too many");

    let grid = Grid::Exact { count: [groups, 1, 1], size: [size, 1, 1] };
    let (mut kernel, mut descriptions) = (Kernel::new(program.clone(), program.name.clone(), grid), Vec::new());
    for parameter in parameters {
        kernel = match parameter {
            Parameter::Int(value) => kernel.int(*value),
            Parameter::Float(value) => kernel.number(*value),
            Parameter::Input(tensor) => kernel.input(&describe(tensor, &mut descriptions)?),
            Parameter::Output(tensor) => kernel.update(&describe(tensor, &mut descriptions)?),
        };
    }
    let table = runtime::scratch(DType::Int, first.place(), &[descriptions.len()])?;
    runtime::upload(&table, descriptions)?;
    runtime::launch(kernel.tensor(&table, Access::Read, TypeOf::Itself))
}

/// Appends the words of a tensor's `THClTensorInfoCl`. Gives its whole storage, any of which the kernel may touch.
fn describe(tensor: &Tensor, words: &mut Vec<i32>) -> Result<View> {
    let view = tensor.view()?;
    ensure!(view.rank() <= DESCRIBED_DIMENSIONS, "a kernel's tensors have at most {DESCRIBED_DIMENSIONS} dimensions");
    let whole = tensor.storage().as_deref().map(Storage::whole).transpose()?;
    let whole = whole.filter(|whole| !whole.is_empty()).ok_or_else(|| invalid!("a kernel's tensor is empty"))?;
    let padded = |numbers: &[usize]| [numbers, &[0; DESCRIBED_DIMENSIONS][numbers.len()..]].concat();
    let fields = [padded(view.sizes()), padded(view.strides()), vec![view.offset() - whole.offset(), view.rank()]];
    words.extend(fields.iter().flatten().map(|&field| field as i32));
    Ok(whole)
}
