//! Separable resampling: each row is brought to the new width, and then each column to the new height.
//! Positions are computed in single precision, which gives Torch's values.

use anyhow::{Result, bail, ensure};

use super::planes::{Planes, PlanesMut, Sample, zeros};

/// One sample of a result: the weighted sum of the source's samples from `first` on, over `divisor`.
pub struct Taps {
    pub first: usize,
    pub weights: Vec<f32>,
    pub divisor: f32,
}

impl Taps {
    fn copy(first: usize) -> Self {
        Self::sum(first, vec![1.0])
    }

    fn sum(first: usize, weights: Vec<f32>) -> Self {
        Self { first, weights, divisor: 1.0 }
    }

    pub fn mean(first: usize, weights: Vec<f32>) -> Self {
        Self { first, divisor: weights.iter().sum(), weights }
    }
}

/// `mode` is that of `image.scale`.
pub fn scale<T: Sample>(result: PlanesMut<T>, source: Planes<T>, mode: &str) -> Result<()> {
    match mode {
        "simple" => pick_nearest(result, source),
        "bilinear" => {
            resample(result, source, |from, to| if to < from { area(from, to) } else { end_to_end(from, to, linear) })
        }
        "bicubic" => resample(result, source, |from, to| end_to_end(from, to, cubic)),
        _ => bail!("the mode must be 'simple', 'bilinear' or 'bicubic', not '{mode}'"),
    }
}

fn pick_nearest<T: Sample>(mut result: PlanesMut<T>, source: Planes<T>) -> Result<()> {
    result.check_channels(&source)?;
    let nearest = |from: usize, to: usize| -> Vec<usize> {
        let step = from as f32 / to as f32;
        (0..to).map(|index| ((index as f32 * step) as usize).min(from - 1)).collect()
    };
    let (columns, rows) = (nearest(source.width, result.width), nearest(source.height, result.height));
    for (result, plane) in result.planes().zip(source.planes()) {
        for (line, row) in result.chunks_exact_mut(columns.len()).zip(&rows) {
            let samples = &plane[row * source.width..];
            line.iter_mut().zip(&columns).for_each(|(sample, &column)| *sample = samples[column]);
        }
    }
    Ok(())
}

/// Each sample is the mean of the stretch that it covers.
fn area(from: usize, to: usize) -> Vec<Taps> {
    let step = from as f32 / to as f32;
    let taps = |index: usize| {
        let (start, end) = (index as f32 * step, (index + 1) as f32 * step);
        let (first, last) = ((start as usize).min(from - 1), end as usize);
        let mut weights = vec![1.0; last.clamp(first + 1, from) - first];
        weights[0] -= start.fract();
        if first < last && last < from && end.fract() > 0.0 {
            weights.push(end.fract());
        }
        Taps::mean(first, weights)
    };
    (0..to).map(taps).collect()
}

/// The first and last samples stay where they are. `between` takes a sample, the way to the next, and the length.
fn end_to_end(from: usize, to: usize, between: fn(usize, f32, usize) -> Taps) -> Vec<Taps> {
    let step = (from - 1) as f32 / (to - 1) as f32;
    let taps = |index: usize| {
        let position = index as f32 * step;
        if index + 1 == to || position as usize + 1 >= from {
            Taps::copy(from - 1)
        } else if position.fract() == 0.0 {
            Taps::copy(position as usize)
        } else {
            between(position as usize, position.fract(), from)
        }
    };
    (0..to).map(taps).collect()
}

fn linear(left: usize, fraction: f32, _: usize) -> Taps {
    Taps::sum(left, vec![1.0 - fraction, fraction])
}

/// The Catmull-Rom weights of four samples, for a point between the middle two.
pub fn cubic_weights(fraction: f64) -> [f64; 4] {
    let (ahead, behind) = (fraction, 1.0 - fraction);
    let outer = |distance: f64| -0.5 * distance * (1.0 - distance) * (1.0 - distance);
    let inner = |distance: f64| 1.0 + distance * distance * (1.5 * distance - 2.5);
    [outer(ahead), inner(ahead), inner(behind), outer(behind)]
}

