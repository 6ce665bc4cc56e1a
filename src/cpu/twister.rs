//! Torch's generator, the 32-bit Mersenne Twister, drawing whole tensors many times as fast as Torch does.
//!
//! Doubles get the same bits as in Torch. For narrower types the logarithms, sines and cosines of the normal
//! distribution are polynomials that are good to 1e-15, so that about one value in 10^8 rounds the other way.

use std::f64::consts::{FRAC_PI_2, LN_2, SQRT_2, TAU};

use bytemuck::{Pod, Zeroable};

use super::{Cells, RUN, vectorised};
use crate::tensor::DType;

const WORDS: usize = 624;
const DISTANCE: usize = 397;

/// The bytes of `torch.getRNGState()` where a C long has 64 bits.
#[derive(Clone, Copy)]
#[repr(C)]
struct SavedState {
    seed: u64,
    /// One more than the words that are still to be used.
    left: i32,
    is_seeded: i32,
    next: u64,
    words: [u64; WORDS],
    /// The last pair of normal values: its two uniform draws, and its distance from the origin.
    angle: f64,
    radial: f64,
    radius: f64,
    /// Whether the second of that pair is still to be used.
    has_spare: i32,
    padding: i32,
}

// SAFETY: it is all integers and floats, with no padding between them.
unsafe impl Zeroable for SavedState {}
// SAFETY: as above.
unsafe impl Pod for SavedState {}

pub struct Twister {
    saved: SavedState,
    words: [u32; WORDS],
    /// The words before this one have been used.
    next: usize,
}

#[derive(Clone, Copy)]
pub enum Distribution {
    Uniform { from: f64, to: f64 },
    Normal { mean: f64, deviation: f64 },
}

impl Twister {
    /// `None` unless the bytes are a state of the layout that we know.
    pub fn restore(bytes: &[u8]) -> Option<Self> {
        let saved: SavedState = bytemuck::try_pod_read_unaligned(bytes).ok()?;
        let next = (WORDS + 1).checked_sub(usize::try_from(saved.left).ok().filter(|&left| left > 0)?)?;
        let is_consistent = saved.is_seeded == 1 && (next == WORDS || saved.next == next as u64);
        is_consistent.then(|| Self { saved, words: saved.words.map(|word| word as u32), next })
    }

    pub fn save(&self) -> Vec<u8> {
        let (left, next, words) = ((WORDS + 1 - self.next) as i32, self.next as u64, self.words.map(u64::from));
        bytemuck::bytes_of(&SavedState { left, next, words, ..self.saved }).to_vec()
    }

    pub fn fill(&mut self, values: Cells, distribution: Distribution) {
        let is_exact = values.dtype() == DType::Double;
        let mut buffer = [0.0; RUN];
        for start in (0..values.len()).step_by(RUN) {
            let run = &mut buffer[..RUN.min(values.len() - start)];
            vectorised(
                #[inline(always)]
                || {
                    let (scale, shift) = match distribution {
                        Distribution::Uniform { from, to } => {
                            self.draw_units(run);
                            (to - from, from)
                        }
                        Distribution::Normal { mean, deviation } => {
                            self.draw_normals(run, is_exact);
                            (deviation, mean)
                        }
                    };
                    run.iter_mut().for_each(|value| *value = *value * scale + shift);
                },
            );
            values.part(start, run.len()).copy_from(Cells::over(run));
        }
    }

    #[inline(always)]
    fn twist(&mut self) {
        let twisted = |word: u32, following: u32, distant: u32| {
            let mixed = (word & 0x8000_0000) | (following & 0x7fff_ffff);
            distant ^ (mixed >> 1) ^ ((mixed & 1).wrapping_neg() & 0x9908_b0df)
        };
        let words = &mut self.words;
        for at in 0..WORDS - DISTANCE {
            words[at] = twisted(words[at], words[at + 1], words[at + DISTANCE]);
        }
        for at in WORDS - DISTANCE..WORDS - 1 {
            words[at] = twisted(words[at], words[at + 1], words[at + DISTANCE - WORDS]);
        }
        words[WORDS - 1] = twisted(words[WORDS - 1], words[0], words[DISTANCE - 1]);
        self.next = 0;
    }

