//! The exponential and the activations made of it, in plain arithmetic that compiles to vectors.
//!
//! Floats are computed in doubles, so nearly every result is correctly rounded. Doubles are within 3 units in the last
//! place. Nothing is fused, so every processor gives the same bits.

use crate::tensor::{DType, Element};

/// Adding this to a small number rounds it to an integer, and leaves that integer in the lowest bits.
const ROUNDER: f64 = (3u64 << 51) as f64;
/// ln 2 in two parts, of which the first has so few bits that its multiples are exact.
const LN_2_HIGH: f64 = f64::from_bits(0x3FE6_2E42_FEE0_0000);
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;

/// 1 / n!
const TAYLOR: [f64; 14] = {
    let (mut terms, mut factorial, mut n) = ([1.0; 14], 1.0, 1);
    while n < terms.len() {
        factorial *= n as f64;
        terms[n] = 1.0 / factorial;
        n += 1;
    }
    terms
};

/// Gives `k + ROUNDER` and `f`, where `exp(x) = 2^k * (1 + f)`, as accurately as type `T` needs.
#[inline(always)]
fn split<T: Element>(x: f64) -> (f64, f64) {
    let shifted = x * std::f64::consts::LOG2_E + ROUNDER;
    let k = shifted - ROUNDER;
    let is_double = T::DTYPE == DType::Double;
    let r = if is_double { x - k * LN_2_HIGH - k * LN_2_LOW } else { x - k * std::f64::consts::LN_2 };
    // Estrin's scheme, whose steps need not wait for one another.
    let r2 = r * r;
    let r4 = r2 * r2;
    let four_terms = |n: usize| TAYLOR[n] + TAYLOR[n + 1] * r + r2 * (TAYLOR[n + 2] + TAYLOR[n + 3] * r);
    let higher = if is_double { four_terms(6) + r4 * four_terms(10) } else { four_terms(6) };
    (shifted, r + r2 * (four_terms(2) + r4 * higher))
}

/// `2^(k + extra)`, from `k + ROUNDER`.
#[inline(always)]
fn power_of_two(shifted: f64, extra: i64) -> f64 {
    f64::from_bits(shifted.to_bits().wrapping_add_signed(1023 + extra) << 52)
}

/// For `x` of at most 0. The result may be subnormal.
#[inline(always)]
fn exp_of_negative(x: f64) -> f64 {
    const HEADROOM: i64 = 64;
    let (shifted, fraction) = split::<f64>(x.clamp(-746.0, 0.0));
    (1.0 + fraction) * power_of_two(shifted, HEADROOM) * power_of_two(ROUNDER, -HEADROOM)
}

#[inline(always)]
fn exp_of_float(x: f64) -> f64 {
    let (shifted, fraction) = split::<f32>(x.clamp(-110.0, 110.0));
    (1.0 + fraction) * power_of_two(shifted, 0)
}

/// Doubles keep the system's function, and so agree with Lua's `math.exp`.
#[inline(always)]
pub fn exp<T: Element>(x: T) -> T {
    T::from_real(if T::DTYPE == DType::Double { x.to_real().exp() } else { exp_of_float(x.to_real()) })
}

#[inline(always)]
pub fn sigmoid<T: Element>(x: T) -> T {
    let x = x.to_real();
    if T::DTYPE != DType::Double {
        return T::from_real(1.0 / (1.0 + exp_of_float(-x)));
    }
    let small = exp_of_negative(-x.abs());
    T::from_real(if x < 0.0 { small } else { 1.0 } / (1.0 + small))
}

#[inline(always)]
pub fn tanh<T: Element>(x: T) -> T {
    let x = x.to_real();
    let (shifted, fraction) = split::<T>((2.0 * x.abs()).clamp(0.0, 40.0));
    let scale = power_of_two(shifted, 0);
    let exp_minus_one = scale * fraction + (scale - 1.0);
    T::from_real((exp_minus_one / (exp_minus_one + 2.0)).copysign(x))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples() -> impl Iterator<Item = f64> {
        let mut rng = fastrand::Rng::with_seed(1);
        let special =
            [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1e300, -1e300, 1e-310, 88.7, 88.8, -103.0];
        special.into_iter().chain((0..50_000).map(move |_| (rng.f64() - 0.5) * 2f64.powi(rng.i32(-20..11))))
    }

    #[test]
    fn floats_are_the_systems_doubles_rounded() {
        let mut misrounded = 0;
        for x in samples().map(|x| x as f32) {
            let wide = f64::from(x);
            for (found, exact) in
                [(exp(x), wide.exp()), (tanh(x), wide.tanh()), (sigmoid(x), 1.0 / (1.0 + (-wide).exp()))]
            {
                let distance = found.to_bits().abs_diff((exact as f32).to_bits());
                assert!(distance <= 1 || found.is_nan() && exact.is_nan(), "{found} is not {exact}, at {x}");
                misrounded += usize::from(distance == 1);
            }
        }
        assert!(misrounded < 20, "{misrounded}");
    }

    #[test]
    fn doubles_are_close_to_the_systems() {
        for x in samples() {
            for (found, exact) in [(tanh(x), x.tanh()), (sigmoid(x), 1.0 / (1.0 + (-x).exp()))] {
                let distance = found.to_bits().abs_diff(exact.to_bits());
                assert!(distance <= 4 || found.is_nan() && exact.is_nan(), "{found} is not {exact}, at {x}");
            }
        }
    }
}
