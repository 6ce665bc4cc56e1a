//! Operations on each line of a tensor: the elements along one dimension, with the other coordinates fixed.

use smallvec::smallvec;

use super::{Fold, Operands, Operation, Role};
use crate::error::{Result, ensure};
use crate::tensor::{Class, DType, Place, View};

/// The type for indices and counts up to `largest`. A device uses floats where they will do, as most programs then
/// need no kernels for other types.
pub fn index_type(place: Place, largest: usize) -> DType {
    if place != Place::Host && largest as u64 <= DType::Float.largest_index() { DType::Float } else { DType::Long }
}

/// Checks that a tensor of this class can hold indices up to `largest`.
pub fn check_indexable(class: Class, largest: usize) -> Result<()> {
    let limit = class.dtype().largest_index();
    let limit_text = || if limit.is_power_of_two() { format!("2^{}", limit.ilog2()) } else { limit.to_string() };
    ensure!(
        largest as u64 <= limit,
        "a {}Tensor cannot hold indices past {}, and these would reach {largest}: give a {}LongTensor for them",
        class.name(),
        limit_text(),
        if class.is_on_device() { "Cl" } else { "" }
    );
    Ok(())
}

/// Checks that two tensors have the same lines, whatever their lengths.
pub fn check_parallel(a: &View, b: &View, dim: usize) -> Result<()> {
    a.check_dim(dim)?;
    ensure!(
        a.rank() == b.rank() && (0..a.rank()).all(|d| d == dim || a.size(d) == b.size(d)),
        "inconsistent tensor size: {} and {} may differ only in dimension {}",
        a.shape(),
        b.shape(),
        dim + 1
    );
    Ok(())
}

fn check_result(out: &View, x: &View, dim: usize) -> Result<()> {
    x.check_dim(dim)?;
    ensure!(out.sizes() == x.sizes(), "the result must be of size {}, not {}", x.shape(), out.shape());
    Ok(())
}

/// Each result folds the elements of its line up to and including its own.
pub struct Scan {
    pub fold: Fold,
    pub out: View,
    pub x: View,
    pub dim: usize,
}

impl Scan {
    pub fn new(fold: Fold, out: &View, x: &View, dim: usize) -> Result<Self> {
        check_result(out, x, dim)?;
        Ok(Self { fold, out: out.clone(), x: x.clone(), dim })
    }
}

impl Operation for Scan {
    fn operands(&mut self) -> Operands<'_> {
        smallvec![(Role::Output, &mut self.out), (Role::InPlaceInput, &mut self.x)]
    }
}

/// A stable sort, in which NaN is the largest value.
pub struct Sort {
    /// Its lines may be shorter than those of `x`, and then get the first of the sorted elements.
    pub out: View,
    /// Where in its line each result came from, counting from 1.
    pub positions: View,
    pub x: View,
    pub dim: usize,
    pub descending: bool,
    /// This many of the first results of each line are not wanted, and may be left in any order.
    pub skipped: usize,
}

impl Sort {
    pub fn new(out: &View, positions: &View, x: &View, dim: usize, descending: bool) -> Result<Self> {
        check_parallel(x, out, dim)?;
        ensure!(out.size(dim) <= x.size(dim), "the result must be no larger than {}, not {}", x.shape(), out.shape());
        check_result(positions, out, dim)?;
        ensure!(!positions.overlaps(out), "the values and the indices must be different tensors");
        Ok(Self { out: out.clone(), positions: positions.clone(), x: x.clone(), dim, descending, skipped: 0 })
    }
}

impl Operation for Sort {
    fn operands(&mut self) -> Operands<'_> {
        smallvec![(Role::Output, &mut self.out), (Role::Output, &mut self.positions), (Role::Input, &mut self.x)]
    }
}

/// For each bound, how many elements of an ascending line are below it.
pub struct Search {
    pub out: View,
    pub sorted: View,
    pub dim: usize,
    /// The sizes of `out`.
    pub bounds: View,
    /// Elements equal to the bound count too.
    pub inclusive: bool,
}

impl Search {
    pub fn new(out: &View, sorted: &View, dim: usize, bounds: &View, inclusive: bool) -> Result<Self> {
        check_parallel(sorted, bounds, dim)?;
        check_result(out, bounds, dim)?;
        Ok(Self { out: out.clone(), sorted: sorted.clone(), dim, bounds: bounds.clone(), inclusive })
    }
}

impl Operation for Search {
    fn operands(&mut self) -> Operands<'_> {
        smallvec![(Role::Output, &mut self.out), (Role::Input, &mut self.sorted), (Role::Input, &mut self.bounds)]
    }
}
