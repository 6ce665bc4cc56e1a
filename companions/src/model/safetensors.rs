//! Files of named tensors, in the safetensors format.

use std::collections::{BTreeMap, HashMap};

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

pub fn encode(tensors: &BTreeMap<String, Tensor>, metadata: Option<Metadata>) -> Result<Vec<u8>> {
    let mut views = Vec::new();
    for (name, tensor) in tensors {
        let (dtype, _, shape) = numbers::describe(tensor)?;
        views.push((name, TensorView::new(dtype, shape, tensor.bytes())?));
    }
    Ok(safetensors::serialize(views, metadata.filter(|entries| !entries.is_empty()))?)
}
