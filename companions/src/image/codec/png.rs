//! PNG. A palette becomes RGB, a transparent colour becomes alpha, and fewer than 8 bits become 8.

use std::io::Cursor;

use anyhow::{Result, bail};
use png::{BitDepth, ColorType, Decoder, Encoder, Reader, ScaledFloat, Transformations};

use super::{Format, Header};

/// Deflate shrinks data at most 1032 times, and a pixel has at least one bit.
pub const MAX_PIXELS_PER_BYTE: usize = 8 * 1032;

fn open(bytes: &[u8]) -> Result<Reader<Cursor<&[u8]>>> {
    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    Ok(decoder.read_info()?)
}

pub fn read_header(bytes: &[u8]) -> Result<Header> {
    let reader = open(bytes)?;
    let ((color, bits), info) = (reader.output_color_type(), reader.info());
    Ok(Header {
        format: Format::Png,
        channels: color.samples(),
        height: info.height as usize,
        width: info.width as usize,
        bits: bits as u8,
        gamma: info.gamma().map(ScaledFloat::into_value),
    })
}

pub fn decode(bytes: &[u8], samples: &mut [u8]) -> Result<()> {
    open(bytes)?.next_frame(samples)?;
    Ok(())
}

pub fn encode(header: &Header, samples: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, header.width.try_into()?, header.height.try_into()?);
    encoder.set_color(match header.channels {
        1 => ColorType::Grayscale,
        2 => ColorType::GrayscaleAlpha,
        3 => ColorType::Rgb,
        4 => ColorType::Rgba,
        other => bail!("a PNG picture has 1 to 4 channels, not {other}"),
    });
    encoder.set_depth(if header.bits == 16 { BitDepth::Sixteen } else { BitDepth::Eight });
    if let Some(gamma) = header.gamma {
        encoder.set_source_gamma(ScaledFloat::from_scaled((gamma * 1e5).round() as u32));
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(samples)?;
    writer.finish()?;
    Ok(bytes)
}
