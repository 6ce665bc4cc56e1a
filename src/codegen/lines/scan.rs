//! A long line is cut into chunks, whose totals are scanned in turn.

use super::{CELLS, as_lines, over, write_lines};
use crate::codegen::{Lower, Style, Target};
use crate::error::Result;
use crate::op::{Access, Family, Fold, Scan, TypeOf};
use crate::tensor::View;

static SCAN: Family = Family::new("scan", &[CELLS, include_str!("../../../kernels/lines/scan.cl")]);

impl Lower for Scan {
    fn lower(self, target: &dyn Target) -> Result<()> {
        let x = as_lines(target, &self.x, self.dim)?;
        write_lines(target, &self.out, self.dim, |out| scan(target, self.fold, out, &x))
    }
}

fn scan(target: &dyn Target, fold: Fold, out: &View, x: &View) -> Result<()> {
    let (length, chunk) = (x.size(1), if target.profile().style == Style::Cpu { 256 } else { 32 });
    let grid = [x.size(0), length.div_ceil(chunk), x.size(2)];
    let pass = |out: &View, earlier: Option<&View>, totals_only: bool| {
        let kernel = over(target, &SCAN, "scan", &grid).lines_out(out).lines_in(x);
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
