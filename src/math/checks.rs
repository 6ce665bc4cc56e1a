//! Checks on the values of a tensor that never wait for a device.
//!
//! Where the host has the values, the call raises the error. Otherwise a kernel looks at them, and the next read does.
//! In a message, `{}` stands for the offending value.

use std::cell::Cell;

use crate::codegen::Style;
use crate::error::{Result, invalid};
use crate::op::{Family, Grid, Kernel};
use crate::runtime;
use crate::tensor::{DType, Place, View};

static CHECK: Family = Family::new("check", &[include_str!("../../kernels/check.cl")]);

/// How many elements a work-item of a CPU device looks at.
const CPU_SPAN: usize = 1024;

#[derive(Clone, Copy)]
pub enum Allowed {
    NonZero,
    /// Both bounds are included, and NaN is not.
    Between(f64, f64),
}

impl Allowed {
    fn admits(self, value: f64) -> bool {
        match self {
            Self::NonZero => value != 0.0,
            Self::Between(low, high) => (low..=high).contains(&value),
        }
    }
}

pub fn check_values(values: &View, allowed: Allowed, message: &'static str) -> Result<()> {
    if values.is_empty() {
        return Ok(());
    }
    let values = values.without_repeats()?;
    // A replay must check whatever values it is given then, so what is being captured always gets the kernel.
    if values.place() == Place::Host || !runtime::capture::is_on() {
        let last_seen = Cell::new(None);
        let is_good = values.is_known_to(|value| {
            last_seen.set(Some(value));
            allowed.admits(value)
        });
        if is_good {
            return Ok(());
        }
        if let Some(offender) = last_seen.get() {
            return Err(invalid!("{}", message.replace("{}", &offender.to_string())));
        }
    }
    let span = if runtime::device(values.place())?.profile.style == Style::Cpu { CPU_SPAN } else { 1 };
    let (refuses_zero, low, high) = match allowed {
        Allowed::NonZero => (true, 0.0, 0.0),
        Allowed::Between(low, high) => (false, low, high),
    };
    let kernel = Kernel::new(CHECK.program(), "check", Grid::Items(values.len().div_ceil(span)));
    let kernel = kernel.uint(values.len()).uint(span).input(&values.contiguous()?);
    runtime::launch(kernel.uint(refuses_zero.into()).number(low).number(high).faults(message))
}

/// Checks that indices into a dimension of `size` elements cannot be larger ones that were rounded.
pub fn check_exact_indices(indices: &View, size: usize) -> Result<()> {
    let message = match indices.dtype() {
        DType::Float => "the index {} may have been rounded: from 2^24 on, give indices as longs, not as floats",
        DType::Half => "the index {} may have been rounded: from 2048 on, give indices as longs, not as halves",
        _ => return Ok(()),
    };
    let limit = indices.dtype().largest_index();
    if size as u64 <= limit {
        return Ok(());
    }
    check_values(indices, Allowed::Between(f64::NEG_INFINITY, limit as f64 - 1.0), message)
}

/// Checks that floats or doubles, as `real` says, hold these integers exactly.
pub fn check_exact_in(real: DType, integers: &View) -> Result<()> {
    let message = if real == DType::Double {
        "the integer {} is mixed with floats, and would be rounded from 2^53 on: convert the tensors to one type"
    } else {
        "the integer {} is mixed with floats, and would be rounded from 2^24 on: convert the tensors to one type"
    };
    let largest = real.largest_index() as f64 - 1.0;
    check_values(integers, Allowed::Between(-largest, largest), message)
}

/// Whether this is an integer type with values that a float cannot hold.
pub fn is_wide_integer(dtype: DType) -> bool {
    matches!(dtype, DType::Int | DType::Long)
}

pub fn check_divisors(divisors: &View) -> Result<()> {
    check_values(divisors, Allowed::NonZero, "integer division by {}")
}
