//! Turns a queued contraction into launches. It needs no device, and has no effect but to ask for scratch memory.

use super::gemm::{Product, Tile, TileChoice};
use super::{Profile, convolution, reduce};
use crate::error::Result;
use crate::op::{Contraction, Kernel};
use crate::tensor::{DType, View};

/// Only the last kernel may update a result in place, so that all can be run again if the driver refuses one.
#[derive(Default)]
pub struct Launches {
    pub kernels: Vec<Kernel>,
    /// What a GEMM or a convolution was given.
    pub tile: Option<Tile>,
    /// The first kernel fills the first scratch memory from a convolution's weights alone, and is much of the work.
    pub is_worth_keeping: bool,
}

pub struct Lowering<'a> {
    pub profile: &'a Profile,
    pub tiles: &'a TileChoice,
    /// Gives dense scratch memory.
    pub scratch: &'a mut dyn FnMut(DType, &[usize]) -> Result<View>,
}

impl Lowering<'_> {
    pub fn launches(&mut self, op: &Contraction) -> Result<Launches> {
        match op {
            Contraction::Reduce(op) => reduce::launches(op, self),
            Contraction::Gemm(op) => Product::from(op).launches(self),
            Contraction::Convolution(op) => convolution::launches(op, self),
        }
    }
}
