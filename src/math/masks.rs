//! Working on the elements where a mask is not zero. A mask needs only as many elements as the tensor.

use crate::error::{Result, ensure};
use crate::op::{Compact, Fold, Gather, Scan, check_indexable};
use crate::tensor::{Place, Tensor, View};
use crate::{cpu, runtime};

fn check_mask(x: &View, mask: &View) -> Result<()> {
    ensure!(x.len() == mask.len(), "a mask of size {} does not fit a tensor of size {}", mask.shape(), x.shape());
    Ok(())
}

fn flat(x: &View) -> Result<View> {
    x.reshaped(&[x.len()])
}

/// The set elements of a mask.
struct Selection {
    mask: View,
    count: usize,
    /// On a device: for each element, how many are set up to there. The host walks the mask itself.
    ranks: Option<View>,
}

impl Selection {
    /// It waits for the device.
    fn new(mask: &View) -> Result<Self> {
        if mask.is_empty() {
            return Ok(Self { mask: mask.clone(), count: 0, ranks: None });
        }
        if mask.place() == Place::Host {
            return Ok(Self { mask: mask.clone(), count: cpu::masks::count(mask)?, ranks: None });
        }
        let ranks = mask.counters(&[mask.len()], mask.len())?;
        ranks.assign(mask.expr().non_zero())?;
        runtime::run(Scan::new(Fold::Sum, &ranks, &ranks, 0)?)?;
        let count = ranks.select(0, ranks.len() - 1)?.first()? as usize;
        Ok(Self { mask: mask.clone(), count, ranks: Some(ranks) })
    }

    fn pick(&self, out: &View, x: &View) -> Result<()> {
        runtime::run(Compact {
            out: out.clone(),
            source: x.clone(),
            mask: self.mask.clone(),
            ranks: self.ranks.clone(),
        })
    }

    fn place(&self, x: &View, source: &View) -> Result<()> {
        let Some(ranks) = &self.ranks else {
            return x.write_densely(true, &[&self.mask, source], |x| cpu::masks::place(x, &self.mask, source));
        };
        let spread = x.scratch(&[x.len()])?;
        runtime::run(Gather::new(&spread, &flat(source)?, 0, &ranks.computed(ranks.expr().max(1.0))?)?)?;
        x.assign(self.mask.expr().choose(spread, x))
    }
}

pub fn fill(x: &View, mask: &View, value: f64) -> Result<()> {
    check_mask(x, mask)?;
    x.assign(mask.expr().choose(value, x))
}

pub fn select(out: &Tensor, x: &View, mask: &View) -> Result<()> {
    check_mask(x, mask)?;
    let selection = Selection::new(mask)?;
    if selection.count == 0 { out.resize(&[]) } else { selection.pick(&out.result(&[selection.count], x)?, x) }
}

/// Gives the chosen elements of `x` the values of `source`, one after another.
pub fn copy(x: &View, mask: &View, source: &View) -> Result<()> {
    check_mask(x, mask)?;
    let (selection, available) = (Selection::new(mask)?, source.len());
    ensure!(
        selection.count <= available,
        "the mask picks {} elements, and the source has only {available}",
        selection.count
    );
    if selection.count == 0 { Ok(()) } else { selection.place(x, source) }
}

/// A row of indices for each element that is not zero.
pub fn nonzero(out: &Tensor, x: &View) -> Result<()> {
    x.sizes().iter().try_for_each(|&size| check_indexable(out.class, size))?;
    let mut selection = Selection::new(x)?;
    if selection.count == 0 {
        return out.resize(&[]);
    }
    let out = out.result(&[selection.count, x.rank()], x)?;
    selection.mask = x.apart_from(&out)?;
    (0..x.rank()).try_for_each(|dim| selection.pick(&out.select(1, dim)?, &x.coordinates(dim)?))
}
