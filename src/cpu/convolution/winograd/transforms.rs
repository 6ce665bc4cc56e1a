//! The transforms of a line, on several planes at once.
//!
//! The vectors are explicit. Left to itself, the compiler makes scalar code of these under link-time optimisation.

use std::ops::{Add, Mul, Sub};

use pulp::Simd;

/// A cache line of floats.
pub const LANES: usize = 16;

/// The polynomials are evaluated at 0, at plus and minus these, and at infinity. They round less than 1 and 2 do.
const NEAR: f64 = 0.625;
const FAR: f64 = 1.5;
const NEAR2: f64 = NEAR * NEAR;
const FAR2: f64 = FAR * FAR;
const SCALE_0: f64 = 1.0 / (NEAR2 * FAR2);
const SCALE_NEAR: f64 = 1.0 / (2.0 * NEAR2 * (NEAR2 - FAR2));
const SCALE_FAR: f64 = 1.0 / (2.0 * FAR2 * (FAR2 - NEAR2));

/// The same element of several planes.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

/// As many of those as a register holds.
#[derive(Clone, Copy)]
pub struct Vector<S: Simd>(pub S, pub S::f32s);

impl<S: Simd> Add for Vector<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0, self.0.add_f32s(self.1, other.1))
    }
}

impl<S: Simd> Sub for Vector<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0, self.0.sub_f32s(self.1, other.1))
    }
}

impl<S: Simd> Mul<f64> for Vector<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f64) -> Self {
        Self(self.0, self.0.mul_f32s(self.1, self.0.splat_f32s(factor as f32)))
    }
}

/// Evaluates `$body` with `$simd` standing for the processor's vectors. What it calls must be `#[inline(always)]`.
macro_rules! with_simd {
    ($simd:ident => $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        let found = pulp::x86::V3::try_new();
        #[cfg(target_arch = "aarch64")]
        let found = pulp::aarch64::Neon::try_new();
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let found = None::<pulp::Scalar>;
        match (found, pulp::Scalar::new()) {
            (Some($simd), _) => pulp::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $body,
            ),
            (None, $simd) => $body,
        }
    }};
}
pub(super) use with_simd;

#[inline(always)]
pub fn times_bt<S: Simd>(v: [Vector<S>; 6]) -> [Vector<S>; 6] {
    let (even_near, odd_near) = (v[4] - v[2] * FAR2, (v[3] - v[1] * FAR2) * NEAR);
    let (even_far, odd_far) = (v[4] - v[2] * NEAR2, (v[3] - v[1] * NEAR2) * FAR);
    let first = v[0] * (NEAR2 * FAR2) - v[2] * (NEAR2 + FAR2) + v[4];
    let last = v[1] * (NEAR2 * FAR2) - v[3] * (NEAR2 + FAR2) + v[5];
    [first, even_near + odd_near, even_near - odd_near, even_far + odd_far, even_far - odd_far, last]
}

#[inline(always)]
pub fn times_g<S: Simd>(v: [Vector<S>; 3]) -> [Vector<S>; 6] {
    let (even_near, odd_near) = ((v[0] + v[2] * NEAR2) * SCALE_NEAR, v[1] * (SCALE_NEAR * NEAR));
    let (even_far, odd_far) = ((v[0] + v[2] * FAR2) * SCALE_FAR, v[1] * (SCALE_FAR * FAR));
    let first = v[0] * SCALE_0;
    [first, even_near + odd_near, even_near - odd_near, even_far + odd_far, even_far - odd_far, v[2]]
}

#[inline(always)]
pub fn times_gt<S: Simd>(v: [Vector<S>; 6]) -> [Vector<S>; 3] {
    let (even_near, odd_near) = ((v[1] + v[2]) * SCALE_NEAR, (v[1] - v[2]) * SCALE_NEAR);
    let (even_far, odd_far) = ((v[3] + v[4]) * SCALE_FAR, (v[3] - v[4]) * SCALE_FAR);
    [v[0] * SCALE_0 + even_near + even_far, odd_near * NEAR + odd_far * FAR, even_near * NEAR2 + even_far * FAR2 + v[5]]
}

#[inline(always)]
pub fn times_a<S: Simd>(v: [Vector<S>; 4]) -> [Vector<S>; 6] {
    let (even_near, odd_near) = (v[0] + v[2] * NEAR2, (v[1] + v[3] * NEAR2) * NEAR);
    let (even_far, odd_far) = (v[0] + v[2] * FAR2, (v[1] + v[3] * FAR2) * FAR);
    [v[0], even_near + odd_near, even_near - odd_near, even_far + odd_far, even_far - odd_far, v[3]]
}

#[inline(always)]
pub fn times_at<S: Simd>(v: [Vector<S>; 6]) -> [Vector<S>; 4] {
    let (even_near, odd_near, even_far, odd_far) = (v[1] + v[2], v[1] - v[2], v[3] + v[4], v[3] - v[4]);
    [
        v[0] + even_near + even_far,
        odd_near * NEAR + odd_far * FAR,
        even_near * NEAR2 + even_far * FAR2,
        odd_near * (NEAR * NEAR2) + odd_far * (FAR * FAR2) + v[5],
    ]
}

/// Applies `$times` to the columns of a square with `$from` sides, and then to its rows. `$source` and `$result` are
/// slices that start with the lanes at row `$y` and column `$x`. Closures in their place are not always inlined.
macro_rules! transform {
    ($simd:ident: $S:ty, $times:ident, $from:literal to $to:literal, |$y:ident, $x:ident| $source:expr => $result:expr) => {
        for part in 0..LANES / <$S>::F32_LANES {
            let (lanes, zero) =
                (part * <$S>::F32_LANES..(part + 1) * <$S>::F32_LANES, Vector($simd, $simd.splat_f32s(0.0)));
            let mut columns = [[zero; $to]; $from];
            for ($x, column) in columns.iter_mut().enumerate() {
                let mut line = [zero; $from];
                for ($y, value) in line.iter_mut().enumerate() {
                    value.1 = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&$source[lanes.clone()]));
                }
                *column = $times(line);
            }
            for $y in 0..$to {
                let mut line = [zero; $from];
                for (value, column) in line.iter_mut().zip(&columns) {
                    *value = column[$y];
                }
                for ($x, value) in $times(line).iter().enumerate() {
                    $result[lanes.clone()].copy_from_slice(bytemuck::cast_slice(std::slice::from_ref(&value.1)));
                }
            }
        }
    };
}
pub(super) use transform;
