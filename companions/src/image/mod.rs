//! The native half of `image` and `graphicsmagick`. Lua checks the arguments and passes contiguous tensors of
//! channels x height x width, in bytes, floats or doubles.

mod codec;
mod color;
mod filters;
mod font;
mod planes;
mod profile;
mod resample;
mod warp;

use anyhow::{Result, bail, ensure};
use cltorch_common::FileName;
use mlua::{BString, BorrowedBytes, FromLua, Lua, LuaString, Table, Value};

use crate::binding::{function, lua_error};
use crate::tensor::Tensor;
use codec::{Decoding, Encoding, Format, Header};
use planes::{Planes, PlanesMut, for_sample_type};

/// The table that Lua knows as `native.image`.
pub fn functions(lua: &Lua) -> mlua::Result<Table> {
    let load = |lua: &Lua, (path, element, decoding): (FileName, String, Decoding)| {
        decode(lua, &codec::read_file(&path)?, &element, &decoding)
    };
    let decompress = |lua: &Lua, (bytes, element, decoding): (Tensor, String, Decoding)| {
        decode(lua, bytes.values()?, &element, &decoding)
    };
    let read_header = |lua: &Lua, (path, decoding): (FileName, Decoding)| {
        describe(lua, &codec::read_header(&codec::read_file(&path)?, &decoding)?)
    };
    let compress = |lua: &Lua, (picture, options): (Tensor, Table)| {
        let encoded = encode(&picture, &options)?;
        let mut bytes = Tensor::new(lua, "Byte", &[encoded.len()])?;
        bytes.bytes_mut().copy_from_slice(&encoded);
        Ok(bytes)
    };
    let write_file = |_: &Lua, (path, bytes): (FileName, BorrowedBytes)| {
        Ok(cltorch_common::replace_file(&path, |draft| std::fs::write(draft, &*bytes))?)
    };
    let scale = |_: &Lua, (mut result, source, mode): (Tensor, Tensor, String)| for_sample_type!(source, T => resample::scale::<T>(PlanesMut::of(&mut result)?, Planes::of(&source)?, &mode));
    let resize = |_: &Lua, (mut result, source, filter, blur): (Tensor, Tensor, String, f64)| {
        let filter = filters::Filter::named(&filter)?;
        let taps = |from, to| filter.taps(from, to, blur);
        resample::resample::<f32>(PlanesMut::of(&mut result)?, Planes::of(&source)?, taps)
    };
    let warp =
        |_: &Lua, (mut result, source, field, mode, is_offset, padding): (Tensor, Tensor, Tensor, String, _, _)| {
            for_sample_type!(source, T => {
                let (result, source) = (PlanesMut::<T>::of(&mut result)?, Planes::of(&source)?);
                warp::warp(result, source, Planes::of(&field)?, &mode, is_offset, padding)
            })
        };
    let rotate = |_: &Lua, (mut result, source, angle, is_bilinear): (Tensor, Tensor, f32, bool)| {
        for_sample_type!(source, T => {
            warp::rotate::<T>(PlanesMut::of(&mut result)?, Planes::of(&source)?, angle, is_bilinear)
        })
    };
    let polar = |_: &Lua, (mut result, source, radii, is_bilinear): (Tensor, Tensor, Vec<f32>, bool)| {
        for_sample_type!(source, T => {
            warp::polar::<T>(PlanesMut::of(&mut result)?, Planes::of(&source)?, &radii, is_bilinear)
        })
    };
    let convert_colors = |_: &Lua, (mut result, source, name): (Tensor, Tensor, String)| {
        for_sample_type!(source, T => {
            color::convert::<T>(PlanesMut::of(&mut result)?, Planes::of(&source)?, &name)
        })
    };
    let convert_profile = |_: &Lua, (mut result, source, from, to): (Tensor, Tensor, BString, Option<BString>)| {
        profile::convert(PlanesMut::of(&mut result)?, Planes::of(&source)?, &from, to.as_ref().map(|to| &to[..]))
    };
    let flip = |_: &Lua, (mut result, source): (Tensor, Tensor)| {
        for_sample_type!(source, T => {
            resample::flip_rows::<T>(PlanesMut::of(&mut result)?, Planes::of(&source)?)
        })
    };
    let glyphs = |_: &Lua, text: LuaString| Ok(text.to_string_lossy().chars().map(font::glyph).collect::<Vec<_>>());

    lua.create_table_from([
        ("load", function(lua, load)?),
        ("decompress", function(lua, decompress)?),
        ("readHeader", function(lua, read_header)?),
        ("compress", function(lua, compress)?),
        ("writeFile", function(lua, write_file)?),
        ("scale", function(lua, scale)?),
        ("resize", function(lua, resize)?),
        ("warp", function(lua, warp)?),
        ("rotate", function(lua, rotate)?),
        ("polar", function(lua, polar)?),
        ("convertColors", function(lua, convert_colors)?),
        ("convertProfile", function(lua, convert_profile)?),
        ("profileChannels", function(lua, |_, bytes: BString| profile::channels(&bytes))?),
        ("flipRows", function(lua, flip)?),
        ("glyphs", function(lua, glyphs)?),
    ])
}

