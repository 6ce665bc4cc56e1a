//! Storages.

use std::sync::Arc;

use super::construct::flatten;
use crate::error::{Result, ensure, invalid};
use crate::lua::binding::{Call, Registry, Reply, Scope::Storage, Value};
use crate::math::{borrowed_storage, mapped_storage, new_storage};
use crate::runtime;
use crate::tensor::{self, Layout, Place, View};

pub fn register(registry: &mut Registry) {
    registry.add(Storage, "new", "size:number?", |call| {
        new_storage(call.class, if call.has(0) { call.count(0)? } else { 0 })
    });
    registry.add(Storage, "new", "size:number address:number", |call| {
        ensure!(!call.class.is_on_device(), "only a storage on the host can wrap an address");
        // SAFETY: as in Torch, a program that takes an address from the FFI keeps the memory there alive.
        unsafe { borrowed_storage(call.class.dtype(), call.count("address")?, call.count("size")?) }
    });
    registry.add(Storage, "new", "table", |call| {
        let (sizes, values) = flatten(call.list(0))?;
        ensure!(sizes.len() <= 1, "expected a table of numbers");
        let storage = new_storage(call.class, values.len())?;
        runtime::upload(&storage.whole()?, values).map(|()| storage)
    });
    registry.add(Storage, "new", "storage offset:number? size:number?", |call| {
        let (whole, start) = (call.storage(0).whole()?, if call.has("offset") { call.index("offset")? } else { 0 });
        let size = call.count_or("size", whole.len().saturating_sub(start))?;
        ensure!(!whole.is_empty(), "the storage is empty");
        Ok(tensor::Storage::over(&whole.narrow(0, start, size)?))
    });
    registry.add(Storage, "new", "file:string shared:bool? size:number?", |call| {
        if let (false, Ok(size)) = (call.has("shared"), call.count("file")) {
            return new_storage(call.class, size);
        }
        let (dtype, name) = (call.class.dtype(), call.text("file").unwrap_or_default());
        ensure!(!call.class.is_on_device(), "only a storage on the host can map a file");
        mapped_storage(dtype, name, call.flag("shared"), call.count_or("size", 0)?)
    });
    registry.add(Storage, "size", "storage ...", |call| Ok(call.storage(0).len()));
    registry.add(Storage, "totable", "storage ...", |call| {
        let whole = call.storage(0).whole()?;
        Ok(Reply::Numbers(whole.sizes().into(), runtime::download(&whole)?))
    });
    registry.add(Storage, "elementSize", "...", |call| Ok(call.class.dtype().bytes()));
    registry.add(Storage, "getDevice", "storage", |call| {
        Ok(if let Place::Device(index) = call.storage(0).block().place { index + 1 } else { 0 })
    });
    registry.add(Storage, "resize", "storage size:number ...", |call| call.storage(0).resize(call.count(1)?));
    registry.add(Storage, "fill", "storage number ...", |call| call.storage(0).whole()?.assign(call.number(1)?));
    registry.add(Storage, "copy", "storage source:any ...", |call| {
        runtime::copy(&call.storage(0).whole()?, &other(call)?.whole()?)
    });
    registry.add(Storage, "__copyTo", "storage destination:any", |call| {
        runtime::copy(&other(call)?.whole()?, &call.storage(0).whole()?)
    });
    registry.add(Storage, "__index", "storage index:number", |call| element(call)?.first());
    registry.add(Storage, "__newindex", "storage index:number number", |call| element(call)?.fill(call.number(2)?));
}

fn other<'a>(call: &Call<'a>) -> Result<&'a Arc<tensor::Storage>> {
    if let Value::Storage(storage) = call.value(1) { Ok(storage) } else { Err(invalid!("expected a storage")) }
}

fn element(call: &Call) -> Result<View> {
    let (storage, index) = (call.storage(0), call.index(1)?);
    ensure!(index < storage.len(), "index {} is out of range", index + 1);
    storage.view(Layout::dense(&[1], index)?)
}
