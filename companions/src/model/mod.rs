//! The formats that networks and their weights are exchanged in: safetensors, NumPy's and ONNX.

mod npy;
mod numbers;
mod onnx;
mod safetensors;

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cltorch_common::replace_file;
use memmap2::Mmap;
use mlua::{Function, Lua, Table};

use crate::binding::{function, lua_error};
use crate::tensor::Tensor;

fn load<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let attempt = || {
        let metadata = fs::metadata(path)?;
        ensure!(metadata.is_file(), "it is not a regular file");
        ensure!(metadata.len() > 0, "the file is empty");
        // SAFETY: the map is only read, and only during this call. As with any mapped file, another program must
        // not shorten it meanwhile.
        parse(&unsafe { Mmap::map(&File::open(path)?) }?)
    };
    attempt().with_context(|| format!("cannot load <{}>", path.display()))
}

fn save(path: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    replace_file(path, |draft| write(draft).map_err(|error| io::Error::other(format!("{error:#}"))))
        .with_context(|| format!("cannot save <{}>", path.display()))
}

/// The table that Lua knows as `native.model`.
pub fn functions(lua: &Lua) -> mlua::Result<Table> {
    let table = lua.create_table()?;
    let read = |lua: &Lua, path: PathBuf| load(&path, |bytes| npy::read(lua, bytes));
    table.set("readNpy", function(lua, read)?)?;
    let write =
        |_: &Lua, (path, tensor): (PathBuf, Tensor)| save(&path, |draft| npy::write(File::create(draft)?, &tensor));
    table.set("writeNpy", function(lua, write)?)?;
    let write = |_: &Lua, (path, tensors): (PathBuf, BTreeMap<String, Tensor>)| {
        save(&path, |draft| npy::write_archive(BufWriter::new(File::create(draft)?), &tensors))
    };
    table.set("writeNpz", function(lua, write)?)?;

    let read = |lua: &Lua, path: PathBuf| load(&path, |bytes| safetensors::read(lua, bytes));
    table.set("readSafetensors", function(lua, read)?)?;
    type Contents = (PathBuf, BTreeMap<String, Tensor>, Option<HashMap<String, String>>);
    let write = |_: &Lua, (path, tensors, metadata): Contents| {
        save(&path, |draft| safetensors::write(draft, &tensors, metadata))
    };
    table.set("writeSafetensors", function(lua, write)?)?;

    let write = |_: &Lua, (path, graph): (PathBuf, Table)| {
        save(&path, |draft| onnx::write(BufWriter::new(File::create(draft)?), &graph))
    };
    table.set("writeOnnx", function(lua, write)?)?;

    // `fill` is given the name of a draft, which takes the file's place if it returns.
    let replace = |_: &Lua, (path, fill): (PathBuf, Function)| save(&path, |draft| fill.call(draft).map_err(lua_error));
    table.set("replaceFile", function(lua, replace)?)?;
    Ok(table)
}