    /// From 0 up to 1.
    #[inline(always)]
    fn draw_units(&mut self, mut units: &mut [f64]) {
        while !units.is_empty() {
            if self.next == WORDS {
                self.twist();
            }
            let (now, later) = units.split_at_mut(units.len().min(WORDS - self.next));
            for (unit, &word) in now.iter_mut().zip(&self.words[self.next..]) {
                let mut bits = word ^ (word >> 11);
                bits ^= (bits << 7) & 0x9d2c_5680;
                bits ^= (bits << 15) & 0xefc6_0000;
                *unit = f64::from(bits ^ (bits >> 18)) / (1u64 << 32) as f64;
            }
            (self.next, units) = (self.next + now.len(), later);
        }
    }

    /// By the Box-Muller transform. An odd value at either end shares its pair with another call.
    #[inline(always)]
    fn draw_normals(&mut self, values: &mut [f64], is_exact: bool) {
        let (spare, values) = values.split_at_mut(usize::from(self.saved.has_spare != 0));
        spare.fill(self.saved.radius * (TAU * self.saved.angle).sin());
        self.saved.has_spare = (values.len() % 2) as i32;
        let (count, mut units) = (values.len().next_multiple_of(2), [0.0; RUN]);
        self.draw_units(&mut units[..count]);
        if let [.., angle, radial] = units[..count] {
            let radius = (-2.0 * (1.0 - radial).ln()).sqrt();
            (self.saved.angle, self.saved.radial, self.saved.radius) = (angle, radial, radius);
            if is_exact {
                for pair in units[..count].chunks_exact_mut(2) {
                    let (radius, (sin, cos)) = ((-2.0 * (1.0 - pair[1]).ln()).sqrt(), (TAU * pair[0]).sin_cos());
                    (pair[0], pair[1]) = (radius * cos, radius * sin);
                }
            } else {
                // In two loops, as shorter chains of dependent steps overlap better.
                let mut radii = [0.0; RUN / 2];
                for (radius, pair) in radii.iter_mut().zip(units[..count].chunks_exact(2)) {
                    *radius = (-2.0 * log(1.0 - pair[1])).sqrt();
                }
                for (radius, pair) in radii.iter().zip(units[..count].chunks_exact_mut(2)) {
                    let (sin, cos) = sin_cos_of_turns(pair[0]);
                    (pair[0], pair[1]) = (radius * cos, radius * sin);
                }
            }
        }
        values.copy_from_slice(&units[..values.len()]);
    }
}

/// By Estrin's scheme, whose steps need not wait for one another.
#[inline(always)]
fn polynomial(x: f64, c: &[f64; 8]) -> f64 {
    let square = x * x;
    let cubic = |at: usize| (c[at] + c[at + 1] * x) + (c[at + 2] + c[at + 3] * x) * square;
    cubic(0) + cubic(4) * (square * square)
}

/// The Taylor coefficients of `cos(x)`, or from `first` 1 of `sin(x) / x`, in powers of `x * x`.
const fn taylor(first: usize) -> [f64; 8] {
    let (mut coefficients, mut at) = ([1.0; 8], 1);
    while at < coefficients.len() {
        coefficients[at] = -coefficients[at - 1] / ((2 * at + first - 1) * (2 * at + first)) as f64;
        at += 1;
    }
    coefficients
}

/// For `x` above 0 and up to 1, as twice an inverse hyperbolic tangent.
#[inline(always)]
fn log(x: f64) -> f64 {
    const FRACTION: u64 = (1 << 52) - 1;
    const SERIES: [f64; 8] = [2.0 / 3.0, 0.4, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0, 2.0 / 13.0, 2.0 / 15.0, 2.0 / 17.0];
    let least = (SQRT_2 / 2.0).to_bits();
    let shifted = x.to_bits() + (1f64.to_bits() - least);
    let (exponent, mantissa) = ((shifted >> 52) as i32 - 1023, f64::from_bits((shifted & FRACTION) + least));
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    f64::from(exponent) * LN_2 + ratio * (2.0 + ratio * ratio * polynomial(ratio * ratio, &SERIES))
}

#[inline(always)]
fn sin_cos_of_turns(turns: f64) -> (f64, f64) {
    // Adding this rounds to a whole number, which is then in the lowest bits.
    const ROUNDER: f64 = (1u64 << 52) as f64;
    let rounded = 4.0 * turns + ROUNDER;
    let (quarters, angle) = (rounded.to_bits(), (4.0 * turns - (rounded - ROUNDER)) * FRAC_PI_2);
    let (sin, cos) =
        (angle * polynomial(angle * angle, &const { taylor(1) }), polynomial(angle * angle, &const { taylor(0) }));
    let (sin, cos) = if quarters & 1 == 0 { (sin, cos) } else { (cos, -sin) };
    if quarters & 2 == 0 { (sin, cos) } else { (-sin, -cos) }
}
