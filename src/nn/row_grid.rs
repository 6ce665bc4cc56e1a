//! Grids for kernels written with kernels/nn/row_reduce.cl.

use crate::codegen::Style;
use crate::error::Result;
use crate::op::Grid;
use crate::runtime;
use crate::tensor::View;

/// A [`crate::op::Family`] of kernels from these files of kernels/nn, compiled behind row_reduce.cl.
macro_rules! row_family {
    ($constructor:ident $name:literal: $($file:literal),+) => {
        $crate::op::Family::$constructor($name, &[
            include_str!("../../kernels/lanes.cl"),
            include_str!("../../kernels/nn/row_reduce.cl"),
            $(include_str!(concat!("../../kernels/nn/", $file))),+
        ])
    };
}

pub(super) use row_family;

pub struct RowGrid {
    pub grid: Grid,
    /// How many work-items share a row.
    pub width: usize,
}

impl RowGrid {
    /// Enough rows to fill a GPU with one work-item each.
    const MANY_ROWS: usize = 1 << 14;
    const FEW_ELEMENTS: usize = 1 << 13;

    /// For `rows` of `length` elements that lie `step` apart, on the device of `view`.
    pub fn new(view: &View, rows: usize, length: usize, step: usize) -> Result<Self> {
        // Where neighbours in memory belong to different rows, few work-items to a row read them together.
        let widest = if step > 1 { Self::MANY_ROWS / rows.max(1) } else { usize::MAX };
        // Fewer to a row spend less on barriers, which suits rows that are enough to fill the device anyway.
        let share = if rows >= Self::MANY_ROWS { 16 } else { 4 };
        Self::with_width(view, rows, length.div_ceil(share).min(widest))
    }

    /// With about `width` work-items to each row, or as many as a work-group has.
    pub fn with_width(view: &View, rows: usize, width: usize) -> Result<Self> {
        let profile = &runtime::device(view.place())?.profile;
        let size = if profile.style == Style::Cpu { 1 } else { profile.group_limit };
        let width = width.next_power_of_two().min(size);
        Ok(Self { grid: Grid::Groups { count: [rows.div_ceil(size / width), 1, 1], size }, width })
    }

    /// The same rows in one work-group, if they are so few that more would not be quicker.
    pub fn in_one_group(&self, rows: usize, length: usize) -> Option<Self> {
        let Grid::Groups { size, .. } = self.grid else { return None };
        let width = (size / rows.next_power_of_two()).clamp(1, self.width);
        (rows * length <= Self::FEW_ELEMENTS).then_some(Self { grid: Grid::Groups { count: [1; 3], size }, width })
    }
}
