//! Batched matrix products.

use smallvec::smallvec;

use super::{Operands, Operation, Role};
use crate::error::{Result, ensure, invalid};
use crate::tensor::{Dims, View};

/// `out = alpha * a @ b + beta * c`. Every view is batch x rows x columns, with any strides.
#[derive(Clone)]
pub struct Gemm {
    pub out: View,
    pub a: View,
    pub b: View,
    /// May be `out` itself, or repeat elements. Absent when `beta` is 0, so that nothing is read.
    pub c: Option<View>,
    pub alpha: f64,
    pub beta: f64,
}

impl Gemm {
    /// `out = alpha * a @ b`, for matrices or for batches of them.
    pub fn new(out: &View, alpha: f64, a: &View, b: &View) -> Result<Self> {
        let sizes = Self::result_sizes(a, b)?;
        ensure!(out.sizes() == &sizes[..], "{} times {} does not make {}", a.shape(), b.shape(), out.shape());
        Ok(Self { out: batched(out)?, a: batched(a)?, b: batched(b)?, c: None, alpha, beta: 0.0 })
    }

    pub fn result_sizes(a: &View, b: &View) -> Result<Dims> {
        match (a.sizes(), b.sizes()) {
            (&[m, k], &[depth, n]) if k == depth => Ok(smallvec![m, n]),
            (&[batch, m, k], &[count, depth, n]) if k == depth && batch == count => Ok(smallvec![batch, m, n]),
            _ => Err(invalid!("size mismatch: cannot multiply {} by {}", a.shape(), b.shape())),
        }
    }

    /// Adds `beta * c` to the product.
    pub fn plus(mut self, beta: f64, c: &View) -> Result<Self> {
        let addend = batched(c)?;
        ensure!(
            addend.sizes() == self.out.sizes(),
            "size mismatch: cannot add {} to a product of {}x{}",
            c.shape(),
            self.out.size(1),
            self.out.size(2)
        );
        self.beta = beta;
        self.c = (beta != 0.0).then_some(addend);
        Ok(self)
    }

    /// `[batch, m, n, k]`
    pub fn dimensions(&self) -> [usize; 4] {
        [self.out.size(0), self.out.size(1), self.out.size(2), self.a.size(2)]
    }
}

fn batched(view: &View) -> Result<View> {
    if view.rank() == 2 { view.unsqueeze(0) } else { Ok(view.clone()) }
}

impl Operation for Gemm {
    fn operands(&mut self) -> Operands<'_> {
        let mut operands: Operands =
            smallvec![(Role::Output, &mut self.out), (Role::Input, &mut self.a), (Role::Input, &mut self.b)];
        operands.extend(self.c.as_mut().map(|c| (Role::InPlaceInput, c)));
        operands
    }
}
