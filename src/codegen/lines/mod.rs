//! Lowers the operations that work along one dimension. Their kernels see every tensor as outer x along x inner.

mod indexing;
mod scan;
mod sort;

use super::{Style, Target};
use crate::error::Result;
use crate::op::{Family, Grid, Kernel};
use crate::tensor::View;

const CELLS: &str = include_str!("../../../kernels/lines/cells.cl");

fn triple(view: &View, dim: usize) -> [usize; 3] {
    [view.sizes()[..dim].iter().product(), view.size(dim), view.sizes()[dim + 1..].iter().product()]
}

/// The view in three dimensions, copied if its strides cannot express that.
fn as_lines(target: &dyn Target, view: &View, dim: usize) -> Result<View> {
    view.reshape(&triple(view, dim)).or_else(|_| target.contiguous(view)?.reshape(&triple(view, dim)))
}

/// Lets `work` change a result in three dimensions.
fn write_lines(target: &dyn Target, out: &View, dim: usize, work: impl FnOnce(&View) -> Result<()>) -> Result<()> {
    let lines = as_lines(target, out, dim)?;
    work(&lines)?;
    target.assign(out, lines.expr())
}

/// A kernel with a work-item for each `LOCATE` in a grid of these three sizes.
fn over(target: &dyn Target, family: &Family, entry: &'static str, grid: &[usize]) -> Kernel {
    let span = if target.profile().style == Style::Cpu { 64 } else { 1 };
    let items = grid[0] * grid[1] * grid[2].div_ceil(span);
    Kernel::new(family.program(), entry, Grid::Items(items)).words(grid.iter().map(|&size| size as u32))
}

impl Kernel {
    fn steps(self, lines: Option<&View>) -> Self {
        self.words([0, 1, 2].map(|dim| lines.map_or(0, |lines| lines.stride(dim) as u32)))
    }

    /// For a `LINES_IN` parameter.
    fn lines_in<'a>(self, lines: impl Into<Option<&'a View>>) -> Self {
        let lines = lines.into();
        self.input(lines).steps(lines)
    }

    /// For a `LINES_OUT` parameter of which every element is written.
    fn lines_out(self, lines: &View) -> Self {
        self.output(lines).steps(Some(lines))
    }

    /// For an `INDEX_LINES_IN` parameter.
    fn index_lines_in<'a>(self, lines: impl Into<Option<&'a View>>) -> Self {
        let lines = lines.into();
        self.indices(lines).steps(lines)
    }

    /// For an `INDEX_LINES_OUT` parameter of which every element is written.
    fn index_lines_out(self, lines: &View) -> Self {
        self.output_indices(lines).steps(Some(lines))
    }
}
