//! Reductions.

use super::cells::Cursor;
use super::{Cells, Compute, offsets};
use crate::error::Result;
use crate::op::{Fold, Measure, Pairing, Reduce};
use crate::tensor::Dims;

const RUN: usize = 256;

impl Compute for Reduce {
    fn compute(&self) -> Result<()> {
        // With the folded dimensions last, each result takes the next `depth` elements of the walk.
        let mut order: Dims = (0..self.x.rank()).collect();
        order.sort_by_key(|&dim| self.folds(dim));
        let x = self.x.permute(&order)?;
        let y = self.y.as_ref().map(|(pairing, y)| y.permute(&order).map(|y| (*pairing, y))).transpose()?;
        let mut xs = Cursor::new(&x)?;
        let mut ys = y.as_ref().map(|(pairing, y)| Cursor::new(y).map(|ys| (*pairing, ys))).transpose()?;
        let mut positions = self.positions.as_ref().map(Cursor::new).transpose()?;
        let (out, depth) = (Cells::of(&self.out)?, self.depth());
        let (mut values, mut others) = ([0.0; RUN], [0.0; RUN]);

        for index in offsets(&self.out) {
            let mut state = (identity(self.fold), 0);
            for start in (0..depth).step_by(RUN) {
                let values = &mut values[..RUN.min(depth - start)];
                xs.read(values);
                if let Some((pairing, ys)) = &mut ys {
                    ys.read(&mut others[..values.len()]);
                    for (value, other) in values.iter_mut().zip(&others) {
                        *value = if *pairing == Pairing::Times { *value * other } else { *value - other };
                    }
                }
                for (at, &value) in (start..).zip(values.iter()) {
                    state = fold(self.fold, state, (measure(self.measure, value), at));
                }
            }
            let before = if self.beta == 0.0 { 0.0 } else { self.beta * out.get(index) };
            out.set(index, self.alpha * state.0 + before);
            if let Some(positions) = &mut positions {
                positions.write(&[state.1 as f64 + 1.0]);
            }
        }
        Ok(())
    }
}

pub(super) fn identity(fold: Fold) -> f64 {
    match fold {
        Fold::Sum => 0.0,
        Fold::Product => 1.0,
        Fold::Max => f64::NEG_INFINITY,
        Fold::Min => f64::INFINITY,
    }
}

fn measure(measure: Measure, value: f64) -> f64 {
    match measure {
        Measure::Value => value,
        Measure::Power(0.0) => f64::from(u8::from(value != 0.0)),
        Measure::Power(1.0) => value.abs(),
        Measure::Power(2.0) => value * value,
        Measure::Power(power) => value.abs().powf(power),
    }
}

pub(super) fn fold(fold: Fold, held: (f64, usize), next: (f64, usize)) -> (f64, usize) {
    let replaced_if = |better: bool| if !held.0.is_nan() && (better || next.0.is_nan()) { next } else { held };
    match fold {
        Fold::Sum => (held.0 + next.0, 0),
        Fold::Product => (held.0 * next.0, 0),
        Fold::Max => replaced_if(next.0 > held.0),
        Fold::Min => replaced_if(next.0 < held.0),
    }
}
