//! Sound files and the short-time Fourier transform, for lua/companions/libsox.lua and libaudio.lua.
//!
//! A sound is an IntTensor of samples x channels, over the whole range of 32 bits.

mod codec;

use std::fs::File;
use std::io::Cursor;

use anyhow::{Result, bail, ensure};
use cltorch_common::{FileName, replace_file};
use mlua::{Lua, Table};
use rustfft::FftPlanner;
use rustfft::num_complex::Complex64;

use crate::binding::function;
use crate::tensor::Tensor;

pub fn functions(lua: &Lua) -> mlua::Result<Table> {
    let load = |lua: &Lua, path: FileName| to_lua(lua, codec::decode(File::open(&*path)?)?);
    let decompress = |lua: &Lua, bytes: Tensor| to_lua(lua, codec::decode(Cursor::new(bytes.bytes().to_vec()))?);
    let save = |_: &Lua, (path, samples, rate): (FileName, Tensor, u32)| {
        let encoded = encode(&samples, rate)?;
        Ok(replace_file(&path, |draft| std::fs::write(draft, &encoded))?)
    };
    let compress = |lua: &Lua, (samples, rate): (Tensor, u32)| {
        let encoded = encode(&samples, rate)?;
        let mut bytes = Tensor::new(lua, "Char", &[encoded.len()])?;
        bytes.bytes_mut().copy_from_slice(&encoded);
        Ok(bytes)
    };
    lua.create_table_from([
        ("load", function(lua, load)?),
        ("decompress", function(lua, decompress)?),
        ("save", function(lua, save)?),
        ("compress", function(lua, compress)?),
        (
            "transform",
            function(lua, |_, (spectra, signal, window, stride)| transform(spectra, signal, window, stride))?,
        ),
    ])
}

fn to_lua(lua: &Lua, sound: codec::Sound) -> Result<(Tensor, u32)> {
    let mut samples = Tensor::new(lua, "Int", &[sound.samples.len() / sound.channels, sound.channels])?;
    samples.values_mut()?.copy_from_slice(&sound.samples);
    Ok((samples, sound.rate))
}

fn encode(samples: &Tensor, rate: u32) -> Result<Vec<u8>> {
    let [_, channels] = samples.sizes[..] else { bail!("expected samples x channels") };
    codec::encode_wav(samples.values()?, channels, rate)
}

/// Fills `spectra`, of frames x frequencies x 2, from the highest frequency down to 0. All tensors hold doubles.
fn transform(mut spectra: Tensor, signal: Tensor, window: Tensor, stride: usize) -> Result<()> {
    let (signal, window) = (signal.values::<f64>()?, window.values::<f64>()?);
    ensure!(!window.is_empty() && stride > 0, "the window and the stride must be at least 1");
    let frequencies = window.len() / 2 + 1;
    let fft = FftPlanner::new().plan_fft_forward(window.len());
    let mut values = Vec::with_capacity(window.len());
    let mut scratch = vec![Complex64::ZERO; fft.get_inplace_scratch_len()];
    let frames = signal.windows(window.len()).step_by(stride);
    for (spectrum, frame) in spectra.values_mut::<f64>()?.chunks_exact_mut(2 * frequencies).zip(frames) {
        values.clear();
        values.extend(frame.iter().zip(window).map(|(sample, weight)| Complex64::from(sample * weight)));
        fft.process_with_scratch(&mut values, &mut scratch);
        for (parts, value) in spectrum.chunks_exact_mut(2).zip(values[..frequencies].iter().rev()) {
            parts.copy_from_slice(&[value.re, value.im]);
        }
    }
    Ok(())
}
