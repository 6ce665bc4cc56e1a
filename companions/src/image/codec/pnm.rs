//! PPM, PGM and PBM, as bytes or as text.

use anyhow::{Result, bail};
use image::codecs::pnm::{PnmDecoder, PnmEncoder, PnmSubtype, SampleEncoding};
use image::{ExtendedColorType, ImageDecoder};

use super::{Format, Header};

pub const MAX_PIXELS_PER_BYTE: usize = 8;

pub fn read_header(bytes: &[u8]) -> Result<Header> {
    let decoder = PnmDecoder::new(bytes)?;
    let ((width, height), color) = (decoder.dimensions(), decoder.color_type());
    Ok(Header {
        format: Format::Pnm,
        channels: color.channel_count().into(),
        height: height as usize,
        width: width as usize,
        bits: 8 * color.bytes_per_pixel() / color.channel_count(),
        gamma: None,
    })
}

pub fn decode(bytes: &[u8], samples: &mut [u8]) -> Result<()> {
    PnmDecoder::new(bytes)?.read_image(samples)?;
    if read_header(bytes)?.bits == 16 {
        for pair in samples.as_chunks_mut().0 {
            *pair = u16::from_ne_bytes(*pair).to_be_bytes();
        }
    }
    Ok(())
}

pub fn encode(header: &Header, samples: &[u8]) -> Result<Vec<u8>> {
    let (subtype, color) = match header.channels {
        1 => (PnmSubtype::Graymap(SampleEncoding::Binary), ExtendedColorType::L8),
        3 => (PnmSubtype::Pixmap(SampleEncoding::Binary), ExtendedColorType::Rgb8),
        other => bail!("a PPM picture has 3 channels and a PGM picture has 1, not {other}"),
    };
    let mut bytes = Vec::new();
    let (width, height) = (header.width.try_into()?, header.height.try_into()?);
    PnmEncoder::new(&mut bytes).with_subtype(subtype).encode(samples, width, height, color)?;
    Ok(bytes)
}
