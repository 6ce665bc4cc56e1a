//! Grids for kernels written with kernels/nn/team.cl.

use crate::codegen::Style;
use crate::error::Result;
use crate::op::Grid;
use crate::runtime;
use crate::tensor::View;

/// A [`crate::op::Family`] of kernels from these files of kernels/nn, compiled behind team.cl.
macro_rules! team_family {
    ($constructor:ident $name:literal: $($file:literal),+) => {
        $crate::op::Family::$constructor($name, &[
            include_str!("../../kernels/lanes.cl"),
            include_str!("../../kernels/nn/team.cl"),
            $(include_str!(concat!("../../kernels/nn/", $file))),+
        ])
    };
}

pub(super) use team_family;

pub struct Teams {
    pub grid: Grid,
    /// How many work-items share a row.
    pub width: usize,
}

impl Teams {
    /// Enough rows to fill a GPU with one work-item each.
    const MANY_ROWS: usize = 1 << 14;

    /// For `rows` of `length` elements that lie `step` apart, on the device of `view`.
    pub fn new(view: &View, rows: usize, length: usize, step: usize) -> Result<Self> {
        let profile = &runtime::device_for(view.place())?.profile;
        let size = if profile.style == Style::Cpu { 1 } else { profile.group_limit };
        // Where neighbours in memory belong to different rows, narrow teams read them together.
        let widest = if step > 1 { (Self::MANY_ROWS / rows.max(1)).next_power_of_two() } else { size };
        // Narrow teams spend less on barriers, and suit rows that are enough to fill the device anyway.
        let share = if rows >= Self::MANY_ROWS { 16 } else { 4 };
        let width = length.div_ceil(share).next_power_of_two().min(widest).min(size);
        Ok(Self { grid: Grid::Groups { count: [rows.div_ceil(size / width), 1, 1], size }, width })
    }
}
