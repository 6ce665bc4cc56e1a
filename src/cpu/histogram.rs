//! Histograms, in one pass.

use std::ops::{Div, Mul, Sub};

use super::{Cells, Cursor, RUN, write};
use crate::error::Result;
use crate::tensor::{DType, Element, View, zeroed};

/// Counts the values of each line of the last dimension into a line of `out`. Those outside the range are left out.
pub fn histogram(out: &View, x: &View, low: f64, high: f64) -> Result<()> {
    if x.dtype().widened() == DType::Float { count::<f32>(out, x, low, high) } else { count::<f64>(out, x, low, high) }
}

fn count<T>(out: &View, x: &View, low: f64, high: f64) -> Result<()>
where
    T: Element + Sub<Output = T> + Mul<Output = T> + Div<Output = T>,
{
    let (bins, length) = (out.size(out.rank() - 1), x.size(x.rank() - 1));
    let [span, scale, low, high] = [high - low, bins as f64, low, high].map(T::from_real);
    let (mut counts, mut cursor, mut buffer) = (zeroed::<i64>(out.len())?, Cursor::new(x)?, [T::default(); RUN]);
    for line in counts.chunks_mut(bins) {
        for start in (0..length).step_by(RUN) {
            let values = cursor.next(Cells::over(&mut buffer).part(0, RUN.min(length - start))).typed::<T>();
            for value in values.iter().map(|value| value.get()).filter(|&value| value >= low && value <= high) {
                line[(((value - low) / span * scale).to_integer() as usize).min(bins - 1)] += 1;
            }
        }
    }
    write(out, counts)
}
