//! Measures the product kernels on a device, for `cltorch.tune()`.

#[cfg(test)]
mod tests;
mod trial;

use std::time::{Duration, Instant};

use trial::{Trial, random_tensor};

use crate::codegen::gemm::{Core, Preset, Tile, effort};
use crate::codegen::{Lower, Target};
use crate::error::{Result, ensure};
use crate::op::Gemm;
use crate::runtime::{self, Device};
use crate::tensor::DType;

/// Float rounding comes to a twentieth of this, and TF32 to thirty times as much.
const TOLERANCE: f64 = 1e-5;
const ROUNDS: usize = 5;
const LEAST_ROUND: Duration = Duration::from_millis(10);

pub struct Measurement {
    pub preset: Preset,
    pub gigaflops: f64,
}

/// Fails if the tile cannot be built, or gives wrong results.
pub fn measure(device: &'static Device, tile: Tile) -> Result<Measurement> {
    let rng = &mut fastrand::Rng::with_seed(1);
    check(device, tile, rng)?;

    // Small products leave a compute unit with one block; the others are meant to fill it.
    let (load, width, depth) = match tile.core {
        Core::General => (1, tile.n, 4096),
        Core::Blocked => (4, 256, 1024),
        _ => (6, tile.n, 1024),
    };
    let (m, n) = (load * tile.m, device.profile.compute_units * width);
    let mut operand = |rows: usize| {
        let view = device.scratch(DType::Float, &[rows, depth])?;
        runtime::upload(&view, (0..view.len()).map(|_| rng.f32() - 0.5).collect()).map(|()| view)
    };
    let gemm = Gemm::new(&device.scratch(DType::Float, &[m, n])?, 1.0, &operand(m)?, &operand(n)?.transpose(0, 1)?)?;
    let trial = Trial::new(device, tile, 1);
    let nanoseconds = 1e9 * seconds_each(device, || gemm.clone().lower(&trial))?;
    let preset = Preset { tile, rate: effort(tile, load, depth) / nanoseconds as f32 };
    Ok(Measurement { preset, gigaflops: 2.0 * (m * n) as f64 * depth as f64 / nanoseconds })
}

/// With partial tiles on every side, and in the layout that is timed, so that it is the same program.
fn check(device: &'static Device, tile: Tile, rng: &mut fastrand::Rng) -> Result<()> {
    let (m, n, k) = (tile.m + 3, 2 * tile.n + 5, 2 * tile.k + 36);
    for splits in [1, 2] {
        let (out, a, b) = (random_tensor(&[m, n], rng)?, random_tensor(&[m, k], rng)?, random_tensor(&[n, k], rng)?);
        let gemm = Gemm::new(&out, 0.75, &a, &b.transpose(0, 1)?)?.plus(0.5, &out)?;
        let error = Trial::new(device, tile, splits).error(gemm)?;
        ensure!(error < TOLERANCE, "its results are wrong, by {error:.1e}");
    }
    Ok(())
}

/// The best of several rounds, each long enough for the clock and for the device to be at full speed.
fn seconds_each(device: &'static Device, work: impl Fn() -> Result<()>) -> Result<f64> {
    let round = |calls: u32| {
        let start = Instant::now();
        (0..calls).try_for_each(|_| work())?;
        device.synchronize().map(|()| start.elapsed())
    };
    round(1)?;
    let mut calls = 1;
    while round(calls)? < LEAST_ROUND {
        calls *= 2;
    }
    let best = (0..ROUNDS).try_fold(Duration::MAX, |best, _| round(calls).map(|time| best.min(time)))?;
    Ok(best.as_secs_f64() / f64::from(calls))
}
