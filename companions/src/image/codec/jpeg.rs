//! JPEG, with the same samples as libjpeg gives Torch.

use anyhow::{Result, bail};
use libjpeg_turbo_rs::{DecodeLimits, DecodeWarning, Decoder, Encoder, JpegError, PixelFormat, Subsampling};

use super::{Encoding, Format, Header};

/// Huffman coding spends at least one bit on each block of 8x8 pixels.
pub const MAX_PIXELS_PER_BYTE: usize = 8 * 64;

/// Each scan of a progressive file costs a pass over the picture. Encoders write about ten.
const MAX_SCANS: usize = 100;

pub fn read_header(bytes: &[u8]) -> Result<Header> {
    let limits =
        DecodeLimits { max_width: usize::MAX, max_height: usize::MAX, max_pixels: u64::MAX, ..Default::default() };
    let decoder = Decoder::new_header_only(bytes, limits)?;
    let frame = decoder.header();
    let channels = if frame.components.len() == 1 { 1 } else { 3 };
    Ok(Header { format: Format::Jpeg, channels, height: frame.height(), width: frame.width(), bits: 8, gamma: None })
}

pub fn decode(bytes: &[u8], samples: &mut [u8]) -> Result<()> {
    let mut decoder = Decoder::new_with_limits(bytes, DecodeLimits { max_scans: MAX_SCANS, ..Default::default() })?;
    let components = decoder.header().components.len();
    decoder.set_output_format(match components {
        1 => PixelFormat::Grayscale,
        4 => PixelFormat::Cmyk,
        _ => PixelFormat::Rgb,
    });
    let warnings = if components == 4 {
        let inks = decoder.decode_image()?;
        cmyk_to_rgb(&inks.data, samples);
        inks.warnings
    } else {
        decoder.decode_image_into(samples)?.warnings
    };
    // Cameras leave stray bytes between segments, which do no harm.
    match warnings.iter().find(|warning| !matches!(warning, DecodeWarning::ExtraneousData { .. })) {
        Some(DecodeWarning::TruncatedData { decoded_mcus, total_mcus }) => {
            bail!("it ends after {decoded_mcus} of {total_mcus} blocks")
        }
        Some(DecodeWarning::HuffmanError { message, .. }) => bail!("{message}"),
        Some(other) => bail!("{other:?}"),
        None => Ok(()),
    }
}

pub fn is_out_of_memory(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(JpegError::AllocationFailed { .. }))
}

/// Files keep the inks inverted, as Photoshop writes them.
fn cmyk_to_rgb(inks: &[u8], samples: &mut [u8]) {
    for (rgb, cmyk) in samples.chunks_exact_mut(3).zip(inks.chunks_exact(4)) {
        for (sample, &ink) in rgb.iter_mut().zip(cmyk) {
            *sample = ((u32::from(ink) * u32::from(cmyk[3]) + 127) / 255) as u8;
        }
    }
}

pub fn encode(header: &Header, samples: &[u8], encoding: &Encoding) -> Result<Vec<u8>> {
    let layout = match header.channels {
        1 => PixelFormat::Grayscale,
        3 => PixelFormat::Rgb,
        other => bail!("a JPEG picture has 1 or 3 channels, not {other}"),
    };
    let subsampling = match encoding.chroma_step {
        _ if header.channels == 1 => Subsampling::S444,
        [1, 1] => Subsampling::S444,
        [2, 1] => Subsampling::S422,
        [1, 2] => Subsampling::S440,
        [2, 2] => Subsampling::S420,
        [across, down] => bail!("the sampling factors {across}x{down} are not supported"),
    };
    let encoder = Encoder::new(samples, header.width, header.height, layout);
    Ok(encoder.quality(encoding.quality).force_baseline(true).subsampling(subsampling).encode()?)
}
