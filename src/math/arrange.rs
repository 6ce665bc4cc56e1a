//! Copies that put elements in other places.

use crate::error::{Result, ensure};
use crate::op::check_parallel;
use crate::tensor::{Dims, Layout, Shape, Tensor, View};

pub fn reshape(out: &Tensor, x: &View, sizes: &[usize]) -> Result<()> {
    ensure!(Layout::dense(sizes, 0)?.len() == x.len(), "cannot reshape {} to {}", x.shape(), Shape(sizes));
    out.result(sizes, x)?.assign(x)
}

/// Joins the parts that are not empty along `dim`, by default the last. Missing dimensions count as of size 1.
pub fn concatenate(out: &Tensor, mut parts: Vec<View>, dim: Option<usize>) -> Result<()> {
    ensure!(!parts.is_empty(), "the list of tensors is empty");
    parts.retain(|part| !part.is_empty());
    let Some(rank) = parts.iter().map(|part| part.rank()).max() else { return out.resize(&[]) };
    let dim = dim.unwrap_or(rank - 1);
    ensure!(dim < 64, "dimension {} is out of range", dim + 1);
    for part in &mut parts {
        while part.rank() < rank.max(dim + 1) {
            *part = part.unsqueeze(part.rank())?;
        }
    }
    parts.iter().try_for_each(|part| check_parallel(&parts[0], part, dim))?;
    let length = parts.iter().fold(0usize, |length, part| length.saturating_add(part.size(dim)));
    let out = out.result(&parts[0].sizes_with(dim, length)?, &parts[0])?;
    let mut start = 0;
    for part in parts.iter().map(|part| part.apart_from(&out)).collect::<Result<Vec<_>>>()? {
        out.narrow(dim, start, part.size(dim))?.assign(&part)?;
        start += part.size(dim);
    }
    Ok(())
}

pub fn repeat(out: &Tensor, x: &View, counts: &[usize]) -> Result<()> {
    ensure!(!x.is_empty(), "the tensor is empty");
    ensure!(counts.len() >= x.rank(), "a tensor of size {} needs a count for each dimension", x.shape());
    ensure!(!counts.contains(&0), "the counts must be positive");
    let own = std::iter::repeat_n(1, counts.len() - x.rank()).chain(x.sizes().iter().copied());
    let pairs: Vec<[usize; 2]> = counts.iter().zip(own).map(|(&count, size)| [count, size]).collect();
    let once: Dims = pairs.iter().flat_map(|&[_, size]| [1, size]).collect();
    let repeated = x.reshaped(&once)?.expand(pairs.as_flattened())?;
    out.result(&pairs.iter().map(|[count, size]| count * size).collect::<Dims>(), x)?.assign(repeated)
}

fn check_matrix(x: &View) -> Result<()> {
    ensure!(x.rank() == 2, "expected a matrix, not a tensor of size {}", x.shape());
    Ok(())
}

/// The elements of a matrix that are `above` its main diagonal by so much.
pub fn diagonal(x: &View, above: i64) -> Result<View> {
    check_matrix(x)?;
    let (dim, skipped) = (usize::from(above > 0), above.unsigned_abs() as usize);
    ensure!(skipped < x.size(dim), "a matrix of size {} has no diagonal {above}", x.shape());
    let corner = x.narrow(dim, skipped, x.size(dim) - skipped)?;
    x.with(Layout::new(&[corner.size(0).min(corner.size(1))], &[x.stride(0) + x.stride(1)], corner.offset())?)
}

/// The diagonal of a matrix, or the matrix with a vector as its diagonal.
pub fn diag(out: &Tensor, x: &View, above: i64) -> Result<()> {
    if x.rank() != 1 {
        let elements = diagonal(x, above)?;
        return out.result_like(&elements)?.assign(elements);
    }
    let out = out.result(&[x.len() + above.unsigned_abs() as usize; 2], x)?;
    let x = x.apart_from(&out)?;
    out.assign(0.0)?;
    diagonal(&out, above)?.assign(x)
}

/// Keeps the diagonal `above` the main one, and what is on its upper or lower side.
pub fn triangle(out: &Tensor, x: &View, above: i64, upper: bool) -> Result<()> {
    check_matrix(x)?;
    let counting = x.counting(x.size(0).max(x.size(1)))?;
    let along = |dim: usize| counting.narrow(0, 0, x.size(dim))?.along(dim, x.sizes());
    let height = along(1)?.expr() - along(0)?;
    let is_kept = if upper { height.at_least(above as f64) } else { height.at_most(above as f64) };
    out.result_like(x)?.assign(is_kept.choose(x, 0.0))
}
