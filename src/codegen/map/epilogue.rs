//! A fused group that runs inside a contraction's kernel, through the functions of kernels/map/epilogue.cl.

use std::sync::Arc;

use super::specialised::{definitions, summary};
use super::{MOST_ARGUMENT_BYTES, MapKernel, Node};
use crate::op::{Kernel, Program};
use crate::tensor::{Arithmetic, DType};

/// More would take the registers that the contraction needs.
const MOST_OPERANDS: usize = 7;
const MOST_VALUES: usize = 48;

/// How a group and a contraction meet in one tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SharedTensor {
    /// The tensor's number among the group's operands.
    pub operand: usize,
    /// It is the contraction's result, which makes the group an epilogue. Otherwise it is a reduction's input.
    pub is_result: bool,
    /// False if the values that pass between the two are overwritten, or if nothing else can read them.
    pub is_stored: bool,
}

impl MapKernel {
    /// Whether `carrier` can run the group as it walks over the memory of this operand.
    pub fn can_be_epilogue(&self, operand: usize, carrier: &Kernel) -> bool {
        let fused = &self.fused;
        let dense_strides = fused.sizes.iter().scan(1, |stride, size| Some(std::mem::replace(stride, *stride * size)));
        let has_registers =
            carrier.has_spare_registers || (fused.dtypes.len() <= MOST_OPERANDS && fused.values.len() <= MOST_VALUES);
        fused.strides[operand].iter().copied().eq(dense_strides)
            && fused.strides.iter().all(|strides| strides[0] <= 1)
            && carrier.signature().input.arithmetic() == Arithmetic::Float
            && fused.element_types().iter().all(|dtype| dtype.arithmetic() == Arithmetic::Float)
            && has_registers
            && carrier.argument_bytes() + 8 * fused.dtypes.len() + 4 * self.specialised_words() <= MOST_ARGUMENT_BYTES
    }

    pub fn loads(&self, operand: usize) -> bool {
        self.fused.values.contains(&Node::Load { operand: operand as u8 })
    }

    pub fn stores(&self, operand: usize) -> bool {
        self.fused.stores.iter().any(|&(stored, _)| usize::from(stored) == operand)
    }

    /// Whether each aligned four elements lie in one row.
    pub fn has_rows_of_fours(&self) -> bool {
        self.fused.sizes.len() == 1 || self.fused.sizes[0].is_multiple_of(4)
    }

    /// The program of `carrier` with the group in it. Its kernels take what [`Self::specialised`] does, after their
    /// own arguments.
    pub fn called_by(&self, carrier: &Program, shared: SharedTensor) -> Arc<Program> {
        let SharedTensor { operand, is_result, is_stored } = shared;
        let each = |item: &dyn Fn(usize, DType) -> String| -> String {
            self.fused.dtypes.iter().enumerate().map(|(number, &dtype)| item(number, dtype)).collect()
        };
        let parameters = each(&|number, dtype| format!(", global {dtype:?}_t *p{number}"));
        let arguments = each(&|number, _| format!(", p{number}"));
        let rounding = if self.fused.dtypes[operand] == DType::Half { "round_to_half" } else { "" };
        let constants = [
            ("SHARED", operand),
            ("SHARES_RESULT", is_result.into()),
            ("IS_STORED", is_stored.into()),
            ("ADJACENT", self.has_rows_of_fours().into()),
        ];
        let text = [
            &format!("#define MAP_PARAMETERS {parameters}, const Words w\n#define MAP_ARGUMENTS {arguments}, w\n"),
            &format!("#define AS_STORED(value) {rounding}(value)\n"),
            &definitions(&self.fused, &self.traversal, &constants),
            include_str!("../../../kernels/map/epilogue.cl"),
            &carrier.text,
        ];
        Program::new(format!("{} and {}", carrier.name, summary(&self.fused)), text.concat())
    }
}
