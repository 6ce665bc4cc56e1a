//! Moving the elements at which a mask is not zero, in row-major order.

use super::{Cells, Compute, Cursor, RUN};
use crate::error::Result;
use crate::op::Compact;
use crate::tensor::{Element, View, with_element};

/// Calls `visit` for each run of the mask, with the run's length and the places in it of the elements that are set.
fn each_run(mask: &View, mut visit: impl FnMut(usize, &[u16])) -> Result<()> {
    let (mut cursor, mut buffer, mut places) = (Cursor::new(mask)?, [0i64; RUN], [0u16; RUN]);
    let buffer = Cells::over(&mut buffer).reinterpreted(mask.dtype());
    for start in (0..mask.len()).step_by(RUN) {
        let (run, mut count) = (cursor.next(buffer.part(0, RUN.min(mask.len() - start))), 0);
        // Without a branch, which a random mask would defeat.
        with_element!(run.dtype(), T => for (at, value) in (0..).zip(run.typed::<T>()) {
            places[count] = at;
            count += usize::from(value.get() != T::default());
        });
        visit(run.len(), &places[..count]);
    }
    Ok(())
}

pub fn count(mask: &View) -> Result<usize> {
    let mut count = 0;
    each_run(mask, |_, places| count += places.len()).map(|()| count)
}

impl Compute for Compact {
    fn compute(&self) -> Result<()> {
        select(&self.out, &self.source, &self.mask)
    }
}

fn select(out: &View, x: &View, mask: &View) -> Result<()> {
    fn typed<T: Element>(mut out: Cursor, mut x: Cursor, mask: &View) -> Result<()> {
        let (mut buffer, mut picked) = ([T::default(); RUN], [T::default(); RUN]);
        let buffer = Cells::over(&mut buffer);
        each_run(mask, |length, places| {
            let values = x.next(buffer.part(0, length)).typed::<T>();
            picked.iter_mut().zip(places).for_each(|(slot, &at)| *slot = values[usize::from(at)].get());
            out.write(Cells::over(&mut picked[..places.len()]));
        })
    }
    with_element!(x.dtype(), T => typed::<T>(Cursor::new(out)?, Cursor::new(x)?, mask))
}

/// The inverse of [`select`]. `source` has enough elements, and `x` overlaps neither input.
pub fn place(x: &View, mask: &View, source: &View) -> Result<()> {
    fn typed<T: Element>([mut old, mut new, mut source]: [Cursor; 3], mask: &View) -> Result<()> {
        let (mut values, mut buffer) = ([T::default(); RUN], [T::default(); RUN]);
        let buffer = Cells::over(&mut buffer);
        each_run(mask, |length, places| {
            old.read(Cells::over(&mut values[..length]));
            let given = source.next(buffer.part(0, places.len())).typed::<T>();
            places.iter().zip(given).for_each(|(&at, value)| values[usize::from(at)] = value.get());
            new.write(Cells::over(&mut values[..length]));
        })
    }
    with_element!(x.dtype(), T => typed::<T>([Cursor::new(x)?, Cursor::new(x)?, Cursor::new(source)?], mask))
}
