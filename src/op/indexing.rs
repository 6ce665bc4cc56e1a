//! Reading and writing through a tensor of indices, which count from 1 along one dimension.

use smallvec::smallvec;

use super::lines::check_parallel;
use super::{Operands, Operation, Role};
use crate::error::{Result, ensure};
use crate::tensor::View;

/// `out[.., j, ..] = source[.., index[.., j, ..], ..]`
pub struct Gather {
    pub out: View,
    pub source: View,
    pub dim: usize,
    /// The sizes of `out`.
    pub index: View,
    /// How the message about a bad index starts.
    pub what: &'static str,
}

impl Gather {
    pub fn new(out: &View, source: &View, dim: usize, index: &View) -> Result<Self> {
        check_parallel(source, index, dim)?;
        ensure!(out.sizes() == index.sizes(), "the result must be of size {}", index.shape());
        Ok(Self { out: out.clone(), source: source.clone(), dim, index: index.clone(), what: "gather: index" })
    }

    pub fn named(self, what: &'static str) -> Self {
        Self { what, ..self }
    }
}

impl Operation for Gather {
    fn operands(&mut self) -> Operands<'_> {
        smallvec![(Role::Output, &mut self.out), (Role::Input, &mut self.source), (Role::Input, &mut self.index)]
    }
}

/// `out[.., index[.., j, ..], ..] = alpha * source[.., j, ..]`, or `+=`, as if for each `j` in turn.
#[derive(Clone)]
pub struct Scatter {
    pub out: View,
    pub dim: usize,
    pub index: View,
    /// The sizes of `index`; ones if there is none.
    pub source: Option<View>,
    pub alpha: f64,
    pub adds: bool,
    /// An index whose elements are left alone, or 0.
    pub skipped: usize,
    /// How the message about a bad index starts.
    pub what: &'static str,
}

impl Scatter {
    pub fn new(out: &View, dim: usize, index: &View, source: Option<&View>) -> Result<Self> {
        check_parallel(out, index, dim)?;
        if let Some(source) = source {
            ensure!(source.sizes() == index.sizes(), "the source must be {}, not {}", index.shape(), source.shape());
        }
        let (out, index, source) = (out.clone(), index.clone(), source.cloned());
        Ok(Self { out, dim, index, source, alpha: 1.0, adds: false, skipped: 0, what: "scatter: index" })
    }

    pub fn adding(self) -> Self {
        Self { adds: true, ..self }
    }

    pub fn scaled(self, alpha: f64) -> Self {
        Self { alpha, ..self }
    }

    pub fn skipping(self, skipped: usize) -> Self {
        Self { skipped, ..self }
    }

    pub fn named(self, what: &'static str) -> Self {
        Self { what, ..self }
    }
}

impl Operation for Scatter {
    fn operands(&mut self) -> Operands<'_> {
        let mut operands: Operands = smallvec![(Role::Output, &mut self.out), (Role::Input, &mut self.index)];
        operands.extend(self.source.as_mut().map(|source| (Role::Input, source)));
        operands
    }
}

/// Packs together the elements of `source` at which `mask` is not zero, in row-major order.
pub struct Compact {
    /// A vector with room for just those.
    pub out: View,
    pub source: View,
    pub mask: View,
    /// What a device goes by: a vector that says for each element how many are chosen up to there.
    pub ranks: Option<View>,
}

impl Operation for Compact {
    fn operands(&mut self) -> Operands<'_> {
        let chosen = self.ranks.as_mut().unwrap_or(&mut self.mask);
        smallvec![(Role::Output, &mut self.out), (Role::Input, &mut self.source), (Role::Input, chosen)]
    }
}
