//! Gathering, and scattering in an order that does not depend on timing.

use super::sort::sort;
use super::{CELLS, as_lines, over, write_lines};
use crate::codegen::{Lower, Style, Target};
use crate::error::{Result, invalid};
use crate::op::{Compact, Family, Gather, Scatter, index_type};
use crate::tensor::{DType, View};

static INDEXING: Family = Family::new("indexing", &[CELLS, include_str!("../../../kernels/lines/indexing.cl")]);

/// A GPU's work-item gets through this many indices sooner than they can be sorted.
const FEW_INDICES: usize = 32;

impl Lower for Gather {
    fn lower(self, target: &dyn Target) -> Result<()> {
        let (source, index) = (as_lines(target, &self.source, self.dim)?, as_lines(target, &self.index, self.dim)?);
        write_lines(target, &self.out, self.dim, |out| {
            let kernel = over(target, &INDEXING, "gather", out.sizes()).lines_out(out);
            target.launch(kernel.lines_in(&source).index_lines_in(&index).uint(source.size(1)).faults(self.what))
        })
    }
}

impl Lower for Compact {
    fn lower(self, target: &dyn Target) -> Result<()> {
        let ranks = self.ranks.ok_or_else(|| invalid!("the chosen elements have not been counted"))?;
        let line = [1, ranks.len(), 1];
        let source = self.source.reshape(&line).or_else(|_| target.contiguous(&self.source)?.reshape(&line))?;
        let ranks = ranks.reshape(&line)?;
        write_lines(target, &self.out, 0, |out| {
            let kernel = over(target, &INDEXING, "compact", source.sizes()).lines_out(out);
            target.launch(kernel.lines_in(&source).index_lines_in(&ranks).uint(out.size(1)))
        })
    }
}

impl Lower for Scatter {
    fn lower(self, target: &dyn Target) -> Result<()> {
        let index = as_lines(target, &self.index, self.dim)?;
        let source = self.source.as_ref().map(|source| as_lines(target, source, self.dim)).transpose()?;
        write_lines(target, &self.out, self.dim, |out| scatter(target, &self, out, &index, source.as_ref()))
    }
}

fn scatter(target: &dyn Target, op: &Scatter, out: &View, index: &View, source: Option<&View>) -> Result<()> {
    let start =
        |entry, grid: &[usize]| over(target, &INDEXING, entry, grid).update(out).steps(Some(out)).lines_in(source);
    // Going through the indices in turn adds up in the result, where halves would round each sum.
    let sums_halves = op.adds && out.dtype() == DType::Half;
    let kernel = if !sums_halves && (target.profile().style == Style::Cpu || index.size(1) <= FEW_INDICES) {
        start("scatter", &[index.size(0), 1, index.size(2)]).index_lines_in(index)
    } else {
        // Lines that share their indices, as the columns of an embedding do, share one sort.
        let mut shared = [0, 2].into_iter().filter(|&dim| index.stride(dim) == 0);
        let distinct = shared.try_fold(index.clone(), |lines, dim| lines.narrow(dim, 0, 1))?;
        let dtype = if index.dtype() == DType::Float { index_type(index.place(), index.size(1)) } else { DType::Long };
        let distinct = if distinct.dtype() == dtype { distinct } else { target.copy(&distinct, dtype)? };
        let (sorted, origin) = (target.scratch(dtype, distinct.sizes())?, target.scratch(dtype, distinct.sizes())?);
        sort(target, [&sorted, &origin], &distinct, false)?;
        let (sorted, origin) = (sorted.expand(index.sizes())?, origin.expand(index.sizes())?);
        start("scatter_sorted", index.sizes()).index_lines_in(&sorted).index_lines_in(&origin)
    };
    let counts = [index.size(1), out.size(1), op.skipped, op.adds.into(), source.is_some().into()];
    let job = counts.into_iter().map(|count| count.try_into().unwrap_or(0));
    target.launch(kernel.number(op.alpha).words(job).faults(op.what))
}
