//! Scanning, sorting and searching lines.

use super::Compute;
use super::cells::Cursor;
use super::reduce::{fold, identity};
use crate::error::Result;
use crate::op::{Scan, Search, Sort};
use crate::tensor::{View, zeroed};

/// Calls `work` with a line of each view, after reading the first `inputs` of them and before writing the others.
fn each_line<const N: usize>(
    views: [&View; N],
    inputs: usize,
    dim: usize,
    mut work: impl FnMut(&mut [Vec<f64>; N]),
) -> Result<()> {
    // With `dim` last, a row-major walk goes through one line after another.
    let walks = views.iter().map(|view| view.transpose(dim, view.rank() - 1)).collect::<Result<Vec<_>>>()?;
    let mut cursors = walks.iter().map(Cursor::new).collect::<Result<Vec<_>>>()?;
    let mut lines = [const { Vec::new() }; N];
    for (line, view) in lines.iter_mut().zip(views) {
        *line = zeroed(view.size(dim))?;
    }
    for _ in 0..views[0].len() / views[0].size(dim) {
        cursors.iter_mut().zip(&mut lines).take(inputs).for_each(|(cursor, line)| cursor.read(line));
        work(&mut lines);
        cursors.iter_mut().zip(&lines).skip(inputs).for_each(|(cursor, line)| cursor.write(line));
    }
    Ok(())
}

impl Compute for Scan {
    fn compute(&self) -> Result<()> {
        each_line([&self.x, &self.out], 1, self.dim, |[x, out]| {
            let mut held = identity(self.fold);
            for (result, &value) in out.iter_mut().zip(&*x) {
                held = fold(self.fold, (held, 0), (value, 0)).0;
                *result = held;
            }
        })
    }
}

impl Compute for Sort {
    fn compute(&self) -> Result<()> {
        let mut order = zeroed(self.x.size(self.dim))?;
        each_line([&self.x, &self.out, &self.positions], 1, self.dim, |[x, out, positions]| {
            order.iter_mut().zip(1usize..).for_each(|(slot, position)| *slot = position as f64);
            let value = |position: f64| x[position as usize - 1];
            let compare = |&first: &f64, &second: &f64| {
                let (a, b) = (value(first), value(second));
                let order = a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()));
                if self.descending { order.reverse() } else { order }.then(first.total_cmp(&second))
            };
            order.select_nth_unstable_by(out.len() - 1, compare);
            positions.copy_from_slice(&order[..out.len()]);
            positions.sort_unstable_by(compare);
            out.iter_mut().zip(&*positions).for_each(|(result, &position)| *result = value(position));
        })
    }
}

impl Compute for Search {
    fn compute(&self) -> Result<()> {
        each_line([&self.sorted, &self.bounds, &self.out], 2, self.dim, |[sorted, bounds, out]| {
            for (count, &bound) in out.iter_mut().zip(&*bounds) {
                *count = sorted.partition_point(|&value| value < bound || (self.inclusive && value == bound)) as f64;
            }
        })
    }
}
