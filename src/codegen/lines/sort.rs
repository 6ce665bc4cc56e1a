//! A merge sort of a few launches, and binary search.

use super::{CELLS, as_lines, over, write_lines};
use crate::codegen::{Lower, Style, Target};
use crate::error::Result;
use crate::op::{Family, Search, Sort};
use crate::tensor::View;

static SORT: Family = Family::new("sort", &[CELLS, include_str!("../../../kernels/lines/sort.cl")]);

/// How many results of a merge a CPU's work-item produces.
const CPU_CHUNK: usize = 256;

impl Lower for Sort {
    fn lower(&self, target: &dyn Target) -> Result<()> {
        let x = as_lines(target, &self.x, self.dim)?;
        write_lines(target, &self.out, self.dim, |out| {
            write_lines(target, &self.positions, self.dim, |positions| {
                sort(target, [out, positions], &x, self.descending)
            })
        })
    }
}

/// Sorts three-dimensional lines into values and positions.
pub fn sort(target: &dyn Target, results: [&View; 2], x: &View, descending: bool) -> Result<()> {
    // Merging many runs at once costs comparisons and saves launches, which pays while a GPU is not full.
    let (first_ways, later_ways) = match target.profile().style {
        Style::Gpu if x.len() <= 1 << 16 => (64, 8),
        Style::Gpu => (16, 4),
        Style::Cpu => (2, 2),
    };
    let (mut run, mut values, mut origin) = (1, x.clone(), None);
    loop {
        let ways = if run == 1 { first_ways } else { later_ways };
        let is_last = run * ways >= x.size(1);
        let [out, positions] =
            results.map(|result| if is_last { Ok(result.clone()) } else { target.scratch(x.sizes()) });
        let (out, positions) = (out?, positions?);
        let merge = |grid: &[usize]| {
            let kernel = over(target, &SORT, "merge", grid).lines_out(&out).lines_out(&positions);
            kernel.lines_in(&values).lines_in(&origin).uint(run).uint(descending.into())
        };
        target.launch(match target.profile().style {
            Style::Gpu => merge(x.sizes()).uint(ways),
            Style::Cpu => merge(&[x.size(0), x.size(1).div_ceil(CPU_CHUNK), x.size(2)]).uint(x.size(1)).uint(CPU_CHUNK),
        })?;
        if is_last {
            return Ok(());
        }
        (run, values, origin) = (run * ways, out, Some(positions));
    }
}

impl Lower for Search {
    fn lower(&self, target: &dyn Target) -> Result<()> {
        let (sorted, bounds) = (as_lines(target, &self.sorted, self.dim)?, as_lines(target, &self.bounds, self.dim)?);
        write_lines(target, &self.out, self.dim, |out| {
            let kernel = over(target, &SORT, "search", out.sizes()).lines_out(out).lines_in(&sorted).lines_in(&bounds);
            target.launch(kernel.uint(sorted.size(1)).uint(self.inclusive.into()))
        })
    }
}