/// Past either end, the line goes straight on.
fn cubic(left: usize, fraction: f32, length: usize) -> Taps {
    let mut weights = cubic_weights(fraction.into());
    let (mut start, mut end) = (0, 4);
    if left == 0 {
        weights[1] += 2.0 * weights[0];
        weights[2] -= weights[0];
        start = 1;
    }
    if left + 2 == length {
        weights[2] += 2.0 * weights[3];
        weights[1] -= weights[3];
        end = 3;
    }
    Taps::sum(left + start - 1, weights[start..end].iter().map(|&weight| weight as f32).collect())
}

pub fn resample<T: Sample>(
    mut result: PlanesMut<T>,
    source: Planes<T>,
    taps: impl Fn(usize, usize) -> Vec<Taps>,
) -> Result<()> {
    result.check_channels(&source)?;
    let width = result.width;
    let (across, down) = (taps(source.width, width), taps(source.height, result.height));
    let mut is_needed = vec![false; source.height];
    down.iter().for_each(|taps| is_needed[taps.first..][..taps.weights.len()].fill(true));
    let needed_rows: Vec<usize> = (0..source.height).filter(|&row| is_needed[row]).collect();

    let mut narrowed = zeros::<T>(source.height * width)?;
    let mut sums = vec![T::Sum::from(0.0); width];
    let mut columns = vec![[T::Sum::from(0.0); ROWS]; source.width];
    for (result, plane) in result.planes().zip(source.planes()) {
        for rows in needed_rows.chunks(ROWS) {
            let rows: [usize; ROWS] = std::array::from_fn(|lane| rows[lane.min(rows.len() - 1)]);
            resample_rows(&mut narrowed, plane, rows, &across, &mut columns);
        }
        for (row, taps) in result.chunks_exact_mut(width).zip(&down) {
            combine_rows(row, &narrowed[taps.first * width..], taps, &mut sums);
        }
    }
    Ok(())
}

/// Rows are resampled this many at a time, one in each lane of a vector.
const ROWS: usize = 8;

fn resample_rows<T: Sample>(
    result: &mut [T],
    source: &[T],
    rows: [usize; ROWS],
    across: &[Taps],
    columns: &mut [[T::Sum; ROWS]],
) {
    let lines = rows.map(|row| &source[row * columns.len()..][..columns.len()]);
    for (x, column) in columns.iter_mut().enumerate() {
        *column = lines.map(|line| line[x].to_sum());
    }
    let starts = rows.map(|row| row * across.len());
    for (x, taps) in across.iter().enumerate() {
        let mut sums = [T::Sum::from(0.0); ROWS];
        for (column, &weight) in columns[taps.first..].iter().zip(&taps.weights) {
            sums.iter_mut().zip(column).for_each(|(sum, &sample)| *sum += sample * weight.into());
        }
        let samples = sums.map(|sum| T::from_sum(sum / taps.divisor.into()));
        starts.iter().zip(samples).for_each(|(start, sample)| result[start + x] = sample);
    }
}

fn combine_rows<T: Sample>(result: &mut [T], rows: &[T], taps: &Taps, sums: &mut [T::Sum]) {
    sums.fill(0.0.into());
    for (row, &weight) in rows.chunks_exact(result.len()).zip(&taps.weights) {
        sums.iter_mut().zip(row).for_each(|(sum, sample)| *sum += sample.to_sum() * weight.into());
    }
    result.iter_mut().zip(sums).for_each(|(sample, sum)| *sample = T::from_sum(*sum / taps.divisor.into()));
}

/// Reverses the order of the rows in each plane.
pub fn flip_rows<T: Sample>(mut result: PlanesMut<T>, source: Planes<T>) -> Result<()> {
    let width = source.width;
    ensure!(
        (result.channels, result.height, result.width) == (source.channels, source.height, width),
        "the sizes differ"
    );
    for (result, plane) in result.planes().zip(source.planes()) {
        if width == 1 {
            result.iter_mut().zip(plane.iter().rev()).for_each(|(to, from)| *to = *from);
        } else {
            result
                .chunks_exact_mut(width)
                .zip(plane.rchunks_exact(width))
                .for_each(|(to, from)| to.copy_from_slice(from));
        }
    }
    Ok(())
}
