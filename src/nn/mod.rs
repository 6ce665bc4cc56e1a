//! The layers of THNN, lowered to operations and kernels. They run on devices only.

pub mod activations;
pub mod batch_norm;
pub mod cells;
pub mod criteria;
pub mod likelihood;
pub mod linear;
pub mod margins;
pub mod recurrent;
pub mod shapes;
pub mod softmax;
pub mod spatial;
mod team;
