//! Intermediate results: counts, positions and fractions, whatever the type of the tensor that they are about.

use crate::error::Result;
use crate::op::{Expr, LARGEST_INDEX, check_indexable};
use crate::runtime;
use crate::tensor::{DType, Dims, Element, Place, View, with_element};

impl View {
    /// A new dense view in the place of this one, of the widest type there.
    pub(super) fn numbers(&self, sizes: &[usize]) -> Result<View> {
        runtime::scratch(if self.place() == Place::Host { DType::Double } else { DType::Float }, self.place(), sizes)
    }

    /// As [`Self::numbers`], with the sizes of this view and holding `expr`.
    pub(super) fn numbers_of(&self, expr: impl Into<Expr>) -> Result<View> {
        let numbers = self.numbers(self.sizes())?;
        numbers.assign(expr).map(|()| numbers)
    }

    /// The vector 1, 2, .. `count`, in the place of this view.
    pub(super) fn counting(&self, count: usize) -> Result<View> {
        check_indexable(self, count)?;
        let numbers = self.numbers(&[count])?;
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

    /// Cuts `dim` into pieces whose elements a float can count.
    pub(super) fn countable_pieces(&self, dim: usize) -> impl Iterator<Item = Result<View>> {
        let length = self.size(dim);
        (0..length).step_by(LARGEST_INDEX).map(move |start| self.narrow(dim, start, LARGEST_INDEX.min(length - start)))
    }
}

impl DType {
    /// The value that an element of this type would hold. Torch converts a scalar argument so before using it.
    pub fn rounded(self, value: f64) -> f64 {
        with_element!(self, T => T::narrow(value).widen())
    }
}
