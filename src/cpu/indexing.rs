//! Gathering and scattering.

use std::cell::Cell;

use smallvec::SmallVec;

use super::accumulator::{Accumulator, with_accumulator};
use super::workspace::scratch;
use super::{Cells, Compute, Cursor, RUN, assign, parallel, vectorised};
use crate::error::{Result, invalid};
use crate::op::{Gather, Map, Scatter, WORK_OF_AN_ELEMENT};
use crate::tensor::{DType, Element, View, with_element};

/// Checks that every element of a host view is an index from 1 to `limit`.
pub fn check_indices(index: &View, limit: usize, what: &str) -> Result<()> {
    let once = index.without_repeats()?;
    if once.dtype() == DType::Long && once.is_contiguous() {
        let indices = Cells::of(&once)?.part(once.offset(), once.len()).typed::<i64>();
        let is_good = |index: &Cell<i64>| (index.get().wrapping_sub(1) as usize) < limit;
        if vectorised(
            #[inline(always)]
            || indices.iter().fold(true, |all, index| all & is_good(index)),
        ) {
            return Ok(());
        }
    }
    let mut buffer = [0.0; RUN];
    let (mut cursor, buffer) = (Cursor::new(&once)?, Cells::over(&mut buffer));
    let is_good = |value: f64| value >= 1.0 && value < limit as f64 + 1.0;
    for start in (0..once.len()).step_by(RUN) {
        let values = cursor.next(buffer.part(0, RUN.min(once.len() - start))).typed::<f64>();
        if let Some(bad) = values.iter().find(|value| !is_good(value.get())) {
            return Err(invalid!("{what} {} is out of range: it must be from 1 to {limit}", bad.get()));
        }
    }
    Ok(())
}

/// A place or a stride in each of the three tensors.
#[derive(Clone, Copy, Default, PartialEq)]
struct Places {
    /// Not counting the dimension that the indices choose along.
    indexed: usize,
    index: usize,
    other: usize,
}

impl Places {
    #[inline(always)]
    fn plus(self, steps: usize, strides: Self) -> Self {
        Self {
            indexed: self.indexed + steps * strides.indexed,
            index: self.index + steps * strides.index,
            other: self.other + steps * strides.other,
        }
    }
}

#[derive(Clone, Copy)]
struct Axis {
    size: usize,
    strides: Places,
}

/// How indices pair the elements of the indexed tensor with those of another, which has the sizes of the indices.
struct Pairs {
    /// Checked longs.
    index: View,
    /// The stride of the dimension that they choose along.
    stride: usize,
    start: Places,
    /// Outermost first, with neighbours merged. There are at least two.
    axes: SmallVec<[Axis; 4]>,
    /// Which of those is that dimension, if it has several indices.
    chosen: Option<usize>,
}

impl Pairs {
    fn new(indexed: &View, dim: usize, index: &View, other: Option<&View>, what: &str) -> Result<Self> {
        check_indices(index, indexed.size(dim), what)?;
        let mut index = index.clone();
        if index.dtype() != DType::Long {
            let once = index.without_repeats()?;
            let longs = scratch(DType::Long, once.sizes())?;
            assign(&Map::new(longs.clone(), once.into())?)?;
            index = longs.expand(index.sizes())?;
        }
        let (mut axes, mut chosen) = (SmallVec::<[Axis; 4]>::new(), None);
        for d in (0..index.rank()).filter(|&d| index.size(d) > 1) {
            let strides = Places {
                indexed: if d == dim { 0 } else { indexed.stride(d) },
                index: index.stride(d),
                other: other.map_or(0, |other| other.stride(d)),
            };
            let (size, may_merge) = (index.size(d), d != dim && chosen != axes.len().checked_sub(1));
            match axes.last_mut() {
                Some(outer) if may_merge && outer.strides == Places::default().plus(size, strides) => {
                    *outer = Axis { size: outer.size * size, strides };
                }
                _ => axes.push(Axis { size, strides }),
            }
            if d == dim {
                chosen = Some(axes.len() - 1);
            }
        }
        while axes.len() < 2 {
            axes.insert(0, Axis { size: 1, strides: Places::default() });
            chosen = chosen.map(|axis| axis + 1);
        }
        let start = Places { indexed: indexed.offset(), index: index.offset(), other: other.map_or(0, |v| v.offset()) };
        Ok(Self { index, stride: indexed.stride(dim), start, axes, chosen })
    }

    /// Calls `visit` for blocks of two axes, from where each starts. With `keeps_order`, pairs that differ only along
    /// the chosen dimension come one after another, as they must if they may write the same element.
    fn each_block(&self, keeps_order: bool, visit: &(dyn Fn(Places, [Axis; 2]) -> Result<()> + Sync)) -> Result<()> {
        const PIECE: usize = 1 << 15;
        let cut = self.axes.iter().position(|axis| axis.size > 1).unwrap_or(0);
        let (size, count) = (self.axes[cut].size, self.index.len());
        let length = if keeps_order && self.chosen == Some(cut) { size } else { PIECE.div_ceil(count / size) };
        parallel::try_for_each(parallel::ranges(size, length), WORK_OF_AN_ELEMENT * count as f64, |range| {
            let mut axes = self.axes.clone();
            axes[cut].size = range.len();
            walk(self.start.plus(range.start, axes[cut].strides), &axes, visit)
        })
    }

