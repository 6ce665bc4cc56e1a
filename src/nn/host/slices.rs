//! Host tensors as plain slices, for loops that are written by hand.

use num_traits::{Float, NumAssign};

use crate::cpu::Cells;
use crate::error::{Result, ensure};
use crate::runtime;
use crate::tensor::{Element, Place, View};

/// `f32` or `f64`.
pub trait Real: Element + Float + NumAssign + Send + Sync {}

impl Real for f32 {}
impl Real for f64 {}

/// Evaluates `$body` with `$T` naming the [`Real`] in which elements of a type are computed.
macro_rules! with_real {
    ($dtype:expr, $T:ident => $body:expr) => {
        if $dtype == $crate::tensor::DType::Double {
            type $T = f64;
            $body
        } else {
            type $T = f32;
            $body
        }
    };
}
pub(crate) use with_real;

/// Calls `work` with the elements of host views in row-major order. It must write every element of the results.
///
/// A view that is strided, holds another type or overlaps another is replaced by a copy for the call.
pub fn loops<T: Element, const I: usize, const R: usize>(
    inputs: [&View; I],
    results: [&View; R],
    work: impl FnOnce([&[T]; I], [&mut [T]; R]) -> Result<()>,
) -> Result<()> {
    with_slices(inputs, results, false, work)
}

/// As [`loops`], for results that are read too, or written only in part.
pub fn updating_loops<T: Element, const I: usize, const R: usize>(
    inputs: [&View; I],
    results: [&View; R],
    work: impl FnOnce([&[T]; I], [&mut [T]; R]) -> Result<()>,
) -> Result<()> {
    with_slices(inputs, results, true, work)
}

fn with_slices<T: Element, const I: usize, const R: usize>(
    inputs: [&View; I],
    results: [&View; R],
    reads_results: bool,
    work: impl FnOnce([&[T]; I], [&mut [T]; R]) -> Result<()>,
) -> Result<()> {
    for view in inputs.iter().chain(&results) {
        ensure!(view.is_on_host(), "expected a tensor on the host, not on {}", view.place());
    }
    let is_plain = |view: &View| view.is_empty() || (view.dtype() == T::DTYPE && view.is_contiguous());
    let mut input_copies: [Option<View>; I] = [const { None }; I];
    for (input, copy) in inputs.iter().zip(&mut input_copies) {
        if !is_plain(input) {
            *copy = Some(stand_in::<T>(input, true)?);
        }
    }
    let mut result_copies: [Option<View>; R] = [const { None }; R];
    for (at, (result, copy)) in results.iter().zip(&mut result_copies).enumerate() {
        if !is_plain(result) || inputs.iter().chain(&results[..at]).any(|other| other.overlaps(result)) {
            *copy = Some(stand_in::<T>(result, reads_results)?);
        }
    }

    let (mut read, mut written): ([&[T]; I], [&mut [T]; R]) = ([&[]; I], std::array::from_fn(|_| Default::default()));
    for (at, slice) in read.iter_mut().enumerate().filter(|(at, _)| !inputs[*at].is_empty()) {
        // SAFETY: no result that is written in place overlaps an input.
        *slice = bytemuck::cast_slice(unsafe { cells(input_copies[at].as_ref().unwrap_or(inputs[at]))?.bytes() });
    }
    for (at, slice) in written.iter_mut().enumerate().filter(|(at, _)| !results[*at].is_empty()) {
        let cells = cells(result_copies[at].as_ref().unwrap_or(results[at]))?;
        // SAFETY: it is a new copy, or overlaps neither an input nor another result that is written in place.
        *slice = bytemuck::cast_slice_mut(unsafe { cells.bytes_mut() });
    }
    work(read, written)?;
    results.iter().zip(result_copies).try_for_each(|(result, copy)| copy.map_or(Ok(()), |copy| result.assign(copy)))
}

fn stand_in<T: Element>(view: &View, is_read: bool) -> Result<View> {
    let copy = runtime::scratch(T::DTYPE, Place::Host, view.sizes())?;
    if is_read {
        copy.assign(view)?;
    }
    Ok(copy)
}

/// The elements of a contiguous view.
fn cells(view: &View) -> Result<Cells<'_>> {
    Ok(Cells::of(view)?.part(view.offset(), view.len()))
}
