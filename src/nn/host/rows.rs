//! Moves rows between a table and a matrix that has one for each index. `Gather` and `Scatter` do the same for any
//! types and shapes, and take several times as long over short rows.

use std::cell::Cell;

use super::{Real, checked_index, with_real};
use crate::cpu::{self, Cells};
use crate::error::Result;
use crate::tensor::{DType, Element, View};

pub struct Picked<'a> {
    table: &'a View,
    rows: &'a View,
    /// They are known to be in range, and count from 1.
    indices: Vec<f64>,
}

impl<'a> Picked<'a> {
    /// `None` unless both are separate host matrices of floats or of doubles, whose sizes go with the indices.
    pub fn new(table: &'a View, rows: &'a View, indices: &View, site: &str) -> Result<Option<Self>> {
        let suits = [table, rows, indices].iter().all(|view| view.is_on_host())
            && matches!((table.dtype(), rows.dtype()), (DType::Float, DType::Float) | (DType::Double, DType::Double))
            && rows.sizes() == [indices.len(), table.size(1)]
            && !(table.overlaps(rows) || table.overlaps_itself());
        if !suits {
            return Ok(None);
        }
        let indices = cpu::read::<f64>(indices)?;
        indices.iter().try_for_each(|&index| checked_index(index, table.size(0), site).map(drop))?;
        Ok(Some(Self { table, rows, indices }))
    }

    /// Visits each element of the table's picked rows, but for the row `skipped`, with its element of the matrix.
    #[inline(always)]
    fn for_each<T: Real>(&self, skipped: usize, visit: impl Fn(&Cell<T>, &Cell<T>)) -> Result<()> {
        let (table, rows, width) =
            (Cells::of(self.table)?.typed::<T>(), Cells::of(self.rows)?.typed(), self.table.size(1));
        let ([table_stride, table_step], [stride, step]) =
            [self.table, self.rows].map(|view| [view.stride(0), view.stride(1)]).into();
        for (at, index) in self.indices.iter().map(|&index| index as usize).enumerate() {
            let (picked, row) =
                (&table[self.table.offset() + (index - 1) * table_stride..], &rows[self.rows.offset() + at * stride..]);
            if index != skipped && table_step == 1 && step == 1 {
                picked[..width].iter().zip(row).for_each(|(picked, own)| visit(picked, own));
            } else if index != skipped {
                (0..width).for_each(|column| visit(&picked[column * table_step], &row[column * step]));
            }
        }
        Ok(())
    }

    pub fn take(&self) -> Result<()> {
        with_real!(self.table.dtype(), T => self.for_each::<T>(0, |picked, own| own.set(picked.get())))
    }

    pub fn add(&self, scale: f64, skipped: usize) -> Result<()> {
        with_real!(self.table.dtype(), T => {
            self.for_each::<T>(skipped, |picked, own| {
                picked.set(T::from_real(picked.get().to_real() + own.get().to_real() * scale));
            })
        })
    }
}
