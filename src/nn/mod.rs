//! The layers of THNN, lowered to operations and kernels. With host tensors, a definition in [`host`] takes the
//! place of each kernel.

pub mod activations;
pub mod batch_norm;
mod batch_norm_sums;
pub mod cells;
pub mod criteria;
pub mod formula;
pub mod host;
pub mod index_linear;
pub mod layer_norm;
pub mod likelihood;
pub mod linear;
pub mod lookup;
pub mod margins;
pub mod recurrent;
mod row_grid;
mod rows;
pub mod shapes;
pub mod softmax;
pub mod sparse_linear;
pub mod spatial;
