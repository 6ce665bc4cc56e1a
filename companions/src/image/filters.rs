//! The resizing filters of GraphicsMagick, by its names for them.

use std::f64::consts::PI;

use anyhow::{Result, bail};

use super::resample::Taps;

pub struct Filter {
    /// The weight of a sample at a signed distance.
    weight: fn(f64) -> f64,
    /// The distance beyond which there is no weight.
    radius: f64,
}

const JINC_RADIUS: f64 = 3.2383;

fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) }
}

/// J1(pi x) / 2x, by the midpoint rule on Poisson's integral, which is exact to rounding within the filter's radius.
fn jinc(x: f64) -> f64 {
    const STEPS: u32 = 16;
    let angles = (0..STEPS).map(|step| (f64::from(step) + 0.5) * PI / f64::from(STEPS));
    angles.map(|angle| (PI * x * angle.cos()).cos() * angle.sin().powi(2)).sum::<f64>() * PI / f64::from(2 * STEPS)
}

fn blackman(x: f64) -> f64 {
    0.42 + 0.5 * (PI * x).cos() + 0.08 * (2.0 * PI * x).cos()
}

fn unit_box(x: f64) -> f64 {
    (-0.5..0.5).contains(&x).into()
}

fn quadratic(x: f64) -> f64 {
    if x.abs() < 0.5 { 0.75 - x * x } else { 0.5 * (1.5 - x.abs()).max(0.0).powi(2) }
}

/// Mitchell and Netravali's family of cubic splines, with their parameters B and C.
fn spline(x: f64, b: f64, c: f64) -> f64 {
    let x = x.abs();
    if x < 1.0 {
        (1.0 - b / 3.0) + x * x * ((2.0 * b + c - 3.0) + x * (2.0 - 1.5 * b - c))
    } else {
        let rest = (2.0 - x).max(0.0);
        rest * rest * ((b / 6.0 + c) * rest - c)
    }
}

impl Filter {
    pub fn named(name: &str) -> Result<Self> {
        let (radius, weight): (f64, fn(f64) -> f64) = match name {
            "Point" => (0.0, unit_box),
            "Box" => (0.5, unit_box),
            "Triangle" => (1.0, |x| (1.0 - x.abs()).max(0.0)),
            "Hermite" => (1.0, |x| spline(x, 0.0, 0.0)),
            "Hanning" => (1.0, |x| 0.5 + 0.5 * (PI * x).cos()),
            "Hamming" => (1.0, |x| 0.54 + 0.46 * (PI * x).cos()),
            "Blackman" => (1.0, blackman),
            "Gaussian" => (1.25, |x| (-2.0 * x * x).exp()),
            "Quadratic" => (1.5, quadratic),
            "Cubic" => (2.0, |x| spline(x, 1.0, 0.0)),
            "Catrom" => (2.0, |x| spline(x, 0.0, 0.5)),
            "Mitchell" => (2.0, |x| spline(x, 1.0 / 3.0, 1.0 / 3.0)),
            "Lanczos" => (3.0, |x| sinc(x) * sinc(x / 3.0)),
            "Bessel" => (JINC_RADIUS, |x| jinc(x) * blackman(x / JINC_RADIUS)),
            "Sinc" => (4.0, |x| sinc(x) * blackman(x / 4.0)),
            _ => bail!("there is no filter {name}"),
        };
        Ok(Self { weight, radius })
    }

    /// The filter widens when the line shrinks, and `blur` times more.
    pub fn taps(&self, from: usize, to: usize, blur: f64) -> Vec<Taps> {
        const NUDGE: f64 = 1e-12;
        let ratio = to as f64 / from as f64;
        let stretch = blur * ratio.recip().max(1.0);
        let (stretch, reach) =
            if stretch * self.radius > 0.5 { (stretch, stretch * self.radius) } else { (1.0, 0.5 + NUDGE) };
        let taps = |index: usize| {
            let center = (index as f64 + 0.5) / ratio;
            let first = ((center - reach + 0.5) as usize).min(from - 1);
            let end = ((center + reach + 0.5) as usize).clamp(first + 1, from);
            let weight = |sample: usize| (self.weight)((sample as f64 + 0.5 - center) / stretch) as f32;
            Taps::mean(first, (first..end).map(weight).collect())
        };
        (0..to).map(taps).collect()
    }
}

/// The weights of the six samples around a point, for `image.warp`.
pub fn lanczos_weights(fraction: f64) -> [f64; 6] {
    let weights: [f64; 6] = std::array::from_fn(|tap| {
        let distance = fraction + 2.0 - tap as f64;
        sinc(distance) * sinc(distance / 3.0)
    });
    let total: f64 = weights.iter().sum();
    weights.map(|weight| weight / total)
}
