//! Checks on the arguments of layers, with messages that name them.

use crate::error::{Result, ensure};
use crate::tensor::{Shape, View};

pub fn check_filled(name: &str, view: &View) -> Result<()> {
    ensure!(!view.is_empty(), "{name} is empty");
    Ok(())
}

pub fn check_sizes(name: &str, view: &View, sizes: &[usize]) -> Result<()> {
    ensure!(view.sizes() == sizes, "{name} must be of size {}, not {}", Shape(sizes), view.shape());
    Ok(())
}

/// `view` under `sizes`. Like Torch, it asks only for the right number of elements.
pub fn conformed(name: &str, view: &View, sizes: &[usize]) -> Result<View> {
    ensure!(
        view.len() == sizes.iter().product::<usize>() && !view.is_empty(),
        "{name} must be of size {}, not {}",
        Shape(sizes),
        view.shape()
    );
    if view.sizes() == sizes { Ok(view.clone()) } else { view.reshaped(sizes) }
}

/// As [`conformed`], and contiguous.
pub fn dense(name: &str, view: &View, sizes: &[usize]) -> Result<View> {
    let view = conformed(name, view, sizes)?;
    if view.is_contiguous() { Ok(view) } else { view.duplicate() }
}

/// `[outer, size, inner]` for the dimension `dim`.
pub fn around(view: &View, dim: usize) -> [usize; 3] {
    [view.sizes()[..dim].iter().product(), view.size(dim), view.sizes()[dim + 1..].iter().product()]
}

/// As in Torch, an input of one sample takes the first of several targets.
pub fn first_if_unbatched(target: &View, input: &View) -> Result<View> {
    if input.rank() == 1 && target.rank() == 1 { target.narrow(0, 0, 1) } else { Ok(target.clone()) }
}
