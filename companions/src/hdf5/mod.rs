//! HDF5 files, read and written in place by the HDF Group's library.

mod attributes;
mod buffer;
mod dataset;
mod files;
mod filters;
mod library;
mod objects;
mod output;
mod reading;
mod region;
mod szip;
mod types;
mod values;
mod writing;

use anyhow::{Context, Result};
use cltorch_common::FileName;
use mlua::{BString, FromLuaMulti, Function, IntoLuaMulti, Lua, Table, Value};

use self::files::{Files, Handle, with_files};
use self::objects::Object;
use self::reading::Reader;
use self::values::Values;
use self::writing::{Layout, Writer};
use crate::binding::{function, lua_error};

/// A function whose first arguments are a file and a name in it. The Lua side adds both to an error.
fn method<Arguments: FromLuaMulti, Results: IntoLuaMulti>(
    lua: &Lua,
    body: impl Fn(&Lua, &mut Files, &Handle, &[u8], Arguments) -> Result<Results> + 'static,
) -> mlua::Result<Function> {
    function(lua, move |lua, (number, name, arguments): (u64, BString, Arguments)| {
        with_files(|files| {
            let handle = files.handle(number)?;
            body(lua, files, &handle, &name, arguments)
        })
    })
}

/// Gives the handle's number, and how many files are open.
fn open(_: &Lua, (path, is_new, is_writable): (FileName, bool, bool)) -> Result<(u64, usize)> {
    let path = std::path::absolute(&*path)?;
    with_files(|files| {
        if is_new {
            files::create(&path)?;
        }
        Ok((files.open(path, is_writable)?, files.count()))
    })
}

fn flush(_: &Lua, number: u64) -> Result<()> {
    with_files(|files| {
        let handle = files.handle(number)?;
        files.flush(&handle)
    })
}

fn close(lua: &Lua, number: u64) -> Result<()> {
    let flushed = if files::is_busy() { Ok(()) } else { flush(lua, number) };
    flushed.and(files::drop_handle(number))
}

fn dataset<'a>(files: &'a mut Files, handle: &Handle, name: &[u8]) -> Result<&'a Reader> {
    files.find(handle, name)?.ok().context("it is not a dataset")
}

/// The names in a group, and a string that tells the group from all others, whichever link leads to it.
fn members(lua: &Lua, files: &mut Files, handle: &Handle, name: &[u8], (): ()) -> Result<(Table, String)> {
    let group = Object::find(files.for_reading(handle)?, name)?;
    let names = lua.create_sequence_from(group.members()?).map_err(lua_error)?;
    Ok((names, format!("{} {:?}", group.info.fileno, group.info.token)))
}

/// The sizes, and for numbers their tensor's element.
fn describe(
    _: &Lua,
    files: &mut Files,
    handle: &Handle,
    name: &[u8],
    (): (),
) -> Result<(Vec<u64>, Option<&'static str>)> {
    let reader = dataset(files, handle, name)?;
    Ok((reader.dataset.extent()?.sizes, reader.element()))
}

/// `ends` holds the first and the last index of each dimension in turn. A last index of `false` stands for the size.
fn read(lua: &Lua, files: &mut Files, handle: &Handle, name: &[u8], ends: Option<Vec<Value>>) -> Result<Value> {
    let number = |value: &Value| value.as_number().or(value.as_integer().map(|index| index as f64));
    let range = |ends: &[Value]| (number(&ends[0]).unwrap_or(1.0), number(&ends[1]));
    let ranges: Option<Vec<_>> = ends.map(|ends| ends.chunks_exact(2).map(range).collect());
    dataset(files, handle, name)?.read(lua, ranges.as_deref())
}

/// The table that Lua knows as `native.hdf5`.
pub fn functions(lua: &Lua) -> mlua::Result<Table> {
    type Addition = (Values, Option<Vec<u64>>, Option<u32>);
    let write = method(lua, |_, files, handle, name, (values, chunk, deflate): Addition| {
        files.change(handle, |file, output| Writer { file, output }.write(name, &values, &Layout { chunk, deflate }))
    });
    let append = method(lua, |_, files, handle, name, (values, chunk, deflate): Addition| {
        files.change(handle, |file, output| Writer { file, output }.append(name, &values, Layout { chunk, deflate }))
    });
    let add_group = method(lua, |_, files, handle, name, ()| {
        files.change(handle, |file, output| Writer { file, output }.add_group(name))
    });
    lua.create_table_from([
        ("open", function(lua, open)?),
        ("flush", function(lua, flush)?),
        ("close", function(lua, close)?),
        ("drop", function(lua, |_, number| files::drop_handle(number))?),
        ("isDataset", method(lua, |_, files, handle, name, ()| Ok(files.find(handle, name)?.is_ok()))?),
        ("members", method(lua, members)?),
        ("describe", method(lua, describe)?),
        ("read", method(lua, read)?),
        ("write", write?),
        ("append", append?),
        ("addGroup", add_group?),
    ])
}
