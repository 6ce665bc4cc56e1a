//! The launches of a step that may earn a program of its own.

use std::sync::Arc;

use super::launch::Launch;
use crate::op::{Program, Signature};

/// Launches with a program that is built only if it turns out to be worth that.
pub struct Special {
    /// Equal for steps that share the program.
    pub id: u128,
    pub signature: Signature,
    pub purpose: Purpose,
    /// How many elements a launch takes.
    pub elements: usize,
    pub program: Box<dyn Fn() -> Arc<Program> + Send + Sync>,
    pub launches: Vec<Launch>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It is a group's own kernel, which is quicker than the general one.
    Group,
    /// It saves launches, and trips through memory.
    Fusion,
    /// Likewise, for a convolution that then has no use for the program with this key.
    Replacement(u128),
    /// It saves several launches, which pays however few elements they have.
    Rows,
    /// It serves every bundle, so it is always used.
    Bundle,
}
