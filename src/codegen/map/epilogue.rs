//! A fused group that runs inside a contraction's kernel, through the functions of kernels/map/epilogue.cl.

use std::sync::Arc;

use super::specialised::{definitions, summary};
use super::{MOST_ARGUMENT_BYTES, MapKernel, Node};
use crate::op::{Kernel, Program};
use crate::tensor::{Arithmetic, DType};

/// More would take the registers that the contraction needs.
const MOST_OPERANDS: usize = 7;
const MOST_VALUES: usize = 48;

/// How values pass between a group and the contraction whose kernel runs it. `operand` is the group's number for the
/// tensor that holds them. They are not stored if they are overwritten, or if nothing else can read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Handover {
    /// The group gets the elements of the contraction's result in registers.
    Result { operand: usize, is_stored: bool },
    /// A reduction gets the elements of its input in registers.
    Input { operand: usize, is_stored: bool },
    /// A work-group stores its block of a product, and then runs the group on that block, as an LSTM's cell needs.
    /// Each position of the group takes an element from each of the `slices` of the product's columns, so a block
    /// consists of `run` neighbouring columns from each slice in turn.
    AfterStore { slices: usize, run: usize },
}

impl MapKernel {
    /// Whether `carrier` can run the group as it walks over the memory of this operand.
    pub fn can_be_epilogue(&self, operand: usize, carrier: &Kernel) -> bool {
        let fused = &self.fused;
        let has_registers =
            carrier.has_spare_registers || (fused.dtypes.len() <= MOST_OPERANDS && fused.values.len() <= MOST_VALUES);
        self.walks_rows(operand, 1, 1) && has_registers && self.can_be_called_by(carrier)
    }

    /// Whether the group's types, strides and arguments allow it to be part of `carrier`.
    pub fn can_be_called_by(&self, carrier: &Kernel) -> bool {
        let fused = &self.fused;
        fused.strides.iter().all(|strides| strides[0] <= 1)
            && carrier.signature().input.arithmetic() == Arithmetic::Float
            && fused.element_types().iter().all(|dtype| dtype.arithmetic() == Arithmetic::Float)
            && carrier.argument_bytes() + 8 * fused.dtypes.len() + 4 * self.specialised_words() <= MOST_ARGUMENT_BYTES
    }

    /// Whether the group's positions go through an operand in rows of `width` neighbours, which start `pitch` apart.
    pub fn walks_rows(&self, operand: usize, width: usize, pitch: usize) -> bool {
        let mut step = 1;
        self.fused.sizes.iter().zip(&self.fused.strides[operand]).all(|(&size, &stride)| {
            let (expected, end) = (if step < width { step } else { step / width * pitch }, step * size);
            let keeps_to_rows = width == pitch || step >= width || width.is_multiple_of(end);
            step = end;
            stride == expected && keeps_to_rows
        })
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
    pub fn called_by(&self, carrier: &Program, handover: Handover) -> Arc<Program> {
        let (shared, is_stored, slices, run) = match handover {
            Handover::Result { operand, is_stored } | Handover::Input { operand, is_stored } => {
                (operand, is_stored, 0, 0)
            }
            Handover::AfterStore { slices, run } => (self.fused.dtypes.len(), true, slices, run),
        };
        let each = |item: &dyn Fn(usize, DType) -> String| -> String {
            self.fused.dtypes.iter().enumerate().map(|(number, &dtype)| item(number, dtype)).collect()
        };
        let parameters = each(&|number, dtype| format!(", global {dtype:?}_t *p{number}"));
        let arguments = each(&|number, _| format!(", p{number}"));
        let rounding = if self.fused.dtypes.get(shared) == Some(&DType::Half) { "round_to_half" } else { "" };
        let constants = [
            ("SHARED", shared),
            ("SHARES_RESULT", matches!(handover, Handover::Result { .. }).into()),
            ("RESULT_SLICES", slices),
            ("SLICE_RUN", run),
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
