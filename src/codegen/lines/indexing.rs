//! Gathering, and scattering in an order that does not depend on timing.

use super::sort::sort;
use super::{CELLS, as_lines, over, write_lines};
use crate::codegen::{Lower, Style, Target};
use crate::error::Result;
use crate::op::{Family, Gather, LARGEST_INDEX, Scatter};
use crate::tensor::View;

static INDEXING: Family = Family::new("indexing", &[CELLS, include_str!("../../../kernels/lines/indexing.cl")]);

/// A GPU's work-item gets through this many indices sooner than they can be sorted.
const FEW_INDICES: usize = 32;

impl Lower for Gather {
    fn lower(&self, target: &dyn Target) -> Result<()> {
        let (source, index) = (as_lines(target, &self.source, self.dim)?, as_lines(target, &self.index, self.dim)?);
        write_lines(target, &self.out, self.dim, |out| {
            let kernel = over(target, &INDEXING, "gather", out.sizes()).lines_out(out);
            target.launch(kernel.lines_in(&source).lines_in(&index).uint(source.size(1)).faults(self.what))
        })
    }
}

impl Lower for Scatter {
    fn lower(&self, target: &dyn Target) -> Result<()> {
        let index = as_lines(target, &self.index, self.dim)?;
        let source = self.source.as_ref().map(|source| as_lines(target, source, self.dim)).transpose()?;
        write_lines(target, &self.out, self.dim, |out| {
            // A sort numbers the elements of a line in floats.
            (0..index.size(1)).step_by(LARGEST_INDEX).try_for_each(|start| {
                let piece = |lines: &View| lines.narrow(1, start, LARGEST_INDEX.min(index.size(1) - start));
                scatter(target, self, out, &piece(&index)?, source.as_ref().map(piece).transpose()?.as_ref())
            })
        })
    }
}

fn scatter(target: &dyn Target, op: &Scatter, out: &View, index: &View, source: Option<&View>) -> Result<()> {
    let start =
        |entry, grid: &[usize]| over(target, &INDEXING, entry, grid).update(out).steps(Some(out)).lines_in(source);
    let kernel = if target.profile().style == Style::Cpu || index.size(1) <= FEW_INDICES {
        start("scatter", &[index.size(0), 1, index.size(2)]).lines_in(index)
    } else {
        // Lines that share their indices, as the columns of an embedding do, share one sort.
        let mut shared = [0, 2].into_iter().filter(|&dim| index.stride(dim) == 0);
        let distinct = shared.try_fold(index.clone(), |lines, dim| lines.narrow(dim, 0, 1))?;
        let (sorted, origin) = (target.scratch(distinct.sizes())?, target.scratch(distinct.sizes())?);
        sort(target, [&sorted, &origin], &distinct, false)?;
        let (sorted, origin) = (sorted.expand(index.sizes())?, origin.expand(index.sizes())?);
        start("scatter_sorted", index.sizes()).lines_in(&sorted).lines_in(&origin)
    };
    let counts = [index.size(1), out.size(1), op.skipped, op.adds.into(), source.is_some().into()];
    let job = counts.into_iter().map(|count| count.try_into().unwrap_or(0)).chain([(op.alpha as f32).to_bits()]);
    target.launch(kernel.words(job).faults(op.what))
}
