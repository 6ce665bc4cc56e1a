//! A picture as Torch keeps it: one plane for each channel.

use anyhow::{Result, anyhow, bail, ensure};

use crate::tensor::{Element, Tensor};

/// A number that a picture can be made of.
pub trait Sample: Element {
    /// The value of full intensity.
    const WHITE: f64;
    /// The type in which weighted sums of samples are formed.
    type Sum: Copy
        + From<f32>
        + std::ops::AddAssign
        + std::ops::Mul<Output = Self::Sum>
        + std::ops::Div<Output = Self::Sum>;

    fn to_sum(self) -> Self::Sum;
    /// A byte is rounded and saturates.
    fn from_sum(sum: Self::Sum) -> Self;
    fn to_f64(self) -> f64;
    /// A byte is rounded and saturates.
    fn from_f64(value: f64) -> Self;
    fn from_8_bits(level: u8) -> Self;
    fn from_16_bits(level: u16) -> Self;
    /// Saturates, and rounds down as Torch does when it saves.
    fn to_8_bits(self) -> u8;
}

impl Sample for u8 {
    const WHITE: f64 = 255.0;
    type Sum = f32;

    fn to_sum(self) -> f32 {
        self.into()
    }
    fn from_sum(sum: f32) -> Self {
        // Adding 2^23 leaves a whole number in the low bits. Unlike a saturating cast, this is vectorised.
        const SHIFT: f32 = 8_388_608.0;
        let raised = (sum + 0.5).clamp(0.0, 255.0);
        let nearest = raised + SHIFT;
        (nearest.to_bits() - u32::from(nearest - SHIFT > raised)) as u8
    }
    fn to_f64(self) -> f64 {
        self.into()
    }
    fn from_f64(value: f64) -> Self {
        Self::from_sum(value as f32)
    }
    fn from_8_bits(level: u8) -> Self {
        level
    }
    fn from_16_bits(level: u16) -> Self {
        level.to_be_bytes()[0]
    }
    fn to_8_bits(self) -> u8 {
        self
    }
}

macro_rules! real_samples {
    ($($type:ty),+) => {$(
        impl Sample for $type {
            const WHITE: f64 = 1.0;
            type Sum = Self;

            fn to_sum(self) -> Self {
                self
            }
            fn from_sum(sum: Self) -> Self {
                sum
            }
            fn to_f64(self) -> f64 {
                self.into()
            }
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            fn from_8_bits(level: u8) -> Self {
                Self::from(level) / 255.0
            }
            fn from_16_bits(level: u16) -> Self {
                Self::from(level) / 65535.0
            }
            fn to_8_bits(self) -> u8 {
                (self * 255.0) as u8
            }
        }
    )+};
}

real_samples!(f32, f64);

/// Evaluates `body`, a `Result`, with `T` as the type of the tensor's elements.
macro_rules! for_sample_type {
    ($tensor:expr, $T:ident => $body:expr) => {
        match $tensor.element.as_str() {
            "Byte" => {
                type $T = u8;
                $body
            }
            "Float" => {
                type $T = f32;
                $body
            }
            "Double" => {
                type $T = f64;
                $body
            }
            other => Err(anyhow::anyhow!("a picture cannot be a {other}Tensor")),
        }
    };
}
pub(super) use for_sample_type;

/// Zeros, or an error where `vec!` would end the process.
pub fn zeros<T: bytemuck::Zeroable>(count: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(count).map_err(|()| anyhow!("not enough memory for {count} samples"))
}

#[derive(Clone, Copy)]
pub struct Planes<'a, T> {
    pub samples: &'a [T],
    pub channels: usize,
    pub height: usize,
    pub width: usize,
}

pub struct PlanesMut<'a, T> {
    pub samples: &'a mut [T],
    pub channels: usize,
    pub height: usize,
    pub width: usize,
}

fn sizes_of(tensor: &Tensor) -> Result<[usize; 3]> {
    match tensor.sizes[..] {
        [channels, height, width] if !tensor.bytes().is_empty() => Ok([channels, height, width]),
        _ => bail!("expected channels x height x width, not {:?}", tensor.sizes),
    }
}

impl<'a, T: Sample> Planes<'a, T> {
    pub fn of(tensor: &'a Tensor) -> Result<Self> {
        let [channels, height, width] = sizes_of(tensor)?;
        Ok(Self { samples: tensor.values()?, channels, height, width })
    }

    pub fn planes(&self) -> std::slice::ChunksExact<'a, T> {
        self.samples.chunks_exact(self.height * self.width)
    }

    /// The samples as files keep them: pixel by pixel, with the high byte first.
    pub fn interleave(&self, bits: u8) -> Result<Vec<u8>> {
        let bytes = usize::from(bits / 8);
        let mut pixels = zeros::<u8>(self.samples.len() * bytes)?;
        for (channel, plane) in self.planes().enumerate() {
            let pairs = pixels.chunks_exact_mut(self.channels * bytes).zip(plane);
            if bits == 8 {
                pairs.for_each(|(pixel, sample)| pixel[channel] = sample.to_8_bits());
                continue;
            }
            for (pixel, sample) in pairs {
                let level = (sample.to_f64() / T::WHITE * 65535.0).round() as u16;
                pixel[2 * channel..][..2].copy_from_slice(&level.to_be_bytes());
            }
        }
        Ok(pixels)
    }
}

impl<'a, T: Sample> PlanesMut<'a, T> {
    pub fn of(tensor: &'a mut Tensor) -> Result<Self> {
        let [channels, height, width] = sizes_of(tensor)?;
        Ok(Self { samples: tensor.values_mut()?, channels, height, width })
    }

    pub fn planes(&mut self) -> std::slice::ChunksExactMut<'_, T> {
        self.samples.chunks_exact_mut(self.height * self.width)
    }

    pub fn check_channels(&self, source: &Planes<T>) -> Result<()> {
        let (given, wanted) = (self.channels, source.channels);
        ensure!(given == wanted, "the result has {given} channels, and the source has {wanted}");
        Ok(())
    }

    /// The inverse of `Planes::interleave`.
    pub fn deinterleave(&mut self, pixels: &[u8], bits: u8) -> Result<()> {
        let (channels, bytes) = (self.channels, usize::from(bits / 8));
        ensure!(pixels.len() == self.samples.len() * bytes, "the picture is not of the size that its header gives");
        let levels: [T; 256] = std::array::from_fn(|level| T::from_8_bits(level as u8));
        for (channel, plane) in self.planes().enumerate() {
            let pairs = plane.iter_mut().zip(pixels.chunks_exact(channels * bytes));
            if bits == 8 {
                pairs.for_each(|(sample, pixel)| *sample = levels[usize::from(pixel[channel])]);
                continue;
            }
            for (sample, pixel) in pairs {
                *sample = T::from_16_bits(u16::from_be_bytes([pixel[2 * channel], pixel[2 * channel + 1]]));
            }
        }
        Ok(())
    }
}
