//! Working on the elements where a mask is not zero. A mask needs only as many elements as the tensor.

use crate::error::{Result, ensure};
use crate::op::{Fold, Gather, Scan, Search};
use crate::runtime;
use crate::tensor::{Tensor, View};

fn check_mask(x: &View, mask: &View) -> Result<()> {
    ensure!(x.len() == mask.len(), "a mask of size {} does not fit a tensor of size {}", mask.shape(), x.shape());
    Ok(())
}

fn flat(x: &View) -> Result<View> {
    x.reshaped(&[x.len()])
}

/// A piece of a mask.
struct Piece {
    start: usize,
    /// For each element, how many of the piece's are set up to there.
    ranks: View,
    /// How many are set in earlier pieces, and in this.
    before: usize,
    count: usize,
}

/// The pieces that have an element set, and how many those are in all. It waits for the device.
fn survey(mask: &View) -> Result<(Vec<Piece>, usize)> {
    let (mut pieces, mut start, mut before) = (Vec::new(), 0, 0);
    if mask.is_empty() {
        return Ok((pieces, 0));
    }
    // Allocated whole, so that a mask too large for memory fails before any work is done.
    for ranks in flat(&mask.numbers_of(mask.expr().unequal(0.0))?)?.countable_pieces(0) {
        let ranks = ranks?;
        runtime::run(Scan::new(Fold::Sum, &ranks, &ranks, 0)?)?;
        let (length, count) = (ranks.len(), ranks.select(0, ranks.len() - 1)?.first()? as usize);
        pieces.extend((count > 0).then_some(Piece { start, ranks, before, count }));
        (start, before) = (start + length, before + count);
    }
    Ok((pieces, before))
}

impl Piece {
    fn of(&self, vector: &View) -> Result<View> {
        vector.narrow(0, self.start, self.ranks.len())
    }

    fn of_selection(&self, vector: &View) -> Result<View> {
        vector.narrow(0, self.before, self.count)
    }

    /// Where the set elements are in the piece, from 1.
    fn positions(&self) -> Result<View> {
        let skipped = self.ranks.numbers(&[self.count])?;
        runtime::run(Search::new(&skipped, &self.ranks, 0, &skipped.counting(self.count)?, false)?)?;
        skipped.assign(skipped.expr() + 1.0).map(|()| skipped)
    }
}

fn pick(out: &View, x: &View, pieces: &[Piece]) -> Result<()> {
    let x = if x.overlaps(out) { flat(&x.duplicate()?)? } else { flat(x)? };
    let gather = |piece: &Piece| Gather::new(&piece.of_selection(out)?, &piece.of(&x)?, 0, &piece.positions()?);
    pieces.iter().try_for_each(|piece| runtime::run(gather(piece)?))
}

pub fn fill(x: &View, mask: &View, value: f64) -> Result<()> {
    check_mask(x, mask)?;
    x.assign(mask.expr().choose(value, x))
}

pub fn select(out: &Tensor, x: &View, mask: &View) -> Result<()> {
    check_mask(x, mask)?;
    let (pieces, count) = survey(mask)?;
    if count == 0 { out.resize(&[]) } else { pick(&out.result(&[count], x)?, x, &pieces) }
}

/// Gives the chosen elements of `x` the values of `source`, one after another.
pub fn copy(x: &View, mask: &View, source: &View) -> Result<()> {
    check_mask(x, mask)?;
    let (pieces, count) = survey(mask)?;
    ensure!(count <= source.len(), "the mask picks {count} elements, and the source has only {}", source.len());
    if count == 0 {
        return Ok(());
    }
    let (spread, source) = (x.scratch(&[x.len()])?, flat(source)?);
    for piece in &pieces {
        let index = piece.ranks.computed(piece.ranks.expr().max(1.0))?;
        runtime::run(Gather::new(&piece.of(&spread)?, &piece.of_selection(&source)?, 0, &index)?)?;
    }
    x.assign(mask.expr().choose(spread, x))
}

/// A row of indices for each element that is not zero.
pub fn nonzero(out: &Tensor, x: &View) -> Result<()> {
    let coordinates = (0..x.rank()).map(|dim| x.coordinates(dim)).collect::<Result<Vec<_>>>()?;
    let (pieces, count) = survey(x)?;
    if count == 0 {
        return out.resize(&[]);
    }
    let out = out.result(&[count, x.rank()], x)?;
    coordinates.iter().enumerate().try_for_each(|(dim, along)| pick(&out.select(1, dim)?, along, &pieces))
}
