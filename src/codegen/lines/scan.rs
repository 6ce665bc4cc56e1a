//! A long line is cut into chunks, whose totals are scanned in turn.

use super::{CELLS, as_lines, over, write_lines};
use crate::codegen::{Lower, Style, Target};
use crate::error::Result;
use crate::op::{Access, Family, Fold, Grid, Kernel, Scan, TypeOf};
use crate::tensor::View;

static SCAN: Family = Family::new("scan", &[CELLS, include_str!("../../../kernels/lines/scan.cl")]);

impl Lower for Scan {
    fn lower(self, target: &dyn Target) -> Result<()> {
        let x = as_lines(target, &self.x, self.dim)?;
        write_lines(target, &self.out, self.dim, |out| scan(target, self.fold, out, &x))
    }
}

fn scan(target: &dyn Target, fold: Fold, out: &View, x: &View) -> Result<()> {
    let (profile, length) = (target.profile(), x.size(1));
    let by_groups = profile.style == Style::Gpu && length >= 512 && x.size(2) == 1;
    let chunk = match profile.style {
        Style::Cpu => 256,
        Style::Gpu if by_groups => 4096,
        Style::Gpu => 32,
    };
    let grid = [x.size(0), length.div_ceil(chunk), x.size(2)];
    let pass = |out: &View, earlier: Option<&View>, totals_only: bool| {
        let kernel = if by_groups {
            let groups = Grid::Groups { count: [grid[0] * grid[1], 1, 1], size: profile.group_limit };
            Kernel::new(SCAN.program(), "scan_by_groups", groups).words(grid.map(|size| size as u32))
        } else {
            over(target, &SCAN, "scan", &grid)
        };
        let kernel = kernel.lines_out(out).lines_in(x);
        let kernel = kernel.tensor(earlier, Access::Read, TypeOf::Itself).steps(earlier);
        target.launch(kernel.uint(length).uint(chunk).uint(fold as usize).uint(totals_only.into()))
    };
    if length <= chunk {
        return pass(out, None, false);
    }
    let totals = target.scratch(x.dtype().widened(), &grid)?;
    pass(&totals, None, true)?;
    scan(target, fold, &totals, &totals)?;
    pass(out, Some(&totals), false)
}