    /// Calls `visit` with each index of a block, and the element of each tensor that it pairs.
    #[inline(always)]
    fn each_pair<T>(
        &self,
        (start, [rows, row]): (Places, [Axis; 2]),
        [indexed, other]: [&[Cell<T>]; 2],
        visit: impl Fn(usize, &Cell<T>, &Cell<T>),
    ) -> Result<()> {
        let indices = Cells::of(&self.index)?.typed::<i64>();
        const SHORT_ROW: usize = 8;
        let stride = self.stride;
        // Short rows go a column at a time. Pairs that differ along one axis only still keep their order.
        let (rows, row) = if row.size < SHORT_ROW && rows.size > row.size { (row, rows) } else { (rows, row) };
        for first in (0..rows.size).map(|at| start.plus(at, rows.strides)) {
            // One index may serve a whole row of adjacent elements, as in `index` and `indexFill`.
            if [row.strides.indexed, row.strides.index] == [1, 0] && row.strides.other <= 1 {
                let index = indices[first.index].get() as usize;
                let (slice, other) =
                    (&indexed[first.indexed + (index - 1) * stride..][..row.size], &other[first.other..]);
                match row.strides.other {
                    0 => slice.iter().for_each(|own| visit(index, own, &other[0])),
                    _ => slice.iter().zip(other).for_each(|(own, other)| visit(index, own, other)),
                }
                continue;
            }
            for at in (0..row.size).map(|at| first.plus(at, row.strides)) {
                let index = indices[at.index].get() as usize;
                visit(index, &indexed[at.indexed + (index - 1) * stride], &other[at.other]);
            }
        }
        Ok(())
    }
}

fn walk(start: Places, axes: &[Axis], visit: &dyn Fn(Places, [Axis; 2]) -> Result<()>) -> Result<()> {
    match *axes {
        [rows, row] => visit(start, [rows, row]),
        _ => (0..axes[0].size).try_for_each(|at| walk(start.plus(at, axes[0].strides), &axes[1..], visit)),
    }
}

impl Compute for Gather {
    fn compute(&self) -> Result<()> {
        let Self { out, source, dim, index, what } = self;
        if out.dtype() != source.dtype() {
            let picked = scratch(source.dtype(), out.sizes())?;
            Gather::new(&picked, source, *dim, index)?.named(what).compute()?;
            return assign(&Map::new(out.clone(), picked.into())?);
        }
        let pairs = Pairs::new(source, *dim, index, Some(out), what)?;
        pairs.each_block(false, &|start, axes| {
            let (source, out) = (Cells::of(source)?, Cells::of(out)?);
            with_element!(out.dtype(), T => {
                pairs.each_pair::<T>((start, axes), [source.typed(), out.typed()], |_, from, to| to.set(from.get()))
            })
        })
    }
}

impl Compute for Scatter {
    fn compute(&self) -> Result<()> {
        let dtype = self.out.dtype();
        if self.source.as_ref().is_some_and(|source| source.dtype() != dtype) {
            return Err(invalid!("the source must be a {}Tensor", dtype.name()));
        }
        let pairs = Pairs::new(&self.out, self.dim, &self.index, self.source.as_ref(), self.what)?;
        pairs.each_block(true, &|start, axes| {
            with_element!(dtype, T => with_accumulator!(const { T::DTYPE.is_integer() }, A => {
                scatter::<T, A>(self, &pairs, (start, axes))
            }))
        })
    }
}

fn scatter<T: Element, A: Accumulator>(op: &Scatter, pairs: &Pairs, block: (Places, [Axis; 2])) -> Result<()> {
    let mut one = [T::from_integer(1)];
    let source = op.source.as_ref().map_or(Ok(Cells::over(&mut one)), Cells::of)?;
    let (alpha, adds, skipped) = (A::from_real(op.alpha), op.adds, op.skipped);
    let tensors = [Cells::of(&op.out)?.typed::<T>(), source.typed()];
    if op.alpha == 1.0 && skipped == 0 {
        let sum = |a: T, b: T| a.convert::<A>().plus(b.convert()).convert();
        return match adds {
            true => pairs.each_pair(block, tensors, |_, to, from| to.set(sum(from.get(), to.get()))),
            false => pairs.each_pair(block, tensors, |_, to, from| to.set(from.get())),
        };
    }
    pairs.each_pair(block, tensors, |index, to, from| {
        if index != skipped {
            let value = from.get().convert::<A>().times(alpha);
            to.set(if adds { value.plus(to.get().convert()) } else { value }.convert());
        }
    })
}
