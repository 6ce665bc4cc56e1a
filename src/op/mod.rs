//! The vocabulary of operations, with their shape checks. `cpu` runs them on the host and `codegen` on a device.

mod contraction;
mod convolution;
mod expr;
mod gemm;
mod indexing;
mod kernel;
mod lines;
mod primitive;
mod program;
mod reduce;
mod typing;

pub use contraction::Contraction;
pub use convolution::{Convolution, Geometry, Pass};
pub use expr::{Expr, Map, Term};
pub use gemm::Gemm;
pub use indexing::{Compact, Gather, Scatter};
pub use kernel::{Access, Argument, Grid, Kernel, KernelPair, Scalar, TypeOf, WORK_OF_AN_ELEMENT};
pub use lines::{Scan, Search, Sort, check_indexable, check_parallel, index_type};
pub use primitive::{Evaluator, Number, Primitive};
pub use program::{Family, Program, Signature};
pub use reduce::{Fold, Measure, Pairing, Reduce};
use smallvec::SmallVec;
pub use typing::Instruction;

use crate::tensor::View;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Input,
    /// An input that may be the very same elements as an output, in the same order.
    InPlaceInput,
    Output,
}

pub type Operands<'a> = SmallVec<[(Role, &'a mut View); 5]>;

/// Before an operation runs, the runtime checks that its operands are in one place, and replaces each input that
/// overlaps an output by a copy. Implementations need not think about either.
pub trait Operation {
    fn operands(&mut self) -> Operands<'_>;
}
