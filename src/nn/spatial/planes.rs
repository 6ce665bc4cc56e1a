//! Tensors seen as a row of planes, and the launches that walk them: see kernels/spatial/walk.cl.

use crate::codegen::divisor;
use crate::error::{Result, ensure};
use crate::nn::shapes::check_sizes;
use crate::op::{Family, Grid, Kernel};
use crate::runtime;
use crate::tensor::{Dims, Shape, View};

/// No spatial size, stride, padding or window is longer, so that kernels can add a few of them in an `int`.
pub(super) const LONGEST: usize = 1 << 28;
/// Floats count exactly up to here.
pub(super) const LAST_EXACT_INDEX: usize = 1 << 24;
/// From this many elements on, a layer's speed is worth a build of its own.
const LARGE: usize = 1 << 18;
const PLANES_AN_ITEM: usize = 8;

/// Sizes, of which the last `rank` are spatial.
#[derive(Clone)]
pub struct Planes {
    pub(super) sizes: Dims,
    rank: usize,
}

impl Planes {
    /// `[batch x] planes x` spatial sizes.
    pub fn images(sizes: &[usize], rank: usize) -> Result<Self> {
        is_batch(sizes, rank)?;
        Self::new(sizes, rank)
    }

    /// `[batch x] frames x features`, in which each sequence is a plane.
    pub fn sequences(sizes: &[usize]) -> Result<Self> {
        is_batch(sizes, 1)?;
        Self::new(sizes, 2)
    }

    fn new(sizes: &[usize], rank: usize) -> Result<Self> {
        let planes = Self { sizes: sizes.into(), rank };
        ensure!(!sizes.contains(&0), "the sizes {} must be greater than zero", Shape(sizes));
        ensure!(
            planes.extent().iter().all(|&size| size <= LONGEST)
                && sizes.iter().fold(1usize, |count, &size| count.saturating_mul(size)) <= i32::MAX as usize,
            "a tensor of size {} is too large: the limits are 2^28 a side and 2^31 - 1 elements",
            Shape(sizes)
        );
        Ok(planes)
    }

    /// As many planes, of other spatial sizes.
    pub(super) fn resized(&self, extent: &[usize]) -> Result<Self> {
        Self::new(&[self.leading(), extent].concat(), self.rank)
    }

    pub(super) fn leading(&self) -> &[usize] {
        &self.sizes[..self.sizes.len() - self.rank]
    }

    pub fn extent(&self) -> &[usize] {
        &self.sizes[self.sizes.len() - self.rank..]
    }

    pub(super) fn count(&self) -> usize {
        self.leading().iter().product()
    }

    pub(super) fn area(&self) -> usize {
        self.extent().iter().product()
    }
}

/// Whether there is a batch dimension before the planes and the `rank` spatial dimensions.
pub(super) fn is_batch(sizes: &[usize], rank: usize) -> Result<bool> {
    ensure!(
        (rank + 1..=rank + 2).contains(&sizes.len()),
        "expected a {}D or {}D (batch mode) input, got {}",
        rank + 1,
        rank + 2,
        Shape(sizes)
    );
    Ok(sizes.len() == rank + 2)
}

/// An operand for a kernel, which must have these sizes.
pub(super) fn dense(name: &str, view: &View, sizes: &[usize]) -> Result<View> {
    check_sizes(name, view, sizes)?;
    view.contiguous()
}

/// Launches a kernel that has still to be given its last tensor, which it writes in full.
pub(super) fn write(kernel: Kernel, result: &View) -> Result<()> {
    finish(kernel, result, false, |kernel, result| runtime::launch(kernel.output(result)))
}

/// As [`write`], for a kernel that adds to its result.
pub(super) fn update(kernel: Kernel, result: &View) -> Result<()> {
    finish(kernel, result, true, |kernel, result| runtime::launch(kernel.update(result)))
}

/// Hands `rest` the kernel, and a dense stand-in for `result` that overlaps none of the tensors that it has so far.
pub(super) fn finish(
    kernel: Kernel,
    result: &View,
    updates: bool,
    rest: impl FnOnce(Kernel, &View) -> Result<()>,
) -> Result<()> {
    let clash = kernel.tensors().any(|(view, _)| view.overlaps(result)).then_some(result);
    result.write_densely(updates, clash.as_slice(), |result| rest(kernel, result))
}

/// Always three entries, with `single` for the outer dimensions that the layer does not have.
pub(super) fn three<T: Copy>(axes: &[T], single: T) -> [T; 3] {
    let mut all = [single; 3];
    all[3 - axes.len()..].copy_from_slice(axes);
    all
}

/// A launch over the elements of `result`, each computed from its plane of `source`.
pub(super) struct Walk<'a> {
    pub source: &'a Planes,
    pub result: &'a Planes,
    /// Whether all planes have the same windows.
    pub is_uniform: bool,
}

impl Walk<'_> {
    /// `constants` are defined only in the programs for large tensors.
    pub fn kernel(&self, family: &Family, entry: &'static str, constants: &[(&'static str, i64)]) -> Kernel {
        let (source, result) = (self.source, self.result);
        let (count, is_large) = (result.count(), result.count() * source.area().max(result.area()) >= LARGE);
        // Sharing must leave enough items to fill a device.
        let shares = self.is_uniform && count.is_multiple_of(PLANES_AN_ITEM) && count * result.area() >= LARGE;
        let planes = if shares { PLANES_AN_ITEM } else { 1 };
        let mut defines = vec![("PLANES", planes as i64), ("FLAT", (is_large && result.rank < 3).into())];
        defines.extend(constants.iter().filter(|_| is_large));

        let items = count / planes * result.area();
        let divisors = three(result.extent(), 1).into_iter().flat_map(divisor);
        Kernel::new(family.with(&defines), entry, Grid::Items(items))
            .words(divisors.chain([items, source.area(), result.area()].map(|word| word as u32)))
    }
}
