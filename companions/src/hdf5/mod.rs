//! HDF5 files. They are read in place, and written whole, to a draft that then replaces the old file.

mod file;
mod numbers;
mod reading;
mod writing;

use anyhow::{Result, bail};
use hdf5_reader::{Dataset, Datatype};
use mlua::{FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, Table, UserDataRefMut, Value};

use self::file::File;
use self::numbers::Numbers;
use self::writing::{Array, Layout};
use crate::binding::{function, lua_error};
use crate::file_name::FileName;
use crate::tensor::Tensor;

impl mlua::UserData for File {}

/// A function whose first argument is a file. The Lua side adds the file's name to an error.
fn method<Arguments: FromLuaMulti, Results: IntoLuaMulti>(
    lua: &Lua,
    body: impl Fn(&Lua, &mut File, Arguments) -> Result<Results> + 'static,
) -> mlua::Result<Function> {
    function(lua, move |lua, (mut file, arguments): (UserDataRefMut<File>, Arguments)| body(lua, &mut file, arguments))
}

fn read(lua: &Lua, file: &mut File, (name, ranges): (String, Option<Vec<[u64; 2]>>)) -> Result<Value> {
    let (source, dataset) = file.dataset(&name)?;
    if !is_text(&dataset) {
        return source.read_numbers(lua, &dataset, ranges)?.into_lua(lua).map_err(lua_error);
    }
    if ranges.is_some() {
        bail!("strings can only be read all at once");
    }
    source.read_strings(&dataset)?.into_lua(lua).map_err(lua_error)
}

fn is_text(dataset: &Dataset) -> bool {
    matches!(dataset.dtype(), Datatype::String { .. })
        || matches!(dataset.dtype(), Datatype::VarLen { kind: hdf5_writer::VarLenKind::String, .. })
}

/// The sizes, and for numbers their tensor's element and whether they are unsigned.
fn describe(_: &Lua, file: &mut File, name: String) -> Result<(Vec<u64>, Option<&'static str>, bool)> {
    let (_, dataset) = file.dataset(&name)?;
    let numbers = Numbers::of(dataset.dtype()).ok();
    let is_unsigned = numbers.is_some_and(|numbers| numbers.is_unsigned);
    Ok((dataset.shape().to_vec(), numbers.map(|numbers| numbers.element), is_unsigned))
}

fn array(tensor: &Tensor, chunks: Option<Vec<u64>>, deflate: Option<u32>) -> Result<Array> {
    Array::of(tensor, Layout { chunks, deflate })
}

/// The table that Lua knows as `native.hdf5`.
pub fn functions(lua: &Lua) -> mlua::Result<Table> {
    type Addition = (String, Tensor, Option<Vec<u64>>, Option<u32>);
    let open = |_: &Lua, (path, keep, is_writable): (FileName, bool, bool)| File::open(&path, keep, is_writable);
    let write = |_: &Lua, file: &mut File, (name, tensor, chunks, deflate): Addition| {
        file.write(name, array(&tensor, chunks, deflate)?)
    };
    let append = |_: &Lua, file: &mut File, (name, tensor, chunks, deflate): Addition| {
        file.append(name, array(&tensor, chunks, deflate)?)
    };
    lua.create_table_from([
        ("open", function(lua, open)?),
        ("members", method(lua, |_, file, name: String| file.members(&name))?),
        ("describe", method(lua, describe)?),
        ("read", method(lua, read)?),
        ("write", method(lua, write)?),
        ("append", method(lua, append)?),
        ("flush", method(lua, |_, file, ()| file.flush())?),
        ("close", method(lua, |_, file, ()| file.close())?),
    ])
}
