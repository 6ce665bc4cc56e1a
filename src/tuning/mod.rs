//! Measures products and convolutions on a device, for `cltorch.tune()`.

#[cfg(test)]
mod tests;
mod trial;

use std::time::{Duration, Instant};

use trial::{Trial, random_tensor};

use crate::codegen::gemm::{Core, Preset, Tile, effort};
use crate::codegen::{Lower, Target};
use crate::error::{Result, ensure};
use crate::op::{Convolution, Gemm, Geometry};
use crate::runtime::{self, Device};
use crate::tensor::{DType, View};

/// Float rounding comes to a twentieth of this, and TF32 to thirty times as much.
const TOLERANCE: f64 = 1e-5;
const ROUNDS: usize = 5;
const LEAST_ROUND: Duration = Duration::from_millis(10);

/// The convolutions have a square kernel of this side, and rows of this many outputs.
const KERNEL: usize = 4;
const ROW: usize = 16;

pub struct Measurement {
    /// Its rate is that of a product and a convolution together.
    pub preset: Preset,
    pub product_gigaflops: f64,
    pub convolution_gigaflops: f64,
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
    let mut operand = |sizes: &[usize]| {
        let view = device.scratch(DType::Float, sizes)?;
        runtime::upload(&view, (0..view.len()).map(|_| rng.f32() - 0.5).collect()).map(|()| view)
    };
    let (out, a, b) = (device.scratch(DType::Float, &[m, n])?, operand(&[m, depth])?, operand(&[n, depth])?);
    let gemm = Gemm::new(&out, 1.0, &a, &b.transpose(0, 1)?)?;
    let convolution = convolution(device.profile.compute_units, [m, width, depth], operand)?;

    let trial = Trial::new(device, tile, 1);
    let product_time = 1e9 * seconds_each(device, || gemm.clone().lower(&trial))?;
    let convolution_time = 1e9 * seconds_each(device, || convolution.clone().lower(&trial))?;
    let operations = 2.0 * (m * n) as f64 * depth as f64;
    Ok(Measurement {
        preset: Preset { tile, rate: 2.0 * effort(tile, load, depth) / (product_time + convolution_time) as f32 },
        product_gigaflops: operations / product_time,
        convolution_gigaflops: operations / convolution_time,
    })
}

/// A padded forward pass that comes to a product of these sizes for each image. The last two are multiples of 16.
fn convolution(
    images: usize,
    [planes, pixels, taps]: [usize; 3],
    mut operand: impl FnMut(&[usize]) -> Result<View>,
) -> Result<Convolution> {
    let (rows, input_planes) = (pixels / ROW, taps / (KERNEL * KERNEL));
    let out = operand(&[images, planes, rows, ROW])?;
    let input = operand(&[images, input_planes, rows + KERNEL - 3, ROW + KERNEL - 3])?;
    let weight = operand(&[planes, input_planes, KERNEL, KERNEL])?;
    Convolution::forward(&out, &input, &weight, &Geometry::new(&[1, 1], &[1, 1]))
}

/// With partial tiles on every side, and in the layout that is timed, so that it is the same program.
fn check(device: &'static Device, tile: Tile, rng: &mut fastrand::Rng) -> Result<()> {
    let (m, n, k) = (tile.m + 3, 2 * tile.n + 5, 2 * tile.k + 36);
    for splits in [1, 2] {
        let (out, a, b) = (random_tensor(&[m, n], rng)?, random_tensor(&[m, k], rng)?, random_tensor(&[n, k], rng)?);
        let gemm = Gemm::new(&out, 0.75, &a, &b.transpose(0, 1)?)?.plus(0.5, &out)?;
        let convolution = convolution(3, [m, 3 * ROW, k.next_multiple_of(16)], |sizes| random_tensor(sizes, rng))?;
        let trial = Trial::new(device, tile, splits);
        let error = trial.error(gemm)? + trial.error(convolution)?;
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
