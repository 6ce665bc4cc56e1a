//! Intermediate results: counts, positions and fractions, whatever the type of the tensor that they are about.

use crate::error::Result;
use crate::op::{Expr, index_type};
use crate::runtime;
use crate::tensor::{DType, Dims, Place, View};

impl View {
    /// The type for fractions that come of this view: doubles on the host, and on a device its own arithmetic's, or
    /// for integers the widest there.
    pub fn real_type(&self) -> Result<DType> {
        Ok(match self.place() {
            Place::Host => DType::Double,
            place if self.dtype().is_integer() => runtime::device(place)?.profile.widest_arithmetic().dtype(),
            _ => self.dtype().widened(),
        })
    }

    /// The view itself, unless it holds integers.
    pub(super) fn as_real(&self) -> Result<View> {
        if self.dtype().is_integer() { self.converted(self.real_type()?) } else { Ok(self.clone()) }
    }

    /// A new dense view in the place of this one, of its [`Self::real_type`].
    pub(super) fn numbers(&self, sizes: &[usize]) -> Result<View> {
        runtime::scratch(self.real_type()?, self.place(), sizes)
    }

    /// As [`Self::numbers`], with the sizes of this view and holding `expr`.
    pub(super) fn numbers_of(&self, expr: impl Into<Expr>) -> Result<View> {
        let numbers = self.numbers(self.sizes())?;
        numbers.assign(expr).map(|()| numbers)
    }

    /// A new dense view in the place of this one, for sums of its elements.
    pub fn accumulators(&self, sizes: &[usize]) -> Result<View> {
        runtime::scratch(self.dtype().widened(), self.place(), sizes)
    }

    /// A new dense view in the place of this one, for whole numbers up to `largest`.
    pub fn counters(&self, sizes: &[usize], largest: usize) -> Result<View> {
        runtime::scratch(index_type(self.place(), largest), self.place(), sizes)
    }

    /// The vector 1, 2, .. `count`, in the place of this view.
    pub fn counting(&self, count: usize) -> Result<View> {
        let numbers = self.counters(&[count], count)?;
        numbers.assign(Expr::position() + 1.0).map(|()| numbers)
    }

    /// Each element's index along `dim`, from 1.
    pub(super) fn coordinates(&self, dim: usize) -> Result<View> {
        self.counting(self.size(dim))?.along(dim, self.sizes())
    }

    /// The sizes of this view, with another along `dim`.
    pub(super) fn sizes_with(&self, dim: usize, size: usize) -> Result<Dims> {
        self.check_dim(dim)?;
        let mut sizes = Dims::from_slice(self.sizes());
        sizes[dim] = size;
        Ok(sizes)
    }
}
