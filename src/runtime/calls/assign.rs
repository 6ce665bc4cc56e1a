//! `out = expr` for any views: reduces the awkward cases to maps that can run at every position at once.

use std::cell::Cell;

use super::dispatch::run;
use crate::cpu;
use crate::error::{Result, ensure};
use crate::op::{Expr, Fold, Map, Reduce};
use crate::runtime::device::list::device;
use crate::runtime::device::memory::{check_operand, scratch};
use crate::schedule::Operation;
use crate::tensor::{CommonShape, Place, View};

/// An update in place of a result that repeats elements takes one map for each repeat.
const MOST_REPEATS: usize = 1 << 16;

thread_local! {
    static UPDATES_ONCE: Cell<bool> = const { Cell::new(false) };
}

/// From now on, this thread updates each element of a device's expanded result once, as cutorch does.
pub fn update_repeated_elements_once() {
    UPDATES_ONCE.set(true);
}

impl View {
    /// Inputs that overlap the result are read as they were before the call.
    pub fn assign(&self, expr: impl Into<Expr>) -> Result<()> {
        let mut map = Map::new(self.clone(), expr.into())?;
        if self.is_empty() || map.expr.as_view().is_some_and(|view| view.is(self)) {
            return Ok(());
        }
        map.expr.loads().chain([self]).try_for_each(|view| check_operand(self.place(), view))?;
        let mut shape = None;
        if map.expr.loads().any(|input| input.sizes() != self.sizes()) {
            shape.insert(CommonShape::new(self.len())).admit(self);
        }
        for input in map.expr.loads_mut() {
            let is_shifted = input.same_block(self) && !input.same_walk(self) && input.may_overlap(self);
            if is_shifted || shape.as_mut().is_some_and(|shape| !shape.admit(input)) {
                *input = input.duplicate()?;
            }
        }
        if self.overlaps_itself() {
            return assign_repeating(self, map.expr);
        }
        if self.place() == Place::Host {
            return cpu::assign(&map);
        }
        device(self.place())?.enqueue(Operation::Map(map));
        Ok(())
    }

    /// As [`Self::assign`] of a number, but quicker for one element on the host.
    pub fn fill(&self, value: f64) -> Result<()> {
        if self.place() != Place::Host || self.len() != 1 {
            return self.assign(value);
        }
        cpu::Cells::of(self).map(|cells| cells.set(self.offset(), value))
    }

    /// A new dense view with the sizes and place of this one, holding `expr`.
    pub fn computed(&self, expr: impl Into<Expr>) -> Result<View> {
        let result = self.scratch(self.sizes())?;
        result.assign(expr)?;
        Ok(result)
    }

    /// A contiguous copy.
    pub fn duplicate(&self) -> Result<View> {
        self.computed(self)
    }

    /// The view itself if it is contiguous, and otherwise a contiguous copy.
    pub fn contiguous(&self) -> Result<View> {
        if self.is_contiguous() { Ok(self.clone()) } else { self.duplicate() }
    }

    /// The view itself, or a copy if writing `out` piece by piece could change it.
    pub fn apart_from(&self, out: &View) -> Result<View> {
        if self.overlaps(out) { self.duplicate() } else { Ok(self.clone()) }
    }

    /// The same values under other sizes, copied only if strides cannot express that.
    pub fn reshaped(&self, sizes: &[usize]) -> Result<View> {
        self.reshape(sizes).or_else(|_| self.contiguous()?.reshape(sizes))
    }

    /// Lets `work` write, and if `updates` also read, a contiguous stand-in for this view that overlaps no input.
    pub fn write_densely(&self, updates: bool, inputs: &[&View], work: impl FnOnce(&View) -> Result<()>) -> Result<()> {
        if self.is_contiguous() && !inputs.iter().any(|input| input.overlaps(self)) {
            return work(self);
        }
        let dense = if updates { self.duplicate()? } else { self.scratch(self.sizes())? };
        work(&dense)?;
        self.assign(dense)
    }
}

/// For a result with several positions on one element, gives what a row-major loop over the positions would.
fn assign_repeating(out: &View, mut expr: Expr) -> Result<()> {
    let repeats = |dim: &usize| out.stride(*dim) == 0;
    let last_repeat = |view: &View| {
        (0..out.rank()).filter(repeats).try_fold(view.clone(), |view, dim| view.narrow(dim, out.size(dim) - 1, 1))
    };
    let reads_out = |expr: &Expr| expr.loads().any(|input| input.is(out));
    let once = last_repeat(out)?;

    // Where other values are added at each position, cutorch keeps any one of the sums. We keep their total.
    let varies = |input: &View| {
        input.sizes() != out.sizes()
            || (0..out.rank()).any(|dim| repeats(&dim) && out.size(dim) > 1 && input.stride(dim) != 0)
    };
    let accumulates = || expr.added_to(out).is_some_and(|addend| addend.loads().any(varies));
    let updates_once = UPDATES_ONCE.get() && !out.is_on_host() && !accumulates();

    if updates_once || !reads_out(&expr) {
        if expr.as_scalar().is_none() && expr.as_view().is_none_or(|view| view.sizes() != out.sizes()) {
            expr = out.computed(expr)?.into();
        }
        if once.len() < out.len() {
            return once.assign(expr.as_view().map_or(Ok(expr.clone()), |view| last_repeat(view).map(Expr::from))?);
        }
    } else if let Some(addend) = expr.added_to(out).filter(|addend| !reads_out(addend) && !once.overlaps_itself()) {
        let terms = scratch(out.dtype().widened(), out.place(), out.sizes())?;
        terms.assign(addend)?;
        return run(Reduce::new(Fold::Sum, &once, &terms)?.scaled(1.0, 1.0));
    }

    let mut piece = out.clone();
    for dim in 0..out.rank() {
        if piece.overlaps_itself() {
            piece = piece.narrow(dim, 0, 1)?;
        }
    }
    ensure!(
        out.len() / piece.len() <= MOST_REPEATS,
        "the result, of size {}, repeats its elements too often to be written in place",
        out.shape()
    );
    for input in expr.loads_mut() {
        *input = input.reshaped(out.sizes())?;
    }
    let dim = out.sizes().iter().position(|&size| size > 1).unwrap_or(0);
    (0..out.size(dim)).try_for_each(|index| {
        let mut slice = expr.clone();
        slice.loads_mut().try_for_each(|input| input.narrow(dim, index, 1).map(|narrowed| *input = narrowed))?;
        out.narrow(dim, index, 1)?.assign(slice)
    })
}
