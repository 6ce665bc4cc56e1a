//! Reading the first page of a TIFF file. The `tiff` crate gives the samples as they are stored, and this makes them
//! grey, RGB or CMYK of 8 or 16 bits.

use std::borrow::Cow;
use std::io::Cursor;

use anyhow::{Context, Result, bail, ensure};
use image::metadata::Orientation;
use tiff::ColorType;
use tiff::decoder::{ChunkType, Decoder, Limits};
use tiff::tags::{ByteOrder, SampleFormat, Tag};

use super::{Format, Header};
use crate::image::planes::zeros;

/// Values of the tag PhotometricInterpretation.
const GREY: u16 = 1;
const PALETTE: u16 = 3;
/// A value of the tag FillOrder, which fax machines and scanners use.
const LOW_BIT_FIRST: u16 = 2;

struct Page<'a> {
    decoder: Decoder<Cursor<Cow<'a, [u8]>>>,
    color: ColorType,
    /// All the reds, then the greens, then the blues.
    palette: Option<Vec<u16>>,
}

impl<'a> Page<'a> {
    fn open(bytes: &'a [u8]) -> Result<Self> {
        let mut decoder = Decoder::new(Cursor::new(bytes))?;
        let mut patched = Cow::Borrowed(bytes);
        let mut palette = None;
        if decoder.find_tag_unsigned(Tag::PhotometricInterpretation)? == Some(PALETTE) {
            palette = Some(decoder.get_tag_u16_vec(Tag::ColorMap)?);
            relabel_as_grey(patched.to_mut(), &mut decoder)?;
        }
        if decoder.find_tag_unsigned(Tag::FillOrder)? == Some(LOW_BIT_FIRST) {
            reverse_bits(patched.to_mut(), &mut decoder)?;
        }
        let decoder = Decoder::new(Cursor::new(patched))?;
        // A file may be one strip, which is no larger than the file.
        let mut limits = Limits::default();
        limits.intermediate_buffer_size = limits.intermediate_buffer_size.max(bytes.len());
        let mut decoder = decoder.with_limits(limits);
        Ok(Self { color: decoder.colortype()?, decoder, palette })
    }
}

/// The crate refuses a picture with a palette, but reads its indices if they are called grey.
fn relabel_as_grey(bytes: &mut [u8], decoder: &mut Decoder<Cursor<&[u8]>>) -> Result<()> {
    let encode = if decoder.byte_order() == ByteOrder::BigEndian { u16::to_be_bytes } else { u16::to_le_bytes };
    // A directory is a count and then the entries, each of which is a tag, a type, a count and a value.
    let is_bigtiff = bytes[2..4].contains(&b'+');
    let (count_bytes, entry_bytes, value_at) = if is_bigtiff { (8, 20, 12) } else { (2, 12, 8) };
    let start = decoder.ifd_pointer().context("it has no page")?.0 as usize + count_bytes;
    let mut entries = bytes.get_mut(start..).unwrap_or_default().chunks_exact_mut(entry_bytes);
    let entry = entries.find(|entry| entry[..2] == encode(Tag::PhotometricInterpretation.to_u16()));
    entry.context("it does not say how its colours are stored")?[value_at..][..2].copy_from_slice(&encode(GREY));
    Ok(())
}

/// The crate ignores the order of the bits in a byte.
fn reverse_bits(bytes: &mut [u8], decoder: &mut Decoder<Cursor<&[u8]>>) -> Result<()> {
    let (starts, lengths) = match decoder.get_chunk_type() {
        ChunkType::Strip => (Tag::StripOffsets, Tag::StripByteCounts),
        ChunkType::Tile => (Tag::TileOffsets, Tag::TileByteCounts),
    };
    let mut parts: Vec<_> =
        decoder.get_tag_u64_vec(starts)?.into_iter().zip(decoder.get_tag_u64_vec(lengths)?).collect();
    // Parts may share their bytes, which must be reversed only once.
    parts.sort_unstable();
    let mut done = 0;
    for (start, length) in parts {
        let end = (start.saturating_add(length) as usize).clamp(done, bytes.len());
        bytes[(start as usize).clamp(done, end)..end].iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        done = end;
    }
    Ok(())
}

pub fn read_header(bytes: &[u8]) -> Result<Header> {
    let Page { mut decoder, color, palette } = Page::open(bytes)?;
    let channels = match color {
        _ if palette.is_some() => 3,
        ColorType::Gray(_) => 1,
        ColorType::GrayA(_) | ColorType::Multiband { num_samples: 2, .. } => 2,
        ColorType::RGB(_) | ColorType::YCbCr(8) => 3,
        ColorType::RGBA(_) | ColorType::CMYK(_) | ColorType::CMYKA(_) => 4,
        other => bail!("its colours, {other:?}, are not supported"),
    };
    let is_cmyk = matches!(color, ColorType::CMYK(_) | ColorType::CMYKA(_));
    let bits = if color.bit_depth() > 8 && !is_cmyk { 16 } else { 8 };
    let (width, height) = decoder.dimensions()?;
    let mut header = Header { is_cmyk, ..Header::new(Format::Tiff, channels, height as usize, width as usize, bits) };
    let orientation = decoder.find_tag_unsigned(Tag::Orientation).ok().flatten().and_then(Orientation::from_exif);
    header.orientation = orientation.unwrap_or(header.orientation);
    header.profile = decoder.get_tag_u8_vec(Tag::IccProfile).ok();
    Ok(header)
}

