//! The layers of THNN, lowered to operations and kernels. They run on devices only.

pub mod activations;
pub mod likelihood;
pub mod recurrent;
pub mod shapes;
pub mod softmax;
pub mod spatial;
mod team;
