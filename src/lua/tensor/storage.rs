//! Storages.

use std::sync::Arc;

use super::construct::{flatten, store};
use crate::error::{Result, ensure, invalid};
use crate::lua::binding::{Call, Registry, Scope::Storage, Value};
use crate::math::new_storage;
use crate::runtime;
use crate::tensor::{self, Layout, Place, View};

pub fn register(registry: &mut Registry) {
    registry.add(Storage, "new", "size:number?", |call| {
        new_storage(call.class, if call.has(0) { call.count(0)? } else { 0 })
    });
    registry.add(Storage, "new", "table", |call| {
        let (sizes, values) = flatten(call.list(0))?;
        ensure!(sizes.len() <= 1, "expected a table of numbers");
        let storage = new_storage(call.class, values.len())?;
        store(&storage.whole()?, &values).map(|()| storage)
    });
    registry.add(Storage, "size", "storage", |call| Ok(call.storage(0).len()));
    registry.add(Storage, "elementSize", "any", |call| Ok(call.class.dtype().bytes()));
    registry.add(Storage, "getDevice", "storage", |call| {
        Ok(if let Place::Device(index) = call.storage(0).block().place { index + 1 } else { 0 })
    });
    registry.add(Storage, "resize", "storage size:number", |call| call.storage(0).resize(call.count(1)?));
    registry.add(Storage, "fill", "storage number", |call| call.storage(0).whole()?.assign(call.number(1)?));
    registry.add(Storage, "copy", "storage source:any", |call| {
        runtime::copy(&call.storage(0).whole()?, &other(call)?.whole()?)
    });
    registry.add(Storage, "__copyTo", "storage destination:any", |call| {
        runtime::copy(&other(call)?.whole()?, &call.storage(0).whole()?)
    });
    registry.add(Storage, "__index", "storage index:number", |call| element(call)?.first());
    registry.add(Storage, "__newindex", "storage index:number number", |call| element(call)?.assign(call.number(2)?));
}

fn other<'a>(call: &Call<'a>) -> Result<&'a Arc<tensor::Storage>> {
    if let Value::Storage(storage) = call.value(1) { Ok(storage) } else { Err(invalid!("expected a storage")) }
}

fn element(call: &Call) -> Result<View> {
    let (storage, index) = (call.storage(0), call.index(1)?);
    ensure!(index < storage.len(), "index {} is out of range", index + 1);
    storage.view(Layout::dense(&[1], index)?)
}
