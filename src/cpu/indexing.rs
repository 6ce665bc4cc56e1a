//! Gathering and scattering.

use super::cells::Run;
use super::{Cells, Compute, offsets};
use crate::error::{Result, ensure};
use crate::op::{Gather, Scatter};
use crate::tensor::{View, zeroed};

/// Checks that every element of a host view is an index from 1 to `limit`.
pub fn check_indices(index: &View, limit: usize, what: &str) -> Result<()> {
    let once = (0..index.rank())
        .filter(|&dim| index.stride(dim) == 0)
        .try_fold(index.clone(), |view, dim| view.narrow(dim, 0, 1))?;
    let cells = Cells::of(index)?;
    offsets(&once).map(|at| cells.get(at)).try_for_each(|value| {
        ensure!(
            value >= 1.0 && value as usize <= limit,
            "{what} {value} is out of range: it must be from 1 to {limit}"
        );
        Ok(())
    })
}

/// Each index in row-major order, with the storage index that it names in `indexed`.
fn targets<'a>(indexed: &View, dim: usize, index: &'a View) -> Result<impl Iterator<Item = (usize, usize)> + use<'a>> {
    check_indices(index, indexed.size(dim), "index")?;
    let (cells, stride) = (Cells::of(index)?, indexed.stride(dim));
    let starts = indexed.narrow(dim, 0, 1)?.expand(index.sizes())?;
    let indices = offsets(index).map(move |at| cells.get(at) as usize);
    Ok(indices.zip(offsets(&starts)).map(move |(index, start)| (index, start + (index - 1) * stride)))
}

impl Compute for Gather {
    fn compute(&self) -> Result<()> {
        let (out, source) = (Cells::of(&self.out)?, Cells::of(&self.source)?);
        // Where one index serves a whole row, as in `index`, the row moves at once.
        let last = self.out.rank() - 1;
        let count = if self.dim != last && self.index.stride(last) == 0 { self.out.size(last) } else { 1 };
        let heads = |view: &View| if count > 1 { view.narrow(last, 0, 1) } else { Ok(view.clone()) };
        let (to_stride, from_stride, index) = (self.out.stride(last), self.source.stride(last), heads(&self.index)?);
        let mut row = zeroed::<f64>(count)?;
        for (to, (_, from)) in
            offsets(heads(&self.out)?.layout()).zip(targets(&heads(&self.source)?, self.dim, &index)?)
        {
            source.gather(Run { first: from, stride: from_stride, count }, &mut row);
            out.scatter(Run { first: to, stride: to_stride, count }, &row);
        }
        Ok(())
    }
}

impl Compute for Scatter {
    fn compute(&self) -> Result<()> {
        let (out, source) = (Cells::of(&self.out)?, self.source.as_ref().map(Cells::of).transpose()?);
        let sources = offsets(self.source.as_ref().unwrap_or(&self.index));
        for ((index, to), from) in targets(&self.out, self.dim, &self.index)?.zip(sources) {
            if index != self.skipped {
                let value = self.alpha * source.map_or(1.0, |source| source.get(from));
                out.set(to, if self.adds { out.get(to) + value } else { value });
            }
        }
        Ok(())
    }
}
