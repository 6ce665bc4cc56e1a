//! Files of named tensors, in the safetensors format.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use mlua::Lua;
use safetensors::SafeTensors;
use safetensors::tensor::TensorView;

use super::numbers;
use crate::tensor::Tensor;

type Metadata = HashMap<String, String>;

pub fn read(lua: &Lua, bytes: &[u8]) -> Result<(BTreeMap<String, Tensor>, Metadata)> {
    let (_, header) =
        SafeTensors::read_metadata(bytes).context("it is truncated, corrupt or not a safetensors file")?;
    let mut tensors = BTreeMap::new();
    for (name, view) in SafeTensors::deserialize(bytes)?.iter() {
        let tensor = numbers::tensor(lua, view.dtype(), view.shape(), view.data());
        tensors.insert(name.to_owned(), tensor.with_context(|| format!("the tensor '{name}'"))?);
    }
    Ok((tensors, header.metadata().clone().unwrap_or_default()))
}

pub fn write(path: &Path, tensors: &BTreeMap<String, Tensor>, metadata: Option<Metadata>) -> Result<()> {
    let mut views = Vec::new();
    for (name, tensor) in tensors {
        let (dtype, _, shape) = numbers::describe(tensor)?;
        views.push((name, TensorView::new(dtype, shape, tensor.bytes())?));
    }
    let metadata = metadata.filter(|entries| !entries.is_empty());
    let existing = fs::metadata(path)?;
    if !existing.is_file() {
        return Ok(fs::write(path, safetensors::serialize(views, metadata)?)?);
    }
    // This holds no second copy of the tensors. But it puts a new, private file in the old one's place.
    safetensors::serialize_to_file(views, metadata, path)?;
    // Some file systems have no permissions to set.
    let _ = fs::set_permissions(path, existing.permissions());
    Ok(())
}
