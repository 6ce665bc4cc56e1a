//! The three transforms of [`super::winograd`], on several planes at once.

use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

use crate::cpu::matrix::Float;

/// A cache line of floats.
pub const LANES: usize = 16;

/// The polynomials are evaluated at 0, at plus and minus these, and at infinity. They round less than 1 and 2 do.
const NEAR: f64 = 0.625;
const FAR: f64 = 1.5;
const NEAR2: f64 = NEAR * NEAR;
const FAR2: f64 = FAR * FAR;

/// The same element of several planes.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes<T>(pub [T; LANES]);

impl<T: Float> Lanes<T> {
    #[inline(always)]
    pub fn load(values: &[T]) -> Self {
        Self(*values.first_chunk().expect("a layer has whole lanes"))
    }

    #[inline(always)]
    pub fn store(self, values: &mut [T]) {
        values[..LANES].copy_from_slice(&self.0);
    }
}

impl<T: Float> Add for Lanes<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(from_fn(|lane| self.0[lane] + other.0[lane]))
    }
}

impl<T: Float> Sub for Lanes<T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(from_fn(|lane| self.0[lane] - other.0[lane]))
    }
}

impl<T: Float> Mul<f64> for Lanes<T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f64) -> Self {
        Self(from_fn(|lane| self.0[lane] * T::from_real(factor)))
    }
}

#[inline(always)]
pub fn times_bt<T: Float>(v: [Lanes<T>; 6]) -> [Lanes<T>; 6] {
    let (even_near, odd_near) = (v[4] - v[2] * FAR2, (v[3] - v[1] * FAR2) * NEAR);
    let (even_far, odd_far) = (v[4] - v[2] * NEAR2, (v[3] - v[1] * NEAR2) * FAR);
    let first = v[0] * (NEAR2 * FAR2) - v[2] * (NEAR2 + FAR2) + v[4];
    let last = v[1] * (NEAR2 * FAR2) - v[3] * (NEAR2 + FAR2) + v[5];
    [first, even_near + odd_near, even_near - odd_near, even_far + odd_far, even_far - odd_far, last]
}

#[inline(always)]
pub fn times_g<T: Float>(v: [Lanes<T>; 3]) -> [Lanes<T>; 6] {
    const SCALE_NEAR: f64 = 1.0 / (2.0 * NEAR2 * (NEAR2 - FAR2));
    const SCALE_FAR: f64 = 1.0 / (2.0 * FAR2 * (FAR2 - NEAR2));
    let (even_near, odd_near) = ((v[0] + v[2] * NEAR2) * SCALE_NEAR, v[1] * (SCALE_NEAR * NEAR));
    let (even_far, odd_far) = ((v[0] + v[2] * FAR2) * SCALE_FAR, v[1] * (SCALE_FAR * FAR));
    let first = v[0] * (1.0 / (NEAR2 * FAR2));
    [first, even_near + odd_near, even_near - odd_near, even_far + odd_far, even_far - odd_far, v[2]]
}

#[inline(always)]
pub fn times_at<T: Float>(v: [Lanes<T>; 6]) -> [Lanes<T>; 4] {
    let (even_near, odd_near, even_far, odd_far) = (v[1] + v[2], v[1] - v[2], v[3] + v[4], v[3] - v[4]);
    [
        v[0] + even_near + even_far,
        odd_near * NEAR + odd_far * FAR,
        even_near * NEAR2 + even_far * FAR2,
        odd_near * (NEAR * NEAR2) + odd_far * (FAR * FAR2) + v[5],
    ]
}

/// Applies `times` to the columns of a square, and then to its rows. `load` and `store` take a row and a column.
#[inline(always)]
pub fn transform<T: Float, const FROM: usize, const TO: usize>(
    times: impl Fn([Lanes<T>; FROM]) -> [Lanes<T>; TO],
    load: impl Fn(usize, usize) -> Lanes<T>,
    mut store: impl FnMut(usize, usize, Lanes<T>),
) {
    let mut columns = [[Lanes::default(); TO]; FROM];
    for (x, column) in columns.iter_mut().enumerate() {
        let mut values = [Lanes::default(); FROM];
        for (y, value) in values.iter_mut().enumerate() {
            *value = load(y, x);
        }
        *column = times(values);
    }
    for y in 0..TO {
        let mut values = [Lanes::default(); FROM];
        for (value, column) in values.iter_mut().zip(&columns) {
            *value = column[y];
        }
        for (x, &value) in times(values).iter().enumerate() {
            store(y, x, value);
        }
    }
}