impl FromLua for Decoding {
    fn from_lua(value: Value, lua: &Lua) -> mlua::Result<Self> {
        let options = Table::from_lua(value, lua)?;
        Ok(Self {
            max_pixels: options.get::<f64>("maxPixels")? as usize,
            turns_upright: options.get("autoOrient")?,
            uses_cmyk_profile: options.get("usesCmykProfile")?,
        })
    }
}

fn decode(lua: &Lua, bytes: &[u8], element: &str, decoding: &Decoding) -> Result<(Tensor, Table)> {
    let (header, samples) = codec::decode(bytes, decoding)?;
    let mut picture = Tensor::new(lua, element, &[header.channels, header.height, header.width])?;
    for_sample_type!(picture, T => PlanesMut::<T>::of(&mut picture)?.deinterleave(&samples, header.bits))?;
    Ok((picture, describe(lua, &header)?))
}

fn describe(lua: &Lua, header: &Header) -> Result<Table> {
    let table = || {
        let sizes = [("channels", header.channels), ("height", header.height), ("width", header.width)];
        let table = lua.create_table_from(sizes)?;
        table.set("bits", header.bits)?;
        table.set("gamma", header.gamma)?;
        table.set("profile", header.profile.as_ref().map(|bytes| lua.create_string(bytes)).transpose()?)?;
        table.set("format", header.format.name())?;
        Ok(table)
    };
    table().map_err(lua_error)
}

fn encode(picture: &Tensor, options: &Table) -> Result<Vec<u8>> {
    let read = || {
        let encoding = Encoding {
            quality: options.get::<Option<_>>("quality")?.unwrap_or(75),
            chroma_step: options.get::<Option<_>>("chromaStep")?.unwrap_or([2, 2]),
        };
        Ok((options.get::<String>("format")?, options.get::<Option<u8>>("bits")?, options.get("gamma")?, encoding))
    };
    let (format, bits, gamma, encoding) = read().map_err(lua_error)?;
    let profile: Option<BString> = options.get("profile").map_err(lua_error)?;
    let Some(format) = Format::ALL.into_iter().find(|known| known.name() == format) else {
        bail!("there is no format {format}")
    };
    let bits = bits.unwrap_or(8);
    ensure!(bits == 8 || bits == 16 && format == Format::Png, "{} cannot be written in {bits} bits", format.name());
    for_sample_type!(picture, T => {
        let planes = Planes::<T>::of(picture)?;
        let Planes { channels, height, width, .. } = planes;
        let mut header = Header::new(format, channels, height, width, bits);
        (header.gamma, header.profile) = (gamma, profile.map(Into::into));
        codec::encode(&header, &planes.interleave(bits)?, &encoding)
    })
}