/// Whether floats of 32 or 64 bits are brightnesses, and not data such as depths. Filters overshoot a little.
fn holds_brightness(stored: &[u8], bits: usize) -> bool {
    stored.chunks_exact(bits / 8).all(|bytes| {
        let value = match bits {
            32 => f64::from(bytemuck::pod_read_unaligned::<f32>(bytes)),
            _ => bytemuck::pod_read_unaligned::<f64>(bytes),
        };
        (-0.25..=1.25).contains(&value)
    })
}

pub fn decode(bytes: &[u8], header: &Header, samples: &mut [u8]) -> Result<()> {
    let Page { mut decoder, color, palette } = Page::open(bytes)?;
    let layout = decoder.image_buffer_layout()?;
    let is_tiled = decoder.get_chunk_type() == ChunkType::Tile;
    ensure!(layout.planes == 1 || !is_tiled, "tiles with a plane for each colour are not supported");
    let (bits, stored_channels) = (usize::from(color.bit_depth()), usize::from(color.num_samples()));
    let level = level_reader(layout.sample_format, bits)?;
    let mut stored = zeros::<u8>(layout.complete_len)?;
    decoder.read_image_bytes(&mut stored)?;
    if layout.sample_format == SampleFormat::IEEEFP {
        ensure!(holds_brightness(&stored, bits), "its floats are not from 0 to 1, so a picture cannot hold them");
    }

    let (row_stride, plane_stride) =
        (layout.row_stride.map_or(0, usize::from), layout.plane_stride.map_or(0, usize::from));
    let stored_level = |y: usize, x: usize, channel: usize| match layout.planes {
        1 => level(&stored[y * row_stride..], x * stored_channels + channel, bits),
        _ => level(&stored[channel * plane_stride + y * row_stride..], x, bits),
    };
    if let Some(palette) = &palette {
        ensure!(bits <= 16 && palette.len() == 3 << bits, "its palette has {} numbers", palette.len());
    }
    let is_premultiplied = !header.is_cmyk && decoder.find_tag_unsigned(Tag::ExtraSamples).ok() == Some(Some(1u16));

    let sample_bytes = usize::from(header.bits / 8);
    for (index, pixel) in samples.chunks_exact_mut(header.channels * sample_bytes).enumerate() {
        let (y, x) = (index / header.width, index % header.width);
        let mut levels = [0; 4];
        for (channel, level) in levels[..header.channels].iter_mut().enumerate() {
            *level = match &palette {
                Some(palette) => palette[(channel << bits) + (usize::from(stored_level(y, x, 0)) >> (16 - bits))],
                None => stored_level(y, x, channel),
            };
        }
        if color == ColorType::YCbCr(8) {
            levels = ycbcr_to_rgb(levels);
        }
        if is_premultiplied && let [colours @ .., alpha] = &mut levels[..header.channels] {
            for level in colours {
                *level = (u32::from(*level) * 65535 / u32::from(*alpha).max(1)).min(65535) as u16;
            }
        }
        for (sample, level) in pixel.chunks_exact_mut(sample_bytes).zip(levels) {
            sample[0] = level.to_be_bytes()[0];
            if let Some(low) = sample.get_mut(1) {
                *low = level as u8;
            }
        }
    }
    Ok(())
}

/// Takes a row, the index of a sample in it and the bits of each. Gives the sample from 0 to 65535.
type LevelReader = fn(&[u8], usize, usize) -> u16;

fn level_reader(format: SampleFormat, bits: usize) -> Result<LevelReader> {
    fn at<T: bytemuck::Pod>(row: &[u8], index: usize) -> T {
        bytemuck::pod_read_unaligned(&row[index * size_of::<T>()..][..size_of::<T>()])
    }
    Ok(match (format, bits) {
        (SampleFormat::Uint, 1 | 2 | 4) => |row, index, bits| {
            let (largest, position) = ((1 << bits) - 1, index * bits);
            (u16::from(row[position / 8]) >> (8 - bits - position % 8) & largest) * (65535 / largest)
        },
        (SampleFormat::Uint, 8) => |row, index, _| u16::from(row[index]) * 257,
        (SampleFormat::Uint, 16) => |row, index, _| at(row, index),
        (SampleFormat::Uint, 32) => |row, index, _| (at::<u32>(row, index) >> 16) as u16,
        (SampleFormat::IEEEFP, 32) => |row, index, _| (at::<f32>(row, index) * 65535.0).round() as u16,
        (SampleFormat::IEEEFP, 64) => |row, index, _| (at::<f64>(row, index) * 65535.0).round() as u16,
        _ => bail!("its samples, {format:?} of {bits} bits, are not supported"),
    })
}

/// With JPEG's coefficients, since that is how such a file is compressed.
fn ycbcr_to_rgb([luma, blue, red, _]: [u16; 4]) -> [u16; 4] {
    let (luma, blue, red) = (f32::from(luma >> 8), f32::from(blue >> 8) - 128.0, f32::from(red >> 8) - 128.0);
    let rgb = [luma + 1.402 * red, luma - 0.344_136 * blue - 0.714_136 * red, luma + 1.772 * blue, 0.0];
    rgb.map(|level| u16::from(level.round() as u8) * 257)
}
