//! Element-wise layers.

use crate::op::Expr;

pub struct Activation {
    pub name: &'static str,
    pub forward: fn(Expr) -> Expr,
    /// The slope, from the output.
    pub slope: fn(Expr) -> Expr,
}

pub const ACTIVATIONS: &[Activation] = &[
    Activation { name: "Tanh", forward: Expr::tanh, slope: |y| 1.0 - y.square() },
    Activation { name: "Sigmoid", forward: Expr::sigmoid, slope: |y| (1.0 - y.clone()) * y },
];
