//! A caffemodel: a network's weights in protobuf's binary format.

mod weights;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result};
use cltorch_common::FileName;
use mlua::{Lua, Table};

use crate::binding::{function, lua_error};
use crate::tensor::Tensor;

fn cannot_load(path: &Path) -> String {
    format!("cannot load <{}>", path.display())
}

/// Each layer as `{name, type, blobs}`, and each blob as `{shape, element, count, offset}`.
fn list_weights(lua: &Lua, path: &Path) -> Result<Table> {
    let layers = weights::list(path)?;
    let describe_blob = |blob: &weights::Blob| {
        let table = lua.create_table()?;
        table.set("shape", blob.shape.as_slice())?;
        table.set("element", blob.element)?;
        table.set("count", blob.count)?;
        table.set("offset", blob.offset)?;
        Ok(table)
    };
    let describe_layer = |layer: &weights::Layer| {
        let table = lua.create_table()?;
        table.set("name", layer.name.as_str())?;
        table.set("type", layer.kind.as_str())?;
        table.set("blobs", layer.blobs.iter().map(describe_blob).collect::<mlua::Result<Vec<_>>>()?)?;
        Ok(table)
    };
    let layers = layers.iter().map(describe_layer).collect::<mlua::Result<Vec<_>>>();
    layers.and_then(|layers| lua.create_sequence_from(layers)).map_err(lua_error)
}

/// Protobuf packs floats as a little-endian machine holds them.
fn read_blob(path: &Path, offset: u64, values: &mut Tensor) -> Result<()> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    Ok(file.read_exact(values.bytes_mut())?)
}

/// The table that Lua knows as `native.caffe`.
pub fn functions(lua: &Lua) -> mlua::Result<Table> {
    let table = lua.create_table()?;
    let list = |lua: &Lua, path: FileName| list_weights(lua, &path).with_context(|| cannot_load(&path));
    table.set("listWeights", function(lua, list)?)?;
    let read = |_: &Lua, (path, offset, mut values): (FileName, u64, Tensor)| {
        read_blob(&path, offset, &mut values).with_context(|| cannot_load(&path))
    };
    table.set("readBlob", function(lua, read)?)?;
    Ok(table)
}
