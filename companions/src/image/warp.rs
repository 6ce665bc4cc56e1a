//! Transforms that fetch each pixel of the result from some point of the source.
//! Points are in single precision, which gives Torch's values.

use anyhow::{Result, bail, ensure};

use super::filters::lanczos_weights;
use super::planes::{Planes, PlanesMut, Sample};
use super::resample::cubic_weights;

/// The samples along one axis that make up a value: an index and a weight for each. `None` lies outside.
type Neighbours<const N: usize> = [(Option<usize>, f64); N];

fn nearest(position: f32, length: usize) -> Neighbours<1> {
    [(Some(((position + 0.5) as usize).min(length - 1)), 1.0)]
}

/// For a position that is not negative.
fn split(position: f32) -> (usize, f64) {
    let whole = position as usize;
    (whole, (position - whole as f32).into())
}

fn linear(position: f32, length: usize) -> Neighbours<2> {
    let (left, fraction) = split(position);
    [(Some(left.min(length - 1)), 1.0 - fraction), (Some((left + 1).min(length - 1)), fraction)]
}

fn cubic(position: f32, length: usize) -> Neighbours<4> {
    let (left, fraction) = split(position);
    let weights = cubic_weights(fraction);
    std::array::from_fn(|tap| ((left + tap).checked_sub(1).filter(|&index| index < length), weights[tap]))
}

fn lanczos(position: f32, length: usize) -> Neighbours<6> {
    let (left, fraction) = split(position);
    let weights = lanczos_weights(fraction);
    std::array::from_fn(|tap| (Some((left + tap).saturating_sub(2).min(length - 1)), weights[tap]))
}

/// `locate` takes a row and a column of the result, and gives a point of the source, or `None` for `outside`.
/// A point beyond the edge is moved onto it.
fn fetch<T: Sample, const N: usize>(
    result: PlanesMut<T>,
    source: Planes<T>,
    neighbours: impl Fn(f32, usize) -> Neighbours<N>,
    outside: f64,
    locate: impl Fn(usize, usize) -> Option<[f32; 2]>,
) -> Result<()> {
    result.check_channels(&source)?;
    let around = |position: f32, length: usize| neighbours(position.max(0.0).min((length - 1) as f32), length);
    let (source_area, area) = (source.height * source.width, result.height * result.width);
    for row in 0..result.height {
        for column in 0..result.width {
            let pixel = row * result.width + column;
            let Some([y, x]) = locate(row, column) else {
                (0..source.channels).for_each(|channel| result.samples[channel * area + pixel] = T::from_f64(outside));
                continue;
            };
            let (down, across) = (around(y, source.height), around(x, source.width));
            for channel in 0..source.channels {
                let sample = |y: Option<usize>, x: Option<usize>| match (y, x) {
                    (Some(y), Some(x)) => source.samples[channel * source_area + y * source.width + x].to_f64(),
                    _ => outside,
                };
                let line = |y| across.iter().map(|&(x, weight)| weight * sample(y, x)).sum::<f64>();
                let value = down.iter().map(|&(y, weight)| weight * line(y)).sum();
                result.samples[channel * area + pixel] = T::from_f64(value);
            }
        }
    }
    Ok(())
}

/// `field` has a plane of rows and a plane of columns. Without `padding`, the source's edge goes on for ever.
pub fn warp<T: Sample>(
    result: PlanesMut<T>,
    source: Planes<T>,
    field: Planes<f32>,
    mode: &str,
    is_offset: bool,
    padding: Option<f64>,
) -> Result<()> {
    ensure!((field.channels, field.height, field.width) == (2, result.height, result.width), "the field does not fit");
    let (rows, columns) = field.samples.split_at(field.height * field.width);
    let is_within = |position: f32, length: usize| (0.0..=(length - 1) as f32).contains(&position);
    let locate = |row: usize, column: usize| {
        let pixel = row * field.width + column;
        let [y, x] = if is_offset { [row as f32, column as f32] } else { [0.0; 2] };
        let [y, x] = [y + rows[pixel], x + columns[pixel]];
        (padding.is_none() || is_within(y, source.height) && is_within(x, source.width)).then_some([y, x])
    };
    let outside = padding.unwrap_or_default();
    match mode {
        "simple" => fetch(result, source, nearest, outside, locate),
        "bilinear" => fetch(result, source, linear, outside, locate),
        "bicubic" => fetch(result, source, cubic, outside, locate),
        "lanczos" => fetch(result, source, lanczos, outside, locate),
        _ => bail!("the mode must be 'simple', 'bilinear', 'bicubic' or 'lanczos', not '{mode}'"),
    }
}

fn fetch_or_black<T: Sample>(
    result: PlanesMut<T>,
    source: Planes<T>,
    is_bilinear: bool,
    locate: impl Fn(usize, usize) -> Option<[f32; 2]>,
) -> Result<()> {
    if is_bilinear { fetch(result, source, linear, 0.0, locate) } else { fetch(result, source, nearest, 0.0, locate) }
}

pub fn rotate<T: Sample>(result: PlanesMut<T>, source: Planes<T>, angle: f32, is_bilinear: bool) -> Result<()> {
    let (sin, cos) = f64::from(angle).sin_cos();
    let (sin, cos) = (sin as f32, cos as f32);
    let (middle_y, middle_x) = ((source.height - 1) as f32 / 2.0, (source.width - 1) as f32 / 2.0);
    let is_within = |position: f32, length: usize| (-0.5..length as f32 - 0.5).contains(&position);
    fetch_or_black(result, source, is_bilinear, |row, column| {
        let (down, across) = (row as f32 - middle_y, column as f32 - middle_x);
        let [y, x] = [cos * down + sin * across + middle_y, cos * across - sin * down + middle_x];
        (is_within(y, source.height) && is_within(x, source.width)).then_some([y, x])
    })
}

/// The result's rows go once around the middle of the source. Each column has its radius.
pub fn polar<T: Sample>(result: PlanesMut<T>, source: Planes<T>, radii: &[f32], is_bilinear: bool) -> Result<()> {
    ensure!(radii.len() == result.width, "each column needs a radius");
    let direction =
        |row: usize| f64::from((std::f64::consts::TAU * row as f64 / result.height as f64) as f32).sin_cos();
    let directions: Vec<_> = (0..result.height).map(direction).collect();
    let (height, width) = (source.height as f64, source.width as f64);
    fetch_or_black(result, source, is_bilinear, |row, column| {
        let ((sin, cos), radius) = (directions[row], f64::from(radii[column]));
        let mut point = [height / 2.0 + radius * cos, width / 2.0 - radius * sin];
        if is_bilinear {
            point = point.map(|position| (position as f32).into());
        }
        let [y, x] = point;
        if !is_bilinear || y >= height - 1.0 || x >= width - 1.0 {
            point = point.map(f64::floor);
        }
        ((0.0..height).contains(&y) && (0.0..width).contains(&x)).then_some(point.map(|position| position as f32))
    })
}
