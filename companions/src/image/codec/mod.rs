//! Picture files. The content decides the format, and a header is checked before any memory is set aside for it.

mod jpeg;
mod png;
mod pnm;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Jpeg,
    Png,
    Pnm,
}

/// Describes samples that are stored pixel by pixel, with the high byte first.
pub struct Header {
    pub format: Format,
    /// Grey or RGB, and then perhaps alpha.
    pub channels: usize,
    pub height: usize,
    pub width: usize,
    /// 8 or 16.
    pub bits: u8,
    pub gamma: Option<f32>,
}

/// JPEG's settings.
pub struct Encoding {
    pub quality: u8,
    /// How many pixels across and down share their colour.
    pub chroma_step: [u8; 2],
}

const SIGNATURE_BYTES: u64 = 16;

impl Format {
    pub const ALL: [Self; 3] = [Self::Jpeg, Self::Png, Self::Pnm];

    pub fn name(self) -> &'static str {
        match self {
            Self::Jpeg => "JPEG",
            Self::Png => "PNG",
            Self::Pnm => "PPM",
        }
    }

    fn of(bytes: &[u8]) -> Result<Self> {
        use image::ImageFormat;
        ensure!(!bytes.is_empty(), "it is empty");
        match image::guess_format(bytes) {
            Ok(ImageFormat::Jpeg) => Ok(Self::Jpeg),
            Ok(ImageFormat::Png) => Ok(Self::Png),
            Ok(ImageFormat::Pnm) => Ok(Self::Pnm),
            Ok(other) => {
                bail!("it is a {} picture; convert it to JPEG, PNG or PPM", format!("{other:?}").to_uppercase())
            }
            Err(_) => bail!("it is not a JPEG, PNG or PPM picture"),
        }
    }

    fn damaged(self) -> String {
        format!("the {} data is truncated or corrupt", self.name())
    }
}

/// Reads no further than the signature of a file that is not a picture.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.by_ref().take(SIGNATURE_BYTES).read_to_end(&mut bytes)?;
    Format::of(&bytes)?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn read_header(bytes: &[u8]) -> Result<Header> {
    let format = Format::of(bytes)?;
    let header = match format {
        Format::Jpeg => jpeg::read_header(bytes),
        Format::Png => png::read_header(bytes),
        Format::Pnm => pnm::read_header(bytes),
    };
    header.with_context(|| format.damaged())
}

pub fn decode(bytes: &[u8], max_pixels: usize) -> Result<(Header, Vec<u8>)> {
    let header = read_header(bytes)?;
    let Header { format, width, height, .. } = header;
    let pixels = width.saturating_mul(height);
    ensure!(pixels > 0, "it has no pixels");
    ensure!(pixels <= max_pixels, "its {width}x{height} pixels are more than image.maxPixels, which is {max_pixels}");
    let pixels_per_byte = match format {
        Format::Jpeg => jpeg::MAX_PIXELS_PER_BYTE,
        Format::Png => png::MAX_PIXELS_PER_BYTE,
        Format::Pnm => pnm::MAX_PIXELS_PER_BYTE,
    };
    let length = bytes.len();
    ensure!(
        pixels / pixels_per_byte <= length,
        "{}: {length} bytes cannot hold {width}x{height} pixels",
        format.damaged()
    );
    let mut samples = super::planes::zeros(pixels * header.channels * usize::from(header.bits / 8))?;
    let decoded = match format {
        Format::Jpeg => jpeg::decode(bytes, &mut samples),
        Format::Png => png::decode(bytes, &mut samples),
        Format::Pnm => pnm::decode(bytes, &mut samples),
    };
    match decoded {
        Ok(()) => Ok((header, samples)),
        Err(error) if jpeg::is_out_of_memory(&error) => bail!("not enough memory for its {width}x{height} pixels"),
        Err(error) => Err(error.context(format.damaged())),
    }
}

pub fn encode(header: &Header, samples: &[u8], encoding: &Encoding) -> Result<Vec<u8>> {
    match header.format {
        Format::Jpeg => jpeg::encode(header, samples, encoding),
        Format::Png => png::encode(header, samples),
        Format::Pnm => pnm::encode(header, samples),
    }
}
